//! The per-ray rules of sphere tracing. WGSL is generated from these functions for the GPU.

use renderbench_simd::Real;

/// The rounding error of a distance, relative to `t`.
const RELATIVE_ERROR: f32 = 1e-6;

/// An SDF evaluation on a ray. `distance` is positive on the side of the ray's origin. Before the first evaluation in a
/// segment, the previous sample is all zero.
#[derive(Clone, Copy)]
pub struct SdfSample<R> {
    pub t: R,
    pub distance: R,
}

/// Returns the hit threshold for one shape, in pixel widths. It is smaller if `is_convex`, since secant steps
/// converge superlinearly.
#[inline(always)]
pub fn scale_threshold<R: Real>(threshold: R, is_convex: bool) -> R {
    threshold * if is_convex { 0.05 } else { 1.0 }
}

/// Returns the distance below which a ray hits at `t`.
#[inline(always)]
pub fn compute_tolerance<R: Real>(t: R, pixel_width: R, threshold: R) -> R {
    pixel_width.mul_add(threshold, t * RELATIVE_ERROR)
}

/// Returns the `t` of the next evaluation.
#[inline(always)]
pub fn compute_sample_t<R: Real>(t_safe: R, overstep: R, t_end: R) -> R {
    (t_safe + overstep).min(t_end).max(t_safe)
}

/// Whether the unbounding sphere of `sample` overlaps the interval up to `t_safe`, so that no surface was skipped.
#[inline(always)]
pub fn is_sample_valid<R: Real>(sample: SdfSample<R>, t_safe: R) -> R::Mask {
    sample.t.le(t_safe) | (sample.t - sample.distance).le(t_safe)
}

/// Whether `sample` is within `tolerance` of a surface that the ray approaches before `t_max`, or is behind it.
#[inline(always)]
pub fn is_hit<R: Real>(sample: SdfSample<R>, previous: SdfSample<R>, tolerance: R, t_max: R) -> R::Mask {
    let SdfSample { t, distance } = sample;
    let has_previous = previous.distance.is_positive();
    // A ray that starts on a surface is within the tolerance too, but its distance increases.
    let is_receding =
        has_previous & (distance - previous.distance).is_positive() | !has_previous & t.lt(tolerance * 8.0);
    // A shadow ray toward a light on a surface ends before it reaches that surface.
    let ends_before_surface = (t + distance * 4.0).gt(t_max);
    distance.lt(tolerance) & !(distance.is_positive() & (is_receding | ends_before_surface))
}

/// Returns the unrelaxed sphere-tracing step, which is at least half of `tolerance`.
#[inline(always)]
pub fn compute_step<R: Real>(distance: R, tolerance: R) -> R {
    distance.max(tolerance * 0.5)
}

/// Extends `step` to the root of the secant, for rays outside a convex shape. The secant is steepened by
/// `rounding_error`, which keeps the step conservative.
#[inline(always)]
pub fn compute_secant_step<R: Real>(
    sample: SdfSample<R>,
    previous: SdfSample<R>,
    step: R,
    rounding_error: R,
    is_outside: R::Mask,
) -> R {
    let delta_t = sample.t - previous.t;
    let delta_distance = sample.distance - previous.distance;
    let distance_decrease = (sample.t + sample.distance)
        .mul_add(R::splat(RELATIVE_ERROR), rounding_error - delta_distance)
        .max(R::splat(1e-20));
    step.max(
        (sample.distance * delta_t / distance_decrease).only(previous.distance.is_positive() & is_outside),
    )
}

/// Returns the over-relaxation length beyond `step`: `relaxation` times the next distance, predicted for a planar
/// surface.
#[inline(always)]
pub fn compute_overstep<R: Real>(sample: SdfSample<R>, previous: SdfSample<R>, step: R, relaxation: R) -> R {
    let delta_t = sample.t - previous.t;
    let delta_distance = sample.distance - previous.distance;
    let ratio =
        (delta_t + delta_distance) / (delta_t - delta_distance).max(delta_t * 0.25).max(R::splat(1e-20));
    (step * ratio * relaxation).max(R::zero()).only(previous.distance.is_positive())
}

/// Returns the `t` after a `step` in a voxel grid.
#[inline(always)]
pub fn advance_in_voxels<R: Real>(t: R, step: R) -> R {
    t + step.max(t * RELATIVE_ERROR)
}

/// Returns a `t` just before the voxel face at `t_face`.
#[inline(always)]
pub fn compute_voxel_hit<R: Real>(t_face: R) -> R {
    t_face * (1.0 - RELATIVE_ERROR)
}

/// Returns a bound on the distance from a hit to the surface. Voxel faces are intersected exactly.
#[inline(always)]
pub fn compute_position_error<R: Real>(tolerance: R, rounding_error: R, is_voxels: bool) -> R {
    tolerance * if is_voxels { 0.04 } else { 2.0 } + rounding_error * 2.0
}
