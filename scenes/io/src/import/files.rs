//! File system access of the importers: path resolution, reading, and the record of input files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::error::{Result, ensure};
use super::limits;

/// `PATH_MAX` on Linux. Longer references are not searched for.
const MAX_PATH_LENGTH: usize = 4096;

/// Recorded so that no output overwrites an input.
static INPUT_FILES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Lists every scene file, model, material library, buffer, tileset and image that this process has tried to
/// load.
pub fn list_input_files() -> Vec<PathBuf> {
    INPUT_FILES.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
}

/// Reads a regular file. Pipes and devices are rejected, since they may never reach end of file.
pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    ensure!(!is_url(&path.to_string_lossy()), "network URLs are not supported");
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "the path is not a file");
    INPUT_FILES.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
    limits::BYTES.check(metadata.len())?;
    let bytes = fs::read(path)?;
    let is_lfs_pointer = bytes.starts_with(b"version https://git-lfs.");
    ensure!(!is_lfs_pointer, "the file is a Git LFS pointer; run `git lfs pull` to fetch its content");
    Ok(bytes)
}

fn is_url(reference: &str) -> bool {
    reference.contains("://")
}

/// Resolves `reference`, a path written in the file `referrer`.
///
/// Exporters write backslashes, the wrong case and absolute paths of their own machine. So the lookup is
/// case-insensitive, and falls back to the file name alone in the directory of `referrer`.
pub(super) fn resolve_path(referrer: &Path, reference: &str) -> PathBuf {
    let reference = reference.replace('\\', "/");
    if is_url(&reference) || reference.len() > MAX_PATH_LENGTH {
        return reference.into();
    }
    let directory = referrer.parent().unwrap_or(Path::new(""));
    let sibling_path = directory.join(reference.rsplit('/').next().unwrap_or_default());
    // A UNC path would open a network share.
    let literal_path =
        if reference.starts_with("//") { sibling_path.clone() } else { directory.join(&reference) };
    find_ignoring_case(&literal_path).or_else(|| find_ignoring_case(&sibling_path)).unwrap_or(literal_path)
}

fn find_ignoring_case(path: &Path) -> Option<PathBuf> {
    if path.exists() || path.as_os_str().is_empty() {
        return Some(path.to_owned());
    }
    let directory = find_ignoring_case(path.parent()?)?;
    let file_name = path.file_name()?;
    let names = fs::read_dir(Path::new(".").join(&directory)).ok()?.flatten().map(|entry| entry.file_name());
    Some(directory.join(names.filter(|name| name.eq_ignore_ascii_case(file_name)).min()?))
}
