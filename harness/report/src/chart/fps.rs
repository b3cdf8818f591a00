//! The chart of a ranking.

use renderbench_analysis::RankEntry;
use renderbench_analysis::format::{format_flip, format_number};

use super::axis::{Axis, clamp_interval, find_range, format_tick};
use super::colors::get_series_color;
use super::drawing::{Drawing, Shape};
use super::rows::{DOT_RADIUS, Row, RowChart, RowValues, draw_error_bar, map_to_x};

/// Above this ratio of maximum to minimum FPS, the shortest bar on a linear axis would be unreadable.
const MAX_LINEAR_RATIO: f64 = 50.0;

/// Draws the FPS and confidence interval of each entry: bars on a linear axis, or dots on a logarithmic one.
pub fn draw_fps_chart(title: &str, subtitle: &str, entries: &[RankEntry]) -> Drawing {
    let (min_fps, max_fps) = find_range(entries.iter().filter_map(|entry| entry.fps));
    let is_linear = max_fps <= min_fps * MAX_LINEAR_RATIO;
    let intervals = entries.iter().filter_map(|entry| Some(clamp_interval(entry.fps?, entry.fps_interval())));
    let (min, max) = find_range(intervals.flatten());
    let axis = &if is_linear { Axis::from_zero(max) } else { Axis::logarithmic(min, max) };
    let axis_label = if is_linear { "frames per second" } else { "frames per second, logarithmic" };
    let rows = entries.iter().map(create_row).collect();
    RowChart { title, subtitle, axis_label, axis, format_tick, rows }.draw(|drawing, index, [top, bottom]| {
        let entry = &entries[index];
        let Some(fps) = entry.fps else { return };
        let (x, y) = (map_to_x(axis, fps), (top + bottom) / 2);
        let shape = if is_linear {
            Shape::Rectangle([(map_to_x(axis, 0.0), top), (x, bottom)])
        } else {
            Shape::Circle((x, y), DOT_RADIUS)
        };
        drawing.add_marker(shape, get_series_color(entry.renderer), entry.is_exact);
        if let Some(interval) = entry.fps_interval() {
            draw_error_bar(drawing, axis, interval, y);
        }
    })
}

fn create_row<'a>(entry: &'a RankEntry) -> Row<'a> {
    let values = entry.fps.map(|fps| RowValues {
        primary: format!("{} FPS", format_number(fps)),
        secondary: entry.error.map(|error| format!("error {}", format_flip(error))),
    });
    Row { name: entry.renderer, values, labels: &entry.labels }
}
