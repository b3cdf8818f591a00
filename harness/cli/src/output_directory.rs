//! The output directory of `run`, `sweep`, `claims` and `report`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use renderbench_measure::is_interrupted;
use renderbench_report::PAGE_FILE;
use renderbench_results::{OutputDirectory, Run, write_atomically};

use crate::terminal::{log_warning, log_written_file};

const RUNS_DIRECTORY: &str = "renderbench-runs";

/// Opens `--out`, or else a new directory named for `date` that git ignores. See [`OutputDirectory::open`].
pub fn open_output(
    out: Option<&Path>,
    date: &str,
    inputs: Vec<PathBuf>,
    patterns: &[String],
) -> Result<OutputDirectory> {
    if let Some(path) = out {
        return Ok(OutputDirectory::open(path, inputs, patterns)?);
    }
    let output = OutputDirectory::open(&create_dated_directory(date)?, inputs, patterns)?;
    write_atomically(&output.write_path().join(".gitignore"), b"*\n")?;
    Ok(output)
}

fn create_dated_directory(date: &str) -> Result<PathBuf> {
    let parent = Path::new(RUNS_DIRECTORY);
    let describe_failure = |path: &Path| format!("cannot create the directory {}", path.display());
    std::fs::create_dir_all(parent).with_context(|| describe_failure(parent))?;
    let stem = date.replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    let mut path = parent.join(&stem);
    let mut suffix = 1;
    while let Err(error) = std::fs::create_dir(&path) {
        if error.kind() != ErrorKind::AlreadyExists {
            return Err(error).context(describe_failure(&path));
        }
        suffix += 1;
        path = parent.join(format!("{stem}-{suffix}"));
    }
    Ok(path)
}

/// Writes the results, the charts and the page, then calls [`commit_output`].
pub fn publish_run(run: &Run, output: OutputDirectory) -> Result<PathBuf> {
    run.write(output.write_path())?;
    renderbench_report::write_report(run, output.write_path())?;
    commit_output(output)
}

/// Commits the files and returns their directory. They stay in the staging directory if the commit is refused, or
/// if the run was interrupted and would replace an earlier one.
pub fn commit_output(output: OutputDirectory) -> Result<PathBuf> {
    let directory = if is_interrupted() && output.replaces_files()? {
        log_warning(format_args!("the earlier results in {} are kept", output.path().display()));
        output.keep_uncommitted()
    } else if let Err(error) = output.commit() {
        return Err(error)
            .context(format!("the results are left in {}", output.keep_uncommitted().display()));
    } else {
        output.path().to_owned()
    };
    log_written_file(&directory.join(PAGE_FILE));
    Ok(directory)
}
