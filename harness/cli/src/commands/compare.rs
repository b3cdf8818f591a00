//! `compare`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use renderbench_regression::compare;
use renderbench_results::Run;

use crate::exit_status::Outcome;
use crate::terminal::log_warning;
use crate::verdicts::VerdictArgs;

#[derive(Args)]
pub struct CompareCommand {
    /// The baseline run: a directory or a results.json file
    old: PathBuf,
    /// The run to test against it
    new: PathBuf,
    #[command(flatten)]
    verdicts: VerdictArgs,
}

impl CompareCommand {
    pub fn execute(self) -> Result<Outcome> {
        let old = Run::read(&self.old)?;
        let new = Run::read(&self.new)?;
        // Merged runs name their cases by machine, so there may be no matching case whose notes report this.
        if old.machine.to_string() != new.machine.to_string() {
            log_warning(format_args!(
                "the runs are from different machines: {}, then {}",
                old.machine, new.machine
            ));
        }
        let hint = "stored runs resolve only large changes; `renderbench gate` detects small ones";
        self.verdicts.report_verdicts(&compare(&old, &new, self.verdicts.margin), hint)
    }
}
