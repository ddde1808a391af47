//! Elementwise operations. The scalar functions are branch-free, so that loops over them vectorize.

use rayon::prelude::*;

use crate::{AlignedMatrix, dense::dot, vectorized};

/// `e^x` to about seven digits, with `x` clamped to `-80..=80`.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // e^x = 2^integer * e^r. Adding ROUNDING_BIAS leaves `integer` in the lowest bits.
    const ROUNDING_BIAS: f32 = (3 << 22) as f32;
    let x = x.clamp(-80.0, 80.0);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDING_BIAS;
    let r = x - (rounded - ROUNDING_BIAS) * std::f32::consts::LN_2;
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
    series * f32::from_bits((rounded.to_bits() << 23).wrapping_add(1.0_f32.to_bits()))
}

/// `ln(x)` within 0.006, for a positive `x`.
#[inline(always)]
pub fn approximate_ln(x: f32) -> f32 {
    const MANTISSA_RANGE: f32 = (1 << 23) as f32;
    let bits = x.to_bits() as i32;
    let fraction = (bits & 0x7f_ffff) as f32 / MANTISSA_RANGE;
    let log2 = bits as f32 / MANTISSA_RANGE - 127.0 + 0.3466 * fraction * (1.0 - fraction);
    log2 * std::f32::consts::LN_2
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    1.0 - 2.0 / (exp(2.0 * x) + 1.0)
}

/// `ln(1 + e^x)`, and its derivative, which is the sigmoid.
#[inline(always)]
pub fn softplus(x: f32) -> (f32, f32) {
    // ln(1 + e^-|x|) = 2 atanh(t)
    let exp_negative = exp(-x.abs());
    let t = exp_negative / (2.0 + exp_negative);
    let s = t * t;
    let atanh = t
        * (1.0 + s * (1.0 / 3.0 + s * (1.0 / 5.0 + s * (1.0 / 7.0 + s * (1.0 / 9.0 + s / 10.0)))));
    let sigmoid = if x < 0.0 { exp_negative } else { 1.0 } / (1.0 + exp_negative);
    ((x + x.abs()) / 2.0 + 2.0 * atanh, sigmoid)
}

pub fn scale_matrix(matrix: &mut AlignedMatrix, factor: f32) {
    matrix.blocks_mut().for_each(|block| vectorized!(scale_slice(block, factor)));
}

#[inline(always)]
pub fn scale_slice(values: &mut [f32], factor: f32) {
    values.iter_mut().for_each(|value| *value *= factor);
}

/// `target += factor * source`
pub fn add_scaled_matrix(target: &mut AlignedMatrix, factor: f32, source: &AlignedMatrix) {
    let blocks = target.blocks_mut().zip(source.blocks());
    blocks.for_each(|(target, source)| vectorized!(add_scaled(target, factor, source)));
}

pub fn compute_frobenius_norm(matrix: &AlignedMatrix) -> f64 {
    sum_in_order(matrix.blocks().map(|block| dot(block, block))).sqrt()
}

/// Sums in index order, so that the result does not depend on the number of workers.
pub fn sum_in_order(terms: impl IndexedParallelIterator<Item = f32>) -> f64 {
    terms.collect::<Vec<_>>().into_iter().map(f64::from).sum()
}

/// `target += factor * source`
#[inline(always)]
pub fn add_scaled(target: &mut [f32], factor: f32, source: &[f32]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximations_match_the_standard_library() {
        for x in (-3000..=3000).map(|hundredths| hundredths as f32 / 100.0) {
            let e = f64::from(x).exp();
            let (value, derivative) = softplus(x);
            for (actual, expected) in [(exp(x), e), (value, e.ln_1p()), (derivative, e / (1.0 + e))]
            {
                assert!(
                    (f64::from(actual) / expected - 1.0).abs() < 3e-6,
                    "{x}: {actual} != {expected}"
                );
            }
            assert!((tanh(x) - x.tanh()).abs() < 1e-6);
            assert!((approximate_ln(x.exp()) - x).abs() < 0.006);
        }
    }
}
