//! The frame count at which a longer preparation is amortised.

use renderbench_results::Case;

use crate::ratio::is_significantly_faster;

// Preparation is timed once and has no confidence interval, so a difference must exceed both thresholds.
const MIN_PREPARE_DIFFERENCE_NS: u64 = 1_000_000;
/// The relative threshold is the competitor's preparation time divided by this.
const PREPARE_NOISE_DIVISOR: u64 = 5;

/// The point at which a case's total time, preparation included, falls below that of its competitors.
pub struct BreakEven<'a> {
    /// The break-even frame count.
    pub frame_count: u64,
    /// The competitor that determines `frame_count`.
    pub competitor: &'a Case,
}

impl<'a> BreakEven<'a> {
    /// The largest break-even frame count of `case` against the `competitors` that prepare faster and render
    /// significantly slower. `None` if there is no such competitor.
    pub fn find(case: &Case, competitors: &[&'a Case]) -> Option<Self> {
        let points = competitors.iter().filter_map(|competitor| Self::compute_pairwise(case, competitor));
        points.max_by_key(|point| point.frame_count)
    }

    fn compute_pairwise(case: &Case, competitor: &'a Case) -> Option<Self> {
        let noise_ns = (competitor.prepare_ns / PREPARE_NOISE_DIVISOR).max(MIN_PREPARE_DIFFERENCE_NS);
        let extra_prepare_ns =
            case.prepare_ns.checked_sub(competitor.prepare_ns).filter(|&ns| ns > noise_ns)?;
        let saved_ns_per_frame = 1e9 / competitor.timed_fps()? - 1e9 / case.timed_fps()?;
        let frame_count = (extra_prepare_ns as f64 / saved_ns_per_frame).ceil() as u64;
        is_significantly_faster(case, competitor).then_some(Self { frame_count, competitor })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_case(renderer: &str, fps: f64, prepare_ms: u64) -> Case {
        let mut case =
            Case { renderer: renderer.into(), prepare_ns: prepare_ms * 1_000_000, ..Case::default() };
        for factor in [0.98, 0.99, 1.0, 1.01, 1.02] {
            case.timings.add_round(&[(factor * 1e9 / fps) as u64]);
        }
        case
    }

    #[test]
    fn break_even_is_the_maximum_over_significantly_slower_competitors() {
        let cases = [("a", 1000.0, 1000), ("b", 100.0, 0), ("c", 500.0, 745), ("d", 999.0, 0)]
            .map(|(renderer, fps, prepare_ms)| create_case(renderer, fps, prepare_ms));
        let competitors = cases.each_ref();
        let point = BreakEven::find(&cases[0], &competitors).unwrap();
        assert_eq!((point.frame_count / 10, point.competitor.renderer.as_str()), (25, "c"));
        assert!(BreakEven::find(&cases[1], &competitors).is_none());
    }
}
