//! Debug outputs: the G-buffer, and the number of depth tests per pixel.

use std::sync::Mutex;

use glam::{DVec2, Vec3};
use renderbench_model::View;
use renderbench_render::debug::{CostMap, CostScope, GBufferSample, Introspect};
use renderbench_render::{Framebuffer, PerThread};
use renderbench_shading::Lighting;
use renderbench_simd::{Lanes, dispatch, iter_set_bits};

use super::{RasterRenderer, create_context, crop_to_tile};
use crate::block::{BlockLayout, BlockRect};
use crate::gbuffer::{BlockCoverage, TILE_SIZE};
use crate::rasterizer::{DrawContext, TileRasterizer};
use crate::soa::SOA_WIDTH;
use crate::tile::RenderPass;
use crate::viewport::Viewport;

impl Introspect for RasterRenderer {
    /// Renders without effects, and copies each tile's G-buffer before the next tile overwrites it.
    fn render_gbuffer(&mut self, view: &View) -> Vec<Option<GBufferSample>> {
        let size = view.camera.size;
        let pass = RenderPass {
            context: create_context(&self.scene, &self.settings, view, self.origin),
            materials: &self.materials,
            lighting: &Lighting::new(view, self.origin),
            shadows: None,
            ssao: None,
            reflections: None,
            allows_face_shading: false,
        };
        let samples = Mutex::new(vec![None; size.pixel_count()]);
        Framebuffer::new(size).for_each_tile(TILE_SIZE, |mut tile| {
            self.dispatcher.scratch.lock_current().gbuffer.coverage.clear();
            self.dispatcher.render_tile(&pass, tile.top, &mut tile);
            let width = crop_to_tile(&pass.context.camera, tile.top, &tile).size.x;
            let gbuffer = &self.dispatcher.scratch.lock_current().gbuffer;
            let mut samples = samples.lock().expect("no thread panicked");
            for &BlockCoverage { offset, mask } in &gbuffer.coverage {
                for index in iter_set_bits(mask).map(|lane| offset + lane) {
                    let [x, y] = dispatch!(self.settings.simd, F => F::decode_sample_index(index, width));
                    let [x, y] = [tile.left + x, tile.top + y];
                    if x < size.width as usize && y < size.height as usize {
                        let chunk = gbuffer.get_chunk(index);
                        let (origin, direction) =
                            view.camera.generate_ray(DVec2::new(x as f64, y as f64) + 0.5);
                        let position = Vec3::from(chunk.position.get::<f32>(index)).as_dvec3() + self.origin;
                        samples[y * size.width as usize + x] = Some(GBufferSample {
                            distance: (position - origin).dot(direction) as f32,
                            normal: chunk.shading_normal.get::<f32>(index).into(),
                        });
                    }
                }
            }
        });
        // Discards this frame's work counts, which would otherwise be added to those of the next.
        self.dispatcher.scratch = PerThread::default();
        samples.into_inner().expect("no thread panicked")
    }

    fn render_cost_map(&mut self, view: &View) -> CostMap {
        let context = create_context(&self.scene, &self.settings, view, self.origin);
        let rasterizers = PerThread::<TileRasterizer<false>>::default();
        let mut test_counts = Framebuffer::new(view.camera.size);
        test_counts.for_each_tile(TILE_SIZE, |mut tile| {
            let viewport = crop_to_tile(&context.camera, tile.top, &tile);
            let rasterizer = &mut rasterizers.lock_current();
            dispatch!(self.settings.simd, F => count_depth_tests::<F>(rasterizer, &context, &viewport, &mut tile.rows));
        });
        let counts = test_counts.pixels().iter().map(|&count| count as f32).collect();
        CostMap { unit: "depth tests in the camera's pass".into(), scope: CostScope::Pixel, counts }
    }
}

/// Rasterises `viewport`, and writes to `rows` the number of triangles and planes that are tested at each pixel.
#[inline(always)]
fn count_depth_tests<F: Lanes>(
    rasterizer: &mut TileRasterizer<false>,
    context: &DrawContext,
    viewport: &Viewport,
    rows: &mut [&mut [u32]],
) {
    let plane_count = context.scene.planes.iter().filter_map(|plane| viewport.project_plane(plane)).count();
    rows.iter_mut().for_each(|row| row.fill(plane_count as u32));
    let increment_counts = |rect: BlockRect| {
        let [x, y] = rect.origin();
        let [width, height] = rect.size();
        for row in rows.iter_mut().skip(y * F::BLOCK_HEIGHT).take(height * F::BLOCK_HEIGHT) {
            row.iter_mut()
                .skip(x * F::BLOCK_WIDTH)
                .take(width * F::BLOCK_WIDTH)
                .for_each(|count| *count += 1);
        }
    };
    rasterizer.target.reset(viewport, 0);
    rasterizer.draw_instances::<F>(context, viewport, |_, _| Some([0; SOA_WIDTH]), increment_counts);
}
