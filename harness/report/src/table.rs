//! Sortable tables.

use std::collections::{BTreeMap, BTreeSet};

use renderbench_analysis::format::{
    format_bytes, format_count, format_count_with_noun, format_duration, format_flip, format_number,
    format_percent,
};
use renderbench_analysis::{BreakEven, Label, ResultGroup, list_renderers};
use renderbench_results::{Case, ErrorLimit, Run};

use crate::chart::format_css_color;

/// A table. The first cell of each row identifies the row.
pub struct Table {
    /// One for each column.
    pub headings: Vec<Cell>,
    /// The rows, in their initial order.
    pub rows: Vec<Vec<Cell>>,
}

/// A table cell.
#[derive(Default)]
pub struct Cell {
    /// The displayed text.
    pub text: String,
    /// The numeric sort key. Without it, the cell sorts by `text`.
    pub sort_key: Option<f64>,
    /// The CSS colour of a swatch before the text.
    pub swatch: Option<String>,
    /// The slug of the section that the cell links to.
    pub link: Option<String>,
    /// Whether to highlight the cell as the best of its row.
    pub is_best: bool,
    /// Shown after the text.
    pub labels: Vec<Label>,
}

impl Cell {
    /// A cell with plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A cell with the name and the colour swatch of `renderer`.
    pub fn technique(renderer: &str) -> Self {
        Self { swatch: Some(format_css_color(renderer)), ..Self::text(renderer) }
    }

    /// A numeric cell, which is empty if `value` is `None`.
    pub fn number(value: Option<f64>, format: impl Fn(f64) -> String) -> Self {
        Self { sort_key: value, ..Self::text(value.map(format).unwrap_or_default()) }
    }

    /// Adds a label with the error of `case`, if `limit` excludes it.
    pub fn mark_exclusion(mut self, case: &Case, limit: ErrorLimit) -> Self {
        if let Some(label) = Label::find_exclusion(case, limit) {
            let detail =
                case.error().map(|error| format!("error {}", format_flip(error))).unwrap_or_default();
            self.labels.insert(0, Label { detail, ..label });
        }
        self
    }

    fn integer(value: Option<u64>, format: fn(u64) -> String) -> Self {
        Self::number(value.map(|value| value as f64), |value| format(value as u64))
    }
}

/// A column's heading, and the function that creates its cells.
type Column = (&'static str, fn(&Case, &RowContext) -> Cell);

/// What a row of measurements depends on besides its case.
struct RowContext<'a> {
    competitors: Vec<&'a Case>,
    limit: ErrorLimit,
}

const MEASUREMENT_COLUMNS: [Column; 18] = [
    ("Technique", |case, _| Cell::technique(&case.renderer)),
    ("FPS", |case, _| Cell::number(case.timed_fps(), format_number)),
    ("95% interval", |case, _| create_interval_cell(case)),
    ("Median", |case, _| create_time_cell(case, case.timings.median_ns())),
    ("p99", |case, _| create_time_cell(case, case.timings.p99_ns())),
    ("Prepare", |case, _| create_time_cell(case, Some(case.prepare_ns))),
    ("Compile", |case, _| create_time_cell(case, case.compile_ns)),
    ("Upload", |case, _| create_time_cell(case, case.upload_ns)),
    ("Readback", |case, _| create_time_cell(case, case.read_back_ns)),
    ("Break-even", create_break_even_cell),
    ("Memory", |case, _| Cell::integer(case.timed_fps().and(case.peak_memory_bytes), format_bytes)),
    ("Error", |case, _| Cell::number(case.error(), format_flip)),
    ("FLIP", |case, _| Cell::number(case.score.map(|score| score.flip), format_flip)),
    ("SSIM", |case, _| Cell::number(case.score.map(|score| score.ssim), |ssim| format!("{ssim:.4}"))),
    ("PSNR", |case, _| {
        Cell::number(case.score.map(|score| score.psnr.unwrap_or(f64::INFINITY)), format_decibels)
    }),
    ("Mismatched", |case, _| Cell::number(case.score.map(|score| score.mismatch_fraction), format_percent)),
    ("Adapter", create_adapter_cell),
    ("Method", |case, context| create_method_cell(case, context.limit)),
];

fn create_time_cell(case: &Case, ns: Option<u64>) -> Cell {
    Cell::integer(case.timed_fps().and(ns), format_duration)
}

fn create_break_even_cell(case: &Case, RowContext { competitors, limit }: &RowContext) -> Cell {
    let ranked_competitors: Vec<_> =
        competitors.iter().copied().filter(|competitor| limit.admits(competitor)).collect();
    let break_even = BreakEven::find(case, &ranked_competitors).filter(|_| limit.admits(case));
    Cell::integer(break_even.map(|point| point.frame_count), |count| {
        format_count_with_noun(count as usize, "frame")
    })
}

