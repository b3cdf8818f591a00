//! Local shading: ambient light, direct light and fog.

use glam::{DVec3, Vec3};
use renderbench_model::View;
use renderbench_simd::{Real, Triple};

use crate::bsdf::Bsdf;
use crate::light::{LightData, LightSample};

/// Returns the radiance that `bsdf` reflects under uniform incident radiance `ambient`.
#[inline(always)]
pub fn shade_ambient<R: Real>(bsdf: &Bsdf<R>, ambient: Triple<R>) -> Triple<R> {
    bsdf.albedo * ambient
}

/// Adds to `radiance` what `bsdf` reflects from one light, of which the fraction `visibility` is unoccluded.
#[inline(always)]
pub fn shade_direct<R: Real>(
    radiance: Triple<R>,
    bsdf: &Bsdf<R>,
    light: &LightSample<R>,
    visibility: R,
) -> Triple<R> {
    radiance.along(bsdf.evaluate(light.wi) * light.radiance, visibility)
}

/// Returns the weight of linear fog at `distance`: 0 up to `start`, and 1 from `end`.
#[inline(always)]
pub fn compute_fog_factor<R: Real>(distance: R, start: R, end: R) -> R {
    ((distance - start) / (end - start)).saturate()
}

/// Interpolates from `radiance` to `background` by `fog_factor`.
#[inline(always)]
pub fn apply_fog<R: Real>(radiance: Triple<R>, background: Triple<R>, fog_factor: R) -> Triple<R> {
    radiance.along(background - radiance, fog_factor)
}

/// Returns the weight of the glow colour for a ray that misses a surface by `min_distance`.
#[inline(always)]
pub fn compute_glow_factor<R: Real>(min_distance: R, radius: R) -> R {
    let proximity = (-min_distance / radius + 1.0).saturate();
    proximity * proximity
}

/// The lights, background and fog of one frame in `f32`, relative to the world origin.
#[derive(Clone, Debug)]
pub struct Lighting {
    /// The lights.
    pub lights: Vec<LightData>,
    /// The ambient radiance.
    pub ambient: Vec3,
    /// The radiance of a ray that hits nothing.
    pub background: Vec3,
    fog: Option<FogData>,
}

#[derive(Clone, Copy, Debug)]
struct FogData {
    center: Vec3,
    start: f32,
    end: f32,
}

impl Lighting {
    /// Converts the environment of `view` to coordinates relative to `origin`.
    pub fn new(View { camera, environment }: &View, origin: DVec3) -> Self {
        Self {
            lights: environment.lights.iter().map(|light| LightData::new(light, origin)).collect(),
            ambient: environment.ambient.as_vec3(),
            background: environment.background.as_vec3(),
            fog: environment.fog.map(|fog| FogData {
                center: (camera.fog_center - origin).as_vec3(),
                start: fog.start as f32,
                end: fog.distance as f32,
            }),
        }
    }

    /// Returns the local radiance at `position`: ambient light scaled by `ao_visibility`, plus each light scaled
    /// by `get_visibility(light_index)`, which must be an `#[inline(always)]` closure.
    #[inline(always)]
    pub fn shade<R: Real>(
        &self,
        position: Triple<R>,
        bsdf: &Bsdf<R>,
        ao_visibility: R,
        mut get_visibility: impl FnMut(usize) -> R,
    ) -> Triple<R> {
        let mut radiance = shade_ambient(bsdf, Triple::splat(self.ambient) * ao_visibility);
        for (index, light) in self.lights.iter().enumerate() {
            radiance = shade_direct(radiance, bsdf, &light.sample(position), get_visibility(index));
        }
        radiance
    }

    /// Returns [`shade`](Self::shade) without shadows or ambient occlusion.
    #[inline(always)]
    pub fn shade_unoccluded<R: Real>(&self, position: Triple<R>, bsdf: &Bsdf<R>) -> Triple<R> {
        self.shade(
            position,
            bsdf,
            R::splat(1.0),
            #[inline(always)]
            |_| R::splat(1.0),
        )
    }

    /// Returns the fog weight at `position`, if there is fog.
    #[inline(always)]
    pub fn compute_fog_factor<R: Real>(&self, position: Triple<R>) -> Option<R> {
        let FogData { center, start, end } = self.fog?;
        Some(compute_fog_factor((position - Triple::splat(center)).length(), R::splat(start), R::splat(end)))
    }

    /// Returns the `radiance` of `position` as the camera sees it through any fog.
    #[inline(always)]
    pub fn apply_fog<R: Real>(&self, position: Triple<R>, radiance: Triple<R>) -> Triple<R> {
        match self.compute_fog_factor(position) {
            Some(fog_factor) => apply_fog(radiance, Triple::splat(self.background), fog_factor),
            None => radiance,
        }
    }

    /// Whether shading is independent of position: all lights are directional, and there is no fog.
    pub fn is_uniform(&self) -> bool {
        self.fog.is_none() && self.lights.iter().all(|light| light.is_directional)
    }
}
