//! `run`.

use crate::{SPHERE_SCENE, Sandbox, TETRAHEDRON_OBJ, get_case_fields};

const RUN_OPTIONS: &str = "--renderer raytrace --size 32x18 --frames 2";

#[test]
fn a_run_records_every_frame_time_and_scores_the_image() {
    let sandbox = Sandbox::new();
    let results = sandbox.run_for_json(
        0,
        "run tetra.obj --renderer raytrace --size 64x36 --frames 19 --simd scalar --out out",
    );
    let case = &results["cases"][0];
    let frame_ns: Vec<f64> = serde_json::from_value(case["frame_ns"].clone()).unwrap();
    assert_eq!(frame_ns.len(), 19);
    assert!((case["fps"].as_f64().unwrap() * frame_ns.iter().sum::<f64>() / 19e9 - 1.0).abs() < 1e-9);
    let fields =
        ["scene", "renderer", "device", "simd", "status"].map(|field| get_case_fields(&results, field)[0]);
    assert_eq!(fields, ["tetra", "raytrace", "cpu", "scalar", "ok"]);
    assert!(
        case["score"]["flip"].as_f64().unwrap() < 0.01 && case["counters"]["eye_hits"].as_u64() > Some(0)
    );
    assert!(sandbox.read_text("out/index.html").contains("<svg"));
}

#[test]
fn a_time_limited_run_renders_all_views_equally_in_several_rounds() {
    let results = Sandbox::new()
        .run_for_json(0, "run tetra.obj --renderer raytrace --size 32x18 --seconds 0.01 --no-verify");
    let case = &results["cases"][0];
    let round_frame_counts: Vec<u64> = serde_json::from_value(case["round_frames"].clone()).unwrap();
    let view_count = case["settings"]["views"].as_u64().unwrap();
    assert!(
        view_count > 1
            && round_frame_counts.len() >= 3
            && round_frame_counts.iter().all(|frames| frames % view_count == 0),
        "{round_frame_counts:?}"
    );
    assert!(results["verified"] == false && case["score"].is_null() && case["fps_interval"].is_array());
}

/// An external renderer that declares an approximation and writes a black 32x18 image.
#[cfg(unix)]
const BLANK_RENDERER: &str = r#"
while read -r request; do
  case $request in
    *'"prepare"'*) echo '{"ready": {"approximations": ["shadow maps"]}}' ;;
    *'"draw"'*) echo '{"drawn": {}}' ;;
    *) path=${request#*'"path":"'}; head -c 1728 /dev/zero > "${path%%\"*}"; echo '{"saved": {}}' ;;
  esac
done"#;

#[test]
#[cfg(unix)]
fn a_black_image_is_not_ranked_even_if_it_is_declared_an_approximation() {
    let sandbox = Sandbox::new();
    sandbox.write("blank", BLANK_RENDERER);
    let arguments = format!("run sphere.json {RUN_OPTIONS} --with 'blank=sh blank'");
    let stdout = String::from_utf8(sandbox.run_command(0, &format!("{arguments} --out out")).stdout).unwrap();
    assert!(stdout.split_once("Not ranked").unwrap().1.contains("blank"), "{stdout}");
    assert!(
        stdout.lines().last().unwrap().starts_with("sphere: raytrace, the only technique ranked"),
        "{stdout}"
    );

    let results: serde_json::Value =
        serde_json::from_slice(&std::fs::read(sandbox.path("out/results.json")).unwrap()).unwrap();
    assert_eq!(get_case_fields(&results, "status"), ["ok"; 2]);
    assert_eq!(
        [0, 1].map(|index| results["cases"][index].get("rank")),
        [Some(&1.into()), Some(&serde_json::Value::Null)]
    );
    assert_eq!(results["max_error"], 0.05);
    assert!(sandbox.run_for_text(0, "export out --format bencher").contains("sphere/blank"));
    assert!(sandbox.run_for_json(0, &format!("{arguments} --max-error 1"))["cases"][1]["rank"].is_u64());
}

#[test]
fn an_unverified_run_reports_that_it_ranks_by_speed_alone() {
    let stdout = Sandbox::new().run_command(0, &format!("run sphere.json {RUN_OPTIONS} --no-verify")).stdout;
    assert!(String::from_utf8(stdout).unwrap().ends_with("Unverified: ranked by speed alone.\n"));
}

#[test]
fn max_error_must_be_from_0_to_1() {
    let sandbox = Sandbox::new();
    for command in ["", "run", "sweep", "claims"] {
        for value in ["-0.1", "1.5", "nan", "5%"] {
            let message = sandbox.run_for_text(2, &format!("{command} --max-error {value}"));
            assert!(
                ["--max-error", value, "from 0 to 1"].iter().all(|expected| message.contains(expected)),
                "{message}"
            );
        }
    }
}

#[test]
fn a_model_file_renders_with_all_six_techniques() {
    let results = Sandbox::new().run_for_json(0, "run tetra.obj --size 48x28 --frames 1 --no-verify");
    let cases = results["cases"].as_array().unwrap();
    for name in ["raster", "raytrace", "fixed-step", "dda", "isometric", "raymarch"] {
        let case = cases.iter().find(|case| case["scene"] == "tetra (isometric)" && case["renderer"] == name);
        assert_eq!(case.unwrap()["status"], "ok", "{name}");
    }
}

#[test]
fn coincident_faces_do_not_fail_an_exact_case() {
    let sandbox = Sandbox::new();
    let build_quad = |material, triangles| {
        let vertices = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]];
        serde_json::json!({"shape": {"mesh": {"vertices": vertices, "triangles": triangles}}, "material": material, "rotate": [20, 30, 0]})
    };
    let scene = serde_json::json!({
        "camera": {"perspective": {"position": [0, 0, 3], "look_at": [0, 0, 0], "fov": 45}},
        "materials": {"red": {"color": [1, 0, 0]}, "blue": {"color": [0, 0, 1]}},
        "objects": [build_quad("red", [[0, 1, 2], [0, 2, 3]]), build_quad("blue", [[1, 2, 3], [1, 3, 0]])],
    });
    sandbox.write("coincident.json", &scene.to_string());
    let results = sandbox.run_for_json(0, "run coincident.json --renderer raytrace --size 64x36 --frames 1");
    assert!(
        results["cases"][0]["score"]["wrong_share"].as_f64() > Some(0.01),
        "the coincident faces must cause mismatched pixels"
    );
}

