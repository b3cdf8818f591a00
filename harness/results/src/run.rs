//! The stored run: its cases, machine and build.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::case::Case;
use crate::error_limit::{DEFAULT_MAX_ERROR, ErrorLimit};
use crate::files::{Error, read_json, write_json};

/// The name of the results file in a run's directory.
pub const RESULTS_FILE: &str = "results.json";

/// The content of a `results.json`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Run {
    /// The start time in UTC, such as `2027-01-31T09:30:00Z`.
    #[serde(default)]
    pub started: String,
    /// The machine that ran the benchmark.
    pub machine: Machine,
    /// The build that was measured.
    #[serde(default)]
    pub build: Build,
    /// Whether images were compared with the reference images.
    #[serde(default)]
    pub verified: bool,
    /// The largest [`Case::error`] that is ranked.
    #[serde(default = "get_default_max_error")]
    pub max_error: f64,
    /// Present if the run is one shard of a suite.
    pub shard: Option<Shard>,
    /// One sentence for each warning, such as an interruption or a missing texture.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The cases. Those of one scene are contiguous.
    pub cases: Vec<Case>,
}

impl Run {
    /// Reads the results file `path`, or the one in the directory `path`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read_json(&Self::resolve_path(path))
    }

    /// Returns `path` if it is a file, or the path of the results file in it if it is a directory.
    pub fn resolve_path(path: &Path) -> PathBuf {
        if path.is_dir() { path.join(RESULTS_FILE) } else { path.to_owned() }
    }

    /// Writes the results file in `directory`.
    pub fn write(&self, directory: &Path) -> Result<(), Error> {
        write_json(&directory.join(RESULTS_FILE), self)
    }

    /// The limit that decides which of its cases are ranked. An unverified run ranks by speed alone.
    pub fn error_limit(&self) -> ErrorLimit {
        ErrorLimit { max_error: self.max_error, requires_score: self.verified }
    }

    /// Returns 1 plus the number of faster ranked cases with the scene and device of `case`, or `None` if `case`
    /// is not ranked. Cases of equal speed have the same rank.
    pub fn compute_rank(&self, case: &Case) -> Option<usize> {
        let limit = self.error_limit();
        let fps = case.timed_fps();
        let group =
            self.cases.iter().filter(|other| other.scene == case.scene && other.device == case.device);
        limit
            .admits(case)
            .then(|| 1 + group.filter(|other| limit.admits(other) && other.timed_fps() > fps).count())
    }

    /// Each scene's name and cases: the ranked cases by descending speed, then the others likewise.
    pub fn list_rankings(&self) -> Vec<(&str, Vec<&Case>)> {
        let scenes = self.cases.chunk_by(|a, b| a.scene == b.scene);
        scenes.map(|cases| (cases[0].scene.as_str(), sort_by_rank(cases, self.error_limit()))).collect()
    }
}

fn sort_by_rank(cases: &[Case], limit: ErrorLimit) -> Vec<&Case> {
    let mut sorted: Vec<_> = cases.iter().collect();
    sorted.sort_by(|a, b| b.timed_fps().unwrap_or(0.0).total_cmp(&a.timed_fps().unwrap_or(0.0)));
    sorted.sort_by_key(|case| !limit.admits(case));
    sorted
}

fn get_default_max_error() -> f64 {
    DEFAULT_MAX_ERROR
}

impl Default for Run {
    fn default() -> Self {
        let (started, machine, build, verified, shard, warnings, cases) = Default::default();
        Self { started, machine, build, verified, max_error: DEFAULT_MAX_ERROR, shard, warnings, cases }
    }
}

/// Adds `rank` to each case. It is computed here and ignored on reading, so it cannot become stale.
impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct RankedCase<'a> {
            rank: Option<usize>,
            #[serde(flatten)]
            case: &'a Case,
        }
        let Self { started, machine, build, verified, max_error, shard, warnings, cases } = self;
        let cases: Vec<_> =
            cases.iter().map(|case| RankedCase { rank: self.compute_rank(case), case }).collect();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("started", started)?;
        map.serialize_entry("machine", machine)?;
        map.serialize_entry("build", build)?;
        map.serialize_entry("verified", verified)?;
        map.serialize_entry("max_error", max_error)?;
        if let Some(shard) = shard {
            map.serialize_entry("shard", shard)?;
        }
        map.serialize_entry("warnings", warnings)?;
        map.serialize_entry("cases", &cases)?;
        map.end()
    }
}

/// A machine configuration. It has no host name, so identical CI runners compare as equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// The CPU model name.
    pub cpu: String,
    /// The number of available hardware threads; 0 for a merge of runs from several machines.
    pub cores: usize,
    /// The installed memory.
    pub memory_bytes: u64,
    /// Such as `linux`.
    pub os: String,
    /// Such as `x86_64`.
    pub arch: String,
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cpu, cores, memory_bytes, os, arch } = self;
        if *cores == 0 {
            return f.write_str(cpu);
        }
        let gib = *memory_bytes as f64 / f64::from(1 << 30);
        write!(f, "{cpu}, {cores} {}, {gib:.0} GiB, {os} {arch}", if *cores == 1 { "core" } else { "cores" })
    }
}

