//! Keeps outputs from replacing inputs, the user's files, or the files of an earlier run before the new one is complete.
//!
//! A path that the user named passes [`check_output_file`]. A path that renderbench names belongs to an
//! [`OutputDirectory`].

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::files::{Error, move_file, resolve_path};
use crate::signature;

/// Fails if `path` is one of `inputs`, compared by file identity, so that equivalent paths and links match.
pub fn check_output_file(path: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    // A device or a pipe is not replaced, and opening it to read its identity could block.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(());
    }
    let target = resolve_path(path).map_err(Error::for_write(path))?;
    let is_target = |input: &&PathBuf| {
        target.is_file() && input.is_file() && same_file::is_same_file(&target, input).unwrap_or(false)
    };
    match inputs.iter().find(is_target) {
        Some(input) => Err(Error::ReplacesInput { path: path.into(), input: input.clone() }),
        None => Ok(()),
    }
}

/// A directory in which renderbench chooses the file names.
///
/// Files are written under [`write_path`](Self::write_path). Unless the directory is empty, that is a staging
/// subdirectory, so existing files are unchanged until [`commit`](Self::commit). Dropping discards the staged files.
pub struct OutputDirectory {
    path: PathBuf,
    inputs: Vec<PathBuf>,
    staging: Option<TempDir>,
}

impl OutputDirectory {
    /// Creates the directory if it is missing.
    ///
    /// `patterns` are relative paths, each with at most one `*` in its file name. They are checked now as
    /// [`commit`](Self::commit) checks every file, so that a long measurement does not end in an error.
    pub fn open(path: &Path, inputs: Vec<PathBuf>, patterns: &[String]) -> Result<Self, Error> {
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        fs::create_dir_all(path).map_err(|cause| Error::CreateDirectory { path: path.into(), cause })?;
        let mut directory = Self { path: path.into(), inputs, staging: None };
        for pattern in patterns {
            let matches = expand_pattern(path, pattern).map_err(Error::for_write(&path.join(pattern)))?;
            matches.iter().try_for_each(|file| directory.check_replaceable(file, None))?;
        }
        if path.read_dir().map_err(Error::for_write(path))?.next().is_some() {
            let staging = tempfile::Builder::new().prefix("unfinished-").tempdir_in(path);
            directory.staging = Some(staging.map_err(Error::for_write(path))?);
        }
        Ok(directory)
    }

    /// The directory in which the files are after the commit.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The directory to write the files in.
    pub fn write_path(&self) -> &Path {
        self.staging.as_ref().map_or(&self.path, TempDir::path)
    }

    /// Whether a commit would replace an existing file.
    pub fn replaces_files(&self) -> Result<bool, Error> {
        Ok(self.list_moves()?.iter().any(|(_, destination)| destination.exists()))
    }

    /// Moves the staged files to their destinations. Moves none if a destination is an input, or a file that
    /// renderbench did not write.
    pub fn commit(&self) -> Result<(), Error> {
        let moves = self.list_moves()?;
        moves
            .iter()
            .try_for_each(|(staged, destination)| self.check_replaceable(destination, Some(staged)))?;
        moves.iter().try_for_each(|(staged, destination)| {
            move_file(staged, destination).map_err(Error::for_write(destination))
        })
    }

    /// Leaves the uncommitted files on disk, and returns their directory.
    pub fn keep_uncommitted(self) -> PathBuf {
        match self.staging.map(TempDir::keep) {
            Some(staging) => self.path.join(staging.file_name().unwrap_or_default()),
            None => self.path,
        }
    }

    /// Each staged file and its destination. The files of a directory follow those of its subdirectories, so that
    /// `results.json` is moved after the images that it names.
    fn list_moves(&self) -> Result<Vec<(PathBuf, PathBuf)>, Error> {
        let Some(staging) = &self.staging else { return Ok(Vec::new()) };
        let mut pending = vec![(staging.path().to_owned(), self.path.clone())];
        let mut moves = Vec::new();
        while let Some((source, destination)) = pending.pop() {
            for name in list_names(&source).map_err(Error::for_write(&source))? {
                let pair = (source.join(&name), destination.join(&name));
                if pair.0.is_dir() { pending.push(pair) } else { moves.push(pair) }
            }
        }
        moves.reverse();
        Ok(moves)
    }

