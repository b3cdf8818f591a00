//! Builds a [`Scene`] from a document and its scene graph, adding an automatic camera if needed.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};

use crate::compile::MAX_INSTANCE_COUNT;
use crate::environment::{AnimatedEnvironment, validate_environment};
use crate::file;
use crate::file::Document;
use crate::framing::{CameraPath, FramingTarget};
use crate::graph::SceneGraph;
use crate::options::CameraKind;
use crate::room::Room;
use crate::scene::{Scene, compute_frame_times};
use crate::validation::{ValidationError, WithPath, ensure};
use renderbench_model::{Aabb64, Effect, Effects, Geometry, Solid, World};

/// The duration in seconds of an automatic camera's path, if nothing else is animated.
const DEFAULT_PATH_DURATION: f64 = 8.0;
/// The limits on the longest side of a scene's bounds. Within them, squared lengths stay in the range of `f32`.
const MAX_EXTENT: f64 = 1e15;
const MIN_EXTENT: f64 = 1e-15;
/// The limit on a scene's coordinates divided by its extent. At this ratio `f64` resolves about 500 steps across it.
const MAX_DISTANCE_RATIO: f64 = 1e13;

/// Builds an unnamed scene. `camera_kind` replaces a document camera of another kind with an automatic one.
pub fn build_scene(
    document: &Document,
    mut graph: SceneGraph,
    camera_kind: Option<CameraKind>,
) -> Result<Scene, ValidationError> {
    let geometry_end_time = graph.end_time;
    let lights_end_time = validate_environment(document)?;
    let document_camera =
        document.camera.clone().filter(|camera| camera_kind.is_none_or(|kind| kind == camera.kind()));
    let has_own_camera = document_camera.is_some();
    let mut world = validate_world(graph.flatten(0.0))?;
    let (camera, scale) = match document_camera {
        Some(camera) => (camera, 1.0),
        None => {
            let later_worlds: Vec<_> =
                compute_frame_times(geometry_end_time)[1..].iter().map(|&time| graph.flatten(time)).collect();
            let target = FramingTarget::new(&Vec::from_iter(later_worlds.iter().chain([&world])));
            let animation_duration = geometry_end_time.max(lights_end_time);
            let path = Room::find(&world)
                .map_or_else(|| choose_exterior_path(document, target.bounds()), CameraPath::Interior);
            target.create_camera(
                camera_kind.unwrap_or(CameraKind::Perspective),
                path,
                if animation_duration > 0.0 { animation_duration } else { DEFAULT_PATH_DURATION },
            )
        }
    };
    if scale != 1.0 || graph.root.statistics.is_infinite {
        graph.transform = DAffine3::from_scale(DVec3::splat(scale)) * graph.transform;
        graph.repetition_bounds = document
            .fog
            .map_or(Aabb64::EMPTY, |fog| camera.compute_path_bounds().expanded(fog.distance.0 * scale));
        for &time in compute_frame_times(geometry_end_time).iter().rev() {
            world = validate_world(graph.flatten(time))?;
        }
    }

    let environment_end_time = camera.end_time().max(lights_end_time);
    let environment = AnimatedEnvironment::new(document, camera, world.bounds(), scale);
    let effects: Effects =
        document.effects.as_deref().unwrap_or(&[Effect::Shadows]).iter().copied().collect();
    let static_scene = Scene::new_static("", world, environment.evaluate(0.0), effects);
    Ok(Scene {
        transform: graph.transform,
        duration: geometry_end_time.max(environment_end_time),
        has_own_camera,
        graph: (geometry_end_time > 0.0).then(|| Arc::new(graph)),
        animated_environment: (environment_end_time > 0.0).then(|| Arc::new(environment)),
        ..static_scene
    })
}

/// Geometry that encloses all its lights, such as a Cornell box, is unlit from behind and usually open toward +Z.
fn choose_exterior_path(document: &Document, bounds: Aabb64) -> CameraPath {
    let is_inside = |light: &file::Light| match light {
        file::Light::Point { position, .. } => bounds.contains(position.evaluate(0.0)),
        file::Light::Sun { .. } => false,
    };
    let lights = document.lights.as_deref().unwrap_or_default();
    if !lights.is_empty() && lights.iter().all(is_inside) { CameraPath::Front } else { CameraPath::Orbit }
}

/// Checks the limits that apply after transforms are concatenated and infinite repetition is clipped.
fn validate_world(world: World) -> Result<World, ValidationError> {
    let instance_count: f64 = world.parts().iter().map(|part| part.instance_count() as f64).sum();
    ensure(instance_count <= MAX_INSTANCE_COUNT, || {
        format!(
            "{instance_count} repeated shapes lie within this distance, \
             over the limit of {MAX_INSTANCE_COUNT}"
        )
    })
    .with_path("distance")
    .with_path("fog")?;
    let is_valid = world.parts().iter().all(|part| match &part.geometry {
        Geometry::Solid(solid) => has_valid_scales(solid, part.transform.matrix3),
        _ => is_scale_in_range(part.transform.matrix3),
    });
    ensure(is_valid, || "nested scales multiply to a factor outside the range from 1e-30 to 1e30")
        .with_path("objects")?;
    check_extent(world.bounds())?;
    Ok(world)
}

fn check_extent(bounds: Aabb64) -> Result<(), ValidationError> {
    let extent = bounds.size().max_element();
    // There is no bounded geometry, or all of it is degenerate.
    if extent <= 0.0 {
        return Ok(());
    }
    ensure((MIN_EXTENT..=MAX_EXTENT).contains(&extent), || {
        format!("the geometry is {extent:e} units across; the limits are {MIN_EXTENT:e} and {MAX_EXTENT:e}")
    })?;
    let distance = bounds.center().abs().max_element();
    ensure(distance <= MAX_DISTANCE_RATIO * extent, || {
        format!(
            "the geometry is {extent:e} units across and {distance:e} units from the origin; \
             the distance limit is {MAX_DISTANCE_RATIO:e} times the extent"
        )
    })
}

fn has_valid_scales(solid: &Solid, matrix: DMat3) -> bool {
    let Solid::Csg { children, .. } = solid else { return is_scale_in_range(matrix) };
    is_scale_in_range(matrix)
        && children.iter().all(|child| has_valid_scales(&child.solid, matrix * child.transform.matrix3))
}

fn is_scale_in_range(matrix: DMat3) -> bool {
    [matrix, matrix.inverse()].iter().flat_map(DMat3::to_cols_array).all(|entry| entry.abs() < 1e30)
}
