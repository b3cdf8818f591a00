//! Verification of every view of a pass against the reference.

mod cache;
mod view;

use std::time::{Duration, Instant};

use image::RgbImage;
use renderbench_metrics::render_heat_map;
use renderbench_reference::REFERENCE;
use renderbench_results::{Case, Device, Score, Status};

use crate::config::RunConfig;
use crate::images::{PassImage, split_views};
use crate::protocol::Job;
use crate::sample_grid::SampleGrid;
use crate::scene_descriptor::SceneDescriptor;
use crate::worker::{Worker, WorkerError, WorkerProgram};
use cache::ExpectedPass;
use view::{ViewResult, ViewVerifier};

/// Scores the images of one scene.
pub struct ImageVerifier {
    views: Vec<ViewVerifier>,
    times: Vec<f64>,
}

impl ImageVerifier {
    /// The reference is slow by design, so its timeout is this multiple of a renderer's.
    pub const REFERENCE_TIMEOUT_MULTIPLIER: u32 = 10;

    /// Reads the reference's output from the cache, or renders it with `program`.
    pub fn new(
        program: &WorkerProgram,
        scene: &SceneDescriptor,
        config: &RunConfig,
    ) -> Result<Self, WorkerError> {
        let job = Job { device: Device::Cpu, ..config.create_job(scene, REFERENCE.name) };
        let size = (job.width, job.height);
        let cache_path = cache::get_path(program, scene, &job);
        let cached =
            cache_path.as_ref().and_then(|path| cache::read_entry(path, size, scene.frame_times.len()));
        let pass = match cached {
            Some(pass) => pass,
            None => {
                let timeout = config.timeout * Self::REFERENCE_TIMEOUT_MULTIPLIER;
                let pass = render_pass(program, &job, &scene.frame_times, timeout)?;
                if let Some(path) = cache_path {
                    cache::write_entry(&path, &pass);
                }
                pass
            }
        };
        let create_verifier = |(index, view)| {
            ViewVerifier::new(view, SampleGrid::for_view(size, index, pass.seed), job.samples > 1)
        };
        let views = pass.views.into_iter().enumerate().map(create_verifier).collect();
        Ok(Self { views, times: scene.frame_times.clone() })
    }

    /// The reference image at time 0.
    pub fn reference_image(&self) -> &RgbImage {
        self.views[0].reference.image()
    }

    /// Returns the score of each view.
    pub fn score_views(&self, pass: &PassImage) -> Vec<Score> {
        self.verify_views(pass).map(|result| result.score).collect()
    }

    /// Scores `case`, which fails if [`Case::is_exact`] is true and any view exceeds the mismatch tolerance. Returns
    /// the heat map of time 0.
    ///
    /// `region_flip` is that of the worst view. The other scores are those of time 0, whose images are stored.
    pub fn score_case(&self, case: &mut Case, pass: &PassImage) -> RgbImage {
        let results: Vec<_> = self.verify_views(pass).collect();
        let region_flip = results.iter().filter_map(|result| result.score.region_flip).reduce(f64::max);
        case.score = Some(Score { region_flip, ..results[0].score });
        let mismatches = results
            .iter()
            .zip(&self.times)
            .filter_map(|(result, time)| Some((result.excess_mismatch?, time)));
        if case.is_exact()
            && let Some((mismatch, time)) =
                mismatches.reduce(|worst, next| if next.0 > worst.0 { next } else { worst })
        {
            let percent = 100.0 * mismatch;
            case.status = Status::Failed;
            case.reason = Some(format!(
                "the renderer claims to be exact, but {percent:.2}% of the pixels are mismatched at time {time}"
            ));
        }
        render_heat_map(&results[0].flip_map)
    }

    fn verify_views(&self, pass: &PassImage) -> impl Iterator<Item = ViewResult> {
        let images = split_views(pass, self.reference_image().height());
        self.views.iter().zip(images).map(|(view, image)| view.verify_image(&image))
    }
}

/// Renders a random sample of each view with the reference of `program`. No view starts after `timeout`.
fn render_pass(
    program: &WorkerProgram,
    job: &Job,
    times: &[f64],
    timeout: Duration,
) -> Result<ExpectedPass, WorkerError> {
    let start = Instant::now();
    let seed = cache::load_seed();
    let mut worker = Worker::start_without_warm_up(program, job, timeout)?;
    let render_view = |(index, &time)| {
        if start.elapsed() > timeout {
            return Err(WorkerError::from_timeout(timeout));
        }
        worker.sample_view(time, SampleGrid::for_view((job.width, job.height), index, seed))
    };
    Ok(ExpectedPass { seed, views: times.iter().enumerate().map(render_view).collect::<Result<_, _>>()? })
}
