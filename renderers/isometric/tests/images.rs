//! Sprite rendering, compared with the reference renderer.

use std::sync::Arc;

use renderbench_gpu::DeviceCapabilities;
use renderbench_io::Scene;
use renderbench_isometric::ISOMETRIC;
use renderbench_model::{Effects, Size};
use renderbench_reference::REFERENCE;
use renderbench_session::{Options, Session, Technique};
use renderbench_simd::Simd;

const SIZE: Size = Size { width: 139, height: 83 };
const DIRECTIONAL_LIGHT: &str = r#""lights": [{"sun": {"toward": [0.7, 0.61, -0.33]}}]"#;
const STATIC_CAMERA: &str = r#"{"isometric": {"look_at": [2.2, 1, 2.4], "cells_across": 7}}"#;
const PANNING_CAMERA: &str =
    r#"{"isometric": {"look_at": {"linear": [[0, [0, 1, 2]], [1, [700, 1, 2]]]}, "cells_across": 7}}"#;

/// Builds a checkered floor with an arch, instanced along x. `environment` holds further top-level JSON members.
fn build_scene(camera: &str, instance_count: u32, environment: &str) -> Arc<Scene> {
    let text = format!(
        r#"{{"camera": {camera}, {environment},
            "materials": {{
                "tile": {{"texture": {{"checker": {{"colors": [[0.9, 0.8, 0.2], [0.1, 0.3, 0.8]], "size": 1.37193}}}}}},
                "wall": {{"color": [0.7, 0.3, 0.2]}}}},
            "objects": [{{"position": [-1, 0, 0], "repeat": {{"step": [6, 1, 1], "count": [{instance_count}, 1, 1]}},
                "shape": {{"voxels": {{"palette": {{"t": "tile", "w": "wall"}}, "layers": [
                    ["ttttt", "ttttt", "ttttt", "ttttt"], ["w..w.", ".....", "...t.", "....."],
                    ["w..w.", ".....", ".....", "....."], ["wwww.", ".....", ".....", "....."]]}}}}}}]}}"#
    );
    Arc::new(Scene::from_json("test", &text).unwrap())
}

fn build_options(effects: &str, simd: Simd) -> Options {
    Options { size: SIZE, simd, effects: Some(effects.parse().unwrap()), threads: 1, ..Options::default() }
}

/// Returns the concatenated RGBA frames of one session at `times`.
fn render_frames(
    technique: &'static Technique,
    scene: &Arc<Scene>,
    options: Options,
    times: &[f64],
) -> Vec<u8> {
    let mut session = Session::new(technique, scene.clone(), options).unwrap();
    let render_frame = |&time| {
        session.draw(time).unwrap();
        session.frame().to_rgba()
    };
    times.iter().flat_map(render_frame).collect()
}

/// Asserts that at most one channel in 2000 differs by more than 2 code values, at every SIMD level.
#[track_caller]
fn assert_matches_reference(scene: &Arc<Scene>, times: &[f64]) {
    let expected = render_frames(&REFERENCE, scene, build_options("shadows", Simd::SCALAR), times);
    for simd in Simd::available() {
        let actual = render_frames(&ISOMETRIC, scene, build_options("shadows", simd), times);
        let mismatch_count = actual.iter().zip(&expected).filter(|&(a, &b)| a.abs_diff(b) > 2).count();
        assert!(mismatch_count * 2000 <= expected.len(), "{simd}: {mismatch_count} mismatched channels");
    }
}

#[test]
fn textures_and_shadows_are_exact_at_every_tile_size() {
    for cells_across in [40, 17, 7, 4, 1] {
        let camera = STATIC_CAMERA.replace('7', &cells_across.to_string());
        assert_matches_reference(&build_scene(&camera, 1, DIRECTIONAL_LIGHT), &[0.0]);
    }
}

#[test]
fn sprites_stay_exact_when_the_camera_pans_or_a_light_rotates() {
    let times = [0.0, 0.0013, 0.6, 0.853, 1.0, 0.01];
    assert_matches_reference(&build_scene(PANNING_CAMERA, 100, DIRECTIONAL_LIGHT), &times);
    let rotating_light =
        r#""lights": [{"sun": {"toward": {"linear": [[0, [0.7, 0.61, -0.33]], [1, [-0.43, 0.2, 0.9]]]}}}]"#;
    assert_matches_reference(&build_scene(STATIC_CAMERA, 1, rotating_light), &[0.0, 1.0]);
}

