//! The primary hits of a [`Tracer`], without shading.

use glam::DVec3;
use rayon::prelude::*;
use renderbench_model::{Size, View};
use renderbench_shading::MaterialTable;
use renderbench_simd::{Lanes, Simd, dispatch};

use super::hit::{HitRecorder, SurfaceBuffer};
use super::packet::{RAYS, RayPacket, TILE_SIZE, decode_tile_coordinates};
use super::primary::PrimaryRayGenerator;
use super::tracer::Tracer;
use crate::debug::GBufferSample;

/// Returns the closest hit of each pixel's primary ray, in row-major order.
pub fn render_gbuffer<T: Tracer>(
    tracer: &T,
    materials: &MaterialTable,
    view: &View,
    origin: DVec3,
    simd: Simd,
) -> Vec<Option<GBufferSample>> {
    let size = view.camera.size;
    let width = size.width as usize;
    let camera = PrimaryRayGenerator::new(view, origin);
    let mut gbuffer = vec![None; size.pixel_count()];
    let tile_rows = gbuffer.par_chunks_mut(width * TILE_SIZE).enumerate();
    tile_rows.for_each_init(Box::<PrimaryHits<T::Scratch>>::default, |hits, (tile_row, samples)| {
        let top = tile_row * TILE_SIZE;
        for left in (0..width).step_by(TILE_SIZE) {
            dispatch!(simd, F => hits.trace::<F, T>(tracer, materials, &camera, [left, top]));
            for (ray_index, pixel_index) in enumerate_tile_pixels(size, left, top) {
                samples[pixel_index - top * width] = hits.get_sample(ray_index);
            }
        }
    });
    gbuffer
}

/// Iterates over the ray index and row-major pixel index of each pixel of a tile that is inside the image.
pub(super) fn enumerate_tile_pixels(
    size: Size,
    left: usize,
    top: usize,
) -> impl Iterator<Item = (usize, usize)> {
    let (width, height) = (size.width as usize, size.height as usize);
    (0..RAYS).filter_map(move |ray_index| {
        let [x, y] = decode_tile_coordinates(ray_index);
        (left + x < width && top + y < height).then_some((ray_index, (top + y) * width + left + x))
    })
}

/// The primary rays of one tile and their hits.
#[derive(Default)]
pub(super) struct PrimaryHits<S> {
    pub rays: RayPacket,
    surfaces: SurfaceBuffer,
    scratch: S,
}

impl<S> PrimaryHits<S> {
    #[inline(always)]
    pub fn trace<F: Lanes, T: Tracer<Scratch = S>>(
        &mut self,
        tracer: &T,
        materials: &MaterialTable,
        camera: &PrimaryRayGenerator,
        [left, top]: [usize; 2],
    ) {
        camera.generate_rays::<F>(left, top, &mut self.rays);
        let mut hits = HitRecorder::new(materials, &mut self.surfaces, false);
        tracer.intersect_closest::<F>(&self.rays, &mut hits, &mut self.scratch);
    }

    pub fn get_sample(&self, ray_index: usize) -> Option<GBufferSample> {
        let distance = self.surfaces.t.0[ray_index];
        let normal = self.surfaces.normal.get::<f32>(ray_index).into();
        distance.is_finite().then_some(GBufferSample { distance, normal })
    }
}
