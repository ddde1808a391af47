//! One `f64` for each of `N` queries, with element-wise arithmetic.

use std::ops::{Add, Div, Mul, Sub};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lanes<const N: usize>(pub [f64; N]);

impl<const N: usize> Lanes<N> {
    pub const ZERO: Self = Self([0.0; N]);

    #[inline(always)]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self(std::array::from_fn(|lane| function(self.0[lane])))
    }

    /// The maximum absolute value, or NaN if any lane is NaN.
    pub fn max_abs(self) -> f64 {
        self.0.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
    }
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl<const N: usize> $operator for Lanes<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|lane| self.0[lane].$method(other.0[lane])))
            }
        }

        impl<const N: usize> $operator<f64> for Lanes<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.map(|value| value.$method(other))
            }
        }
    )*};
}

lanewise!(Add add, Sub sub, Mul mul, Div div);
