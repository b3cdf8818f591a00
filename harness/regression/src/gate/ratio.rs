//! Two estimators of the log ratio of new frame time to old.
//!
//! Launches are the independent samples. Each estimator reduces every launch to one value and takes the plain
//! mean of those, so Student's t has n − 1 degrees of freedom. Trimming across launches would leave fewer.

use renderbench_analysis::statistics::{Estimate, median};

/// The old and the new time of each frame of one or more complete passes.
pub(super) type Launch = Vec<[u64; 2]>;

/// Residuals are winsorized at this many median absolute deviations: three standard deviations of normal noise.
const OUTLIER_THRESHOLD_MADS: f64 = 3.0 * 1.4826;

/// Estimates the log ratio of total time, which determines FPS. Every preempted frame adds to its variance.
pub(super) fn estimate_total(launches: &[Launch]) -> Estimate {
    let sum = |frames: &Launch, side: usize| frames.iter().map(|pair| pair[side] as f64).sum::<f64>();
    estimate_mean(launches.iter().map(|frames| (sum(frames, 1) / sum(frames, 0)).ln()))
}

/// Estimates the log ratio with the outlier frames of each launch winsorized. It has low variance, and does
/// not detect a change in a few frames.
pub(super) fn estimate_winsorized(launches: &[Launch], view_count: usize) -> Estimate {
    let log_ratios: Vec<Vec<_>> = launches
        .iter()
        .map(|frames| frames.iter().map(|&[old, new]| (new as f64 / old as f64).ln()).collect())
        .collect();
    let launch_medians: Vec<_> = log_ratios.iter().map(|launch| median(launch.iter().copied())).collect();
    let summarize_view = |view| {
        let pairs = launches.iter().flat_map(|frames| select_view(frames, view, view_count));
        let offsets = log_ratios.iter().zip(&launch_medians).flat_map(|(launch, center)| {
            select_view(launch, view, view_count).map(move |log_ratio| log_ratio - center)
        });
        ViewMedians {
            frame_ns: median(pairs.map(|[old, new]| (old as f64 * new as f64).sqrt())),
            offset: median(offsets),
        }
    };
    let views: Vec<_> = (0..view_count).map(summarize_view).collect();
    let decomposed: Vec<_> = log_ratios.iter().map(|launch| compute_residuals(launch, &views)).collect();
    // Only the scale is pooled: a launch has too few frames to estimate its own.
    let deviations = decomposed.iter().flat_map(|(_, residuals)| residuals).map(|residual| residual.abs());
    let limit = OUTLIER_THRESHOLD_MADS * median(deviations);
    estimate_mean(
        decomposed.iter().map(|(center, residuals)| center + reduce_launch(residuals, &views, limit)),
    )
}

/// Medians of one view over all launches.
struct ViewMedians {
    /// The geometric mean of old and new frame time.
    frame_ns: f64,
    /// The view's log ratio minus that of its launch. A launch may have only one frame of a view, so outliers are
    /// identified among all its frames; subtracting `offset` keeps a view whose cost changed from being classified as
    /// an outlier.
    offset: f64,
}

fn select_view<T: Copy>(frames: &[T], view: usize, view_count: usize) -> impl Iterator<Item = T> {
    frames[view..].iter().step_by(view_count).copied()
}

/// Subtracts the view offsets from the `log_ratios` of one launch. Returns their median and the residuals from it.
fn compute_residuals(log_ratios: &[f64], views: &[ViewMedians]) -> (f64, Vec<f64>) {
    let aligned =
        log_ratios.iter().zip(views.iter().cycle()).map(|(log_ratio, view)| log_ratio - view.offset);
    let center = median(aligned.clone());
    (center, aligned.map(|log_ratio| log_ratio - center).collect())
}

/// Returns a launch's log ratio relative to its median, with outliers beyond `limit` winsorized. Views are weighted
/// by frame time, as they are in FPS.
fn reduce_launch(residuals: &[f64], views: &[ViewMedians], limit: f64) -> f64 {
    let frames = residuals.iter().zip(views.iter().cycle());
    let (old_ns, new_ns) = frames.fold((0.0, 0.0), |(old_ns, new_ns), (residual, view)| {
        // The range includes 0, the launch's median. Otherwise a few outliers that bias `offset` would shift
        // the view's frames in every launch alike, and the standard error would not show that.
        let (lower, upper) = (view.offset.min(0.0) - limit, view.offset.max(0.0) + limit);
        let sqrt_ratio = ((view.offset + residual).max(lower).min(upper) / 2.0).exp();
        (old_ns + view.frame_ns / sqrt_ratio, new_ns + view.frame_ns * sqrt_ratio)
    });
    (new_ns / old_ns).ln()
}

/// Returns the mean of at least two independent `samples`, with its standard error.
fn estimate_mean(samples: impl Iterator<Item = f64>) -> Estimate {
    let samples: Vec<_> = samples.collect();
    let count = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / count;
    let variance = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / (count - 1.0);
    Estimate { value: mean, standard_error: (variance / count).sqrt(), degrees_of_freedom: samples.len() - 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_frame_is_winsorized_but_a_slower_view_is_not() {
        let mut launches = vec![vec![[100, 100], [100, 100], [100, 100], [300, 330]]; 4];
        launches[1][0][0] = 9000;
        let estimate = estimate_winsorized(&launches, 4);
        assert!((estimate.value.exp() - 630.0 / 600.0).abs() < 1e-12, "{estimate:?}");
        assert!(estimate_total(&launches).value < 0.0);
    }

    #[test]
    fn an_outlier_launch_counts_in_the_mean_and_in_the_standard_error() {
        let launches = [100, 100, 100, 200].map(|new_ns| vec![[100, new_ns]; 8]);
        for Estimate { value, standard_error, degrees_of_freedom } in
            [estimate_winsorized(&launches, 2), estimate_total(&launches)]
        {
            let expected = 2f64.ln() / 4.0;
            assert!(
                (value - expected).abs() < 1e-12 && (standard_error - expected).abs() < 1e-12,
                "{value} ± {standard_error}"
            );
            assert_eq!(degrees_of_freedom, 3);
        }
    }
}
