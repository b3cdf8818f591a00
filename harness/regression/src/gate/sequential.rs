//! A group sequential test, which stops as soon as it reaches a verdict.
//!
//! Testing an ordinary confidence interval after every launch would inflate the false-positive rate. Interim analyses
//! therefore run only at fixed launch counts, with a final analysis at the timeout, and the significance level is
//! divided among the analyses and the cases (Bonferroni correction). The final analysis gets half: an inconclusive
//! interim analysis only costs time, whereas an inconclusive final one is the verdict.

use renderbench_analysis::statistics::Estimate;

use super::ratio::{self, Launch};
use crate::verdict::{Change, Verdict};

/// The probability that any interval of a gate excludes its true change: two-sided, so the false-positive rate is 1%.
const FAMILY_WISE_ALPHA: f64 = 0.02;
/// The fraction of the significance level that is allocated to the total-time estimator, which is rarely selected.
const TOTAL_TIME_ALPHA_FRACTION: f64 = 0.1;
/// The significance level at which the total-time estimate contradicts the winsorized one. It only selects between
/// two valid intervals, so it can be high.
const DISAGREEMENT_ALPHA: f64 = 0.05;
const INTERIM_LAUNCH_COUNTS: [usize; 13] = [4, 6, 9, 14, 21, 32, 48, 72, 110, 170, 260, 400, 600];

pub(super) struct SequentialTest {
    margin: f64,
    /// The significance level of this case.
    alpha: f64,
    view_count: usize,
    launches: Vec<Launch>,
}

impl SequentialTest {
    pub(super) fn new(margin: f64, case_count: usize, view_count: usize) -> Self {
        Self { margin, alpha: FAMILY_WISE_ALPHA / case_count.max(1) as f64, view_count, launches: Vec::new() }
    }

    pub(super) fn add_launch(&mut self, launch: Launch) {
        self.launches.push(launch);
    }

    /// Returns the change if the test stops now. It never stops before the first interim launch count.
    pub(super) fn apply_stopping_rule(&self, has_timed_out: bool) -> Option<Change> {
        let launch_count = self.launches.len();
        if has_timed_out && launch_count >= INTERIM_LAUNCH_COUNTS[0] {
            return Some(self.estimate_change(self.alpha / 2.0));
        }
        INTERIM_LAUNCH_COUNTS
            .contains(&launch_count)
            .then(|| self.estimate_change(self.alpha / 2.0 / INTERIM_LAUNCH_COUNTS.len() as f64))
            .filter(|change| change.to_verdict(self.margin) != Verdict::Inconclusive)
    }

    /// Returns the winsorized estimate, unless the total time contradicts it and implies another verdict.
    fn estimate_change(&self, alpha: f64) -> Change {
        let winsorized = ratio::estimate_winsorized(&self.launches, self.view_count);
        let total = ratio::estimate_total(&self.launches);
        let change = Change::new(winsorized, alpha * (1.0 - TOTAL_TIME_ALPHA_FRACTION));
        let total_point_estimate = Change::new(Estimate { standard_error: 0.0, ..total }, DISAGREEMENT_ALPHA);
        let [low, high] = total.interval(DISAGREEMENT_ALPHA);
        if (low..=high).contains(&winsorized.value)
            || total_point_estimate.to_verdict(self.margin) == change.to_verdict(self.margin)
        {
            return change;
        }
        // Preemptions of equal length can hit one build in several consecutive launches, and then add no variance. The
        // variance is therefore taken about the winsorized estimate, so that a difference from it is significant only
        // after many launches.
        let standard_error = total
            .standard_error
            .hypot((total.value - winsorized.value) / (total.degrees_of_freedom as f64).sqrt());
        Change::new(Estimate { standard_error, ..total }, alpha * TOTAL_TIME_ALPHA_FRACTION)
    }
}

#[cfg(test)]
mod tests;
