//! Voxel ray casting by a 3D digital differential analyser (DDA; Amanatides and Woo, 1987).
//!
//! A ray visits the cells of a uniform grid in order, always leaving a cell through the nearest of three boundary
//! planes. The first transition between an empty and a filled cell is the hit, so the cost depends on the number of
//! cells traversed and not on the amount of geometry. `traversal` has that loop, with one ray per SIMD lane.
//!
//! # Accelerations
//!
//! - Empty-space skipping: one step crosses an aligned empty brick of up to 64³ cells (`grid`).
//! - Coherent grid traversal: a frustum around a ray packet steps through the grid once for all its rays (`beam`).
//! - Column casting: with a level camera in a single-layer grid, all pixels of an image column share one
//!   horizontal ray (`columns`). This is the separate technique [`DDA_COLUMNS`].
//!
//! Other geometry is [voxelised](renderbench_geometry::voxels) into one or more grids. Unbounded planes are
//! intersected in closed form.

mod beam;
mod columns;
mod debug;
mod faces;
mod gpu;
mod grid;
mod packet;
mod parameters;
mod scene;
mod tracer;
mod traversal;

use renderbench_geometry::voxels::{RESOLUTION, VoxelWorld};
use renderbench_model::{Effect, View, World};
use renderbench_render::rays::{SAMPLE_COUNT, TRACER_EFFECTS, TileRenderer, sampled_approximations};
use renderbench_render::{Declined, Plan, Prepared, RenderSettings};
use renderbench_session::{Prepare, Technique};

pub use crate::columns::DDA_COLUMNS;
use crate::parameters::{BEAMS, BRICKS, create_voxelization_request};
use crate::scene::GridScene;
use crate::tracer::GridTracer;

/// Grid traversal with one primary ray per pixel.
pub static DDA: Technique = Technique {
    name: "dda",
    summary: "traverses a voxel grid cell by cell along each ray",
    effects: TRACER_EFFECTS,
    knobs: &[RESOLUTION, BRICKS, BEAMS, SAMPLE_COUNT],
    plan: create_plan,
    prepare: Prepare::Blind(prepare_renderer),
    gpu: Some(gpu::DDA),
};

fn create_plan(world: &World, _view: &View, settings: &RenderSettings) -> Result<Plan, Declined> {
    let sampled_effects = settings.effects.iter().filter(|&effect| effect != Effect::Occlusion);
    let mut approximations = sampled_approximations(sampled_effects.collect());
    if settings.effects.has(Effect::Occlusion) {
        approximations.push("ambient occlusion from neighbouring cells");
    }
    let conversions = VoxelWorld::list_conversions(world, create_voxelization_request(settings))?;
    Ok(Plan { conversions, approximations })
}

fn prepare_renderer(world: &World, settings: &RenderSettings) -> Prepared {
    let GridScene { grids, planes, materials } = GridScene::new(world, settings);
    let tracer = GridTracer::new(grids, planes, settings.is_enabled(&BEAMS));
    Ok(Box::new(TileRenderer::with_materials(tracer, &materials, world, settings)))
}
