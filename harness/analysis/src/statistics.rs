//! Estimators that combine measurements.

pub use renderbench_results::statistics::{ALPHA, Estimate, quantile};

/// The weighted sum of independent estimates, given as `(weight, estimate)`, with Welch–Satterthwaite degrees of
/// freedom.
pub fn sum_weighted(terms: impl IntoIterator<Item = (f64, Estimate)>) -> Estimate {
    let mut value = 0.0;
    let mut variance = 0.0;
    let mut welch_denominator = 0.0;
    for (weight, term) in terms {
        value += weight * term.value;
        variance += (weight * term.standard_error).powi(2);
        welch_denominator += (weight * term.standard_error).powi(4) / term.degrees_of_freedom as f64;
    }
    // The epsilon keeps rounding error from truncating an integer result to the next lower one.
    let degrees_of_freedom = (variance * variance / welch_denominator + 1e-9) as usize;
    Estimate {
        value,
        standard_error: variance.sqrt(),
        degrees_of_freedom: if welch_denominator > 0.0 { degrees_of_freedom.max(1) } else { 1 },
    }
}

/// The sample median, or NaN if `samples` is empty.
pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    quantile(samples, 0.5).unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_has_welch_satterthwaite_degrees_of_freedom() {
        let create_term = |standard_error| Estimate { value: 2.0, standard_error, degrees_of_freedom: 4 };
        let subtract = |a, b| sum_weighted([(1.0, create_term(a)), (-1.0, create_term(b))]);
        assert_eq!(subtract(3.0, 4.0), Estimate { value: 0.0, standard_error: 5.0, degrees_of_freedom: 7 });
        assert_eq!(subtract(1.0, 1.0).degrees_of_freedom, 8);
        assert_eq!(subtract(1.0, 0.0).degrees_of_freedom, 4);
        assert_eq!(subtract(0.0, 0.0).interval(ALPHA), [0.0; 2]);
    }

    #[test]
    fn the_median_interpolates() {
        assert_eq!(median([40.0, 10.0, 30.0, 20.0]), 25.0);
        assert!(median([]).is_nan());
    }
}