/// The identity of a renderbench binary.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Build {
    /// The package's version.
    pub version: String,
    /// The source commit, if the binary was built in a Git repository.
    pub commit: Option<String>,
    /// The compiler's version.
    pub compiler: String,
    /// Cargo's profile: `release` or `debug`.
    pub profile: String,
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commit = self.commit.as_ref().map(|commit| format!(" at {commit:.10}")).unwrap_or_default();
        write!(f, "renderbench {}{commit}, {}, {}", self.version, self.profile, self.compiler)
    }
}

/// One of the partitions of a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// The 1-based index.
    pub index: usize,
    /// The total number of shards.
    pub count: usize,
}

impl Shard {
    /// The maximum of `count`.
    pub const MAX_COUNT: usize = 10_000;
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{Device, Score, Status, Timings};

    fn create_case(renderer: &str, status: Status, frame_ns: &[u64]) -> Case {
        let mut timings = Timings::default();
        timings.add_round(frame_ns);
        Case { scene: "knot".into(), renderer: renderer.into(), status, timings, ..Case::default() }
    }

    #[test]
    fn a_run_round_trips_and_stored_summaries_are_ignored() {
        let directory = tempfile::tempdir().unwrap();
        let run =
            Run { cases: vec![create_case("dda", Status::Ok, &[1_000_000, 4_000_000])], ..Run::default() };
        run.write(directory.path()).unwrap();
        let file = directory.path().join(RESULTS_FILE);
        let text = std::fs::read_to_string(&file).unwrap();
        assert!(text.contains(r#""format": 1"#) && text.contains(r#""fps": 400.0"#), "{text}");
        std::fs::write(&file, text.replace(r#""fps": 400.0"#, r#""fps": 9.0"#)).unwrap();
        assert_eq!(Run::read(directory.path()).unwrap(), run);
    }

    fn create_scored_case(frame_ns: u64, flip: f64, region_flip: Option<f64>) -> Case {
        Case {
            score: Some(Score { flip, region_flip, ..Score::default() }),
            ..create_case("a", Status::Ok, &[frame_ns])
        }
    }

    fn get_stored_ranks(run: &Run) -> Value {
        let cases = json!(run)["cases"].take();
        cases.as_array().unwrap().iter().map(|case| case.get("rank").unwrap().clone()).collect()
    }

    #[test]
    fn ranks_count_only_cases_within_the_limit_on_one_scene_and_device() {
        let cases = vec![
            create_scored_case(1, 0.01, Some(0.3)),
            create_scored_case(2, 0.06, None),
            create_scored_case(9, 0.0, Some(0.0)),
            create_scored_case(5, 0.01, Some(0.05)),
            create_scored_case(5, 0.04, None),
            Case { status: Status::Failed, ..create_scored_case(1, 0.0, None) },
            Case { device: Device::Gpu, ..create_scored_case(20, 0.0, None) },
            Case { scene: "maze".into(), ..create_scored_case(30, 0.0, None) },
        ];
        let run = Run { verified: true, cases, ..Run::default() };
        assert_eq!(get_stored_ranks(&run), json!([null, null, 3, 1, 1, null, 1, 1]));
        assert_eq!(run.list_rankings()[0].1[0], &run.cases[3]);
        assert_eq!(get_stored_ranks(&Run { max_error: 0.1, ..run }), json!([null, 1, 4, 2, 2, null, 1, 1]));
    }

    #[test]
    fn a_case_without_a_score_is_ranked_only_in_an_unverified_run() {
        let run = Run { cases: vec![create_case("a", Status::Ok, &[1])], ..Run::default() };
        assert_eq!(get_stored_ranks(&run), json!([1]));
        assert_eq!(get_stored_ranks(&Run { verified: true, ..run }), json!([null]));
    }

    #[test]
    fn ranks_are_recomputed_from_the_frames_and_the_stored_or_default_limit() {
        let cases = vec![create_scored_case(1, 0.1, None), create_scored_case(2, 0.0, None)];
        let mut stored = json!(Run { verified: true, max_error: 0.2, cases, ..Run::default() });
        let read_ranks = |stored: &Value| get_stored_ranks(&Run::deserialize(stored).unwrap());
        stored["cases"][0]["frame_ns"] = json!([3]);
        assert_eq!(read_ranks(&stored), json!([2, 1]));
        stored.as_object_mut().unwrap().remove("max_error");
        assert_eq!(read_ranks(&stored), json!([null, 1]));
    }

    #[test]
    fn a_failed_case_is_listed_last_regardless_of_speed() {
        let cases = [("a", Status::Failed, 1), ("b", Status::Ok, 9), ("c", Status::Ok, 5)];
        let run = Run {
            cases: cases.map(|(name, status, ns)| create_case(name, status, &[ns])).into(),
            ..Run::default()
        };
        let names: Vec<_> = run.list_rankings()[0].1.iter().map(|case| &case.renderer).collect();
        assert_eq!(names, ["c", "b", "a"]);
    }
}