#[test]
fn runs_get_separate_directories_and_reuse_the_cached_reference_until_the_scene_changes() {
    let sandbox = Sandbox::new();
    for model in [TETRAHEDRON_OBJ, TETRAHEDRON_OBJ, &TETRAHEDRON_OBJ.replace("v 0 1 0", "v 0 2 0")] {
        sandbox.write("tetra.obj", model);
        sandbox.run_for_text(0, &format!("run tetra.obj {RUN_OPTIONS}"));
    }
    let count_entries = |directory| sandbox.path(directory).read_dir().unwrap().count();
    assert_eq!(count_entries("renderbench-runs"), 3);
    #[cfg(target_os = "linux")]
    assert_eq!(count_entries("cache/renderbench/references"), 2);
}

#[test]
fn scenes_with_the_same_file_stem_get_distinct_names_and_images() {
    let sandbox = Sandbox::new();
    sandbox.write("other/sphere.json", SPHERE_SCENE);
    let results = sandbox
        .run_for_json(0, &format!("run sphere.json other/sphere.json tetra.obj tetra.obj {RUN_OPTIONS}"));
    assert_eq!(get_case_fields(&results, "scene"), ["sphere.json", "other/sphere.json", "tetra"]);
    let [first_path, second_path] =
        [0, 1].map(|index| results["cases"][index]["pictures"]["frame"].as_str().unwrap());
    assert_ne!(first_path, second_path);
}

#[test]
fn shards_merge_into_one_run_and_a_missing_shard_is_reported() {
    let sandbox = Sandbox::new();
    for shard in 1..=3 {
        sandbox.run_for_text(
            0,
            &format!("run sphere.json tetra.obj {RUN_OPTIONS} --shard {shard}/3 --out {shard}"),
        );
    }
    assert!(sandbox.run_for_text(0, "report 1 3 --out some").contains("Missing shards: 2/3"));
    sandbox.run_for_text(2, "report 1 2 --out 1");
    assert!(!sandbox.run_for_text(0, "report 1 2 3 --out all").contains("Missing"));
    let merged = renderbench::store::Run::read(&sandbox.path("all")).unwrap();
    assert!(merged.cases.iter().map(|case| &case.scene).eq(["sphere", "tetra"]));
    assert!(sandbox.path("all").join(merged.cases[1].images.frame.as_ref().unwrap()).is_file());
}
