//! Log-log plots of FPS against another quantity.
//!
//! The legend and the notes are below the plot area, so text never overlaps data.

use plotters::style::Color;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, clamp_interval, find_range, format_tick};
use super::colors::{FOREGROUND, GRID, MUTED, TRACK, get_series_color};
use super::drawing::{Drawing, LEFT, LINE_HEIGHT, PLOT_LEFT, Position, RIGHT, Shape};
use super::text_style::TextStyle;

const PLOT_HEIGHT: i32 = 270;
/// The horizontal padding between the plot's edges and the outermost ticks.
const MARGIN: i32 = 24;
const LEGEND_LEFT: i32 = LEFT + 22;
const HIGHLIGHT_RADIUS: i32 = 11;
/// Marker polygons, which distinguish series of the same colour.
const MARKERS: [&[Position]; 5] = [
    &[(-6, -2), (-2, -6), (2, -6), (6, -2), (6, 2), (2, 6), (-2, 6), (-6, 2)],
    &[(0, -8), (7, 4), (-7, 4)],
    &[(-5, -5), (5, -5), (5, 5), (-5, 5)],
    &[(0, -7), (7, 0), (0, 7), (-7, 0)],
    &[(0, 8), (-7, -4), (7, -4)],
];

/// A plot of FPS against another quantity.
#[derive(Default)]
pub struct Plot {
    /// The title of the x axis, with its unit.
    pub x_label: String,
    /// The ascending x values and their labels. With fewer than two, round values are chosen.
    pub x_ticks: Vec<(f64, String)>,
    /// Whether x is categorical. The series are then offset horizontally, and their points are not connected.
    pub is_categorical: bool,
    /// The data series.
    pub series: Vec<Series>,
    /// The `[x, fps]` points of a step line to draw behind the series.
    pub pareto_front: Vec<[f64; 2]>,
    /// The `[x, fps]` points to circle.
    pub highlights: Vec<[f64; 2]>,
    /// Sentences below the legend.
    pub notes: Vec<String>,
}

/// One data series.
pub struct Series {
    /// The name in the legend.
    pub name: String,
    /// The renderer that determines the colour.
    pub renderer: String,
    /// Shown beside the name in the legend; may be empty.
    pub annotation: String,
    /// In the order in which they are connected.
    pub points: Vec<Point>,
}

/// One measurement.
pub struct Point {
    /// The x value, which must be positive.
    pub x: f64,
    /// The y value.
    pub fps: f64,
    /// The 95% confidence interval of `fps`.
    pub interval: Option<[f64; 2]>,
    /// Whether the case is exact. Otherwise the marker is hollow.
    pub is_exact: bool,
}

/// The mapping from data to drawing coordinates.
struct PlotArea {
    x_axis: Axis,
    y_axis: Axis,
    top: i32,
}

impl PlotArea {
    fn map_x(&self, x: f64) -> i32 {
        self.x_axis.map_value(x, [PLOT_LEFT + MARGIN, RIGHT - MARGIN])
    }

    fn map_y(&self, fps: f64) -> i32 {
        self.y_axis.map_value(fps, [self.top + PLOT_HEIGHT, self.top])
    }

    fn map_point(&self, [x, fps]: [f64; 2]) -> Position {
        (self.map_x(x), self.map_y(fps))
    }
}

impl Plot {
    /// Draws the plot, its legend and its notes.
    pub fn draw(&self, title: &str, subtitle: &str) -> Drawing {
        let mut drawing = Drawing::new(title, subtitle);
        drawing.add_note("frames per second, logarithmic", MUTED, LEFT);
        let (area, ticks) = self.create_plot_area(drawing.bottom + 12);
        draw_grid(&mut drawing, &area, &ticks);
        drawing.add_text(
            &self.x_label,
            TextStyle::small(MUTED).with_alignment(HPos::Center),
            [LEFT, RIGHT],
            drawing.bottom + 9,
        );
        drawing.bottom += 28;

        let steps =
            self.pareto_front.windows(2).flat_map(|pair| [pair[0], [pair[1][0], pair[0][1]], pair[1]]);
        for segment in Vec::from_iter(steps.map(|step| area.map_point(step))).windows(2) {
            drawing.add_shape(Shape::Polyline(segment.into()), GRID.stroke_width(7));
        }
        for index in 0..self.series.len() {
            self.draw_series(&mut drawing, &area, index);
        }
        for &highlight in &self.highlights {
            drawing.add_shape(Shape::Circle(area.map_point(highlight), HIGHLIGHT_RADIUS), FOREGROUND);
        }
        for note in &self.notes {
            drawing.bottom += 5;
            drawing.add_note(note, FOREGROUND, LEFT);
        }
        drawing
    }

