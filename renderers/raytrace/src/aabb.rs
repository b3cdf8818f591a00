//! Axis-aligned bounding boxes (AABBs) in SIMD form.

use renderbench_bvh::WIDTH;
use renderbench_render::rays::vectors;
use renderbench_simd::{Lanes, Mask, Triple};

use crate::soa::{Vec3x16, broadcast, load};

/// One AABB per lane.
#[derive(Clone, Copy)]
pub struct SimdAabb<F> {
    pub min: Triple<F>,
    pub max: Triple<F>,
}

impl<F: Lanes> SimdAabb<F> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self { min: Triple::from_scalar(f32::INFINITY), max: Triple::from_scalar(f32::NEG_INFINITY) }
    }

    #[inline(always)]
    pub fn from_center(center: Triple<F>, half_extent: Triple<F>) -> Self {
        Self { min: center - half_extent, max: center + half_extent }
    }

    #[inline(always)]
    pub fn size(self) -> Triple<F> {
        self.max - self.min
    }

    #[inline(always)]
    pub fn overlaps(self, other: Self) -> F::Mask {
        let min = self.min.max(other.min);
        let max = self.max.min(other.max);
        min.x.le(max.x) & min.y.le(max.y) & min.z.le(max.z)
    }
}

/// 16 AABBs in SoA layout.
#[derive(Default)]
#[repr(align(64))]
pub struct Aabb16 {
    pub min: Vec3x16,
    pub max: Vec3x16,
}

impl Aabb16 {
    #[inline(always)]
    pub fn load<F: Lanes>(&self, offset: usize) -> SimdAabb<F> {
        SimdAabb { min: load(&self.min, offset), max: load(&self.max, offset) }
    }

    #[inline(always)]
    pub fn broadcast<F: Lanes>(&self, slot: usize) -> SimdAabb<F> {
        SimdAabb { min: broadcast(&self.min, slot), max: broadcast(&self.max, slot) }
    }

    /// Returns the bit mask of the slots that overlap `other`, which is the same in every lane.
    #[inline(always)]
    pub fn find_overlaps<F: Lanes>(&self, other: SimdAabb<F>) -> u32 {
        let mut mask = 0;
        for offset in vectors::<F>(0..WIDTH) {
            mask |= self.load(offset).overlaps(other).bits() << offset;
        }
        mask
    }
}
