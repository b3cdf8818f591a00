//! Frame times and their summary statistics.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::statistics::{ALPHA, Estimate, quantile};

/// With fewer frames, the 99th percentile is only an interpolation toward the maximum.
const MIN_P99_FRAME_COUNT: usize = 100;

/// Every timed frame of a case.
///
/// Consecutive frames are correlated through process and machine state, so confidence intervals use the variance
/// between rounds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Timings {
    /// The time of each frame, in order.
    pub frame_ns: Vec<u64>,
    /// The frame count of each round.
    #[serde(default)]
    pub round_frames: Vec<usize>,
    /// The number of worker processes that ran the rounds.
    #[serde(default)]
    pub launches: usize,
}

impl Timings {
    /// Appends the frames of a round.
    pub fn add_round(&mut self, frame_ns: &[u64]) {
        self.frame_ns.extend(frame_ns);
        self.round_frames.push(frame_ns.len());
    }

    /// The frame count divided by the total time.
    pub fn fps(&self) -> Option<f64> {
        let total_ns = sum_ns(&self.frame_ns);
        (total_ns > 0.0).then(|| self.frame_ns.len() as f64 * 1e9 / total_ns)
    }

    /// The 95% confidence interval of [`fps`](Self::fps). Requires at least two rounds.
    pub fn fps_interval(&self) -> Option<[f64; 2]> {
        let [min_log_ns, max_log_ns] = self.log_frame_ns()?.interval(ALPHA);
        Some([1e9 / max_log_ns.exp(), 1e9 / min_log_ns.exp()])
    }

    /// The median frame time.
    pub fn median_ns(&self) -> Option<u64> {
        self.quantile_ns(0.5)
    }

    /// The 99th percentile of the frame time. Requires at least 100 frames.
    pub fn p99_ns(&self) -> Option<u64> {
        self.quantile_ns(0.99).filter(|_| self.frame_ns.len() >= MIN_P99_FRAME_COUNT)
    }

    fn quantile_ns(&self, probability: f64) -> Option<u64> {
        quantile(self.frame_ns.iter().map(|&ns| ns as f64), probability).map(|ns| ns.round() as u64)
    }

    /// The logarithm of the mean frame time, with the standard error of a ratio estimator over the rounds.
    pub fn log_frame_ns(&self) -> Option<Estimate> {
        let mean_ns = 1e9 / self.fps()?;
        let rounds = self.split_rounds();
        let degrees_of_freedom = rounds.len().checked_sub(1).filter(|&count| count > 0)?;
        let squared_residuals: f64 =
            rounds.iter().map(|round| (sum_ns(round) - mean_ns * round.len() as f64).powi(2)).sum();
        let standard_error = (squared_residuals * rounds.len() as f64 / degrees_of_freedom as f64).sqrt()
            / sum_ns(&self.frame_ns);
        Some(Estimate { value: mean_ns.ln(), standard_error, degrees_of_freedom })
    }

    /// The frames of each non-empty round. Frames beyond the sum of `round_frames` form a final round.
    fn split_rounds(&self) -> Vec<&[u64]> {
        let mut remaining = self.frame_ns.as_slice();
        let counts = self.round_frames.iter().chain([&usize::MAX]);
        let rounds = counts.filter_map(|&count| remaining.split_off(..count.min(remaining.len())));
        rounds.filter(|round| !round.is_empty()).collect()
    }
}

fn sum_ns(frame_ns: &[u64]) -> f64 {
    frame_ns.iter().map(|&ns| ns as f64).sum()
}

impl Serialize for Timings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("fps", &self.fps())?;
        map.serialize_entry("fps_interval", &self.fps_interval())?;
        map.serialize_entry("median_ns", &self.median_ns())?;
        map.serialize_entry("p99_ns", &self.p99_ns())?;
        map.serialize_entry("launches", &self.launches)?;
        map.serialize_entry("round_frames", &self.round_frames)?;
        map.serialize_entry("frame_ns", &self.frame_ns)?;
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_timings(rounds: &[&[u64]]) -> Timings {
        let mut timings = Timings::default();
        rounds.iter().for_each(|round| timings.add_round(round));
        timings
    }

    #[test]
    fn frames_of_1_and_4_ms_are_400_fps() {
        assert_eq!(create_timings(&[&[1_000_000, 4_000_000]]).fps(), Some(400.0));
    }

    #[test]
    fn the_t_interval_over_rounds_is_independent_of_their_frame_count() {
        for frame_count in [1, 1000] {
            let [a, b, c] = [900_000, 1_000_000, 1_100_000].map(|ns| vec![ns; frame_count]);
            let [low, high] = create_timings(&[&a, &b, &c]).fps_interval().unwrap();
            let factor = (4.302_653 * 0.1 / 3f64.sqrt()).exp();
            assert!((low - 1000.0 / factor).abs() < 0.01 && (high - 1000.0 * factor).abs() < 0.01);
        }
    }

    #[test]
    fn p99_requires_100_frames() {
        assert_eq!(
            [create_timings(&[&[7; 99]]).p99_ns(), create_timings(&[&[7; 100]]).p99_ns()],
            [None, Some(7)]
        );
    }

    #[test]
    fn summaries_are_absent_without_enough_samples() {
        assert_eq!(create_timings(&[&[5, 6, 7]]).fps_interval(), None);
        assert_eq!((create_timings(&[]).fps(), create_timings(&[]).median_ns()), (None, None));
    }
}
