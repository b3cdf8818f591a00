//! Ray-torus intersection by Ferrari's method, arranged to be numerically stable in `f32`.

use renderbench_model::Primitive;
use renderbench_simd::{Real, Triple};

use super::distance::{distance, normal};
use super::interval::RayInterval;

/// `point` is the ray's closest point to the torus centre, and `direction` has unit length.
#[inline(always)]
pub(super) fn intersect_torus<R: Real>(
    point: Triple<R>,
    direction: Triple<R>,
    major: R,
    minor: R,
) -> [RayInterval<R>; 2] {
    let scale = major + minor;
    let (unit_major, unit_minor) = (major / scale, minor / scale);
    let (o, d) = (point * scale.recip(), direction);
    let is_in_bounds = o.dot(o).lt(R::splat(1.0));
    let o = o * R::splat(1.0).only(is_in_bounds);

    // In this parametrisation the quartic is depressed: t⁴ + p·t² + q·t + s.
    let k = o.dot(o) + unit_major * unit_major - unit_minor * unit_minor;
    let four_major_squared = unit_major * unit_major * 4.0;
    let p = k * 2.0 - four_major_squared * (d.x * d.x + d.z * d.z);
    let q = four_major_squared * (o.x * d.x + o.z * d.z) * -2.0;
    let s = k * k - four_major_squared * (o.x * o.x + o.z * o.z);

    // It factors into t² ± α·t + (p + α² ∓ δ) / 2, with α·δ = q. The smaller of α and δ suffers from
    // cancellation, so it is derived from the larger.
    let z = find_largest_cubic_root(p * 2.0, p * p - s * 4.0, -(q * q)).max(R::zero());
    let (alpha, delta) = (z.sqrt(), ((p + z) * (p + z) - s * 4.0).max(R::zero()).sqrt());
    let is_delta_larger = delta.gt(alpha);
    let quotient = q.abs() / alpha.max(delta).clamp_away_from_zero();
    let (alpha, delta) = (
        R::select(is_delta_larger, quotient, alpha),
        R::select(is_delta_larger, delta, quotient).copysign(q),
    );

    let torus = Primitive::Torus { major: unit_major, minor: unit_minor };
    let mut intervals = [RayInterval::empty(); 2];
    for (interval, sign) in intervals.iter_mut().zip([-1.0, 1.0]) {
        let t_mid = alpha * (0.5 * sign);
        let discriminant = z * -0.25 - (p + delta * sign) * 0.5;
        let half_width = discriminant.max(R::zero()).sqrt();
        let t_enter = refine_root(torus, o, d, t_mid - half_width);
        let t_exit = refine_root(torus, o, d, t_mid + half_width);
        *interval = RayInterval { t_enter, t_exit }.only(is_in_bounds & discriminant.is_positive());
    }

    // For a spindle torus (`minor > major`), the quartic has a spurious gap where the tube overlaps itself.
    let [first, second] = intervals;
    let has_both = first.is_nonempty() & second.is_nonempty();
    let t_gap = (first.t_exit.only(has_both) + second.t_enter.only(has_both)) * 0.5;
    let is_merged = has_both & !distance(torus, o.along(d, t_gap)).is_positive();
    let first =
        RayInterval { t_enter: first.t_enter, t_exit: R::select(is_merged, second.t_exit, first.t_exit) };
    [first.scale_and_offset(scale, R::zero()), second.only(!is_merged).scale_and_offset(scale, R::zero())]
}

/// Applies one Newton step on the SDF to `t`. A large step, which indicates a grazing ray, is rejected.
#[inline(always)]
fn refine_root<R: Real>(torus: Primitive<R>, origin: Triple<R>, direction: Triple<R>, t: R) -> R {
    let point = origin.along(direction, t);
    let step = distance(torus, point) / normal(torus, point).unit().dot(direction).clamp_away_from_zero();
    t - step.only(step.abs().lt(R::splat(2e-3)))
}

/// Returns the largest real root of z³ + a·z² + b·z + c, by Cardano's or Viète's formula.
#[inline(always)]
fn find_largest_cubic_root<R: Real>(a: R, b: R, c: R) -> R {
    let shift = a / R::splat(3.0);
    let q = shift * shift - b / R::splat(3.0);
    let r = (shift * b - c) * 0.5 - shift * shift * shift;
    let discriminant = r * r - q * q * q;
    let sqrt_discriminant = discriminant.abs().sqrt();
    let cube_root =
        ((r.abs() + sqrt_discriminant).max(R::splat(1e-30)).ln() / R::splat(3.0)).exp().copysign(r);
    let trigonometric_root = q.abs().sqrt() * 2.0 * (sqrt_discriminant.atan2(r) / R::splat(3.0)).sin_cos().1;
    R::select(discriminant.is_positive(), cube_root + q / cube_root, trigonometric_root) - shift
}
