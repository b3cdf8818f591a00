//! The layout of charts with one row for each measurement and a common horizontal axis.
//!
//! A row's text is above and below its track (the band in which values are plotted), so values never cover it.

use plotters::style::Color;
use plotters::style::text_anchor::HPos;
use renderbench_analysis::Label;

use super::axis::Axis;
use super::colors::{FOREGROUND, GRID, MUTED, TRACK, WARNING};
use super::drawing::{Drawing, LEFT, RIGHT, Shape};
use super::text_style::TextStyle;

pub const DOT_RADIUS: i32 = 7;
const NAME_HEIGHT: i32 = 20;
const TRACK_HEIGHT: i32 = 16;
const ROW_GAP: i32 = 8;
const AXIS_HEIGHT: i32 = 42;
/// The x range of a row's secondary value. The name is to its left, and the primary value to its right.
const SECONDARY_SPAN: [i32; 2] = [200, 300];

pub struct RowChart<'a> {
    pub title: &'a str,
    pub subtitle: &'a str,
    pub axis_label: &'a str,
    pub axis: &'a Axis,
    pub format_tick: fn(f64) -> String,
    pub rows: Vec<Row<'a>>,
}

/// The text of one row.
pub struct Row<'a> {
    pub name: &'a str,
    /// A row without values has no track.
    pub values: Option<RowValues>,
    pub labels: &'a [Label],
}

pub struct RowValues {
    pub primary: String,
    pub secondary: Option<String>,
}

impl RowChart<'_> {
    /// Calls `fill_track` with the index of each row that has a track, and the track's top and bottom.
    pub fn draw(&self, fill_track: impl Fn(&mut Drawing, usize, [i32; 2])) -> Drawing {
        let mut drawing = Drawing::new(self.title, self.subtitle);
        let last_track_index = self.rows.iter().rposition(|row| row.values.is_some());
        for (index, row) in self.rows.iter().enumerate() {
            if let Some(track) = self.draw_row(&mut drawing, row) {
                fill_track(&mut drawing, index, track);
            }
            if Some(index) == last_track_index {
                self.draw_axis(&mut drawing);
            }
        }
        drawing
    }

    /// Draws the text and the empty track of `row`, and returns the track's top and bottom.
    fn draw_row(&self, drawing: &mut Drawing, row: &Row) -> Option<[i32; 2]> {
        let y = drawing.bottom + NAME_HEIGHT / 2;
        let bold = TextStyle::bold(13.0);
        drawing.bottom += NAME_HEIGHT;
        let mut name_right = RIGHT;
        let track = row.values.as_ref().map(|RowValues { primary, secondary }| {
            drawing.add_text(primary, bold.with_alignment(HPos::Right), [SECONDARY_SPAN[1], RIGHT], y);
            name_right = (RIGHT - bold.estimate_width(primary)).max(SECONDARY_SPAN[1]);
            if let Some(secondary) = secondary {
                drawing.add_text(
                    secondary,
                    TextStyle::small(MUTED).with_alignment(HPos::Right),
                    SECONDARY_SPAN,
                    y,
                );
                name_right = SECONDARY_SPAN[0];
            }
            self.draw_track(drawing)
        });
        drawing.add_text(row.name, bold, [LEFT, name_right], y);
        for label in row.labels {
            drawing.add_note(&label.to_string(), if label.is_warning() { WARNING } else { MUTED }, LEFT);
        }
        drawing.bottom += ROW_GAP;
        track
    }

    fn draw_track(&self, drawing: &mut Drawing) -> [i32; 2] {
        let [top, bottom] = [drawing.bottom, drawing.bottom + TRACK_HEIGHT];
        drawing.add_shape(Shape::Rectangle([(LEFT, top), (RIGHT, bottom)]), TRACK.filled());
        for x in self.axis.ticks.iter().map(|&tick| map_to_x(self.axis, tick)) {
            drawing.add_shape(Shape::Polyline(vec![(x, top), (x, bottom)]), GRID);
        }
        drawing.bottom = bottom + 2;
        [top, bottom]
    }

    /// The first and last tick labels are aligned inward, so they extend by their full width toward their
    /// neighbours. A label that would overlap the previous one is omitted; none is truncated.
    fn draw_axis(&self, drawing: &mut Drawing) {
        let top = drawing.bottom;
        let style = TextStyle::small(MUTED);
        drawing.add_shape(Shape::Polyline(vec![(LEFT, top), (RIGHT, top)]), GRID);
        let mut previous_right = LEFT;
        for &tick in &self.axis.ticks {
            let x = map_to_x(self.axis, tick);
            drawing.add_shape(Shape::Polyline(vec![(x, top), (x, top + 4)]), GRID);
            let label = (self.format_tick)(tick);
            let width = style.estimate_width(&label);
            let (alignment, left) = match x {
                LEFT => (HPos::Left, x),
                RIGHT => (HPos::Right, x - width),
                _ => (HPos::Center, x - width / 2),
            };
            if left >= previous_right && left + width <= RIGHT {
                previous_right = left + width;
                drawing.add_text(&label, style.with_alignment(alignment), [left, previous_right], top + 13);
            }
        }
        drawing.add_text(self.axis_label, style.with_alignment(HPos::Center), [LEFT, RIGHT], top + 29);
        drawing.bottom += AXIS_HEIGHT;
    }
}

/// The x coordinate of `value`, clamped to the track.
pub fn map_to_x(axis: &Axis, value: f64) -> i32 {
    axis.map_value(value, [LEFT, RIGHT])
}

/// Draws `interval` as a horizontal error bar at `y`. A bound outside the axis has no cap.
pub fn draw_error_bar(drawing: &mut Drawing, axis: &Axis, interval: [f64; 2], y: i32) {
    drawing.add_shape(Shape::Polyline(interval.map(|bound| (map_to_x(axis, bound), y)).into()), FOREGROUND);
    for x in interval.into_iter().filter(|&bound| axis.contains(bound)).map(|bound| map_to_x(axis, bound)) {
        drawing.add_shape(Shape::Polyline(vec![(x, y - 3), (x, y + 3)]), FOREGROUND);
    }
}
