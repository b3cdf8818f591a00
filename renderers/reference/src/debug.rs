//! Debug outputs: the G-buffer, and the ray count of each pixel.

use rayon::prelude::*;
use renderbench_model::View;
use renderbench_render::debug::{CostMap, CostScope, GBufferSample, Introspect};

use crate::renderer::ReferenceRenderer;
use crate::scene::Perturbation;

impl Introspect for ReferenceRenderer {
    fn render_gbuffer(&mut self, view: &View) -> Vec<Option<GBufferSample>> {
        let integrator = self.create_integrator(view);
        let sample_pixel = |index| {
            let (ray, hit) = integrator.trace_primary_ray(index, &mut Perturbation::default());
            hit.map(|hit| GBufferSample {
                distance: hit.position.distance(ray.origin) as f32,
                normal: hit.normal.as_vec3(),
            })
        };
        (0..view.camera.size.pixel_count()).into_par_iter().map(sample_pixel).collect()
    }

    fn render_cost_map(&mut self, view: &View) -> CostMap {
        let integrator = self.create_integrator(view);
        let count_rays = |index| {
            let (_, counters) = integrator.shade_pixel(index, &mut Perturbation::default());
            (1 + counters.secondary_ray_count()) as f32
        };
        let counts = (0..view.camera.size.pixel_count()).into_par_iter().map(count_rays).collect();
        CostMap { unit: "rays".into(), scope: CostScope::Pixel, counts }
    }
}
