//! Chart axes: tick selection, and the mapping from values to coordinates.

use renderbench_analysis::format::{format_compact, format_number, trim_trailing_zeros};

/// Limited by the width of the tick labels.
const MAX_TICK_COUNT: usize = 6;

/// A scale whose domain runs from its first tick to its last.
pub struct Axis {
    /// The labelled values, ascending; at least two.
    pub ticks: Vec<f64>,
    is_logarithmic: bool,
}

impl Axis {
    /// A linear axis from 0 to at least `max`.
    pub fn from_zero(max: f64) -> Self {
        Self::linear(0.0, max, MAX_TICK_COUNT - 1)
    }

    /// A linear axis of at most four ticks that contains `min` and `max`, which must differ.
    pub fn from_range(min: f64, max: f64) -> Self {
        Self::linear(min, max, 2)
    }

    fn linear(min: f64, max: f64, step_count: usize) -> Self {
        let min_step = (max - min) / step_count as f64;
        let step = list_round_values(&[1.0, 2.0, 2.5, 5.0], min_step, min_step)[1];
        let indices = (min / step).floor() as u32..=(max / step).ceil() as u32;
        Self { ticks: indices.map(|index| f64::from(index) * step).collect(), is_logarithmic: false }
    }

    /// A logarithmic axis that contains `min` and `max`, which must be positive.
    pub fn logarithmic(min: f64, max: f64) -> Self {
        let choices =
            [&[1.0, 2.0, 5.0][..], &[1.0, 3.0]].map(|mantissas| list_round_values(mantissas, min, max));
        let ticks = choices.into_iter().find(|ticks| ticks.len() <= MAX_TICK_COUNT).unwrap_or_else(|| {
            let decades = list_round_values(&[1.0], min, max);
            let stride = (decades.len() - 1).div_ceil(MAX_TICK_COUNT - 1);
            let steps = 0..=(decades.len() - 1).div_ceil(stride);
            steps.map(|step| decades[0] * 10f64.powi((step * stride) as i32)).collect()
        });
        Self { ticks, is_logarithmic: true }
    }

    /// A logarithmic axis with the given `ticks`.
    pub fn from_ticks(ticks: Vec<f64>) -> Self {
        Self { ticks, is_logarithmic: true }
    }

    /// Whether `value` is in the domain.
    pub fn contains(&self, value: f64) -> bool {
        (self.ticks[0]..=self.ticks[self.ticks.len() - 1]).contains(&value)
    }

    /// Maps `value`, clamped to the domain, to a coordinate between `start` and `end`.
    pub fn map_value(&self, value: f64, [start, end]: [i32; 2]) -> i32 {
        let scale = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let [first, last] = [self.ticks[0], self.ticks[self.ticks.len() - 1]].map(scale);
        let fraction = ((scale(value) - first) / (last - first)).clamp(0.0, 1.0);
        start + (fraction * f64::from(end - start)).round() as i32
    }
}

/// The products of `mantissas` and powers of ten, from the last below `min` to the first that is at least `max`.
fn list_round_values(mantissas: &[f64], min: f64, max: f64) -> Vec<f64> {
    let powers = min.log10().floor() as i32 - 1..=max.log10().ceil() as i32 + 1;
    let values: Vec<_> =
        powers.flat_map(|power| mantissas.iter().map(move |mantissa| mantissa * 10f64.powi(power))).collect();
    let find_lower_bound = |bound| values.partition_point(|&value| value < bound);
    values[find_lower_bound(min) - 1..=find_lower_bound(max)].to_vec()
}

/// The minimum and maximum of `values`, or `(1.0, 1.0)` if there are none.
pub fn find_range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((1.0, 1.0))
}

/// Clamps `interval` to a factor of 2 around `value`, so that one wide interval does not compress an axis.
pub fn clamp_interval(value: f64, interval: Option<[f64; 2]>) -> [f64; 2] {
    interval.unwrap_or([value; 2]).map(|bound| bound.clamp(value / 2.0, value * 2.0))
}

/// A tick label: `0.5`, `20,000`, `10M`.
pub fn format_tick(value: f64) -> String {
    if value < 1e6 { trim_trailing_zeros(&format_number(value)).into() } else { format_compact(value, 3) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(Axis::from_zero(730.0).ticks, [0.0, 200.0, 400.0, 600.0, 800.0]);
        assert_eq!(Axis::from_range(71.0, 105.0).ticks, [60.0, 80.0, 100.0, 120.0]);
        assert_eq!(Axis::logarithmic(12.0, 70.0).ticks, [10.0, 20.0, 50.0, 100.0]);
        assert_eq!(Axis::logarithmic(2.0, 9000.0).ticks, [1.0, 10.0, 100.0, 1000.0, 10_000.0]);
    }

    #[test]
    fn every_range_is_covered_within_the_tick_limit() {
        let values = || (-12..60).map(|step| 10f64.powf(f64::from(step) / 4.0));
        for (min, max) in values().flat_map(|a| values().map(move |b| (a.min(b), a.max(b)))) {
            for Axis { ticks, .. } in [Axis::from_zero(max), Axis::logarithmic(min, max)] {
                assert!((2..=MAX_TICK_COUNT).contains(&ticks.len()), "{ticks:?}");
                assert!(ticks[0] <= min && max <= ticks[ticks.len() - 1] * 1.000_001, "{ticks:?}");
            }
        }
    }
}
