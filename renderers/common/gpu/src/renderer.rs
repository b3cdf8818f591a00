//! The GPU side of a technique.

use renderbench_model::{View, World};
use renderbench_render::{Declined, Parameter, RenderSettings};

use crate::commands::CommandList;
use crate::device::DeviceCapabilities;
use crate::program::Program;

/// The GPU implementation of a technique. It follows the same plan as the CPU implementation.
#[derive(Debug)]
pub struct GpuBackend {
    /// The technique's parameters that apply on the GPU.
    pub parameters: &'static [Parameter],
    /// Builds a program for a world that the plan accepted.
    pub prepare: GpuPrepare,
}

/// The result of preparation, which may find that a scene exceeds a limit.
pub type Prepared = Result<Box<dyn GpuRenderer>, Declined>;

/// A GPU preparation function. The variants differ in its inputs.
#[derive(Clone, Copy, Debug)]
pub enum GpuPrepare {
    /// Only geometry and materials.
    Blind(fn(&World, &RenderSettings, &mut Program) -> Prepared),
    /// Also the first view.
    Previewed(fn(&World, &View, &RenderSettings, &mut Program) -> Prepared),
}

/// A technique whose program has been built.
pub trait GpuRenderer: Send {
    /// Records the commands that render every pixel of `view`.
    fn record(&self, view: &View, commands: &mut CommandList);

    /// Whether the prepared data suffices for `view`. If not, preparing again is part of that frame.
    fn is_valid_for(&self, _view: &View) -> bool {
        true
    }
}

/// A program, and the renderer that records its frames.
pub struct PreparedProgram {
    /// The shaders and buffers.
    pub program: Program,
    /// The recorder of frames.
    pub renderer: Box<dyn GpuRenderer>,
}

impl GpuBackend {
    /// Builds the program for an adapter with `capabilities`. It needs no device. `view` has one pixel per sample.
    pub fn build_program(
        &self,
        world: &World,
        view: &View,
        settings: &RenderSettings,
        samples_per_axis: u32,
        capabilities: DeviceCapabilities,
    ) -> Result<PreparedProgram, Declined> {
        let mut program = Program::new(view.camera.size, samples_per_axis, capabilities);
        program.check_limits()?;
        let renderer = match self.prepare {
            GpuPrepare::Blind(prepare) => prepare(world, settings, &mut program),
            GpuPrepare::Previewed(prepare) => prepare(world, view, settings, &mut program),
        }?;
        program.check_limits()?;
        Ok(PreparedProgram { program, renderer })
    }
}
