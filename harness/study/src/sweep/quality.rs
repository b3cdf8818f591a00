//! The trade-off between frame rate and image error.

use renderbench_analysis::format::{format_flip, format_list, format_number};
use renderbench_analysis::{Label, RankEntry, describe_ranking, is_significantly_faster};
use renderbench_report::chart::{Chart, Plot, Series, draw_fps_chart};
use renderbench_report::{Cell, StudySection, Table};
use renderbench_results::ErrorLimit;

use super::context::{SweepContext, create_point, describe_dropped_points};
use super::grouping::group_by_key;
use crate::trial::Trial;

/// Errors are clamped to this minimum in the plot, whose logarithmic axis cannot show 0.
const MIN_PLOTTED_ERROR: f64 = 1e-4;

/// A trial that was timed and verified.
#[derive(Clone, Copy)]
struct ScoredTrial<'a> {
    trial: &'a Trial,
    error: f64,
}

impl ScoredTrial<'_> {
    fn plotted_error(self) -> f64 {
        self.error.clamp(MIN_PLOTTED_ERROR, 1.0)
    }
}

/// Lists the verified trials in their original order, except those that are equivalent to the defaults.
fn list_candidates(trials: &[Trial]) -> Vec<ScoredTrial<'_>> {
    let distinct = trials.iter().filter(|trial| !is_equivalent_to_defaults(trial, trials));
    distinct.filter_map(|trial| Some(ScoredTrial { trial, error: trial.error()? })).collect()
}

fn sort_fastest_first(mut trials: Vec<ScoredTrial>) -> Vec<ScoredTrial> {
    trials.sort_by(|a, b| b.trial.fps().total_cmp(&a.trial.fps()));
    trials
}

/// Whether `trial` sets a parameter, scores the same as its renderer's defaults, and is not significantly faster.
fn is_equivalent_to_defaults(trial: &Trial, trials: &[Trial]) -> bool {
    trials
        .iter()
        .find(|other| other.is_default_of(&trial.renderer))
        .filter(|default| trial.parameter.is_some() && default.has_same_score(trial))
        .and_then(|default| trial.timed_case().zip(default.timed_case()))
        .is_some_and(|(case, default)| !is_significantly_faster(case, default))
}

/// Ranks the renderers, each at its fastest setting within the error limit.
pub fn create_equal_quality_section(context: &SweepContext, trials: &[Trial]) -> StudySection {
    let limit = context.limit;
    let mut fastest = Vec::new();
    let mut remarks = Vec::new();
    let candidates = sort_fastest_first(list_candidates(trials));
    for (renderer, group) in group_by_key(candidates, |scored| scored.trial.renderer.as_str()) {
        if let Some(&scored) = group.iter().find(|scored| scored.trial.ranked_case(limit).is_some()) {
            fastest.push(scored);
        } else if let Some(ScoredTrial { trial, error }) =
            group.iter().min_by(|a, b| a.error.total_cmp(&b.error))
        {
            remarks.push(format!(
                "{renderer} exceeds the error limit at every measured setting: its minimum error is {}, at {} ({} FPS).",
                format_flip(*error),
                trial.setting,
                format_number(trial.fps())
            ));
        }
    }
    let title = format!("Fastest within error {}", limit.max_error);
    let heading = format!("{title} on {}", context.scene_label);
    if fastest.is_empty() {
        let answer = "No measured setting is within the error limit.".into();
        return StudySection { heading, answer, remarks, ..StudySection::default() };
    }
    let fastest = sort_fastest_first(fastest);
    let ranking: Vec<_> =
        fastest.iter().filter_map(|scored| create_rank_entry(scored.trial, limit)).collect();
    let drawing = draw_fps_chart(&title, &context.format_subtitle(), &ranking);
    StudySection {
        heading,
        answer: describe_ranking(&ranking),
        remarks,
        chart: Some(Chart { name: "equal-quality".into(), drawing }),
        table: Some(create_table(&fastest, limit)),
    }
}

fn create_rank_entry(trial: &Trial, limit: ErrorLimit) -> Option<RankEntry<'_>> {
    let mut entry = RankEntry::for_case(trial.timed_case()?, limit);
    entry.labels.insert(0, Label { kind: "setting", detail: trial.setting.clone() });
    Some(entry)
}

