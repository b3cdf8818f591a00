//! `history`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use renderbench_analysis::format::format_number;
use renderbench_regression::baseline::resolve_revision;
use renderbench_regression::history::{self, Entry, Series, Timeline};
use renderbench_results::{OutputDirectory, Run, write_atomically};

use crate::terminal::{Style, log_warning, log_written_file, print};

const HEADER: [&str; 4] = ["renderer", "runs", "last FPS", "change points"];

#[derive(Args)]
pub struct HistoryCommand {
    /// The history directory
    #[arg(long = "dir", value_name = "DIR", global = true, default_value = "renderbench-history")]
    directory: PathBuf,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Record runs
    Add {
        /// Run directories or results.json files
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<PathBuf>,
        /// The commit that was measured [default: the one that renderbench was built from]
        #[arg(long, value_name = "REV")]
        commit: Option<String>,
    },
    /// Chart the history and list its change points (the default action)
    Show,
}

impl HistoryCommand {
    pub fn execute(self) -> Result<()> {
        match self.action.unwrap_or(Action::Show) {
            Action::Add { runs, commit } => {
                runs.iter().try_for_each(|run| record_run(run, commit.as_deref(), &self.directory))
            }
            Action::Show => show_history(&self.directory),
        }
    }
}

fn record_run(run_path: &Path, revision: Option<&str>, directory: &Path) -> Result<()> {
    let run = Run::read(run_path)?;
    let commit = revision
        .map(|revision| resolve_revision(revision).unwrap_or_else(|_| revision.into()))
        .or(run.build.commit.clone())
        .with_context(|| format!("{} records no commit; specify one with --commit", run_path.display()))?;
    log_written_file(&Entry::new(&run, &commit).record(directory)?);
    Ok(())
}

fn show_history(directory: &Path) -> Result<()> {
    let (entries, errors) = history::load_entries(directory)?;
    errors.iter().for_each(log_warning);
    ensure!(
        !entries.is_empty(),
        "{} contains no runs; record one with `renderbench history add RUN`",
        directory.display()
    );
    let timelines = history::build_timelines(&entries);
    ensure!(
        timelines.iter().any(|timeline| !timeline.renderers.is_empty()),
        "no run in {} has a case with status `ok`",
        directory.display()
    );

    for (timeline, chart_path) in timelines.iter().zip(write_charts(&timelines, directory)?) {
        let heading = Style::Terminal.escape_text(&timeline.title());
        let rows = timeline.renderers.iter().flat_map(|(renderer, all_series)| {
            all_series
                .iter()
                .map(|series| format_row(timeline, format_label(renderer, series, all_series), series))
        });
        let table = Style::Terminal.format_table(&HEADER, 1..3, rows);
        print(format_args!("{heading}\n{}\n\n{table}\n", chart_path.display()))?;
    }
    Ok(())
}

/// Writes a chart for each timeline, and returns their paths.
fn write_charts(timelines: &[Timeline], directory: &Path) -> Result<Vec<PathBuf>> {
    let output = OutputDirectory::open(directory, Vec::new(), &[])?;
    // Charts are derived from the entries, and would cause merge conflicts. An existing file may be the user's.
    let gitignore_name = "charts/.gitignore";
    if directory.join(gitignore_name).symlink_metadata().is_err() {
        write_atomically(&output.write_path().join(gitignore_name), b"*\n")?;
    }
    let mut chart_paths = Vec::new();
    for timeline in timelines {
        let staged_path = timeline.chart().write(output.write_path())?;
        chart_paths.push(directory.join(staged_path.strip_prefix(output.write_path())?));
    }
    output.commit()?;
    Ok(chart_paths)
}

/// Returns `renderer`, followed by the settings that distinguish `series` within `all_series`.
fn format_label(renderer: &str, series: &Series, all_series: &[Series]) -> String {
    let is_common = |setting: &str| {
        all_series.iter().all(|other| other.conditions.split(' ').any(|token| token == setting))
    };
    let distinct_settings = series.conditions.split(' ').filter(|setting| !is_common(setting));
    Vec::from_iter([renderer].into_iter().chain(distinct_settings)).join(" ")
}

fn format_row(timeline: &Timeline, label: String, series: &Series) -> [String; HEADER.len()] {
    let change_points: Vec<_> =
        series.find_change_points().into_iter().map(|point| timeline.describe(point)).collect();
    let last_fps = series.points.last().map(|&(_, fps)| format_number(fps)).unwrap_or_default();
    [label, series.points.len().to_string(), last_fps, change_points.join("; ")]
}
