//! Ray-traced soft shadows and ambient occlusion (AO).
//!
//! All rays of a packet use the same sample at a time, so each sample is as coherent as a hard shadow.
//! Undersampling therefore shows as banding instead of noise.

use glam::{DVec3, Vec3};
use renderbench_model::{Effect, Effects, Light};
use renderbench_shading::{LightData, sample_area_light, sample_fibonacci_sphere};
use renderbench_simd::{Lanes, Mask, SoaF32, Triple};

use super::packet::{RAYS, RayCoherence, RayMask, RayPacket, vectors};
use crate::settings::{Parameter, ParameterKind, RenderSettings};

/// The sample count of every technique that samples soft shadows and AO with rays.
pub const SAMPLE_COUNT: Parameter = Parameter {
    name: "rays",
    description: "rays per pixel for each soft shadow, and for ambient occlusion",
    default: 16.0,
    range: [1.0, 1024.0],
    kind: ParameterKind::Integer,
};

/// An any-hit query, as in [`Tracer::test_occlusion`](super::Tracer::test_occlusion).
type OcclusionQuery<'a> = dyn FnMut(&RayPacket, &mut RayMask) + 'a;

/// Returns the [`Plan`](crate::Plan) approximations of a tracer that keeps the default soft shadows and AO.
pub fn sampled_approximations(effects: Effects) -> Vec<&'static str> {
    let methods = [(Effect::SoftShadows, "sampled soft shadows"), (Effect::Occlusion, "sampled occlusion")];
    methods.into_iter().filter(|&(effect, _)| effects.has(effect)).map(|(_, method)| method).collect()
}

/// Returns the delta lights that approximate `light`, or none if its shadows are hard.
pub fn generate_light_samples(light: &Light, origin: DVec3, settings: &RenderSettings) -> Vec<LightData> {
    let is_soft = settings.effects.has(Effect::SoftShadows) && LightData::new(light, origin).radius > 0.0;
    let count = if is_soft { settings.get_parameter(&SAMPLE_COUNT) as u32 } else { 0 };
    let sample = |index| Light { kind: sample_area_light(light.kind, index, count), ..*light };
    (0..count).map(|index| LightData::new(&sample(index), origin)).collect()
}

/// Returns the AO directions, or none without that effect. They cover the sphere, so each hemisphere has about
/// [`SAMPLE_COUNT`] of them.
pub fn generate_ao_directions(settings: &RenderSettings) -> Vec<Vec3> {
    let has_ao = settings.effects.has(Effect::Occlusion);
    let count = if has_ao { 2 * settings.get_parameter(&SAMPLE_COUNT) as u32 } else { 0 };
    (0..count).map(|index| sample_fibonacci_sphere(index, count).as_vec3()).collect()
}

#[inline(always)]
pub(super) fn trace_light_samples<F: Lanes>(
    light_samples: &[LightData],
    rays: &mut RayPacket,
    visibility: &mut SoaF32,
    test_occlusion: &mut OcclusionQuery,
) {
    let initial_t_max = rays.t_max;
    let sample_weight = F::splat(1.0 / light_samples.len() as f32);
    let mut occluded = RayMask::default();
    visibility.fill(0.0);
    for light in light_samples {
        rays.set_shadow_coherence(light);
        for offset in vectors::<F>(0..RAYS) {
            let sample = light.sample(rays.origin.get::<F>(offset));
            if !light.is_directional {
                rays.direction.set(offset, sample.wi);
            }
            rays.t_max.set(offset, sample.shadow_t_max().only(initial_t_max.get::<F>(offset).is_positive()));
        }
        test_occlusion(rays, &mut occluded);
        for offset in vectors::<F>(0..RAYS) {
            let is_visible = rays.get_active_mask::<F>(offset) & !occluded.get::<F>(offset);
            visibility.set(offset, visibility.get::<F>(offset) + sample_weight.only(is_visible));
        }
    }
}

/// Each point uses the `directions` in its hemisphere, weighted by their cosine.
#[inline(always)]
pub(super) fn trace_ao_samples<F: Lanes>(
    directions: &[Vec3],
    rays: &mut RayPacket,
    ao_visibility: &mut SoaF32,
    test_occlusion: &mut OcclusionQuery,
) {
    let normals = rays.direction;
    let radii = rays.t_max;
    let mut weights = <SoaF32>::default();
    let mut weight_sums = <SoaF32>::default();
    let mut occluded = RayMask::default();
    ao_visibility.fill(0.0);
    for &direction in directions {
        rays.coherence = RayCoherence::CommonDirection(direction);
        let direction = Triple::<F>::splat(direction);
        let mut any_active = F::Mask::splat(false);
        for offset in vectors::<F>(0..RAYS) {
            let cosine = normals.get(offset).dot(direction).max(F::zero());
            let t_max = radii.get::<F>(offset).only(cosine.is_positive());
            weights.set(offset, cosine.only(t_max.is_positive()));
            weight_sums.set(offset, weight_sums.get::<F>(offset) + cosine);
            rays.direction.set(offset, direction);
            rays.t_max.set(offset, t_max);
            any_active = any_active | t_max.is_positive();
        }
        if !any_active.any() {
            continue;
        }
        test_occlusion(rays, &mut occluded);
        for offset in vectors::<F>(0..RAYS) {
            let weight = weights.get::<F>(offset).only(!occluded.get::<F>(offset));
            ao_visibility.set(offset, ao_visibility.get::<F>(offset) + weight);
        }
    }
    for offset in vectors::<F>(0..RAYS) {
        let weight_sum = weight_sums.get::<F>(offset).clamp_away_from_zero();
        ao_visibility.set(offset, ao_visibility.get::<F>(offset) / weight_sum);
    }
}