/// Reports the Pareto front: the settings that no other setting dominates in frame rate and error.
pub fn create_pareto_section(context: &SweepContext, trials: &[Trial]) -> StudySection {
    let candidates = list_candidates(trials);
    let mut front = sort_fastest_first(candidates.clone());
    front.dedup_by(|slower, faster| slower.error >= faster.error);
    let describe_trial = |&ScoredTrial { trial, error }: &ScoredTrial| {
        let exclusion = if trial.ranked_case(context.limit).is_some() { "" } else { ", over the limit" };
        let fps = format_number(trial.fps());
        format!(
            "{} at {} ({fps} FPS, error {}{exclusion})",
            trial.renderer,
            trial.setting,
            format_flip(error)
        )
    };
    let answer = match &front[..] {
        [] => "No image was verified.".into(),
        [only] => format!("The Pareto front is one setting: {}.", describe_trial(only)),
        [first, .., last] => {
            format!("The Pareto front extends from {} to {}.", describe_trial(first), describe_trial(last))
        }
    };
    let plot = Plot {
        x_label: "error (worst-region FLIP), logarithmic".into(),
        series: create_series(candidates),
        pareto_front: front.iter().rev().map(|scored| [scored.plotted_error(), scored.trial.fps()]).collect(),
        notes: list_chart_notes(&front, trials, context.limit),
        ..Plot::default()
    };
    let title = "Speed against error";
    let drawing = plot.draw(title, &context.format_subtitle());
    StudySection {
        heading: format!("{title} on {}", context.scene_label),
        answer,
        remarks: describe_ineffective_parameters(trials).into_iter().collect(),
        chart: Some(Chart { name: "speed-against-error".into(), drawing }),
        table: Some(create_table(&front, context.limit)),
    }
}

fn list_chart_notes(front: &[ScoredTrial], trials: &[Trial], limit: ErrorLimit) -> Vec<String> {
    let mut notes = vec![
        "The grey steps are the Pareto front: no measured setting is both faster and more accurate.".into(),
    ];
    if front.iter().any(|scored| scored.error < MIN_PLOTTED_ERROR) {
        notes.push(format!("Errors below {MIN_PLOTTED_ERROR} are clamped to that value."));
    }
    notes.push(format!("Settings with an error above {} are not ranked.", limit.max_error));
    notes.extend(describe_dropped_points(trials));
    notes
}

/// Returns one series per parameter, each including the point of its renderer's defaults.
fn create_series(candidates: Vec<ScoredTrial>) -> Vec<Series> {
    let mut series = Vec::new();
    for (renderer, group) in group_by_key(candidates, |scored| scored.trial.renderer.as_str()) {
        let (defaults, varied): (Vec<_>, Vec<_>) =
            group.into_iter().partition(|scored| scored.trial.parameter.is_none());
        let mut parameters = group_by_key(varied, |scored| scored.trial.parameter.as_deref());
        if parameters.is_empty() {
            parameters.push((None, Vec::new()));
        }
        series.extend(parameters.into_iter().map(|(parameter, mut trials)| {
            let values: Vec<_> = trials.iter().map(|scored| scored.trial.value.to_string()).collect();
            trials.extend(&defaults);
            trials.sort_by(|a, b| a.error.total_cmp(&b.error));
            Series {
                name: parameter.map_or(renderer.into(), |parameter| format!("{renderer}.{parameter}")),
                renderer: renderer.into(),
                annotation: values.join(", "),
                points: trials
                    .iter()
                    .filter_map(|scored| create_point(scored.trial, scored.plotted_error()))
                    .collect(),
            }
        }));
    }
    series
}

fn describe_ineffective_parameters(trials: &[Trial]) -> Option<String> {
    let ineffective =
        group_by_key(trials, |trial| Some(format!("{}.{}", trial.renderer, trial.parameter.as_ref()?)))
            .into_iter()
            .filter(|(_, group)| group.iter().all(|trial| is_equivalent_to_defaults(trial, trials)));
    let names = format_list(ineffective.filter_map(|(name, _)| name));
    (!names.is_empty()).then(|| format!("The image of this scene does not depend on {names}."))
}

fn create_table(trials: &[ScoredTrial], limit: ErrorLimit) -> Table {
    let create_row = |&ScoredTrial { trial, error }: &ScoredTrial| {
        let exclusion = trial.timed_case().and_then(|case| Label::find_exclusion(case, limit));
        let labels = Vec::from_iter(exclusion.map(|label| Label { detail: String::new(), ..label }));
        vec![
            Cell::technique(&trial.renderer),
            Cell::text(&trial.setting),
            Cell::number(Some(trial.fps()), format_number),
            Cell { labels, ..Cell::number(Some(error), format_flip) },
        ]
    };
    Table {
        headings: ["Technique", "Setting", "FPS", "Error"].map(Cell::text).into(),
        rows: trials.iter().map(create_row).collect(),
    }
}
