//! History entries grouped into time series, and their charts.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use renderbench_analysis::format::format_number;
use renderbench_report::chart::{Chart, Strip, draw_strip_chart};
use renderbench_results::to_safe_file_name;

use super::change_points::{ChangePoint, find_change_points};
use super::entry::{CaseRecord, Entry, are_comparable};

/// Frame times range from 1 ns to the maximum timeout. Any other FPS comes from a corrupt entry.
const VALID_FPS: RangeInclusive<f64> = 1e-6..=1e9;

/// The history of one scene on one machine.
pub struct Timeline<'a> {
    /// The machine description.
    pub machine: &'a str,
    /// The scene name.
    pub scene: &'a str,
    /// The commit of each entry that has the scene.
    pub commits: Vec<&'a str>,
    /// For each renderer, one series per set of comparable conditions.
    pub renderers: BTreeMap<&'a str, Vec<Series<'a>>>,
}

/// The FPS of one renderer under comparable conditions.
pub struct Series<'a> {
    /// The [`CaseRecord::conditions`] of the last run.
    pub conditions: &'a str,
    /// Pairs of an index into [`Timeline::commits`] and FPS.
    pub points: Vec<(usize, f64)>,
}

impl Series<'_> {
    /// Detects the persistent changes in FPS.
    pub fn find_change_points(&self) -> Vec<ChangePoint> {
        find_change_points(&self.points)
    }
}

/// Groups `entries`, which must be in chronological order, by machine and scene.
pub fn build_timelines(entries: &[Entry]) -> Vec<Timeline<'_>> {
    let mut timelines = BTreeMap::new();
    for Entry { machine, commit, cases, .. } in entries {
        for records in cases.chunk_by(|a, b| a.scene == b.scene) {
            let scene = &records[0].scene;
            let empty = Timeline { machine, scene, commits: Vec::new(), renderers: BTreeMap::new() };
            timelines.entry((machine, scene)).or_insert(empty).add_commit(commit, records);
        }
    }
    timelines.into_values().collect()
}

impl<'a> Timeline<'a> {
    /// The scene name and the machine.
    pub fn title(&self) -> String {
        format!("{} on {}", self.scene, self.machine)
    }

    /// Formats a change point of one of the series, such as "100 to 75.0 FPS (-25%) at COMMIT".
    pub fn describe(&self, change: ChangePoint) -> String {
        let percent = 100.0 * (change.fps_after / change.fps_before - 1.0);
        let [before, after] = [change.fps_before, change.fps_after].map(format_number);
        format!("{before} to {after} FPS ({percent:+.0}%) at {:.10}", self.commits[change.first_point.0])
    }

    /// Plots each renderer's FPS by commit, with an annotation at each change point.
    pub fn chart(&self) -> Chart {
        let commits: Vec<_> = self.commits.iter().map(|commit| format!("{commit:.7}")).collect();
        let create_annotation = |change: ChangePoint| (change.first_point, self.describe(change));
        let strips = self.renderers.iter().map(|(renderer, all_series)| Strip {
            renderer,
            lines: all_series.iter().map(|series| &series.points[..]).collect(),
            annotations: all_series
                .iter()
                .flat_map(Series::find_change_points)
                .map(create_annotation)
                .collect(),
        });
        let subtitle = format!("by commit, on {}", self.machine);
        Chart {
            name: to_safe_file_name(&self.title()),
            drawing: draw_strip_chart(self.scene, &subtitle, &commits, &strips.collect::<Vec<_>>()),
        }
    }

    fn add_commit(&mut self, commit: &'a str, records: &'a [CaseRecord]) {
        for CaseRecord { renderer, conditions, fps, .. } in
            records.iter().filter(|record| VALID_FPS.contains(&record.fps))
        {
            let point = (self.commits.len(), *fps);
            let all_series = self.renderers.entry(renderer).or_default();
            match all_series.iter_mut().rfind(|series| are_comparable(series.conditions, conditions)) {
                Some(series) => {
                    series.conditions = conditions;
                    series.points.push(point);
                }
                None => all_series.push(Series { conditions, points: vec![point] }),
            }
        }
        self.commits.push(commit);
    }
}
