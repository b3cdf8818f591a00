//! Ray-plane intersection.

use glam::Vec3;
use renderbench_geometry::triangles;
use renderbench_model::MaterialId;
use renderbench_render::rays::{RAYS, vectors};
use renderbench_simd::{Lanes, SimdInt, Triple};

use crate::hit::Hit;
use crate::query::{Query, QueryContext};

/// The infinite plane `normal` · p = `distance`.
#[derive(Clone, Copy)]
pub struct Plane {
    normal: Vec3,
    distance: f32,
    material: MaterialId,
}

impl From<triangles::Plane> for Plane {
    fn from(plane: triangles::Plane) -> Self {
        Self { normal: plane.normal.as_vec3(), distance: plane.offset as f32, material: plane.material }
    }
}

impl Plane {
    /// Intersects every ray of the packet. `is_first` requires that no ray has a hit yet.
    #[inline(always)]
    pub fn intersect<F: Lanes, Q: Query>(self, context: &mut QueryContext<Q>, is_first: bool) {
        let normal = Triple::splat(self.normal);
        let material = F::Int::splat(self.material as i32);
        for offset in vectors::<F>(0..RAYS) {
            let (t, is_closer) = intersect_plane(normal, F::splat(self.distance), offset, context);
            let hit = Hit::new(t, normal, F::zero(), material);
            if Q::IS_ANY_HIT {
                context.hits.terminate::<F>(offset, is_closer);
            } else if is_first {
                context.hits.set_first(offset, is_closer, hit);
            } else {
                context.hits.set(offset, is_closer, hit);
            }
        }
    }
}

/// Intersects the rays at `offset` with the plane `normal` · p = `distance`. Returns `t`, and the lanes in which it
/// is positive and less than that of the current hit.
#[inline(always)]
pub fn intersect_plane<F: Lanes, Q: Query>(
    normal: Triple<F>,
    distance: F,
    offset: usize,
    QueryContext { query, rays, hits }: &QueryContext<Q>,
) -> (F, F::Mask) {
    let t = (distance - normal.dot(query.get_origin(rays, offset)))
        * normal.dot(query.get_direction(rays, offset)).recip();
    (t, t.is_positive() & t.lt(hits.t.get(offset)))
}
