//! `calibrate`: estimates the error rates of `gate` by running it on injected slowdowns.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Args;
use renderbench_analysis::statistics::quantile;
use renderbench_measure::{
    BenchmarkGroup, RendererCommand, SceneDescriptor, WorkerError, catch_interrupts, is_interrupted,
};
use renderbench_regression::{ComparisonPair, Gate, Verdict};
use renderbench_results::Build;
use serde::Serialize;

use crate::baseline::Baseline;
use crate::options::{RenderingArgs, SceneArgs};
use crate::parsers::{create_count_parser, find_technique, parse_percentage, parse_seconds};
use crate::terminal::{Progress, Style, print, print_json};
use crate::worker::get_current_program;

/// For comparison, each trial also runs an unpaired test: it times each build once, for this long.
const UNPAIRED_DURATION: Duration = Duration::from_millis(300);
/// The relative increase in mean frame time that the unpaired test reports as a regression.
const UNPAIRED_THRESHOLD: f64 = 0.02;

const HEADER: [&str; 9] = [
    "slowdown",
    "trials",
    "slower",
    "inconclusive",
    "unchanged",
    "faster",
    "median time",
    "max time",
    "unpaired, over 2%",
];

#[derive(Args)]
pub struct CalibrateCommand {
    /// A built-in scene name, a scene file or a model file
    #[arg(default_value = "blocks")]
    scene: String,
    /// The renderer
    #[arg(long, value_name = "NAME", default_value = "raytrace")]
    renderer: String,
    /// Number of trials per slowdown
    #[arg(long, value_name = "N", default_value = "10", value_parser = create_count_parser(100_000))]
    trials: usize,
    /// Percentages by which the frame time of this build is increased
    #[arg(long, value_name = "LIST", default_value = "0,1,3,10")]
    #[arg(value_delimiter = ',', value_parser = parse_percentage)]
    slowdown: Vec<f64>,
    /// The baseline, such as a rebuild with a performance-neutral change [default: this build]
    #[arg(long, value_name = "BINARY_OR_GIT_REV")]
    baseline: Option<String>,
    /// The --margin of `gate`
    #[arg(long, value_name = "PERCENT", default_value = "1", value_parser = parse_percentage)]
    margin: f64,
    /// The --seconds of `gate`
    #[arg(long, default_value = "30", value_parser = parse_seconds)]
    seconds: Duration,
    /// Print the trials as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rendering: RenderingArgs,
    #[command(flatten)]
    scene_args: SceneArgs,
}

/// `slowdown` and the changes are fractions of the baseline's frame time.
#[derive(Serialize)]
struct Trial {
    slowdown: f64,
    verdict: Verdict,
    change: f64,
    /// The duration of the paired test.
    seconds: f64,
    unpaired_change: f64,
}

impl CalibrateCommand {
    pub fn execute(self, build: &Build) -> Result<()> {
        find_technique(&self.renderer)?;
        let config = &self.rendering.create_config(&[])?;
        let scene = SceneDescriptor::load(&self.scene, &self.scene_args.to_load_options())?;
        let baseline =
            self.baseline.as_ref().map(|source| Baseline::new(source, build, config.timeout)).transpose()?;
        let reference_program = match &baseline {
            Some(baseline) => &baseline.program,
            None => &get_current_program()?,
        };
        let gate = Gate {
            config,
            reference_program,
            margin: self.margin,
            case_timeout: self.seconds,
            case_count: 1,
        };

        catch_interrupts()?;
        let trial_count = self.trials * self.slowdown.len();
        let progress = Progress::new(trial_count);
        let mut trials = Vec::new();
        for &slowdown in self.slowdown.iter().cycle().take(trial_count) {
            progress.update(trials.len() as f64, format_args!("{} of {trial_count} trials", trials.len()));
            match self.run_trial(&gate, &scene, slowdown) {
                Err(_) if is_interrupted() => break,
                result => trials.push(result?),
            }
        }
        drop(progress);
        if self.json {
            return Ok(print_json(&trials)?);
        }
        let rows = self.slowdown.iter().map(|&slowdown| format_row(&trials, slowdown));
        Ok(print(Style::Terminal.format_table(&HEADER, 0..HEADER.len(), rows))?)
    }

    fn run_trial(&self, gate: &Gate, scene: &SceneDescriptor, slowdown: f64) -> Result<Trial> {
        let mut slowed_program = get_current_program()?;
        slowed_program.arguments.push(format!("--slowdown={}", 100.0 * slowdown));
        let [old, new] = [gate.reference_program.clone(), slowed_program]
            .map(|program| RendererCommand { renderer: self.renderer.clone(), program });
        let benchmark = BenchmarkGroup::new(scene, gate.config);
        let old_ns = measure_mean_frame_ns(&benchmark, &old)?;
        let new_ns = measure_mean_frame_ns(&benchmark, &new)?;

        let start = Instant::now();
        let result = gate
            .compare_pair(&ComparisonPair { scene, renderers: [Some(old), Some(new)] })?
            .with_context(|| format!("neither build supports {} on {}", self.renderer, scene.name))?;
        let change =
            result.change.with_context(|| format!("the case was not timed: {}", result.notes.join("; ")))?;
        Ok(Trial {
            slowdown,
            verdict: result.verdict,
            change: change.estimate,
            seconds: start.elapsed().as_secs_f64(),
            unpaired_change: new_ns / old_ns - 1.0,
        })
    }
}

/// Summarizes the trials that have this `slowdown`.
fn format_row(trials: &[Trial], slowdown: f64) -> Vec<String> {
    let trials: Vec<_> = trials.iter().filter(|trial| trial.slowdown == slowdown).collect();
    let mut cells = vec![format!("{}%", (100.0 * slowdown) as f32), trials.len().to_string()];
    for verdict in [Verdict::Slower, Verdict::Inconclusive, Verdict::Unchanged, Verdict::Faster] {
        cells.push(trials.iter().filter(|trial| trial.verdict == verdict).count().to_string());
    }
    for probability in [0.5, 1.0] {
        let seconds = quantile(trials.iter().map(|trial| trial.seconds), probability);
        cells.push(seconds.map(|seconds| format!("{seconds:.1} s")).unwrap_or_default());
    }
    cells.push(trials.iter().filter(|trial| trial.unpaired_change > UNPAIRED_THRESHOLD).count().to_string());
    cells
}

fn measure_mean_frame_ns(benchmark: &BenchmarkGroup, renderer: &RendererCommand) -> Result<f64, WorkerError> {
    let mut worker = benchmark.launch_worker(renderer)?;
    let frames_per_pass = benchmark.scene.frame_times.len();
    let frame_count = worker.estimate_pass_count(UNPAIRED_DURATION, frames_per_pass) * frames_per_pass;
    let frame_ns = worker.time_frames(&benchmark.scene.repeat_frame_times(frame_count))?;
    Ok(frame_ns.iter().sum::<u64>() as f64 / frame_ns.len() as f64)
}
