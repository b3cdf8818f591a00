//! Atomic file writes, versioned JSON and safe file names.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The format version of the files that this release writes, and the newest that it reads.
const FORMAT_VERSION: u32 = 1;
/// The limit of Linux on the symbolic links in one path.
const MAX_LINK_COUNT: u32 = 40;
const MAX_STEM_LENGTH: usize = 40;

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages explain the variants")]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot create the directory {}: {cause}", path.display())]
    CreateDirectory { path: PathBuf, cause: io::Error },
    #[error("{} is damaged or is not a renderbench file: {cause}", path.display())]
    Malformed { path: PathBuf, cause: serde_json::Error },
    #[error("{} has format {format}, newer than the format {FORMAT_VERSION} of this release; update renderbench", path.display())]
    UnsupportedFormat { path: PathBuf, format: u32 },
    #[error("the output {} would replace the input {}; choose another output path", path.display(), input.display())]
    ReplacesInput { path: PathBuf, input: PathBuf },
    #[error("{} exists and was not written by renderbench; move it, or choose another output directory", path.display())]
    ReplacesForeignFile { path: PathBuf },
}

impl Error {
    pub(crate) fn for_write(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Write { path: path.into(), cause }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// Reads a JSON object whose `format` is not newer than this release.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = std::fs::read(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
    let to_error = |cause| Error::Malformed { path: path.into(), cause };
    match serde_json::from_slice::<Versioned<()>>(&bytes).map_err(to_error)?.format {
        ..=FORMAT_VERSION => serde_json::from_slice(&bytes).map_err(to_error),
        format => Err(Error::UnsupportedFormat { path: path.into(), format }),
    }
}

/// Wraps the struct `content` so that it serializes with a leading `format` key.
pub fn with_format_version(content: &impl Serialize) -> impl Serialize {
    Versioned { format: FORMAT_VERSION, content }
}

/// Atomically writes the struct `content` as JSON, [`with_format_version`].
pub fn write_json(path: &Path, content: &impl Serialize) -> Result<(), Error> {
    let text = serde_json::to_string_pretty(&with_format_version(content))
        .map_err(|cause| Error::Write { path: path.into(), cause: cause.into() })?;
    write_atomically(path, (text + "\n").as_bytes())
}

/// Replaces a file atomically, creating its directory if necessary. A symbolic link is kept, and its target replaced.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace_file(path, bytes).map_err(Error::for_write(path))
}

fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Renaming would replace a device or a pipe, such as `/dev/null`, with a regular file.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes);
    }
    let target = prepare_target(path)?;
    // `create_new` gives it the default permissions, not the private ones of a temporary file.
    let mut temporary = tempfile::Builder::new()
        .make_in(target.parent().unwrap_or(&target), |path| std::fs::File::create_new(path))?;
    temporary.write_all(bytes)?;
    temporary.as_file().sync_data()?;
    temporary.persist(target)?;
    Ok(())
}

/// Like [`write_atomically`] with the content of `source`, which is renamed if it is on the same file system.
pub(crate) fn move_file(source: &Path, destination: &Path) -> io::Result<()> {
    match std::fs::rename(source, prepare_target(destination)?) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            replace_file(destination, &std::fs::read(source)?)
        }
        result => result,
    }
}

/// Resolves `path` and creates its parent directories.
fn prepare_target(path: &Path) -> io::Result<PathBuf> {
    let target = resolve_path(path)?;
    target.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    Ok(target)
}

/// The canonical path that a write to `path` affects, even if a component or the target of a link is missing.
pub(crate) fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    fn resolve_links(path: &Path, link_count: &mut u32) -> io::Result<PathBuf> {
        let (parent, last) = match (path.canonicalize(), path.parent(), path.components().next_back()) {
            (Err(error), Some(parent), Some(last)) if error.kind() == io::ErrorKind::NotFound => {
                (resolve_links(parent, link_count)?, last)
            }
            (result, ..) => return result,
        };
        if last == Component::ParentDir {
            return Ok(parent.parent().unwrap_or(&parent).to_owned());
        }
        match parent.join(last).read_link() {
            Ok(_) if *link_count == MAX_LINK_COUNT => {
                Err(io::Error::other(format!("the path has more than {MAX_LINK_COUNT} symbolic links")))
            }
            Ok(target) => {
                *link_count += 1;
                resolve_links(&parent.join(target), link_count)
            }
            Err(_) => Ok(parent.join(last)),
        }
    }
    resolve_links(&std::path::absolute(path)?, &mut 0)
}

/// Converts `text` to a short file name of lowercase ASCII letters, digits and hyphens.
///
/// If that alters `text`, its XXH3 hash is appended, so that names stay distinct on case-insensitive file systems.
pub fn to_safe_file_name(text: &str) -> String {
    let sanitize = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    let name: String = text.chars().take(MAX_STEM_LENGTH).map(sanitize).collect();
    if name == text {
        return name;
    }
    format!("{}_{:016x}", name.trim_matches('-'), xxh3_64(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use crate::Run;

    fn get_read_error(text: &str) -> String {
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("deep/er.json");
        super::write_atomically(&file, text.as_bytes()).unwrap();
        Run::read(&file).unwrap_err().to_string()
    }

    #[test]
    fn a_newer_format_is_rejected_before_the_content_is_parsed() {
        assert!(get_read_error(r#"{"cases": 7, "format": 2}"#).contains("er.json has format 2, newer"));
    }

    #[test]
    fn file_names_use_a_hash_that_is_stable_across_compilers() {
        // The XXH3 test vector of "abc" is 0x78af5f94892f3950.
        assert_eq!(super::xxh3_64(b"abc"), 0x78af_5f94_892f_3950);
        assert_eq!(super::to_safe_file_name("Knot"), format!("knot_{:016x}", super::xxh3_64(b"Knot")));
    }

    #[test]
    fn file_names_are_safe_and_distinct() {
        let names = ["knot", "Knot", "../knot", "knot/", &"k".repeat(300), &"k".repeat(301)]
            .map(super::to_safe_file_name);
        assert_eq!(names[0], "knot");
        assert!(names.iter().all(|name| name.len() < 60 && !name.contains(['/', '.'])), "{names:?}");
        assert_eq!(std::collections::BTreeSet::from(names).len(), 6);
    }

    #[test]
    fn the_error_names_a_truncated_file() {
        assert!(get_read_error(r#"{"format": 1, "cases": ["#).contains("er.json is damaged"));
    }
}
