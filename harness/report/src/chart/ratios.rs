//! Charts of ratios between measurements.

use plotters::style::Color;
use renderbench_analysis::Label;
use renderbench_analysis::format::format_ratio;

use super::axis::{Axis, clamp_interval, find_range, format_tick};
use super::colors::{GRID, MUTED, get_series_color};
use super::drawing::{Drawing, Shape};
use super::rows::{DOT_RADIUS, Row, RowChart, RowValues, draw_error_bar, map_to_x};

/// One row of a ratio chart.
pub struct RatioRow {
    /// The name of the comparison.
    pub name: String,
    /// The renderer that determines the colour.
    pub renderer: String,
    /// The ratio, if it was measured.
    pub value: Option<f64>,
    /// The 95% confidence interval of `value`.
    pub interval: Option<[f64; 2]>,
    /// A range of values to shade.
    pub band: Option<[f64; 2]>,
    /// Whether both compared cases are exact.
    pub is_exact: bool,
    /// Shown below the row.
    pub labels: Vec<Label>,
}

/// Draws each ratio as a dot on a logarithmic axis, with a reference line at 1.
pub fn draw_ratio_chart(title: &str, subtitle: &str, unit: &str, ratios: &[RatioRow]) -> Drawing {
    let values =
        ratios.iter().filter_map(|ratio| Some(clamp_interval(ratio.value?, ratio.interval))).flatten();
    // The unbounded end of a band does not extend the axis.
    let band_bounds =
        ratios.iter().filter_map(|ratio| ratio.band).flatten().filter(|bound| (1e-9..1e9).contains(bound));
    let (min, max) = find_range(values.chain(band_bounds).chain([1.0]));
    let axis = &Axis::logarithmic(min, max * 1.1);
    let chart = RowChart {
        title,
        subtitle,
        axis_label: &format!("{unit}, logarithmic"),
        axis,
        format_tick: |tick| format_tick(tick) + "×",
        rows: ratios.iter().map(create_row).collect(),
    };
    chart.draw(|drawing, index, [top, bottom]| {
        let ratio = &ratios[index];
        if let Some([left, right]) = ratio.band.map(|band| band.map(|bound| map_to_x(axis, bound))) {
            drawing.add_shape(Shape::Rectangle([(left, top), (right, bottom)]), GRID.filled());
        }
        let reference_x = map_to_x(axis, 1.0);
        drawing.add_shape(Shape::Polyline(vec![(reference_x, top), (reference_x, bottom)]), MUTED);
        let y = (top + bottom) / 2;
        let dot = Shape::Circle((map_to_x(axis, ratio.value.unwrap_or(1.0)), y), DOT_RADIUS);
        drawing.add_marker(dot, get_series_color(&ratio.renderer), ratio.is_exact);
        if let Some(interval) = ratio.interval {
            draw_error_bar(drawing, axis, interval, y);
        }
    })
}

fn create_row(ratio: &RatioRow) -> Row<'_> {
    let values = ratio.value.map(|value| RowValues { primary: format_ratio(value), secondary: None });
    Row { name: &ratio.name, values, labels: &ratio.labels }
}
