//! Executables that implement the worker protocol.

use std::path::PathBuf;
use std::time::Duration;

use super::error::WorkerError;
use super::process::Process;
use crate::protocol::{Catalogue, Reply, Request};

/// The command line of a worker.
#[derive(Clone, Debug)]
pub struct WorkerProgram {
    /// The executable.
    pub path: PathBuf,
    /// The command-line arguments.
    pub arguments: Vec<String>,
    /// Whether it is an external renderer, whose reported times are checked against the harness's wall clock.
    pub is_external: bool,
}

impl WorkerProgram {
    /// The `worker` command of the renderbench binary at `path`.
    pub fn renderbench(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), arguments: vec!["worker".into()], is_external: false }
    }

    /// Returns the scene and renderer names of a renderbench binary.
    pub fn query_catalogue(&self, timeout: Duration) -> Result<Catalogue, WorkerError> {
        match self.spawn_process(timeout)?.send_request(&Request::List {})? {
            Reply::Listed(catalogue) => Ok(catalogue),
            reply => Err(WorkerError::from_unexpected_reply(&reply, "`listed`")),
        }
    }

    pub(super) fn spawn_process(&self, timeout: Duration) -> Result<Process, WorkerError> {
        Process::spawn(&self.path, &self.arguments, timeout)
    }
}

/// A renderer name and the program that implements it.
#[derive(Clone, Debug)]
pub struct RendererCommand {
    /// The renderer name.
    pub renderer: String,
    /// The worker to launch.
    pub program: WorkerProgram,
}
