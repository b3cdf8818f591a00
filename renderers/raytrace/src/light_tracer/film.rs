//! A film that threads splat to concurrently.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;
use renderbench_model::Size;

/// Sums are fixed-point, so that they do not depend on the order of the splats.
const FIXED_POINT_SCALE: f32 = (1 << 30) as f32;
/// One splat is clamped to this, so that a sum overflows only after 2²² splats of the maximum value.
const MAX_SPLAT: f32 = 4096.0;

/// The RGB irradiance of the surface that each pixel shows.
#[derive(Default)]
pub struct Film(Vec<[AtomicU64; 3]>);

impl Film {
    /// Does not clear the film: each frame must call [`take_pixel`](Self::take_pixel) for every pixel.
    pub fn resize(&mut self, size: Size) {
        self.0.resize_with(size.pixel_count(), Default::default);
    }

    #[inline(always)]
    pub fn add_splat(&self, pixel_index: usize, irradiance: Vec3) {
        for (sum, value) in self.0[pixel_index].iter().zip(irradiance.to_array()) {
            sum.fetch_add((value.clamp(0.0, MAX_SPLAT) * FIXED_POINT_SCALE) as u64, Relaxed);
        }
    }

    /// Returns the irradiance of a pixel, and resets it to 0.
    #[inline(always)]
    pub fn take_pixel(&self, pixel_index: usize) -> Vec3 {
        Vec3::from(self.0[pixel_index].each_ref().map(|sum| sum.swap(0, Relaxed) as f32)) / FIXED_POINT_SCALE
    }
}
