//! An interactive scene viewer with a fly camera, in which the technique and the effects can be switched.
//!
//! [`ViewerState`] handles input and renders frames without a display; [`open_window`] connects it to a window.

mod camera;
mod state;
mod window;

pub use state::ViewerState;
pub use window::open_window;
