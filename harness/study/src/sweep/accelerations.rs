//! Ablation study: the speedup of each acceleration.

use renderbench_analysis::format::{format_count_with_noun, format_flip, format_list};
use renderbench_analysis::{BreakEven, Label, Ratio};
use renderbench_report::StudySection;
use renderbench_report::chart::{Chart, RatioRow, draw_ratio_chart};

use super::context::SweepContext;
use super::grouping::group_by_renderer;
use crate::trial::Trial;

/// Each renderer's `trials` must start with its defaults and end with all accelerations disabled.
pub fn create_speedup_section(context: &SweepContext, trials: &[Trial]) -> StudySection {
    let mut ablations = Vec::new();
    let mut totals = Vec::new();
    for (_, group) in group_by_renderer(trials) {
        let enabled = group[0];
        if enabled.is_timed() {
            let renderer_ablations = group[1..].iter().map(|&disabled| Ablation { enabled, disabled });
            totals.extend(renderer_ablations.clone().next_back().and_then(|total| total.describe_total()));
            ablations.extend(renderer_ablations);
        }
    }
    let totals = format_list(totals);
    let answer = match &ablations[..] {
        _ if totals.is_empty() => "No technique was measured with all of its accelerations disabled.".into(),
        [only] => format!("With {} enabled, {totals}.", only.format_name()),
        _ => format!("Relative to all accelerations disabled, {totals}."),
    };
    let rows: Vec<_> = ablations.iter().map(Ablation::create_chart_row).collect();
    let subtitle = context.format_subtitle();
    let drawing =
        draw_ratio_chart("Speedup of each acceleration", &subtitle, "FPS enabled / disabled", &rows);
    StudySection {
        heading: context.format_heading(),
        answer,
        remarks: ablations.iter().filter_map(Ablation::describe_speedup).collect(),
        chart: Some(Chart { name: "accelerations".into(), drawing }),
        table: None,
    }
}

/// A renderer with its defaults, and the same renderer with one or all accelerations disabled.
struct Ablation<'a> {
    enabled: &'a Trial,
    disabled: &'a Trial,
}

impl Ablation<'_> {
    fn format_name(&self) -> String {
        let renderer = &self.enabled.renderer;
        match &self.disabled.parameter {
            Some(parameter) => format!("{renderer}.{parameter}"),
            None => format!("{renderer}, all combined"),
        }
    }

    fn compute_speedup(&self) -> Option<Ratio> {
        Ratio::from_frame_times(self.disabled.timed_case()?, self.enabled.timed_case()?)
    }

    fn describe_total(&self) -> Option<String> {
        let ratio = Ratio::from_frame_times(self.enabled.timed_case()?, self.disabled.timed_case()?)?;
        Some(format!("{} is {}", self.enabled.renderer, ratio.describe_speed()))
    }

    fn describe_break_even(&self) -> Option<String> {
        let break_even = BreakEven::find(self.enabled.timed_case()?, &[self.disabled.timed_case()?])?;
        let frames = format_count_with_noun(break_even.frame_count as usize, "frame");
        Some(format!("amortises its preparation after {frames}"))
    }

    fn describe_error_change(&self) -> Option<String> {
        let [before, after] = [self.disabled.error()?, self.enabled.error()?].map(format_flip);
        (before != after).then(|| format!("changes the error from {before} to {after}"))
    }

    fn describe_speedup(&self) -> Option<String> {
        let speedup = self.compute_speedup()?;
        let significance = if speedup.is_significant() { "" } else { ", which is not significant" };
        let costs = format_list(self.describe_break_even().into_iter().chain(self.describe_error_change()));
        let costs = if costs.is_empty() { costs } else { format!(" It {costs}.") };
        Some(format!("{}: {speedup} speedup{significance}.{costs}", self.format_name()))
    }

    fn create_chart_row(&self) -> RatioRow {
        let speedup = self.compute_speedup();
        let label =
            self.disabled.describe_missing_timing().map(|detail| Label { kind: "when disabled", detail });
        RatioRow {
            name: self.format_name(),
            renderer: self.enabled.renderer.clone(),
            value: speedup.map(|ratio| ratio.value),
            interval: speedup.and_then(|ratio| ratio.interval),
            band: None,
            is_exact: self.enabled.is_exact(),
            labels: label.into_iter().collect(),
        }
    }
}
