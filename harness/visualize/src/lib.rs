//! Visualizes the debug outputs of [`renderbench_render::debug`].
//!
//! - [`DebugView`] renders a frame's depth, normals, cost or error in false color, with a legend.
//! - [`traversal`] draws how each ray technique traverses one pixel's primary ray.
//! - [`text`] lays out the captions of both.

mod debug_view;
mod legend;
pub mod text;
pub mod traversal;

pub use debug_view::DebugView;
pub use legend::DebugImage;
