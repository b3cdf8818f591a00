//! `gate` and `calibrate`. Scripts that wrap this binary act as other builds.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::workers::{SMALL_SCENE, format_worker_command};
use crate::{BINARY_PATH, Sandbox, get_case_fields, read_tree};

/// The minimum launch count, and a margin that timing noise cannot exceed.
const GATE_OPTIONS: &str = "--seconds 0.01 --margin 1000";

#[test]
fn a_build_passes_a_gate_against_itself() {
    let arguments =
        format!("gate {SMALL_SCENE} --baseline '{BINARY_PATH}' --renderer raytrace,isometric {GATE_OPTIONS}");
    let verdicts = Sandbox::new().run_for_json(0, &arguments);
    assert_eq!(get_case_fields(&verdicts, "renderer"), ["raytrace"]);
    assert!(verdicts["cases"][0]["change"]["interval"].is_array());
}

#[test]
fn a_gate_fails_a_higher_image_error_and_a_failing_case() {
    let sandbox = Sandbox::new();
    let gate = format!(
        "gate {SMALL_SCENE} --baseline '{}' --set external.resolution=8 {GATE_OPTIONS}",
        format_worker_command("raytrace")
    );
    for (candidate, expected_verdict) in
        [(format_worker_command("dda"), "worse-picture"), ("false".into(), "broken")]
    {
        let arguments = format!("{gate} --with 'external={candidate}'");
        assert_eq!(get_case_fields(&sandbox.run_for_json(1, &arguments), "verdict"), [expected_verdict]);
    }
}

#[test]
fn a_renderer_in_only_one_build_is_reported_as_only_old_or_only_new() {
    let sandbox = Sandbox::new();
    // The baseline lists one renderer, `retired`, which is an alias of `raytrace`.
    let script = format!(
        r#"#!/bin/sh
while read -r request; do
  case $request in
    *'"list"'*) echo '{{"listed": {{"scenes": [], "ranked": ["retired"], "on_request": []}}}}' ;;
    *) {{ printf '%s\n' "$request"; cat; }} | {} ;;
  esac
done"#,
        format_worker_command("raytrace")
    );
    sandbox.write("old", &script);
    std::fs::set_permissions(sandbox.path("old"), PermissionsExt::from_mode(0o755)).unwrap();
    let verdicts = sandbox.run_for_json(2, &format!("gate {SMALL_SCENE} --baseline old {GATE_OPTIONS}"));
    let verdict_by_renderer: BTreeMap<_, _> = get_case_fields(&verdicts, "renderer")
        .into_iter()
        .zip(get_case_fields(&verdicts, "verdict"))
        .collect();
    assert_eq!((verdict_by_renderer["retired"], verdict_by_renderer["raytrace"]), ("only-old", "only-new"));
}

#[test]
fn calibrate_runs_each_slowdown_once_per_trial() {
    let trials = Sandbox::new()
        .run_for_json(0, &format!("calibrate {SMALL_SCENE} --trials 2 --slowdown 0,50 {GATE_OPTIONS}"));
    let slowdowns: Vec<_> = trials.as_array().unwrap().iter().map(|trial| &trial["slowdown"]).collect();
    assert_eq!(slowdowns, [0.0, 0.5, 0.0, 0.5]);
}

#[test]
#[ignore = "needs git"]
fn building_a_revision_does_not_modify_the_working_tree() {
    let sandbox = Sandbox::new();
    let run_git = |arguments: &str| {
        let arguments = format!("-C project -c user.name=test -c user.email=test@example.com {arguments}");
        let mut git = Command::new("git");
        git.args(arguments.split(' ')).current_dir(sandbox.path("")).env_clear();
        assert!(
            git.env("PATH", std::env::var_os("PATH").unwrap()).status().unwrap().success(),
            "{arguments}"
        );
    };
    let forwarding_source = format!(
        "use std::os::unix::process::CommandExt;
         fn main() {{ let _ = std::process::Command::new({BINARY_PATH:?}).arg(\"worker\").exec(); }}"
    );
    sandbox.write("project/Cargo.toml", "[package]\nname = 'renderbench'\nedition = '2024'\n[workspace]");
    sandbox.write("project/src/main.rs", &forwarding_source);
    ["init -q", "add .", "commit -qm good"].into_iter().for_each(run_git);
    sandbox.write("project/src/main.rs", "invalid Rust");
    run_git("commit -qam bad");
    sandbox.write("project/src/main.rs", "uncommitted edit");

    let expected_files = read_tree(&sandbox.path("project"));
    let run_gate = |revision: &str| {
        let mut command = sandbox.create_command(&format!(
            "gate ../{SMALL_SCENE} --renderer raytrace {GATE_OPTIONS} --baseline {revision}"
        ));
        // Git sets this variable in a hook, where it refers to the user's repository.
        command
            .current_dir(sandbox.path("project"))
            .env("GIT_INDEX_FILE", sandbox.path("project/.git/index"));
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    for (revision, expected_code, expected_text) in
        [("HEAD~1", 0, "% to "), ("HEAD", 2, "cannot build `HEAD`"), ("nothing", 2, "neither a file nor")]
    {
        let (code, output_text) = run_gate(revision);
        assert!(
            code == Some(expected_code) && output_text.contains(expected_text),
            "{revision}: {output_text}"
        );
    }
    assert!(
        read_tree(&sandbox.path("project")) == expected_files,
        "the working tree or its repository changed"
    );
}
