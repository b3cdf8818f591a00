//! The parameters of sphere tracing.

use renderbench_render::{Parameter, ParameterKind};

pub const THRESHOLD: Parameter = Parameter {
    name: "threshold",
    description: "hit tolerance in pixel widths; 1/20 of it applies to a single convex primitive",
    default: 0.25,
    range: [0.001, 100.0],
    kind: ParameterKind::Real,
};

pub const STEPS: Parameter = Parameter {
    name: "steps",
    description: "maximum steps per march segment, after which a ray counts as a hit",
    default: 2000.0,
    range: [1.0, 1e6],
    kind: ParameterKind::Integer,
};

pub const RELAXATION: Parameter = Parameter {
    name: "relaxation",
    description: "over-relaxation beyond the safe step, as a fraction of the predicted next distance; 0 disables it",
    default: 0.7,
    range: [0.0, 1.0],
    kind: ParameterKind::AccelerationStrength,
};

pub const SECANTS: Parameter =
    Parameter::switch("secants", "1 to step toward a convex shape by the secant method");
