//! Surface voxelisation of solids, by recursive subdivision of the cell ranges that the surface may
//! intersect.

use glam::{DAffine3, DVec3, IVec3, Vec3};
use rayon::prelude::*;
use renderbench_model::{Solid, compute_scale_range};
use renderbench_render::rays::vectors;
use renderbench_simd::{Lanes, ScalarF64, Triple, dispatch};

use super::atomic_grid::VoxelMaterial;
use super::voxelizer::Voxelizer;
use crate::cell_range::{CellRange, bisect_range};
use crate::field::{CsgField, DistanceQueryBatch, PRUNING_SPHERE_COUNT, collect_relevant_children};
use crate::shapes::distance;

/// The maximum distance from a cell centre at which the thin-feature test evaluates the SDF, in cells.
const THIN_TEST_RADIUS: f32 = 1.6;
/// The finite-difference step, in cells.
const GRADIENT_STEP: f32 = 0.05;

/// Above this thickness in cells, the `f32` error of a primitive's SDF is a visible fraction of a cell.
const MAX_F32_THICKNESS: f64 = 1e4;

/// Splits `range` into [`PRUNING_SPHERE_COUNT`] subranges. If it has too few cells, some subranges repeat.
fn subdivide_range(range: CellRange) -> [CellRange; PRUNING_SPHERE_COUNT] {
    let mut subranges = [range; PRUNING_SPHERE_COUNT];
    for count in (0..PRUNING_SPHERE_COUNT.ilog2()).map(|level| 1 << level) {
        for (index, subrange) in (0..count).zip(subranges) {
            [subranges[index], subranges[index + count]] =
                if subrange[0] == subrange[1] { [subrange; 2] } else { bisect_range(subrange) };
        }
    }
    subranges
}

