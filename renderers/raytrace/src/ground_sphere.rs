//! Ray intersection with a sphere so large that coordinates relative to its centre would lose the scene's detail.

use glam::Vec3;
use renderbench_model::{MaterialId, Part, Primitive, Solid, World};
use renderbench_render::rays::{RAYS, vectors};
use renderbench_simd::{Lanes, SimdInt, Triple};

use crate::hit::Hit;
use crate::plan::SolidInstance;
use crate::query::{Query, QueryContext};
use crate::sphere::Sphere;

/// The world's origin is within this fraction of the radius from the surface of a ground sphere.
const MAX_RELATIVE_ALTITUDE: f64 = 1e-2;
/// The radius of a ground sphere is at least this many times the diagonal of some part.
const MIN_SIZE_RATIO: f64 = 100.0;

/// The surface `curvature` |p|² / 2 + `normal` · p + `altitude` = 0, which is the sphere's equation divided by its
/// diameter. No term is of the order of the radius, and the gradient on the surface has unit length.
#[derive(Clone, Copy)]
pub struct GroundSphere {
    pub curvature: f32,
    pub normal: Vec3,
    pub altitude: f32,
    pub material: MaterialId,
}

impl GroundSphere {
    /// Returns `None` unless `instance` is a sphere that is huge relative to `world` and passes close to its origin.
    pub fn from_instance(instance: &SolidInstance, world: &World) -> Option<Self> {
        let &Solid::Primitive { primitive: Primitive::Sphere { radius }, .. } = instance.solid else {
            return None;
        };
        let (center, radius) =
            (instance.to_world.translation, radius * instance.to_world.matrix3.x_axis.length());
        let altitude = (center.length_squared() - radius * radius) / (2.0 * radius);
        let is_small =
            |part: &Part| part.geometry.bounds(&part.transform).size().length() * MIN_SIZE_RATIO <= radius;
        if altitude.abs() > MAX_RELATIVE_ALTITUDE * radius || !world.parts().iter().any(is_small) {
            return None;
        }
        Some(Self {
            curvature: radius.recip() as f32,
            normal: (-center / radius).as_vec3(),
            altitude: altitude as f32,
            material: Sphere::from_instance(instance)?.material,
        })
    }

    /// Intersects every ray of the packet.
    #[inline(always)]
    pub fn intersect<F: Lanes, Q: Query>(self, context: &mut QueryContext<Q>) {
        let (curvature, normal) = (F::splat(self.curvature), Triple::splat(self.normal));
        for offset in vectors::<F>(0..RAYS) {
            let origin = context.query.get_origin::<F>(context.rays, offset);
            let direction = context.query.get_direction::<F>(context.rays, offset);
            let gradient = normal.along(origin, curvature);
            let slope = gradient.dot(direction);
            let height = origin.dot(gradient + normal) + 2.0 * self.altitude;
            let discriminant = slope * slope - curvature * height;
            // This form of the quadratic formula has no cancellation.
            let root = discriminant.abs().sqrt();
            let q = F::select(slope.is_positive(), -root, root) - slope;
            let (t_near, t_far) = (height / q, q / curvature);
            let t = F::select(t_near.is_positive(), t_near, t_far);
            let is_closer = discriminant.is_positive() & t.is_positive() & t.lt(context.hits.t.get(offset));
            if Q::IS_ANY_HIT {
                context.hits.terminate::<F>(offset, is_closer);
            } else {
                let hit_normal = gradient.along(direction, t * curvature);
                let material = F::Int::splat(self.material as i32);
                context.hits.set(offset, is_closer, Hit::new(t, hit_normal, F::zero(), material));
            }
        }
    }
}
