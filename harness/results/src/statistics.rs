//! The statistics of a stored file's summaries: quantiles and Student's t confidence intervals.

use std::f64::consts::FRAC_PI_2;

/// The significance level of every reported interval, for 95% confidence.
pub const ALPHA: f64 = 0.05;
const BISECTION_ITERATION_COUNT: usize = 50;

/// A point estimate with a standard error that was estimated from approximately normal samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// The standard error of `value`.
    pub standard_error: f64,
    /// The degrees of freedom of `standard_error`; at least 1.
    pub degrees_of_freedom: usize,
}

impl Estimate {
    /// The two-sided confidence interval at the significance level `alpha`.
    pub fn interval(self, alpha: f64) -> [f64; 2] {
        let half_width = compute_critical_t(alpha, self.degrees_of_freedom) * self.standard_error;
        [self.value - half_width, self.value + half_width]
    }
}

/// The sample quantile at `probability`, interpolated linearly between order statistics. `None` without samples.
pub fn quantile(samples: impl IntoIterator<Item = f64>, probability: f64) -> Option<f64> {
    let mut sorted: Vec<_> = samples.into_iter().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let position = sorted.len().checked_sub(1)? as f64 * probability;
    let [lower, upper] = [position.floor(), position.ceil()].map(|index| sorted[index as usize]);
    Some(lower + (upper - lower) * position.fract())
}

/// The two-sided critical value of Student's t distribution, found by bisection.
fn compute_critical_t(alpha: f64, degrees_of_freedom: usize) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..BISECTION_ITERATION_COUNT {
        let angle = f64::midpoint(low, high);
        if compute_coverage(angle, degrees_of_freedom) < 1.0 - alpha { low = angle } else { high = angle }
    }
    (degrees_of_freedom as f64).sqrt() * low.tan()
}

/// The probability that |t| < √`degrees_of_freedom` × tan(`angle`): Abramowitz and Stegun, 26.7.3 and 26.7.4.
fn compute_coverage(angle: f64, degrees_of_freedom: usize) -> f64 {
    let (sin, cos) = angle.sin_cos();
    let parity = degrees_of_freedom % 2;
    let mut term = cos.powi(parity as i32);
    let mut series = 0.0;
    for power in (parity..degrees_of_freedom - 1).step_by(2) {
        series += term;
        term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
    }
    if parity == 1 { (angle + sin * series) / FRAC_PI_2 } else { sin * series }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_match_published_tables() {
        let table =
            [(0.05, 1, 12.706), (0.05, 2, 4.303), (0.05, 5, 2.571), (0.01, 10, 3.169), (0.001, 30, 3.646)];
        for (alpha, degrees_of_freedom, expected) in table {
            let actual = compute_critical_t(alpha, degrees_of_freedom);
            assert!(
                (actual - expected).abs() < 1e-3,
                "alpha {alpha}, {degrees_of_freedom} degrees: {actual}"
            );
        }
    }

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(quantile([40.0, 10.0, 30.0, 20.0], 0.5), Some(25.0));
        assert_eq!(quantile((0..=100).map(f64::from), 0.99), Some(99.0));
    }
}
