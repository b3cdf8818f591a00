//! Fixed-step ray marching: sample each ray at equal intervals with an inside test, and when the result changes, locate
//! the surface by bisection.
//!
//! The method needs only an inside test, so it renders any shape. Its cost is one test per step, however empty the
//! space, and it misses whatever a ray crosses between two samples: corners are clipped, and thin features get holes.
//! The loops are in `stepper.rs`, and their per-ray rules in `step_rules.rs`.
//!
//! Samples lie at integer multiples of the step from the ray's origin, independent of any SDF value. The
//! accelerations only omit samples whose result is known, so a ray finds the same surface as with all samples:
//!
//! - `renderbench_sdf` supplies a BVH over instances (`boxes`), empty-space skipping with bounding spheres and cone
//!   marching (`skipping`), CSG pruning (`pruning`) and domain repetition (`folding`).
//! - Samples are tested in batches. In a voxel grid, one load of eight cells suffices for a whole batch.

mod gpu;
mod inside_test;
mod parameters;
mod step_rules;
mod stepper;

use renderbench_model::Effect;
use renderbench_sdf::{create_plan, list_marcher_parameters, prepare_renderer};
use renderbench_session::{Prepare, Technique};

use crate::parameters::{BISECTIONS, STEP};
use crate::stepper::FixedStepper;

/// Fixed-step ray marching.
pub static FIXED_STEP: Technique = Technique {
    name: "fixed-step",
    summary: "equal steps with an inside test, then bisection",
    effects: &Effect::ALL,
    knobs: list_marcher_parameters![STEP, BISECTIONS;],
    plan: |world, _, settings| Ok(create_plan(world, settings, "equal steps")),
    prepare: Prepare::Blind(|world, settings| {
        prepare_renderer(world, settings, FixedStepper::new(world, settings))
    }),
    gpu: Some(gpu::BACKEND),
};
