//! The per-ray rules of fixed-step ray marching. WGSL is generated from these functions for the GPU.

use renderbench_simd::Real;

/// The sample positions on a ray: the integer multiples of a step.
#[derive(Clone, Copy)]
pub struct SampleGrid<R> {
    step: R,
    /// Biased upward, so that the next sample is distinct even where `f32` cannot resolve one step.
    inverse_step: R,
}

impl<R: Real> SampleGrid<R> {
    #[inline(always)]
    pub fn new(step: R) -> Self {
        Self { step, inverse_step: R::splat(1.000_001) / step }
    }

    /// Returns the position of sample `index` after `t`, counting from 0. It is limited to `t_max`, since a light may
    /// lie on a surface.
    #[inline(always)]
    pub fn get_sample_after(self, t: R, index: usize, t_max: R) -> R {
        (((t * self.inverse_step).floor() + (index + 1) as f32) * self.step).min(t_max)
    }
}

/// Returns the default step in a voxel grid. A step clips voxel edges by about its length, so it is proportional to
/// `pixel_width`, clamped to between 1/4 and 1 times `feature_size`.
#[inline(always)]
pub fn compute_voxel_step<R: Real>(pixel_width: R, feature_size: R) -> R {
    (pixel_width * 4.0).max(feature_size * 0.25).min(feature_size)
}

/// Returns the bracket width at which bisection stops. For voxels it need only identify the face, whose position is
/// known.
#[inline(always)]
pub fn compute_bisection_tolerance<R: Real>(pixel_width: R, feature_size: R, is_voxels: bool) -> R {
    (pixel_width * if is_voxels { 2.0 } else { 0.125 }).min(feature_size)
}

#[inline(always)]
pub fn compute_midpoint<R: Real>(t_near: R, bracket_width: R) -> R {
    bracket_width.mul_add(R::splat(0.5), t_near)
}

/// Returns a bound on the distance from a hit to the surface, given the final bracket.
#[inline(always)]
pub fn compute_position_error<R: Real>(bracket_width: R, rounding_error: R, is_voxels: bool) -> R {
    bracket_width * if is_voxels { 0.01 } else { 1.5 } + rounding_error
}
