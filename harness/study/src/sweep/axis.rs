//! The stored form of a sweep.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The definition of a sweep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sweep {
    /// The independent variable.
    pub axis: Axis,
    /// The scene's name. It is user input, and must be escaped on output.
    pub scene: String,
    /// The value of `--max-error`, or `None` for the default. With a value, a sweep of a parameter also finds each
    /// renderer's fastest setting within it.
    pub max_error: Option<f64>,
}

/// The independent variable of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    /// The image size.
    Resolution,
    /// The complexity factor of a built-in scene.
    Complexity,
    /// The number of render threads.
    Threads,
    /// The SIMD instruction set.
    Simd,
    /// The enabled effects.
    Effects,
    /// Each parameter that trades image quality for speed, one at a time.
    Quality,
    /// Each acceleration, disabled one at a time.
    Accelerations,
    /// One parameter, as the renderer's name and the parameter's name.
    #[serde(rename = "knob")]
    Parameter(String, String),
}

const NAMED_AXES: [Axis; 7] = [
    Axis::Resolution,
    Axis::Complexity,
    Axis::Threads,
    Axis::Simd,
    Axis::Effects,
    Axis::Quality,
    Axis::Accelerations,
];

impl Axis {
    /// Returns `false` only for a parameter of another renderer.
    pub(super) fn affects_renderer(&self, renderer: &str) -> bool {
        !matches!(self, Self::Parameter(owner, _) if owner != renderer)
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter(renderer, parameter) => write!(formatter, "{renderer}.{parameter}"),
            named => named.serialize(formatter),
        }
    }
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((renderer, parameter)) = text.split_once('.') {
            return Ok(Self::Parameter(renderer.into(), parameter.into()));
        }
        NAMED_AXES.into_iter().find(|axis| axis.to_string() == text).ok_or_else(|| {
            format!("expected {}, or RENDERER.PARAMETER", NAMED_AXES.map(|axis| axis.to_string()).join(", "))
        })
    }
}
