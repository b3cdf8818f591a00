//! Paths in scene files.

use std::path::{Path, PathBuf};

/// Resolves `path` relative to `directory`. A backslash is a separator on every platform.
pub fn resolve_path(directory: &Path, path: &str) -> PathBuf {
    directory.join(path.replace('\\', "/"))
}
