//! Strip charts of FPS over a sequence of runs.
//!
//! Renderers differ by factors of 100 and regressions by about 10%, so each renderer has a strip with its own y axis.

use plotters::style::Color;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, find_range, format_tick};
use super::colors::{FOREGROUND, GRID, MUTED, get_series_color};
use super::drawing::{Drawing, LEFT, LINE_HEIGHT, PLOT_LEFT, RIGHT, Shape};
use super::text_style::TextStyle;

const STRIP_HEIGHT: i32 = 72;
/// The horizontal padding of a strip, and half the maximum width of a run label.
const MARGIN: i32 = 36;
/// The y axis extends at least this factor beyond the data, so that noise is not magnified.
const Y_PADDING_FACTOR: f64 = 1.05;

/// The time series of one renderer. A point is `(run_index, fps)`.
pub struct Strip<'a> {
    /// The renderer name.
    pub renderer: &'a str,
    /// The polylines.
    pub lines: Vec<&'a [(usize, f64)]>,
    /// Points to circle, each with a sentence that is shown below the strip.
    pub annotations: Vec<((usize, f64), String)>,
}

/// Stacks `strips` vertically. The labels in `runs` are subsampled so that they do not overlap.
pub fn draw_strip_chart(title: &str, subtitle: &str, runs: &[String], strips: &[Strip]) -> Drawing {
    let mut drawing = Drawing::new(title, subtitle);
    strips.iter().for_each(|strip| strip.draw(&mut drawing, runs));
    drawing
}

impl Strip<'_> {
    fn draw(&self, drawing: &mut Drawing, runs: &[String]) {
        let color = get_series_color(self.renderer);
        let text_style = TextStyle::small(MUTED);
        let heading_y = drawing.bottom + LINE_HEIGHT / 2;
        drawing.add_text(self.renderer, TextStyle::bold(13.0), [LEFT, RIGHT * 2 / 3], heading_y);
        drawing.add_text(
            "frames per second",
            text_style.with_alignment(HPos::Right),
            [RIGHT * 2 / 3, RIGHT],
            heading_y,
        );

        let (min_fps, max_fps) = find_range(self.lines.iter().copied().flatten().map(|point| point.1));
        let axis = Axis::from_range(min_fps / Y_PADDING_FACTOR, max_fps * Y_PADDING_FACTOR);
        let top = heading_y + LINE_HEIGHT + 3;
        let bottom = top + STRIP_HEIGHT;
        let last_index = runs.len().saturating_sub(1);
        let plot_width = (RIGHT - PLOT_LEFT - 2 * MARGIN) as usize;
        let map_x =
            |run_index: usize| PLOT_LEFT + MARGIN + (run_index * plot_width / last_index.max(1)) as i32;
        let map_point =
            |&(run_index, fps): &(usize, f64)| (map_x(run_index), axis.map_value(fps, [bottom, top]));
        for &tick in &axis.ticks {
            let y = axis.map_value(tick, [bottom, top]);
            drawing.add_shape(Shape::Polyline(vec![(PLOT_LEFT, y), (RIGHT, y)]), GRID);
            drawing.add_text(
                &format_tick(tick),
                text_style.with_alignment(HPos::Right),
                [0, PLOT_LEFT - 5],
                y,
            );
        }
        for (run_index, label) in
            runs.iter().enumerate().rev().step_by((last_index * 2 * MARGIN as usize) / plot_width + 1)
        {
            drawing.add_shape(
                Shape::Polyline(vec![(map_x(run_index), bottom), (map_x(run_index), bottom + 4)]),
                GRID,
            );
            drawing.add_text(
                label,
                text_style.with_alignment(HPos::Center),
                [map_x(run_index) - MARGIN, map_x(run_index) + MARGIN],
                bottom + LINE_HEIGHT,
            );
        }
        drawing.bottom = bottom + LINE_HEIGHT + LINE_HEIGHT / 2 + 2;

        for points in &self.lines {
            for segment in points.windows(2) {
                drawing.add_shape(
                    Shape::Polyline(segment.iter().map(map_point).collect()),
                    color.stroke_width(2),
                );
            }
            points
                .iter()
                .for_each(|point| drawing.add_shape(Shape::Circle(map_point(point), 3), color.filled()));
        }
        for (point, sentence) in &self.annotations {
            drawing.add_shape(Shape::Circle(map_point(point), 8), FOREGROUND);
            drawing.add_note(sentence, FOREGROUND, PLOT_LEFT);
        }
        drawing.bottom += 12;
    }
}
