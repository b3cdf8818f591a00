//! End-to-end tests of the command line. Each runs the binary in a temporary directory at a small image size.

mod commands;
mod debug_views;
#[cfg(unix)]
mod gate;
mod gpu;
mod manual;
mod output_directories;
mod output_files;
#[cfg(unix)]
mod parent_death;
mod run;
mod standard_output;
mod stored_files;
mod study;
mod verdicts;
#[cfg(unix)]
mod verification;
#[cfg(target_os = "linux")]
mod viewer;
#[cfg(unix)]
mod workers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

const BINARY_PATH: &str = env!("CARGO_BIN_EXE_renderbench");
const SPHERE_SCENE: &str = r#"{
  "camera": {"perspective": {"position": [0, 0, 4], "look_at": [0, 0, 0], "fov": 45}},
  "objects": [{"shape": {"sphere": {"radius": 1}}}]
}"#;
const TETRAHEDRON_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

/// A temporary working and home directory that contains `sphere.json` and `tetra.obj`.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("sphere.json", SPHERE_SCENE);
        sandbox.write("tetra.obj", TETRAHEDRON_OBJ);
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        renderbench::store::write_atomically(&self.path(name), text.as_bytes()).unwrap();
    }

    fn read_text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn read_image(&self, name: &str) -> image::RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    /// Returns an invocation of the binary. `arguments` uses shell quoting.
    fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY_PATH);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command.env("HOME", self.0.path()).env("XDG_CACHE_HOME", self.path("cache"));
        // Hides the machine's GPU adapters unless the test requests one.
        if !arguments.contains("--device gpu") {
            command.env("WGPU_BACKEND", "noop");
        }
        command
    }

    /// Runs the binary and asserts its exit code.
    #[track_caller]
    fn run_command(&self, expected_code: i32, arguments: &str) -> Output {
        let output = self.create_command(arguments).output().unwrap();
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert_eq!(output.status.code(), Some(expected_code), "{arguments}\n{stdout}{stderr}");
        output
    }

    /// Runs the binary, asserts its exit code, and returns stdout followed by stderr.
    #[track_caller]
    fn run_for_text(&self, expected_code: i32, arguments: &str) -> String {
        let Output { stdout, stderr, .. } = self.run_command(expected_code, arguments);
        String::from_utf8([stdout, stderr].concat()).unwrap()
    }

    /// Runs the binary with `--json`, asserts its exit code, and parses stdout.
    #[track_caller]
    fn run_for_json(&self, expected_code: i32, arguments: &str) -> Value {
        serde_json::from_slice(&self.run_command(expected_code, &format!("{arguments} --json")).stdout)
            .unwrap()
    }
}

/// Returns the string at `key` in each case, or "" where there is none.
fn get_case_fields<'a>(results: &'a Value, key: &str) -> Vec<&'a str> {
    results["cases"].as_array().unwrap().iter().map(|case| case[key].as_str().unwrap_or("")).collect()
}

/// Returns the content of every file under `root`, by its relative path.
fn read_tree(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut pending = vec![root.to_owned()];
    let mut files = BTreeMap::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            files.insert(path.strip_prefix(root).unwrap().to_owned(), std::fs::read(&path).unwrap());
        }
    }
    files
}
