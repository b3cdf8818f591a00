//! Masked minimum and maximum reductions.

use glam::Vec3;

use crate::traits::Lanes;
use crate::triple::Triple;

/// The running minimum and maximum of each lane. It is empty, with `min` above `max`, until a lane is included.
#[derive(Clone, Copy)]
pub struct MaskedRange<F> {
    min: F,
    max: F,
}

impl<F: Lanes> MaskedRange<F> {
    /// Creates an empty range.
    #[inline(always)]
    pub fn empty() -> Self {
        Self { min: F::infinity(), max: -F::infinity() }
    }

    /// Extends the lanes in `mask` to include the interval from `min` to `max`.
    #[inline(always)]
    pub fn include(&mut self, mask: F::Mask, min: F, max: F) {
        self.min = self.min.min(F::select(mask, min, F::infinity()));
        self.max = self.max.max(F::select(mask, max, -F::infinity()));
    }

    /// Returns the minimum and maximum over all lanes.
    #[inline(always)]
    pub fn reduce(self) -> [f32; 2] {
        [self.min.reduce_min(), self.max.reduce_max()]
    }
}

/// A [`MaskedRange`] for each axis: a running AABB.
#[derive(Clone, Copy)]
pub struct MaskedAabb<F>([MaskedRange<F>; 3]);

impl<F: Lanes> MaskedAabb<F> {
    /// Creates an empty AABB.
    #[inline(always)]
    pub fn empty() -> Self {
        Self([MaskedRange::empty(); 3])
    }

    /// Extends the lanes in `mask` to include the AABB from `min` to `max`.
    #[inline(always)]
    pub fn include(&mut self, mask: F::Mask, min: Triple<F>, max: Triple<F>) {
        self.0[0].include(mask, min.x, max.x);
        self.0[1].include(mask, min.y, max.y);
        self.0[2].include(mask, min.z, max.z);
    }

    /// Returns the minimum and maximum corners over all lanes.
    #[inline(always)]
    pub fn reduce(self) -> [Vec3; 2] {
        let [x, y, z] = [self.0[0].reduce(), self.0[1].reduce(), self.0[2].reduce()];
        [Vec3::new(x[0], y[0], z[0]), Vec3::new(x[1], y[1], z[1])]
    }
}
