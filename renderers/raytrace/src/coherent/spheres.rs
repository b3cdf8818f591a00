//! Intersects a frustum packet with a leaf of spheres.

use glam::Mat3A;
use renderbench_bvh::WIDTH;
use renderbench_render::rays::{block_vectors, vectors};
use renderbench_simd::{Lanes, Triple, iter_set_bits};

use super::packet::{Candidate, FrustumPacket};
use crate::aabb::{Aabb16, SimdAabb};
use crate::query::{Query, QueryContext};
use crate::soa::load;
use crate::sphere::SphereLeaf;
use crate::traversal::ActiveMask;

impl FrustumPacket {
    /// Updates the hits of the `active` blocks, and returns the blocks whose hits may have changed.
    #[inline(always)]
    pub(super) fn intersect_sphere_leaf<F: Lanes, Q: Query>(
        &mut self,
        leaf: &SphereLeaf,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
    ) -> ActiveMask {
        let mut bounds = Aabb16::default();
        let mut slot_mask = 0;
        // The half extent of a transformed unit sphere is the length of each row of the matrix.
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = self.object_to_packet.point_transform.matrix3;
        let unit_half_extent = Triple::<F>::splat(x * x + y * y + z * z).map(
            #[inline(always)]
            |length_squared| length_squared.sqrt(),
        );
        for offset in vectors::<F>(0..WIDTH) {
            let center = load::<F>(&leaf.center, offset).transformed(&self.object_to_packet.point_transform);
            let half_extent = Triple::splat(self.object_to_packet.rounding_error())
                .along(unit_half_extent, F::load(&leaf.radius[offset..]));
            slot_mask |= self.project_bounds(SimdAabb::from_center(center, half_extent), &mut bounds, offset);
        }
        let candidates = self.find_candidates::<F>(&bounds, slot_mask & leaf.occupied_mask::<F>(), active);
        let mut changed_blocks = 0;
        for &Candidate { slot, blocks } in candidates.as_slice() {
            let sphere = leaf.broadcast::<F>(slot as usize);
            if Q::IS_ANY_HIT {
                for block in iter_set_bits(blocks) {
                    for offset in block_vectors::<F>(block) {
                        sphere.intersect(offset, context);
                    }
                }
            } else {
                changed_blocks |= self.sphere_hits.intersect_closest(&sphere, blocks, context);
            }
        }
        if Q::IS_ANY_HIT { candidates.blocks } else { changed_blocks }
    }
}
