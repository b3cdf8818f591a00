//! The reference renderer: a scalar Whitted ray tracer in `f64` that converts no geometry.
//!
//! It shares the shape and shading formulas with the techniques, and none of their accelerations.
//!
//! - `integrator` is the recursive core loop. It integrates soft shadows and ambient occlusion with many more
//!   samples than a technique uses.
//! - `scene`, `shape` and `bvh` find intersections through a two-level, median-split binary BVH.
//! - `solid` intersects CSG by ray intervals, or by sphere tracing to a sign change if there is no closed form.
//! - `sampler` renders selected pixels for verification.

mod bvh;
mod counters;
mod csg;
mod debug;
mod heightfield;
mod integrator;
mod ray;
mod renderer;
mod sampler;
mod scene;
mod shape;
mod solid;
mod surface;

use renderbench_model::Effect;
use renderbench_render::Plan;
use renderbench_session::{Prepare, Technique};

use crate::renderer::{ReferenceRenderer, SAMPLE_COUNT};
pub use crate::sampler::{Alternative, PixelSampler};

/// The reference renderer.
pub static REFERENCE: Technique = Technique {
    name: "reference",
    summary: "traces single rays in double precision, for the image that the others are verified against",
    effects: &Effect::ALL,
    knobs: &[SAMPLE_COUNT],
    plan: |_, _, _| Ok(Plan::default()),
    prepare: Prepare::Blind(|world, settings| Ok(Box::new(ReferenceRenderer::new(world, settings)))),
    gpu: None,
};
