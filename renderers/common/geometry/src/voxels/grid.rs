//! The result of a voxelisation, and its material limit.

use glam::DAffine3;
use renderbench_model::{Material, Voxels, World};
use renderbench_render::Declined;

/// The material limit of a grid. Each world material needs up to two entries, with and without a colour
/// override. The remaining 16-bit values are reserved for renderers.
pub(super) const MAX_MATERIAL_COUNT: usize = 65_000;

/// A uniform voxel grid with its transform and materials.
#[derive(Clone, Debug)]
pub struct VoxelGrid {
    /// The cells, at least one along each axis. Their slots index `materials`.
    pub voxels: Voxels,
    /// The grid-to-world transform.
    pub transform: DAffine3,
    /// The world's materials or, for a sampled grid, one per distinct pair of material and colour.
    pub materials: Vec<Material>,
}

pub(super) fn check_material_count(world: &World) -> Result<(), Declined> {
    let material_count = world.materials().len();
    let limit = MAX_MATERIAL_COUNT / 2;
    if material_count > limit {
        return Err(Declined(format!(
            "material count {material_count} exceeds the voxel grid limit of {limit}"
        )));
    }
    Ok(())
}
