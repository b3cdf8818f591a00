//! Column ray casting, as in Wolfenstein 3D.
//!
//! A level camera (no pitch or roll) projects vertical walls to vertical lines, so one horizontal ray finds the wall
//! of a whole image column. Each image row intersects the floor or ceiling plane at a constant depth, and a pixel
//! shows the nearer of its column's wall and its row's plane (`frame`).
//!
//! # Accelerations
//!
//! - The image is filled in row-major order with SIMD (`fill`).
//! - Without textures, fog or point lights, each face is shaded once, and planes are filled in constant spans.

mod debug;
mod fill;
mod frame;
mod renderer;
mod single_layer;

use renderbench_session::{Prepare, Technique};

use crate::parameters::{FACE_SHADING, ROWS};
use renderer::ColumnRenderer;

/// Grid traversal with one ray per image column, in a single-layer grid.
pub static DDA_COLUMNS: Technique = Technique {
    name: "dda-columns",
    summary: "casts one ray per image column through a single-layer grid",
    effects: &[],
    knobs: &[ROWS, FACE_SHADING],
    plan: single_layer::create_plan,
    prepare: Prepare::Blind(|world, settings| Ok(Box::new(ColumnRenderer::new(world, settings)))),
    gpu: Some(crate::gpu::DDA_COLUMNS),
};
