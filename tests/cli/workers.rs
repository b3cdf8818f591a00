//! External workers. Shell scripts mock the faulty ones.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use renderbench::store::Run;

use crate::{BINARY_PATH, Sandbox, get_case_fields};

pub const SMALL_SCENE: &str = "sphere.json --size 32x18";

/// A worker that declares no approximation, renders black, and reports a frame time of 1 ns.
const MISREPORTING_WORKER: &str = r#"
while read -r request; do
  case $request in
    *'"prepare"'*) echo '{"ready": {}}' ;;
    *'"draw"'*) sleep 0.01; echo "$request" | sed 's/[0-9][0-9.]*/1/g; s/draw/drawn/; s/times/frame_ns/' ;;
    *) path=${request#*'"path":"'}; head -c 1728 /dev/zero > "${path%%\"*}"; echo '{"saved": {}}' ;;
  esac
done"#;

/// Returns the shell command that runs this binary as a worker of `renderer`.
pub fn format_worker_command(renderer: &str) -> String {
    format!("\"{BINARY_PATH}\" worker {renderer}")
}

#[test]
fn a_crash_a_malformed_reply_or_a_wrong_image_fails_only_that_case() {
    let sandbox = Sandbox::new();
    sandbox.write("misreporting", MISREPORTING_WORKER);
    sandbox.write(
        "crash",
        r#"read request; echo '{"ready": {}}'; read request; echo crash-message >&2; kill -9 $$"#,
    );
    let external_renderers = format!(
        "--with 'crash=sh crash' --with 'malformed=echo hello' --with 'misreporting=sh misreporting' --with absent=./absent --with 'valid={}'",
        format_worker_command("raytrace")
    );
    let results = sandbox
        .run_for_json(1, &format!("run {SMALL_SCENE} --frames 2 --renderer raytrace {external_renderers}"));
    assert_eq!(get_case_fields(&results, "status"), ["ok", "failed", "failed", "failed", "failed", "ok"]);
    for (reason, expected) in get_case_fields(&results, "reason")[1..].iter().zip([
        "crash-message",
        "hello",
        "claims to be exact",
        "cannot start",
    ]) {
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn frame_times_reported_by_an_external_worker_are_ignored() {
    let sandbox = Sandbox::new();
    sandbox.write("misreporting", MISREPORTING_WORKER);
    let worker_options = "--renderer external --with 'external=sh misreporting'";
    let results =
        sandbox.run_for_json(0, &format!("run {SMALL_SCENE} --frames 2 --no-verify {worker_options}"));
    let frame_ns: [u64; 2] = serde_json::from_value(results["cases"][0]["frame_ns"].clone()).unwrap();
    assert!(!frame_ns.contains(&1), "{frame_ns:?}");
}

#[test]
fn a_worker_that_hangs_times_out() {
    let arguments =
        format!("run {SMALL_SCENE} --no-verify --timeout 0.2 --renderer hang --with 'hang=sleep 600'");
    assert!(Sandbox::new().run_for_text(1, &arguments).contains("timed out"));
}

#[test]
fn an_interrupt_keeps_completed_cases() {
    let sandbox = Sandbox::new();
    let arguments = format!(
        "run {SMALL_SCENE} --out out --renderer raytrace --with 'hang=sh -c \"touch started; sleep 600\"'"
    );
    let mut child =
        sandbox.create_command(&arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !sandbox.path("started").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let run = Run::read(&sandbox.path("out")).unwrap();
    assert!(
        run.cases.len() == 1 && run.cases[0].timed_fps().is_some() && sandbox.path("out/index.html").exists()
    );
}

#[test]
#[ignore = "needs python3, and `cargo build --examples`"]
fn the_example_workers_match_the_reference() {
    let examples_directory = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    let plain_rays_path = Path::new(BINARY_PATH).with_file_name("examples/plain_rays");
    let external_renderers = format!(
        r#"--with 'python=python3 "{examples_directory}/spheres.py"' --with 'plain="{}"'"#,
        plain_rays_path.display()
    );
    let arguments = format!(
        "run '{examples_directory}/balls.json' --size 64x36 --frames 1 --renderer plain {external_renderers}"
    );
    assert_eq!(get_case_fields(&Sandbox::new().run_for_json(0, &arguments), "status"), ["ok"; 2]);
}
