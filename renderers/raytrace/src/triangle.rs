//! Watertight ray-triangle intersection (Woop, Benthin and Wald 2013).
//!
//! The vertices are projected along the ray to a plane in which the ray is the origin, and three edge functions test
//! coverage. A shared vertex has the same projection in every triangle, and rounding can make an edge function zero
//! but cannot change its sign, so no ray passes between adjacent triangles. `t` comes from a precomputed plane
//! equation, whose precision does not depend on the distance to the vertices.

use glam::Vec3;
use renderbench_bvh::{WIDTH, nonzero_mask};
use renderbench_geometry::triangles::TriangleMesh;
use renderbench_simd::{Lanes, SimdInt, Triple};

use crate::hit::{Hit, NO_INSTANCE};
use crate::plane::intersect_plane;
use crate::query::{Query, QueryContext};
use crate::soa::{F32x16, Vec3x16, broadcast, load, store};

/// The three vertices of 16 triangles.
#[derive(Default)]
#[repr(align(64))]
pub struct TriangleVertices(pub [Vec3x16; 3]);

impl TriangleVertices {
    #[inline(always)]
    pub fn load<F: Lanes>(&self, offset: usize) -> [Triple<F>; 3] {
        [load(&self.0[0], offset), load(&self.0[1], offset), load(&self.0[2], offset)]
    }

    #[inline(always)]
    pub fn broadcast<F: Lanes>(&self, slot: usize) -> [Triple<F>; 3] {
        [broadcast(&self.0[0], slot), broadcast(&self.0[1], slot), broadcast(&self.0[2], slot)]
    }
}

/// A BVH leaf of up to 16 triangles.
#[derive(Default)]
#[repr(C, align(64))]
pub struct TriangleLeaf {
    pub vertices: TriangleVertices,
    /// [`Hit::primitive_id`] + 1, or 0 for an empty slot.
    one_based_ids: [u32; WIDTH],
}

impl TriangleLeaf {
    /// `one_based_indices` holds each triangle's index + 1, followed by zeros.
    pub fn new(one_based_indices: [u32; WIDTH], mesh: &TriangleMesh) -> Self {
        let mut leaf = Self::default();
        let indices = one_based_indices.into_iter().map_while(|index| index.checked_sub(1));
        for (slot, index) in indices.enumerate() {
            let positions = mesh.triangle_positions(index as usize);
            for (position, vertices) in positions.into_iter().zip(&mut leaf.vertices.0) {
                store::<f32>(Triple::splat(position), vertices, slot);
            }
            let primitive_id = if mesh.has_attributes() { index } else { mesh.slots[index as usize] };
            leaf.one_based_ids[slot] = primitive_id + 1;
        }
        leaf
    }

    /// The bit mask of the slots that hold a triangle.
    #[inline(always)]
    pub fn occupied_mask<F: Lanes>(&self) -> u32 {
        nonzero_mask::<F>(&self.one_based_ids)
    }

    #[inline(always)]
    pub fn get_primitive_id(&self, slot: usize) -> i32 {
        self.one_based_ids[slot] as i32 - 1
    }
}

/// The planes `normal` · p = `distance` of 16 triangles, with outward unit normals.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct TrianglePlanes {
    pub normal: Vec3x16,
    pub distance: F32x16,
}

impl TrianglePlanes {
    pub fn new(leaf: &TriangleLeaf) -> Self {
        let mut planes = Self::default();
        for slot in 0..WIDTH {
            let [a, b, c] = leaf.vertices.broadcast::<f32>(slot).map(|vertex| Vec3::from(vertex).as_dvec3());
            let normal = (b - a).cross(c - a).normalize_or_zero();
            store::<f32>(Triple::splat(normal.as_vec3()), &mut planes.normal, slot);
            planes.distance[slot] = normal.dot(a) as f32;
        }
        planes
    }
}

/// The result of the coverage test.
pub struct EdgeFunctions<F: Lanes> {
    /// The barycentrics, up to a common factor.
    pub weights: [F; 3],
    pub is_inside: F::Mask,
}

/// Evaluates the edge functions of three vertices that are projected so that the ray is the origin.
#[inline(always)]
pub fn compute_edge_functions<F: Lanes>([a, b, c]: [[F; 2]; 3]) -> EdgeFunctions<F> {
    // A fused multiply-add would round differently for the two triangles that share an edge.
    let [u, v, w] = [b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0], a[0] * b[1] - a[1] * b[0]];
    let all_nonnegative = u.min(v).min(w).ge(F::zero());
    let all_nonpositive = u.max(v).max(w).le(F::zero());
    EdgeFunctions { weights: [u, v, w], is_inside: all_nonnegative ^ all_nonpositive }
}

/// One triangle's world-space plane and ids, broadcast to every lane.
pub struct SplatTriangle<F: Lanes> {
    pub normal: Triple<F>,
    pub plane_distance: F,
    pub primitive_id: F::Int,
    pub instance_id: i32,
    pub position_error: F,
}

impl<F: Lanes> SplatTriangle<F> {
    /// Updates the hits of the rays at `offset`, whose edge functions are `edges`.
    #[inline(always)]
    pub fn intersect<Q: Query>(&self, edges: EdgeFunctions<F>, offset: usize, context: &mut QueryContext<Q>) {
        let Self { normal, plane_distance, primitive_id, instance_id, position_error } = *self;
        let (t, is_closer) = intersect_plane(normal, plane_distance, offset, context);
        let mask = is_closer & edges.is_inside;
        if Q::IS_ANY_HIT {
            return context.hits.terminate::<F>(offset, mask);
        }
        let hit = Hit::new(t, normal, position_error, primitive_id);
        context.hits.set(offset, mask, Hit { instance_id: F::Int::splat(instance_id), ..hit });
        if instance_id != NO_INSTANCE {
            let [u, v, w] = edges.weights;
            let inverse_sum = (u + v + w).recip();
            context.hits.set_barycentrics(offset, mask, [v * inverse_sum, w * inverse_sum]);
        }
    }
}
