//! Builds a Git revision without modifying the user's working tree or repository.

use std::env::consts::EXE_SUFFIX;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A built revision. It holds an exclusive lock on its build directory until dropped.
pub struct BuiltRevision {
    /// The `renderbench` binary.
    pub binary: PathBuf,
    _lock: File,
}

/// Returns the commit hash of `revision` in the repository of the working directory.
pub fn resolve_revision(revision: &str) -> io::Result<String> {
    run_command(Command::new("git").args([
        "rev-parse",
        "--verify",
        "--end-of-options",
        &format!("{revision}^{{commit}}"),
    ]))
}

/// Returns the committer date of `commit`, in seconds since the Unix epoch.
pub(crate) fn get_commit_time(commit: &str) -> Option<u64> {
    let hash = resolve_revision(commit).ok()?;
    run_command(Command::new("git").args(["show", "--no-patch", "--format=%ct", &hash])).ok()?.parse().ok()
}

/// Builds `commit` of the working directory's repository in `build_directory`. The checkout and the Cargo target
/// directory are kept, so that the next build is incremental.
pub fn build_revision(commit: &str, is_release: bool, build_directory: &Path) -> io::Result<BuiltRevision> {
    let (source, target) = (build_directory.join("source"), build_directory.join("target"));
    std::fs::create_dir_all(&source)?;
    let lock = File::create(build_directory.join("lock"))?;
    lock.lock()?;

    let repository = run_command(Command::new("git").args(["rev-parse", "--absolute-git-dir"]))?;
    let run_git = |arguments: &[&str]| {
        run_command(create_isolated_command("git", &source).args(["-c", "core.hooksPath="]).args(arguments))
    };
    run_git(&["init", "--quiet"])?;
    run_git(&["fetch", "--quiet", "--depth=1", "--", &repository, commit])?;
    run_git(&["--git-dir=.git", "--work-tree=.", "checkout", "--quiet", "--force", "--detach", commit])?;

    let mut cargo = create_isolated_command("cargo", &source);
    cargo
        .args(["build", "--bin", "renderbench", "--target-dir"])
        .arg(&target)
        .args(is_release.then_some("--release"));
    run_command(cargo.stderr(Stdio::inherit()))?;
    let binary =
        target.join(if is_release { "release" } else { "debug" }).join(format!("renderbench{EXE_SUFFIX}"));
    Ok(BuiltRevision { binary, _lock: lock })
}

/// Returns a command that runs in `directory`, without the environment variables by which a Git hook selects the
/// user's repository.
fn create_isolated_command(program: &str, directory: &Path) -> Command {
    let mut command = Command::new(program);
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"] {
        command.env_remove(name);
    }
    command.current_dir(directory);
    command
}

/// Returns the trimmed standard output of `command`, or an error if it fails.
fn run_command(command: &mut Command) -> io::Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.output().map_err(|error| io::Error::other(format!("cannot start {program}: {error}")))?;
    let decode_text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if !output.status.success() {
        return Err(io::Error::other(format!(
            "{program} failed ({}) {}",
            output.status,
            decode_text(&output.stderr)
        )));
    }
    Ok(decode_text(&output.stdout))
}
