//! Measurement of a [`StudyPlan`].
//!
//! Each round runs in a new worker process. Trials are interleaved round-robin, so that drift in the machine's speed
//! is not confounded with the setting.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use image::RgbImage;
use renderbench_io::{Inspection, LoadOptions, Scene};
use renderbench_measure::{
    BenchmarkGroup, ContentionMonitor, ImageVerifier, RendererCommand, RunConfig, SceneDescriptor, Worker,
    WorkerError, WorkerProgram, describe_contention, is_interrupted,
};
use renderbench_results::{Case, Run, Settings};

use crate::budget::{Budget, Cost, TimeSlice};
use crate::plan::{PlannedTrial, StudyPlan};
use crate::study::Study;
use crate::trial::Trial;

/// Unused budget goes to further rounds, up to this many per trial.
const MAX_ROUNDS: usize = 10;
/// A round renders as many complete passes as fit in this duration, and at least one.
const TARGET_ROUND_DURATION: Duration = Duration::from_millis(50);
/// Rounded up to a complete pass.
const MAX_FRAMES_PER_ROUND: usize = 200;
/// A first round renders one untimed pass for verification, and at least one timed pass.
const FIRST_ROUND_MIN_PASSES: usize = 2;

impl StudyPlan {
    /// Measures the trials that fit in `budget`, in workers of `program`. `run` supplies the study's metadata and
    /// whether to verify images. `on_progress` is called before each round with the elapsed fraction of `budget`.
    pub fn measure(
        self,
        program: WorkerProgram,
        budget: Duration,
        run: Run,
        on_progress: impl Fn(f64, &Trial),
    ) -> Study {
        let Run { started, machine, build, verified, warnings, .. } = run;
        let mut runner = StudyRunner {
            budget: Budget::new(budget.as_secs_f64(), self.trials.iter().map(|planned| planned.prerequisite)),
            trials: self.trials,
            program,
            start: Instant::now(),
            scenes: Vec::new(),
            verifiers: verified.then(HashMap::new),
            warnings,
        };
        let monitor = ContentionMonitor::start();
        let report_progress = |runner: &StudyRunner, index: usize| {
            on_progress(runner.elapsed_seconds() / budget.as_secs_f64(), &runner.trials[index].trial);
        };
        while let Some(slice) = runner.schedule_next() {
            report_progress(&runner, slice.index);
            runner.start_trial(slice);
        }
        let indices = 0..runner.trials.len();
        for index in (1..MAX_ROUNDS).flat_map(|_| indices.clone()).take_while(|_| !is_interrupted()) {
            let is_timed = runner.trials[index].trial.is_timed();
            if is_timed && runner.budget.has_time_for_round(index, runner.elapsed_seconds()) {
                report_progress(&runner, index);
                runner.run_additional_round(index, budget);
            }
        }
        monitor.record(runner.trials.iter_mut().flat_map(|planned| &mut planned.trial.case));
        let cases = runner.trials.iter().flat_map(|planned| &planned.trial.case);
        runner.warnings.extend(describe_contention(cases));
        if is_interrupted() {
            runner
                .warnings
                .push("The study was interrupted: some trials are missing or have few rounds.".into());
        }
        let retained = indices.filter(|&index| !runner.is_redundant(index));
        let trials = retained.map(|index| runner.trials[index].trial.clone()).collect();
        Study { started, machine, build, trials, warnings: runner.warnings, question: self.question }
    }
}

struct StudyRunner {
    trials: Vec<PlannedTrial>,
    budget: Budget,
    program: WorkerProgram,
    start: Instant,
    scenes: Vec<CachedScene>,
    /// Keyed by scene fingerprint, image size and effects. An entry is `None` if its reference failed to render; the
    /// map is `None` if verification is disabled.
    verifiers: Option<HashMap<String, Option<ImageVerifier>>>,
    warnings: Vec<String>,
}

