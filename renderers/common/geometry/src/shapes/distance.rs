//! Signed distance functions (SDFs), negative inside, and surface normals.

use renderbench_model::Primitive;
use renderbench_simd::{Real, Triple};

use super::fractal;
use super::metric::{box_distance, distance_to_axis, hypot};

/// Returns the signed distance from `p` to `primitive`. It is exact, except for fractals, where it is a
/// bound.
#[inline(always)]
pub fn distance<R: Real>(primitive: Primitive<R>, p: Triple<R>) -> R {
    visit_distance_function(primitive, p)
}

/// A consumer of a primitive's SDF.
pub trait DistanceVisitor<R> {
    /// The result of [`Self::apply`].
    type Output;
    /// Monomorphised per primitive kind, so a loop in this method does not branch on the kind.
    fn apply(self, distance: impl Fn(Triple<R>) -> R) -> Self::Output;
}

impl<R> DistanceVisitor<R> for Triple<R> {
    type Output = R;

    #[inline(always)]
    fn apply(self, distance: impl Fn(Triple<R>) -> R) -> R {
        distance(self)
    }
}

/// Calls `visitor` with the SDF of `primitive`.
#[inline(always)]
pub fn visit_distance_function<R: Real, V: DistanceVisitor<R>>(
    primitive: Primitive<R>,
    visitor: V,
) -> V::Output {
    macro_rules! visit {
        ($p:ident => $distance:expr) => {
            visitor.apply(
                #[inline(always)]
                |$p: Triple<R>| $distance,
            )
        };
    }
    match primitive {
        Primitive::Plane => visit!(p => p.y),
        Primitive::Sphere { radius } => visit!(p => p.length() - radius),
        Primitive::Box { half_extent } => visit!(p => box_distance(p, half_extent.into())),
        Primitive::Cylinder { radius, half_height } => visit!(p => {
        let radial = distance_to_axis(p) - radius;
        let axial = p.y.abs() - half_height;
                    hypot(radial.max(R::zero()), axial.max(R::zero())) + radial.max(axial).min(R::zero())
                }),
        Primitive::Cone { base_radius, top_radius, half_height } => {
            visit!(p => cone_distance(distance_to_axis(p), p.y, base_radius, top_radius, half_height))
        }
        Primitive::Capsule { radius, half_height } => {
            visit!(p => offset_from_segment(p, half_height).length() - radius)
        }
        Primitive::Torus { major, minor } => visit!(p => hypot(distance_to_axis(p) - major, p.y) - minor),
        Primitive::Octahedron { radius } => visit!(p => octahedron_distance(p.abs(), radius)),
        Primitive::Menger { half_extent, level } => {
            visit!(p => fractal::menger_distance(p, half_extent, level))
        }
        Primitive::Mandelbulb { power, iterations } => {
            visit!(p => fractal::mandelbulb_distance(p, power, iterations))
        }
    }
}

/// Works in the (`radial`, `y`) half plane: the minimum of the distances to a cap and to the lateral surface.
#[inline(always)]
fn cone_distance<R: Real>(radial: R, y: R, base_radius: R, top_radius: R, half_height: R) -> R {
    let cap_distance = y.abs() - half_height;
    let rim_distance = (radial - R::select(y.is_positive(), top_radius, base_radius)).max(R::zero());
    let (run, rise) = (top_radius - base_radius, half_height * 2.0);
    let (x, y) = (radial - base_radius, y + half_height);
    let fraction = (x.mul_add(run, y * rise) * run.mul_add(run, rise * rise).recip()).saturate();
    let (side_x, side_y) = (x - run * fraction, y - rise * fraction);
    let squared = side_x
        .mul_add(side_x, side_y * side_y)
        .min(cap_distance.mul_add(cap_distance, rim_distance * rim_distance));
    squared.sqrt().copysign(cap_distance.max(x * rise - y * run))
}

/// `p` must be in the first octant. The closest point is `max(p - shift, 0)`, on a face, an edge or a vertex.
#[inline(always)]
fn octahedron_distance<R: Real>(p: Triple<R>, radius: R) -> R {
    let excess = p.x + p.y + p.z - radius;
    let shift = (excess * (1.0 / 3.0)).max((excess - p.min_element()) * 0.5).max(p.max_element() - radius);
    p.min(Triple::new(shift, shift, shift)).length().copysign(excess)
}

/// Returns the unnormalised outward normal of the face nearest to the surface point `p`.
///
/// # Panics
/// For a fractal, whose normal must be estimated from the SDF gradient.
#[inline(always)]
pub fn normal<R: Real>(primitive: Primitive<R>, p: Triple<R>) -> Triple<R> {
    match primitive {
        Primitive::Plane => Triple::splat(glam::Vec3::Y),
        Primitive::Sphere { .. } => p,
        Primitive::Box { half_extent } => (p.abs() - half_extent.into()).major_axis().copysign(p),
        Primitive::Cylinder { radius, half_height } => compute_cone_normal(p, radius, radius, half_height),
        Primitive::Cone { base_radius, top_radius, half_height } => {
            compute_cone_normal(p, base_radius, top_radius, half_height)
        }
        Primitive::Capsule { half_height, .. } => offset_from_segment(p, half_height),
        Primitive::Torus { major, .. } => p.along(Triple::new(p.x, R::zero(), p.z).unit(), -major),
        Primitive::Octahedron { .. } => Triple::from_scalar(1.0).copysign(p),
        Primitive::Menger { .. } | Primitive::Mandelbulb { .. } => {
            panic!("a fractal has no closed-form normal")
        }
    }
}

#[inline(always)]
fn compute_cone_normal<R: Real>(p: Triple<R>, base_radius: R, top_radius: R, half_height: R) -> Triple<R> {
    let radial = distance_to_axis(p);
    let slope = (top_radius - base_radius) / (half_height * 2.0);
    let side_distance =
        (radial - slope.mul_add(p.y + half_height, base_radius)) / hypot(slope, R::splat(1.0));
    let is_cap = (p.y.abs() - half_height).gt(side_distance);
    Triple::select(is_cap, Triple::new(R::zero(), p.y, R::zero()), Triple::new(p.x, -slope * radial, p.z))
}

/// Returns the quadratic polynomial smooth minimum of `a` and `b`, with smoothing width `blend`.
#[inline(always)]
pub fn smooth_min<R: Real>(a: R, b: R, blend: R) -> R {
    let overlap = (blend - (a - b).abs()).max(R::zero());
    (overlap * overlap).mul_add(R::splat(-0.25) / blend.clamp_away_from_zero(), a.min(b))
}

/// Returns the derivative of [`smooth_min`] with respect to `b`, which is the blend weight of `b`'s material.
#[inline(always)]
pub fn smooth_min_weight<R: Real>(a: R, b: R, blend: R) -> R {
    ((a - b) / (blend * 2.0).clamp_away_from_zero() + 0.5).saturate()
}

#[inline(always)]
fn offset_from_segment<R: Real>(p: Triple<R>, half_height: R) -> Triple<R> {
    Triple::new(p.x, p.y - p.y.min(half_height).max(-half_height), p.z)
}
