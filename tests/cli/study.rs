//! `sweep` and `claims`, and their HTML reports.

use serde_json::Value;

use crate::Sandbox;

/// Returns the value at the JSON `pointer` in each trial as text, or "" where it is missing.
fn get_trial_fields(study: &Value, pointer: &str) -> Vec<String> {
    let to_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    study["trials"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).map(to_text).unwrap_or_default())
        .collect()
}

/// Runs a sweep with a time budget that fits every trial, even in a debug build under load.
fn run_sweep(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run_for_json(0, &format!("sweep {arguments} --size 32x18 --budget 600 --out out"))
}

#[test]
fn every_sweep_axis_is_applied_by_the_worker() {
    let axes = [
        ("resolution sphere.json --values 16x9,8x4", "/case/settings/width", ["8", "16"]),
        ("complexity shapes --values 0.1,1", "/content/primitives", ["4", "22"]),
        ("threads sphere.json --values 1,3", "/case/settings/threads", ["1", "3"]),
        (
            "effects sphere.json --values none,shadows+occlusion",
            "/case/settings/effects",
            ["none", "shadows,occlusion"],
        ),
        ("raytrace.rays sphere.json --values 2,8", "/case/settings/knobs/rays", ["2.0", "8.0"]),
        ("raytrace.packets sphere.json", "/case/settings/knobs/packets", ["1.0", "0.0"]),
    ];
    std::thread::scope(|scope| {
        for (arguments, pointer, expected) in axes {
            scope.spawn(move || {
                let study = run_sweep(&Sandbox::new(), &format!("{arguments} --renderer raytrace"));
                assert_eq!(get_trial_fields(&study, pointer), expected, "{arguments}");
                assert_eq!(get_trial_fields(&study, "/case/launches"), ["10"; 2], "{arguments}");
                for flip in get_trial_fields(&study, "/case/score/flip") {
                    assert!(
                        flip.parse().is_ok_and(|flip: f64| (0.0..=1.0).contains(&flip)),
                        "{arguments}: FLIP is {flip:?}"
                    );
                }
            });
        }
    });
}

#[test]
fn a_simd_sweep_covers_every_available_level() {
    let levels: Vec<_> = renderbench::core::Simd::available().iter().map(|level| level.name()).collect();
    assert_eq!(
        get_trial_fields(&run_sweep(&Sandbox::new(), "simd sphere.json --renderer raytrace"), "/case/simd"),
        levels
    );
}

#[test]
fn a_parameter_without_effect_gets_one_trial_and_report_regenerates_the_files() {
    let sandbox = Sandbox::new();
    let study = run_sweep(&sandbox, "quality sphere.json --renderer raytrace --max-error 0.05");
    assert_eq!(get_trial_fields(&study, "/knob"), ["", "rays", "resolution"]);
    assert!(study["findings"][0]["answer"].as_str().unwrap().starts_with("raytrace, the only"), "{study}");
    let files = ["index.html", "charts/equal-quality.png", "charts/speed-against-error.svg"];
    let read_and_remove = |file| {
        let path = sandbox.path("out").join(file);
        (std::fs::read(&path).unwrap(), std::fs::remove_file(path).unwrap()).0
    };
    let expected_contents = files.map(read_and_remove);
    for path in ["out", "out/study.json"] {
        sandbox.run_for_text(0, &format!("report {path}"));
        assert!(files.map(read_and_remove) == expected_contents, "{path}");
    }
    assert!(sandbox.run_for_text(2, "report out out").contains("only runs can be merged"));
}

#[test]
fn trials_beyond_the_time_budget_are_skipped_and_reported() {
    let output_text = Sandbox::new()
        .run_for_text(0, "sweep resolution sphere.json --renderer raster,dda --budget 0.000001");
    assert!(output_text.contains("raster and dda did not fit in the time budget."), "{output_text}");
}

#[test]
fn the_default_sweep_axis_depends_on_the_scene_and_options() {
    for (arguments, axis) in
        [("maze", "complexity"), ("tetra.obj", "resolution"), ("tetra.obj --max-error 0.1", "quality")]
    {
        let study = Sandbox::new().run_for_json(0, &format!("sweep {arguments} --budget 0.000001"));
        assert_eq!(study["question"]["sweep"]["axis"], axis);
    }
}

#[test]
fn an_invalid_sweep_is_rejected_with_the_cause() {
    let invalid_sweeps = [
        ("colour", "expected resolution, complexity"),
        ("raymarch.treshold", "did you mean `threshold`?"),
        ("raytrace.rays --values 1,2.5", "must be an integer"),
        ("resolution --values 8x8,8x8", "two values or more"),
        ("resolution --values 8x8,99999x9", "too large"),
        ("resolution --size 9000x9", "too large"),
        ("complexity --values 1,500", "from 0.01 to 100"),
        ("complexity tetra.obj", "only a built-in scene"),
        ("threads --max-error 2", "from 0 to 1"),
        ("quality --no-verify", "--no-verify leaves no error"),
        ("accelerations --renderer reference", "none of these renderers"),
    ];
    let sandbox = Sandbox::new();
    for (arguments, expected_message) in invalid_sweeps {
        let output_text = sandbox.run_for_text(2, &format!("sweep {arguments}"));
        assert!(output_text.contains(expected_message), "{arguments}: {output_text}");
    }
    assert!(!sandbox.path("renderbench-runs").exists());
}

#[test]
fn a_claim_reports_a_ratio_from_its_trials() {
    let study = Sandbox::new().run_for_json(0, "claims soft-light --size 32x18 --budget 600 --max-error 0.5");
    assert_eq!(study["question"]["claims"][0]["max_error"], 0.5);
    assert_eq!(
        get_trial_fields(&study, "/case/settings/effects"),
        ["soft-shadows", "shadows", "occlusion", "none"]
    );
    let answer = study["findings"][1]["answer"].as_str().unwrap();
    assert!(
        answer.contains("with the effect to that without it is ") && answer.ends_with("at most 1.25×."),
        "{answer}"
    );
}

#[test]
fn no_claim_has_a_verdict_before_it_is_measured() {
    let study = Sandbox::new().run_for_json(0, "claims --budget 0.000001");
    let findings = study["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 11);
    assert!(
        findings.iter().all(|item| item["answer"].as_str().unwrap().starts_with("Not tested")),
        "{findings:?}"
    );
}

#[test]
fn a_format_1_study_stays_readable() {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", include_str!("format-1/study.json"));
    sandbox.run_for_text(0, "report old.json --out page");
    let page = sandbox.read_text("page/index.html");
    assert!(page.contains("frame time scales with pixels to the power"));
}

#[test]
#[cfg(target_os = "linux")]
fn open_passes_the_report_to_xdg_open_or_warns() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    sandbox.write("run/results.json", include_str!("format-1/results.json"));
    let run_report =
        || sandbox.create_command("report run --open").env("PATH", sandbox.path("bin")).output().unwrap();
    let without_opener = run_report();
    assert!(
        without_opener.status.success()
            && String::from_utf8_lossy(&without_opener.stderr).contains("cannot open the page")
    );

    sandbox.write("bin/xdg-open", "#!/bin/sh\necho \"$1\" > opened\n");
    std::fs::set_permissions(sandbox.path("bin/xdg-open"), PermissionsExt::from_mode(0o755)).unwrap();
    assert!(run_report().status.success());
    // renderbench does not wait for `xdg-open`, so poll for its output.
    let opened = (0..600).find_map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        std::fs::read_to_string(sandbox.path("opened")).ok().filter(|text| text.ends_with('\n'))
    });
    assert!(opened.unwrap().ends_with("/run/index.html\n"));
}
