//! The public error type of scene loading.

use std::path::PathBuf;

/// An error caused by a scene's source or load options.
#[derive(Debug, thiserror::Error)]
pub enum SceneError {
    /// The source is unknown or invalid, or an option is out of range.
    #[error("{0}")]
    Usage(String),
    /// A scene file cannot be read.
    #[error("{}: {cause}", file.display())]
    Unreadable {
        /// The file.
        file: PathBuf,
        /// The I/O error.
        cause: std::io::Error,
    },
    /// A scene file fails to parse or validate.
    #[error("{}:{line}:{column}: {key}{}{message}", file.display(), if key.is_empty() { "" } else { ": " })]
    Invalid {
        /// The file.
        file: PathBuf,
        /// The 1-based line number.
        line: usize,
        /// The 1-based column, in characters.
        column: usize,
        /// The path of the invalid value, such as `objects[2].shape.sphere.radius`.
        key: String,
        /// The cause.
        message: String,
    },
    /// A model file fails to import.
    #[error(transparent)]
    Model(#[from] crate::import::ImportError),
}
