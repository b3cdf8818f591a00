//! One technique on one scene, on either device.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use renderbench_gpu::GpuCosts;
use renderbench_io::Scene;
use renderbench_model::{Camera, Device, View};
use renderbench_render::debug::Introspect;
use renderbench_render::{Counters, Declined, Framebuffer, Plan, RenderError};

use crate::context::Context;
use crate::cpu::CpuState;
use crate::gpu::GpuState;
use crate::options::Options;
use crate::technique::Technique;

/// A technique that has been prepared for a scene, with its threads and its image.
pub struct Session {
    context: Context,
    plan: Plan,
    pool: ThreadPool,
    device: DeviceState,
    frame: Framebuffer,
}

enum DeviceState {
    Cpu(Box<CpuState>),
    Gpu(Box<GpuState>),
}

impl Session {
    /// Plans and prepares; on a GPU, also compiles and uploads.
    ///
    /// # Panics
    /// If the operating system cannot create the threads.
    pub fn new(
        technique: &'static Technique,
        scene: Arc<Scene>,
        options: Options,
    ) -> Result<Self, RenderError> {
        let plan = technique.plan_pass(&scene, &options)?;
        let pool = options.create_thread_pool();
        let context = Context { technique, settings: options.create_settings(&scene), scene, options };
        let device = match context.options.device {
            Device::Cpu => DeviceState::Cpu(pool.install(|| CpuState::new(&context))?.into()),
            Device::Gpu => DeviceState::Gpu(pool.install(|| GpuState::new(&context))?.into()),
        };
        Ok(Self { frame: Framebuffer::new(context.options.size), context, plan, pool, device })
    }

    /// Renders the scene at `time` seconds into [`frame`](Self::frame), and returns the work counters. On a GPU it
    /// compiles instrumented shaders, so prefer [`render_image`](Self::render_image) where no counters are needed.
    pub fn draw(&mut self, time: f64) -> Result<Counters, RenderError> {
        self.render_image(time)?;
        self.count_work(time)
    }

    /// Renders the scene at `time` seconds, and returns the image.
    pub fn render_image(&mut self, time: f64) -> Result<&Framebuffer, RenderError> {
        self.time_frames(&[time])?;
        self.read_back()
    }

    /// Renders the scene at each of `times`, and returns the duration of each frame. A frame includes preparing again
    /// for animated geometry, and ends when the image is complete in the device's memory.
    pub fn time_frames(&mut self, times: &[f64]) -> Result<Vec<Duration>, RenderError> {
        let Self { context, pool, device, frame, .. } = self;
        match device {
            DeviceState::Gpu(state) => pool.install(|| state.time_frames(context, times)),
            DeviceState::Cpu(state) => {
                let time_frame = |&time: &f64| {
                    let start = Instant::now();
                    pool.install(|| state.render_frame(context, time, frame))?;
                    Ok(start.elapsed())
                };
                times.iter().map(time_frame).collect()
            }
        }
    }

    /// Returns the work counters of the last frame, which was at `time`. A GPU renders it again to count.
    pub fn count_work(&mut self, time: f64) -> Result<Counters, RenderError> {
        match &mut self.device {
            DeviceState::Cpu(state) => Ok(state.counters.clone()),
            DeviceState::Gpu(state) => self.pool.install(|| state.count_work(&self.context, time)),
        }
    }

    /// Returns the image of the last frame, after copying it from a GPU.
    pub fn read_back(&mut self) -> Result<&Framebuffer, RenderError> {
        if let DeviceState::Gpu(state) = &mut self.device {
            let start = Instant::now();
            state.executor.read_back(&mut self.frame)?;
            state.costs.read_back = start.elapsed();
        }
        Ok(&self.frame)
    }

    /// The last image that reached host memory.
    pub fn frame(&self) -> &Framebuffer {
        &self.frame
    }

    /// The conversions and approximations for this scene.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The number of worker threads.
    pub fn thread_count(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// On a GPU, the time of preparation and of the last readback.
    pub fn gpu_costs(&self) -> Option<GpuCosts> {
        match &self.device {
            DeviceState::Cpu(_) => None,
            DeviceState::Gpu(state) => Some(state.costs),
        }
    }

    /// Replaces the scene's camera with `camera`, or restores it, if the technique supports that view at `time`.
    pub fn set_camera_override(&mut self, camera: Option<Camera>, time: f64) -> Result<(), Declined> {
        let scene = self.context.scene.with_camera(camera);
        self.context.technique.plan_frame(&scene, time, &self.context.options)?;
        self.context.scene = Arc::new(scene);
        Ok(())
    }

    /// Whether [`run_debug_query`](Self::run_debug_query) is supported.
    pub fn supports_introspection(&mut self) -> bool {
        match &mut self.device {
            DeviceState::Cpu(state) => state.renderer.introspect().is_some(),
            DeviceState::Gpu(_) => false,
        }
    }

    /// Calls `query` with the renderer's debug interface and the view at `time` seconds. With supersampling, the view
    /// has one pixel per sample.
    pub fn run_debug_query<T: Send>(
        &mut self,
        time: f64,
        query: impl FnOnce(&mut dyn Introspect, &View) -> T + Send,
    ) -> Result<T, Declined> {
        let create_error = |location: &str| {
            let name = self.context.technique.name;
            Declined(format!(
                "renderer `{name}` does not support debug outputs (depth, normal, cost map){location}"
            ))
        };
        let DeviceState::Cpu(state) = &mut self.device else { return Err(create_error(" on a GPU")) };
        self.pool.install(|| {
            let view = state.update(&self.context, time)?;
            Ok(query(state.renderer.introspect().ok_or_else(|| create_error(""))?, &view))
        })
    }
}
