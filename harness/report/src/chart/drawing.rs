//! A display list of shapes and text, and its rendering to SVG and PNG.

use std::io::Cursor;

use image::{ImageFormat, RgbImage, imageops};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::colors::MUTED;
use super::text_style::TextStyle;
use crate::font;
use crate::font::Font;

/// In SVG user units, like all lengths here. Fits a phone screen.
const WIDTH: i32 = 440;
/// The left edge of the content.
pub const LEFT: i32 = 12;
/// The right edge of the content.
pub const RIGHT: i32 = WIDTH - LEFT;
/// The left edge of a plot area, which leaves space for the y axis labels.
pub const PLOT_LEFT: i32 = 70;
/// The line height of small text.
pub const LINE_HEIGHT: i32 = 15;
/// PNG pixels per unit.
const PNG_SCALE: i32 = 2;
/// A longer note is truncated. The page's tables have the full text.
const MAX_NOTE_LINE_COUNT: usize = 3;

/// x and y, with the origin at the top left.
pub type Position = (i32, i32);

#[derive(Clone)]
pub enum Shape {
    Rectangle([Position; 2]),
    /// Centre and radius.
    Circle(Position, i32),
    Polyline(Vec<Position>),
    Polygon(Vec<Position>),
}

impl Shape {
    /// The interior that remains when the shape is drawn as an outline.
    fn compute_interior(&self) -> Self {
        match *self {
            Self::Rectangle([(left, top), (right, bottom)]) => {
                Self::Rectangle([(left + 2, top + 2), ((right - 2).max(left + 2), bottom - 2)])
            }
            Self::Circle(center, radius) => Self::Circle(center, radius - 2),
            Self::Polyline(ref corners) | Self::Polygon(ref corners) => {
                let count = corners.len() as i32;
                let sum = corners.iter().fold((0, 0), |sum, (x, y)| (sum.0 + x, sum.1 + y));
                let (x, y) = ((sum.0 + count / 2) / count, (sum.1 + count / 2) / count);
                Self::Polygon(
                    corners.iter().map(|corner| (x + (corner.0 - x) / 2, y + (corner.1 - y) / 2)).collect(),
                )
            }
        }
    }

    fn has_diagonal_edges(&self) -> bool {
        let is_diagonal = |pair: &[Position]| pair[0].0 != pair[1].0 && pair[0].1 != pair[1].1;
        matches!(self, Self::Polyline(positions) | Self::Polygon(positions) if positions.windows(2).any(is_diagonal))
    }
}

/// A chart's display list. Content is appended from top to bottom.
pub struct Drawing {
    /// The y coordinate at which the next content starts.
    pub(super) bottom: i32,
    shapes: Vec<(Shape, ShapeStyle)>,
    text_runs: Vec<(String, TextStyle, Position)>,
}

impl Drawing {
    /// Creates a drawing that contains only its heading.
    pub(super) fn new(title: &str, subtitle: &str) -> Self {
        let mut drawing = Self { bottom: 32, shapes: Vec::new(), text_runs: Vec::new() };
        drawing.add_text(title, TextStyle::bold(16.0), [LEFT, RIGHT], 20);
        drawing.add_note(subtitle, MUTED, LEFT);
        drawing.bottom += 9;
        drawing
    }

    pub(super) fn add_shape(&mut self, shape: Shape, style: impl Into<ShapeStyle>) {
        self.shapes.push((shape, style.into()));
    }

    /// Adds the marker of a measurement, which is hollow unless `is_exact`.
    pub(super) fn add_marker(&mut self, shape: Shape, color: RGBColor, is_exact: bool) {
        self.add_shape(shape.clone(), color.filled());
        if !is_exact {
            self.add_shape(shape.compute_interior(), WHITE.filled());
            self.add_shape(shape.compute_interior(), color.mix(0.3).filled());
        }
    }

    /// Adds one line of `text`, vertically centred on `y` and truncated to the range from `left` to `right`.
    pub(super) fn add_text(&mut self, text: &str, text_style: TextStyle, [left, right]: [i32; 2], y: i32) {
        let x = match text_style.alignment {
            HPos::Left => left,
            HPos::Center => (left + right) / 2,
            HPos::Right => right,
        };
        self.text_runs.push((text_style.truncate(text, right - left), text_style, (x, y)));
    }

