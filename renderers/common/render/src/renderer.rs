//! The interface of a prepared CPU renderer.

use renderbench_model::View;

use crate::counters::Counters;
use crate::debug::Introspect;
use crate::framebuffer::{Framebuffer, PixelFormat};
use crate::plan::Declined;

/// The result of preparation, which may find that a scene exceeds a limit.
pub type Prepared = Result<Box<dyn Renderer>, Declined>;

/// A technique that has been prepared for one world.
pub trait Renderer: Send {
    /// Renders every pixel of `view` into `target`, which has the same size, on the current rayon pool. It may keep
    /// allocations for the next call, but no data derived from the view.
    fn draw(&mut self, view: &View, target: &mut Framebuffer) -> Counters;

    /// The format of the target when its samples will be averaged. Every renderer also receives
    /// [`PixelFormat::Srgb8`].
    fn accumulation_format(&self) -> PixelFormat {
        PixelFormat::Srgb8
    }

    /// Returns the debug interface, if the renderer has one.
    fn introspect(&mut self) -> Option<&mut dyn Introspect> {
        None
    }
}
