//! Directional and point lights.

use glam::{DVec3, Vec3};
use renderbench_model::{Light, LightKind};
use renderbench_simd::{Real, Triple};

/// The illumination of a point by one light.
#[derive(Clone, Copy)]
pub struct LightSample<R> {
    /// The unit direction to the light.
    pub wi: Triple<R>,
    /// The distance to the light; infinite for a directional one.
    pub distance: R,
    /// The light's colour, attenuated by distance.
    pub radiance: Triple<R>,
}

impl<R: Real> LightSample<R> {
    /// Samples a directional light.
    #[inline(always)]
    pub fn from_directional(wi: Triple<R>, color: Triple<R>) -> Self {
        Self { wi, distance: R::infinity(), radiance: color }
    }

    /// Samples a point light at `offset` from the shaded point.
    #[inline(always)]
    pub fn from_point(offset: Triple<R>, color: Triple<R>, has_falloff: bool) -> Self {
        let distance = offset.length();
        let inverse_distance = distance.max(R::splat(1e-15)).recip();
        let radiance = if has_falloff { color * (inverse_distance * inverse_distance) } else { color };
        Self { wi: offset * inverse_distance, distance, radiance }
    }

    /// Returns the `t_max` of a shadow ray. It ends short of the light, which may lie on a surface.
    #[inline(always)]
    pub fn shadow_t_max(&self) -> R {
        self.distance * 0.999
    }
}

/// A light in `f32`, relative to the world origin.
#[derive(Clone, Copy, Debug)]
pub struct LightData {
    /// The unit direction to a directional light, or the position of a point light.
    pub vector: Vec3,
    /// Whether the light is directional.
    pub is_directional: bool,
    /// The tangent of a directional light's angular radius, or a point light's radius.
    pub radius: f32,
    /// The intensity; at distance 1 if `has_falloff`.
    pub color: Vec3,
    /// Whether the inverse-square law applies.
    pub has_falloff: bool,
}

impl LightData {
    /// Converts `light` to coordinates relative to `origin`.
    pub fn new(light: &Light, origin: DVec3) -> Self {
        let (vector, radius, has_falloff) = match light.kind {
            LightKind::Directional { to_light, spread } => (to_light, spread, false),
            LightKind::Point { position, radius, falloff } => (position - origin, radius, falloff),
        };
        Self {
            vector: vector.as_vec3(),
            is_directional: matches!(light.kind, LightKind::Directional { .. }),
            radius: radius as f32,
            color: light.color.as_vec3(),
            has_falloff,
        }
    }

    /// Returns the illumination at `position`.
    #[inline(always)]
    pub fn sample<R: Real>(&self, position: Triple<R>) -> LightSample<R> {
        let vector = Triple::splat(self.vector);
        let color = Triple::splat(self.color);
        if self.is_directional {
            LightSample::from_directional(vector, color)
        } else {
            LightSample::from_point(vector - position, color, self.has_falloff)
        }
    }
}
