//! The ranking by geometric mean over several scenes.

use std::collections::BTreeMap;

use renderbench_results::{Case, Device, ErrorLimit, ISOMETRIC_VIEW_SUFFIX};

use crate::format::format_list;
use crate::group::{ResultGroup, list_renderers};
use crate::label::Label;
use crate::ranking::RankEntry;
use crate::settings::describe_settings;
use crate::statistics::sum_weighted;

/// The ranking over several scenes on one device.
pub struct OverallRanking<'a> {
    /// The techniques that rendered more than half of the scenes: the ranked ones by descending speed, then those
    /// that the error limit excludes on any of `scenes`.
    pub entries: Vec<RankEntry<'a>>,
    /// The scenes that all of `entries` rendered.
    pub scenes: Vec<&'a str>,
    /// The other techniques. Including them would reduce `scenes` to the few that they rendered.
    pub omitted_renderers: Vec<&'a str>,
    /// The description of the settings that `scenes` have in common.
    pub settings: String,
}

impl<'a> OverallRanking<'a> {
    /// Ranks the `groups` on `device`. `None` unless two techniques have two scenes in common.
    pub fn compute(groups: &'a [ResultGroup<'_>], device: Device) -> Option<Self> {
        let groups = select_scenes(groups, device);
        let count_timed = |name: &str| groups.iter().filter_map(|group| group.find_timed_case(name)).count();
        let (included, omitted_renderers): (Vec<_>, Vec<_>) =
            list_renderers(groups.iter().flat_map(|group| group.cases.iter().copied()))
                .into_iter()
                .partition(|name| 2 * count_timed(name) > groups.len());
        // The error limit does not select scenes: omitting the scenes on which a technique exceeds it would bias the
        // mean in its favour.
        let is_common =
            |group: &&ResultGroup| included.iter().all(|name| group.find_timed_case(name).is_some());
        let common_groups: Vec<_> = groups.into_iter().filter(is_common).collect();
        if included.len() < 2 || common_groups.len() < 2 {
            return None;
        }
        let list_cases =
            |name| common_groups.iter().filter_map(|group| group.find_case(name)).collect::<Vec<_>>();
        let mut entries: Vec<_> =
            included.iter().map(|name| aggregate_cases(&list_cases(name), common_groups[0].limit)).collect();
        entries.sort_by(|a, b| b.fps.unwrap_or(0.0).total_cmp(&a.fps.unwrap_or(0.0)));
        let scenes = common_groups.iter().map(|group| group.scene).collect();
        let settings =
            describe_settings(&included.iter().flat_map(|name| list_cases(name)).collect::<Vec<_>>());
        Some(Self { entries, scenes, omitted_renderers, settings })
    }
}

/// The groups on `device` that have a ranked case, without the isometric variant of a scene that is among them.
fn select_scenes<'a, 'b>(groups: &'a [ResultGroup<'b>], device: Device) -> Vec<&'a ResultGroup<'b>> {
    let candidates =
        groups.iter().filter(|group| group.device == device && !group.split_ranked().0.is_empty());
    let is_isometric_variant = |group: &ResultGroup| {
        // Merging runs appends text such as " on machine 2" to scene names, so the suffix need not be last.
        group.scene.rsplit_once(ISOMETRIC_VIEW_SUFFIX).is_some_and(|(model, suffix)| {
            candidates.clone().any(|other| other.scene.strip_prefix(model) == Some(suffix))
        })
    };
    candidates.clone().filter(|group| !is_isometric_variant(group)).collect()
}

/// Combines one technique's timed `cases`: the geometric mean of their speeds, and the maximum of their errors.
fn aggregate_cases<'a>(cases: &[&'a Case], limit: ErrorLimit) -> RankEntry<'a> {
    let weight = 1.0 / cases.len() as f64;
    let fps =
        cases.iter().filter_map(|case| case.timed_fps()).map(|fps| weight * fps.ln()).sum::<f64>().exp();
    let terms: Option<Vec<_>> =
        cases.iter().map(|case| Some((weight, case.timings.log_frame_ns()?))).collect();
    let error = cases.iter().try_fold(0.0, |max_error, case| Some(case.error()?.max(max_error)));

    let excluded_scenes: Vec<_> =
        cases.iter().filter(|case| limit.excludes(case)).map(|case| &case.scene).collect();
    let is_ranked = excluded_scenes.is_empty();
    let exclusion = (!is_ranked).then(|| {
        let label = Label::describe_exclusion(fps, error, limit);
        Label { detail: format!("{} ({})", label.detail, format_list(excluded_scenes)), ..label }
    });
    let mut scene_counts = BTreeMap::new();
    for label in cases.iter().flat_map(|case| Label::for_case(case)) {
        *scene_counts.entry(label.kind).or_insert(0) += 1;
    }
    let create_label =
        |(kind, scene_count)| Label { kind, detail: format!("in {scene_count} of the scenes") };
    RankEntry {
        renderer: &cases[0].renderer,
        fps: is_ranked.then_some(fps),
        // Treats the scenes' measurement errors as independent.
        log_frame_ns: terms.map(sum_weighted),
        error,
        is_exact: cases.iter().all(|case| case.is_exact()),
        labels: exclusion.into_iter().chain(scene_counts.into_iter().map(create_label)).collect(),
    }
}
