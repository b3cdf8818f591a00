//! The camera, lights and fog at one animation time. A technique receives them with each frame.

use glam::DVec3;

use crate::{Camera, CameraProjection};

/// The state of a scene other than geometry and materials.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneEnvironment {
    /// The camera.
    pub camera: Camera,
    /// The lights.
    pub lights: Vec<Light>,
    /// The radiance of a ray that misses.
    pub background: DVec3,
    /// The constant ambient term.
    pub ambient: DVec3,
    /// Distance fog, which also limits the render distance.
    pub fog: Option<Fog>,
    /// The maximum occluder distance of ambient occlusion (AO), which multiplies `ambient` by the cosine-weighted
    /// unoccluded fraction of the hemisphere.
    pub occlusion_radius: f64,
    /// The settings of the effect `glow`.
    pub glow: Glow,
}

/// A light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// The light type and its geometry.
    pub kind: LightKind,
    /// The linear RGB intensity.
    pub color: DVec3,
}

/// A light's type and geometry. With `soft-shadows`, visibility is the unoccluded fraction of its disc or sphere;
/// direction and intensity are still evaluated at its centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// A directional light.
    Directional {
        /// The unit direction toward the light.
        to_light: DVec3,
        /// The tangent of the angular radius of its disc.
        spread: f64,
    },
    /// A point light.
    Point {
        /// The centre.
        position: DVec3,
        /// The sphere radius for soft shadows.
        radius: f64,
        /// Whether inverse-square falloff applies.
        falloff: bool,
    },
}

/// Linear fog. A primary hit is blended with the background by its distance from [`CameraProjection::fog_center`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// The distance at which the fog factor is 0.
    pub start: f64,
    /// The distance at which the fog factor is 1; greater than `start`.
    pub distance: f64,
}

/// A primary ray that misses adds `color` × (1 - d / `radius`)², where d < `radius` is its minimum distance to a
/// surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Glow {
    /// The radiance added at d = 0.
    pub color: DVec3,
    /// The distance at which the glow is 0.
    pub radius: f64,
}

/// The per-frame input of a renderer.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// The camera, resolved for the image size.
    pub camera: CameraProjection,
    /// The lights, background and fog.
    pub environment: SceneEnvironment,
}
