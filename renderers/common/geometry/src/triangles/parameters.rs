//! The renderer parameters that control meshing.

use renderbench_render::{Parameter, ParameterKind};

/// The tessellation rate of curved primitives.
pub const SEGMENTS: Parameter = Parameter {
    name: "segments",
    description: "maximum segment count around a curved primitive",
    default: 128.0,
    range: [8.0, 1024.0],
    kind: ParameterKind::Integer,
};

/// The grid resolution of isosurface extraction.
pub const RESOLUTION: Parameter = Parameter {
    name: "resolution",
    description: "cell count across a CSG or fractal solid for isosurface extraction",
    default: 160.0,
    range: [8.0, 1024.0],
    kind: ParameterKind::Integer,
};
