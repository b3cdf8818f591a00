//! The recursive Whitted integrator, which defines the expected image.

use glam::{DVec2, DVec3};
use renderbench_model::{Effect, Effects, Light, LightKind, View};
use renderbench_shading::{
    Bsdf, LightSample, MAX_RAY_DEPTH, apply_fog, compute_fog_factor, compute_glow_factor, sample_area_light,
    sample_fibonacci_sphere, shade_ambient, shade_direct,
};
use renderbench_simd::ScalarF64;

use crate::counters::RayCounters;
use crate::ray::Ray;
use crate::scene::{Hit, Perturbation, ReferenceScene};

pub struct Integrator<'a> {
    scene: &'a ReferenceScene,
    view: &'a View,
    effects: Effects,
    /// For each light, the delta lights that sample its area; each receives one shadow ray.
    light_samples: Vec<Vec<Light>>,
    /// Cosine-distributed directions around +Y.
    ao_directions: Vec<DVec3>,
}

impl<'a> Integrator<'a> {
    pub fn new(scene: &'a ReferenceScene, view: &'a View, effects: Effects, sample_count: u32) -> Self {
        let create_light_samples = |&light: &Light| {
            let (LightKind::Directional { spread: radius, .. } | LightKind::Point { radius, .. }) =
                light.kind;
            if radius == 0.0 || !effects.has(Effect::SoftShadows) {
                return vec![light];
            }
            (0..sample_count)
                .map(|index| Light { kind: sample_area_light(light.kind, index, sample_count), ..light })
                .collect()
        };
        let light_samples = view.environment.lights.iter().map(create_light_samples).collect();
        // Directions to uniform points on a unit sphere that is tangent at the origin are cosine-distributed.
        let ao_directions = (0..sample_count)
            .map(|index| (sample_fibonacci_sphere(index, sample_count) + DVec3::Y).normalize())
            .collect();
        Self { scene, view, effects, light_samples, ao_directions }
    }

    /// Returns the primary ray of the pixel at row-major `index`, and its closest hit.
    pub fn trace_primary_ray(&self, index: usize, perturbation: &mut Perturbation) -> (Ray, Option<Hit>) {
        let View { camera, environment } = self.view;
        let width = camera.size.width as usize;
        let pixel_center = DVec2::new((index % width) as f64, (index / width) as f64) + 0.5;
        let (origin, direction) = camera.generate_ray(pixel_center);
        let ray = Ray { origin, direction };
        let t_max = environment.fog.filter(|_| !camera.is_parallel).map_or(f64::INFINITY, |fog| fog.distance);
        (ray, self.scene.intersect_closest(&ray, t_max, perturbation))
    }

    /// Returns the unclamped radiance of the pixel at row-major `index`.
    pub fn shade_pixel(&self, index: usize, perturbation: &mut Perturbation) -> (DVec3, RayCounters) {
        let View { camera, environment } = self.view;
        let mut counters = RayCounters::default();
        let (ray, hit) = self.trace_primary_ray(index, perturbation);
        let Some(hit) = hit else {
            return (environment.background + self.compute_glow(&ray), counters);
        };
        counters.primary_hits = 1;
        let radiance = self.shade_hit(&ray, &hit, 1, perturbation, &mut counters);
        let fog_factor = environment.fog.map_or(ScalarF64(0.0), |fog| {
            let distance = hit.position.distance(camera.fog_center);
            compute_fog_factor(ScalarF64(distance), ScalarF64(fog.start), ScalarF64(fog.distance))
        });
        (apply_fog(radiance.into(), environment.background.into(), fog_factor).into(), counters)
    }

