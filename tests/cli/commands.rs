//! `render`, `diff`, `inspect`, `init`, `list`, and invalid input.

use image::AnimationDecoder;
use serde_json::json;

use crate::{SPHERE_SCENE, Sandbox};

#[test]
fn render_writes_the_same_image_as_run() {
    let sandbox = Sandbox::new();
    let settings = "sphere.json --renderer raytrace --size 33x19 --samples 4";
    sandbox.run_for_text(0, &format!("render {settings} --out sphere.png"));
    let results = sandbox.run_for_json(0, &format!("run {settings} --frames 1 --no-verify --out run"));
    let frame_path = results["cases"][0]["pictures"]["frame"].as_str().unwrap();
    let scores = sandbox.run_for_json(0, &format!("diff sphere.png run/{frame_path}"));
    assert_eq!(scores, json!({"flip": 0.0, "ssim": 1.0, "psnr": null, "wrong_share": 0.0}));
}

#[test]
fn time_moves_the_camera_and_a_gif_contains_every_frame() {
    let sandbox = Sandbox::new();
    let render = "render tetra.obj --renderer raytrace --size 32x18";
    for options in ["--out 0.png", "--time 1 --out 1.png", "--frames 5 --out all.gif"] {
        sandbox.run_for_text(0, &format!("{render} {options}"));
    }
    assert!(sandbox.run_for_json(0, "diff 0.png 1.png")["flip"].as_f64().unwrap() > 0.0);
    let gif = std::io::Cursor::new(std::fs::read(sandbox.path("all.gif")).unwrap());
    assert_eq!(image::codecs::gif::GifDecoder::new(gif).unwrap().into_frames().count(), 5);
}

#[test]
fn an_unsupported_scene_exits_with_3_and_the_suggested_option_works() {
    let sandbox = Sandbox::new();
    let render = "render sphere.json --renderer isometric --effects none --size 64x36 --out sphere.png";
    assert!(sandbox.run_for_text(3, render).contains("--camera isometric"));
    assert!(!sandbox.path("sphere.png").exists());
    sandbox.run_for_text(0, &format!("{render} --camera isometric"));
}

#[test]
fn init_writes_a_scene_of_the_model_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run_for_text(0, "init tetra.obj");
    assert_eq!(sandbox.run_for_json(0, "inspect tetra.json")["triangles"], 4);
    sandbox.run_for_text(2, "init tetra.obj --out sphere.json");
    assert_eq!(sandbox.read_text("sphere.json"), SPHERE_SCENE);
}

#[test]
fn list_reports_each_renderers_support_for_a_scene() {
    let listing = Sandbox::new().run_for_json(0, "list sphere.json");
    let get_support = |name| {
        let mut entries = listing["abilities"].as_array().unwrap().iter();
        entries.find(|entry| entry["renderer"] == name).unwrap()["drawn"].as_str().unwrap()
    };
    assert_eq!(["raytrace", "raster", "isometric"].map(get_support), ["native", "converted", "declined"]);
}

#[test]
fn invalid_input_exits_with_2_names_the_cause_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("typo.json", &SPHERE_SCENE.replace("radius", "raduis"));
    for (arguments, expected_message) in [
        ("run sphere.json typo.json", "typo.json:3"),
        ("run --renderer raytracer", "did you mean `raytrace`?"),
        ("run --set fixed-step.stpe=1", "did you mean `step`?"),
        ("run --set fixed-step.step=-1", "must be a number from"),
        ("run --set step=1", "expected the form"),
        ("run --size 0x5", "at least 1"),
        ("run --size 4000000000x4000000000 --samples 16", "too large"),
        ("run --size 8192x8192 --samples 4", "too large"),
        ("run --samples 2", "1, 4, 9, 16"),
        ("run --threads 5000", "1..=1024"),
        ("--frames 0", "invalid value"),
        ("run --shard 3/2", "K/N"),
        ("run --with raster=other", "is taken"),
        ("run sphere.json --out sphere.json", "cannot create the directory sphere.json"),
        ("render sphere.json --renderer raytrace --out sphere.jpg", ".png or a .gif"),
        ("diff none.png none.png", "none.png"),
        ("compare sphere.json sphere.json", "sphere.json is damaged"),
        ("gate --baseline nowhere sphere.json", "neither a file nor a git revision"),
    ] {
        let output_text = sandbox.run_for_text(2, arguments);
        assert!(output_text.contains(expected_message), "{arguments}: {output_text}");
    }
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 3);
}
