//! Compiles and uploads a [`Program`], and runs and times its frames on a device.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{DVec3, UVec2};
use renderbench_model::{Size, View};
use renderbench_render::{Counters, Framebuffer, RenderError};

use crate::clock::{Clock, MAX_BATCH_SIZE};
use crate::commands::CommandList;
use crate::device::{DeviceCapabilities, Gpu};
use crate::modules::ModuleSet;
use crate::pipeline::RasterPipelineState;
use crate::program::{KernelName, MAX_COUNTERS, Program};
use crate::renderer::{GpuRenderer, PreparedProgram};
use crate::resources::DeviceResources;
use crate::shader::Shader;

/// The time spent outside the commands of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct GpuCosts {
    /// Converting the scene and building the technique's buffers.
    pub prepare: Duration,
    /// Compiling shaders.
    pub compile: Duration,
    /// Copying the buffers to the device.
    pub upload: Duration,
    /// Copying the last image back.
    pub read_back: Duration,
}

/// A device and the program that is loaded on it. Shaders compile on the current rayon pool.
pub struct Executor {
    gpu: Gpu,
    clock: Clock,
    size: Size,
    samples_per_axis: u32,
    /// Keyed by source, so that reloading a moving scene compiles nothing.
    shaders: HashMap<ModuleSet, Arc<Shader>>,
    /// `None` after a failed load.
    loaded: Option<LoadedProgram>,
    /// How long the last preparation dispatches took.
    preparation_dispatch_time: Option<Duration>,
    readback_buffer: wgpu::Buffer,
}

struct LoadedProgram {
    renderer: Box<dyn GpuRenderer>,
    resources: DeviceResources,
    origin: DVec3,
    source: ModuleSet,
    kernels: Vec<KernelName>,
    counters: Vec<&'static str>,
}

impl Executor {
    /// Opens a device for images of `size` with `samples_per_axis`² samples per pixel.
    pub fn new(size: Size, samples_per_axis: u32) -> Result<Self, RenderError> {
        let gpu = Gpu::open()?;
        Ok(Self {
            clock: Clock::new(&gpu, size.pixel_count() * samples_per_axis.pow(2) as usize),
            size,
            samples_per_axis,
            shaders: HashMap::new(),
            loaded: None,
            preparation_dispatch_time: None,
            readback_buffer: gpu.create_readback_buffer((4 * size.pixel_count()).max(8 * MAX_COUNTERS)),
            gpu,
        })
    }

    /// The features and limits of the adapter.
    pub fn capabilities(&self) -> DeviceCapabilities {
        self.gpu.capabilities()
    }

    /// Compiles and uploads `prepared` in place of the loaded program, and runs its preparation dispatches for `view`.
    /// Its positions are relative to `origin`.
    pub fn load(
        &mut self,
        prepared: PreparedProgram,
        view: &View,
        origin: DVec3,
    ) -> Result<GpuCosts, RenderError> {
        let PreparedProgram { program, renderer } = prepared;
        let gpu = &self.gpu;
        let mut start = Instant::now();
        let mut restart_timer = || std::mem::replace(&mut start, Instant::now()).elapsed();

        let source = program.source();
        let previous =
            self.loaded.take().map(|loaded| (loaded.resources.buffers, loaded.resources.raster_pipeline));
        let (reusable_buffers, mut pipeline_state) = previous.unwrap_or_default();
        if !self.shaders.contains_key(&source) {
            self.shaders.insert(source.clone(), Shader::new(gpu, &source, &program.kernels, false)?.into());
        }
        if pipeline_state.as_ref().map(|state| state.descriptor) != program.pipeline {
            pipeline_state =
                program.pipeline.map(|descriptor| RasterPipelineState::new(gpu, descriptor).into());
        }
        let compile = restart_timer();

        let shader = self.shaders[&source].clone();
        let resources = DeviceResources::new(gpu, &program, shader, pipeline_state, reusable_buffers)?;
        gpu.queue.submit([]);
        gpu.wait_until_idle()?;
        let upload = restart_timer();

        let Program { preparation_commands, kernels, counters, .. } = program;
        if !preparation_commands.is_empty() {
            let mut commands = CommandList::new(view, origin);
            commands.commands = preparation_commands;
            let start = self.clock.submit(gpu, &resources, &[commands], self.preparation_dispatch_time);
            gpu.wait_until_idle()?;
            self.preparation_dispatch_time = Some(start.elapsed());
        }
        self.loaded = Some(LoadedProgram { renderer, resources, origin, source, kernels, counters });
        Ok(GpuCosts { prepare: restart_timer(), compile, upload, ..GpuCosts::default() })
    }

