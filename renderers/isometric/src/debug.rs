//! Debug outputs: the G-buffer of the visible faces, and the sprite reads of each pixel.

use glam::{DVec2, Vec3};
use rayon::prelude::*;
use renderbench_model::View;
use renderbench_render::Framebuffer;
use renderbench_render::debug::{CostMap, CostScope, GBufferSample, Introspect};

use crate::lattice::find_triangle;
use crate::renderer::SpriteRenderer;

impl Introspect for SpriteRenderer {
    fn render_gbuffer(&mut self, view: &View) -> Vec<Option<GBufferSample>> {
        let viewport = self.update_for_view(view);
        let width = view.camera.size.width as usize;
        let sample_pixel = |index: usize| {
            let pixel_center = DVec2::new((index % width) as f64, (index / width) as f64) + 0.5;
            let triangle = find_triangle(viewport.to_lattice(pixel_center));
            let face = self.tile_map.visible_faces[self.tile_map.rect.get_index(triangle)?]?;
            let axis = face.normal_axis();
            let (origin, direction) = view.camera.generate_ray(pixel_center);
            let corner = self.grid.transform.transform_point3(face.cell().as_dvec3() + 1.0);
            Some(GBufferSample {
                distance: ((corner - origin)[axis] / direction[axis]) as f32,
                normal: Vec3::AXES[axis],
            })
        };
        (0..view.camera.size.pixel_count()).into_par_iter().map(sample_pixel).collect()
    }

    fn render_cost_map(&mut self, view: &View) -> CostMap {
        let viewport = self.update_for_view(view);
        let mut read_counts = Framebuffer::new(view.camera.size);
        if let Some(painter) = &self.painter {
            painter.blit_sprites(viewport, &mut read_counts, self.settings.simd, 0, |count, _| count + 1);
        } else {
            for (y, row) in read_counts.pixels_mut().chunks_mut(view.camera.size.width as usize).enumerate() {
                if let Some(span) = self.tile_map.find_row_span(viewport, y, row.len()) {
                    row[span.x_range].fill(2);
                }
            }
        }
        let counts = read_counts.pixels().iter().map(|&count| count as f32).collect();
        CostMap { unit: "sprites read".into(), scope: CostScope::Pixel, counts }
    }
}
