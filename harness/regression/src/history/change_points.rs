//! Change-point detection by binary segmentation of log FPS.

use renderbench_analysis::statistics::median;

/// The minimum shift of the mean, in standard errors. It exceeds the usual 2 because every index is tested.
const MIN_Z_SCORE: f64 = 4.5;
/// The lower bound on the standard deviation of log FPS, which a short series can underestimate.
const MIN_STANDARD_DEVIATION: f64 = 0.02;
/// The minimum number of runs on each side of a change point, so that a single outlier is not a segment.
const MIN_SEGMENT_LENGTH: usize = 2;
/// The fraction of the shift by which the runs adjacent to a change point must differ across it.
const MIN_SEPARATION_FRACTION: f64 = 0.25;

/// A persistent change in FPS.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChangePoint {
    /// The commit index and FPS of the first run after the change.
    pub first_point: (usize, f64),
    /// The median FPS of the segment before the change.
    pub fps_before: f64,
    /// The median FPS of the segment after the change.
    pub fps_after: f64,
}

/// `points` are pairs of commit index and FPS, in commit order.
pub(super) fn find_change_points(points: &[(usize, f64)]) -> Vec<ChangePoint> {
    let log_fps: Vec<_> = points.iter().map(|(_, fps)| fps.ln()).collect();
    // The median absolute difference of two independent normal samples is 0.954 standard deviations.
    let differences = log_fps.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let sigma = (median(differences) / 0.954).max(MIN_STANDARD_DEVIATION);
    let boundaries = [vec![0], find_splits(&log_fps, 0, sigma), vec![log_fps.len()]].concat();
    let compute_median_fps = |start: usize, end: usize| median(log_fps[start..end].iter().copied()).exp();
    let create_change_point = |&[start, split, end]: &[usize; 3]| ChangePoint {
        first_point: points[split],
        fps_before: compute_median_fps(start, split),
        fps_after: compute_median_fps(split, end),
    };
    boundaries.array_windows().map(create_change_point).collect()
}

/// Returns the first index of each segment after the first. `samples` starts at index `offset` of the series.
fn find_splits(samples: &[f64], offset: usize, sigma: f64) -> Vec<usize> {
    let total = samples.iter().sum::<f64>();
    let mut prefix_sum = 0.0;
    let candidates = (1..samples.len()).map(|split| {
        prefix_sum += samples[split - 1];
        let shift = (total - prefix_sum) / (samples.len() - split) as f64 - prefix_sum / split as f64;
        (compute_z_score(samples, split, shift, sigma), split)
    });
    match candidates.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((MIN_Z_SCORE.., split)) => {
            let (before, after) = samples.split_at(split);
            let index = offset + split;
            [find_splits(before, offset, sigma), vec![index], find_splits(after, index, sigma)].concat()
        }
        _ => Vec::new(),
    }
}

/// Returns the `shift` of the mean at `split` in standard errors, or 0 unless the [`MIN_SEGMENT_LENGTH`] samples on
/// each side are separated by [`MIN_SEPARATION_FRACTION`] of it.
fn compute_z_score(samples: &[f64], split: usize, shift: f64, sigma: f64) -> f64 {
    let (before, after) = samples.split_at(split);
    let is_separated = before.len().min(after.len()) >= MIN_SEGMENT_LENGTH
        && before[split - MIN_SEGMENT_LENGTH..].iter().all(|old| {
            after[..MIN_SEGMENT_LENGTH].iter().all(|new| (new - old) / shift > MIN_SEPARATION_FRACTION)
        });
    if is_separated {
        shift.abs() / (sigma * (1.0 / before.len() as f64 + 1.0 / after.len() as f64).sqrt())
    } else {
        0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each segment is a run count and an FPS, to which up to 3% of noise is added.
    fn find_indices(segments: &[(usize, f64)]) -> Vec<usize> {
        let noise = [1.0, 1.03, 0.98, 1.01, 0.97, 1.02, 0.99].into_iter().cycle();
        let series = segments.iter().flat_map(|&(run_count, fps)| vec![fps; run_count]);
        let points: Vec<_> = series.zip(noise).map(|(fps, factor)| fps * factor).enumerate().collect();
        find_change_points(&points).iter().map(|change| change.first_point.0).collect()
    }

    #[test]
    fn each_change_point_is_at_the_first_run_of_a_segment() {
        assert_eq!(find_indices(&[(9, 100.0), (6, 80.0), (2, 160.0)]), [9, 15]);
    }

    #[test]
    fn noise_a_single_outlier_and_a_single_run_have_no_change_point() {
        assert!(find_indices(&[(40, 100.0)]).is_empty());
        assert!(find_indices(&[(9, 100.0), (1, 50.0), (9, 100.0)]).is_empty());
        assert!(find_indices(&[(1, 100.0)]).is_empty());
    }
}
