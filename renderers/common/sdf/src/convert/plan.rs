//! The conversions and approximations that a marcher reports.

use renderbench_model::{Effect, Geometry, World};
use renderbench_render::{Conversion, Plan, RenderSettings};

use super::partition::partition_meshes;
use super::resolution::compute_grid_resolutions;
use crate::shapes::triangle::is_single_triangle;

/// Returns the plan of a marcher whose stepping is reported as the approximation `method`.
pub fn create_plan(world: &World, settings: &RenderSettings, method: &'static str) -> Plan {
    let effect_methods = [
        (Effect::SoftShadows, "nearest-miss penumbras"),
        (Effect::Occlusion, "occlusion by distance taps"),
        (Effect::Glow, "glow by sampled distances"),
    ];
    let enabled_methods = effect_methods
        .into_iter()
        .filter(|&(effect, _)| settings.effects.has(effect))
        .map(|(_, method)| method);
    Plan {
        conversions: list_conversions(world, settings),
        approximations: [method].into_iter().chain(enabled_methods).collect(),
    }
}

fn list_conversions(world: &World, settings: &RenderSettings) -> Vec<Conversion> {
    let parts = partition_meshes(world);
    let mut conversions = Vec::new();
    if parts.iter().any(|part| matches!(part.geometry, Geometry::Voxels(_))) {
        conversions.push(Conversion { name: "voxels to a distance grid".into(), lossless: true });
    }
    if parts.iter().any(|part| matches!(&part.geometry, Geometry::Mesh(mesh) if is_single_triangle(mesh))) {
        conversions.push(Conversion { name: "meshes to single triangles".into(), lossless: true });
    }
    let resolutions = compute_grid_resolutions(&parts, settings);
    if let (Some(min), Some(max)) = (resolutions.values().min(), resolutions.values().max()) {
        let range = if min == max { max.to_string() } else { format!("{min} to {max}") };
        let name = format!("meshes to a distance grid of {range} cells across").into();
        conversions.push(Conversion { name, lossless: false });
    }
    conversions
}
