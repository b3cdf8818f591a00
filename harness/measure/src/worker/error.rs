//! Errors that end a case.

use std::time::Duration;

use renderbench_results::{Case, Status};

use crate::protocol::Reply;

/// Why a worker did not complete a request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WorkerError {
    /// The renderer does not support the scene.
    #[error("{0}")]
    Unsupported(String),
    /// The worker reported an error, crashed, timed out or violated the protocol.
    #[error("{0}")]
    Failed(String),
    /// The harness received SIGINT or SIGTERM.
    #[error("interrupted")]
    Interrupted,
}

impl WorkerError {
    /// Sets the `status` and `reason` of `case`.
    pub fn record_in(&self, case: &mut Case) {
        case.status = if matches!(self, Self::Unsupported(_)) { Status::Unsupported } else { Status::Failed };
        case.reason = Some(self.to_string());
    }

    pub(crate) fn from_timeout(timeout: Duration) -> Self {
        Self::Failed(format!("timed out after {timeout:?}; increase --timeout"))
    }

    pub(super) fn from_unexpected_reply(reply: &Reply, expected: &str) -> Self {
        Self::Failed(format!("the worker replied {}; expected {expected}", serde_json::json!(reply)))
    }
}

impl From<std::io::Error> for WorkerError {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}
