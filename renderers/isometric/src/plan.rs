//! The supported views, and the conversions and approximations that they need.

use renderbench_geometry::voxels::{RESOLUTION, VoxelizationRequest};
use renderbench_model::{Effect, IsometricTiling, LightKind, View, World};
use renderbench_render::{Conversion, Declined, Plan, RenderSettings};

use crate::region::WorldExtent;

/// The maximum projected width of a cube, in pixels.
const MAX_CUBE_WIDTH: f64 = 2048.0;
/// The fraction of the image size that the camera may pan before a clipped world is voxelised again.
const REGION_MARGIN: f64 = 0.05;

pub(crate) fn get_tiling(view: &View) -> Result<IsometricTiling, Declined> {
    let reason = "it requires the isometric camera; `--camera isometric` reframes any scene";
    view.camera.tiling.ok_or_else(|| Declined(reason.to_owned()))
}

/// Requests cubes whose corners project to integer pixel coordinates. If a [`WorldExtent`] is returned too, the
/// request is clipped to the view.
pub(crate) fn create_voxelization_request(
    world: &World,
    tiling: IsometricTiling,
    view: &View,
    settings: &RenderSettings,
) -> (VoxelizationRequest, Option<WorldExtent>) {
    let request = VoxelizationRequest {
        resolution: settings.get_parameter(&RESOLUTION),
        cell_alignment: Some(4.0 / f64::from(tiling.tile_width)),
        region: None,
        simd: settings.simd,
    };
    let extent = WorldExtent::new(world, request);
    let region = extent.as_ref().map(|extent| extent.find_region(tiling, view, REGION_MARGIN));
    (VoxelizationRequest { region, ..request }, extent)
}

pub(crate) fn create_plan(world: &World, view: &View, settings: &RenderSettings) -> Result<Plan, Declined> {
    let tiling = get_tiling(view)?;
    let (request, _) = create_voxelization_request(world, tiling, view, settings);
    let cube_width = request.compute_layout(world).transform.matrix3.x_axis.x * f64::from(tiling.tile_width);
    if cube_width > MAX_CUBE_WIDTH {
        return Err(Declined(format!(
            "the projected cube width of {cube_width:.0} pixels exceeds the limit of {MAX_CUBE_WIDTH}"
        )));
    }

    let View { environment, .. } = view;
    let effects = settings.effects;
    let mut conversions = request.list_conversions(world)?;
    conversions
        .push(Conversion { name: "cubes to sprites, lit and sized in advance".into(), lossless: true });
    if effects.casts_shadows() {
        conversions
            .push(Conversion { name: "shadows baked into the sprites in advance".into(), lossless: true });
    }
    let has_point_lights =
        environment.lights.iter().any(|light| matches!(light.kind, LightKind::Point { .. }));
    let methods = [
        (has_point_lights, "per-vertex point lights"),
        (effects.has(Effect::SoftShadows), "sampled soft shadows"),
        (effects.has(Effect::Occlusion), "ambient occlusion from neighbouring cells"),
        (settings.samples_per_axis > 1, "supersampling of 8-bit sprites"),
        (environment.fog.is_some(), "fog as a post-process"),
    ];
    let approximations =
        methods.into_iter().filter_map(|(is_used, method)| is_used.then_some(method)).collect();
    Ok(Plan { conversions, approximations })
}
