//! Renderer parameters, and the settings that are constant over a benchmark case.

use std::collections::BTreeMap;

use renderbench_model::Effects;
use renderbench_simd::Simd;

/// The settings of every frame of a case.
#[derive(Clone, Debug)]
pub struct RenderSettings {
    /// The enabled effects.
    pub effects: Effects,
    /// The supersampling factor per axis. Views already have one pixel per sample.
    pub samples_per_axis: u32,
    /// The SIMD instruction set.
    pub simd: Simd,
    /// The parameter values that override defaults, by name. Each is valid for its [`Parameter`].
    pub parameters: BTreeMap<String, f64>,
}

impl RenderSettings {
    /// Returns the value of `parameter`.
    pub fn get_parameter(&self, parameter: &Parameter) -> f64 {
        self.parameters.get(parameter.name).copied().unwrap_or(parameter.default)
    }

    /// Whether the value of `parameter` is nonzero.
    pub fn is_enabled(&self, parameter: &Parameter) -> bool {
        self.get_parameter(parameter) != 0.0
    }
}

/// A numeric parameter of a technique.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// The name in `--set RENDERER.NAME=VALUE`.
    pub name: &'static str,
    /// One line of help, with the unit.
    pub description: &'static str,
    /// The default value.
    pub default: f64,
    /// The minimum and maximum values.
    pub range: [f64; 2],
    /// Its type and purpose.
    pub kind: ParameterKind,
}

/// The type and purpose of a [`Parameter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// A real number.
    Real,
    /// An integer.
    Integer,
    /// An acceleration that 1 enables and 0 disables.
    AccelerationSwitch,
    /// The real-valued strength of an acceleration that 0 disables.
    AccelerationStrength,
}

impl Parameter {
    /// Declares an acceleration that is enabled by default.
    pub const fn switch(name: &'static str, description: &'static str) -> Self {
        Self { name, description, default: 1.0, range: [0.0, 1.0], kind: ParameterKind::AccelerationSwitch }
    }

    /// Whether its values are integers.
    pub fn is_integer(&self) -> bool {
        matches!(self.kind, ParameterKind::Integer | ParameterKind::AccelerationSwitch)
    }

    /// Whether setting it to 0 disables an acceleration.
    pub fn is_acceleration(&self) -> bool {
        matches!(self.kind, ParameterKind::AccelerationSwitch | ParameterKind::AccelerationStrength)
    }

    /// Whether `value` is finite, in range, and of the right type.
    pub fn accepts(&self, value: f64) -> bool {
        let [min, max] = self.range;
        value.is_finite() && (min..=max).contains(&value) && (!self.is_integer() || value.fract() == 0.0)
    }
}
