//! Third-party files, checked against statistics from independent tools and from Eric Haines's Standard Procedural
//! Databases (SPD).

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const COUNT_KEYS: [&str; 5] = ["triangles", "voxels", "tiles", "samples", "primitives"];

fn get_corpus_path(name: &str) -> PathBuf {
    Path::new(
        &std::env::var_os("RENDERBENCH_CORPUS").expect("RENDERBENCH_CORPUS must be the corpus directory"),
    )
    .join(name)
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Runs `command` on `scene`, asserts success, and returns stdout.
fn run_renderbench(command: &str, scene: &Path, options: &[&str]) -> Vec<u8> {
    let output = Command::new(env!("CARGO_BIN_EXE_renderbench"))
        .arg(command)
        .arg(scene)
        .args(options)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}: {}", scene.display(), String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn parse_bounds(bounds: &Value) -> [Vec<f64>; 2] {
    ["min", "max"].map(|corner| serde_json::from_value(bounds[corner].clone()).unwrap())
}

fn compute_distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

#[test]
#[ignore = "needs the corpus at $RENDERBENCH_CORPUS"]
fn every_file_has_the_expected_counts_area_and_bounds() {
    let expected = read_json(&get_corpus_path("expected.json"));
    let files = expected["files"].as_object().unwrap();
    for key in COUNT_KEYS.iter().chain(&["area"]) {
        assert!(files.values().any(|file| file[key].is_number()), "no file has an expected `{key}`");
    }
    for (name, expected) in files {
        let actual: Value =
            serde_json::from_slice(&run_renderbench("inspect", &get_corpus_path(name), &["--json"])).unwrap();
        for key in COUNT_KEYS {
            assert!(expected[key].is_null() || actual[key] == expected[key], "{name}: {key} in {actual}");
        }
        if let Some(min_area) = expected["area"].as_f64() {
            // Triangulation adds a little area to a non-planar polygon. A fan over a concave polygon adds much more.
            let max_area = expected["area_if_fanned"].as_f64().unwrap_or(min_area).min(min_area * 1.02);
            let area = actual["area"].as_f64().unwrap();
            assert!(
                (min_area * (1.0 - 1e-6)..max_area * (1.0 + 1e-6)).contains(&area),
                "{name}: area {area}"
            );
        }
        let ([min, max], [actual_min, actual_max]) =
            (parse_bounds(&expected["bbox"]), parse_bounds(&actual["bounds"]));
        let error = compute_distance(&min, &actual_min).max(compute_distance(&max, &actual_max));
        assert!(error <= 1e-5 * compute_distance(&min, &max), "{name}: bounds in {actual}");
    }
}

/// Renders an SPD scene at `fov_degrees` and compares its ray counts with Haines's, within the relative `tolerance`.
fn assert_ray_counts(scene: &str, renderer: &str, fov_degrees: f64, tolerance: f64) {
    let directory = tempfile::tempdir().unwrap();
    let scene_path = directory.path().join("scene.nff");
    let output_directory = directory.path().join("run");
    let text = fs::read_to_string(get_corpus_path(&format!("nff/{scene}.nff"))).unwrap();
    fs::write(&scene_path, text.replacen("angle 45", &format!("angle {fov_degrees}"), 1)).unwrap();
    let options = "--size 513x513 --effects shadows,reflections --frames 1 --no-verify".split(' ');
    let options: Vec<_> =
        options.chain(["--renderer", renderer, "--out", output_directory.to_str().unwrap()]).collect();
    run_renderbench("run", &scene_path, &options);

    let counters = &read_json(&output_directory.join("results.json"))["cases"][0]["counters"];
    let published = &read_json(&get_corpus_path("nff/spd_statistics.json"))["scenes"][scene]["haines"];
    for counter in ["eye_hits", "shadow_rays", "reflect_rays", "refract_rays"] {
        let expected = published[counter.replace("hits", "hit_rays")].as_f64().unwrap();
        let actual = counters[counter].as_f64().unwrap();
        assert!(
            (actual - expected).abs() <= expected * tolerance,
            "{scene}, {renderer}: {actual} {counter}, expected {expected}"
        );
    }
}

#[test]
#[ignore = "needs the corpus at $RENDERBENCH_CORPUS"]
fn ray_counts_approximate_the_spd_statistics() {
    for scene in ["balls", "tetra"] {
        assert_ray_counts(scene, "raytrace", 45.0, 0.015);
    }
}

#[test]
#[ignore = "needs the corpus at $RENDERBENCH_CORPUS"]
fn ray_counts_match_the_spd_statistics_with_pixel_corner_rays() {
    // SPD traces 513 rays through the corners of 512 pixels. Widen the field of view to put pixel centres there.
    let fov_degrees = 2.0 * (22.5f64.to_radians().tan() * 513.0 / 512.0).atan().to_degrees();
    for scene in ["balls", "tetra"] {
        for renderer in ["raytrace", "reference"] {
            assert_ray_counts(scene, renderer, fov_degrees, 0.001);
        }
    }
}
