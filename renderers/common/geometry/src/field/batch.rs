//! Inputs, outputs and scratch memory of batched SDF queries.

use renderbench_simd::{SoaF32, SoaVec3};

/// The number of bounding spheres in one pruning query.
pub const PRUNING_SPHERE_COUNT: usize = 16;

/// A batch of SDF query points and their results.
#[derive(Default)]
pub struct DistanceQueryBatch {
    /// The query points.
    pub points: SoaVec3,
    /// Their signed distances.
    pub distances: SoaF32,
    /// Scratch arrays for nested groups and Mandelbulb orbits.
    pub(super) arrays: Vec<SoaF32>,
    pub(super) active_offsets: Vec<usize>,
    /// Per child, its distance at each sphere centre of the last pruning query.
    pub(super) child_distances: Vec<SoaF32<PRUNING_SPHERE_COUNT>>,
    /// Per child, a mask of the spheres in which it dominates all preceding children.
    pub(super) dominance_masks: Vec<u16>,
}

/// Borrowed scratch memory.
pub(super) struct Scratch<'a> {
    pub(super) arrays: &'a mut [SoaF32],
    pub(super) active_offsets: &'a mut Vec<usize>,
}

impl Scratch<'_> {
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Scratch<'_> {
        Scratch { arrays: self.arrays, active_offsets: self.active_offsets }
    }
}

impl DistanceQueryBatch {
    /// Borrows the points, the distances and at least `count` scratch arrays.
    #[inline]
    pub(super) fn split(&mut self, count: usize) -> (&SoaVec3, &mut SoaF32, Scratch<'_>) {
        if self.arrays.len() < count {
            self.arrays.resize_with(count, SoaF32::default);
        }
        (
            &self.points,
            &mut self.distances,
            Scratch { arrays: &mut self.arrays, active_offsets: &mut self.active_offsets },
        )
    }
}
