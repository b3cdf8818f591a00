//! The parameters of a voxelisation.

use renderbench_model::Aabb64;
use renderbench_render::{Parameter, ParameterKind};
use renderbench_simd::Simd;

/// The voxelisation resolution for geometry that cannot be copied without loss.
pub const RESOLUTION: Parameter = Parameter {
    name: "resolution",
    description: "cell count along the longest side of a voxelised scene",
    default: 256.0,
    range: [4.0, 2048.0],
    kind: ParameterKind::Integer,
};

/// A renderer's requirements for its voxel grids.
#[derive(Clone, Copy, Debug)]
pub struct VoxelizationRequest {
    /// The value of [`RESOLUTION`].
    pub resolution: f64,
    /// If present, cells must be axis-aligned cubes whose corners lie on multiples of this length.
    pub cell_alignment: Option<f64>,
    /// If present, a sampled [`VoxelGrid`](super::VoxelGrid) covers only this region.
    pub region: Option<Region>,
    /// The SIMD level for SDF evaluation.
    pub simd: Simd,
}

/// The region of a world that a single grid must cover.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// Geometry outside this AABB is clipped.
    pub bounds: Aabb64,
    /// The length that [`VoxelizationRequest::resolution`] divides into cells.
    pub detail_size: f64,
}
