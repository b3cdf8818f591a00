//! The shapes whose distances are stored: voxels, terrain and distance grids. They share the buffer `sdf_samples`.

use glam::{IVec2, UVec3, Vec2, Vec3};
use renderbench_geometry::distance_grid::{DistanceGrid, UNIT};
use renderbench_gpu::{Program, shader_struct};

use crate::shapes::terrain::Terrain;
use crate::shapes::voxels::VoxelSdf;

/// The offset of an empty array.
const NO_SAMPLES: u32 = u32::MAX;

shader_struct! {
    struct VoxelShape {
        size: Vec3,
        corners_offset: u32,
        /// The strides of the corners along y and z.
        strides: IVec2,
    }

    struct TerrainShape {
        scale: Vec3,
        column_count: u32,
        half_extent: Vec3,
        heights_offset: u32,
        max_cell: Vec2,
        distance_factors_offset: u32,
        sample_count: u32,
        /// This and `colors_offset` each address three consecutive arrays of `sample_count` components.
        normals_offset: u32,
        colors_offset: u32,
    }

    struct GridShape {
        origin: Vec3,
        cell_size: f32,
        size: UVec3,
        distances_offset: u32,
        slots_offset: u32,
        colors_offset: u32,
    }
}

#[derive(Default)]
pub struct SampledShapes {
    samples: Vec<u32>,
    voxels: Vec<VoxelShape>,
    terrains: Vec<TerrainShape>,
    grids: Vec<GridShape>,
}

impl SampledShapes {
    /// Returns the offset of `samples` in the shared buffer.
    fn append_samples<T: bytemuck::Pod>(&mut self, samples: &[T]) -> u32 {
        let offset = if samples.is_empty() { NO_SAMPLES } else { self.samples.len() as u32 };
        self.samples.extend(bytemuck::cast_slice::<T, u32>(samples));
        offset
    }

    pub fn insert_voxels(&mut self, voxels: &VoxelSdf) -> u32 {
        let corners_offset = self.append_samples(&voxels.corners);
        self.voxels.push(VoxelShape { size: voxels.size, corners_offset, strides: voxels.strides.into() });
        self.voxels.len() as u32 - 1
    }

    pub fn insert_terrain(&mut self, terrain: &Terrain) -> u32 {
        let shape = TerrainShape {
            scale: terrain.scale,
            column_count: terrain.column_count as u32,
            half_extent: terrain.half_extent,
            heights_offset: self.append_samples(&terrain.heights),
            max_cell: terrain.max_cell,
            distance_factors_offset: self.append_samples(&terrain.distance_factors),
            sample_count: terrain.heights.len() as u32,
            normals_offset: self.append_samples(&terrain.normals.concat()),
            colors_offset: self.append_samples(&terrain.colors.concat()),
        };
        self.terrains.push(shape);
        self.terrains.len() as u32 - 1
    }

    pub fn insert_grid(&mut self, grid: &DistanceGrid) -> u32 {
        let shape = GridShape {
            origin: grid.corner.as_vec3(),
            cell_size: grid.cell_size() as f32,
            size: grid.nodes.0.as_uvec3(),
            distances_offset: self.append_samples(&grid.pairs),
            slots_offset: self.append_samples(&grid.slots),
            colors_offset: self.append_samples(&grid.tints),
        };
        self.grids.push(shape);
        self.grids.len() as u32 - 1
    }

    pub fn add_to(self, program: &mut Program) {
        program.add_constant("NO_SAMPLES", NO_SAMPLES);
        program.add_constant("GRID_UNIT", UNIT as f32);
        program.add_storage_buffer("sdf_samples", self.samples);
        program.add_uniform_array("voxel_shapes", self.voxels);
        program.add_storage_buffer("terrain_shapes", self.terrains);
        program.add_storage_buffer("grid_shapes", self.grids);
        program.add_module("voxel_sdf", include_str!("shaders/voxels.wgsl"));
        program.add_module("terrain_sdf", include_str!("shaders/terrain.wgsl"));
        program.add_module("grid_sdf", include_str!("shaders/grid.wgsl"));
    }
}
