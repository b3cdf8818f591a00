//! `report`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use renderbench_regression::{describe_missing_shards, merge};
use renderbench_report::{PAGE_FILE, list_page_patterns, write_report};
use renderbench_results::{ImagePaths, RESULTS_FILE, Run};
use renderbench_study::Study;

use crate::output::BrowserArgs;
use crate::output_directory::{open_output, publish_run};
use crate::terminal::{log_warning, log_written_file};

#[derive(Args)]
pub struct ReportCommand {
    /// Run directories or results.json files, or the directory or study.json file of one study
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Output directory [default: that of a single RUN, otherwise a new one in renderbench-runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    browser: BrowserArgs,
}

impl ReportCommand {
    pub fn execute(self) -> Result<()> {
        let directory = match self.runs.iter().find_map(|path| Study::read(path).transpose()) {
            Some(study) => self.write_study_report(&study?)?,
            None => self.write_run_report()?,
        };
        self.browser.open_if_requested(&directory);
        Ok(())
    }

    fn write_study_report(&self, study: &Study) -> Result<PathBuf> {
        ensure!(self.runs.len() == 1, "only runs can be merged, not sweeps or claims");
        let directory = self.out.clone().unwrap_or_else(|| get_run_directory(&self.runs[0]));
        study.create_page().write(&directory)?;
        log_written_file(&directory.join(PAGE_FILE));
        Ok(directory)
    }

    /// Rebuilds the report of a single run in place, or else merges the runs into the output directory.
    fn write_run_report(&self) -> Result<PathBuf> {
        let read_run = |path: &PathBuf| Ok((Run::read(path)?, get_run_directory(path)));
        let runs = self.runs.iter().map(read_run).collect::<Result<Vec<_>>>()?;
        if let ([(run, directory)], None) = (&runs[..], &self.out) {
            describe_missing_shards([run]).iter().for_each(log_warning);
            write_report(run, directory)?;
            log_written_file(&directory.join(PAGE_FILE));
            return Ok(directory.clone());
        }
        let result_paths = self.runs.iter().map(|path| Run::resolve_path(path));
        let image_paths = runs.iter().flat_map(|(run, directory)| list_image_paths(run, directory));
        let inputs = result_paths.chain(image_paths).collect();
        let date = format!("{}-merged", runs[0].0.started);
        let output = open_output(self.out.as_deref(), &date, inputs, &list_page_patterns(RESULTS_FILE, &[]))?;
        let merged = merge(&runs, output.write_path())?;
        merged.warnings.iter().for_each(log_warning);
        publish_run(&merged, output)
    }
}

/// Returns the paths of the images that `run`, stored in `directory`, refers to.
fn list_image_paths(run: &Run, directory: &Path) -> impl Iterator<Item = PathBuf> {
    let names = run.cases.iter().flat_map(|case| {
        let ImagePaths { frame, reference, flip, cost_map, .. } = &case.images;
        [frame, reference, flip, cost_map]
    });
    names.flatten().map(move |name| directory.join(name))
}

/// Returns `path` if it is a directory, and otherwise its parent.
fn get_run_directory(path: &Path) -> PathBuf {
    Run::resolve_path(path).parent().unwrap_or(Path::new("")).to_owned()
}
