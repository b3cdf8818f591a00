//! The grids and planes of a world in `f32`, with one material table, for both the CPU and the GPU.

use glam::Vec3;
use renderbench_geometry::voxels::VoxelWorld;
use renderbench_gpu::shader_struct;
use renderbench_model::{Material, World};
use renderbench_render::RenderSettings;
use renderbench_simd::{Lanes, Triple};

use crate::grid::{Grid, RELATIVE_POSITION_ERROR};
use crate::parameters::{BRICKS, create_voxelization_request};

/// Hits whose `t` differs by less than this fraction are a tie, resolved by the precedence in [`VoxelWorld::grids`].
pub(crate) const TIE_TOLERANCE: f32 = 4e-6;

pub(crate) struct GridScene {
    /// Each grid, with the index of its first material in `materials`.
    pub(crate) grids: Vec<(Grid, u32)>,
    pub(crate) planes: Vec<GridPlane>,
    pub(crate) materials: Vec<Material>,
}

shader_struct! {
    /// The points, relative to the world origin, whose dot product with `normal` is `offset`.
    pub(crate) struct GridPlane {
        pub(crate) normal: Vec3,
        pub(crate) offset: f32,
        pub(crate) material: u32,
        pub(crate) position_error: f32,
    }
}

impl GridScene {
    pub(crate) fn new(world: &World, settings: &RenderSettings) -> Self {
        let voxel_world = VoxelWorld::new(world, create_voxelization_request(settings));
        let mut scene = Self { grids: Vec::new(), planes: Vec::new(), materials: Vec::new() };
        for voxel_grid in voxel_world.grids {
            let grid = Grid::new(&voxel_grid, world.origin(), settings.is_enabled(&BRICKS));
            scene.grids.push((grid, scene.materials.len() as u32));
            scene.materials.extend(voxel_grid.materials);
        }
        for plane in voxel_world.planes {
            let offset = plane.normal.dot(plane.point - world.origin()) as f32;
            scene.planes.push(GridPlane {
                normal: plane.normal.as_vec3(),
                offset,
                material: scene.materials.len() as u32,
                position_error: RELATIVE_POSITION_ERROR * offset.abs(),
            });
            scene.materials.push(world.materials()[plane.material as usize].clone());
        }
        scene
    }
}

impl GridPlane {
    /// Negative inside the solid.
    #[inline(always)]
    pub(crate) fn signed_distance<F: Lanes>(&self, point: Triple<F>) -> F {
        point.dot(Triple::splat(self.normal)) - self.offset
    }

    /// Returns `t` for each ray, and whether it lies between 0 and `t_max`.
    #[inline(always)]
    pub(crate) fn intersect<F: Lanes>(
        &self,
        origin: Triple<F>,
        direction: Triple<F>,
        t_max: F,
    ) -> (F, F::Mask) {
        let t = -self.signed_distance(origin) / direction.dot(Triple::splat(self.normal));
        (t, t.is_positive() & t.lt(t_max))
    }
}
