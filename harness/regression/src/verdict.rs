//! The result of comparing one case in two builds.

use std::fmt;

use renderbench_analysis::label_with_device;
use renderbench_analysis::statistics::Estimate;
use renderbench_results::{Case, Score, Status};
use serde::Serialize;

/// The classification of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The new case failed, or is unsupported although the old case was `ok`.
    Broken,
    /// The error against the reference image increased.
    #[serde(rename = "worse-picture")]
    WorseImage,
    /// The frame time increased by more than the margin.
    Slower,
    /// The frame time decreased by more than the margin.
    Faster,
    /// The confidence interval of the change is within the margin.
    Unchanged,
    /// The confidence interval crosses the margin.
    Inconclusive,
    /// The machine, the settings or the scene differ, only one side was verified, or the old side failed.
    Incomparable,
    /// Only the old side rendered the case.
    OnlyOld,
    /// Only the new side rendered the case.
    OnlyNew,
}

impl Verdict {
    /// Whether the case was evaluated. A comparison without an evaluated case is an error.
    pub fn is_judged(self) -> bool {
        !matches!(self, Self::Incomparable | Self::OnlyOld | Self::OnlyNew)
    }

    /// Whether the verdict fails the comparison. If `strict`, so do `Inconclusive` and `Incomparable`.
    pub fn is_failure(self, strict: bool) -> bool {
        matches!(self, Self::Broken | Self::WorseImage | Self::Slower)
            || strict && matches!(self, Self::Inconclusive | Self::Incomparable)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A relative change in frame time: 0.03 is 3% longer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Change {
    /// The point estimate.
    pub estimate: f64,
    /// The lower and upper bound of the confidence interval.
    pub interval: [f64; 2],
}

impl Change {
    /// Converts the log ratio of new frame time to old, with an interval at the significance level `alpha`.
    pub(crate) fn new(log_ratio: Estimate, alpha: f64) -> Self {
        Self { estimate: log_ratio.value.exp_m1(), interval: log_ratio.interval(alpha).map(f64::exp_m1) }
    }

    pub(crate) fn to_verdict(self, margin: f64) -> Verdict {
        match self.interval {
            [low, _] if low > margin => Verdict::Slower,
            [_, high] if high < -margin => Verdict::Faster,
            [low, high] if low >= -margin && high <= margin => Verdict::Unchanged,
            _ => Verdict::Inconclusive,
        }
    }
}

/// A verdict with its evidence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ComparisonResult {
    /// The scene's name.
    pub scene: String,
    /// The renderer's name, with a suffix for a GPU case.
    pub renderer: String,
    /// The verdict.
    pub verdict: Verdict,
    /// The change in frame time, if it was measured.
    pub change: Option<Change>,
    /// The relative change in preparation time. It does not affect the verdict.
    pub preparation: Option<f64>,
    /// The relative change in peak memory. It does not affect the verdict.
    pub memory: Option<f64>,
    /// Differences in counters, image scores and settings, and the reasons of failures.
    pub notes: Vec<String>,
}

impl ComparisonResult {
    /// Creates a result without measurements.
    pub fn new(case: &Case, verdict: Verdict, notes: Vec<String>) -> Self {
        let scene = case.scene.clone();
        let renderer = label_with_device(&case.renderer, [case]);
        Self { scene, renderer, verdict, change: None, preparation: None, memory: None, notes }
    }

    /// The result for a case that is not `ok` on both sides. `None` if neither is `ok` and the new did not fail.
    pub(crate) fn from_statuses(old: Option<&Case>, new: Option<&Case>) -> Option<Self> {
        let get_status = |case: Option<&Case>| case.map(|case| case.status);
        let verdict = match (get_status(old), get_status(new)) {
            (_, Some(Status::Failed)) | (Some(Status::Ok), Some(Status::Unsupported)) => Verdict::Broken,
            (Some(Status::Failed), Some(Status::Ok)) => Verdict::Incomparable,
            (Some(Status::Ok), _) => Verdict::OnlyOld,
            (_, Some(Status::Ok)) => Verdict::OnlyNew,
            _ => return None,
        };
        let describe_reason =
            |(side, case): (&str, Option<&Case>)| Some(format!("{side}: {}", case?.reason.as_ref()?));
        Some(Self::new(
            new.or(old)?,
            verdict,
            [("old", old), ("new", new)].into_iter().filter_map(describe_reason).collect(),
        ))
    }

