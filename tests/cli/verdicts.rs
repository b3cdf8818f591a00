//! `compare`, `gate` and `history` do not succeed without a result.

use crate::{SPHERE_SCENE, Sandbox, get_case_fields};

const RUN_OPTIONS: &str = "--renderer raytrace --size 32x18 --threads 1 --device cpu --frames 2";

#[test]
fn compare_exits_with_2_if_the_runs_have_no_common_case() {
    let sandbox = Sandbox::new();
    sandbox.write("unmatched.json", SPHERE_SCENE);
    sandbox.run_for_text(0, &format!("run sphere.json {RUN_OPTIONS} --out old"));
    sandbox.run_for_text(0, &format!("run unmatched.json {RUN_OPTIONS} --out new"));
    assert_eq!(
        get_case_fields(&sandbox.run_for_json(2, "compare old new"), "verdict"),
        ["only-new", "only-old"]
    );
    assert!(sandbox.run_for_text(2, "compare old new --strict").contains("error: no case could be judged"));

    sandbox.run_for_text(0, "report old new --out both");
    assert_eq!(
        get_case_fields(&sandbox.run_for_json(0, "compare old both"), "verdict"),
        ["unchanged", "only-new"]
    );
}

#[test]
fn an_unverified_run_is_incomparable_with_a_verified_run() {
    let sandbox = Sandbox::new();
    sandbox.run_for_text(0, &format!("run sphere.json {RUN_OPTIONS} --out verified"));
    sandbox.run_for_text(0, &format!("run sphere.json {RUN_OPTIONS} --no-verify --out unverified"));
    for (old, new) in [("verified", "unverified"), ("unverified", "verified")] {
        let verdicts = sandbox.run_for_json(2, &format!("compare {old} {new}"));
        assert_eq!(get_case_fields(&verdicts, "verdict"), ["incomparable"]);
        assert_eq!(verdicts["cases"][0]["notes"][0], format!("verification differs: {old}, then {new}"));
        sandbox.run_for_text(2, &format!("compare {old} {new} --strict"));
    }
    assert_eq!(
        get_case_fields(&sandbox.run_for_json(0, "compare unverified unverified"), "verdict"),
        ["unchanged"]
    );
}

#[cfg(unix)]
#[test]
fn a_gate_exits_with_2_if_the_baseline_renders_no_case() {
    let sandbox = Sandbox::new();
    sandbox.write("unsupported", r#"while read -r request; do echo '{"declined": "no such shape"}'; done"#);
    let raytrace = crate::workers::format_worker_command("raytrace");
    for (old, new, expected) in [
        ("sh unsupported", "sh unsupported", &[][..]),
        ("sh unsupported", &raytrace, &["only-new"]),
        ("false", &raytrace, &["incomparable"]),
    ] {
        let arguments = format!("gate sphere.json --size 32x18 --baseline '{old}' --with 'external={new}'");
        assert_eq!(get_case_fields(&sandbox.run_for_json(2, &arguments), "verdict"), expected, "{arguments}");
    }
}

#[test]
fn history_exits_with_2_without_a_timed_case_and_keeps_an_existing_gitignore() {
    let sandbox = Sandbox::new();
    let mut results: serde_json::Value = serde_json::from_str(include_str!("format-1/results.json")).unwrap();
    sandbox.write("ok/results.json", &results.to_string());
    results["cases"][0]["status"] = "failed".into();
    sandbox.write("failed/results.json", &results.to_string());
    sandbox.run_for_text(0, "history add failed --commit first");
    assert!(sandbox.run_for_text(2, "history").contains("has a case with status `ok`"));

    sandbox.run_for_text(0, "history add ok --commit second");
    let gitignore = "renderbench-history/charts/.gitignore";
    let show_history = || {
        sandbox.run_for_text(0, "history");
        sandbox.read_text(gitignore)
    };
    assert_eq!(show_history(), "*\n");
    sandbox.write(gitignore, "*.png\n");
    assert_eq!(show_history(), "*.png\n");
}
