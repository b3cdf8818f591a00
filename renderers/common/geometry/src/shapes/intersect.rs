//! Closed-form ray-primitive intersection.

use renderbench_model::Primitive;
use renderbench_simd::{Real, Triple};

use super::interval::RayInterval;
use super::torus::intersect_torus;

/// Returns the intervals in which the line `origin + t * direction` is inside `primitive`. The second is
/// empty except for a torus. `direction` must be nonzero, but need not be normalised.
///
/// # Panics
/// For a fractal, which has no closed-form intersection.
#[inline(always)]
pub fn spans<R: Real>(
    primitive: Primitive<R>,
    origin: Triple<R>,
    direction: Triple<R>,
) -> [RayInterval<R>; 2] {
    let first = match primitive {
        Primitive::Plane => {
            let t_hit = -origin.y / direction.y.clamp_away_from_zero();
            let is_ascending = direction.y.clamp_away_from_zero().is_positive();
            // A ray that is parallel to within rounding error never intersects the plane.
            let is_parallel = direction.y.abs().lt(direction.abs().max_element() * 1e-12);
            let t_hit = R::select(is_parallel, R::infinity().copysign(t_hit), t_hit);
            RayInterval {
                t_enter: R::select(is_ascending, -R::infinity(), t_hit),
                t_exit: R::select(is_ascending, t_hit, R::infinity()),
            }
        }
        Primitive::Sphere { radius } => intersect_sphere(origin, direction, radius),
        Primitive::Box { half_extent } => intersect_box(origin, direction.recip(), half_extent.into()),
        Primitive::Cylinder { radius, half_height } => {
            intersect_cone(origin, direction, radius, radius, half_height)
        }
        Primitive::Cone { base_radius, top_radius, half_height } => {
            intersect_cone(origin, direction, base_radius, top_radius, half_height)
        }
        Primitive::Capsule { radius, half_height } => {
            let cap_center = Triple::new(R::zero(), half_height, R::zero());
            let cylinder = intersect_cone(origin, direction, radius, radius, half_height);
            let caps = intersect_sphere(origin - cap_center, direction, radius).hull(intersect_sphere(
                origin + cap_center,
                direction,
                radius,
            ));
            caps.hull(cylinder.only(cylinder.is_nonempty()))
        }
        Primitive::Torus { major, minor } => {
            let ray = CenteredRay::new(origin, direction);
            let [near, far] = intersect_torus(ray.point, ray.direction, major, minor);
            return [ray.restore_interval(near), ray.restore_interval(far)];
        }
        Primitive::Octahedron { radius } => {
            let mut interval = RayInterval { t_enter: -R::infinity(), t_exit: R::infinity() };
            for face_normal in [[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [1.0, -1.0, 1.0], [1.0, 1.0, -1.0]] {
                let axis = Triple::splat(face_normal);
                interval = interval.intersection(intersect_slab(
                    origin.dot(axis),
                    direction.dot(axis).clamp_away_from_zero().recip(),
                    radius,
                ));
            }
            interval
        }
        Primitive::Menger { .. } | Primitive::Mandelbulb { .. } => {
            panic!("a fractal has no closed-form intersection")
        }
    };
    [first, RayInterval::empty()]
}

/// Returns the interval inside a sphere centred at the origin, or [`RayInterval::empty`].
#[inline(always)]
pub fn intersect_sphere<R: Real>(origin: Triple<R>, direction: Triple<R>, radius: R) -> RayInterval<R> {
    let inverse_length_squared = direction.dot(direction).recip();
    let t_closest = -origin.dot(direction) * inverse_length_squared;
    let closest = origin.along(direction, t_closest);
    let discriminant = radius * radius - closest.dot(closest);
    let half_chord = (discriminant.max(R::zero()) * inverse_length_squared).sqrt();
    RayInterval { t_enter: t_closest - half_chord, t_exit: t_closest + half_chord }
        .only(discriminant.is_positive())
}

/// Returns the interval inside a box centred at the origin, by the slab method. `inverse_direction` is
/// [`Triple::recip`] of the ray direction.
#[inline(always)]
pub fn intersect_box<R: Real>(
    origin: Triple<R>,
    inverse_direction: Triple<R>,
    half_extent: Triple<R>,
) -> RayInterval<R> {
    intersect_slab(origin.x, inverse_direction.x, half_extent.x)
        .intersection(intersect_slab(origin.y, inverse_direction.y, half_extent.y))
        .intersection(intersect_slab(origin.z, inverse_direction.z, half_extent.z))
}

#[inline(always)]
fn intersect_slab<R: Real>(origin: R, inverse_direction: R, half_extent: R) -> RayInterval<R> {
    let exit_plane = half_extent.copysign(inverse_direction);
    RayInterval {
        t_enter: (-exit_plane - origin) * inverse_direction,
        t_exit: (exit_plane - origin) * inverse_direction,
    }
}

#[inline(always)]
fn intersect_cone<R: Real>(
    origin: Triple<R>,
    direction: Triple<R>,
    base_radius: R,
    top_radius: R,
    half_height: R,
) -> RayInterval<R> {
    let ray = CenteredRay::new(origin, direction);
    let (o, d) = (ray.point, ray.direction);
    let slope = (top_radius - base_radius) / (half_height * 2.0).clamp_away_from_zero();
    let radius = slope.mul_add(o.y, (base_radius + top_radius) * 0.5);
    let radius_rate = slope * d.y;
    // Inside where a·t² + 2b·t + c is negative.
    let a = (d.x * d.x + d.z * d.z - radius_rate * radius_rate).clamp_away_from_zero();
    let b = o.x * d.x + o.z * d.z - radius * radius_rate;
    let c = o.x * o.x + o.z * o.z - radius * radius;
    let discriminant = b * b - a * c;
    let q = -(b + discriminant.max(R::zero()).sqrt().copysign(b)).clamp_away_from_zero();
    let (t_near, t_far) = ((q / a).min(c / q), (q / a).max(c / q));
    // A ray steeper than the lateral surface has a half-infinite interval, toward the cone's wide end.
    let is_steep = !a.is_positive();
    let is_widening = radius_rate.is_positive();
    let side = RayInterval {
        t_enter: R::select(is_steep, R::select(is_widening, t_far, -R::infinity()), t_near),
        t_exit: R::select(is_steep, R::select(is_widening, R::infinity(), t_near), t_far),
    };
    ray.restore_interval(side.only(is_steep | discriminant.is_positive()).intersection(intersect_slab(
        o.y,
        d.y.clamp_away_from_zero().recip(),
        half_height,
    )))
}

/// A ray reparametrised to start at its closest point to the origin, with a unit direction. This keeps
/// polynomial coefficients well conditioned for distant ray origins.
struct CenteredRay<R> {
    point: Triple<R>,
    direction: Triple<R>,
    inverse_length: R,
    offset: R,
}

impl<R: Real> CenteredRay<R> {
    #[inline(always)]
    fn new(origin: Triple<R>, direction: Triple<R>) -> Self {
        let inverse_length = direction.length().recip();
        let direction = direction * inverse_length;
        let distance = -origin.dot(direction);
        Self {
            point: origin.along(direction, distance),
            direction,
            inverse_length,
            offset: distance * inverse_length,
        }
    }

    #[inline(always)]
    fn restore_interval(&self, interval: RayInterval<R>) -> RayInterval<R> {
        interval.scale_and_offset(self.inverse_length, self.offset)
    }
}
