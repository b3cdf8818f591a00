//! The exit status of the process.

use std::process::ExitCode;

use anyhow::Result;
use renderbench_measure::{RenderError, is_interrupted};
use renderbench_render::Declined;

pub const EXIT_STATUS_HELP: &str = "\
Exit status:
  0    success
  1    a regression, or a failed case
  2    invalid input or usage, or a comparison in which no case could be judged
  3    the renderer does not support the request
  130  interrupted";

/// The result of a command whose input was valid.
#[derive(Clone, Copy)]
pub enum Outcome {
    Success,
    Failure,
}

impl Outcome {
    pub fn failure_if(has_failed: bool) -> Self {
        if has_failed { Self::Failure } else { Self::Success }
    }
}

pub fn to_exit_code(result: &Result<Outcome>) -> ExitCode {
    ExitCode::from(match result {
        _ if is_interrupted() => 130,
        Ok(Outcome::Success) => 0,
        Ok(Outcome::Failure) => 1,
        Err(error) if error.is::<Declined>() => 3,
        Err(error) => match error.downcast_ref() {
            Some(RenderError::Unsupported(_)) => 3,
            Some(RenderError::Device(_)) => 1,
            _ => 2,
        },
    })
}
