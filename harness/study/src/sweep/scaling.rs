//! Power-law fits of frame time, and crossovers between two renderers.

use renderbench_analysis::is_significantly_faster;
use renderbench_analysis::statistics::{Estimate, sum_weighted};
use renderbench_results::Case;

/// The significance level of an exponent's confidence interval.
pub const ALPHA: f64 = 0.05;
/// The minimum gap between the confidence intervals of two exponents that is reported as a change.
const MIN_EXPONENT_GAP: f64 = 0.1;

/// Fits k in frame time ∝ xᵏ to `(x, case)` points, by least squares in log-log space. The standard error covers
/// measurement noise only, not goodness of fit.
pub fn fit_exponent(points: &[(f64, &Case)]) -> Option<Estimate> {
    let log_points: Vec<_> =
        points.iter().filter_map(|(x, case)| Some((x.ln(), case.timings.log_frame_ns()?))).collect();
    let mean = log_points.iter().map(|(log_x, _)| log_x).sum::<f64>() / log_points.len() as f64;
    let sum_of_squares: f64 = log_points.iter().map(|(log_x, _)| (log_x - mean).powi(2)).sum();
    let terms = log_points.iter().map(|&(log_x, log_time)| ((log_x - mean) / sum_of_squares, log_time));
    (sum_of_squares > 0.0).then(|| sum_weighted(terms))
}

/// Returns the exponent of the last segment, if it differs significantly from that of all points but the last.
pub fn find_exponent_change(points: &[(f64, &Case)]) -> Option<Estimate> {
    let (_, earlier_points) = points.split_last()?;
    let [low, high] = fit_exponent(earlier_points)?.interval(ALPHA);
    let last = fit_exponent(points.last_chunk::<2>()?)?;
    let [last_low, last_high] = last.interval(ALPHA);
    (last_low > high + MIN_EXPONENT_GAP || last_high < low - MIN_EXPONENT_GAP).then_some(last)
}

/// The cases of two renderers at one position on the axis.
pub struct PairedSample<'a> {
    pub x: f64,
    pub cases: [&'a Case; 2],
}

impl PairedSample<'_> {
    /// Returns the index in `cases` of the significantly faster case.
    fn find_faster_index(&self) -> Option<usize> {
        (0..2).find(|&index| is_significantly_faster(self.cases[index], self.cases[1 - index]))
    }
}

/// A change of one renderer from significantly slower than another to significantly faster.
pub struct Crossover<'a> {
    /// The renderer that is faster above the crossover.
    pub faster: &'a str,
    pub slower: &'a str,
    /// The nearest x below and above the crossover at which the difference is significant.
    pub bracket: [f64; 2],
    /// The interpolated `[x, fps]` at which the curves intersect.
    pub intersection: [f64; 2],
}

/// Finds the crossovers in `samples`, which are sorted by x. Samples without a significant difference are skipped.
pub fn find_crossovers<'a>(samples: &[PairedSample<'a>]) -> Vec<Crossover<'a>> {
    let significant: Vec<_> =
        (0..samples.len()).filter_map(|index| Some((index, samples[index].find_faster_index()?))).collect();
    let find_crossover = |&[(start, faster_before), (end, faster_after)]: &[(usize, usize); 2]| {
        if faster_before == faster_after {
            return None;
        }
        Some(Crossover {
            faster: &samples[end].cases[faster_after].renderer,
            slower: &samples[end].cases[faster_before].renderer,
            bracket: [samples[start].x, samples[end].x],
            intersection: samples[start..=end].array_windows().find_map(intersect_segments)?,
        })
    };
    significant.array_windows().filter_map(find_crossover).collect()
}

/// Intersects the two renderers' line segments between adjacent samples in log-log space. Returns `[x, fps]`.
fn intersect_segments([start, end]: &[PairedSample; 2]) -> Option<[f64; 2]> {
    let to_log_space = |&PairedSample { x, cases: [a, b] }: &PairedSample| {
        Some([x, a.timed_fps()?, b.timed_fps()?].map(f64::ln))
    };
    let [start_x, start_a, start_b] = to_log_space(start)?;
    let [end_x, end_a, end_b] = to_log_space(end)?;
    let fraction = (start_a - start_b) / ((start_a - start_b) - (end_a - end_b));
    let interpolate = |start: f64, end: f64| (start + fraction * (end - start)).exp();
    (0.0..=1.0).contains(&fraction).then(|| [interpolate(start_x, end_x), interpolate(start_a, end_a)])
}
