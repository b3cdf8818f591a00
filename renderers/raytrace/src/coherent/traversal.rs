//! The traversal steps of a frustum packet.

use renderbench_bvh::{Bvh16Node, WIDTH};
use renderbench_render::rays::{BLOCK_RAYS, RayPacket, block_vectors, vectors};
use renderbench_simd::{Lanes, iter_set_bits};

use super::packet::{FrustumPacket, PacketTransform};
use crate::aabb::{Aabb16, SimdAabb};
use crate::csg::{CsgEvaluator, CsgInstance};
use crate::hit::HitBuffer;
use crate::instance::MeshInstance;
use crate::query::{Query, QueryContext};
use crate::soa::{load, mask_greater_than};
use crate::sphere::SphereLeaf;
use crate::traversal::{ActiveMask, StackWriter, TraversalPacket};
use crate::triangle::TriangleLeaf;

impl TraversalPacket for FrustumPacket {
    #[inline(always)]
    fn set_instance<F: Lanes>(&mut self, instance: Option<&MeshInstance>, _: &RayPacket) {
        let world_to_packet = self.world_to_packet;
        self.object_to_packet = match instance {
            Some(MeshInstance { to_world, .. }) => PacketTransform::new(
                world_to_packet.point_transform * *to_world,
                world_to_packet.point_transform.matrix3,
                to_world.translation,
                world_to_packet.rounding_error(),
            ),
            None => world_to_packet,
        };
    }

    #[inline(always)]
    fn get_active_mask<F: Lanes, Q: Query>(&self, depth: f32, _: &HitBuffer) -> ActiveMask {
        // Any-hit rays terminate but never shorten, so their far planes are constant.
        if Q::IS_ANY_HIT {
            self.active_blocks
        } else {
            mask_greater_than::<F>(&self.block_bounds.max[2], depth)
        }
    }

    #[inline(always)]
    fn intersect_node<F: Lanes, Q: Query, L>(
        &self,
        node: &Bvh16Node,
        active: ActiveMask,
        hits: &HitBuffer,
        writer: StackWriter<L>,
    ) {
        let mut child_bounds = Aabb16::default();
        let mut slot_mask = 0;
        for offset in vectors::<F>(0..WIDTH) {
            let center = load::<F>(&node.center, offset).transformed(&self.object_to_packet.point_transform);
            let half_extent = load::<F>(&node.half_extent, offset)
                .transformed(&self.object_to_packet.half_extent_transform);
            slot_mask |=
                self.project_bounds(SimdAabb::from_center(center, half_extent), &mut child_bounds, offset);
        }
        writer.push_children::<F>(
            slot_mask & node.child_mask::<F>(),
            &child_bounds.min[2],
            #[inline(always)]
            |slot| {
                let bounds = child_bounds.broadcast(slot);
                let mut blocks = active & self.block_bounds.find_overlaps::<F>(bounds);
                if Q::IS_ANY_HIT {
                    for block in iter_set_bits(blocks & self.sparse_blocks) {
                        blocks ^= u32::from(!self.intersects_any_ray::<F>(block, bounds, hits)) << block;
                    }
                }
                blocks
            },
        );
    }

    #[inline(always)]
    fn intersect_triangles<F: Lanes, Q: Query>(
        &mut self,
        leaf: &TriangleLeaf,
        instance: &MeshInstance,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
    ) {
        let changed_blocks = self.intersect_triangle_leaf::<F, Q>(leaf, instance, active, context);
        if changed_blocks != 0 {
            self.update_blocks::<F, Q>(changed_blocks, context.hits);
        }
    }

    #[inline(always)]
    fn intersect_spheres<F: Lanes, Q: Query>(
        &mut self,
        leaf: &SphereLeaf,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
    ) {
        let changed_blocks = self.intersect_sphere_leaf::<F, Q>(leaf, active, context);
        if changed_blocks != 0 {
            self.update_blocks::<F, Q>(changed_blocks, context.hits);
        }
    }

    #[inline(always)]
    fn intersect_csg<F: Lanes, Q: Query>(
        &mut self,
        instance: &CsgInstance,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
        evaluator: &mut CsgEvaluator,
    ) {
        for block in iter_set_bits(active) {
            for offset in block_vectors::<F>(block) {
                instance.intersect::<F>(offset, context.rays, context.hits, evaluator);
            }
        }
        self.update_blocks::<F, Q>(active, context.hits);
    }

    #[inline(always)]
    fn contains_ray(&self, active: ActiveMask, ray_index: usize) -> bool {
        active >> (ray_index / BLOCK_RAYS) & 1 != 0
    }
}
