//! Comparison of two stored runs.

use std::collections::HashMap;

use renderbench_analysis::statistics::{Estimate, sum_weighted};
use renderbench_results::{Case, Device, Run, Status, Timings};

use crate::verdict::{Change, ComparisonResult, Verdict};

/// The family-wise error rate: the probability that the interval of any case excludes its true change.
const FAMILY_WISE_ALPHA: f64 = 0.05;
/// The standard deviation of log frame time between runs on a shared machine, in addition to that between rounds.
const DRIFT_SIGMA: f64 = 0.06;
/// The assumed standard deviation of log frame time between launches, for a case with only one launch.
const LAUNCH_SIGMA: f64 = 0.07;

/// Returns a result for each case that either run rendered. Relative changes up to `margin` count as unchanged.
pub fn compare(old: &Run, new: &Run, margin: f64) -> Vec<ComparisonResult> {
    let mut unmatched: HashMap<_, _> = old.cases.iter().map(|case| (get_key(case), case)).collect();
    let mut pairs: Vec<_> =
        new.cases.iter().map(|case| (unmatched.remove(&get_key(case)), Some(case))).collect();
    pairs.extend(
        old.cases.iter().filter(|case| unmatched.contains_key(&get_key(case))).map(|case| (Some(case), None)),
    );

    let timed_count =
        pairs.iter().filter(|(old, new)| old.is_some_and(is_ok) && new.is_some_and(is_ok)).count();
    let alpha = FAMILY_WISE_ALPHA / timed_count as f64;
    let compare_cases = |(old_case, new_case): (Option<&Case>, Option<&Case>)| {
        let Some((old_case, new_case)) = old_case.zip(new_case) else {
            return ComparisonResult::from_statuses(old_case, new_case);
        };
        let differences = describe_differences([old, new], [old_case, new_case]);
        if !differences.is_empty() && new_case.status != Status::Failed {
            return (is_ok(old_case) || is_ok(new_case))
                .then(|| ComparisonResult::new(new_case, Verdict::Incomparable, differences));
        }
        if !(is_ok(old_case) && is_ok(new_case)) {
            return ComparisonResult::from_statuses(Some(old_case), Some(new_case));
        }
        let log_ratio = estimate_log_ratio(&old_case.timings, &new_case.timings);
        let change = log_ratio.map(|log_ratio| Change::new(log_ratio, alpha));
        Some(ComparisonResult::from_change(old_case, new_case, change, margin))
    };
    pairs.into_iter().filter_map(compare_cases).collect()
}

fn get_key(case: &Case) -> (&str, &str, Device) {
    (&case.scene, &case.renderer, case.device)
}

fn is_ok(case: &Case) -> bool {
    case.status == Status::Ok
}

/// Returns a note for each difference in machine, scene or settings that makes the two cases incomparable.
fn describe_differences(runs: [&Run; 2], cases: [&Case; 2]) -> Vec<String> {
    let [old, new] = [0, 1].map(|side| {
        let Case { settings, fingerprint, simd, adapter, driver, .. } = cases[side];
        [
            ("machine", runs[side].machine.to_string()),
            ("profile", runs[side].build.profile.clone()),
            ("scene content", format!("{fingerprint:.12}")),
            ("size", format!("{}x{}", settings.width, settings.height)),
            ("effects", settings.effects.clone()),
            ("samples", settings.samples.to_string()),
            ("views", settings.views.min(cases[side].timings.frame_ns.len().max(1)).to_string()),
            ("verification", if cases[side].score.is_some() { "verified" } else { "unverified" }.to_owned()),
            ("threads", settings.threads.to_string()),
            ("simd", simd.clone().unwrap_or_default()),
            ("adapter", adapter.clone().unwrap_or_default()),
            ("driver", driver.clone().unwrap_or_default()),
        ]
    });
    let are_both_ok = cases.into_iter().all(is_ok);
    // A case that was not rendered has neither frames nor a score.
    let is_applicable = |name| are_both_ok || !["views", "verification"].contains(&name);
    let properties = old.into_iter().zip(new).filter(|((name, _), _)| is_applicable(*name));
    let properties = properties.map(|((name, old), (_, new))| (name, old, new));
    // A parameter that only one build has is a change of the code, not of the settings.
    let parameters = cases[0].settings.parameters.iter().filter_map(|(name, old)| {
        Some((name.as_str(), old.to_string(), cases[1].settings.parameters.get(name)?.to_string()))
    });
    let differing = properties.chain(parameters).filter(|(_, old, new)| old != new);
    differing.map(|(name, old, new)| format!("{name} differs: {old}, then {new}")).collect()
}