    /// Returns the radiance that leaves `hit` toward the origin of `ray`. A primary ray has `depth` 1.
    fn shade_hit(
        &self,
        ray: &Ray,
        hit: &Hit,
        depth: usize,
        perturbation: &mut Perturbation,
        counters: &mut RayCounters,
    ) -> DVec3 {
        let local = self.shade_local(hit, counters);
        if !self.effects.has(Effect::Reflections) {
            return local;
        }
        let specular = hit.material.to_specular_bsdf(hit.is_front_face);
        let mut radiance = local * specular.local_weight().0;
        if depth == MAX_RAY_DEPTH {
            return radiance;
        }
        let reflection = specular.sample_reflection(ray.direction.into(), hit.normal.into());
        let transmission = specular.sample_transmission(ray.direction.into(), hit.normal.into());
        counters.reflection_rays += u64::from(reflection.weight.0 > 0.0);
        counters.refraction_rays += u64::from(transmission.weight.0 > 0.0);
        for (lobe, offset) in [(reflection, hit.ray_offset), (transmission, -hit.ray_offset)] {
            if lobe.weight.0 > 0.0 {
                let ray = Ray { origin: hit.position + offset, direction: lobe.direction.into() };
                let incident = match self.scene.intersect_closest(&ray, f64::INFINITY, perturbation) {
                    Some(hit) => self.shade_hit(&ray, &hit, depth + 1, perturbation, counters),
                    None => self.view.environment.background,
                };
                radiance += lobe.weight.0 * incident;
            }
        }
        radiance
    }

    /// Returns the ambient and direct light that `hit` reflects.
    fn shade_local(&self, hit: &Hit, counters: &mut RayCounters) -> DVec3 {
        let environment = &self.view.environment;
        let origin = hit.position + hit.ray_offset;
        let bsdf = Bsdf { albedo: hit.material.albedo, normal: hit.normal.into() };
        let ambient = environment.ambient * self.compute_ambient_occlusion(hit, counters);
        let mut radiance = shade_ambient(&bsdf, ambient.into());
        for (light, delta_lights) in environment.lights.iter().zip(&self.light_samples) {
            let center_sample = sample_light(light, hit.position);
            let mut visibility = 1.0;
            if self.effects.casts_shadows() && hit.normal.dot(center_sample.wi.into()) > 0.0 {
                counters.shadow_rays += 1;
                let shadow_rays = delta_lights.iter().map(|delta_light| {
                    let sample = sample_light(delta_light, origin);
                    (Ray { origin, direction: sample.wi.into() }, sample.shadow_t_max().0)
                });
                visibility = self.compute_visibility(shadow_rays, counters);
            }
            radiance = shade_direct(radiance, &bsdf, &center_sample, ScalarF64(visibility));
        }
        radiance.into()
    }

    /// Returns the cosine-weighted unoccluded fraction of the hemisphere at `hit`.
    fn compute_ambient_occlusion(&self, hit: &Hit, counters: &mut RayCounters) -> f64 {
        if !self.effects.has(Effect::Occlusion) {
            return 1.0;
        }
        let (tangent, bitangent) = hit.normal.any_orthonormal_pair();
        let origin = hit.position + hit.ray_offset;
        let ao_rays = self.ao_directions.iter().map(|local| {
            let direction = tangent * local.x + hit.normal * local.y + bitangent * local.z;
            (Ray { origin, direction }, self.view.environment.occlusion_radius)
        });
        self.compute_visibility(ao_rays, counters)
    }

    /// Returns the unoccluded fraction of `rays`, each of which has its own `t_max`.
    fn compute_visibility(
        &self,
        rays: impl ExactSizeIterator<Item = (Ray, f64)>,
        counters: &mut RayCounters,
    ) -> f64 {
        let ray_count = rays.len();
        counters.occlusion_rays += ray_count as u64;
        rays.filter(|(ray, t_max)| !self.scene.test_occlusion(ray, *t_max)).count() as f64 / ray_count as f64
    }

    fn compute_glow(&self, ray: &Ray) -> DVec3 {
        if !self.effects.has(Effect::Glow) {
            return DVec3::ZERO;
        }
        let glow = self.view.environment.glow;
        let min_distance = self.scene.compute_min_distance(ray, glow.radius);
        glow.color * compute_glow_factor(ScalarF64(min_distance), ScalarF64(glow.radius)).0
    }
}

fn sample_light(light: &Light, point: DVec3) -> LightSample<ScalarF64> {
    match light.kind {
        LightKind::Directional { to_light, .. } => {
            LightSample::from_directional(to_light.into(), light.color.into())
        }
        LightKind::Point { position, falloff, .. } => {
            LightSample::from_point((position - point).into(), light.color.into(), falloff)
        }
    }
}
