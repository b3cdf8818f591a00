//! Lipschitz pruning of the children of a CSG root.
//!
//! Every distance function is 1-Lipschitz, so its value at a sphere's centre bounds it throughout the sphere.
//! [`CsgField::prune_far_children`] removes the children that affect no distance in a sphere, and
//! [`CsgField::prune_near_surface`] also those that affect none near the surface. Any superset of the
//! remaining children is also valid.

use renderbench_render::rays::vectors;
use renderbench_simd::{Lanes, Mask, Simd, SoaF32, dispatch};

use super::batch::{DistanceQueryBatch, PRUNING_SPHERE_COUNT, Scratch};
use super::csg::{CsgField, FAR};

/// The accuracy that [`CsgField::prune_near_surface`] must preserve.
#[derive(Clone, Copy, Debug)]
pub struct PruningTolerance {
    /// Only distances below this are preserved.
    pub max_distance: f32,
    /// The maximum change in those distances per pruned child.
    pub max_error: f32,
}

impl PruningTolerance {
    /// Returns the distance beyond `max_distance` from which a child changes the smooth union by less than
    /// `max_error`, regardless of the other children.
    ///
    /// A child at distance v lowers the running union s by (blend - v + s)² / (4 blend). Each later child
    /// scales that change by a weight σ and lowers the union by (1 - σ)² blend, so the total factor at the
    /// surface is at most e^(-2.45 s / blend). The product is below 0.27 blend e^(-2.45 v / blend). For v ≥
    /// 1.75 blend, the normal also changes by less than 0.01.
    #[inline]
    fn compute_influence_radius(self, blend: f32) -> f32 {
        ((0.27 * blend / self.max_error).ln() / 2.45).max(1.75) * blend
    }
}

impl CsgField {
    /// Evaluates `children` at the first [`PRUNING_SPHERE_COUNT`] points of `batch`, which are the centres of
    /// spheres with `radii`. Sets bit i of a child's entry in `relevance_masks` if it may affect the field in
    /// sphere i.
    #[inline(always)]
    pub fn prune_far_children<F: Lanes>(
        &self,
        children: &[u32],
        radii: &[f32; PRUNING_SPHERE_COUNT],
        batch: &mut DistanceQueryBatch,
        relevance_masks: &mut Vec<u16>,
    ) {
        self.compute_relevance_masks(Simd::of::<F>(), children, radii, batch, relevance_masks);
    }

    fn compute_relevance_masks(
        &self,
        simd: Simd,
        children: &[u32],
        radii: &[f32; PRUNING_SPHERE_COUNT],
        batch: &mut DistanceQueryBatch,
        relevance_masks: &mut Vec<u16>,
    ) {
        dispatch!(simd, F => self.classify_children::<F>(children, radii, batch, relevance_masks));
        let mut dominated = 0;
        for (relevance, dominance) in relevance_masks.iter_mut().zip(&batch.dominance_masks).rev() {
            *relevance &= !dominated;
            dominated |= dominance;
        }
    }

    /// Records the spheres in which each child may affect the running union, and those in which it dominates
    /// it.
    #[inline(always)]
    fn classify_children<F: Lanes>(
        &self,
        children: &[u32],
        radii: &[f32; PRUNING_SPHERE_COUNT],
        batch: &mut DistanceQueryBatch,
        relevance_masks: &mut Vec<u16>,
    ) {
        batch.split(self.scratch_array_count);
        let DistanceQueryBatch {
            points,
            distances,
            arrays,
            active_offsets,
            child_distances,
            dominance_masks,
        } = batch;
        child_distances.resize_with(child_distances.len().max(children.len()), SoaF32::default);
        for bits in [&mut *relevance_masks, &mut *dominance_masks] {
            bits.clear();
            bits.resize(children.len(), 0);
        }
        for offset in vectors::<F>(0..PRUNING_SPHERE_COUNT) {
            let mut accumulated = F::splat(FAR);
            let margin = F::load(&radii[offset..]) * 2.0 + self.root.blend;
            let outputs =
                relevance_masks.iter_mut().zip(dominance_masks.iter_mut()).zip(child_distances.iter_mut());
            for (&child, ((relevance, dominance), center_distances)) in children.iter().zip(outputs) {
                let distance: F = self.root.children[child as usize].evaluate(
                    offset,
                    points,
                    Scratch { arrays, active_offsets },
                );
                center_distances.set(offset, distance);
                *relevance |= (distance.lt(accumulated + margin).bits() << offset) as u16;
                *dominance |= (accumulated.ge(distance + margin).bits() << offset) as u16;
                accumulated = self.root.smooth_union(accumulated, distance);
            }
            distances.set(offset, accumulated * self.root.sign);
        }
    }

    /// Restricts the `relevance_masks` of the last [`Self::prune_far_children`] call to `sphere_mask`, and to
    /// the children that affect the surface in those spheres. The remaining children bound the distance to
    /// that part of the surface only.
    #[inline(always)]
    pub fn prune_near_surface<F: Lanes>(
        &self,
        (sphere_mask, radii): (u16, &[f32; PRUNING_SPHERE_COUNT]),
        tolerance: PruningTolerance,
        batch: &DistanceQueryBatch,
        relevance_masks: &mut [u16],
    ) {
        let blend = self.root.blend;
        let max_distance = tolerance.max_distance;
        let cutoff = F::splat(max_distance + tolerance.compute_influence_radius(blend));
        relevance_masks.iter_mut().for_each(|relevance| *relevance &= sphere_mask);
        for offset in vectors::<F>(0..PRUNING_SPHERE_COUNT) {
            // In reverse child order: the running union is relevant only where it is below `upper_bound`.
            let mut upper_bound = F::splat(max_distance);
            let radius = F::load(&radii[offset..]);
            let lane_mask = (F::Mask::splat(true).bits() << offset) as u16;
            for (relevance, center_distances) in relevance_masks.iter_mut().zip(&batch.child_distances).rev()
            {
                let distance = center_distances.get::<F>(offset);
                let excess = distance - radius - upper_bound;
                let is_relevant = F::Mask::from_bits(u32::from(*relevance) >> offset)
                    & excess.le(F::splat(blend))
                    & (distance - radius).le(cutoff);
                *relevance = *relevance & !lane_mask | (is_relevant.bits() << offset) as u16;
                if is_relevant.any() {
                    // The smooth minimum of c + x and c + y equals c if and only if √x + √y = √blend.
                    let sqrt_gap = -excess.max(F::zero()).sqrt() + blend.sqrt();
                    upper_bound = F::select(
                        is_relevant,
                        sqrt_gap.mul_add(sqrt_gap, upper_bound).min(distance + radius + blend),
                        upper_bound,
                    );
                }
            }
        }
    }
}

/// Returns the `children` whose entry in `relevance_masks` intersects `sphere_mask`, by branchless stream
/// compaction into `output`.
#[inline]
pub fn collect_relevant_children<'a>(
    children: &[u32],
    relevance_masks: &[u16],
    sphere_mask: u16,
    output: &'a mut Vec<u32>,
) -> &'a [u32] {
    let mut count = 0;
    output.resize(children.len(), 0);
    for (&child, relevance) in children.iter().zip(relevance_masks) {
        output[count] = child;
        count += usize::from(relevance & sphere_mask != 0);
    }
    &output[..count]
}

#[cfg(test)]
mod tests;
