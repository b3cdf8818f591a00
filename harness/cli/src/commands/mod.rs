//! The commands, and their dispatch.

mod calibrate;
mod compare;
mod completions;
mod diff;
mod explain;
mod export;
mod gate;
mod history;
mod init;
mod inspect;
mod list;
mod render;
mod report;
mod run;
mod study;
mod view;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use renderbench_results::Build;

use crate::exit_status::Outcome;
use crate::parsers::{find_technique, parse_percentage};
use crate::terminal::print;
use crate::worker::serve;

/// Renders the same scenes with six techniques, verifies the images and ranks the techniques by speed.
#[derive(Parser)]
#[command(name = "renderbench", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Benchmark, verify and rank the techniques (the default command)
    Run(run::RunCommand),
    /// Vary one setting, and measure how cost scales and where the ranking changes
    Sweep(study::SweepCommand),
    /// Test common claims about rendering performance on this machine
    Claims(study::ClaimsCommand),
    /// Render an image or an animation
    Render(render::RenderCommand),
    /// Diagram a scene's SDF, and each ray technique's traversal of one primary ray
    Explain(explain::ExplainCommand),
    /// Open a scene in an interactive viewer that can switch techniques and effects
    View(view::ViewCommand),
    /// List the scenes, the renderers, their parameters and the support matrix
    List(list::ListCommand),
    /// Print a scene's element counts, surface area and bounds
    Inspect(inspect::InspectCommand),
    /// Create a scene file for a model
    Init(init::InitCommand),
    /// Print the JSON Schema of scene files
    Schema,
    /// Compare two images by FLIP, SSIM and PSNR
    Diff(diff::DiffCommand),
    /// Test one stored run for regressions against another
    Compare(compare::CompareCommand),
    /// Test this build for regressions against a baseline, with paired measurements
    Gate(gate::GateCommand),
    /// Measure the error rates of `gate` on this machine
    Calibrate(calibrate::CalibrateCommand),
    /// Record runs by commit, and chart them over time
    History(history::HistoryCommand),
    /// Rebuild the report of a stored run or study, or merge several runs
    Report(report::ReportCommand),
    /// Print a stored run in another format
    Export(export::ExportCommand),
    /// Print a shell completion script
    Completions { shell: clap_complete::Shell },
    /// Serve the worker protocol on standard input and output
    #[command(hide = true)]
    Worker {
        /// Use this renderer regardless of the requested one
        renderer: Option<String>,
        /// Increase each frame time by this percentage
        #[arg(long, default_value = "0", value_parser = parse_percentage)]
        slowdown: f64,
    },
}

impl Cli {
    pub fn execute(self, build: Build) -> Result<Outcome> {
        match self.command {
            Command::Run(command) => return command.execute(build),
            Command::Sweep(command) => return command.execute(build),
            Command::Claims(command) => return command.execute(build),
            Command::Compare(command) => return command.execute(),
            Command::Gate(command) => return command.execute(&build),
            Command::Render(command) => command.execute()?,
            Command::Explain(command) => command.execute()?,
            Command::View(command) => command.execute()?,
            Command::List(command) => command.execute()?,
            Command::Inspect(command) => command.execute()?,
            Command::Init(command) => command.execute()?,
            Command::Schema => print(renderbench_io::schema())?,
            Command::Diff(command) => command.execute()?,
            Command::Calibrate(command) => command.execute(&build)?,
            Command::History(command) => command.execute()?,
            Command::Report(command) => command.execute()?,
            Command::Export(command) => command.execute()?,
            Command::Completions { shell } => print(completions::generate_script(shell, Self::command()))?,
            Command::Worker { renderer, slowdown } => {
                serve(renderer.as_deref().map(find_technique).transpose()?, slowdown)?
            }
        }
        Ok(Outcome::Success)
    }
}