#[test]
fn culling_does_not_change_the_image() {
    assert!(ISOMETRIC.knobs.iter().any(|parameter| parameter.name == "culling"));
    let scene =
        build_scene(PANNING_CAMERA, 100, &format!(r#"{DIRECTIONAL_LIGHT}, "fog": {{"distance": 6}}"#));
    let [culled, unculled] = [1.0, 0.0].map(|culling| {
        let parameters = [("culling".into(), culling)].into();
        let options = Options { size: SIZE, parameters, threads: 3, ..Options::default() };
        render_frames(&ISOMETRIC, &scene, options, &[0.0, 0.0013, 0.6, 1.0])
    });
    assert!(culled == unculled);
}

#[test]
fn fog_moves_with_the_camera() {
    let camera =
        r#"{"isometric": {"look_at": {"linear": [[0, [0, 1, 2]], [1, [5, 2, 1]]]}, "cells_across": 7}}"#;
    let environment = r#""lights": [{"sun": {"toward": [0.7, 0.61, 0.33], "color": [0.7, 0.7, 0.7]}}], "fog": {"distance": 4}"#;
    assert_matches_reference(&build_scene(camera, 2, environment), &[0.0, 1.0]);
}

#[test]
fn each_approximate_effect_reduces_the_error() {
    let point_light = r#""lights": [{"point": {"position": [7.3, 3.1, -1.2], "color": [60, 60, 60]}}]"#;
    let ambient_light = r#""lights": [], "ambient": [1, 1, 1], "occlusion": {"radius": 0.8}"#;
    for (environment, effect, baseline_effect) in [
        (DIRECTIONAL_LIGHT, "soft-shadows", "shadows"),
        (ambient_light, "occlusion", "none"),
        (point_light, "shadows", "none"),
    ] {
        let scene = build_scene(STATIC_CAMERA, 1, environment);
        let expected = render_frames(&REFERENCE, &scene, build_options(effect, Simd::best()), &[0.0]);
        let [error, baseline_error] = [effect, baseline_effect].map(|effects| {
            let actual = render_frames(&ISOMETRIC, &scene, build_options(effects, Simd::best()), &[0.0]);
            actual.iter().zip(&expected).map(|(a, &b)| u32::from(a.abs_diff(b))).sum::<u32>()
        });
        assert!(error * 4 < baseline_error * 3, "{effect}: error {error}, baseline {baseline_error}");
    }
}

#[test]
fn the_plan_names_sprite_baking_and_the_required_camera() {
    let plan =
        ISOMETRIC.plan_pass(&build_scene(STATIC_CAMERA, 1, DIRECTIONAL_LIGHT), &Options::default()).unwrap();
    assert!(plan.is_exact());
    assert!(plan.conversions.iter().any(|conversion| conversion.name.contains("in advance")));
    let camera = r#"{"perspective": {"position": [9, 9, 9], "look_at": [0, 0, 0], "fov": 45}}"#;
    let reason =
        ISOMETRIC.plan_pass(&build_scene(camera, 1, DIRECTIONAL_LIGHT), &Options::default()).unwrap_err();
    assert!(reason.0.contains("--camera isometric"));
}

#[test]
fn large_and_distant_parts_preserve_the_objects_in_view_while_the_camera_pans() {
    let extra_objects = [
        r#"{"shape": {"plane": {}}}"#,
        r#"{"shape": {"box": {"size": [10000, 1, 10000]}}, "position": [0, -0.5, 0]}"#,
        r#"{"shape": {"sphere": {"radius": 100000}}, "position": [0, -100000, 0]}"#,
        r#"{"shape": {"sphere": {"radius": 1}}, "position": [3000, 1, -4000]}"#,
    ];
    for extra_object in extra_objects {
        let text = format!(
            r#"{{"camera": {{"isometric": {{"look_at": {{"linear": [[0, [0, 0, 0]], [1, [9, 0, -9]]]}},
                    "cells_across": 9}}}}, {DIRECTIONAL_LIGHT},
                "materials": {{"red": {{"color": [0.9, 0.1, 0.1]}}}},
                "objects": [{extra_object},
                    {{"shape": {{"box": {{"size": [1, 2, 1]}}}}, "position": [0, 1, 0], "material": "red"}}]}}"#
        );
        assert_matches_reference(&Arc::new(Scene::from_json("ground", &text).unwrap()), &[0.0, 0.2, 0.9]);
    }
}

#[test]
fn the_gpu_program_is_valid_with_each_supported_effect() {
    let capabilities = DeviceCapabilities {
        has_atomic_u64: false,
        has_raster_pipeline: false,
        is_software: false,
        max_buffer_size: 1 << 30,
        max_texture_size: 1 << 13,
    };
    let scene = build_scene(STATIC_CAMERA, 1, DIRECTIONAL_LIGHT);
    for effect in ISOMETRIC.effects.iter().copied().map(Some).chain([None]) {
        let options = Options { size: SIZE, effects: Some(Effects::from_iter(effect)), ..Options::default() };
        let program = ISOMETRIC.build_gpu_program(&scene, 0.0, &options, capabilities).unwrap();
        program.validate().unwrap_or_else(|error| panic!("effect {effect:?}: {error}"));
    }
}