    /// Whether the loaded program can render `view`.
    pub fn is_valid_for(&self, view: &View) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| loaded.renderer.is_valid_for(view))
    }

    /// Records the commands of one frame.
    pub fn record(&self, view: &View) -> Result<CommandList, RenderError> {
        let loaded = require_loaded(&self.loaded)?;
        let mut commands = CommandList::new(view, loaded.origin);
        loaded.renderer.record(view, &mut commands);
        if self.samples_per_axis > 1 {
            commands.dispatch_area("resolve_samples", UVec2::new(self.size.width, self.size.height), 0);
        }
        Ok(commands)
    }

    /// The maximum number of frames for [`run_batch`](Self::run_batch). It is 1 until a frame time is known.
    pub fn max_batch_size(&self) -> usize {
        if self.clock.max_frame_time.is_some() { MAX_BATCH_SIZE } else { 1 }
    }

    /// Runs `frames`, and returns the device time of each.
    pub fn run_batch(&mut self, frames: &[CommandList]) -> Result<Vec<Duration>, RenderError> {
        self.clock.time_frames(&self.gpu, &require_loaded(&self.loaded)?.resources, frames)
    }

    /// Runs one frame without timestamps, and waits for it.
    pub fn run_and_wait(&mut self, frame: CommandList) -> Result<(), RenderError> {
        let resources = &require_loaded(&self.loaded)?.resources;
        let start = self.clock.submit(&self.gpu, resources, &[frame], self.clock.max_frame_time);
        self.gpu.wait_until_idle()?;
        self.clock.max_frame_time = Some(start.elapsed());
        Ok(())
    }

    /// Runs one frame with instrumented kernels, and returns their counters.
    pub fn count_work(&mut self, frame: CommandList) -> Result<Counters, RenderError> {
        let LoadedProgram { resources, source, kernels, counters: names, .. } = require_loaded(&self.loaded)?;
        let shader = Shader::new(&self.gpu, source, kernels, true)?.into();
        let buffer = &resources.buffers["counters"];
        let mut counts = [0u64; MAX_COUNTERS];
        self.gpu.queue.write_buffer(buffer, 0, bytemuck::bytes_of(&counts));
        self.clock.submit(&self.gpu, &resources.with_shader(shader), &[frame], None);
        self.gpu.read_buffer(buffer, &self.readback_buffer, &mut counts)?;
        let mut counters = Counters::default();
        names.iter().zip(counts).for_each(|(name, count)| counters.add(name, count));
        Ok(counters)
    }

    /// Copies the last image to `target`.
    pub fn read_back(&self, target: &mut Framebuffer) -> Result<(), RenderError> {
        let name = if self.samples_per_axis > 1 { "resolved" } else { "film" };
        let image = &require_loaded(&self.loaded)?.resources.buffers[name];
        self.gpu.read_buffer(image, &self.readback_buffer, target.pixels_mut())
    }
}

fn require_loaded(loaded: &Option<LoadedProgram>) -> Result<&LoadedProgram, RenderError> {
    loaded
        .as_ref()
        .ok_or_else(|| RenderError::Device("no GPU program is loaded, after an earlier error".into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{create_executor, render_frame};

    /// Large enough for the first frame to be split into several dispatches.
    const SIZE: Size = Size { width: 333, height: 201 };
    const FILL_BACKGROUND: &str = "
        import package::{dispatch::get_pixel, film::{is_in_image, store_pixel}, resources::frame};
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) thread: vec3u) {
            if is_in_image(get_pixel(thread)) { store_pixel(get_pixel(thread), frame.background); }
        }";

    #[test]
    #[ignore = "needs a GPU adapter"]
    fn a_lost_device_fails_only_its_own_executor() {
        let mut image = Framebuffer::new(SIZE);
        let (mut lost, view) = create_executor(SIZE, FILL_BACKGROUND.into(), |_| {});
        render_frame(&mut lost, &view).unwrap();
        lost.gpu.device.destroy();
        assert!(matches!(render_frame(&mut lost, &view), Err(RenderError::Device(_))));
        assert!(matches!(lost.read_back(&mut image), Err(RenderError::Device(_))));

        let (mut next, view) = create_executor(SIZE, FILL_BACKGROUND.into(), |_| {});
        assert_eq!(render_frame(&mut next, &view).unwrap().len(), 1);
        next.read_back(&mut image).unwrap();
        assert!(image.pixels().iter().all(|&pixel| pixel == 0xff00_00ff));
    }
}
