//! One sample of a gate: a new process of each build, rendering each frame alternately.

use std::time::{Duration, Instant};

use rand::RngExt;
use rand_pcg::Pcg64;
use renderbench_measure::{BenchmarkGroup, RendererCommand, Worker, WorkerError};
use renderbench_results::Case;

use super::ratio::Launch;

/// The minimum duration of untimed rendering. Each build renders at least one untimed frame.
const WARM_UP_DURATION: Duration = Duration::from_millis(10);
/// The assumed ratio of the variance between frames to that between launches. For a fixed time budget, the standard
/// error is minimal at √(`VARIANCE_RATIO` × launch cost ÷ frame cost) frames per launch. The minimum is flat, so
/// an overestimate costs little, and detects rare slow frames.
const VARIANCE_RATIO: u32 = 25;

/// The error of one build's worker.
pub(super) struct SideError {
    /// 0 for the old build, 1 for the new.
    pub side: usize,
    pub error: WorkerError,
}

/// Launches both builds and times complete passes. Records the launch in `cases`.
pub(super) fn measure_paired_launch(
    group: &BenchmarkGroup,
    commands: [&RendererCommand; 2],
    cases: &mut [Case; 2],
    random: &mut Pcg64,
) -> Result<Launch, SideError> {
    let launch_start = Instant::now();
    let mut workers = run_in_random_order(random, |side| {
        let RendererCommand { renderer, program } = commands[side];
        Worker::start_without_warm_up(
            program,
            &group.config.create_job(group.scene, renderer),
            group.config.timeout,
        )
    })?;
    let mut time_frame_pair =
        |time| run_in_random_order(random, |side| Ok(workers[side].time_frames(&[time])?[0]));

    let warm_up_start = Instant::now();
    for &time in group.scene.frame_times.iter().cycle() {
        time_frame_pair(time)?;
        if warm_up_start.elapsed() >= WARM_UP_DURATION {
            break;
        }
    }
    let launch_cost = launch_start.elapsed();
    let timing_start = Instant::now();
    let mut frames = Vec::new();
    while timing_start.elapsed() * (frames.len() as u32) < launch_cost * VARIANCE_RATIO {
        for &time in &group.scene.frame_times {
            frames.push(time_frame_pair(time)?);
        }
    }
    workers.iter().zip(cases).for_each(|(worker, case)| worker.record_costs(case));
    Ok(frames)
}

/// Calls `operation` for sides 0 and 1 in random order. The results are indexed by side.
fn run_in_random_order<T>(
    random: &mut Pcg64,
    mut operation: impl FnMut(usize) -> Result<T, WorkerError>,
) -> Result<[T; 2], SideError> {
    let first_side = usize::from(random.random::<bool>());
    let mut run_side = |side| operation(side).map_err(|error| SideError { side, error });
    let mut results = [run_side(first_side)?, run_side(1 - first_side)?];
    results.swap(0, first_side);
    Ok(results)
}
