//! The parameters of both techniques.

use renderbench_geometry::voxels::{RESOLUTION, VoxelizationRequest};
use renderbench_render::{Parameter, RenderSettings};

pub(crate) const BRICKS: Parameter =
    Parameter::switch("bricks", "whether single-ray traversal skips an empty brick in one step");

pub(crate) const BEAMS: Parameter =
    Parameter::switch("beams", "whether coherent rays traverse the grid together, as a frustum");

pub(crate) const ROWS: Parameter = Parameter::switch(
    "rows",
    "whether the image is filled in row-major order with SIMD; 0 fills it in column-major order, pixel by pixel",
);

pub(crate) const FACE_SHADING: Parameter = Parameter::switch(
    "face-shading",
    "whether a face of constant colour is shaded once instead of per pixel",
);

pub(crate) fn create_voxelization_request(settings: &RenderSettings) -> VoxelizationRequest {
    VoxelizationRequest {
        resolution: settings.get_parameter(&RESOLUTION),
        cell_alignment: None,
        region: None,
        simd: settings.simd,
    }
}
