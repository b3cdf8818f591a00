//! Histograms of frame times.

use plotters::style::Color;
use renderbench_analysis::format::{format_duration, trim_trailing_zeros};
use renderbench_results::Case;

use super::axis::{Axis, find_range};
use super::colors::get_series_color;
use super::drawing::{Drawing, Position, Shape};
use super::rows::{Row, RowChart, RowValues, map_to_x};

const BIN_WIDTH: i32 = 3;
/// Keeps a single outlier frame visible.
const MIN_BIN_HEIGHT: i32 = 2;

/// Draws a histogram of the frame times of each of `cases`, on a common logarithmic axis.
pub fn draw_frame_time_chart(subtitle: &str, cases: &[&Case]) -> Drawing {
    let (min_ns, max_ns) =
        find_range(cases.iter().flat_map(|case| &case.timings.frame_ns).map(|&ns| ns.max(1) as f64));
    let axis = &Axis::logarithmic(min_ns, max_ns);
    let chart = RowChart {
        title: "Frame times",
        subtitle,
        axis_label: "frame time, logarithmic",
        axis,
        format_tick: format_duration_tick,
        rows: cases.iter().copied().map(create_row).collect(),
    };
    chart.draw(|drawing, index, track| {
        let outline = compute_outline(&cases[index].timings.frame_ns, axis, track);
        drawing.add_shape(Shape::Polygon(outline), get_series_color(&cases[index].renderer).filled());
    })
}

fn create_row(case: &Case) -> Row<'_> {
    let describe = |name, ns: Option<u64>| ns.map(|ns| format!("{name} {}", format_duration(ns)));
    let values = RowValues {
        primary: describe("median", case.timings.median_ns()).unwrap_or_default(),
        secondary: describe("p99", case.timings.p99_ns()),
    };
    Row { name: &case.renderer, values: Some(values), labels: &[] }
}

/// The polygon around the non-empty bins, scaled so that the largest bin fills the track.
fn compute_outline(frame_ns: &[u64], axis: &Axis, [top, bottom]: [i32; 2]) -> Vec<Position> {
    let mut bin_indices: Vec<_> = frame_ns.iter().map(|&ns| map_to_x(axis, ns as f64) / BIN_WIDTH).collect();
    bin_indices.sort_unstable();
    let bins = bin_indices.chunk_by(|a, b| a == b);
    let max_count = bins.clone().map(<[_]>::len).max().unwrap_or(1);
    let list_corners = |bin: &[i32]| {
        let x = bin[0] * BIN_WIDTH;
        let y = bottom - ((bin.len() * (bottom - top) as usize / max_count) as i32).max(MIN_BIN_HEIGHT);
        [(x, bottom), (x, y), (x + BIN_WIDTH, y), (x + BIN_WIDTH, bottom)]
    };
    bins.flat_map(list_corners).collect()
}

fn format_duration_tick(ns: f64) -> String {
    let text = format_duration(ns.round() as u64);
    let (value, unit) = text.split_at(text.find(' ').unwrap_or(0));
    format!("{}{unit}", trim_trailing_zeros(value))
}
