//! Paired measurement of two builds.
//!
//! A process of each build renders each frame, in random order, so that changes in machine speed affect both
//! equally. The remaining noise, such as from memory layout, is constant within a process. A paired launch is
//! therefore one sample, and the gate takes samples until a sequential test reaches a verdict.

mod paired_launch;
mod ratio;
mod sequential;

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand_pcg::Pcg64;
use renderbench_measure::{
    BenchmarkGroup, ImageVerifier, PassImage, RendererCommand, RunConfig, SceneDescriptor, WorkerError,
    WorkerProgram, is_builtin,
};
use renderbench_results::{Case, Score};

use crate::verdict::{Change, ComparisonResult, Verdict, is_score_worse};
use paired_launch::{SideError, measure_paired_launch};
use sequential::SequentialTest;

/// The settings that all cases of a gate share.
pub struct Gate<'a> {
    /// The render settings.
    pub config: &'a RunConfig,
    /// The build that renders reference images: the old one, since a change may have broken the new reference.
    pub reference_program: &'a WorkerProgram,
    /// The largest relative change in frame time that counts as unchanged.
    pub margin: f64,
    /// The measurement time after which a case is inconclusive.
    pub case_timeout: Duration,
    /// The number of cases, for the Bonferroni correction.
    pub case_count: usize,
}

/// One case in two builds.
pub struct ComparisonPair<'a> {
    /// The scene to render.
    pub scene: &'a SceneDescriptor,
    /// The renderer of the old and of the new build; `None` if that build lacks the renderer or the scene.
    pub renderers: [Option<RendererCommand>; 2],
}

/// The output of one build's untimed launch.
struct LaunchResult {
    case: Case,
    /// `None` if the case is unsupported or failed.
    pass: Option<PassImage>,
}

impl Gate<'_> {
    /// Compares the two builds on one case. Returns `None` if neither renders it.
    pub fn compare_pair(&self, pair: &ComparisonPair) -> Result<Option<ComparisonResult>, WorkerError> {
        let start = Instant::now();
        let group = BenchmarkGroup::new(pair.scene, self.config);
        let [old, new] = pair
            .renderers
            .each_ref()
            .map(|command| command.as_ref().map(|command| launch_untimed(&group, command)).transpose());
        match (&pair.renderers, old?, new?) {
            (
                [Some(old_command), Some(new_command)],
                Some(LaunchResult { case: old_case, pass: Some(old_pass) }),
                Some(LaunchResult { case: new_case, pass: Some(new_pass) }),
            ) => self.compare_rendered(
                &group,
                [old_command, new_command],
                [old_case, new_case],
                [old_pass, new_pass],
                self.case_timeout.saturating_sub(start.elapsed()),
            ),
            (_, old, new) => {
                let [old, new] = [old, new].map(|launch| launch.map(|launch| launch.case));
                Ok(ComparisonResult::from_statuses(old.as_ref(), new.as_ref()))
            }
        }
    }

    /// Compares the images and frame times of a case that both builds rendered.
    fn compare_rendered(
        &self,
        group: &BenchmarkGroup,
        commands: [&RendererCommand; 2],
        mut cases: [Case; 2],
        passes: [PassImage; 2],
        timeout: Duration,
    ) -> Result<Option<ComparisonResult>, WorkerError> {
        if passes[0] != passes[1] {
            if is_builtin(&group.scene.source) && cases[0].fingerprint != cases[1].fingerprint {
                let note = "the content of this built-in scene differs between the builds".to_owned();
                return Ok(Some(ComparisonResult::new(&cases[1], Verdict::Incomparable, vec![note])));
            }
            let verifier = ImageVerifier::new(self.reference_program, group.scene, self.config)?;
            let [old, new] = passes.each_ref().map(|pass| verifier.score_views(pass));
            [cases[0].score, cases[1].score] = select_scores(&old, &new).map(Some);
        }
        drop(passes);

        match self.measure_change(group, commands, &mut cases, timeout) {
            Ok(change) => {
                Ok(Some(ComparisonResult::from_change(&cases[0], &cases[1], Some(change), self.margin)))
            }
            Err(SideError { error: WorkerError::Interrupted, .. }) => Err(WorkerError::Interrupted),
            Err(SideError { side, error }) => {
                error.record_in(&mut cases[side]);
                Ok(ComparisonResult::from_statuses(Some(&cases[0]), Some(&cases[1])))
            }
        }
    }

    /// Takes samples until the sequential test stops, or another launch might exceed `timeout`.
    fn measure_change(
        &self,
        group: &BenchmarkGroup,
        commands: [&RendererCommand; 2],
        cases: &mut [Case; 2],
        timeout: Duration,
    ) -> Result<Change, SideError> {
        let mut test = SequentialTest::new(self.margin, self.case_count, group.scene.frame_times.len());
        let mut random = Pcg64::seed_from_u64(RandomState::new().hash_one(()));
        let start = Instant::now();
        let mut max_launch_duration = Duration::ZERO;
        loop {
            let launch_start = Instant::now();
            test.add_launch(measure_paired_launch(group, commands, cases, &mut random)?);
            max_launch_duration = max_launch_duration.max(launch_start.elapsed());
            if let Some(change) = test.apply_stopping_rule(start.elapsed() + max_launch_duration >= timeout) {
                return Ok(change);
            }
        }
    }
}

