//! The per-ray rules of cone tracing, which finds the minimum clearance between a cone and the surface. Clearance is
//! the distance from the axis to the surface, normalized to be 1 at the cone's boundary. WGSL is generated from these
//! functions for the GPU.

use renderbench_simd::Real;

/// A cone is fully occluded at or below this clearance.
pub const MIN_CLEARANCE: f32 = 0.02;

/// The result of one SDF evaluation on a cone's axis.
pub struct ConeSample<R> {
    /// At least 1 if the surface is outside the cone, and at most 0 if it occludes the cone fully.
    pub clearance: R,
    /// The distance to the next sample.
    pub step: R,
}

/// Returns the slope of the cone from a point to a light at distance `t_max`.
#[inline(always)]
pub fn compute_penumbra_slope<R: Real>(light_radius: R, is_directional: bool, t_max: R) -> R {
    if is_directional { light_radius } else { light_radius / t_max.clamp_away_from_zero() }.min(R::splat(1.0))
}

/// Samples the cone toward a light at `t`, where the surface is `distance` away.
#[inline(always)]
pub fn sample_penumbra<R: Real>(
    t: R,
    distance: R,
    slope: R,
    interior_depth: R,
    pixel_width: R,
) -> ConeSample<R> {
    // A cone is fully occluded where its axis is `radius` below the surface. That depth is limited to `interior_depth`,
    // or light would leak through thin shapes.
    let radius = t * slope;
    let depth = radius.min(interior_depth);
    let clearance = (distance + depth) / (radius + depth).clamp_away_from_zero();
    ConeSample {
        // Within a pixel width of the origin, the distance is that to the ray's own surface.
        clearance: R::select(t.gt(pixel_width), clearance, R::splat(1.0)),
        step: distance.abs().max(depth.mul_add(R::splat(0.25), radius * 0.05)),
    }
}

/// Samples a cylinder of `radius`. The steps are short, since full steps would overshoot the minimum distance.
#[inline(always)]
pub fn sample_glow<R: Real>(distance: R, radius: R) -> ConeSample<R> {
    ConeSample {
        clearance: distance / radius.clamp_away_from_zero(),
        step: (distance.abs() * 0.3).max(radius * 0.05),
    }
}

/// Returns the `t` of the next sample, advanced by at least `pixel_width` and 0.1% of `t`.
#[inline(always)]
pub fn advance_cone<R: Real>(t: R, step: R, pixel_width: R) -> R {
    t + step.max(pixel_width).max(t * 1e-3)
}

/// Returns the visible fraction of a spherical light. Smoothstep is the fraction of a sphere on one side of a plane.
#[inline(always)]
pub fn compute_light_visibility<R: Real>(clearance: R) -> R {
    let x = clearance.saturate();
    x * x * (x * -2.0 + 3.0)
}