    /// The result for a case that is `ok` on both sides, with equal settings.
    pub(crate) fn from_change(old: &Case, new: &Case, change: Option<Change>, margin: f64) -> Self {
        let mut verdict = change.map_or(Verdict::Incomparable, |change| change.to_verdict(margin));
        let mut notes = Vec::from_iter(change.is_none().then(|| "one side has no timed frames".to_owned()));
        if let Some((old_score, new_score)) = old.score.zip(new.score) {
            notes.extend(describe_score_change(old_score, new_score));
            if is_score_worse(old_score, new_score) {
                verdict = Verdict::WorseImage;
            }
        }
        notes.extend(describe_counter_changes(old, new));
        let preparation = compute_relative_change(old.prepare_ns, new.prepare_ns);
        let memory = old
            .peak_memory_bytes
            .zip(new.peak_memory_bytes)
            .and_then(|(old, new)| compute_relative_change(old, new));
        Self { change, preparation, memory, ..Self::new(new, verdict, notes) }
    }
}

/// Scores are deterministic. The tolerances only admit changes in rounding, which a small region magnifies.
pub(crate) fn is_score_worse(old: Score, new: Score) -> bool {
    let exceeds = |old: f64, new: f64, tolerance: f64| new > old * 1.05 + tolerance;
    exceeds(old.flip, new.flip, 0.0005)
        || exceeds(old.mismatch_fraction, new.mismatch_fraction, 0.001)
        || old.region_flip.zip(new.region_flip).is_some_and(|(old, new)| exceeds(old, new, 0.005))
}

/// Returns a note for each metric that differs at the printed precision.
fn describe_score_change(old: Score, new: Score) -> impl Iterator<Item = String> {
    let [old, new] = [old, new].map(|score| {
        [
            ("FLIP", Some(format!("{:.4}", score.flip))),
            ("worst-region FLIP", score.region_flip.map(|flip| format!("{flip:.4}"))),
            ("mismatched pixels", Some(format!("{:.2}%", 100.0 * score.mismatch_fraction))),
        ]
    });
    old.into_iter().zip(new).filter_map(|((name, old), (_, new))| {
        old.zip(new).filter(|(old, new)| old != new).map(|(old, new)| format!("{name} from {old} to {new}"))
    })
}

/// Returns a note for each counter that changed. Counters are deterministic, so no tolerance applies.
fn describe_counter_changes(old: &Case, new: &Case) -> impl Iterator<Item = String> {
    new.counters.iter().filter_map(|(name, &new_count)| {
        let old_count = *old.counters.get(name).filter(|&&count| count != new_count)?;
        Some(match compute_relative_change(old_count, new_count) {
            Some(change) if change.abs() >= 1e-4 => format!("{name} {:+.2}%", 100.0 * change),
            _ => format!("{name} from {old_count} to {new_count}"),
        })
    })
}

fn compute_relative_change(old: u64, new: u64) -> Option<f64> {
    (old > 0).then(|| new as f64 / old as f64 - 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_that_crosses_the_margin_is_inconclusive() {
        let get_verdict = |interval| Change { estimate: 0.0, interval }.to_verdict(0.01);
        assert_eq!(get_verdict([0.011, 0.05]), Verdict::Slower);
        assert_eq!(get_verdict([-0.05, -0.011]), Verdict::Faster);
        assert_eq!(get_verdict([0.002, 0.009]), Verdict::Unchanged);
        assert_eq!(get_verdict([0.005, 0.05]), Verdict::Inconclusive);
    }

    #[test]
    fn a_faster_case_with_a_worse_image_fails_and_lists_its_changed_counters() {
        let create_case = |flip, steps| Case {
            score: Some(Score { flip, ..Score::default() }),
            counters: [("steps".into(), steps), ("eye_hits".into(), 7)].into(),
            prepare_ns: 300 - steps,
            ..Case::default()
        };
        let faster = Change { estimate: -0.5, interval: [-0.6, -0.4] };
        let result = ComparisonResult::from_change(
            &create_case(0.01, 200),
            &create_case(0.02, 100),
            Some(faster),
            0.01,
        );
        assert_eq!(result.verdict, Verdict::WorseImage);
        assert_eq!(result.notes[1..], ["steps -50.00%"]);
        assert_eq!((result.preparation, result.memory), (Some(1.0), None));
    }

    #[test]
    fn a_worse_region_is_a_worse_image_at_equal_mean_flip() {
        let compare_regions = |old, new| {
            let scores = [old, new].map(|region_flip| Score { flip: 0.01, region_flip, ..Score::default() });
            let [old, new] = scores.map(|score| Case { score: Some(score), ..Case::default() });
            ComparisonResult::from_change(
                &old,
                &new,
                Some(Change { estimate: 0.0, interval: [0.0; 2] }),
                0.01,
            )
        };
        let worse = compare_regions(Some(0.02), Some(0.04));
        assert_eq!(worse.verdict, Verdict::WorseImage);
        assert_eq!(worse.notes, ["worst-region FLIP from 0.0200 to 0.0400"]);
        for (old, new) in [(Some(0.04), Some(0.02)), (Some(0.02), Some(0.022)), (None, Some(0.04))] {
            assert_eq!(compare_regions(old, new).verdict, Verdict::Unchanged, "{old:?} to {new:?}");
        }
    }
}
