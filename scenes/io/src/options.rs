//! Options for loading a scene.

use std::fmt;
use std::str::FromStr;

use glam::DVec3;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

/// How to load a scene.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoadOptions {
    /// The random seed of a built-in scene.
    pub seed: u64,
    /// The amount of geometry in a built-in scene, relative to the default.
    pub complexity: f64,
    /// Overrides the up axis of a model file that is loaded directly.
    pub up: Option<Up>,
    /// Replaces a camera of any other kind with an automatic camera of this kind.
    pub camera: Option<CameraKind>,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self { seed: 1, complexity: 1.0, up: None, camera: None }
    }
}

impl LoadOptions {
    /// Returns a warning for each option that is set but does not apply to this kind of scene. These are not
    /// errors, since one command may load scenes of every kind.
    pub(crate) fn list_ignored_options(
        &self,
        is_builtin: bool,
        is_model: bool,
    ) -> impl Iterator<Item = &'static str> {
        let defaults = Self::default();
        let warnings = [
            (
                self.up.is_some() && !is_model,
                "`--up` is ignored: it rotates only a bare model; in a scene file, `rotate` the object",
            ),
            (
                self.seed != defaults.seed && !is_builtin,
                "`--seed` is ignored: it varies only a built-in scene",
            ),
            (
                self.complexity != defaults.complexity && !is_builtin,
                "`--complexity` is ignored: it varies only a built-in scene",
            ),
        ];
        warnings.into_iter().filter_map(|(is_ignored, warning)| is_ignored.then_some(warning))
    }
}

/// A kind of camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they are the variants of `Camera`")]
pub enum CameraKind {
    Perspective,
    Orthographic,
    Isometric,
}

/// An axis with its sign. As text it is `x`, `y`, `z`, `-x`, `-y` or `-z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each variant names an axis")]
pub enum Up {
    X,
    Y,
    Z,
    #[serde(rename = "-x")]
    MinusX,
    #[serde(rename = "-y")]
    MinusY,
    #[serde(rename = "-z")]
    MinusZ,
}

impl Up {
    pub(crate) fn direction(self) -> DVec3 {
        [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z][self as usize]
    }
}

/// Implements `FromStr` and `Display` with an enum's serde names.
macro_rules! impl_text_conversions {
    ($($name:ident),*) => {$(
        impl FromStr for $name {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                let parsed = Self::deserialize(name.to_lowercase().into_deserializer());
                parsed.map_err(|error: serde::de::value::Error| error.to_string().replace("variant", "name"))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(formatter)
            }
        }
    )*};
}

impl_text_conversions!(CameraKind, Up);
