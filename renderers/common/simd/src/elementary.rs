//! Vectorised logarithm, exponential and trigonometric functions, accurate to about six digits. Each uses
//! range reduction and a truncated series.

use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

use crate::traits::{Lanes, Real, SimdInt};

/// Evaluates a polynomial at `x` by Horner's method. `coefficients` start with the highest degree.
#[inline(always)]
pub fn evaluate_polynomial<R: Real>(x: R, coefficients: &[f32]) -> R {
    let mut sum = R::splat(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, R::splat(coefficient));
    }
    sum
}

#[inline(always)]
pub(super) fn ln<F: Lanes>(x: F) -> F {
    let exponent = ((x * SQRT_2).bits() >> 23) - 127;
    let mantissa = (x.bits() - (exponent << 23)).float_from_bits();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = evaluate_polynomial(ratio * ratio, &[2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
    ratio.mul_add(series, exponent.to_float() * LN_2)
}

#[inline(always)]
pub(super) fn exp<F: Lanes>(x: F) -> F {
    let x = x.max(F::splat(-87.0)).min(F::splat(87.0));
    let exponent = (x * LOG2_E + 0.5).floor();
    let remainder = exponent.mul_add(F::splat(-LN_2), x);
    let series =
        evaluate_polynomial(remainder, &[1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    series * ((exponent.truncate() + 127) << 23).float_from_bits()
}

#[inline(always)]
pub(super) fn sin_cos<F: Lanes>(x: F) -> (F, F) {
    let pi_multiple = (x * FRAC_1_PI + 0.5).floor();
    let remainder = pi_multiple.mul_add(F::splat(-PI), x);
    let (square, sign_bit) = (remainder * remainder, pi_multiple.truncate() << 31);
    let sine = remainder
        * evaluate_polynomial(
            square,
            &[-2.505e-8, 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0],
        );
    let cosine = evaluate_polynomial(
        square,
        &[-1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0],
    );
    ((sine.bits() ^ sign_bit).float_from_bits(), (cosine.bits() ^ sign_bit).float_from_bits())
}

#[inline(always)]
pub(super) fn atan2<F: Lanes>(y: F, x: F) -> F {
    let (small, large) = (y.abs().min(x.abs()), y.abs().max(x.abs()));
    // Angles above π/8 are reduced by π/4.
    let is_reduced = small.gt(large * (SQRT_2 - 1.0));
    let slope = (small - large.only(is_reduced)) / (large + small.only(is_reduced)).clamp_away_from_zero();
    let series = evaluate_polynomial(
        slope * slope,
        &[1.0 / 13.0, -1.0 / 11.0, 1.0 / 9.0, -1.0 / 7.0, 0.2, -1.0 / 3.0, 1.0],
    );
    let angle = slope.mul_add(series, F::splat(FRAC_PI_4).only(is_reduced));
    let angle = F::select(y.abs().gt(x.abs()), -angle + FRAC_PI_2, angle);
    F::select(x.lt(F::zero()), -angle + PI, angle).copysign(y)
}

#[cfg(test)]
mod tests {
    use crate::{Real, Simd, dispatch};

    fn evaluate_functions<R: Real>(x: f32) -> [f32; 6] {
        let (lanes, (sine, cosine)) = (R::splat(x), R::splat(x).sin_cos());
        let angle = R::splat(x.sin()).atan2(R::splat(x.cos()));
        [lanes.abs().ln(), lanes.exp(), sine, cosine, angle, lanes.floor()].map(R::first_lane)
    }

    #[test]
    fn every_simd_level_matches_the_standard_library() {
        for simd in Simd::available() {
            for x in (-400..400).map(|i| i as f32 * 0.0371 + 0.01) {
                let expected = [x.abs().ln(), x.exp(), x.sin(), x.cos(), x.sin().atan2(x.cos()), x.floor()];
                for (actual, expected) in
                    dispatch!(simd, F => evaluate_functions::<F>(x)).into_iter().zip(expected)
                {
                    assert!(
                        (actual - expected).abs() < 3e-6 * expected.abs().max(1.0),
                        "{simd} at {x}: expected {expected}, got {actual}"
                    );
                }
            }
        }
    }
}