impl StudyRunner {
    fn elapsed_seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    fn schedule_next(&self) -> Option<TimeSlice> {
        let slice = self.budget.schedule_next(self.elapsed_seconds(), |index| !self.is_redundant(index));
        slice.filter(|_| !is_interrupted())
    }

    /// Whether a coarser value of the trial's parameter already scored the same as the defaults.
    fn is_redundant(&self, index: usize) -> bool {
        let Some(prerequisite) = self.trials[index].prerequisite else { return false };
        let coarser = &self.trials[prerequisite.index].trial;
        let default = self.trials.iter().find(|planned| planned.trial.is_default_of(&coarser.renderer));
        let matches_default = default.is_some_and(|default| default.trial.has_same_score(coarser));
        coarser.parameter.is_some() && (matches_default || self.is_redundant(prerequisite.index))
    }

    /// Runs a trial's first round within `slice`, verifies its image, and records its cost in the budget.
    fn start_trial(&mut self, slice: TimeSlice) {
        let index = slice.index;
        let start_seconds = self.elapsed_seconds();
        let mut case = Case::default();
        let result = self.load_scene(index).and_then(|scene| {
            let timeout = Duration::from_secs_f64(slice.timeout_seconds);
            let launch_time = Instant::now();
            match self.run_first_round(index, &scene, timeout, &mut case) {
                Err(WorkerError::Failed(_)) if launch_time.elapsed() >= timeout => Ok(None),
                result => Ok(result?.map(|image| (scene, image, launch_time.elapsed().as_secs_f64()))),
            }
        });
        let round_seconds = match result {
            Err(WorkerError::Interrupted) => return,
            Ok(None) => return self.budget.record_timeout(slice),
            Ok(Some((scene, image, round_seconds))) => {
                // Reserve the remaining rounds before the reference's timeout is computed.
                self.budget.admit_trial(index, Cost { round_seconds, setup_seconds: 0.0 });
                self.verify_image(index, &scene, &mut case, &image);
                round_seconds
            }
            Err(error) => {
                case.renderer.clone_from(&self.trials[index].trial.renderer);
                error.record_in(&mut case);
                0.0
            }
        };
        let setup_seconds = self.elapsed_seconds() - start_seconds - round_seconds;
        self.budget.admit_trial(index, Cost { round_seconds, setup_seconds });
        self.trials[index].trial.case = Some(case);
    }

    /// Returns the images of all views, to verify, or `None` if [`FIRST_ROUND_MIN_PASSES`] passes would exceed
    /// `timeout`.
    fn run_first_round(
        &self,
        index: usize,
        scene: &SceneDescriptor,
        timeout: Duration,
        case: &mut Case,
    ) -> Result<Option<RgbImage>, WorkerError> {
        let start = Instant::now();
        let command = self.create_command(index);
        let config = self.create_config(index, timeout);
        let group = BenchmarkGroup::new(scene, &config);
        *case = group.create_case(&command);
        let mut worker = group.launch_worker(&command)?;
        let remaining = timeout.saturating_sub(start.elapsed());
        if worker.estimate_pass_count(remaining, scene.frame_times.len()) < FIRST_ROUND_MIN_PASSES {
            return Ok(None);
        }
        let image = group.collect_untimed_results(&mut worker, case)?;
        time_round(&mut worker, scene, case)?;
        Ok(Some(image))
    }

    /// Times another round. If `budget` expires during it, the case keeps its earlier rounds and does not fail.
    fn run_additional_round(&mut self, index: usize, budget: Duration) {
        let command = self.create_command(index);
        let config = self.create_config(index, budget.saturating_sub(self.start.elapsed()));
        let scene = self.load_scene(index);
        let Some(case) = &mut self.trials[index].trial.case else { return };
        let result = scene.and_then(|scene| {
            let mut worker = BenchmarkGroup::new(&scene, &config).launch_worker(&command)?;
            time_round(&mut worker, &scene, case)
        });
        match result {
            Ok(()) | Err(WorkerError::Interrupted) => {}
            Err(_) if self.start.elapsed() >= budget => {}
            Err(error) => error.record_in(case),
        }
    }

