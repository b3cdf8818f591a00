//! Isometric sprite rendering: pre-lit images of cube faces, copied to the framebuffer.
//!
//! Under the 2:1 projection of tile games, every cube has the same silhouette and is pixel-aligned, so a frame needs
//! neither projection nor lighting. `painter` is the unaccelerated baseline: it blits every cube, from back to front.
//!
//! # Accelerations
//!
//! - Hidden-face culling: the projection divides the image into triangles that each show half of one face, and
//!   `lattice` resolves their visibility in advance.
//! - Sprite sharing: `baker` lights each distinct half face once, with the shadow masks of `shadows`.
//! - No overdraw: `tile_map` writes each pixel once, in row-major order, from a sprite atlas.
//!
//! Only `fog` is computed per frame. The camera may pan; if it zooms or a light changes, that frame bakes the sprites
//! again. Sprites are RGBA8, so supersampling averages radiance that is already clamped to 1.

mod baker;
mod debug;
mod fog;
mod gpu;
mod lattice;
mod painter;
mod plan;
mod region;
mod renderer;
mod shadows;
mod tile_map;
mod viewport;

use renderbench_geometry::voxels::RESOLUTION;
use renderbench_model::Effect;
use renderbench_session::{Prepare, Technique};

use crate::renderer::{CULLING, prepare_renderer};

/// Pre-lit sprites of cubes, composited in depth order.
pub static ISOMETRIC: Technique = Technique {
    name: "isometric",
    summary: "copies pre-rendered tile sprites that were sorted by depth",
    effects: &[Effect::Shadows, Effect::SoftShadows, Effect::Occlusion],
    knobs: &[RESOLUTION, CULLING],
    plan: plan::create_plan,
    prepare: Prepare::Previewed(prepare_renderer),
    gpu: Some(gpu::ISOMETRIC),
};
