//! Approximates emissive materials, for which the shading model has no term.
//!
//! The albedo of an emissive material is raised to its emission colour. An emitter that faces the centre of
//! the model and exceeds a power threshold also becomes a point light, offset along its mean normal.

use glam::DVec3;
use renderbench_model::{Aabb64, Geometry, Light, LightKind, Part};

use crate::Model;

/// The emitted power per unit of total model area above which an emitter becomes a light.
const MIN_POWER_DENSITY: f64 = 0.02;
/// An emitter that covers more than this fraction of the model's area is treated as self-illumination.
const MAX_AREA_FRACTION: f64 = 0.25;
const MAX_LIGHT_COUNT: usize = 4;

/// Area-weighted sums over the triangles of one material.
#[derive(Clone, Copy, Default)]
struct SurfaceMoments {
    area: f64,
    normal_sum: DVec3,
    centroid_sum: DVec3,
}

/// Applies the approximation. `emissions[i]` is the emitted radiance of `model.materials[i]`.
pub(super) fn approximate_emission(model: &mut Model, emissions: &[DVec3]) {
    if emissions.iter().all(|emission| emission.max_element() <= 0.0) {
        return;
    }
    if model.lights.is_empty() {
        model.lights = create_lights(model, emissions);
    }
    for (material, &emission) in model.materials.iter_mut().zip(emissions) {
        material.color = material.color.max(emission / emission.max_element().max(1.0));
    }
}

fn create_lights(model: &Model, emissions: &[DVec3]) -> Vec<Light> {
    let surfaces = compute_surface_moments(model);
    let total_area: f64 = surfaces.iter().map(|surface| surface.area).sum();
    let bounds: Aabb64 = model.parts.iter().map(Part::bounds).collect();
    let create_light = |(surface, &emission): (&SurfaceMoments, &DVec3)| {
        let centroid = surface.centroid_sum / surface.area;
        let normal = surface.normal_sum / surface.area;
        let center_distance = (bounds.center() - centroid).dot(normal);
        let is_light_source = emission.max_element() * surface.area > MIN_POWER_DENSITY * total_area
            && surface.area < MAX_AREA_FRACTION * total_area;
        let faces_center = normal.length() > 0.5 && center_distance > 0.0;
        let offset = (surface.area.sqrt() / 2.0).min(center_distance / 2.0);
        let kind =
            LightKind::Point { position: centroid + normal * offset, radius: offset * 0.9, falloff: false };
        (is_light_source && faces_center).then_some(Light { kind, color: emission * surface.area })
    };
    let mut lights: Vec<_> = surfaces.iter().zip(emissions).filter_map(create_light).collect();
    lights.sort_by(|a, b| b.color.max_element().total_cmp(&a.color.max_element()));
    lights.truncate(MAX_LIGHT_COUNT);
    // Emission has no consistent unit across files, so normalise the exposure and apply a 50% white balance.
    let total_power: DVec3 = lights.iter().map(|light| light.color).sum();
    let exposure = (total_power + total_power.max_element()) / 2.0;
    lights.iter_mut().for_each(|light| light.color /= exposure);
    lights
}

fn compute_surface_moments(model: &Model) -> Vec<SurfaceMoments> {
    let mut surfaces = vec![SurfaceMoments::default(); model.materials.len()];
    for part in &model.parts {
        let Geometry::Mesh(mesh) = &part.geometry else { continue };
        let handedness = part.transform.matrix3.determinant().signum();
        for triangle in 0..mesh.triangles.len() {
            let [a, b, c] =
                mesh.triangle_positions(triangle).map(|vertex| part.transform.transform_point3(vertex));
            let area_vector = (b - a).cross(c - a) * handedness / 2.0;
            let surface = &mut surfaces[part.materials[mesh.slot(triangle) as usize] as usize];
            surface.area += area_vector.length();
            surface.normal_sum += area_vector;
            surface.centroid_sum += (a + b + c) / 3.0 * area_vector.length();
        }
    }
    surfaces
}
