//! An instance of a CSG program.

use std::sync::Arc;

use glam::Affine3A;
use renderbench_geometry::shapes;
use renderbench_model::MaterialId;
use renderbench_render::rays::RayPacket;
use renderbench_simd::{Lanes, Mask, SimdInt, Triple};

use super::evaluator::{COINCIDENCE_TOLERANCE, CsgEvaluator, CsgHit, SimdRay};
use super::program::{CsgLeaf, CsgNodeKind, CsgProgram};
use crate::hit::{Hit, HitBuffer};

/// A CSG program with a transform and materials.
pub struct CsgInstance {
    pub program: Arc<CsgProgram>,
    pub to_object: Affine3A,
    /// Indexed by material slot.
    pub materials: Arc<[MaterialId]>,
}

impl CsgInstance {
    /// Updates the hits of the rays at `offset`.
    pub fn intersect<F: Lanes>(
        &self,
        offset: usize,
        rays: &RayPacket,
        hits: &mut HitBuffer,
        evaluator: &mut CsgEvaluator,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                let t_max = hits.t.get::<F>(offset);
                let direction = rays.direction.get::<F>(offset);
                if !t_max.is_positive().any() {
                    return;
                }
                let ray = SimdRay { origin: rays.origin.get(offset), direction }.transformed(&self.to_object);
                evaluator.collect_intervals(&self.program, ray, t_max);
                if evaluator.intervals.is_empty() {
                    return;
                }
                let CsgHit { t, interval_index, starts_inside } = evaluator.find_closest_hit(t_max);
                if hits.is_any_hit {
                    return hits.terminate::<F>(offset, t.lt(t_max));
                }
                for (index, interval) in (0..).zip(&evaluator.intervals) {
                    let mask = interval_index.eq(F::Int::splat(index));
                    if mask.any()
                        && let CsgNodeKind::Leaf(leaf) = &self.program.nodes[interval.node_index].kind
                    {
                        let mut hit = self.create_hit(leaf, ray, t);
                        // The outward normal of a subtracted primitive points into the solid.
                        let normal = hit.geometric_normal;
                        let is_inward = normal.dot(direction).is_positive() ^ starts_inside;
                        hit.geometric_normal = Triple::select(is_inward, -normal, normal);
                        hits.set(offset, mask, hit);
                    }
                }
            },
        );
    }

    /// `ray` is in object space.
    #[inline(always)]
    fn create_hit<F: Lanes>(&self, leaf: &CsgLeaf, ray: SimdRay<F>, t: F) -> Hit<F> {
        let position = ray.origin.along(ray.direction, t).transformed(&leaf.to_primitive);
        let primitive_normal = shapes::normal(leaf.broadcast_primitive(), position);
        let object_normal = primitive_normal.turned_back(&leaf.to_primitive.matrix3);
        let world_normal = object_normal.turned_back(&self.to_object.matrix3);
        // Only the rounding error along the normal counts, so that the bound stays small on a large, thin box.
        let magnitude =
            primitive_normal.abs().dot(position.abs() + Triple::splat(leaf.to_primitive.translation.abs()))
                + object_normal.abs().dot(Triple::splat(self.to_object.translation.abs()));
        let material = F::Int::splat(self.materials[leaf.material_slot as usize] as i32);
        let inverse_length = world_normal.length().clamp_away_from_zero().recip();
        let position_error = magnitude * COINCIDENCE_TOLERANCE * inverse_length;
        Hit::new(t, world_normal * inverse_length, position_error, material)
    }
}
