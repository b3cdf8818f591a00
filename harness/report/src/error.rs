//! The error type of this crate.

use std::path::PathBuf;

/// Why a report could not be written.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages explain the variants")]
pub enum Error {
    #[error("cannot read the image {}: {cause}", path.display())]
    Image { path: PathBuf, cause: image::ImageError },
    #[error("the image path {0:?} is outside the results directory")]
    PathOutsideDirectory(String),
    #[error(transparent)]
    Results(#[from] renderbench_results::Error),
}
