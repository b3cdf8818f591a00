//! Elementary distances that the primitive and fractal SDFs share.

use renderbench_simd::{Real, Triple};

/// Returns the signed distance from `p` to a box centred at the origin.
#[inline(always)]
pub fn box_distance<R: Real>(p: Triple<R>, half_extent: Triple<R>) -> R {
    let excess = p.abs() - half_extent;
    excess.max(Triple::from_scalar(0.0)).length() + excess.max_element().min(R::zero())
}

#[inline(always)]
pub(super) fn hypot<R: Real>(a: R, b: R) -> R {
    a.mul_add(a, b * b).sqrt()
}

/// Returns the distance from `p` to the Y axis.
#[inline(always)]
pub(super) fn distance_to_axis<R: Real>(p: Triple<R>) -> R {
    hypot(p.x, p.z)
}
