//! Rasterisation: find the pixels that each triangle covers, and keep the nearest triangle at each pixel.
//!
//! A projected triangle is the region where three edge functions a·x + b·y + c are non-negative (Pineda, 1988). Its
//! *reversed depth* (1/z in perspective, −z in an orthographic projection) is also linear in x and y, and the depth
//! buffer keeps the maximum. Shading is deferred through a visibility buffer (Burns and Hunt, 2013):
//!
//! ```text
//! for each tile:                                                  tile.rs
//!     for each cluster of 16 triangles in its frustum:            rasterizer.rs
//!         project the vertices; set up edge and depth equations   setup.rs
//!         for each triangle, and each pixel in its bounds:        target.rs
//!             if no edge function is negative and the depth test passes:
//!                 store the depth and the primitive id
//!     for each pixel:                                             visibility.rs
//!         interpolate the attributes by barycentrics, and shade
//! ```
//!
//! # Accelerations
//!
//! - **Tiling.** One thread renders a tile of 64 × 64 pixels, whose buffers stay in cache.
//! - **Hierarchical culling.** Each tile traverses a two-level BVH from front to back, with frustum and occlusion
//!   culling, so no triangle bins are written to memory (`traversal.rs`).
//! - **SIMD.** Set-up has one triangle per lane, and coverage and shading have one pixel per lane.
//! - **Levels of detail.** A curved primitive uses the coarsest tessellation within the `tolerance` parameter.
//! - **Face shading.** A flat, untextured face under directional lights is shaded once, not at each pixel.
//!
//! # Effects
//!
//! No rays are cast. Shadows use shadow maps (`shadow.rs`). Ambient occlusion and planar mirrors read a depth pre-pass
//! (`screen_space.rs`), and curved mirrors and glass read cube maps (`reflections.rs`).

mod block;
mod bvh;
mod gbuffer;
mod gpu;
mod parameters;
mod rasterizer;
mod reflections;
mod renderer;
mod scene;
mod screen_space;
mod setup;
mod shadow;
mod soa;
mod target;
#[cfg(test)]
mod tests;
mod tile;
mod traversal;
mod viewport;
mod visibility;

use renderbench_geometry::triangles;
use renderbench_model::{Effect, View, World};
use renderbench_render::{Declined, Plan, RenderSettings};
use renderbench_session::{Prepare, Technique};

use crate::parameters::{CPU_PARAMETERS, GPU_PARAMETERS};
use crate::reflections::has_reflections;

/// The software rasteriser: SIMD kernels on the CPU, and compute kernels on the GPU.
pub static RASTER: Technique = Technique {
    name: "raster",
    summary: "rasterises triangles in software, with a depth buffer",
    effects: EFFECTS,
    knobs: CPU_PARAMETERS,
    plan: create_plan,
    prepare: Prepare::Blind(renderer::prepare),
    gpu: Some(gpu::COMPUTE_BACKEND),
};

/// The hardware rasteriser of a GPU.
pub static RASTER_PIPELINE: Technique = Technique {
    name: "raster-pipeline",
    summary: "rasterises triangles with the GPU's graphics pipeline",
    effects: EFFECTS,
    knobs: GPU_PARAMETERS,
    plan: create_plan,
    prepare: Prepare::GpuOnly,
    gpu: Some(gpu::PIPELINE_BACKEND),
};

const EFFECTS: &[Effect] = &[Effect::Shadows, Effect::SoftShadows, Effect::Occlusion, Effect::Reflections];

fn create_plan(world: &World, _: &View, settings: &RenderSettings) -> Result<Plan, Declined> {
    let effects = settings.effects;
    let methods = [
        (effects.casts_shadows(), "shadow maps"),
        (effects.has(Effect::SoftShadows), "filtered soft shadows"),
        (effects.has(Effect::Occlusion), "screen-space occlusion"),
        (has_reflections(world, settings), "screen-space reflections and environment maps"),
    ];
    Ok(Plan {
        conversions: triangles::list_conversions(world, world.parts(), settings),
        approximations: methods
            .into_iter()
            .filter_map(|(is_used, method)| is_used.then_some(method))
            .collect(),
    })
}
