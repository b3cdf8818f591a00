//! The installation directory, which holds this executable, the drivers and their libraries.

use std::io;
use std::path::PathBuf;

/// Resolves `relative_path` against the installation directory.
pub fn resolve_installed_path(relative_path: &str) -> io::Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(relative_path))
}
