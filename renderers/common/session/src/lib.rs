//! A [`Technique`] describes one rendering method, with its CPU and GPU implementations. A [`Session`] runs one on a
//! scene: it is the frame code behind `render`, `run` and the benchmarks.

mod camera_offset;
mod context;
mod cpu;
mod gpu;
mod options;
mod session;
mod technique;

pub use options::Options;
pub use session::Session;
pub use technique::{Prepare, Technique};
