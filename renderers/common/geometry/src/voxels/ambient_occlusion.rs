//! Voxel ambient occlusion (AO), estimated from the eight neighbours of the cell in front of a face.

use renderbench_simd::Real;

/// Returns the AO visibility at `uv`, in [0, 1]², on a voxel face. `radius` is in cells. `is_filled`, an
/// `#[inline(always)]` closure, takes a (u, v) offset from the cell in front of the face. Each filled
/// neighbour is treated as an occluder of infinite height.
#[inline(always)]
pub fn compute_face_ao<R: Real>(uv: [R; 2], radius: R, is_filled: impl Fn([i32; 2]) -> R::Mask) -> R {
    let inverse_radius = radius.min(R::splat(2.0)).clamp_away_from_zero().recip();
    let (u_weights, v_weights) =
        (compute_axis_weights(uv[0], inverse_radius), compute_axis_weights(uv[1], inverse_radius));
    let mut visibility = R::splat(1.0);
    for [a, b] in [[0, 0], [1, 0], [2, 0], [0, 1], [2, 1], [0, 2], [1, 2], [2, 2]] {
        visibility = visibility - (u_weights[a] * v_weights[b]).only(is_filled([a as i32 - 1, b as i32 - 1]));
    }
    visibility
}

/// Returns the fractions of the hemisphere over the previous, the current and the next cell along one axis.
#[inline(always)]
fn compute_axis_weights<R: Real>(coordinate: R, inverse_radius: R) -> [R; 3] {
    let (previous, next) = (
        compute_disc_segment_fraction(coordinate * inverse_radius),
        compute_disc_segment_fraction((-coordinate + 1.0) * inverse_radius),
    );
    [previous, -previous - next + 1.0, next]
}

/// Approximates, to within 0.02, the fraction of a unit disc beyond a chord at `distance` from its centre.
#[inline(always)]
fn compute_disc_segment_fraction<R: Real>(distance: R) -> R {
    let depth = (-distance + 1.0).saturate();
    depth * depth.sqrt() * 0.5
}
