//! The camera and `KHR_lights_punctual` lights of a glTF scene. Both point along their node's -Z axis.

use glam::{DAffine3, DVec3, Vec3};
use gltf_json::extensions::scene::khr_lights_punctual as punctual;
use renderbench_model::{Aabb64, Camera, Light, LightKind, Part};

use super::document::{Document, get_element, unwrap_enum};
use super::nodes::SceneNode;
use crate::Model;
use crate::import::context::ImportContext;
use crate::import::error::{Result, bail, ensure};
use crate::import::limits::validate_number;

/// The tangent of the angular radius given to each light for soft shadows. glTF lights have no size.
const LIGHT_SPREAD: f64 = 0.03;

/// Sets the camera of `model` to the first one in `nodes`, and its lights to all of them.
pub(super) fn add_camera_and_lights(
    model: &mut Model,
    document: &Document,
    nodes: &[SceneNode],
    context: &mut ImportContext,
) -> Result<()> {
    let camera = nodes.iter().find_map(|SceneNode { node, transform }| Some((node.camera?, transform)));
    let mut lights = Vec::new();
    for SceneNode { node, transform } in nodes {
        let Some(reference) = &node.extensions.lights_punctual else { continue };
        lights.push((
            get_element(&document.extensions.lights_punctual.lights, reference.light, "light")?,
            *transform,
        ));
    }
    if camera.is_none() && lights.is_empty() {
        return Ok(());
    }
    if lights.iter().any(|(light, _)| light.spot.is_some()) {
        context.warn("spot lights are rendered as point lights");
    }
    let bounds: Aabb64 = model.parts.iter().map(Part::bounds).collect();
    if let Some((index, transform)) = camera {
        model.camera =
            Some(convert_camera(get_element(&document.cameras, index, "camera")?, transform, bounds)?);
    }
    model.lights = convert_lights(&lights, bounds)?;
    Ok(())
}

fn get_forward_axis(transform: &DAffine3) -> Result<DVec3> {
    Ok((-transform.matrix3.z_axis).try_normalize().ok_or("a camera or light node has a scale of zero")?)
}

fn convert_camera(camera: &gltf_json::Camera, transform: &DAffine3, bounds: Aabb64) -> Result<Camera> {
    let position = transform.translation;
    let forward = get_forward_axis(transform)?;
    let up = transform.matrix3.y_axis;
    let depth = (bounds.center() - position).dot(forward).max(bounds.size().length() / 4.0);
    let look_at = position + forward * depth.max(position.length() * 1e-9).max(1e-9);
    match (&camera.perspective, &camera.orthographic) {
        (Some(perspective), _) => {
            let fov = f64::from(perspective.yfov).to_degrees();
            ensure!(
                fov > 0.0 && fov < 180.0,
                "camera `yfov` must be between 0 and π, not {}",
                perspective.yfov
            );
            Ok(Camera::Perspective { position, look_at, up, fov })
        }
        (None, Some(orthographic)) => {
            ensure!(orthographic.ymag != 0.0, "camera `ymag` must not be 0");
            let height = 2.0 * validate_number(orthographic.ymag.into())?.abs();
            Ok(Camera::Orthographic { position, look_at, up, height })
        }
        (None, None) => bail!("a camera has neither `perspective` nor `orthographic`"),
    }
}

/// Converts photometric intensities by one exposure factor, so that they sum to 1 at the centre of `bounds`.
fn convert_lights(sources: &[(&punctual::Light, DAffine3)], bounds: Aabb64) -> Result<Vec<Light>> {
    let mut lights = Vec::new();
    let mut irradiance = 0.0;
    for (source, transform) in sources.iter().filter(|(source, _)| source.intensity > 0.0) {
        let color = Vec3::from(source.color).as_dvec3().clamp(DVec3::ZERO, DVec3::ONE)
            * validate_number(source.intensity.into())?;
        let (kind, distance) = if unwrap_enum(source.type_, "type")? == punctual::Type::Directional {
            (LightKind::Directional { to_light: -get_forward_axis(transform)?, spread: LIGHT_SPREAD }, 1.0)
        } else {
            let position = transform.translation;
            let distance = position.distance(bounds.center()).max(bounds.size().length() / 4.0);
            (LightKind::Point { position, radius: distance * LIGHT_SPREAD, falloff: true }, distance)
        };
        irradiance += color.max_element() / (distance * distance);
        lights.push(Light { kind, color });
    }
    lights.retain(|_| irradiance.is_normal());
    Ok(lights.into_iter().map(|light| Light { color: light.color / irradiance, ..light }).collect())
}
