//! The CPU rendering infrastructure that the techniques share, so that they differ only in how they find surfaces.
//!
//! - A [`Renderer`] draws a view into a [`Framebuffer`], under [`RenderSettings`] and a declared [`Plan`].
//! - [`rays`] builds a renderer from closest-hit and any-hit queries on ray packets.
//! - [`debug`] is the interface for G-buffers, cost maps and traversal traces.

mod counters;
pub mod debug;
mod framebuffer;
mod per_thread;
mod plan;
pub mod rays;
mod renderer;
mod settings;
mod supersample;

pub use counters::Counters;
pub use framebuffer::{Framebuffer, PixelFormat, TileViewMut};
pub use per_thread::PerThread;
pub use plan::{Conversion, Declined, Plan, RenderError};
pub use renderer::{Prepared, Renderer};
pub use settings::{Parameter, ParameterKind, RenderSettings};
pub use supersample::Supersampler;
