//! The label, shape and style of each traversal event.

use glam::{Affine3A, DVec2};
use renderbench_render::debug::{RayTrace, TraversalEvent};

use super::canvas::{Canvas, PathStyle, lerp_color};
use super::slice::{Slice, evaluate_ray};
use crate::text::{MUTED_COLOR, TEXT_COLOR, WHITE};

pub const HIT_STYLE: PathStyle = PathStyle { color: [0xC4, 0x1E, 0x2E], line_width: 2.0, fill_alpha: 0 };
pub const LINE_STYLE: PathStyle = PathStyle { color: TEXT_COLOR, line_width: 1.0, fill_alpha: 0 };

/// `t` is a ray parameter. `radius` and `length` are in scene units.
#[derive(Clone, Copy)]
enum Shape {
    Circle { t: f32, radius: f32 },
    Arc { t: f32, length: f32 },
    Tick { t: f32, half_length_pixels: f64 },
    Box(Affine3A),
}

/// The drawing of one [`TraversalEvent`].
#[derive(Clone, Copy)]
pub struct Marker {
    /// The plural name of the event's kind.
    pub label: &'static str,
    shape: Shape,
    style: PathStyle,
}

impl Marker {
    fn new(event: TraversalEvent, color: [u8; 3]) -> Self {
        use TraversalEvent::*;

        let normal = |line_width, fill_alpha| PathStyle { color, line_width, fill_alpha };
        let dark_color = lerp_color(color, TEXT_COLOR, 0.55);
        let dark = |line_width, fill_alpha| PathStyle { color: dark_color, line_width, fill_alpha };
        let faint = PathStyle { color: lerp_color(MUTED_COLOR, WHITE, 0.4), ..LINE_STYLE };
        let tick = |t, half_length_pixels| Shape::Tick { t, half_length_pixels };
        let (label, shape, style) = match event {
            SdfEvaluation { t, radius } => ("SDF evaluations", Shape::Circle { t, radius }, normal(1.3, 22)),
            GridStep { t, length } => ("distance grid steps", Shape::Arc { t, length }, normal(1.6, 40)),
            InsideTest { t } => ("inside tests", tick(t, 7.0), normal(1.2, 0)),
            Bisection { t } => ("bisection iterations", tick(t, 14.0), dark(1.2, 0)),
            InstanceEntry(bounds) => ("instance visits", Shape::Box(bounds), faint),
            CellVisit(bounds) => ("cell or brick visits", Shape::Box(bounds), normal(1.2, 70)),
            SlabVisit(bounds) => ("slab visits", Shape::Box(bounds), normal(1.0, 24)),
            FaceTest(bounds) => ("face tests", Shape::Box(bounds), dark(3.0, 0)),
            AabbTest(bounds) => ("AABB tests", Shape::Box(bounds), faint),
            NodeVisit(bounds) => ("node visits", Shape::Box(bounds), normal(1.4, 14)),
            LeafVisit(bounds) => ("leaf visits", Shape::Box(bounds), dark(1.6, 36)),
        };
        Self { label, shape, style }
    }

    fn draw(self, canvas: &mut Canvas, slice: &Slice, trace: &RayTrace) {
        let project = |t: f32| slice.project_point(evaluate_ray(trace, t.into()));
        match self.shape {
            Shape::Circle { t, radius } => {
                let radius_pixels = f64::from(radius.abs()) / slice.pixel_size;
                // Large circles are not filled, since they would cover the scene and the other markers.
                let is_large = radius_pixels > f64::from(slice.resolution.y) / 4.0;
                let outline = PathStyle { line_width: 0.5, fill_alpha: 0, ..self.style };
                canvas.draw_circle(project(t), radius_pixels, if is_large { outline } else { self.style });
                canvas.draw_circle(project(t), 1.5, PathStyle { fill_alpha: 255, ..self.style });
            }
            Shape::Arc { t, length } => canvas.draw_arc(project(t), project(t + length), self.style),
            Shape::Tick { t, half_length_pixels } => {
                let offset = slice.project_direction(trace.direction).perp() * half_length_pixels;
                canvas.draw_polygon(&[project(t) - offset, project(t) + offset], self.style);
            }
            Shape::Box(bounds) => canvas.draw_polygon(&slice.intersect_box(bounds), self.style),
        }
    }

    /// Draws the 12-pixel legend symbol of this marker's kind.
    pub fn draw_swatch(self, canvas: &mut Canvas, center: DVec2) {
        let [dx, dy] = DVec2::AXES.map(|axis| axis * 6.0);
        match self.shape {
            Shape::Circle { .. } => canvas.draw_circle(center, 6.0, self.style),
            Shape::Arc { .. } => canvas.draw_arc(center - dx + dy / 2.0, center + dx + dy / 2.0, self.style),
            Shape::Tick { .. } => canvas.draw_polygon(&[center - dy, center + dy], self.style),
            Shape::Box(_) => canvas.draw_rectangle(center - dx - dy, center + dx + dy, self.style),
        }
    }
}

/// Returns a marker for each event of `trace`, in the renderer's chart color.
pub fn create_markers(trace: &RayTrace, renderer_name: &str) -> Vec<Marker> {
    let color = renderbench_report::get_renderer_color(renderer_name);
    trace.events.iter().map(|&event| Marker::new(event, color)).collect()
}

/// Draws `markers`, then the ray from its origin to its hit or out of the image.
pub fn draw_trace(canvas: &mut Canvas, slice: &Slice, trace: &RayTrace, markers: &[Marker]) {
    markers.iter().for_each(|marker| marker.draw(canvas, slice, trace));
    let [start, end] = [0.0, slice.compute_t_end(trace)].map(|t| slice.project_point(evaluate_ray(trace, t)));
    canvas.draw_polygon(&[start, end], LINE_STYLE);
    canvas.draw_circle(start, 3.5, PathStyle { fill_alpha: 255, ..LINE_STYLE });
    if trace.t_hit.is_some() {
        canvas.draw_circle(end, 5.0, HIT_STYLE);
    }
}