impl Voxelizer<'_> {
    pub(super) fn voxelize_solid(&self, solid: &Solid) {
        let bounds = solid.bounds(&self.to_lattice);
        let last = self.grid.layout.size.as_ivec3() - 1;
        if !bounds.is_empty() {
            let range = [bounds.min.floor(), bounds.max.ceil()]
                .map(|corner| corner.as_ivec3().clamp(IVec3::ZERO, last));
            let min_scale = compute_scale_range(&self.to_lattice.matrix3).0;
            let thickness = solid.bounds(&DAffine3::IDENTITY).size().min_element() * min_scale;
            if let Solid::Primitive { primitive, rounding, slot } = *solid
                && (MAX_F32_THICKNESS..f64::INFINITY).contains(&thickness)
            {
                let primitive = primitive.map(ScalarF64);
                let to_local = self.to_lattice.inverse();
                let get_distance = |point: DVec3| {
                    (distance(primitive, to_local.transform_point3(point).into()).0 - rounding) * min_scale
                };
                let voxel = VoxelMaterial { material: self.part.materials[slot as usize], color: None };
                return self.fill_shell_f64(&get_distance, range, voxel);
            }
            let field = CsgField::new(solid, &self.to_lattice);
            self.voxelize_range(&field, field.all_children(), range);
        }
    }

    /// Fills the cells of `range` whose centres are at most one cell inside the surface of a thick solid.
    fn fill_shell_f64(&self, get_distance: &impl Fn(DVec3) -> f64, range: CellRange, voxel: VoxelMaterial) {
        let [first, last] = range.map(|cell| cell.as_dvec3());
        let radius = first.distance(last) / 2.0;
        if !(-radius - 1.0..=radius).contains(&get_distance(first.midpoint(last))) {
            return;
        }
        if first == last {
            return self.fill(range[0], voxel);
        }
        bisect_range(range)
            .into_iter()
            .for_each(|subrange| self.fill_shell_f64(get_distance, subrange, voxel));
    }

    fn voxelize_range(&self, field: &CsgField, children: &[u32], range: CellRange) {
        let subranges = subdivide_range(range);
        let mut batch = DistanceQueryBatch::default();
        let mut relevance_masks = Vec::new();
        let radii = subranges.map(|[first, last]| (last - first).as_vec3().length() / 2.0);
        for (index, [first, last]) in subranges.into_iter().enumerate() {
            batch.points.set(index, Triple::<f32>::splat((first + last).as_vec3() / 2.0));
        }
        let pruning_radii = radii.map(|radius| radius + THIN_TEST_RADIUS);
        dispatch!(self.simd, F => {
            field.prune_far_children::<F>(children, &pruning_radii, &mut batch, &mut relevance_masks)
        });
        let distances: [f32; PRUNING_SPHERE_COUNT] = std::array::from_fn(|index| batch.distances.0[index]);
        // Transmissive solids are filled completely, because a cavity would be visible.
        let is_transmissive = |&material: &u32| self.world.materials()[material as usize].transmit > 0.0;
        let fill_depth = if self.part.materials.iter().any(is_transmissive) { f32::INFINITY } else { 1.0 };
        let candidates = (0..PRUNING_SPHERE_COUNT)
            .filter(|&index| (-radii[index] - fill_depth..=radii[index] + 1.0).contains(&distances[index]));
        let (cells, larger_ranges): (Vec<_>, Vec<_>) = candidates.partition(|&index| radii[index] == 0.0);

        if cells.iter().any(|&index| (0.0..=0.5).contains(&distances[index])) {
            dispatch!(self.simd, F => evaluate_behind_surface::<F>(field, children, &mut batch));
        }
        for index in cells {
            let is_thin = distances[index] <= 0.5 && batch.distances.0[index] > 0.0;
            if distances[index] <= 0.0 || is_thin {
                self.fill(subranges[index][0], self.evaluate_material(field, children, subranges[index][0]));
            }
        }
        larger_ranges.into_par_iter().for_each(|index| {
            self.voxelize_range(
                field,
                collect_relevant_children(children, &relevance_masks, 1 << index, &mut Vec::new()),
                subranges[index],
            );
        });
    }

    /// Returns the material with the greatest blend weight at `cell`, with the blended colour.
    fn evaluate_material(&self, field: &CsgField, children: &[u32], cell: IVec3) -> VoxelMaterial {
        let get_voxel =
            |slot: u32| VoxelMaterial { material: self.part.materials[slot as usize], color: None };
        field.blend_materials(children, Triple::<f32>::splat(cell.as_vec3()), get_voxel, |a, b, weight| {
            let get_color = |voxel: VoxelMaterial| {
                voxel.color.unwrap_or(self.world.materials()[voxel.material as usize].color.as_vec3())
            };
            let dominant = if weight < 0.5 { a } else { b };
            if weight.fract() == 0.0 {
                dominant
            } else {
                VoxelMaterial { color: Some(get_color(a).lerp(get_color(b), weight)), ..dominant }
            }
        })
    }
}

/// Replaces each distance in `batch` with the distance one cell behind the surface if the surface is within
/// half a cell, and with 0 otherwise. A positive result marks a feature so thin that it may contain no cell
/// centre.
#[inline(always)]
fn evaluate_behind_surface<F: Lanes>(field: &CsgField, children: &[u32], batch: &mut DistanceQueryBatch) {
    for offset in vectors::<F>(0..PRUNING_SPHERE_COUNT) {
        let (center, distance) = (batch.points.get::<F>(offset), batch.distances.get::<F>(offset));
        let mut gradient = [distance; 3];
        for (component, axis) in gradient.iter_mut().zip(Vec3::AXES) {
            batch.points.set(offset, center + Triple::splat(axis * GRADIENT_STEP));
            field.evaluate_batch::<F>(children, &[offset], batch);
            *component = (batch.distances.get::<F>(offset) - distance) * GRADIENT_STEP.recip();
        }
        let gradient = Triple::from(gradient);
        let surface_distance = distance / gradient.length().clamp_away_from_zero();
        let is_near = surface_distance.le(F::splat(0.5));
        batch.points.set(offset, center.along(gradient.unit(), -(surface_distance + 1.0).only(is_near)));
        field.evaluate_batch::<F>(children, &[offset], batch);
        batch.distances.set_where(offset, !is_near, F::zero());
    }
}
