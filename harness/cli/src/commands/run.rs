//! `run`.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use renderbench_analysis::{UNVERIFIED_WARNING, describe_winners};
use renderbench_measure::{
    BenchmarkGroup, ContentionMonitor, ImageVerifier, MeasurementLimit, WorkerError, catch_interrupts,
    create_run, describe_contention, is_interrupted,
};
use renderbench_report::list_run_patterns;
use renderbench_results::{Build, Case, OutputDirectory, Run, Status, with_format_version};

use crate::exit_status::Outcome;
use crate::options::ErrorLimitArgs;
use crate::output::{OutputArgs, record_warning};
use crate::output_directory::publish_run;
use crate::parsers::{create_count_parser, parse_seconds};
use crate::ranking::format_ranking;
use crate::selection::{DeviceGroup, SelectionArgs};
use crate::terminal::{Progress, Style, log_warning, print, print_json};
use crate::worker::get_current_program;

#[derive(Args)]
pub struct RunCommand {
    /// Time exactly N frames per case
    #[arg(long, value_name = "N", value_parser = create_count_parser(10_000_000))]
    frames: Option<usize>,
    /// Approximate measurement time per case, rounded to complete passes
    #[arg(long, default_value = "1", value_parser = parse_seconds, conflicts_with = "frames")]
    seconds: Duration,
    #[command(flatten)]
    error_limit: ErrorLimitArgs,
    /// Skip the reference images, mark the results as unverified, and rank by speed alone
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    selection: SelectionArgs,
}

impl RunCommand {
    pub fn execute(self, build: Build) -> Result<Outcome> {
        let devices = self.selection.list_device_groups()?;
        let scenes = self.selection.load_scenes(&devices[0].renderers)?;
        let limit = self.frames.map_or(MeasurementLimit::Time(self.seconds), MeasurementLimit::Frames);
        let mut run = Run {
            shard: self.selection.shard,
            max_error: self.error_limit.max_error,
            warnings: scenes.iter().flat_map(|scene| scene.warnings.clone()).collect(),
            ..create_run(build, !self.no_verify)
        };
        let patterns = list_run_patterns(scenes.iter().map(|scene| scene.name.as_str()));
        let directory = self.output.begin_run(&mut run, &patterns)?;

        catch_interrupts()?;
        let progress = Progress::new(scenes.len());
        for (scene_index, scene) in scenes.iter().enumerate().take_while(|_| !is_interrupted()) {
            let report_progress = |fraction, task: &str| {
                progress.update(scene_index as f64 + fraction, format_args!("{}: {task}", scene.name))
            };
            let mut benchmark = BenchmarkGroup::new(scene, &devices[0].config);
            if run.verified {
                report_progress(0.0, "reference");
                match ImageVerifier::new(&get_current_program()?, scene, benchmark.config) {
                    Ok(verifier) => benchmark.verifier = Some(verifier),
                    Err(WorkerError::Interrupted) => break,
                    Err(error) => progress.suspend(|| {
                        record_warning(&mut run, format!("{} has no reference: {error}", scene.name))
                    }),
                }
            }
            for (device_index, DeviceGroup { config, renderers }) in devices.iter().enumerate() {
                let report_progress = |fraction: f64, task: &str| {
                    report_progress((device_index as f64 + fraction) / devices.len() as f64, task)
                };
                benchmark.config = config;
                let monitor = ContentionMonitor::start();
                let mut cases =
                    benchmark.run_interleaved(renderers, limit, directory.write_path(), report_progress)?;
                monitor.record(&mut cases);
                run.cases.extend(cases);
            }
            run.write(directory.write_path())?;
            if !self.output.json
                && let Some((name, cases)) = run.list_rankings().pop()
                && name == scene.name
            {
                progress
                    .suspend(|| print(format_ranking(Style::Terminal, name, &cases, run.error_limit())))?;
            }
        }
        drop(progress);
        self.finish_run(run, directory)
    }

    fn finish_run(&self, mut run: Run, directory: OutputDirectory) -> Result<Outcome> {
        if is_interrupted() {
            record_warning(
                &mut run,
                "The run was interrupted: some cases are missing or have few rounds.".into(),
            );
        }
        if let Some(warning) = describe_contention(&run.cases) {
            record_warning(&mut run, warning);
        }
        if !run.verified {
            log_warning(UNVERIFIED_WARNING);
        }
        self.output.browser.open_if_requested(&publish_run(&run, directory)?);
        if self.output.json {
            print_json(&with_format_version(&run))?;
        } else {
            describe_winners(&run).iter().try_for_each(|line| print(Style::Terminal.escape_text(line)))?;
        }
        let lacks_score = |case: &Case| run.verified && case.status == Status::Ok && case.score.is_none();
        Ok(Outcome::failure_if(
            run.cases.iter().any(|case| case.status == Status::Failed || lacks_score(case)),
        ))
    }
}
