//! `export`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use renderbench_analysis::describe_winners;
use renderbench_regression::export;
use renderbench_results::Run;

use crate::ranking::format_ranking;
use crate::terminal::{Style, print, print_json};

#[derive(Args)]
pub struct ExportCommand {
    /// A run directory or a results.json file
    run: PathBuf,
    /// Output format
    #[arg(long)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// One row per case
    Csv,
    /// The rankings, for a pull request or a job summary
    Markdown,
    /// JSON for that action's `customBiggerIsBetter` tool
    GithubActionBenchmark,
    /// Bencher Metric Format, version 0
    Bencher,
    /// Bencher Metric Format, version 1
    BencherV1,
}

impl ExportCommand {
    pub fn execute(self) -> Result<()> {
        let run = Run::read(&self.run)?;
        Ok(match self.format {
            Format::Csv => print(export::export_csv(&run).trim_end()),
            Format::Markdown => print(format_markdown(&run)),
            Format::GithubActionBenchmark => print_json(&export::export_github_action_benchmark(&run)),
            Format::Bencher => print_json(&export::export_bencher_v0(&run)),
            Format::BencherV1 => print_json(&export::export_bencher_v1(&run)),
        }?)
    }
}

fn format_markdown(run: &Run) -> String {
    let style = Style::Markdown;
    let provenance = format!("{} on {}", run.build, run.machine);
    let preamble = [&provenance].into_iter().chain(&run.warnings).map(|line| style.escape_text(line) + "\n");
    let rankings = run
        .list_rankings()
        .into_iter()
        .map(|(scene, cases)| format_ranking(style, scene, &cases, run.error_limit()));
    let winners =
        describe_winners(run).iter().map(|line| format!("- {}\n", style.escape_text(line))).collect();
    preamble.chain(rankings).chain(["### Summary\n".into(), winners]).collect::<Vec<_>>().join("\n")
}