/// Returns the old and the new score of the first view that became worse, or else of time 0.
fn select_scores(old: &[Score], new: &[Score]) -> [Score; 2] {
    let index = old.iter().zip(new).position(|(&old, &new)| is_score_worse(old, new)).unwrap_or(0);
    [old[index], new[index]]
}

/// Collects a build's metadata, counters and images. Errors other than an interrupt are recorded in the case.
fn launch_untimed(group: &BenchmarkGroup, command: &RendererCommand) -> Result<LaunchResult, WorkerError> {
    let mut case = group.create_case(command);
    let pass = group.launch_worker(command).and_then(|mut worker| {
        if !command.program.is_external {
            // A build that ignores `device` would be compared across devices.
            if worker.ready().device != case.device {
                return Err(WorkerError::Unsupported(format!(
                    "the build does not render on the {}",
                    case.device
                )));
            }
            case.fingerprint = worker.ready().fingerprint.clone();
        }
        group.collect_untimed_results(&mut worker, &mut case)
    });
    match &pass {
        Err(WorkerError::Interrupted) => return Err(WorkerError::Interrupted),
        Err(error) => error.record_in(&mut case),
        Ok(_) => {}
    }
    Ok(LaunchResult { case, pass: pass.ok() })
}

#[cfg(all(test, unix))]
mod tests {
    use renderbench_results::Device;

    use super::*;

    /// A worker that renders one black pixel, and reports the device `gpu` if the request matches `pattern`.
    /// Its reported frame time of 300 ms limits each batch to one frame.
    fn create_mock_build(pattern: &str) -> RendererCommand {
        let script = format!(
            r#"while read -r request; do case $request in
                 {pattern}) echo '{{"ready": {{"device": "gpu"}}}}' ;;
                 *'"prepare"'*) echo '{{"ready": {{}}}}' ;;
                 *'"draw"'*) sleep 0.03; echo '{{"drawn": {{"frame_ns": [300000000]}}}}' ;;
                 *) path=${{request#*'"path":"'}}; head -c 3 /dev/zero > "${{path%%\"*}}"; echo '{{"saved": {{}}}}' ;;
               esac done"#
        );
        let program =
            WorkerProgram { path: "sh".into(), arguments: vec!["-c".into(), script], is_external: false };
        RendererCommand { renderer: "dda".into(), program }
    }

    #[test]
    fn both_builds_receive_the_device_and_one_that_ignores_it_is_not_timed() {
        let mut config = RunConfig { device: Device::Gpu, ..RunConfig::default() };
        (config.options.size.width, config.options.size.height) = (1, 1);
        let gpu_build = create_mock_build(r#"*'"device":"gpu"'*"#);
        let cpu_only_build = create_mock_build("never");
        let gate = Gate {
            config: &config,
            reference_program: &gpu_build.program,
            margin: 0.01,
            case_timeout: Duration::ZERO,
            case_count: 1,
        };
        let scene = &SceneDescriptor::load("blocks", &Default::default()).unwrap();
        let verdicts = [&gpu_build, &cpu_only_build].map(|old| {
            let renderers = [old, &gpu_build].map(|command| Some(command.clone()));
            gate.compare_pair(&ComparisonPair { scene, renderers }).unwrap().unwrap().verdict
        });
        assert_eq!(verdicts, [Verdict::Unchanged, Verdict::OnlyNew]);
    }
}
