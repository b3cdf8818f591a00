//! The Whitted integrator: direct lighting, plus recursive specular reflection and refraction.

use glam::{DVec3, Vec3};
use renderbench_model::{Effect, Effects, View};
use renderbench_shading::{LightData, Lighting, MaterialTable, apply_fog, compute_glow_factor};
use renderbench_simd::{Lanes, SoaF32, SoaVec3, Triple, iter_set_bits};

use super::bounce::{BounceState, Lobe};
use super::hit::HitRecorder;
use super::output::OutputTile;
use super::packet::{BlockMask, RAYS, RayCoherence, RayMask, RayPacket, block_vectors, vectors};
use super::sampled::{generate_ao_directions, generate_light_samples};
use super::tracer::Tracer;
use crate::settings::RenderSettings;

/// The state that is constant over a frame.
pub(super) struct WhittedIntegrator<'a, T> {
    tracer: &'a T,
    materials: &'a MaterialTable,
    effects: Effects,
    has_specular: bool,
    lighting: Lighting,
    /// The samples of each light; empty if its shadows are hard.
    light_samples: Vec<Vec<LightData>>,
    /// Empty without ambient occlusion.
    ao_directions: Vec<Vec3>,
    ao_radius: f32,
    glow_color: Vec3,
    glow_radius: f32,
}

/// Per-thread buffers that all bounces of a tile share.
#[derive(Default)]
pub(super) struct ShadingScratch<S> {
    /// The accumulated radiance of each pixel.
    radiance: SoaVec3,
    /// The visibility of each light from the latest hits.
    light_visibility: Vec<SoaF32>,
    ao_visibility: SoaF32,
    /// Shadow, AO or glow rays.
    occlusion_rays: RayPacket,
    occluded: RayMask,
    pub counts: RayCounts,
    pub tracer_scratch: S,
}

#[derive(Default)]
pub(super) struct RayCounts {
    pub primary_hits: u64,
    pub shadow_rays: u64,
    pub reflection_rays: u64,
    pub refraction_rays: u64,
}

impl<'a, T: Tracer> WhittedIntegrator<'a, T> {
    pub fn new(
        tracer: &'a T,
        materials: &'a MaterialTable,
        view: &View,
        origin: DVec3,
        settings: &RenderSettings,
    ) -> Self {
        let environment = &view.environment;
        let light_samples =
            environment.lights.iter().map(|light| generate_light_samples(light, origin, settings));
        Self {
            tracer,
            materials,
            effects: settings.effects,
            has_specular: settings.effects.has(Effect::Reflections) && materials.features().has_specular,
            lighting: Lighting::new(view, origin),
            light_samples: light_samples.collect(),
            ao_directions: generate_ao_directions(settings),
            ao_radius: environment.occlusion_radius as f32,
            glow_color: environment.glow.color.as_vec3(),
            glow_radius: environment.glow.radius as f32,
        }
    }

    /// Computes the radiance along the primary rays in `bounces[0]`, and stores it in `output`.
    #[inline(always)]
    pub fn integrate<F: Lanes>(
        &self,
        bounces: &mut [BounceState],
        scratch: &mut ShadingScratch<T::Scratch>,
        output: &mut OutputTile,
    ) {
        let primary = &mut bounces[0];
        let has_glow = self.effects.has(Effect::Glow);
        let hit_count = self.trace_bounce::<F>(primary, scratch);
        scratch.counts.primary_hits += hit_count;
        if hit_count == 0 && !has_glow {
            return output.fill::<F>(self.lighting.background);
        }
        let background = Triple::splat(self.lighting.background);
        let is_specular = primary.surfaces.reflecting_blocks != 0;
        if !has_glow && !is_specular && self.lighting.is_uniform() && self.ao_directions.is_empty() {
            // Nothing accumulates and shading needs no position, so it is fused with the output transform.
            return output.store::<F>(
                #[inline(always)]
                |offset| {
                    let local =
                        self.shade_hits(primary, offset, Triple::from_scalar(0.0), F::splat(1.0), scratch);
                    Triple::select(primary.get_hit_mask::<F>(offset), local, background)
                },
            );
        }
        for offset in vectors::<F>(0..RAYS) {
            let mut radiance = self.compute_local_radiance::<F>(primary, offset, scratch);
            let mut throughput = F::splat(1.0);
            if let Some(fog_factor) = self.lighting.compute_fog_factor(primary.get_hit_position::<F>(offset))
            {
                radiance = apply_fog(radiance, background, fog_factor);
                throughput = throughput - fog_factor;
            }
            primary.throughput.set(offset, throughput);
            scratch.radiance.set(offset, radiance);
        }
        if has_glow {
            self.add_glow::<F>(primary, scratch);
        }
        if is_specular {
            self.add_specular_radiance::<F>(bounces, scratch);
        }
        output.store::<F>(
            #[inline(always)]
            |offset| scratch.radiance.get(offset),
        );
    }

