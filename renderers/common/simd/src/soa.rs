//! Aligned structure-of-arrays (SoA) storage, accessed one SIMD vector at a time.
//!
//! A vector is addressed by `offset`, the index of its first lane, which is a multiple of [`Lanes::LEN`].

use glam::Vec3;

use crate::traits::{Lanes, SimdInt};
use crate::triple::Triple;

/// The default length of an SoA array: one element for each ray of a packet.
pub const SOA_LEN: usize = 256;

/// An array of `N` floats, where `N` is a power of two.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct SoaF32<const N: usize = SOA_LEN>(pub [f32; N]);

impl<const N: usize> Default for SoaF32<N> {
    fn default() -> Self {
        Self([0.0; N])
    }
}

impl<const N: usize> SoaF32<N> {
    /// Loads the vector at `offset`.
    #[inline(always)]
    pub fn get<F: Lanes>(&self, offset: usize) -> F {
        // The bit mask leaves valid offsets unchanged and removes the bounds check.
        F::load(&self.0[offset & (N - F::LEN)..])
    }

    /// Stores the vector at `offset`.
    #[inline(always)]
    pub fn set<F: Lanes>(&mut self, offset: usize, value: F) {
        value.store(&mut self.0[offset & (N - F::LEN)..]);
    }

    /// Stores the lanes of `value` that are set in `mask`.
    #[inline(always)]
    pub fn set_where<F: Lanes>(&mut self, offset: usize, mask: F::Mask, value: F) {
        value.store_where(mask, &mut self.0[offset & (N - F::LEN)..]);
    }

    /// Loads the vector at `offset` as integers.
    #[inline(always)]
    pub fn get_int<F: Lanes>(&self, offset: usize) -> F::Int {
        self.get::<F>(offset).bits()
    }

    /// Stores the integer lanes of `value` that are set in `mask`.
    #[inline(always)]
    pub fn set_int_where<F: Lanes>(&mut self, offset: usize, mask: F::Mask, value: F::Int) {
        self.set_where::<F>(offset, mask, value.float_from_bits());
    }

    /// Loads element `index` into every lane.
    #[inline(always)]
    pub fn broadcast<F: Lanes>(&self, index: usize) -> F {
        F::splat(self.0[index % N])
    }

    /// Sets every element to `value`.
    #[inline(always)]
    pub fn fill(&mut self, value: f32) {
        self.0.fill(value);
    }
}

/// `N` points, directions or colours, with one array per component.
#[derive(Clone, Copy, Debug, Default)]
pub struct SoaVec3<const N: usize = SOA_LEN>(pub [SoaF32<N>; 3]);

impl<const N: usize> SoaVec3<N> {
    /// Loads the vectors at `offset`.
    #[inline(always)]
    pub fn get<F: Lanes>(&self, offset: usize) -> Triple<F> {
        Triple::new(self.0[0].get(offset), self.0[1].get(offset), self.0[2].get(offset))
    }

    /// Loads element `index` into every lane.
    #[inline(always)]
    pub fn broadcast<F: Lanes>(&self, index: usize) -> Triple<F> {
        Triple::new(self.0[0].broadcast(index), self.0[1].broadcast(index), self.0[2].broadcast(index))
    }

    /// Stores the vectors at `offset`.
    #[inline(always)]
    pub fn set<F: Lanes>(&mut self, offset: usize, value: Triple<F>) {
        self.0[0].set(offset, value.x);
        self.0[1].set(offset, value.y);
        self.0[2].set(offset, value.z);
    }

    /// Stores the lanes of `value` that are set in `mask`.
    #[inline(always)]
    pub fn set_where<F: Lanes>(&mut self, offset: usize, mask: F::Mask, value: Triple<F>) {
        self.0[0].set_where(offset, mask, value.x);
        self.0[1].set_where(offset, mask, value.y);
        self.0[2].set_where(offset, mask, value.z);
    }

    /// Sets every element to `value`.
    #[inline(always)]
    pub fn fill(&mut self, value: Vec3) {
        for (component, value) in self.0.iter_mut().zip(value.to_array()) {
            component.fill(value);
        }
    }
}
