//! The interface to the shared integrator.

use renderbench_render::Counters;
use renderbench_render::debug::TraversalEvent;
use renderbench_render::rays::{HitRecorder, RAYS, RayMask, RayPacket, Tracer, vectors};
use renderbench_simd::{Lanes, Mask};

use crate::acceleration::AccelerationStructure;
use crate::debug::record_traversal_events;
use crate::intersect::QueryScratch;

impl Tracer for AccelerationStructure {
    type Scratch = QueryScratch;

    fn intersect_closest<F: Lanes>(
        &self,
        rays: &RayPacket,
        recorder: &mut HitRecorder,
        scratch: &mut QueryScratch,
    ) {
        let hits = self.find_closest_hits::<F>(rays, scratch);
        if self.has_instance_ids {
            recorder.record_packet::<F>(
                #[inline(always)]
                |offset| {
                    let mask = hits.get_hit_mask::<F>(rays, offset);
                    if mask.any() { Some(self.resolve_surface(offset, mask, rays, hits)) } else { None }
                },
            );
        } else {
            recorder.record_packet::<F>(
                #[inline(always)]
                |offset| {
                    let mask = hits.get_hit_mask::<F>(rays, offset);
                    if mask.any() { Some(hits.get(offset).to_surface_hit(rays, offset, mask)) } else { None }
                },
            );
        }
    }

    #[inline(always)]
    fn test_occlusion<F: Lanes>(&self, rays: &RayPacket, occluded: &mut RayMask, scratch: &mut QueryScratch) {
        let hits = if self.accelerations.use_any_hit {
            self.find_any_hits::<F>(rays, scratch)
        } else {
            self.find_closest_hits::<F>(rays, scratch)
        };
        for offset in vectors::<F>(0..RAYS) {
            occluded.set::<F>(offset, hits.get_hit_mask::<F>(rays, offset));
        }
    }

    fn record_traversal(
        &self,
        rays: &RayPacket,
        ray_index: usize,
        _: &mut HitRecorder,
    ) -> Option<Vec<TraversalEvent>> {
        Some(record_traversal_events(self, rays, ray_index))
    }

    fn take_counts(scratch: &mut QueryScratch, counters: &mut Counters) {
        let stack = &mut scratch.traversal.stack;
        counters.add("nodes_opened", std::mem::take(&mut stack.node_visits));
        counters.add("leaves_met", std::mem::take(&mut stack.leaf_visits));
    }
}
