//! The settings that all cases of a run share.

use std::collections::BTreeMap;
use std::time::Duration;

use renderbench_results::Device;
use renderbench_session::Options;

use crate::host::count_hardware_threads;
use crate::protocol::Job;
use crate::scene_descriptor::SceneDescriptor;

/// The settings that all cases of a run share.
#[derive(Clone, Debug)]
pub struct RunConfig {
    /// The device to render on.
    pub device: Device,
    /// The render options. Their `device` and `parameters` are overridden by the fields of this struct.
    pub options: Options,
    /// The parameter values that the user set, by renderer name and parameter name.
    pub parameters: BTreeMap<String, BTreeMap<String, f64>>,
    /// The timeout of each request to a worker, such as preparing a scene or rendering a frame.
    pub timeout: Duration,
}

impl RunConfig {
    /// Returns the options for `renderer`, including its parameters.
    pub fn create_options(&self, renderer: &str) -> Options {
        Options {
            parameters: self.parameters.get(renderer).cloned().unwrap_or_default(),
            device: self.device,
            ..self.options.clone()
        }
    }

    /// Returns the `prepare` request for `renderer` on `scene`, with all defaults resolved.
    pub fn create_job(&self, scene: &SceneDescriptor, renderer: &str) -> Job {
        let options = self.create_options(renderer);
        Job {
            scene: scene.source.clone(),
            load: scene.load.clone(),
            renderer: renderer.to_owned(),
            device: options.device,
            width: options.size.width,
            height: options.size.height,
            effects: options.effects.unwrap_or(scene.effects).to_string(),
            samples: options.samples_per_axis.pow(2),
            threads: if options.threads == 0 { count_hardware_threads() } else { options.threads },
            simd: options.simd.to_string(),
            parameters: options.parameters,
        }
    }
}

impl Default for RunConfig {
    fn default() -> Self {
        Self {
            device: Device::Cpu,
            options: Options::default(),
            parameters: BTreeMap::new(),
            timeout: Duration::from_secs(120),
        }
    }
}
