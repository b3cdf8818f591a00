//! The payload of `drivers/fidget`, which renders in voxel space: x and y are pixel coordinates, and z increases
//! toward the camera.

use anyhow::{Result, ensure};
use glam::{DAffine3, DMat3, DVec3};
use renderbench_model::{CsgOperand, CsgOperator, Geometry, Primitive, Solid};

use super::frame::{StaticFrame, encode_pixel, supports_only};
use super::march::is_rigid;
use super::payload::DriverPayload;

/// The number of entries in the table that maps n·l to a pixel value.
const SHADING_TABLE_SIZE: u32 = 4096;

pub fn build_payload(frame: &StaticFrame) -> Result<DriverPayload> {
    frame.check_effects(&[])?;
    let camera = &frame.view.camera;
    let unsupported = supports_only("a single smooth union of one material under an orthographic camera");
    let [part] = frame.world.parts() else { return Err(unsupported.into()) };
    let Geometry::Solid(solid) = &part.geometry else { return Err(unsupported.into()) };
    let Solid::Csg { operator: CsgOperator::Union, blend, children } = &**solid else {
        return Err(unsupported.into());
    };
    let has_one_material = part.materials.iter().all(|&material| material == part.materials[0]);
    let is_orthographic = camera.is_parallel && camera.tiling.is_none();
    ensure!(*blend > 0.0 && part.lattice.is_none() && has_one_material && is_orthographic, unsupported);

    // Voxels are cubic, and the volume spans only the depth range of the shape.
    let voxel_size = camera.pixel_step_x.length();
    let view_axes =
        DMat3::from_cols(camera.pixel_step_x / voxel_size, camera.pixel_step_y / voxel_size, -camera.forward);
    let world_to_view =
        DAffine3::from_mat3(view_axes.transpose()) * DAffine3::from_translation(-camera.position);
    let view_bounds = solid.bounds(&(world_to_view * part.transform));
    let volume_origin = camera.position + frame.first_pixel() - camera.forward * view_bounds.min.z;
    let voxel_to_world = DAffine3::from_mat3_translation(view_axes * voxel_size, volume_origin);
    let primitives =
        children.iter().map(|child| pack_primitive(child, part.transform, voxel_to_world, voxel_size));

    let light = frame.get_single_light()?;
    let environment = &frame.view.environment;
    let albedo = frame.albedos()[part.materials[0] as usize];
    let shading_table = (0..SHADING_TABLE_SIZE).map(|index| {
        let direct = light.color * f64::from(index) / f64::from(SHADING_TABLE_SIZE - 1);
        encode_pixel(albedo * (environment.ambient + direct))
    });
    let mut payload = DriverPayload::new(frame)?;
    payload.add_array("primitives", &primitives.collect::<Result<Vec<_>>>()?)?;
    payload.add_array("blend", &[*blend as f32])?;
    payload.add_array("depth", &[(view_bounds.size().z / voxel_size).ceil() as u32])?;
    payload.add_array("to_light", &[(view_axes.transpose() * light.to_light).as_vec3()])?;
    payload.add_array("shading_table", &shading_table.collect::<Vec<_>>())?;
    payload.add_array("background", &[encode_pixel(environment.background)])?;
    payload.environment_variables.push(("RAYON_NUM_THREADS", frame.job.threads.to_string().into()));
    payload.ready.approximations.push("depth quantised to voxels".into());
    Ok(payload)
}

/// Returns the primitive's type code and three parameters, followed by the rows of its voxel-to-local transform.
fn pack_primitive(
    operand: &CsgOperand,
    parent_transform: DAffine3,
    voxel_to_world: DAffine3,
    voxel_size: f64,
) -> Result<[[f32; 4]; 4]> {
    let unsupported = supports_only("unscaled, unrounded spheres, boxes, tori, capsules and cylinders");
    let Solid::Primitive { primitive, rounding: 0.0, .. } = operand.solid else {
        return Err(unsupported.into());
    };
    ensure!(is_rigid(parent_transform) && is_rigid(operand.transform), unsupported);
    let mut to_local = (parent_transform * operand.transform).inverse() * voxel_to_world;
    let header = match primitive {
        Primitive::Sphere { radius } => {
            // Drop the rotation, which would only widen the bounds of fidget's interval arithmetic.
            let center = to_local.inverse().translation;
            to_local = DAffine3::from_scale(DVec3::splat(voxel_size)) * DAffine3::from_translation(-center);
            [0.0, radius, 0.0, 0.0]
        }
        Primitive::Box { half_extent: [x, y, z] } => [1.0, x, y, z],
        Primitive::Torus { major, minor } => [2.0, major, minor, 0.0],
        Primitive::Capsule { radius, half_height } => [3.0, radius, half_height, 0.0],
        Primitive::Cylinder { radius, half_height } => [4.0, radius, half_height, 0.0],
        _ => return Err(unsupported.into()),
    };
    let get_row = |axis| to_local.matrix3.row(axis).extend(to_local.translation[axis]).to_array();
    Ok([header, get_row(0), get_row(1), get_row(2)].map(|row| row.map(|value| value as f32)))
}
