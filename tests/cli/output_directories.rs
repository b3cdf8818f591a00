//! Files in an output directory replace only files that renderbench wrote, and only when the run is complete.

use std::collections::BTreeMap;
use std::fs;

use crate::{Sandbox, read_tree};

const RUN: &str = "run sphere.json --renderer raytrace --size 32x18 --frames 1";
const SWEEP: &str = "sweep threads sphere.json --renderer raytrace --size 16x9 --values 1,2 --budget 0.1";
const USER_TEXT: &str = "<h1>My site</h1>";

/// Asserts that the command fails with `message`, and that nothing under `directory` is added or changed.
#[track_caller]
fn assert_rejected(sandbox: &Sandbox, arguments: &str, directory: &str, message: &str) {
    let expected = read_tree(&sandbox.path(directory));
    let output_text = sandbox.run_for_text(2, arguments);
    assert!(output_text.contains(message), "{arguments}: {output_text}");
    assert!(
        read_tree(&sandbox.path(directory)) == expected,
        "{arguments} changed {directory}: {output_text}"
    );
}

/// A late rejection would leave the measurements in the directory, so this also shows that nothing was measured.
#[test]
fn a_user_file_under_any_output_name_is_rejected_before_measuring() {
    let quality_sweep = "sweep quality sphere.json --renderer fixed-step --size 16x9 --budget 0.1";
    let run = format!("{RUN} knot --complexity 0.1 --renderer raster");
    for command in [&run, SWEEP, quality_sweep, "claims --size 16x9 --budget 0.1"] {
        let sandbox = Sandbox::new();
        sandbox.run_for_text(0, &format!("{command} --out first"));
        let names = read_tree(&sandbox.path("first")).into_keys();
        assert!(names.len() >= 2);
        for (index, name) in names.enumerate() {
            sandbox.write(&format!("{index}/{}", name.display()), USER_TEXT);
            let arguments = format!("{command} --out {index}");
            assert_rejected(&sandbox, &arguments, &index.to_string(), "was not written by renderbench");
        }
        sandbox.run_for_text(0, &format!("{command} --out first"));
    }
}

#[test]
fn valid_json_svg_and_png_user_files_are_rejected() {
    let files: [(&str, &[u8]); 3] = [
        ("results.json", br#"{"format": 1, "cases": []}"#),
        ("charts/fps-sphere.svg", br#"<svg width="1" height="1" xmlns="http://www.w3.org/2000/svg"/>"#),
        ("pictures/sphere/raytrace.png", include_bytes!("../cases/shapes.png")),
    ];
    for (name, content) in files {
        let sandbox = Sandbox::new();
        renderbench::store::write_atomically(&sandbox.path("out").join(name), content).unwrap();
        assert_rejected(&sandbox, &format!("{RUN} --out out"), "out", "was not written by renderbench");
    }
}

#[test]
fn a_rerun_replaces_the_earlier_run_and_keeps_unrelated_files() {
    let sandbox = Sandbox::new();
    sandbox.write("out/results.json", include_str!("format-1/results.json"));
    let unrelated = ["out/notes.txt", "out/charts/sales.svg", "out/pictures/user/photo.png"];
    unrelated.iter().for_each(|name| sandbox.write(name, USER_TEXT));
    sandbox.run_for_text(0, &format!("{RUN} --out out"));
    let previous_files = read_tree(&sandbox.path("out"));
    sandbox.run_for_text(0, &format!("{} --out out", RUN.replace("32x18", "4x2")));
    assert!(read_tree(&sandbox.path("out")).keys().eq(previous_files.keys()));
    assert_eq!(image::image_dimensions(sandbox.path("out/pictures/sphere/raytrace.png")).unwrap(), (4, 2));
    sandbox.run_for_text(0, &format!("{RUN} --out out"));
    assert!(unrelated.iter().all(|name| sandbox.read_text(name) == USER_TEXT));
}

#[test]
fn an_image_of_an_earlier_run_is_not_replaced_while_it_is_an_input() {
    let sandbox = Sandbox::new();
    sandbox.run_for_text(0, &format!("{RUN} --out out"));
    sandbox.write(
        "sphere.json",
        r#"{"objects": [{"shape": {"file": {"path": "out/pictures/sphere/raytrace.png"}}}]}"#,
    );
    assert_rejected(&sandbox, &format!("{RUN} --out out"), "out", "would replace the input");
}

#[test]
fn report_and_history_replace_neither_inputs_nor_user_files() {
    let sandbox = Sandbox::new();
    sandbox.run_for_text(0, &format!("{RUN} --out run"));
    assert_rejected(&sandbox, "report run run --out run/../run", "run", "would replace the input");
    sandbox.run_for_text(0, "history add run --commit abc --dir history");
    sandbox.run_for_text(0, "history --dir history");
    let chart = read_tree(&sandbox.path("history/charts")).into_keys().next_back().unwrap();
    fs::write(sandbox.path("history/charts").join(chart), USER_TEXT).unwrap();
    assert_rejected(&sandbox, "history --dir history", "history", "was not written by renderbench");
    sandbox.run_for_text(0, &format!("{SWEEP} --out sweep"));
    for directory in ["run", "sweep", "merged"] {
        sandbox.write(&format!("{directory}/index.html"), USER_TEXT);
    }
    for (arguments, directory) in [("run", "run"), ("sweep", "sweep"), ("run run --out merged", "merged")] {
        assert_rejected(&sandbox, &format!("report {arguments}"), directory, "index.html exists");
    }
}

#[cfg(unix)]
#[test]
fn a_rerun_keeps_symbolic_links_in_the_output_directory() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("out")).unwrap();
    std::os::unix::fs::symlink("../published.html", sandbox.path("out/index.html")).unwrap();
    for _ in 0..2 {
        sandbox.run_for_text(0, &format!("{RUN} --out out"));
        assert!(sandbox.path("out/index.html").is_symlink() && sandbox.path("published.html").is_file());
    }
}

#[cfg(unix)]
#[test]
fn an_earlier_run_survives_an_interrupted_or_killed_rerun() {
    // The worker signals its parent at the second scene, after the first scene's images and results are written.
    let worker = r#"read -r request
        case $request in *second*) kill -s "$1" $PPID; exec sleep 120 ;; esac
        echo '{"declined": "test"}'"#;
    for (signal, expected_status) in [("INT", Some(130)), ("KILL", None)] {
        let sandbox = Sandbox::new();
        sandbox.write("worker.sh", worker);
        sandbox.write("second.json", crate::SPHERE_SCENE);
        sandbox.run_for_text(0, &format!("{RUN} --out out"));
        let previous_files = read_tree(&sandbox.path("out"));

        let rerun = format!(
            "{} second.json --out out --with 'signal=sh worker.sh {signal}'",
            RUN.replace("32x18", "16x9")
        );
        let output = sandbox.create_command(&rerun).env("TMPDIR", sandbox.path("")).output().unwrap();
        assert_eq!(output.status.code(), expected_status, "{output:?}");
        let (kept_files, partial_files): (BTreeMap<_, _>, BTreeMap<_, _>) = read_tree(&sandbox.path("out"))
            .into_iter()
            .partition(|(path, _)| previous_files.contains_key(path));
        assert!(kept_files == previous_files, "SIG{signal} changed the earlier run");
        assert!(partial_files.keys().all(|path| path.to_string_lossy().starts_with("unfinished-")));
        assert!(partial_files.keys().any(|path| path.ends_with("results.json")));
    }
}
