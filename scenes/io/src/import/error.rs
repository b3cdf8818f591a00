//! Import errors and their source locations.

use std::fmt;
use std::path::{Path, PathBuf};

/// A model or image file that cannot be imported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ImportError {
    /// The file that contains the error.
    pub path: PathBuf,
    /// The 1-based line number, if known.
    pub line: Option<usize>,
    /// The description of the error.
    pub cause: String,
}

impl fmt::Display for ImportError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}, line {line}: {}", self.path.display(), self.cause),
            None => write!(formatter, "{}: {}", self.path.display(), self.cause),
        }
    }
}

/// An error whose location is added as it propagates; the innermost location takes precedence.
/// It is boxed to keep the `Result`s of the per-number parsing functions small.
#[derive(Debug)]
pub(super) struct ParseError(Box<ErrorDetails>);

#[derive(Debug)]
struct ErrorDetails {
    path: Option<PathBuf>,
    line: Option<usize>,
    cause: String,
}

pub(super) type Result<T, E = ParseError> = std::result::Result<T, E>;

impl ParseError {
    /// Sets the line number, unless the error already has a line or a path.
    pub fn with_line(mut self, line: usize) -> Self {
        if self.0.path.is_none() {
            self.0.line.get_or_insert(line);
        }
        self
    }

    /// Prefixes the cause with `context`, such as `mesh 3`.
    pub fn with_context(mut self, context: impl fmt::Display) -> Self {
        self.0.cause = format!("{context}: {}", self.0.cause);
        self
    }

    /// Attributes the error to the referenced file at `path` instead of the model.
    pub fn with_path(mut self, path: &Path) -> Self {
        self.0.path.get_or_insert_with(|| path.to_owned());
        self
    }

    pub fn into_import_error(self, default_path: &Path) -> ImportError {
        let ErrorDetails { path, line, cause } = *self.0;
        ImportError {
            path: path.unwrap_or_else(|| default_path.to_owned()),
            line,
            cause: sanitize_message(&cause),
        }
    }

    pub fn cause(&self) -> &str {
        &self.0.cause
    }
}

impl<T: ToString> From<T> for ParseError {
    #[cold]
    fn from(cause: T) -> Self {
        Self(Box::new(ErrorDetails { path: None, line: None, cause: cause.to_string() }))
    }
}

/// Replaces control characters and truncates `message`, which may quote arbitrary file content.
pub(super) fn sanitize_message(message: &str) -> String {
    const MAX_LENGTH: usize = 600;
    let prefix = message.chars().take(MAX_LENGTH).map(|c| if c.is_control() { '\u{fffd}' } else { c });
    prefix.chain(message.chars().nth(MAX_LENGTH).map(|_| '…')).collect()
}

macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::import::error::ParseError::from(format!($($message)+))) };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let is_satisfied: bool = $condition;
        if !is_satisfied {
            $crate::import::error::bail!($($message)+);
        }
    };
}

pub(super) use bail;
pub(super) use ensure;
