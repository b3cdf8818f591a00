//! The output arguments of the commands that write a report.

use std::path::{Path, PathBuf, absolute};

use anyhow::Result;
use clap::Args;
use renderbench_io::import::list_input_files;
use renderbench_report::PAGE_FILE;
use renderbench_results::{OutputDirectory, Run};

use crate::output_directory::open_output;
use crate::terminal::log_warning;

const DEBUG_BUILD_WARNING: &str =
    "This is a debug build, whose timings are not representative; build with --release.";

/// The output arguments of `run`, `sweep` and `claims`.
#[derive(Args)]
pub struct OutputArgs {
    /// Directory for index.html and the JSON results [default: a new one in renderbench-runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the JSON results instead of text
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub browser: BrowserArgs,
}

impl OutputArgs {
    /// Opens the output directory of `run` for files that match `patterns`. In a debug build, also adds a warning.
    pub fn begin_run(&self, run: &mut Run, patterns: &[String]) -> Result<OutputDirectory> {
        if run.build.profile != "release" {
            record_warning(run, DEBUG_BUILD_WARNING.into());
        }
        open_output(self.out.as_deref(), &run.started, list_input_files(), patterns)
    }
}

/// Logs `warning` and stores it in `run`.
pub fn record_warning(run: &mut Run, warning: String) {
    log_warning(&warning);
    run.warnings.push(warning);
}

#[derive(Args)]
pub struct BrowserArgs {
    /// Open the report in the browser
    #[arg(long)]
    open: bool,
}

impl BrowserArgs {
    /// Opens the report in `directory` if `--open` is set. Failure is only a warning, as the results are complete.
    pub fn open_if_requested(&self, directory: &Path) {
        if self.open
            && let Err(error) = absolute(directory.join(PAGE_FILE)).and_then(open::that_detached)
        {
            log_warning(format_args!("cannot open the page in a browser: {error}"));
        }
    }
}
