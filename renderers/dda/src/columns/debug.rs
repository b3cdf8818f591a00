//! Debug outputs: the G-buffer, and the traversal of each column's ray.

use glam::{UVec2, Vec3};
use rayon::prelude::*;
use renderbench_model::View;
use renderbench_render::debug::{CostMap, CostScope, GBufferSample, Introspect, RayTrace};
use renderbench_simd::Triple;

use super::frame::{FrameContext, Surface};
use super::renderer::ColumnRenderer;
use crate::debug::{create_cell_visit, sample_occupancy_field};
use crate::grid::is_filled;
use crate::traversal::traverse_grid;

impl Introspect for ColumnRenderer {
    fn render_gbuffer(&mut self, view: &View) -> Vec<Option<GBufferSample>> {
        let frame = FrameContext::new(&self.grid, &self.materials, view, self.origin);
        frame.cast_columns(&mut self.groups, self.settings.simd);
        let width = view.camera.size.width as usize;
        let max_distance = view.environment.fog.map_or(f32::INFINITY, |fog| fog.distance as f32);
        let sample_pixel = |index: usize| {
            let row = frame.intersect_row(index / width);
            let Surface { code, position, normal } =
                frame.find_surface::<f32>(index % width, &row, &self.groups);
            let distance = frame.camera_position.distance(position.into());
            (is_filled(code) && distance < max_distance)
                .then(|| GBufferSample { distance, normal: normal.into() })
        };
        (0..view.camera.size.pixel_count()).into_par_iter().map(sample_pixel).collect()
    }

    fn render_cost_map(&mut self, view: &View) -> CostMap {
        let count_steps =
            |x| self.trace_pixel(view, UVec2::new(x, 0)).map_or(0.0, |trace| trace.events.len() as f32);
        let step_counts: Vec<_> = (0..view.camera.size.width).map(count_steps).collect();
        CostMap {
            unit: "cell steps".into(),
            scope: CostScope::Column,
            counts: step_counts.repeat(view.camera.size.height as usize),
        }
    }

    /// Traces the horizontal ray of the pixel's column.
    fn trace_pixel(&mut self, view: &View, pixel: UVec2) -> Option<RayTrace> {
        let frame = FrameContext::new(&self.grid, &self.materials, view, self.origin);
        let grid_origin = Triple::splat(frame.grid_camera_position);
        let grid_direction = frame.get_column_directions::<f32>(pixel.x as usize);
        let mut events = Vec::new();
        let hit =
            traverse_grid(&self.grid, grid_origin, grid_direction, f32::INFINITY, |_, min_corner, size| {
                events.push(create_cell_visit(min_corner, size))
            });
        let (direction, length) =
            self.grid.from_world.inverse().transform_vector3(grid_direction.into()).normalize_and_length();
        Some(RayTrace {
            origin: frame.camera_position,
            direction,
            events: self.grid.transform_events(events),
            t_hit: hit.mask().then_some(hit.t * length),
        })
    }

    fn sample_field(&self, points: &[Vec3]) -> Option<Vec<f32>> {
        Some(sample_occupancy_field(points, |point| self.grid.contains_point(point)))
    }
}
