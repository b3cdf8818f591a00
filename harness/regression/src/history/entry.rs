//! The stored summary of one run.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use renderbench_analysis::label_with_device;
use renderbench_results::{Case, Error, Run, Settings, read_json, write_json};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::baseline::get_commit_time;

/// The summary of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The commit that was measured.
    pub commit: String,
    /// The sort key: the commit time, or else the start time of the run, in seconds since the Unix epoch.
    pub time: u64,
    /// The start time of the run, in RFC 3339 format.
    pub started: String,
    /// The machine description.
    pub machine: String,
    /// The cases with status `ok`, including those over the error limit, sorted by scene.
    pub cases: Vec<CaseRecord>,
}

/// The summary of one case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseRecord {
    /// The scene's name, with a suffix for a GPU case.
    pub scene: String,
    /// The renderer's name.
    pub renderer: String,
    /// The scene fingerprint and the settings, separated by spaces. FPS is compared only under equal conditions.
    pub conditions: String,
    /// Frames per second.
    pub fps: f64,
}

impl Entry {
    /// Summarises `run`, which measured `commit`.
    pub fn new(run: &Run, commit: &str) -> Self {
        let create_record = |case: &Case| {
            Some(CaseRecord {
                scene: label_with_device(&case.scene, [case]),
                renderer: case.renderer.clone(),
                conditions: format_conditions(case, &run.build.profile),
                fps: case.timed_fps()?,
            })
        };
        let parse_start_time = || {
            let start = humantime::parse_rfc3339(&run.started).ok()?;
            Some(start.duration_since(UNIX_EPOCH).ok()?.as_secs())
        };
        let mut cases: Vec<_> = run.cases.iter().filter_map(create_record).collect();
        cases.sort_by(|a, b| a.scene.cmp(&b.scene));
        Self {
            commit: commit.to_owned(),
            time: get_commit_time(commit).or_else(parse_start_time).unwrap_or(0),
            started: run.started.clone(),
            machine: run.machine.to_string(),
            cases,
        }
    }

    /// Adds the entry to the history in `directory`, unless a file of any name already contains it. Returns the path of
    /// its file.
    pub fn record(&self, directory: &Path) -> Result<PathBuf, Error> {
        let id = self.compute_id();
        let is_duplicate =
            |path: &PathBuf| read_json::<Self>(path).is_ok_and(|entry| entry.compute_id() == id);
        // `write_json` creates a missing directory, and reports an unusable one.
        if let Some(path) = list_entry_files(directory).unwrap_or_default().into_iter().find(is_duplicate) {
            return Ok(path);
        }
        let stem = format!("{:.10}-{:.10}", self.started, self.commit).to_ascii_lowercase();
        let stem = stem.replace(|character: char| !character.is_ascii_alphanumeric(), "-");
        let path = directory.join(format!("{}_{id:016x}.json", stem.trim_matches('-')));
        write_json(&path, self).map(|()| path)
    }

    /// Returns the XXH3 hash of the measurements. It excludes `time` and `conditions`, which depend on the
    /// repository and the release that recorded the run.
    fn compute_id(&self) -> u64 {
        let cases: Vec<_> =
            self.cases.iter().map(|case| (&case.scene, &case.renderer, case.fps.to_bits())).collect();
        xxh3_64(serde_json::json!([self.commit, self.started, self.machine, cases]).to_string().as_bytes())
    }
}

fn format_conditions(case: &Case, profile: &str) -> String {
    let Case { settings, fingerprint, simd, adapter, .. } = case;
    let Settings { width, height, samples, effects, threads, parameters, .. } = settings;
    let hardware = adapter.as_ref().or(simd.as_ref()).map_or("", String::as_str);
    let parameters: String = parameters.iter().map(|(name, value)| format!(" {name}={value}")).collect();
    let verification = if case.score.is_some() { "" } else { " unverified" };
    let image = format!("{width}x{height}x{samples} {effects}");
    format!("{fingerprint:.12} {image} {threads}×{hardware} {profile}{verification}{parameters}")
}

/// Whether two condition strings are equal, ignoring parameters that only one has: those are a change of the code,
/// not of the settings.
pub(super) fn are_comparable(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|conditions| conditions.split(' '));
    let [settings_a, settings_b] = [&a, &b].map(|tokens| tokens.clone().filter(|token| !token.contains('=')));
    let [parameters_a, parameters_b] = [a, b].map(|tokens| tokens.filter_map(|token| token.split_once('=')));
    let parameters_a: BTreeMap<_, _> = parameters_a.collect();
    let matches_a = |(name, value)| parameters_a.get(name).is_none_or(|&other| other == value);
    settings_a.eq(settings_b) && parameters_b.into_iter().all(matches_a)
}

/// Returns the JSON files in `directory`, sorted by name.
fn list_entry_files(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths =
        directory.read_dir()?.map(|file| Ok(file?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    Ok(paths)
}

/// Returns the distinct entries in `directory`, oldest first, and an error for each file that is not an entry.
pub fn load_entries(directory: &Path) -> Result<(Vec<Entry>, Vec<Error>), Error> {
    let paths = list_entry_files(directory).map_err(|cause| Error::Read { path: directory.into(), cause })?;
    let (mut entries, mut errors) = (Vec::<Entry>::new(), Vec::new());
    for path in paths {
        read_json(&path).map_or_else(|error| errors.push(error), |entry| entries.push(entry));
    }
    // A git merge can hold one run under two names, if different releases recorded it.
    let mut ids = HashSet::new();
    entries.retain(|entry| ids.insert(entry.compute_id()));
    entries.sort_by_cached_key(|entry| (entry.time, entry.started.clone(), entry.commit.clone()));
    Ok((entries, errors))
}
