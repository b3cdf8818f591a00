//! The parameters of both rasterisers.

use renderbench_geometry::triangles::{RESOLUTION, SEGMENTS};
use renderbench_render::{Parameter, ParameterKind};

pub const CPU_PARAMETERS: &[Parameter] = &[
    SEGMENTS,
    RESOLUTION,
    LOD_TOLERANCE,
    BVH,
    CHILD_SORTING,
    OCCLUSION_CULLING,
    FACE_SHADING,
    SHADOW_DENSITY,
    TAP_COUNT,
];

pub const GPU_PARAMETERS: &[Parameter] = &[SEGMENTS, RESOLUTION, LOD_TOLERANCE, SHADOW_DENSITY, TAP_COUNT];

pub const LOD_TOLERANCE: Parameter = Parameter {
    name: "tolerance",
    description: "maximum screen-space error of a level of detail, in pixels; 0 selects the finest level",
    default: 0.1,
    range: [0.0, 16.0],
    kind: ParameterKind::Real,
};

pub const BVH: Parameter =
    Parameter::switch("tree", "whether a tile traverses the BVH, or tests the AABB of every cluster");

pub const CHILD_SORTING: Parameter =
    Parameter::switch("sorting", "whether BVH nodes are visited from front to back");

pub const OCCLUSION_CULLING: Parameter = Parameter::switch(
    "culling",
    "whether BVH nodes and large triangles are occlusion-culled by the depth buffer",
);

pub const FACE_SHADING: Parameter = Parameter::switch(
    "face-shading",
    "whether a face of constant radiance is shaded once, instead of per pixel",
);

pub const SHADOW_DENSITY: Parameter = Parameter {
    name: "shadow-density",
    description: "shadow map texels per pixel width",
    default: 1.5,
    range: [0.125, 8.0],
    kind: ParameterKind::Real,
};

pub const TAP_COUNT: Parameter = Parameter {
    name: "taps",
    description: "samples per pixel for SSAO, and for each of the soft-shadow blocker search and filter",
    default: 16.0,
    range: [1.0, 256.0],
    kind: ParameterKind::Integer,
};
