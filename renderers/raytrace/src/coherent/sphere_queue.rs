//! Closest-hit sphere intersection in two passes: find the roots, then record the hits. The split shortens the
//! dependency chain of each loop, and the second pass skips the SIMD vectors without a hit.

use renderbench_render::rays::{BLOCK_RAYS, RAYS, block_vectors};
use renderbench_simd::{Lanes, Mask, SoaF32, iter_set_bits};

use crate::query::{Query, QueryContext};
use crate::sphere::SplatSphere;
use crate::traversal::ActiveMask;

/// The output of the first pass.
pub struct SphereHitQueue {
    /// Each ray's root relative to the midpoint of its chord; infinite if the ray misses or has a closer hit.
    t_from_midpoint: SoaF32,
    /// The offsets of the SIMD vectors with a hit.
    offsets: [u8; RAYS],
}

impl Default for SphereHitQueue {
    fn default() -> Self {
        Self { t_from_midpoint: SoaF32::default(), offsets: [0; RAYS] }
    }
}

impl SphereHitQueue {
    /// Updates the hits of `blocks`, and returns the blocks with a new hit.
    #[inline(always)]
    pub fn intersect_closest<F: Lanes, Q: Query>(
        &mut self,
        sphere: &SplatSphere<F>,
        blocks: ActiveMask,
        context: &mut QueryContext<Q>,
    ) -> ActiveMask {
        let mut count = 0;
        for block in iter_set_bits(blocks) {
            for offset in block_vectors::<F>(block) {
                let (t_from_midpoint, is_closer) =
                    sphere.compute_chord(offset, context).find_first_root(context.hits.t.get(offset));
                self.t_from_midpoint.set(offset, F::select(is_closer, t_from_midpoint, F::infinity()));
                self.offsets[count % RAYS] = offset as u8;
                count += usize::from(is_closer.any());
            }
        }
        let mut changed_blocks = 0;
        for offset in self.offsets[..count].iter().map(|&offset| usize::from(offset)) {
            let t_from_midpoint = self.t_from_midpoint.get::<F>(offset);
            sphere.record_hit(offset, t_from_midpoint.lt(F::infinity()), t_from_midpoint, context);
            changed_blocks |= 1 << (offset / BLOCK_RAYS);
        }
        changed_blocks
    }
}