    fn check_replaceable(&self, path: &Path, replacement: Option<&Path>) -> Result<(), Error> {
        check_output_file(path, &self.inputs)?;
        let is_replaceable = || -> io::Result<bool> {
            let target = resolve_path(path)?;
            if !target.is_file() {
                return Ok(!target.exists());
            }
            let content = fs::read(target)?;
            Ok(signature::matches_content(path, &content)
                || replacement.map(fs::read).transpose()?.is_some_and(|new| new == content))
        };
        if is_replaceable().map_err(Error::for_write(path))? {
            Ok(())
        } else {
            Err(Error::ReplacesForeignFile { path: path.into() })
        }
    }
}

/// The entries of `directory`; none if it is missing.
fn list_names(directory: &Path) -> io::Result<Vec<std::ffi::OsString>> {
    match directory.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.file_name())).collect(),
    }
}

fn expand_pattern(root: &Path, pattern: &str) -> io::Result<Vec<PathBuf>> {
    let Some((start, suffix)) = pattern.split_once('*') else { return Ok(vec![root.join(pattern)]) };
    let (subdirectory, prefix) = start.rsplit_once('/').unwrap_or(("", start));
    let directory = root.join(subdirectory);
    let names = list_names(&directory)?.into_iter().filter(|name| {
        name.to_string_lossy().strip_prefix(prefix).is_some_and(|rest| rest.ends_with(suffix))
    });
    Ok(names.map(|name| directory.join(name)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{RESULTS_FILE, Run, write_atomically};

    #[test]
    fn opening_an_existing_file_reports_that_the_directory_cannot_be_created() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let message = OutputDirectory::open(file.path(), Vec::new(), &[]).err().unwrap().to_string();
        let expected = format!("cannot create the directory {}: ", file.path().display());
        assert!(message.starts_with(&expected), "{message}");
    }

    #[test]
    fn a_foreign_file_created_after_opening_aborts_the_commit() {
        let root = tempfile::tempdir().unwrap();
        Run::default().write(root.path()).unwrap();
        let output = OutputDirectory::open(root.path(), Vec::new(), &["*.json".into()]).unwrap();
        let rerun = Run { started: "later".into(), ..Run::default() };
        rerun.write(output.write_path()).unwrap();
        write_atomically(&output.write_path().join("index.html"), b"page").unwrap();
        fs::write(root.path().join("index.html"), "user").unwrap();

        assert!(matches!(output.commit(), Err(Error::ReplacesForeignFile { .. })));
        assert_eq!(Run::read(root.path()).unwrap(), Run::default());
        assert_eq!(Run::read(&output.keep_uncommitted()).unwrap(), rerun);
    }

    #[test]
    fn images_under_a_name_with_another_hash_do_not_block_a_rerun() {
        let root = tempfile::tempdir().unwrap();
        Run::default().write(root.path()).unwrap();
        let old_image = root.path().join("pictures/knot_0123456789abcdef/dda.png");
        write_atomically(&old_image, b"image").unwrap();
        let patterns = [RESULTS_FILE.into(), format!("pictures/{}/*.png", crate::to_safe_file_name("Knot"))];
        let output = OutputDirectory::open(root.path(), Vec::new(), &patterns).unwrap();
        Run::default().write(output.write_path()).unwrap();
        output.commit().unwrap();
        assert!(old_image.exists());
    }

    #[test]
    fn a_commit_replaces_earlier_results_unless_they_are_an_input() {
        let root = tempfile::tempdir().unwrap();
        Run::default().write(root.path()).unwrap();
        let rerun = Run { started: "later".into(), ..Run::default() };
        let commit_rerun = |inputs| {
            let output = OutputDirectory::open(root.path(), inputs, &[])?;
            rerun.write(output.write_path())?;
            output.commit()
        };
        let result = commit_rerun(vec![root.path().join(RESULTS_FILE)]);
        assert!(matches!(result, Err(Error::ReplacesInput { .. })));
        assert_eq!(Run::read(root.path()).unwrap(), Run::default());
        commit_rerun(Vec::new()).unwrap();
        assert_eq!(Run::read(root.path()).unwrap(), rerun);
        assert_eq!(list_names(root.path()).unwrap(), [RESULTS_FILE]);
    }
}
