//! `gate`.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use renderbench_measure::{
    RendererCommand, SceneDescriptor, WorkerError, WorkerProgram, catch_interrupts, is_builtin,
};
use renderbench_registry as registry;
use renderbench_regression::{ComparisonPair, ComparisonResult, Gate, Verdict};
use renderbench_results::{Build, Case};

use crate::baseline::Baseline;
use crate::exit_status::Outcome;
use crate::parsers::{parse_external_program, parse_seconds};
use crate::selection::SelectionArgs;
use crate::terminal::Progress;
use crate::verdicts::VerdictArgs;
use crate::worker::get_current_program;

#[derive(Args)]
pub struct GateCommand {
    /// A binary, or a revision of the current repository; with --with, the external renderer's old command
    #[arg(long, value_name = "BINARY_OR_GIT_REV")]
    baseline: String,
    /// Measurement time after which a case is inconclusive
    #[arg(long, default_value = "30", value_parser = parse_seconds)]
    seconds: Duration,
    #[command(flatten)]
    verdicts: VerdictArgs,
    #[command(flatten)]
    selection: SelectionArgs,
}

impl GateCommand {
    pub fn execute(self, build: &Build) -> Result<Outcome> {
        let config = self.selection.create_config()?;
        let renderers = self.selection.list_renderers()?;
        let results = match &self.selection.external_renderers[..] {
            [] => {
                let scenes = self.selection.load_scenes(&renderers)?;
                self.compare_builds(
                    &scenes,
                    &renderers,
                    &Baseline::new(&self.baseline, build, config.timeout)?,
                )?
            }
            externals @ [external] => {
                self.compare_external(&self.selection.load_scenes(externals)?, external)?
            }
            externals => bail!("`gate` accepts at most one --with, but got {}", externals.len()),
        };
        let hint = "for narrower intervals, use more --seconds, fewer cases or --threads 1";
        self.verdicts.report_verdicts(&results, hint)
    }

    /// Compares the selected cases. Without a scene or renderer filter, it also includes the scenes and renderers that
    /// only `baseline` has.
    fn compare_builds(
        &self,
        scenes: &[SceneDescriptor],
        renderers: &[RendererCommand],
        baseline: &Baseline,
    ) -> Result<Vec<ComparisonResult>> {
        let is_removed =
            |name: &&String| self.selection.renderers.is_empty() && registry::find(name).is_err();
        let mut pairs = Vec::new();
        for scene in scenes {
            let create_pair = |name: &str, new| ComparisonPair {
                scene,
                renderers: [baseline.find_renderer(scene, name), new],
            };
            pairs.extend(renderers.iter().map(|new| create_pair(&new.renderer, Some(new.clone()))));
            pairs.extend(
                baseline.catalogue.ranked.iter().filter(is_removed).map(|name| create_pair(name, None)),
            );
        }
        let mut results = self.compare_pairs(&pairs, &baseline.program)?;

        let baseline_scenes = baseline.catalogue.scenes.iter();
        for scene in baseline_scenes.filter(|name| self.selection.scenes.is_empty() && !is_builtin(name)) {
            let case = Case { scene: scene.clone(), renderer: "all".into(), ..Case::default() };
            results.push(ComparisonResult::new(&case, Verdict::OnlyOld, Vec::new()));
        }
        Ok(results)
    }

    /// Compares the external renderer `new` with the command in `--baseline`.
    fn compare_external(
        &self,
        scenes: &[SceneDescriptor],
        new: &RendererCommand,
    ) -> Result<Vec<ComparisonResult>> {
        ensure!(
            self.selection.renderers.iter().all(|name| *name == new.renderer),
            "--renderer {}: with --with, `gate` compares only `{}`",
            self.selection.renderers.join(","),
            new.renderer
        );
        let program = parse_external_program(&self.baseline)
            .map_err(|error| anyhow!("--baseline `{}`: {error}", self.baseline))?;
        let renderers = [RendererCommand { program, ..new.clone() }, new.clone()].map(Some);
        let pairs: Vec<_> =
            scenes.iter().map(|scene| ComparisonPair { scene, renderers: renderers.clone() }).collect();
        self.compare_pairs(&pairs, &get_current_program()?)
    }

    /// If interrupted, returns the results so far.
    fn compare_pairs(
        &self,
        pairs: &[ComparisonPair],
        reference_program: &WorkerProgram,
    ) -> Result<Vec<ComparisonResult>> {
        let gate = Gate {
            config: &self.selection.create_config()?,
            reference_program,
            margin: self.verdicts.margin,
            case_timeout: self.seconds,
            case_count: pairs.len(),
        };
        let progress = Progress::new(pairs.len());
        let mut results = Vec::new();
        catch_interrupts()?;
        for (index, pair) in pairs.iter().enumerate() {
            let scene = &pair.scene.name;
            let renderer = pair.renderers.iter().flatten().next().map_or("", |command| &command.renderer);
            progress.update(index as f64, format_args!("{scene}: {renderer}"));
            match gate.compare_pair(pair) {
                Err(WorkerError::Interrupted) => break,
                result => {
                    results.extend(result.with_context(|| format!("cannot compare {renderer} on {scene}"))?)
                }
            }
        }
        Ok(results)
    }
}
