//! Titles, notes and plot points that are common to the sections of a sweep.

use renderbench_analysis::format::format_list;
use renderbench_report::chart::Point;
use renderbench_results::ErrorLimit;

use super::axis::Axis;
use super::grouping::collect_unique;
use crate::trial::Trial;

/// The values that are constant over a sweep.
pub struct SweepContext<'a> {
    pub axis: &'a Axis,
    /// The scene's name, with the device if it is a GPU.
    pub scene_label: String,
    pub settings_label: String,
    pub limit: ErrorLimit,
}

impl SweepContext<'_> {
    pub fn format_heading(&self) -> String {
        format!("Sweep of {} on {}", self.axis, self.scene_label)
    }

    pub fn format_subtitle(&self) -> String {
        format!("{} · {}", self.scene_label, self.settings_label)
    }
}

/// Returns the word that precedes the trial's setting in a sentence: "At" if numeric, "With" if categorical.
pub fn select_preposition(trial: &Trial) -> &'static str {
    if trial.value > 0.0 { "At" } else { "With" }
}

/// Returns a chart note that names the renderers with trials that did not fit in the time budget.
pub fn describe_dropped_points(trials: &[Trial]) -> Option<String> {
    let dropped = trials.iter().filter(|trial| trial.case.is_none());
    let names = format_list(collect_unique(dropped.map(|trial| &trial.renderer)));
    (!names.is_empty()).then(|| format!("Some points of {names} did not fit in the time budget."))
}

/// Returns the plot point of `trial` at `x`, if it was timed.
pub fn create_point(trial: &Trial, x: f64) -> Option<Point> {
    let case = trial.timed_case()?;
    Some(Point { x, fps: trial.fps(), interval: case.timings.fps_interval(), is_exact: case.is_exact() })
}