/// Estimates the log ratio of new frame time to old, with Welch's degrees of freedom.
fn estimate_log_ratio(old: &Timings, new: &Timings) -> Option<Estimate> {
    let value = (old.fps()? / new.fps()?).ln();
    if old.frame_ns == new.frame_ns {
        return Some(Estimate { value, standard_error: 0.0, degrees_of_freedom: 1 });
    }
    let measured = [old, new].into_iter().filter_map(Timings::log_frame_ns);
    let single_launch_count = [old, new].iter().filter(|timings| timings.launches <= 1).count();
    let standard_error = DRIFT_SIGMA.hypot(LAUNCH_SIGMA * (single_launch_count as f64).sqrt());
    let assumed = Estimate { value: 0.0, standard_error, degrees_of_freedom: 1000 };
    Some(Estimate { value, ..sum_weighted(measured.chain([assumed]).map(|term| (1.0, term))) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_run(frame_ns: u64) -> Run {
        let mut timings = Timings { launches: 3, ..Timings::default() };
        [98, 100, 102].iter().for_each(|percent| timings.add_round(&[frame_ns * percent / 100; 4]));
        Run { cases: vec![Case { timings, ..Case::default() }], ..Run::default() }
    }

    fn get_verdict(old: &Run, new: &Run) -> Verdict {
        compare(old, new, 0.01)[0].verdict
    }

    #[test]
    fn a_change_must_exceed_the_drift_between_runs() {
        let verdicts =
            [700, 1000, 1080, 1300].map(|frame_ns| get_verdict(&create_run(1000), &create_run(frame_ns)));
        assert_eq!(verdicts, [Verdict::Faster, Verdict::Unchanged, Verdict::Inconclusive, Verdict::Slower]);
    }

    #[test]
    fn different_settings_are_named_and_are_not_a_regression() {
        type Edit = fn(&mut Run);
        let changes: [(Edit, &str); 5] = [
            (|run| run.cases[0].score = Some(Default::default()), "verification"),
            (|run| run.machine.cpu = "other".into(), "machine"),
            (|run| run.cases[0].fingerprint = "other".into(), "scene content"),
            (|run| run.cases[0].settings.width = 9, "size"),
            (|run| run.cases[0].settings.threads = 9, "threads"),
        ];
        for (change, name) in changes {
            let mut new = create_run(5000);
            change(&mut new);
            for results in [compare(&create_run(1000), &new, 0.01), compare(&new, &create_run(1000), 0.01)] {
                assert_eq!(results[0].verdict, Verdict::Incomparable);
                assert!(results[0].notes[0].starts_with(name), "{results:?}");
            }
        }
    }

    #[test]
    fn a_verified_case_that_becomes_unsupported_is_broken() {
        let (mut verified, mut unsupported) = (create_run(1000), create_run(1000));
        verified.cases[0].score = Some(Default::default());
        unsupported.cases[0].status = Status::Unsupported;
        assert_eq!(get_verdict(&verified, &unsupported), Verdict::Broken);
    }

    #[test]
    fn a_case_with_no_timed_frames_is_not_judged() {
        let untimed = Run { cases: vec![Case::default()], ..Run::default() };
        assert!(!get_verdict(&create_run(1000), &untimed).is_judged());
    }

    #[test]
    fn added_removed_and_broken_cases_have_distinct_verdicts() {
        let mut unsupported = create_run(1000);
        unsupported.cases[0].status = Status::Unsupported;
        assert_eq!(get_verdict(&create_run(1000), &unsupported), Verdict::Broken);
        assert_eq!(get_verdict(&unsupported, &create_run(1000)), Verdict::OnlyNew);
        assert_eq!(get_verdict(&create_run(1000), &Run::default()), Verdict::OnlyOld);
        assert_eq!(compare(&unsupported, &unsupported, 0.01), []);
    }
}