    /// Recursively adds the radiance that the hits in `bounces[0]` reflect and transmit.
    fn add_specular_radiance<F: Lanes>(
        &self,
        bounces: &mut [BounceState],
        scratch: &mut ShadingScratch<T::Scratch>,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                let Some((parent, deeper @ [_, ..])) = bounces.split_first_mut() else { return };
                for (lobe, blocks) in [
                    (Lobe::Reflection, parent.surfaces.reflecting_blocks),
                    (Lobe::Transmission, parent.surfaces.transmitting_blocks),
                ] {
                    let child = &mut deeper[0];
                    let ray_count =
                        if blocks == 0 { 0 } else { parent.generate_specular_rays::<F>(blocks, lobe, child) };
                    if ray_count == 0 {
                        continue;
                    }
                    match lobe {
                        Lobe::Reflection => scratch.counts.reflection_rays += ray_count,
                        Lobe::Transmission => scratch.counts.refraction_rays += ray_count,
                    }
                    self.trace_bounce::<F>(child, scratch);
                    for block in iter_set_bits(blocks) {
                        for offset in block_vectors::<F>(block) {
                            let radiance = self.compute_local_radiance::<F>(child, offset, scratch);
                            let sum =
                                scratch.radiance.get(offset).along(radiance, child.throughput.get(offset));
                            scratch.radiance.set(offset, sum);
                        }
                    }
                    self.add_specular_radiance::<F>(deeper, scratch);
                }
            },
        );
    }

    /// Finds the closest hits of `bounce`, then their light and AO visibility. Returns the number of hits.
    fn trace_bounce<F: Lanes>(
        &self,
        bounce: &mut BounceState,
        scratch: &mut ShadingScratch<T::Scratch>,
    ) -> u64 {
        F::vectorized(
            #[inline(always)]
            || {
                scratch.light_visibility.resize(self.lighting.lights.len(), SoaF32([1.0; RAYS]));
                let mut hits = HitRecorder::new(self.materials, &mut bounce.surfaces, self.has_specular);
                self.tracer.intersect_closest::<F>(&bounce.rays, &mut hits, &mut scratch.tracer_scratch);
                let (blocks, hit_count) = bounce.count_hits::<F>();
                if hit_count == 0 {
                    return 0;
                }
                let has_ao = !self.ao_directions.is_empty();
                if self.effects.casts_shadows() || has_ao {
                    bounce.spawn_rays::<F>(blocks, 1.0, &mut scratch.occlusion_rays);
                    scratch.occlusion_rays.cone_spread = 0.0;
                }
                if self.effects.casts_shadows() {
                    self.trace_shadow_rays::<F>(bounce, blocks, scratch);
                }
                if has_ao {
                    self.trace_ao_rays::<F>(bounce, scratch);
                }
                hit_count
            },
        )
    }

    #[inline(always)]
    fn trace_shadow_rays<F: Lanes>(
        &self,
        bounce: &BounceState,
        blocks: BlockMask,
        scratch: &mut ShadingScratch<T::Scratch>,
    ) {
        let ShadingScratch {
            occlusion_rays: rays, occluded, light_visibility, counts, tracer_scratch, ..
        } = scratch;
        let lights = self.lighting.lights.iter().zip(&self.light_samples);
        for ((&light, samples), visibility) in lights.zip(light_visibility) {
            let ray_count = bounce.generate_shadow_rays::<F>(blocks, light, rays);
            counts.shadow_rays += ray_count;
            if ray_count == 0 {
                visibility.fill(0.0);
            } else if samples.is_empty() {
                self.tracer.test_occlusion::<F>(rays, occluded, tracer_scratch);
                for offset in vectors::<F>(0..RAYS) {
                    let is_visible = rays.get_active_mask::<F>(offset) & !occluded.get::<F>(offset);
                    visibility.set(offset, F::splat(1.0).only(is_visible));
                }
            } else {
                self.tracer.compute_soft_shadow::<F>(&light, samples, rays, visibility, tracer_scratch);
                rays.coherence = RayCoherence::Incoherent;
            }
        }
    }

    #[inline(always)]
    fn trace_ao_rays<F: Lanes>(&self, bounce: &BounceState, scratch: &mut ShadingScratch<T::Scratch>) {
        let ShadingScratch { occlusion_rays: rays, ao_visibility, tracer_scratch, .. } = scratch;
        rays.direction = bounce.surfaces.normal;
        rays.coherence = RayCoherence::Incoherent;
        for offset in vectors::<F>(0..RAYS) {
            rays.t_max.set(offset, F::splat(self.ao_radius).only(bounce.get_hit_mask::<F>(offset)));
        }
        self.tracer.compute_ambient_occlusion::<F>(&self.ao_directions, rays, ao_visibility, tracer_scratch);
        rays.coherence = RayCoherence::Incoherent;
    }

    /// Returns the radiance along the rays at `offset` without their specular children: the weighted local shading
    /// of a hit, or the background.
    #[inline(always)]
    fn compute_local_radiance<F: Lanes>(
        &self,
        bounce: &BounceState,
        offset: usize,
        scratch: &ShadingScratch<T::Scratch>,
    ) -> Triple<F> {
        let ao_visibility =
            if self.ao_directions.is_empty() { F::splat(1.0) } else { scratch.ao_visibility.get(offset) };
        let mut local =
            self.shade_hits(bounce, offset, bounce.get_hit_position(offset), ao_visibility, scratch);
        if bounce.surfaces.reflecting_blocks != 0 {
            local = local * bounce.surfaces.get_specular_bsdf::<F>(offset).local_weight();
        }
        Triple::select(bounce.get_hit_mask::<F>(offset), local, Triple::splat(self.lighting.background))
    }

    #[inline(always)]
    fn shade_hits<F: Lanes>(
        &self,
        bounce: &BounceState,
        offset: usize,
        position: Triple<F>,
        ao_visibility: F,
        scratch: &ShadingScratch<T::Scratch>,
    ) -> Triple<F> {
        self.lighting.shade(
            position,
            &bounce.get_bsdf(offset),
            ao_visibility,
            #[inline(always)]
            |light_index| scratch.light_visibility[light_index].get(offset),
        )
    }

    /// Adds the glow of the primary rays that missed.
    #[inline(always)]
    fn add_glow<F: Lanes>(&self, primary: &BounceState, scratch: &mut ShadingScratch<T::Scratch>) {
        let ShadingScratch { occlusion_rays: rays, radiance, tracer_scratch, .. } = scratch;
        rays.clone_from(&primary.rays);
        for offset in vectors::<F>(0..RAYS) {
            rays.t_max.set_where(offset, primary.get_hit_mask::<F>(offset), F::zero());
        }
        let mut min_distance = SoaF32([self.glow_radius; RAYS]);
        self.tracer.compute_min_distance::<F>(rays, self.glow_radius, &mut min_distance, tracer_scratch);
        rays.coherence = RayCoherence::Incoherent;
        rays.tile_projection = None;
        for offset in vectors::<F>(0..RAYS) {
            let factor = compute_glow_factor(min_distance.get::<F>(offset), F::splat(self.glow_radius));
            radiance.set(offset, radiance.get(offset).along(Triple::splat(self.glow_color), factor));
        }
    }
}
