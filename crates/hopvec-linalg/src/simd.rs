//! Runtime selection of the SIMD instruction set, and shared SIMD functions.

use std::sync::LazyLock;

use fearless_simd::{Level, prelude::*};
use hopvec_core::{Error, Result};

/// A vector of `f32`, of any width.
pub trait Floats<S: Simd>: SimdFloat<S, Element = f32, Bits: SimdBase<S, Element = u32>> {}
impl<S: Simd, V: SimdFloat<S, Element = f32, Bits: SimdBase<S, Element = u32>>> Floats<S> for V {}

/// The instruction sets that this CPU supports, by name, fastest first.
pub fn list_supported_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    let optional = [
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        best.as_avx512().map(|token| ("avx512", Level::Avx512(token))),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        best.as_avx2().map(|token| ("avx2", Level::Avx2(token))),
        #[cfg(target_arch = "aarch64")]
        best.as_neon().map(|token| ("neon", Level::Neon(token))),
    ];
    optional.into_iter().flatten().chain([("plain", Level::baseline())]).collect()
}

/// The instruction set that `HOPVEC_SIMD` names, or else the fastest supported one.
pub fn resolve_level() -> Result<Level> {
    static REQUESTED: LazyLock<Option<String>> =
        LazyLock::new(|| std::env::var("HOPVEC_SIMD").ok());
    let Some(requested) = REQUESTED.as_deref() else { return Ok(Level::new()) };
    let (names, levels): (Vec<_>, Vec<_>) = list_supported_levels().into_iter().unzip();
    names.iter().position(|&name| name == requested).map(|index| levels[index]).ok_or_else(|| {
        Error::data(format!(
            "HOPVEC_SIMD is {requested:?}, but this processor has {}",
            names.join(", ")
        ))
    })
}

/// Evaluates an expression with the selected instruction set enabled for auto-vectorization.
/// Entry points must validate `HOPVEC_SIMD` first: an invalid value selects the baseline here.
#[macro_export]
macro_rules! vectorized {
    ($simd:ident => $body:expr) => {
        fearless_simd::dispatch!($crate::simd::resolve_level().unwrap_or(fearless_simd::Level::baseline()), $simd => $body)
    };
    ($body:expr) => {
        $crate::vectorized!(_simd => $body)
    };
}

/// `1 / (1 + e^-x)`, with a relative error under 0.02% in both tails.
#[inline(always)]
pub fn sigmoid<S: Simd, V: Floats<S>>(simd: S, x: V) -> V {
    let constant = |value| V::splat(simd, value);
    // e^-x = 2^integer * 2^fraction. Adding ROUNDING_BIAS leaves `integer` in the lowest bits of the sum.
    const ROUNDING_BIAS: f32 = (3 << 22) as f32;
    let exponent = (x * -std::f32::consts::LOG2_E).max(-40.0).min(40.0);
    let rounded = exponent + ROUNDING_BIAS;
    let fraction = exponent - (rounded - ROUNDING_BIAS);
    let cubic = constant(0.055_171_67).mul_add(fraction, 0.242_611_12).mul_add(fraction, 0.693_261);
    let exp =
        V::from_bits(cubic.mul_add(fraction, 0.999_928_1).to_bits() + (rounded.to_bits() << 23));
    constant(1.0) / (exp + 1.0)
}

/// Lane `i` of the result is the sum of all the lanes of `vectors[i]`. `N` is the number of lanes.
#[inline(always)]
pub fn reduce_sums<S: Simd, V: Floats<S>, const N: usize>(mut vectors: [V; N]) -> V {
    let mut count = N;
    while count > 1 {
        count /= 2;
        for index in 0..count {
            let (even, odd) = vectors[2 * index].deinterleave(vectors[2 * index + 1]);
            vectors[index] = even + odd;
        }
    }
    vectors[0]
}

#[cfg(test)]
mod tests {
    use fearless_simd::{dispatch, f32x8};

    use super::*;

    #[test]
    fn sigmoid_is_accurate_in_both_tails() {
        for (name, level) in list_supported_levels() {
            for x in (-250..=250).map(|tenths| tenths as f32 / 10.0) {
                let actual =
                    dispatch!(level, simd => sigmoid(simd, f32x8::splat(simd, x)).to_array()[0]);
                assert!(
                    (actual * (1.0 + (-x).exp()) - 1.0).abs() < 2e-4,
                    "{name}: {x} gives {actual}"
                );
            }
        }
    }
}
