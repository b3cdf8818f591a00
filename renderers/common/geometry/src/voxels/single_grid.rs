//! Voxelisation of a whole world into a single grid.

use renderbench_model::World;
use renderbench_render::{Conversion, Declined};

use super::grid::{VoxelGrid, check_material_count};
use super::layout::Layout;
use super::request::VoxelizationRequest;
use super::{labels, native, voxelizer};

impl VoxelizationRequest {
    /// Lists the conversions that [`VoxelGrid::new`] would apply to `world`, without voxelising it.
    pub fn list_conversions(self, world: &World) -> Result<Vec<Conversion>, Declined> {
        check_material_count(world)?;
        let parts = Vec::from_iter(world.parts());
        Ok(labels::describe_sampling(&parts, &self.compute_layout(world), "voxels", self))
    }

    /// Returns the transform and size of the single grid of `world`.
    pub fn compute_layout(self, world: &World) -> Layout {
        let parts = Vec::from_iter(world.parts());
        Layout::find_native(&parts, self).unwrap_or_else(|| Layout::fit_world(world, self))
    }
}

impl VoxelGrid {
    /// Converts a world that [`VoxelizationRequest::list_conversions`] accepted. Overlapping voxel parts are
    /// merged, which preserves the image only for rays that stay outside filled cells.
    pub fn new(world: &World, request: VoxelizationRequest) -> Self {
        let parts = Vec::from_iter(world.parts());
        let layout = request.compute_layout(world);
        if layout.native {
            native::copy_to_layers(world, &parts, layout, 1).grids.remove(0)
        } else {
            voxelizer::voxelize_parts(world, &parts, layout, None, request.simd)
        }
    }
}