/// Empty if all competitors use the same adapter, which the settings line then names.
fn create_adapter_cell(case: &Case, RowContext { competitors, .. }: &RowContext) -> Cell {
    let is_common = competitors
        .iter()
        .all(|competitor| competitor.adapter.is_none() || competitor.adapter == case.adapter);
    Cell::text(case.adapter.as_deref().filter(|_| !is_common).unwrap_or_default())
}

fn create_interval_cell(case: &Case) -> Cell {
    let interval = case.timed_fps().and(case.timings.fps_interval());
    interval.map_or_else(Cell::default, |[low, high]| Cell {
        sort_key: Some(low),
        ..Cell::text(format!("{}–{}", format_number(low), format_number(high)))
    })
}

fn format_decibels(psnr: f64) -> String {
    if psnr.is_finite() { format!("{psnr:.1} dB") } else { "∞".into() }
}

fn create_method_cell(case: &Case, limit: ErrorLimit) -> Cell {
    let labels = Label::list_with_exclusion(case, limit);
    Cell {
        labels: if labels.is_empty() { vec![Label::from_kind("exact")] } else { labels },
        ..Cell::default()
    }
}

impl Table {
    /// The FPS of each renderer in each of `groups`, linked to the sections with the corresponding `slugs`.
    pub(crate) fn from_groups(run: &Run, groups: &[ResultGroup], slugs: &[String]) -> Self {
        let renderers = list_renderers(&run.cases);
        let create_row = |(group, slug): (&ResultGroup, &String)| {
            let create_fps_cell = |case: &Case| Cell {
                is_best: run.compute_rank(case) == Some(1),
                labels: Label::for_case(case).into_iter().map(|label| Label::from_kind(label.kind)).collect(),
                ..Cell::number(case.timed_fps(), format_number)
            };
            let create_fps_cell = |case| create_fps_cell(case).mark_exclusion(case, group.limit);
            let fps_cells =
                renderers.iter().map(|name| group.find_case(name).map(create_fps_cell).unwrap_or_default());
            let scene = Cell { link: Some(slug.clone()), ..Cell::text(&group.title) };
            [scene].into_iter().chain(fps_cells).collect()
        };
        Self {
            headings: [Cell::text("Scene")]
                .into_iter()
                .chain(renderers.iter().map(|name| Cell::technique(name)))
                .collect(),
            rows: groups.iter().zip(slugs).map(create_row).collect(),
        }
    }

    /// The times and errors of `cases`, each paired with its competitors for the break-even frame count.
    /// Empty columns are omitted.
    pub fn from_measurements<'a>(
        cases: impl Iterator<Item = (&'a Case, Vec<&'a Case>)>,
        limit: ErrorLimit,
    ) -> Self {
        let mut table = Self {
            headings: MEASUREMENT_COLUMNS.map(|(heading, _)| Cell::text(heading)).into(),
            rows: cases
                .map(|(case, competitors)| (case, RowContext { competitors, limit }))
                .map(|(case, context)| {
                    MEASUREMENT_COLUMNS.map(|(_, create_cell)| create_cell(case, &context)).into()
                })
                .collect(),
        };
        for column in (0..MEASUREMENT_COLUMNS.len()).rev() {
            if table.rows.iter().all(|row| row[column].text.is_empty() && row[column].labels.is_empty()) {
                table.rows.iter_mut().chain([&mut table.headings]).for_each(|row| drop(row.remove(column)));
            }
        }
        table
    }

    /// The work counters and the renderer parameters of the timed `cases`.
    pub(crate) fn from_counters(cases: &[&Case]) -> Self {
        let counters: BTreeSet<_> = cases.iter().flat_map(|case| case.counters.keys()).collect();
        let create_row = |case: &&Case| {
            let counts =
                counters.iter().map(|&name| Cell::integer(case.counters.get(name).copied(), format_count));
            [Cell::technique(&case.renderer)]
                .into_iter()
                .chain(counts)
                .chain([create_parameter_cell(&case.settings.parameters)])
                .collect()
        };
        let names = counters.iter().map(|name| name.replace('_', " "));
        Self {
            headings: ["Technique".into()]
                .into_iter()
                .chain(names)
                .chain(["Parameters".into()])
                .map(Cell::text)
                .collect(),
            rows: cases.iter().filter(|case| case.timed_fps().is_some()).map(create_row).collect(),
        }
    }
}

fn create_parameter_cell(parameters: &BTreeMap<String, f64>) -> Cell {
    Cell::text(
        parameters.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", "),
    )
}
