//! Verification of every view, the region error, and pixels with several valid colours. Mocks are shell scripts.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::workers::format_worker_command;
use crate::{Sandbox, get_case_fields};

const DEFAULT_MAX_ERROR: f64 = 0.05;
const SHORTEST_GATE: &str = "--size 160x90 --seconds 0.01 --margin 1000";

/// A small sphere that crosses a floor in 8 seconds, so that the views are at the times 0 to 7.
const MOVING_SPHERE: &str = r#"{
  "camera": {"perspective": {"position": [0, 3, 6], "look_at": [0, 0, 0], "fov": 45}},
  "materials": {"red": {"color": [0.8, 0.2, 0.2]}},
  "objects": [
    {"shape": {"plane": {}}},
    {"shape": {"sphere": {"radius": 0.3}}, "material": "red",
     "position": {"linear": [[0, [-3, 0.3, 0]], [8, [3, 0.3, 0]]]}}
  ]
}"#;

/// A worker that renders black at 160×90. Its argument is its `ready` object.
const BLANK_WORKER: &str = r#"
while read -r request; do
  case $request in
    *'"prepare"'*) echo "{\"ready\": $1}" ;;
    *'"draw"'*) echo '{"drawn": {}}' ;;
    *) path=${request#*'"path":"'}; head -c 43200 /dev/zero > "${path%%\"*}"; echo '{"saved": {}}' ;;
  esac
done"#;
const BLANK_RENDERERS: &str =
    r#"--with 'exact=sh blank {}' --with "approximate=sh blank '{\"approximations\": [\"none\"]}'""#;

/// Returns a pipeline stage that applies the sed `expression` to each line without buffering.
fn create_line_filter(expression: &str) -> String {
    format!(r#"while read -r line; do printf '%s\n' "$line" | sed '{expression}'; done"#)
}

/// Writes the script `name`: a worker of `renderer` that renders time 0 for the times matching the regex `times`.
fn write_stale_worker(sandbox: &Sandbox, name: &str, renderer: &str, times: &str) {
    let filter = create_line_filter(&format!(r#"/"draw"/s/{times}\.0/0/g"#));
    sandbox.write(name, &format!("{filter} | {}", format_worker_command(renderer)));
}

fn get_scores(results: &Value, key: &str) -> Vec<f64> {
    results["cases"].as_array().unwrap().iter().map(|case| case["score"][key].as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_within_limit(results: &Value, expected: &[bool]) {
    let errors = get_scores(results, "region_flip");
    let actual: Vec<_> = errors.iter().map(|&error| error <= DEFAULT_MAX_ERROR).collect();
    assert_eq!(actual, expected, "region_flip is {errors:?}");
}

#[test]
fn a_case_is_scored_by_its_worst_view() {
    let sandbox = Sandbox::new();
    sandbox.write("moving.json", MOVING_SPHERE);
    write_stale_worker(&sandbox, "frozen", "raytrace", "[1-7]");
    write_stale_worker(&sandbox, "last", "raytrace", "7");
    write_stale_worker(&sandbox, "approximate", "raymarch", "4");
    let mocks = "--with 'frozen=sh frozen' --with 'last=sh last' --with 'approximate=sh approximate'";
    // At the second size, the later views are subsampled. The third run reads their seed from the cache.
    let [_, uncached, cached] = ["160x90", "643x361", "643x361"].map(|size| {
        let results = sandbox.run_for_json(
            1,
            &format!("run moving.json --size {size} --frames 1 --renderer raytrace {mocks}"),
        );
        assert_eq!(get_case_fields(&results, "status"), ["ok", "failed", "failed", "ok"]);
        assert!(get_case_fields(&results, "reason")[2].ends_with("at time 7"));
        assert_within_limit(&results, &[true, false, false, false]);
        get_scores(&results, "region_flip")
    });
    assert_eq!(uncached, cached);
}

#[test]
fn techniques_match_the_reference_while_geometry_moves() {
    let sandbox = Sandbox::new();
    sandbox.write("moving.json", MOVING_SPHERE);
    for samples in [1, 4] {
        let renderers = "reference,raster,raytrace,raymarch,fixed-step";
        let arguments =
            format!("run moving.json --size 160x90 --samples {samples} --frames 1 --renderer {renderers}");
        let results = sandbox.run_for_json(0, &arguments);
        assert_eq!(get_case_fields(&results, "status"), ["ok"; 5]);
        assert_within_limit(&results, &[true; 5]);
    }
}

#[test]
fn a_gate_fails_a_build_that_is_worse_only_in_a_later_view() {
    let sandbox = Sandbox::new();
    sandbox.write("moving.json", MOVING_SPHERE);
    write_stale_worker(&sandbox, "stale", "raytrace", "5");
    let baseline = format_worker_command("raytrace");
    let arguments =
        format!("gate moving.json {SHORTEST_GATE} --baseline '{baseline}' --with 'external=sh stale'");
    assert_eq!(get_case_fields(&sandbox.run_for_json(1, &arguments), "verdict"), ["worse-picture"]);
}

#[test]
fn a_baseline_without_the_sample_request_provides_the_reference() {
    let sandbox = Sandbox::new();
    sandbox.write("moving.json", MOVING_SPHERE);
    // The baseline rejects `sample`, and its `dda` is exact.
    let requests = create_line_filter(r#"s/"sample"/"unknown"/; s/"dda"/"raytrace"/"#);
    let replies = create_line_filter("s/samples_pixels/unknown/");
    sandbox.write("old", &format!("#!/bin/sh\n{requests} | {} | {replies}", format_worker_command("")));
    std::fs::set_permissions(sandbox.path("old"), PermissionsExt::from_mode(0o755)).unwrap();
    let arguments =
        format!("gate moving.json {SHORTEST_GATE} --baseline old --renderer dda --set dda.resolution=8");
    assert_eq!(get_case_fields(&sandbox.run_for_json(1, &arguments), "verdict"), ["worse-picture"]);
}

#[test]
fn either_coincident_surface_is_valid_and_black_is_not() {
    let sandbox = Sandbox::new();
    sandbox.write("blank", BLANK_WORKER);
    let write_planes = |name: &str, materials: &[&str]| {
        let scene = json!({
            "camera": {"perspective": {"position": [0, 5, 1], "look_at": [0, 0, 0]}},
            "materials": {
                "red": {"color": [0.8, 0.2, 0.2]}, "green": {"color": [0.2, 0.8, 0.2]}, "grey": {"color": [0.2, 0.2, 0.2]},
            },
            "objects": Value::from_iter(materials.iter().map(|material| json!({"shape": {"plane": {}}, "material": material}))),
        });
        sandbox.write(&format!("{name}.json"), &scene.to_string());
    };
    write_planes("planes", &["red", "green"]);
    let mut mocks = BLANK_RENDERERS.to_owned();
    for color in ["red", "green", "grey"] {
        write_planes(color, &[color]);
        let filter = create_line_filter(&format!("s/planes.json/{color}.json/"));
        sandbox.write(color, &format!("{filter} | {}", format_worker_command("raytrace")));
        mocks += &format!(" --with '{color}=sh {color}'");
    }
    for samples in [1, 4] {
        let arguments = format!(
            "run planes.json --size 160x90 --samples {samples} --frames 1 --renderer raytrace {mocks}"
        );
        let results = sandbox.run_for_json(1, &arguments);
        assert_eq!(get_case_fields(&results, "status"), ["ok", "failed", "ok", "ok", "ok", "failed"]);
        assert_within_limit(&results, &[true, false, false, true, true, false]);
    }
}

#[test]
fn chains_of_mirrors_and_glass_do_not_mask_a_blank_image() {
    let sandbox = Sandbox::new();
    sandbox.write("blank", BLANK_WORKER);
    for scene in ["sphereflake", "glass"] {
        let arguments = format!("run {scene} --size 160x90 --frames 1 --renderer raytrace {BLANK_RENDERERS}");
        let results = sandbox.run_for_json(1, &arguments);
        assert_eq!(get_case_fields(&results, "status"), ["ok", "failed", "ok"]);
        assert_within_limit(&results, &[true, false, false]);
    }
}

#[test]
fn coarse_voxels_on_a_large_floor_exceed_the_error_limit() {
    let sandbox = Sandbox::new();
    let scene = json!({
        "camera": {"perspective": {"position": [0, 2, 6], "look_at": [0, 1, 0]}},
        "objects": [
            {"shape": {"sphere": {"radius": 1}}, "position": [-1, 1, 0]},
            {"shape": {"box": {"size": [1, 1, 1]}}, "position": [1, 0.5, 0]},
            {"shape": {"sphere": {"radius": 1000}}, "position": [0, -1000, 0]},
        ],
    });
    sandbox.write("scene.json", &scene.to_string());
    let results = sandbox.run_for_json(
        0,
        "run scene.json --size 160x90 --frames 1 --renderer raytrace,dda --set dda.resolution=32",
    );
    assert_eq!(get_case_fields(&results, "status"), ["ok"; 2]);
    assert_within_limit(&results, &[true, false]);
}
