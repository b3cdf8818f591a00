//! The top level of a scene file. The doc comments are also the descriptions in the JSON Schema.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::animated::Animated;
use super::number::{Color, FieldOfView, Fraction, NonNegative, Positive, SunAngle, Vector};
use super::object::Object;
use super::unique_map::deserialize_unique_map;
use renderbench_model::Effect;

/// The default `angle` of a directional light, in degrees.
pub const DEFAULT_SUN_ANGLE: f64 = 4.0;

/// A renderbench scene. Colours are linear RGB; space is right-handed with Y up.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a scene: an object in braces")]
pub struct Document {
    /// The location of the JSON Schema, for editors.
    #[serde(rename = "$schema")]
    pub _schema: Option<String>,
    /// Without this key the scene is framed automatically.
    pub camera: Option<Camera>,
    /// The radiance of a ray that misses.
    pub background: Option<Color>,
    /// The constant ambient term.
    pub ambient: Option<Color>,
    /// Without this key the scene is lit automatically; an empty list means no lights.
    pub lights: Option<Vec<Light>>,
    /// The enabled effects; ["shadows"] by default.
    pub effects: Option<Vec<Effect>>,
    /// Distance fog, which also limits the render distance.
    pub fog: Option<Fog>,
    /// The settings of the effect `occlusion`, ambient occlusion (AO).
    pub occlusion: Option<Occlusion>,
    /// The settings of the effect `glow`.
    pub glow: Option<Glow>,
    /// Materials, by name.
    #[serde(default, deserialize_with = "deserialize_unique_map")]
    pub materials: BTreeMap<String, Material>,
    /// Named objects, rendered only where an `instance` references them.
    #[serde(default, deserialize_with = "deserialize_unique_map")]
    pub definitions: BTreeMap<String, Object>,
    /// The root objects of the scene graph.
    #[serde(default)]
    pub objects: Vec<Object>,
}

/// A camera.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Camera {
    /// A pinhole camera at `position`.
    Perspective {
        position: Animated<Vector>,
        look_at: Animated<Vector>,
        /// +Y by default.
        up: Option<Animated<Vector>>,
        /// The vertical field of view in degrees; 45 by default.
        fov: Option<Animated<FieldOfView>>,
    },
    /// Parallel rays originate on a rectangle centred on `position`.
    Orthographic {
        position: Animated<Vector>,
        look_at: Animated<Vector>,
        /// +Y by default.
        up: Option<Animated<Vector>>,
        /// The rectangle's height.
        height: Animated<Positive>,
    },
    /// The 2:1 projection of tile games, along (-1, -1, -1).
    Isometric {
        look_at: Animated<Vector>,
        /// The approximate image width in unit cells.
        cells_across: Animated<Positive>,
    },
}

/// A light.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Light {
    /// A directional light.
    Sun {
        /// The direction toward the light.
        #[serde(rename = "toward")]
        to_light: Animated<Vector>,
        /// White by default.
        color: Option<Animated<Color>>,
        /// The angular radius of its disc in degrees, for `soft-shadows`; 4 by default.
        angle: Option<SunAngle>,
    },
    /// A point light.
    Point {
        position: Animated<Vector>,
        /// The intensity at distance 1; white by default.
        color: Option<Animated<Color>>,
        /// The sphere radius, for `soft-shadows`.
        radius: Option<NonNegative>,
        /// Whether inverse-square falloff applies; true by default.
        falloff: Option<bool>,
    },
}

/// Linear fog: surfaces are blended with the background by their distance from the camera.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Fog {
    /// The distance at which the fog factor is 0; 0 by default.
    pub start: Option<NonNegative>,
    /// The distance at which the fog factor is 1.
    pub distance: Positive,
}

/// Ambient occlusion (AO): ambient light is scaled by the unoccluded fraction of the hemisphere.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Occlusion {
    /// The maximum occluder distance.
    pub radius: Positive,
}

/// A glow on primary rays that miss a surface narrowly.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Glow {
    /// The radiance added to a grazing ray.
    pub color: Option<Color>,
    /// The distance from the surface at which the glow is 0.
    pub radius: Option<Positive>,
}

/// The scattering parameters of a surface.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Material {
    /// The diffuse albedo: 0.8 grey by default, or white with a texture.
    pub color: Option<Color>,
    /// The weight of specular reflection, with the effect `reflections`.
    pub reflect: Option<Fraction>,
    /// The weight of specular transmission, with the effect `reflections`.
    pub transmit: Option<Fraction>,
    /// The index of refraction; 1.5 by default.
    pub ior: Option<Positive>,
    /// A texture that multiplies `color`.
    pub texture: Option<Texture>,
}

/// A repeating texture, mapped by a mesh's `uvs`, or else by box projection with period `size` (1 by default).
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Texture {
    /// A 2×2 checkerboard.
    Checker { colors: [Color; 2], size: Option<Positive> },
    /// A PNG or JPEG file, relative to the scene file.
    Image { path: String, size: Option<Positive> },
    /// An inline image: one string per row from the top, and a colour for each character.
    Pixels {
        rows: Vec<String>,
        #[serde(deserialize_with = "deserialize_unique_map")]
        palette: BTreeMap<char, Color>,
        size: Option<Positive>,
    },
}
