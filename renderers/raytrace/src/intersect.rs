//! Intersects a tile of rays with the acceleration structure: the choice of packet type, and the two-level loop.

use renderbench_render::rays::{BLOCK_RAYS, RAYS, RayCoherence, RayPacket, vectors};
use renderbench_simd::{Lanes, prefetch};

use crate::acceleration::{AccelerationStructure, Object};
use crate::coherent::FrustumPacket;
use crate::csg::CsgEvaluator;
use crate::hit::HitBuffer;
use crate::incoherent::IncoherentPacket;
use crate::query::{AnyHit, AnyHitAlongDirection, ClosestHit, ClosestHitFromOrigin, Query, QueryContext};
use crate::soa::mask_greater_than;
use crate::traversal::{ActiveMask, Traversal, TraversalOptions, TraversalPacket, TraversalStack};

/// Per-thread memory that queries reuse.
#[derive(Default)]
pub struct QueryScratch {
    hits: HitBuffer,
    frustum_packet: FrustumPacket,
    incoherent_packet: IncoherentPacket,
    pub traversal: TraversalScratch,
}

/// The part of [`QueryScratch`] that both packet types use.
#[derive(Default)]
pub struct TraversalScratch {
    pub stack: TraversalStack,
    csg_evaluator: CsgEvaluator,
}

impl AccelerationStructure {
    /// The core loop: traverses the TLAS, and the BLAS of each object that `packet` may intersect.
    #[inline(always)]
    fn intersect_objects<F: Lanes, Q: Query>(
        &self,
        packet: &mut impl TraversalPacket,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
        TraversalScratch { stack, csg_evaluator }: &mut TraversalScratch,
    ) {
        let options = self.accelerations.traversal;
        // The root of a single BLAS makes the TLAS's AABB test redundant.
        let is_single_blas = matches!(self.objects[..], [Object::Mesh(_) | Object::Spheres(_)]);
        let tlas_options =
            TraversalOptions { use_hierarchy: options.use_hierarchy && !is_single_blas, ..options };
        let mut tlas = Traversal::new(&self.tlas, tlas_options, active, 0, stack);
        while let Some((&object_index, active)) = tlas.find_next_leaf::<F, Q>(packet, context.hits, stack) {
            match &self.objects[object_index as usize] {
                Object::Mesh(instance) => {
                    if instance.is_transformed {
                        packet.set_instance::<F>(Some(instance), context.rays);
                    }
                    let mut blas =
                        Traversal::new(&instance.blas.bvh, options, active, tlas.stack_top(), stack);
                    while let Some((leaf, active)) = blas.find_next_leaf::<F, Q>(packet, context.hits, stack)
                    {
                        prefetch(instance.blas.get_planes(leaf));
                        packet.intersect_triangles::<F, Q>(leaf, instance, active, context);
                    }
                    if instance.is_transformed {
                        packet.set_instance::<F>(None, context.rays);
                    }
                }
                Object::Spheres(bvh) => {
                    let mut blas = Traversal::new(bvh, options, active, tlas.stack_top(), stack);
                    while let Some((leaf, active)) = blas.find_next_leaf::<F, Q>(packet, context.hits, stack)
                    {
                        packet.intersect_spheres::<F, Q>(leaf, active, context);
                    }
                }
                Object::Csg(instance) => {
                    packet.intersect_csg::<F, Q>(instance, active, context, csg_evaluator)
                }
            }
        }
    }

    /// Finds the closest hit of each active ray.
    #[inline(always)]
    pub fn find_closest_hits<'a, F: Lanes>(
        &self,
        rays: &RayPacket,
        scratch: &'a mut QueryScratch,
    ) -> &'a HitBuffer {
        match rays.coherence {
            RayCoherence::CommonOrigin(origin) if F::LEN > 1 => {
                self.run_query::<F, _, _>(ClosestHitFromOrigin(origin), ClosestHit, rays, scratch)
            }
            _ => self.run_query::<F, _, _>(ClosestHit, ClosestHit, rays, scratch),
        }
        &scratch.hits
    }

    /// Sets `t` to 0 for each active ray that is occluded.
    #[inline(always)]
    pub fn find_any_hits<'a, F: Lanes>(
        &self,
        rays: &RayPacket,
        scratch: &'a mut QueryScratch,
    ) -> &'a HitBuffer {
        match rays.coherence {
            RayCoherence::CommonDirection(direction) if F::LEN > 1 => {
                self.run_query::<F, _, _>(AnyHitAlongDirection(direction), AnyHit, rays, scratch)
            }
            _ => self.run_query::<F, _, _>(AnyHit, AnyHit, rays, scratch),
        }
        &scratch.hits
    }

    /// `general_query` is `query` without its common origin or direction.
    #[inline(always)]
    fn run_query<F: Lanes, Q: Query, G: Query>(
        &self,
        query: Q,
        general_query: G,
        rays: &RayPacket,
        scratch: &mut QueryScratch,
    ) {
        if !self.trace_coherent::<F, Q>(query, rays, scratch) {
            self.trace_incoherent::<F, G>(general_query, rays, scratch);
        }
    }

    /// Initialises the hits and intersects the unbounded geometry, then traverses the TLAS with a frustum packet.
    /// Returns `false` if the rays are too incoherent for that last step.
    fn trace_coherent<F: Lanes, Q: Query>(
        &self,
        query: Q,
        rays: &RayPacket,
        scratch: &mut QueryScratch,
    ) -> bool {
        let QueryScratch { hits, frustum_packet: packet, traversal, .. } = scratch;
        F::vectorized(
            #[inline(always)]
            || {
                hits.t = rays.t_max;
                hits.is_any_hit = Q::IS_ANY_HIT;
                let context = &mut QueryContext { query, rays, hits };
                for (index, plane) in self.planes.iter().enumerate() {
                    plane.intersect::<F, Q>(context, index == 0);
                }
                for ground in &self.ground_spheres {
                    ground.intersect::<F, Q>(context);
                }
                for solid in &self.unbounded_solids {
                    for offset in vectors::<F>(0..RAYS) {
                        solid.intersect::<F>(offset, rays, context.hits, &mut traversal.csg_evaluator);
                    }
                }
                if self.objects.is_empty() {
                    return true;
                }
                if !self.accelerations.use_frustum_packets || rays.coherence == RayCoherence::Incoherent {
                    return false;
                }
                let Some(active) = packet.load_rays::<F, Q>(context) else { return false };
                self.intersect_objects::<F, Q>(packet, active, context, traversal);
                true
            },
        )
    }

    /// Traverses the TLAS once per 4×4 block, or once per ray if incoherent packets are disabled.
    fn trace_incoherent<F: Lanes, Q: Query>(&self, query: Q, rays: &RayPacket, scratch: &mut QueryScratch) {
        let QueryScratch { hits, incoherent_packet: packet, traversal, .. } = scratch;
        F::vectorized(
            #[inline(always)]
            || {
                let context = &mut QueryContext { query, rays, hits };
                for block in 0..RAYS / BLOCK_RAYS {
                    let mut remaining = mask_greater_than::<F>(&context.hits.t.0[block * BLOCK_RAYS..], 0.0);
                    while remaining != 0 {
                        let active = if self.accelerations.use_incoherent_packets {
                            remaining
                        } else {
                            1 << remaining.trailing_zeros()
                        };
                        packet.load_rays::<F>(block, active, rays);
                        self.intersect_objects::<F, Q>(packet, active, context, traversal);
                        remaining ^= active;
                    }
                }
            },
        );
    }
}
