//! Antialiased 2D vector drawing.

use glam::{DVec2, Vec3};
use image::RgbImage;
use tiny_skia::{FillRule, IntSize, Paint, Path, PathBuilder, Pixmap, Stroke, Transform};

#[derive(Clone, Copy)]
pub struct PathStyle {
    pub color: [u8; 3],
    /// In pixels.
    pub line_width: f32,
    /// The opacity of the interior, from 0 to 255.
    pub fill_alpha: u8,
}

pub struct Canvas(Pixmap);

impl Canvas {
    pub fn new(background: &RgbImage) -> Self {
        let size = IntSize::from_wh(background.width(), background.height()).expect("the image is not empty");
        let bytes = background.pixels().flat_map(|&image::Rgb([red, green, blue])| [red, green, blue, 255]);
        Self(Pixmap::from_vec(bytes.collect(), size).expect("there are 4 bytes per pixel"))
    }

    pub fn to_image(&self) -> RgbImage {
        let bytes = self.0.pixels().iter().flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]);
        RgbImage::from_raw(self.0.width(), self.0.height(), bytes.collect())
            .expect("there are 3 bytes per pixel")
    }

    /// Draws a closed polygon, or a line segment if there are two `vertices`.
    pub fn draw_polygon(&mut self, vertices: &[DVec2], style: PathStyle) {
        let Some((first, rest)) = vertices.split_first() else { return };
        let mut path = PathBuilder::new();
        path.move_to(first.x as f32, first.y as f32);
        rest.iter().for_each(|vertex| path.line_to(vertex.x as f32, vertex.y as f32));
        if rest.len() > 1 {
            path.close();
        }
        self.draw_path(path.finish(), style);
    }

    pub fn draw_rectangle(&mut self, min: DVec2, max: DVec2, style: PathStyle) {
        self.draw_polygon(&[min, min.with_x(max.x), max, min.with_y(max.y)], style);
    }

    pub fn draw_circle(&mut self, center: DVec2, radius: f64, style: PathStyle) {
        self.draw_path(PathBuilder::from_circle(center.x as f32, center.y as f32, radius as f32), style);
    }

    /// Draws a quadratic Bézier arc from `start` to `end`.
    pub fn draw_arc(&mut self, start: DVec2, end: DVec2, style: PathStyle) {
        let control = (start.midpoint(end) - (end - start).perp() * 0.7).as_vec2();
        let mut path = PathBuilder::new();
        path.move_to(start.x as f32, start.y as f32);
        path.quad_to(control.x, control.y, end.x as f32, end.y as f32);
        self.draw_path(path.finish(), style);
    }

    fn draw_path(&mut self, path: Option<Path>, style: PathStyle) {
        let PathStyle { color: [red, green, blue], line_width, fill_alpha } = style;
        let is_visible = |path: &Path| {
            let bounds = path.bounds();
            bounds.right() > -line_width
                && bounds.bottom() > -line_width
                && bounds.left() < self.0.width() as f32 + line_width
                && bounds.top() < self.0.height() as f32 + line_width
        };
        let Some(path) = path.filter(is_visible) else { return };
        let mut paint = Paint::default();
        if fill_alpha > 0 {
            paint.set_color_rgba8(red, green, blue, fill_alpha);
            self.0.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None);
        }
        paint.set_color_rgba8(red, green, blue, 255);
        let stroke = Stroke { width: line_width, ..Stroke::default() };
        self.0.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
    }
}

/// Interpolates 8-bit sRGB values linearly, without decoding them. `weight` is clamped to [0, 1].
pub fn lerp_color(start: [u8; 3], end: [u8; 3], weight: f32) -> [u8; 3] {
    let [start, end] = [start, end].map(|color| Vec3::from(color.map(f32::from)));
    start.lerp(end, weight.clamp(0.0, 1.0)).round().as_u8vec3().to_array()
}
