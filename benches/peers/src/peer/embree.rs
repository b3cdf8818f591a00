//! The payload of `drivers/embree.cpp`. The arrays have the layouts of that driver's structs of the same names.

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};
use renderbench_model::{Effect, Geometry, Light, LightKind, Primitive, Solid, compute_scale_range};

use super::frame::{StaticFrame, supports_only};
use super::payload::DriverPayload;
use super::triangles::TriangleList;

pub fn build_payload(frame: &StaticFrame) -> Result<DriverPayload> {
    frame.check_effects(&[Effect::Shadows, Effect::Reflections])?;
    let camera = &frame.view.camera;
    let environment = &frame.view.environment;
    let mut payload = DriverPayload::new(frame)?;
    payload.environment_variables.push(("OMP_NUM_THREADS", frame.job.threads.to_string().into()));
    for flag in frame.effects.iter().map(Effect::name).chain(camera.is_parallel.then_some("orthographic")) {
        payload = payload.with_flag(flag)?;
    }
    let view = [
        frame.camera_position(),
        frame.first_pixel(),
        camera.pixel_step_x,
        camera.pixel_step_y,
        camera.forward,
        environment.ambient,
        environment.background,
    ];
    payload.add_array("view", &view.map(DVec3::as_vec3))?;
    let lights = environment.lights.iter().map(|light| pack_light(light, frame.world.origin()));
    payload.add_array("lights", &lights.collect::<Vec<_>>())?;
    let materials = frame.world.materials().iter().map(|material| {
        [material.color, DVec3::new(material.reflect, material.transmit, material.ior)].map(DVec3::as_vec3)
    });
    payload.add_array("materials", &materials.collect::<Vec<_>>())?;
    add_geometry(frame, &mut payload)?;
    Ok(payload)
}

fn pack_light(light: &Light, origin: DVec3) -> [f32; 8] {
    let (position, is_point, has_falloff) = match light.kind {
        LightKind::Directional { to_light, .. } => (to_light, false, false),
        LightKind::Point { position, falloff, .. } => (position - origin, true, falloff),
    };
    let [x, y, z] = position.as_vec3().to_array();
    let [red, green, blue] = light.color.as_vec3().to_array();
    [x, y, z, red, green, blue, is_point.into(), has_falloff.into()]
}

fn add_geometry(frame: &StaticFrame, payload: &mut DriverPayload) -> Result<()> {
    let mut spheres = Vec::new();
    let mut planes = Vec::new();
    let mut triangle_instances = Vec::new();
    for (part, transform) in frame.instances() {
        let Geometry::Solid(solid) = &part.geometry else {
            triangle_instances.push((part, transform));
            continue;
        };
        let Vec3 { x, y, z } = transform.translation.as_vec3();
        let (min_scale, max_scale) = compute_scale_range(&transform.matrix3);
        let get_material = |slot: u32| part.materials[slot as usize] as f32;
        match **solid {
            Solid::Primitive { primitive: Primitive::Sphere { radius }, slot, .. }
                if max_scale < min_scale * 1.000001 =>
            {
                spheres.push([x, y, z, (radius * min_scale) as f32, get_material(slot)]);
            }
            Solid::Primitive { primitive: Primitive::Plane, slot, .. }
                if transform.matrix3.row(1) == DVec3::Y =>
            {
                // The driver does not test shadow rays against the plane.
                let is_above_plane = |light: &Light| match light.kind {
                    LightKind::Directional { to_light, .. } => to_light.y > 0.0,
                    LightKind::Point { position, .. } => position.y > part.transform.translation.y,
                };
                ensure!(
                    planes.is_empty() && frame.view.environment.lights.iter().all(is_above_plane),
                    supports_only("one plane, with all lights above it")
                );
                planes.push([y, get_material(slot)]);
            }
            _ => return Err(supports_only("meshes, voxels, spheres and a horizontal plane").into()),
        }
    }
    payload.add_array("spheres", &spheres)?;
    payload.add_array("planes", &planes)?;
    TriangleList::from_instances(triangle_instances)?.add_to_payload(payload)
}
