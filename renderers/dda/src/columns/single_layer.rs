//! Checks that a world and view are supported by column ray casting.

use glam::IVec3;
use renderbench_geometry::voxels::VoxelGrid;
use renderbench_model::{Geometry, View, Voxels, World};
use renderbench_render::{Declined, Plan, RenderSettings};

use crate::parameters::create_voxelization_request;

/// The maximum pitch and roll of a level camera, in radians.
const MAX_TILT: f64 = 1e-7;

pub(super) fn create_plan(world: &World, view: &View, settings: &RenderSettings) -> Result<Plan, Declined> {
    let require =
        |condition: bool, reason: &str| if condition { Ok(()) } else { Err(Declined(reason.to_owned())) };
    let request = create_voxelization_request(settings);
    let is_voxels = world.parts().iter().all(|part| matches!(part.geometry, Geometry::Voxels(_)));
    require(is_voxels && request.list_conversions(world)?.is_empty(), "it supports only voxels on one grid")?;

    let camera = &view.camera;
    let to_grid = request.compute_layout(world).transform.inverse();
    let [right, down] =
        [camera.pixel_step_x, camera.pixel_step_y].map(|step| to_grid.transform_vector3(step).normalize());
    let is_level = right.y.abs() < MAX_TILT && down.with_y(0.0).length() < MAX_TILT;
    require(
        !camera.is_parallel && is_level,
        "it requires a level perspective camera, without pitch or roll",
    )?;

    let voxels = VoxelGrid::new(world, request).voxels;
    let camera_cell = to_grid.transform_point3(camera.position).floor().as_ivec3();
    require(
        voxels.index(camera_cell).is_some() && voxels.slot(camera_cell).is_none(),
        "the camera must be in an empty cell of the grid",
    )?;
    require(
        [-1, 1].into_iter().all(|step_y| is_layer_complete_or_absent(&voxels, camera_cell.y, step_y)),
        "it requires a single layer of walls, with a floor and a ceiling that are each complete or absent",
    )?;
    Ok(Plan::default())
}

/// Whether layer `layer + step_y` covers all empty cells of `layer`, or no cell in that direction is filled.
fn is_layer_complete_or_absent(voxels: &Voxels, layer: i32, step_y: i32) -> bool {
    let size = voxels.size.as_ivec3();
    let cells = (0..size.z).flat_map(|z| (0..size.x).map(move |x| IVec3::new(x, layer, z)));
    cells
        .filter(|&cell| voxels.slot(cell).is_none())
        .all(|cell| voxels.slot(cell + IVec3::Y * step_y).is_some())
        || voxels.filled_cells().all(|(cell, _)| (cell.y - layer) * step_y <= 0)
}