    fn create_plot_area(&self, top: i32) -> (PlotArea, Vec<(f64, String)>) {
        let points = self.series.iter().flat_map(|series| &series.points);
        let (min_fps, max_fps) =
            find_range(points.clone().flat_map(|point| clamp_interval(point.fps, point.interval)));
        let (min_x, max_x) = find_range(points.map(|point| point.x));
        let mut ticks = self.x_ticks.clone();
        if ticks.len() < 2 {
            let values = Axis::logarithmic(min_x, max_x).ticks;
            ticks = values.into_iter().map(|tick| (tick, format_tick(tick))).collect();
        }
        let x_axis = Axis::from_ticks(ticks.iter().map(|tick| tick.0).collect());
        (PlotArea { x_axis, y_axis: Axis::logarithmic(min_fps, max_fps), top }, ticks)
    }

    /// Draws a series and its entry in the legend.
    fn draw_series(&self, drawing: &mut Drawing, area: &PlotArea, index: usize) {
        let Series { name, renderer, annotation, points } = &self.series[index];
        let color = get_series_color(renderer);
        let series_count = self.series.len() as i32;
        let x_offset = if self.is_categorical {
            (2 * index as i32 + 1 - series_count) * (MARGIN - 4) / series_count
        } else {
            0
        };
        let positions: Vec<_> =
            points.iter().map(|point| (area.map_x(point.x) + x_offset, area.map_y(point.fps))).collect();
        for segment in positions.windows(2).filter(|_| !self.is_categorical) {
            drawing.add_shape(Shape::Polyline(segment.into()), color.stroke_width(2));
        }
        let create_marker = |(x, y): Position| {
            Shape::Polygon(MARKERS[index % MARKERS.len()].iter().map(|(dx, dy)| (x + dx, y + dy)).collect())
        };
        for (point, &position) in points.iter().zip(&positions) {
            if let Some(interval) = point.interval {
                drawing.add_shape(
                    Shape::Polyline(interval.map(|bound| (position.0, area.map_y(bound))).into()),
                    color,
                );
            }
            drawing.add_marker(create_marker(position), color, point.is_exact);
        }
        let legend_y = drawing.bottom + 9;
        drawing.add_marker(
            create_marker((LEFT + 7, legend_y)),
            color,
            points.iter().all(|point| point.is_exact),
        );
        let bold = TextStyle::bold(13.0);
        let small = TextStyle::small(MUTED).with_alignment(HPos::Right);
        let name_right = (RIGHT - small.estimate_width(annotation)).max(RIGHT / 2);
        drawing.add_text(name, bold, [LEGEND_LEFT, name_right], legend_y);
        if !annotation.is_empty() {
            drawing.add_text(annotation, small, [name_right, RIGHT], legend_y);
        }
        drawing.bottom += 19;
    }
}

/// Each x tick label goes on the first of two lines where it overlaps no other, or is omitted.
fn draw_grid(drawing: &mut Drawing, area: &PlotArea, ticks: &[(f64, String)]) {
    let text_style = TextStyle::small(MUTED);
    let bottom = area.top + PLOT_HEIGHT;
    for &tick in &area.y_axis.ticks {
        let y = area.map_y(tick);
        drawing.add_shape(Shape::Polyline(vec![(PLOT_LEFT, y), (RIGHT, y)]), GRID);
        drawing.add_text(&format_tick(tick), text_style.with_alignment(HPos::Right), [0, PLOT_LEFT - 5], y);
    }
    let mut line_ends = [0; 2];
    for (value, label) in ticks {
        let x = area.map_x(*value);
        let half_width = (text_style.estimate_width(label) / 2 + 1).min(PLOT_LEFT);
        drawing.add_shape(Shape::Polyline(vec![(x, area.top), (x, bottom + 4)]), TRACK);
        let left = (x - half_width).min(RIGHT + LEFT / 2 - 2 * half_width);
        let Some(line) = line_ends.iter().position(|&end| end < left) else { continue };
        line_ends[line] = left + 2 * half_width;
        let y = bottom + (LINE_HEIGHT + 1) * (line as i32 + 1);
        drawing.add_text(label, text_style.with_alignment(HPos::Center), [left, line_ends[line]], y);
        drawing.bottom = drawing.bottom.max(y + LINE_HEIGHT / 2 + 1);
    }
}
