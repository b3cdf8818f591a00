//! Ratios of measurements, with confidence intervals.

use std::fmt;

use renderbench_results::Case;

use crate::format::{format_number, format_ratio};
use crate::statistics::{ALPHA, Estimate, sum_weighted};

/// A ratio of two measurements.
#[derive(Clone, Copy)]
pub struct Ratio {
    /// The point estimate.
    pub value: f64,
    /// The 95% confidence interval. Requires at least two rounds of both measurements.
    pub interval: Option<[f64; 2]>,
}

impl Ratio {
    /// The ratio of the mean frame times, if both cases are timed.
    pub fn from_frame_times(numerator: &Case, denominator: &Case) -> Option<Self> {
        let value = denominator.timed_fps()? / numerator.timed_fps()?;
        Some(Self::from_logarithms(
            value,
            numerator.timings.log_frame_ns(),
            denominator.timings.log_frame_ns(),
        ))
    }

    /// The ratio of the values of `counter`, if both are positive. Counters are deterministic, so the interval has
    /// zero width.
    pub fn from_counters(numerator: &Case, denominator: &Case, counter: &str) -> Option<Self> {
        let get_count =
            |case: &Case| case.counters.get(counter).filter(|&&count| count > 0).map(|&count| count as f64);
        let value = get_count(numerator)? / get_count(denominator)?;
        Some(Self { value, interval: Some([value; 2]) })
    }

    /// Returns `value` with Welch's interval, given estimates of the logarithms of its two terms.
    pub(crate) fn from_logarithms(
        value: f64,
        numerator: Option<Estimate>,
        denominator: Option<Estimate>,
    ) -> Self {
        let difference = numerator.zip(denominator).map(|(a, b)| sum_weighted([(1.0, a), (-1.0, b)]));
        Self { value, interval: difference.map(|estimate| estimate.interval(ALPHA).map(f64::exp)) }
    }

    /// Whether the lower bound of the interval is above 1.
    pub(crate) fn exceeds_one(self) -> bool {
        self.interval.is_some_and(|[low, _]| low > 1.0)
    }

    /// Whether the interval excludes 1.
    pub fn is_significant(self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 1.0 || high < 1.0)
    }

    /// Describes a ratio of frame times as a speed: `2.00× as fast`, `1.50× as slow`.
    pub fn describe_speed(self) -> String {
        match self.value {
            _ if !self.is_significant() => "not significantly faster or slower".into(),
            ..1.0 => format!("{} as fast", format_ratio(self.value.recip())),
            _ => format!("{} as slow", format_ratio(self.value)),
        }
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format_ratio(self.value))?;
        match self.interval {
            Some([low, high]) if low < high => {
                write!(f, " ({} to {})", format_number(low), format_number(high))
            }
            _ => Ok(()),
        }
    }
}

/// Whether both cases are timed, and the 95% interval of the speedup of `faster` over `slower` is above 1.
pub fn is_significantly_faster(faster: &Case, slower: &Case) -> bool {
    Ratio::from_frame_times(slower, faster).is_some_and(Ratio::exceeds_one)
}
