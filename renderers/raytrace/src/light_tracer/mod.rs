//! Light tracing: rays start at the lights, and each hit is connected to the camera.
//!
//! A light ray carries the flux of one cell of a stratified grid. At its hit, an occlusion ray tests the visibility of
//! the camera, and the flux, divided by the pixel's footprint, is splatted to the film as irradiance. The estimate
//! converges to the direct lighting that `raytrace` computes with one shadow ray. Light rays whose hits are invisible
//! contribute nothing; this technique exists to measure that cost.
//!
//! One primary ray per pixel supplies the albedo, the ambient term and the background.

mod camera;
mod emitter;
mod film;
mod renderer;

use renderbench_geometry::triangles::RESOLUTION;
use renderbench_model::Effect;
use renderbench_render::rays::SAMPLE_COUNT;
use renderbench_session::{Prepare, Technique};

use crate::parameters::{ANY_HIT, BVH_TRAVERSAL, FRONT_TO_BACK, FRUSTUM_PACKETS, INCOHERENT_PACKETS, SAH};
use crate::plan::create_plan;
use renderer::{LIGHT_RAYS, LightTracer};

/// Light tracing with camera connections.
pub static RAYTRACE_FORWARD: Technique = Technique {
    name: "raytrace-forward",
    summary: "light tracing: rays from the lights, each hit connected to the camera",
    effects: &[Effect::Shadows, Effect::SoftShadows, Effect::Occlusion],
    knobs: &[
        LIGHT_RAYS,
        BVH_TRAVERSAL,
        SAH,
        FRONT_TO_BACK,
        ANY_HIT,
        FRUSTUM_PACKETS,
        INCOHERENT_PACKETS,
        SAMPLE_COUNT,
        RESOLUTION,
    ],
    plan: |world, view, settings| {
        let mut plan = create_plan(world, view, settings)?;
        plan.approximations.push("sampled rays from the lights");
        Ok(plan)
    },
    prepare: Prepare::Blind(|world, settings| Ok(Box::new(LightTracer::new(world, settings)?))),
    gpu: None,
};
