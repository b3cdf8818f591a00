//! The user's choices for a session.

use std::collections::BTreeMap;

use crate::camera_offset::apply_camera_offset;
use rayon::ThreadPool;
use renderbench_io::Scene;
use renderbench_model::{Device, Effects, Size, View, World};
use renderbench_render::RenderSettings;
use renderbench_simd::Simd;

/// How a session renders.
#[derive(Clone, Debug)]
pub struct Options {
    /// The image size.
    pub size: Size,
    /// The processor that renders.
    pub device: Device,
    /// Overrides the scene's effects.
    pub effects: Option<Effects>,
    /// The supersampling factor per axis; at least 1.
    pub samples_per_axis: u32,
    /// The thread count, or 0 for one per core.
    pub threads: usize,
    /// The SIMD instruction set.
    pub simd: Simd,
    /// The technique's parameter values, by name. Each must be valid for its parameter.
    pub parameters: BTreeMap<String, f64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            size: Size { width: 1280, height: 720 },
            device: Device::Cpu,
            effects: None,
            samples_per_axis: 1,
            threads: 0,
            simd: Simd::best(),
            parameters: BTreeMap::new(),
        }
    }
}

impl Options {
    /// Starts the worker threads.
    ///
    /// # Panics
    /// If the operating system cannot create them.
    pub fn create_thread_pool(&self) -> ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().expect("the thread pool starts")
    }

    /// Returns the settings for all frames of `scene`.
    pub fn create_settings(&self, scene: &Scene) -> RenderSettings {
        RenderSettings {
            effects: self.effects.unwrap_or(scene.effects),
            samples_per_axis: self.samples_per_axis,
            simd: self.simd,
            parameters: self.parameters.clone(),
        }
    }

    /// Returns the view of `scene` at `time` seconds, when its geometry is `world`, with one pixel per sample.
    pub fn create_view(&self, scene: &Scene, world: &World, time: f64) -> View {
        let environment = scene.environment(time);
        let camera = environment.camera.create_projection(self.size, world.bounds());
        let mut view = View { camera: camera.supersampled(self.samples_per_axis), environment };
        apply_camera_offset(&mut view, world);
        if view.camera.is_parallel {
            // Starting the rays at the scene's bounds preserves their `f32` precision.
            view.camera.position += view.camera.forward * world.compute_near_offset(&view.camera);
        }
        view
    }
}
