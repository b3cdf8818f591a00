//! Timing in interleaved rounds.
//!
//! The cases of a scene run round-robin, so that drift in machine speed affects all equally. Each round starts a
//! new process: variance between launches exceeds that within one, so launches are the independent samples of a
//! confidence interval. Only one worker exists at a time, so workers do not compete for CPU time or memory.

use std::path::Path;
use std::time::{Duration, Instant};

use renderbench_results::{Case, Error, Status};

use crate::cost_map::CostHeatMap;
use crate::group::BenchmarkGroup;
use crate::images::PassImage;
use crate::worker::{RendererCommand, Worker, WorkerError};

const MIN_ROUND_COUNT: usize = 3;
const MAX_ROUND_COUNT: usize = 5;
/// Bounds the size of `results.json`. It is rounded up to a multiple of the view count.
const MAX_FRAMES_PER_ROUND: usize = 1000;
/// A case whose launch takes longer runs all its remaining rounds in that process.
const MAX_RELAUNCH_DURATION: Duration = Duration::from_secs(1);

/// When to stop timing a case.
#[derive(Clone, Copy, Debug)]
pub enum MeasurementLimit {
    /// After complete passes of approximately this total duration.
    Time(Duration),
    /// After exactly this many frames.
    Frames(usize),
}

/// A case whose timing is in progress.
struct ActiveCase<'a> {
    command: &'a RendererCommand,
    case: Case,
    /// The wall-clock time of its launches and rounds.
    elapsed: Duration,
}

/// The images from the first launch of a case.
struct CapturedImages {
    pass: PassImage,
    cost_map: Option<CostHeatMap>,
}

impl ActiveCase<'_> {
    fn needs_round(&self, limit: MeasurementLimit) -> bool {
        let round_count = self.case.timings.round_frames.len();
        self.case.status == Status::Ok
            && match limit {
                MeasurementLimit::Frames(frame_count) => self.case.timings.frame_ns.len() < frame_count,
                MeasurementLimit::Time(duration) => {
                    round_count < MIN_ROUND_COUNT
                        || round_count < MAX_ROUND_COUNT && self.elapsed < 2 * duration
                }
            }
    }

    fn count_round_frames(&self, limit: MeasurementLimit, worker: &Worker, view_count: usize) -> usize {
        match limit {
            MeasurementLimit::Frames(frame_count) => frame_count
                .div_ceil(MIN_ROUND_COUNT)
                .next_multiple_of(view_count)
                .min(frame_count - self.case.timings.frame_ns.len()),
            MeasurementLimit::Time(duration) => {
                let pass_count = worker.estimate_pass_count(duration / MAX_ROUND_COUNT as u32, view_count);
                pass_count.min(MAX_FRAMES_PER_ROUND.div_ceil(view_count)) * view_count
            }
        }
    }
}

impl BenchmarkGroup<'_> {
    /// Verifies and times each of `commands`, and writes the images under `output_directory`. After an interrupt,
    /// returns the cases that have completed a round.
    ///
    /// `report_progress` is called before each launch with the completed fraction and the renderer name.
    pub fn run_interleaved(
        &self,
        commands: &[RendererCommand],
        limit: MeasurementLimit,
        output_directory: &Path,
        report_progress: impl Fn(f64, &str),
    ) -> Result<Vec<Case>, Error> {
        let mut active_cases: Vec<_> = commands
            .iter()
            .map(|command| ActiveCase { command, case: self.create_case(command), elapsed: Duration::ZERO })
            .collect();
        let max_launch_count = MAX_ROUND_COUNT * commands.len();
        for launch_index in 0..max_launch_count {
            let active = &mut active_cases[launch_index % commands.len()];
            if !active.needs_round(limit) {
                continue;
            }
            report_progress(launch_index as f64 / max_launch_count as f64, &active.command.renderer);
            match self.measure_launch(active, limit) {
                Ok(Some(CapturedImages { pass, cost_map })) => {
                    self.verify(&mut active.case, &pass, output_directory)?;
                    if let Some(cost_map) = cost_map {
                        self.write_cost_map(&mut active.case, &cost_map, output_directory)?;
                    }
                }
                Ok(None) => {}
                Err(WorkerError::Interrupted) => break,
                Err(error) => error.record_in(&mut active.case),
            }
        }
        let cases = active_cases.into_iter().map(|active| active.case);
        Ok(cases.filter(|case| case.status != Status::Ok || case.images.frame.is_some()).collect())
    }

    /// Launches a worker and times at least one round. Returns images only for the first launch of a case.
    fn measure_launch(
        &self,
        active: &mut ActiveCase,
        limit: MeasurementLimit,
    ) -> Result<Option<CapturedImages>, WorkerError> {
        let launch_start = Instant::now();
        let mut worker = self.launch_worker(active.command)?;
        let launch_duration = launch_start.elapsed();
        active.elapsed += launch_duration;

        let is_first_launch = active.case.timings.launches == 0;
        let frame_times = &self.scene.frame_times;
        let captured_times = if self.verifier.is_some() { frame_times } else { &frame_times[..1] };
        let pass = is_first_launch
            .then(|| self.collect_views(&mut worker, &mut active.case, captured_times))
            .transpose()?;
        loop {
            let round_start = Instant::now();
            let frame_count = active.count_round_frames(limit, &worker, frame_times.len());
            active.case.timings.add_round(&worker.time_frames(&self.scene.repeat_frame_times(frame_count))?);
            active.elapsed += round_start.elapsed();
            if launch_duration <= MAX_RELAUNCH_DURATION || !active.needs_round(limit) {
                break;
            }
        }
        worker.record_costs(&mut active.case);

        let Some(pass) = pass else { return Ok(None) };
        // Requested last, so that it affects neither the frame times nor the peak memory.
        let cost_map = if self.verifier.is_some() { worker.request_cost_map()? } else { None };
        Ok(Some(CapturedImages { pass, cost_map }))
    }
}
