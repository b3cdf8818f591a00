//! The parameters of fixed-step ray marching.

use renderbench_render::{Parameter, ParameterKind};

pub const STEP: Parameter = Parameter {
    name: "step",
    description: "step length in scene units; 0 derives it from each object's feature size",
    default: 0.0,
    range: [0.0, 1e12],
    kind: ParameterKind::Real,
};

pub const BISECTIONS: Parameter = Parameter {
    name: "bisections",
    description: "maximum number of bisection iterations per hit",
    default: 20.0,
    range: [0.0, 20.0],
    kind: ParameterKind::Integer,
};