    fn create_command(&self, index: usize) -> RendererCommand {
        RendererCommand { renderer: self.trials[index].trial.renderer.clone(), program: self.program.clone() }
    }

    fn create_config(&self, index: usize, timeout: Duration) -> RunConfig {
        RunConfig { timeout, ..self.trials[index].config.clone() }
    }

    /// Loads a trial's scene unless it is cached, and records its element counts in the trial.
    fn load_scene(&mut self, index: usize) -> Result<SceneDescriptor, WorkerError> {
        let PlannedTrial { source, load_options, trial, .. } = &mut self.trials[index];
        let cached_index = self.scenes.iter().position(|CachedScene { descriptor, .. }| {
            descriptor.source == *source && descriptor.load == *load_options
        });
        let scene = match cached_index {
            Some(cached_index) => &self.scenes[cached_index],
            None => self.scenes.push_mut(CachedScene::load(source, load_options)?),
        };
        trial.element_counts.clone_from(&scene.element_counts);
        Ok(scene.descriptor.clone())
    }

    /// Scores `image`. The reference may take half of the available time; without one, `case` stays unverified.
    fn verify_image(&mut self, index: usize, scene: &SceneDescriptor, case: &mut Case, image: &RgbImage) {
        let available_seconds = self.budget.compute_available_seconds(self.elapsed_seconds());
        let timeout = Duration::from_secs_f64(available_seconds.max(0.0) / 2.0);
        let start = Instant::now();
        let mut config = self.create_config(index, timeout / ImageVerifier::REFERENCE_TIMEOUT_MULTIPLIER);
        config.options.threads = 0;
        let Some(verifiers) = &mut self.verifiers else { return };
        let Settings { width, height, effects, .. } = &case.settings;
        let settings = format!("{width}×{height}, effects {effects}");
        let verifier = verifiers.entry(format!("{} {settings}", scene.fingerprint)).or_insert_with(|| {
            let add_warning = |error: &WorkerError| {
                let cause = if start.elapsed() < timeout {
                    error.to_string()
                } else {
                    "--budget is too small".into()
                };
                self.warnings.push(format!("{} at {settings} has no reference image: {cause}.", scene.name));
            };
            ImageVerifier::new(&self.program, scene, &config).inspect_err(add_warning).ok()
        });
        if let Some(verifier) = verifier {
            verifier.score_case(case, image);
        }
    }
}

fn time_round(worker: &mut Worker, scene: &SceneDescriptor, case: &mut Case) -> Result<(), WorkerError> {
    let frames_per_pass = scene.frame_times.len();
    let max_passes = MAX_FRAMES_PER_ROUND.div_ceil(frames_per_pass);
    let pass_count = worker.estimate_pass_count(TARGET_ROUND_DURATION, frames_per_pass).min(max_passes);
    case.timings.add_round(&worker.time_frames(&scene.repeat_frame_times(pass_count * frames_per_pass))?);
    worker.record_costs(case);
    Ok(())
}

struct CachedScene {
    descriptor: SceneDescriptor,
    element_counts: BTreeMap<String, u64>,
}

impl CachedScene {
    fn load(source: &str, options: &LoadOptions) -> Result<Self, WorkerError> {
        let scene = Scene::load(source, options).map_err(|error| WorkerError::Failed(error.to_string()))?;
        let Inspection { triangles, voxels, samples, primitives, .. } = scene.inspect();
        let counts =
            [("triangles", triangles), ("voxels", voxels), ("samples", samples), ("primitives", primitives)];
        Ok(Self {
            descriptor: SceneDescriptor::from_scene(scene, source, options),
            element_counts: counts
                .into_iter()
                .filter_map(|(name, count)| Some((name.into(), count?)))
                .collect(),
        })
    }
}
