//! Surface voxelisation of parts, and of triangles in particular.

use glam::{DAffine3, DVec3, IVec3, Vec3};
use rayon::prelude::*;
use renderbench_model::{Aabb64, Geometry, Mesh, Part, Voxels, World};
use renderbench_simd::Simd;

use super::atomic_grid::{AtomicVoxelGrid, VoxelMaterial};
use super::grid::VoxelGrid;
use super::layout::Layout;
use crate::crossings::{LATTICE_JITTER, compute_tint, visit_crossings};

/// Voxelises `parts` into one grid. A flat mesh is thickened away from `detail_center`, regardless of its
/// winding, so that it does not cover the objects that rest on it.
pub(super) fn voxelize_parts(
    world: &World,
    parts: &[&Part],
    layout: Layout,
    detail_center: Option<DVec3>,
    simd: Simd,
) -> VoxelGrid {
    let grid = AtomicVoxelGrid::new(layout, world.materials().len());
    let voxelize = |part: &Part| Voxelizer::new(world, part, &grid, detail_center, simd).voxelize_part();
    parts.par_iter().for_each(|part| {
        if !layout.is_clipped {
            return voxelize(part);
        }
        // Replication needs the first instance unclipped, so each instance that overlaps the grid is
        // voxelised separately.
        let first_bounds = part.geometry.bounds(&part.transform);
        let overlaps_grid = |transform: &DAffine3| {
            let bounds = first_bounds.translated(transform.translation - part.transform.translation);
            !bounds.intersection(layout.get_bounds()).is_empty()
        };
        let transforms = Vec::from_iter(part.instance_transforms().filter(overlaps_grid));
        transforms
            .into_par_iter()
            .for_each(|transform| voxelize(&Part { transform, lattice: None, ..(*part).clone() }));
    });
    grid.into_grid(world.materials())
}

/// Voxelises one part. An instanced part is voxelised once and replicated at offsets rounded to integer
/// cells.
pub(super) struct Voxelizer<'a> {
    pub(super) world: &'a World,
    pub(super) part: &'a Part,
    pub(super) grid: &'a AtomicVoxelGrid,
    pub(super) simd: Simd,
    /// From object space to lattice space, in which cell centres have integer coordinates.
    pub(super) to_lattice: DAffine3,
    instance_offsets: Vec<IVec3>,
    /// For a flat part, the lattice-space point that its front side must face.
    front_point: Option<DVec3>,
}

impl<'a> Voxelizer<'a> {
    fn new(
        world: &'a World,
        part: &'a Part,
        grid: &'a AtomicVoxelGrid,
        detail_center: Option<DVec3>,
        simd: Simd,
    ) -> Self {
        // The jitter lowers surfaces, so that the top of a thin slab on a cell boundary fills no cell above it.
        let world_to_lattice =
            DAffine3::from_translation(-LATTICE_JITTER - 0.5) * grid.layout.transform.inverse();
        let get_offset = |instance: DAffine3| {
            world_to_lattice.transform_vector3(instance.translation - part.transform.translation)
        };
        let mut instance_offsets: Vec<_> =
            part.instance_transforms().map(|instance| get_offset(instance).round().as_ivec3()).collect();
        instance_offsets.sort_unstable_by_key(|offset| offset.to_array());
        instance_offsets.dedup();
        let is_flat = || {
            let size = part.geometry.bounds(&part.transform).size();
            size.min_element() <= 1e-9 * size.max_element()
        };
        let front_point =
            detail_center.filter(|_| is_flat()).map(|center| world_to_lattice.transform_point3(center));
        Self {
            world,
            part,
            grid,
            simd,
            to_lattice: world_to_lattice * part.transform,
            instance_offsets,
            front_point,
        }
    }

    pub(super) fn fill(&self, cell: IVec3, voxel: VoxelMaterial) {
        self.grid.fill(cell, &self.instance_offsets, voxel);
    }

    fn voxelize_part(&self) {
        match &self.part.geometry {
            Geometry::Solid(solid) => self.voxelize_solid(solid),
            Geometry::Mesh(mesh) => self.voxelize_mesh(mesh),
            Geometry::Voxels(voxels) => self.voxelize_voxels(voxels),
            Geometry::Heightfield(field) => self.voxelize_mesh(&field.to_mesh()),
        }
    }

    fn voxelize_mesh(&self, mesh: &Mesh) {
        let get_voxel = |triangle: usize, barycentrics: DVec3| {
            let material = self.part.materials[mesh.slot(triangle) as usize];
            let base_material = &self.world.materials()[material as usize];
            let tint = compute_tint(mesh, triangle, barycentrics, base_material);
            VoxelMaterial {
                material,
                color: (tint != Vec3::ONE).then(|| base_material.color.as_vec3() * tint),
            }
        };
        let triangles = (0..mesh.triangles.len()).into_par_iter();
        let fill_counts = triangles.map(|index| {
            self.voxelize_triangle(mesh.triangle_positions(index), |barycentrics| {
                get_voxel(index, barycentrics)
            })
        });
        // A mesh too small to cross any lattice line still fills one cell.
        if fill_counts.sum::<usize>() == 0 && !mesh.triangles.is_empty() {
            self.fill(
                self.to_lattice.transform_point3(mesh.triangle_positions(0)[0]).round().as_ivec3(),
                get_voxel(0, DVec3::X),
            );
        }
    }

    fn voxelize_voxels(&self, voxels: &Voxels) {
        for face in voxels.faces() {
            let voxel = VoxelMaterial { material: self.part.materials[face.slot as usize], color: None };
            let [a, b, c, d] = face.corners();
            self.voxelize_triangle([a, b, c], |_| voxel);
            self.voxelize_triangle([a, c, d], |_| voxel);
        }
    }

    /// Wherever the triangle separates two adjacent cell centres, fills the cell behind it, and returns the
    /// fill count. The result is 6-separating, and its front side has no mean offset from the surface.
    fn voxelize_triangle(&self, corners: [DVec3; 3], get_voxel: impl Fn(DVec3) -> VoxelMaterial) -> usize {
        let corners = corners.map(|corner| self.to_lattice.transform_point3(corner));
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        let is_flipped = match self.front_point {
            Some(point) => normal.dot(point - corners[0]) < 0.0,
            None => self.to_lattice.matrix3.determinant() < 0.0,
        };
        let clip = Aabb64 { min: DVec3::ZERO, max: self.grid.layout.size.as_dvec3() };
        let mut fill_count = 0;
        for axis in 0..3 {
            visit_crossings(corners, axis, clip, |crossing| {
                let step = IVec3::AXES[axis] * i32::from(crossing.is_entering != is_flipped);
                let behind = crossing.preceding_point.saturating_add(step);
                self.fill(behind, get_voxel(crossing.barycentrics));
                fill_count += 1;
            });
        }
        fill_count
    }
}
