//! Domain repetition: each ray traverses the lattice by DDA and is translated from its cell to that of the base
//! copy, so a packet marches one instance together however many copies it covers.

use glam::Mat3A;
use renderbench_geometry::shapes::intersect_box;
use renderbench_model::Aabb64;
use renderbench_render::rays::RayPacket;
use renderbench_simd::{Lanes, Mask, SoaF32, SoaVec3, Triple};

use crate::aabb::CenteredAabb;
use crate::beams::{BeamMask, iter_offsets, to_beam_mask};
use crate::repetition::Lattice;

/// The cells of a lattice, centred on the copies of one instance.
pub struct RepetitionGrid {
    lattice: Lattice,
    /// The AABB of the base copy.
    aabb: CenteredAabb,
    inverse_basis: Mat3A,
}

impl RepetitionGrid {
    pub fn new(lattice: Lattice, bounds: Aabb64) -> Self {
        Self { lattice, aabb: CenteredAabb::from_bounds(bounds), inverse_basis: lattice.basis.inverse() }
    }

    #[inline(always)]
    fn to_index_space<F: Lanes>(&self, point: Triple<F>) -> Triple<F> {
        (point - Triple::splat(self.aabb.center)).turned(&self.inverse_basis)
    }

    #[inline(always)]
    fn clamp_index<F: Lanes>(&self, index: Triple<F>) -> Triple<F> {
        index
            .max(Triple::splat(self.lattice.min_index.as_vec3()))
            .min(Triple::splat(self.lattice.max_index.as_vec3()))
    }

    /// Returns the cell after `cell` on rays in index space, and the `t` of entry. Boundary cells extend to infinity.
    #[inline(always)]
    fn find_next_cell<F: Lanes>(
        &self,
        cell: Triple<F>,
        origin: Triple<F>,
        inverse_direction: Triple<F>,
    ) -> (Triple<F>, F) {
        let step = self.clamp_index(cell + Triple::from_scalar(1.0).copysign(inverse_direction)) - cell;
        let t_planes = (cell.along(step, F::splat(0.5)) - origin) * inverse_direction;
        let t_next = t_planes + (Triple::from_scalar(1.0) - step.abs()) * F::splat(f32::MAX);
        (cell + step * (-t_next).major_axis(), t_next.min_element())
    }
}

/// The DDA state of a packet.
#[derive(Default)]
pub struct DomainRepetition {
    /// The rays translated to the base copy. `t_max` is 0 for those that intersect no further copy.
    pub rays: RayPacket,
    /// The lattice index of the next cell to test.
    cell: SoaVec3,
    /// The `t` at which each ray exits the grid, or 0 once it has.
    t_exit: SoaF32,
}

impl DomainRepetition {
    /// Finds the first cell of each ray in `beams`.
    #[inline(always)]
    pub fn enter_grid<F: Lanes>(&mut self, grid: &RepetitionGrid, rays: &RayPacket, beams: BeamMask) {
        let CenteredAabb { center, half_extent } = grid.lattice.repeat_aabb(grid.aabb);
        for offset in iter_offsets::<F>(beams) {
            let origin = rays.origin.get::<F>(offset);
            let direction = rays.direction.get::<F>(offset);
            let interval =
                intersect_box(origin - Triple::splat(center), direction.recip(), Triple::splat(half_extent));
            let entry = origin.along(direction, interval.t_enter.max(F::zero()).only(interval.is_nonempty()));
            self.cell.set(
                offset,
                grid.clamp_index((grid.to_index_space(entry) + Triple::from_scalar(0.5)).floor()),
            );
            self.t_exit.set(offset, interval.t_exit.only(interval.is_nonempty()));
            self.rays.direction.set(offset, direction);
        }
    }

    /// Advances each ray to the next copy whose AABB it intersects before `t_max`. Returns the beams that found one.
    #[inline(always)]
    pub fn find_next_copy<F: Lanes>(
        &mut self,
        grid: &RepetitionGrid,
        rays: &RayPacket,
        t_max: &SoaF32,
        beams: BeamMask,
    ) -> BeamMask {
        let CenteredAabb { center, half_extent } = grid.aabb;
        let mut found_beams = 0;
        for offset in iter_offsets::<F>(beams) {
            let origin = rays.origin.get::<F>(offset);
            let direction = rays.direction.get::<F>(offset);
            let inverse_direction = direction.recip();
            let grid_origin = grid.to_index_space(origin);
            let grid_inverse_direction = direction.turned(&grid.inverse_basis).recip();
            let mut cell = self.cell.get::<F>(offset);
            let mut t_exit = self.t_exit.get::<F>(offset).min(t_max.get(offset));
            let mut active = t_exit.is_positive();
            let mut found = F::Mask::splat(false);
            let mut translated_origin = origin;
            while active.any() {
                let cell_origin = origin - cell.turned(&grid.lattice.basis);
                let interval = intersect_box(
                    cell_origin - Triple::splat(center),
                    inverse_direction,
                    Triple::splat(half_extent),
                );
                found = found | active & interval.t_enter.max(F::zero()).le(interval.t_exit);
                let (next_cell, t_next) = grid.find_next_cell(cell, grid_origin, grid_inverse_direction);
                translated_origin = Triple::select(active, cell_origin, translated_origin);
                cell = Triple::select(active, next_cell, cell);
                t_exit = t_exit.only(!active | t_next.lt(t_exit));
                active = active & !found & t_exit.is_positive();
            }
            self.cell.set(offset, cell);
            self.t_exit.set(offset, t_exit);
            self.rays.origin.set(offset, translated_origin);
            self.rays.t_max.set(offset, F::infinity().only(found));
            found_beams |= to_beam_mask::<F>(offset, found);
        }
        found_beams
    }
}
