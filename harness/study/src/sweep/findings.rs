//! Selects the sections of a sweep by its axis, and reports untimed and unranked trials.

use renderbench_analysis::format::format_list;
use renderbench_analysis::{Label, describe_settings, label_with_device};
use renderbench_report::StudySection;
use renderbench_results::ErrorLimit;

use super::accelerations::create_speedup_section;
use super::axis::{Axis, Sweep};
use super::context::{SweepContext, select_preposition};
use super::curves::create_curve_sections;
use super::grouping::{group_by_key, group_by_renderer};
use super::quality::{create_equal_quality_section, create_pareto_section};
use crate::trial::{DEFAULT_SETTING, Trial};

/// Returns at least one section, with the main finding first.
pub fn create_sweep_sections(sweep: &Sweep, trials: &[Trial], limit: ErrorLimit) -> Vec<StudySection> {
    let cases: Vec<_> = trials.iter().filter_map(Trial::timed_case).collect();
    let context = &SweepContext {
        axis: &sweep.axis,
        scene_label: label_with_device(&sweep.scene, cases.iter().copied()),
        settings_label: describe_settings(&cases),
        limit,
    };
    let distinct = &list_distinct_trials(&sweep.axis, trials);
    let mut sections = match sweep.axis {
        _ if cases.is_empty() => vec![StudySection {
            heading: context.format_heading(),
            answer: "Nothing was measured.".into(),
            ..StudySection::default()
        }],
        Axis::Accelerations => vec![create_speedup_section(context, trials)],
        Axis::Quality => {
            vec![create_equal_quality_section(context, distinct), create_pareto_section(context, trials)]
        }
        Axis::Parameter(..) => {
            let equal_quality = sweep.max_error.map(|_| create_equal_quality_section(context, distinct));
            let is_verified = distinct.iter().any(|trial| trial.error().is_some());
            let pareto = is_verified.then(|| create_pareto_section(context, distinct));
            equal_quality.into_iter().chain(create_curve_sections(context, trials)).chain(pareto).collect()
        }
        _ => create_curve_sections(context, trials),
    };
    if sweep.axis != Axis::Quality {
        sections[0].remarks.extend(describe_exclusions(trials, limit));
    }
    sections[0].remarks.extend(describe_untimed_trials(trials));
    sections
}

/// Keeps only the first timed trial of each renderer that `axis` does not affect. Its trials are replicates, so
/// taking the fastest of them would introduce selection bias.
fn list_distinct_trials(axis: &Axis, trials: &[Trial]) -> Vec<Trial> {
    let mut distinct = Vec::new();
    for (renderer, group) in group_by_renderer(trials) {
        if axis.affects_renderer(renderer) {
            distinct.extend(group.into_iter().cloned());
        } else if let Some(trial) = group.into_iter().find(|trial| trial.is_timed()) {
            distinct.push(Trial { setting: DEFAULT_SETTING.into(), value: 0.0, ..trial.clone() });
        }
    }
    distinct
}

/// Returns one sentence per group of renderers that are untimed at the same settings for the same reason.
fn describe_untimed_trials(trials: &[Trial]) -> Vec<String> {
    let untimed = trials.iter().filter(|trial| !trial.is_timed());
    let groups = group_by_key(untimed, |trial| {
        (trial.renderer.as_str(), trial.describe_missing_timing().unwrap_or_default())
    });
    let clauses = groups.into_iter().map(|((renderer, reason), untimed)| {
        let all: Vec<_> = trials.iter().filter(|trial| trial.renderer == renderer).collect();
        (renderer, [format_settings_prefix(&untimed, &all), reason])
    });
    let sentences = group_by_key(clauses, |(_, clauses)| clauses.clone()).into_iter();
    sentences
        .map(|([prefix, reason], group)| {
            format!("{prefix}{} {reason}.", format_list(group.iter().map(|&(renderer, _)| renderer)))
        })
        .collect()
}

/// Formats the settings of `subset` as the start of a sentence. It is empty if `subset` is `all` of a renderer's trials.
fn format_settings_prefix(subset: &[&Trial], all: &[&Trial]) -> String {
    let settings = match subset {
        _ if subset == all => return String::new(),
        [first, _, ..] if first.value > 0.0 && first.parameter.is_none() && all.ends_with(subset) => {
            format!("{} and above", first.setting)
        }
        _ => format_list(subset.iter().map(|trial| &trial.setting)),
    };
    format!("{} {settings}, ", select_preposition(subset[0]))
}

/// Returns one sentence per renderer that `limit` excludes at some setting, with its speed and error at the last one.
fn describe_exclusions(trials: &[Trial], limit: ErrorLimit) -> Vec<String> {
    let excluded =
        trials.iter().filter_map(|trial| Some((trial, Label::find_exclusion(trial.timed_case()?, limit)?)));
    let describe_renderer = |(renderer, excluded): (&str, Vec<(&Trial, Label)>)| {
        let (last, label) = excluded.last()?;
        let preposition = select_preposition(last);
        let settings = format_list(excluded.iter().map(|(trial, _)| &trial.setting));
        let example = if excluded.len() > 1 { format!("for {}, ", last.setting) } else { String::new() };
        Some(format!("{preposition} {settings}, {renderer} is not ranked: {example}{}.", label.detail))
    };
    let groups = group_by_key(excluded, |(trial, _)| trial.renderer.as_str());
    groups.into_iter().filter_map(describe_renderer).collect()
}
