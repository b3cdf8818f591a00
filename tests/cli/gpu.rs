//! `--device gpu`.

use serde_json::{Value, json};

use crate::{BINARY_PATH, Sandbox, get_case_fields};

#[test]
fn without_an_adapter_device_gpu_is_an_error_and_the_default_is_the_cpu() {
    let sandbox = Sandbox::new();
    let output =
        sandbox.create_command("run sphere.json --device gpu").env("WGPU_BACKEND", "noop").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("no GPU adapter was found"));
    let results = sandbox.run_for_json(0, "run sphere.json --renderer raytrace --size 32x18 --frames 1");
    assert_eq!(get_case_fields(&results, "device"), ["cpu"]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_gpu_run_is_verified_and_records_its_adapter_and_overheads() {
    let sandbox = Sandbox::new();
    let renderers = "raytrace,raster-pipeline,raytrace-forward";
    let results = sandbox.run_for_json(
        0,
        &format!("run sphere.json --device gpu --renderer {renderers} --size 64x36 --frames 3 --out run"),
    );
    assert_eq!(get_case_fields(&results, "status"), ["ok", "ok", "unsupported"]);
    assert_eq!(get_case_fields(&results, "device"), ["gpu"; 3]);
    let case = &results["cases"][0];
    assert_eq!(case["frame_ns"].as_array().unwrap().len(), 3);
    assert!(case["score"]["flip"].as_f64().unwrap() < 0.01, "{case}");
    assert!(case["counters"]["eye_hits"].as_u64().unwrap() > 100, "{case}");
    for key in ["compile_ns", "upload_ns", "read_back_ns"] {
        assert!(case[key].as_u64().unwrap() > 0, "{key} in {case}");
    }
    let adapter = renderbench::gpu::find_adapter().unwrap();
    assert!(case["adapter"].as_str().unwrap().contains(&adapter.name));
    assert_eq!(case["driver"], adapter.driver);
    let page = sandbox.read_text("run/index.html");
    assert_eq!(page.contains("(software GPU)"), adapter.software);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_software_adapter_is_used_only_on_request() {
    let sandbox = Sandbox::new();
    let mut default_command =
        sandbox.create_command("run sphere.json --renderer raytrace --size 32x18 --frames 1 --json");
    let results =
        serde_json::from_slice(&default_command.env_remove("WGPU_BACKEND").output().unwrap().stdout).unwrap();
    let expected_devices: &[_] =
        if renderbench::gpu::find_adapter().unwrap().software { &["cpu"] } else { &["cpu", "gpu"] };
    assert_eq!(get_case_fields(&results, "device"), expected_devices);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn gpu_and_cpu_render_the_same_animation_frame() {
    let sandbox = Sandbox::new();
    for device in ["cpu", "gpu"] {
        let settings = "morph --renderer raymarch --size 96x54 --time 1.3 --effects shadows";
        sandbox.run_for_text(0, &format!("render {settings} --device {device} --out {device}.png"));
    }
    assert!(sandbox.run_for_json(0, "diff cpu.png gpu.png")["flip"].as_f64().unwrap() < 0.02);
}

#[test]
fn list_reports_gpu_support_without_an_adapter() {
    let output = Sandbox::new()
        .create_command("list sphere.json --device gpu --json")
        .env("WGPU_BACKEND", "noop")
        .output();
    let listing: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let find_entry = |list: &str, field: &str, name: &str| {
        listing[list].as_array().unwrap().iter().find(|item| item[field] == name)
    };
    assert!(find_entry("abilities", "renderer", "raster-pipeline").is_some());
    assert!(find_entry("abilities", "renderer", "reference").is_none());
    assert_eq!(find_entry("renderers", "name", "raster-pipeline").unwrap()["devices"], json!(["gpu"]));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_gate_times_a_gpu_only_renderer() {
    let case = "sphere.json --device gpu --renderer raster-pipeline --size 32x18";
    let verdicts = Sandbox::new()
        .run_for_json(0, &format!("gate {case} --baseline '{BINARY_PATH}' --seconds 0.01 --margin 1000"));
    assert!(verdicts["cases"][0]["change"].is_object(), "{verdicts}");
}
