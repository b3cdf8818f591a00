//! Implicit instancing: the copies on a lattice are indexed, not stored.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DMat3, DVec3, I64Vec3, IVec3, Mat3A, UVec3, Vec3};
use renderbench_model::{Aabb64, InstanceGrid};

use crate::aabb::CenteredAabb;

/// The translations `basis * index` for every index in an inclusive range. Index zero, the base copy, is the one
/// nearest to the world's origin, for precision.
#[derive(Clone, Copy)]
pub struct Lattice {
    pub basis: Mat3A,
    pub min_index: IVec3,
    pub max_index: IVec3,
}

impl Lattice {
    /// Returns the AABB of all copies of `aabb`.
    pub fn repeat_aabb(&self, aabb: CenteredAabb) -> CenteredAabb {
        let [min, max] = [self.min_index, self.max_index].map(|index| index.as_vec3() / 2.0);
        let translation = self.basis * (min + max);
        let expansion = self.basis.abs() * (max - min);
        CenteredAabb {
            center: aabb.center + translation,
            half_extent: aabb.half_extent + expansion + 1e-6 * (translation.abs() + expansion),
        }
    }

    /// Returns the bounds of all copies of `bounds`.
    pub fn repeat_bounds(&self, bounds: Aabb64) -> Aabb64 {
        if !bounds.is_finite() {
            return bounds;
        }
        let CenteredAabb { center, half_extent } = self.repeat_aabb(CenteredAabb::from_bounds(bounds));
        Aabb64::from_half_extent(half_extent.as_dvec3()).translated(center.as_dvec3())
    }

    pub fn list_translations(&self) -> Vec<Vec3> {
        let counts = self.max_index - self.min_index + 1;
        let get_index =
            |copy: i32| self.min_index + copy / IVec3::new(1, counts.x, counts.x * counts.y) % counts;
        (0..counts.element_product()).map(|copy| self.basis * get_index(copy).as_vec3()).collect()
    }

    /// The length of each basis vector, or zero along an axis with one copy.
    pub fn spacing(&self) -> Vec3 {
        let lengths = Vec3::from([0, 1, 2].map(|axis| self.basis.col(axis).length()));
        lengths * (self.max_index - self.min_index).signum().as_vec3()
    }

    /// Bisects the longest axis and orders the halves along `direction`. Returns `None` for a single copy.
    pub fn split(&self, direction: Vec3) -> Option<[Self; 2]> {
        let axis = (self.spacing() * (self.max_index - self.min_index).as_vec3()).max_position();
        let [mut lower, mut upper] = [*self; 2];
        lower.max_index[axis] = (self.min_index[axis] + self.max_index[axis]) >> 1;
        upper.min_index[axis] = lower.max_index[axis] + 1;
        let is_positive = self.basis.col(axis).dot(direction.into()) >= 0.0;
        (self.min_index != self.max_index).then_some(if is_positive {
            [lower, upper]
        } else {
            [upper, lower]
        })
    }

    /// Returns the translation of the copy whose cell contains `point`, given relative to the base copy's centre.
    pub fn find_nearest_translation(&self, point: Vec3) -> Vec3 {
        self.basis
            * (self.basis.inverse() * point).round().clamp(self.min_index.as_vec3(), self.max_index.as_vec3())
    }

    /// Whether `local_aabb` fits in one lattice cell, as domain repetition requires.
    pub fn fits_cell(&self, local_aabb: CenteredAabb, to_local: Mat3A) -> bool {
        let size_in_cells = (to_local * self.basis).inverse().abs() * (local_aabb.half_extent * 2.0);
        (size_in_cells.cmple(Vec3::splat(1.001)) | self.min_index.cmpeq(self.max_index)).all()
    }
}

/// Interns lattices, so that nearby parts with equal instance grids share one [`Lattice`].
#[derive(Default)]
pub struct LatticeCache {
    /// The position of the first part with each instance grid.
    anchors: HashMap<GridKey, DVec3>,
    /// Keyed also by the quantized position relative to the anchor.
    lattices: HashMap<(GridKey, I64Vec3), (Arc<Lattice>, DVec3)>,
}

/// The bits of the basis, and the counts.
type GridKey = ([u64; 9], UVec3);

impl LatticeCache {
    /// Returns the lattice of a part whose first copy is at `position`, and the translation from `position` to the
    /// base copy.
    pub fn get_or_insert(&mut self, grid: InstanceGrid, position: DVec3) -> (Arc<Lattice>, DVec3) {
        let basis = DMat3::from_cols_array_2d(&grid.steps.map(Into::into));
        let key = (basis.to_cols_array().map(f64::to_bits), grid.counts);
        let bucket_size = 2.0 * grid.steps.map(DVec3::length).into_iter().fold(0.0, f64::max);
        let bucket =
            ((position - *self.anchors.entry(key).or_insert(position)) / bucket_size).round().as_i64vec3();
        let entry = self.lattices.entry((key, bucket)).or_insert_with(|| {
            let last = grid.counts - 1;
            let base_index = (basis.inverse() * -position).round().as_uvec3().min(last).as_ivec3();
            let lattice = Lattice {
                basis: basis.as_mat3().into(),
                min_index: -base_index,
                max_index: last.as_ivec3() - base_index,
            };
            (Arc::new(lattice), basis * base_index.as_dvec3())
        });
        entry.clone()
    }
}
