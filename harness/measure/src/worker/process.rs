//! A child process that exchanges JSON lines, with crash detection and a timeout.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::error::WorkerError;
use super::process_tree::ProcessTree;
use crate::host::is_interrupted;
use crate::protocol::{Reply, Request};

/// The interval at which a wait checks for an interrupt.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const MAX_LINE_BYTES: u64 = 1 << 24;
const STDERR_FILE: &str = "stderr";
/// The number of trailing bytes of standard error that a crash message includes.
const STDERR_TAIL_BYTES: usize = 400;

pub(super) struct Process {
    child: Child,
    /// `None` once the worker has been killed.
    tree: Option<ProcessTree>,
    stdout_lines: Receiver<String>,
    scratch_directory: TempDir,
    timeout: Duration,
    exit_status: Option<String>,
}

impl Process {
    pub(super) fn spawn(path: &Path, arguments: &[String], timeout: Duration) -> Result<Self, WorkerError> {
        let scratch_directory = tempfile::tempdir()?;
        let mut command = Command::new(path);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(File::create(scratch_directory.path().join(STDERR_FILE))?).env("RUST_BACKTRACE", "0");
        let (mut child, tree) = ProcessTree::spawn(&mut command)
            .map_err(|error| WorkerError::Failed(format!("cannot start {}: {error}", path.display())))?;

        let mut stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let (sender, stdout_lines) = mpsc::sync_channel(1);
        std::thread::spawn(move || {
            let mut line = String::new();
            while matches!(stdout.by_ref().take(MAX_LINE_BYTES).read_line(&mut line), Ok(1..))
                && sender.send(std::mem::take(&mut line)).is_ok()
            {}
        });
        Ok(Self { child, tree: Some(tree), stdout_lines, scratch_directory, timeout, exit_status: None })
    }

    /// A temporary directory that is removed with the process.
    pub(super) fn scratch_directory(&self) -> &Path {
        self.scratch_directory.path()
    }

    /// Sends `request` and waits for the reply. The replies `declined` and `failed` become errors.
    pub(super) fn send_request(&mut self, request: &Request) -> Result<Reply, WorkerError> {
        let line = serde_json::to_string(request).map_err(std::io::Error::from)? + "\n";
        // A broken pipe is ignored: the worker's output or exit status gives a more specific error.
        let _ = self.child.stdin.as_mut().expect("stdin is piped").write_all(line.as_bytes());
        let line = self.receive_line()?;
        match serde_json::from_str(&line) {
            Ok(Reply::Unsupported(reason)) => Err(WorkerError::Unsupported(reason)),
            Ok(Reply::Failed(reason)) => Err(WorkerError::Failed(reason)),
            Ok(reply) => Ok(reply),
            Err(error) => Err(WorkerError::Failed(format!(
                "the worker sent the invalid reply `{:.80}`: {error}",
                line.trim()
            ))),
        }
    }

    fn receive_line(&mut self) -> Result<String, WorkerError> {
        let start = Instant::now();
        while !is_interrupted() {
            match self.stdout_lines.recv_timeout(POLL_INTERVAL.min(self.timeout)) {
                Ok(line) => return Ok(line),
                Err(RecvTimeoutError::Disconnected) => return Err(self.diagnose_exit()),
                Err(RecvTimeoutError::Timeout) if start.elapsed() < self.timeout => {}
                Err(RecvTimeoutError::Timeout) => return Err(WorkerError::from_timeout(self.timeout)),
            }
        }
        Err(WorkerError::Interrupted)
    }

    fn diagnose_exit(&mut self) -> WorkerError {
        // Standard output is closed shortly before the exit status is available.
        std::thread::sleep(POLL_INTERVAL);
        // A job scheduler or a console may signal every process at once, which is not a crash.
        if is_interrupted() {
            return WorkerError::Interrupted;
        }
        let stderr = std::fs::read(self.scratch_directory().join(STDERR_FILE)).unwrap_or_default();
        let tail = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(STDERR_TAIL_BYTES)..]);
        let tail: String = tail.split_whitespace().flat_map(|word| [" ", word]).collect();
        WorkerError::Failed(format!("the worker crashed ({}){tail}", self.kill_and_wait()))
    }

    /// Closes standard input, and allows the process [`POLL_INTERVAL`] to exit by itself.
    pub(super) fn request_exit(&mut self) {
        self.child.stdin = None;
        let _ = self.stdout_lines.recv_timeout(POLL_INTERVAL);
    }

    /// Returns the exit status as text. Only the first call kills, since the process id may be reused afterwards.
    fn kill_and_wait(&mut self) -> &str {
        self.exit_status.get_or_insert_with(|| {
            self.tree = None;
            let _ = self.child.kill();
            self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
        })
    }

    /// Returns the peak resident set size. Only Linux reports it without including the parent's.
    pub(super) fn read_peak_memory_bytes(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
        Some(kibibytes.trim().parse::<u64>().ok()? * 1024)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill_and_wait();
    }
}
