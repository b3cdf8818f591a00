//! Sphere tracing (Hart, 1996): evaluate the signed distance field (SDF), step by that distance, and repeat.
//!
//! No surface lies within the distance, so the step is safe for any SDF, including smooth unions and fractals. Rays
//! at normal incidence converge in a few steps, and grazing rays need many. A ray hits when the distance
//! falls below a fraction of its pixel footprint. The loop is in `stepper.rs`, and its per-ray rules in
//! `step_rules.rs`.
//!
//! `renderbench_sdf` supplies the packet accelerations: a BVH over instances (`boxes`), empty-space skipping with
//! bounding spheres and cone marching (`skipping`), CSG pruning (`pruning`) and domain repetition (`folding`). This
//! crate adds three that lengthen the step, none of which can cross a surface:
//!
//! - Secant steps (`secants`). The distance to a convex shape is convex along a ray, so it stays above the line through
//!   the last two samples, and the ray can advance to that line's root. This also applies where pruning leaves one
//!   convex child.
//! - Over-relaxation (`relaxation`; Keinert et al., 2014, with the linear prediction of Bálint and Valasek, 2018). The
//!   next sample lies beyond the safe step, and is discarded if its unbounding sphere does not overlap the previous
//!   one.
//! - In a voxel grid, rays step by the stored bounds and intersect nearby faces exactly.

mod gpu;
mod parameters;
mod step_rules;
mod stepper;

use renderbench_model::Effect;
use renderbench_sdf::{create_plan, list_marcher_parameters, prepare_renderer};
use renderbench_session::{Prepare, Technique};

use crate::parameters::{RELAXATION, SECANTS, STEPS, THRESHOLD};
use crate::stepper::SphereTracer;

/// Sphere tracing.
pub static RAYMARCH: Technique = Technique {
    name: "raymarch",
    summary: "sphere tracing: each step is as long as the distance to the nearest surface",
    effects: &Effect::ALL,
    knobs: list_marcher_parameters![THRESHOLD, STEPS; SECANTS, RELAXATION],
    plan: |world, _, settings| Ok(create_plan(world, settings, "hits within a threshold")),
    prepare: Prepare::Blind(|world, settings| prepare_renderer(world, settings, SphereTracer::new(settings))),
    gpu: Some(gpu::BACKEND),
};