    /// Appends `text` at the bottom, in small type and wrapped.
    pub(super) fn add_note(&mut self, text: &str, color: RGBColor, left: i32) {
        let text_style = TextStyle::small(color);
        for line in
            font::wrap_text(text, MAX_NOTE_LINE_COUNT, |line| text_style.estimate_width(line) <= RIGHT - left)
        {
            self.add_text(&line, text_style, [left, RIGHT], self.bottom + LINE_HEIGHT / 2);
            self.bottom += LINE_HEIGHT;
        }
    }

    fn size(&self, scale: i32) -> (u32, u32) {
        ((WIDTH * scale) as u32, ((self.bottom + 6) * scale) as u32)
    }

    /// Renders an SVG document, in which text remains text.
    pub fn to_svg(&self) -> String {
        // The SVG back end of plotters divides font sizes by this factor.
        const SIZE_UNIT: f64 = 1.24;
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, self.size(1)).into_drawing_area();
        self.draw_shapes(&area, 1);
        for (text, text_style, position) in &self.text_runs {
            let weight = if text_style.is_bold { FontStyle::Bold } else { FontStyle::Normal };
            let font =
                FontDesc::new("Helvetica, Arial, sans-serif".into(), text_style.size * SIZE_UNIT, weight);
            let style = font.color(&text_style.color).pos(Pos::new(text_style.alignment, VPos::Center));
            area.draw_text(text, &style, *position).expect("drawing in memory does not fail");
        }
        drop(area);
        svg
    }

    /// Renders and encodes a PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        // Plotters does not anti-alias, so a chart with diagonal edges is supersampled 3× per axis.
        let scale =
            PNG_SCALE * if self.shapes.iter().any(|(shape, _)| shape.has_diagonal_edges()) { 3 } else { 1 };
        let supersampled_size = self.size(scale);
        let (width, height) = self.size(PNG_SCALE);
        let mut image = RgbImage::new(supersampled_size.0, supersampled_size.1);
        self.draw_shapes(
            &BitMapBackend::with_buffer(&mut image, supersampled_size).into_drawing_area(),
            scale,
        );
        if scale > PNG_SCALE {
            image = imageops::thumbnail(&image, width, height);
        }
        for (text, text_style, (x, y)) in &self.text_runs {
            let font = Font { size: text_style.size as f32 * PNG_SCALE as f32, is_bold: text_style.is_bold };
            let alignment_offset = match text_style.alignment {
                HPos::Left => 0.0,
                HPos::Center => font.width(text) / 2.0,
                HPos::Right => font.width(text),
            };
            let start = [(x * PNG_SCALE) as f32 - alignment_offset, (y * PNG_SCALE) as f32];
            font::draw_text(&mut image, text, font, start, text_style.color.rgb().into());
        }
        let mut png = Cursor::new(Vec::new());
        image.write_to(&mut png, ImageFormat::Png).expect("encoding in memory does not fail");
        png.into_inner()
    }

    fn draw_shapes<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: i32) {
        let scale_position = |(x, y): Position| (x * scale, y * scale);
        let scale_positions =
            |positions: &[Position]| Vec::from_iter(positions.iter().copied().map(scale_position));
        let shapes = self.shapes.iter().map(|(shape, style)| {
            let style = style.stroke_width(style.stroke_width * scale as u32);
            match shape {
                Shape::Rectangle(corners) => area.draw(&Rectangle::new(corners.map(scale_position), style)),
                Shape::Circle(center, radius) => {
                    area.draw(&Circle::new(scale_position(*center), radius * scale, style))
                }
                Shape::Polygon(corners) => area.draw(&Polygon::new(scale_positions(corners), style)),
                Shape::Polyline(positions) => area.draw(&PathElement::new(scale_positions(positions), style)),
            }
        });
        [area.fill(&WHITE)]
            .into_iter()
            .chain(shapes)
            .for_each(|result| result.expect("drawing in memory does not fail"));
    }
}
