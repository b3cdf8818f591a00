//! The cases of one scene: their metadata, verification and stored images.

use std::path::Path;

use image::RgbImage;
use renderbench_results::{Case, Device, Error, Settings, to_safe_file_name};

use crate::config::RunConfig;
use crate::cost_map::CostHeatMap;
use crate::images::{PassImage, split_views, write_png};
use crate::protocol::Job;
use crate::scene_descriptor::SceneDescriptor;
use crate::verifier::ImageVerifier;
use crate::worker::{RendererCommand, Worker, WorkerError};

/// One scene and the settings with which each renderer is measured on it.
pub struct BenchmarkGroup<'a> {
    /// The scene to render.
    pub scene: &'a SceneDescriptor,
    /// The settings of every case.
    pub config: &'a RunConfig,
    /// `None` disables verification.
    pub verifier: Option<ImageVerifier>,
}

impl<'a> BenchmarkGroup<'a> {
    /// Creates a group without a verifier.
    pub fn new(scene: &'a SceneDescriptor, config: &'a RunConfig) -> Self {
        Self { scene, config, verifier: None }
    }

    /// Returns a case with the requested settings and no measurements.
    pub fn create_case(&self, command: &RendererCommand) -> Case {
        let Job { renderer, device, width, height, effects, samples, threads, simd, parameters, .. } =
            self.config.create_job(self.scene, &command.renderer);
        let views = self.scene.frame_times.len();
        Case {
            scene: self.scene.name.clone(),
            renderer,
            device,
            simd: (device == Device::Cpu).then_some(simd),
            fingerprint: self.scene.fingerprint.clone(),
            settings: Settings { width, height, effects, samples, threads, views, parameters },
            ..Case::default()
        }
    }

    /// Starts a new worker process and warms it up.
    pub fn launch_worker(&self, command: &RendererCommand) -> Result<Worker, WorkerError> {
        let job = self.config.create_job(self.scene, &command.renderer);
        Worker::start(&command.program, &job, &self.scene.frame_times, self.config.timeout)
    }

    /// Records the metadata and counters of `worker` in `case`, and returns its image of every view.
    pub fn collect_untimed_results(
        &self,
        worker: &mut Worker,
        case: &mut Case,
    ) -> Result<PassImage, WorkerError> {
        self.collect_views(worker, case, &self.scene.frame_times)
    }

    /// Like [`Self::collect_untimed_results`], for the views at `times`. The first time must be 0.
    pub(crate) fn collect_views(
        &self,
        worker: &mut Worker,
        case: &mut Case,
        times: &[f64],
    ) -> Result<PassImage, WorkerError> {
        let ready = worker.ready().clone();
        let (pass, counters) = worker.capture_views(times)?;
        if ready.device == Device::Gpu {
            // Collecting counters compiles a second shader variant, during which the GPU idles.
            worker.warm_up(&self.scene.frame_times)?;
        }
        let threads = ready.threads.unwrap_or(case.settings.threads);
        *case = Case {
            device: ready.device,
            simd: ready.simd,
            adapter: ready.adapter,
            driver: ready.driver,
            software: ready.software,
            settings: Settings { threads, parameters: ready.parameters, ..case.settings.clone() },
            conversions: ready.conversions,
            approximations: ready.approximations,
            previewed: ready.previewed,
            prepare_ns: ready.prepare_ns,
            compile_ns: ready.compile_ns,
            upload_ns: ready.upload_ns,
            read_back_ns: ready.read_back_ns,
            counters,
            ..std::mem::take(case)
        };
        Ok(pass)
    }

    /// Writes the images of time 0 under `output_directory`, and scores `case` by [`ImageVerifier::score_case`].
    pub fn verify(&self, case: &mut Case, pass: &PassImage, output_directory: &Path) -> Result<(), Error> {
        let write_image = |stem: &str, image: &RgbImage| self.write_image(stem, image, output_directory);
        let stem = to_safe_file_name(&case.renderer) + if case.device == Device::Gpu { ".gpu" } else { "" };
        let first_view =
            split_views(pass, case.settings.height).next().expect("a pass has at least one view");
        case.images.frame = Some(write_image(&stem, &first_view)?);
        let Some(verifier) = &self.verifier else { return Ok(()) };
        let flip_map = verifier.score_case(case, pass);
        case.images.flip = Some(write_image(&format!("{stem}.flip"), &flip_map)?);
        case.images.reference = Some(write_image("reference.expected", verifier.reference_image())?);
        Ok(())
    }

    pub(crate) fn write_cost_map(
        &self,
        case: &mut Case,
        cost_map: &CostHeatMap,
        output_directory: &Path,
    ) -> Result<(), Error> {
        let stem = format!("{}.work", to_safe_file_name(&case.renderer));
        case.images.cost_map = Some(self.write_image(&stem, &cost_map.image, output_directory)?);
        case.images.cost_scale = Some(cost_map.describe_scale());
        Ok(())
    }

    /// Returns the path of the written file, relative to `output_directory`.
    fn write_image(&self, stem: &str, image: &RgbImage, output_directory: &Path) -> Result<String, Error> {
        let path = format!("pictures/{}/{stem}.png", to_safe_file_name(&self.scene.name));
        write_png(&output_directory.join(&path), image).map(|()| path)
    }
}
