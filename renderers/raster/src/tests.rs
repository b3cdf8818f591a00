//! Tests of whole images, against invariants and the reference renderer.

use std::sync::Arc;

use glam::DVec3;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use renderbench_gpu::DeviceCapabilities;
use renderbench_io::Scene;
use renderbench_model::Size;
use renderbench_reference::REFERENCE;
use renderbench_session::{Options, Session, Technique};
use renderbench_shading::srgb;
use renderbench_simd::Simd;
use serde_json::{Value, json};

use crate::{RASTER, RASTER_PIPELINE};

const ALL_EFFECTS: &str = "soft-shadows,occlusion,reflections";

fn create_options(effects: &str) -> Options {
    Options {
        size: Size { width: 131, height: 77 },
        effects: Some(effects.parse().unwrap()),
        ..Options::default()
    }
}

fn parse_scene(scene: &Value) -> Scene {
    Scene::from_json("test", &scene.to_string()).unwrap()
}

fn render_rgba(technique: &'static Technique, scene: &Value, options: Options) -> Vec<u8> {
    // A session ignores an unknown parameter, so a test would compare the defaults with themselves.
    for name in options.parameters.keys() {
        assert!(technique.knobs.iter().any(|parameter| parameter.name == name), "unknown parameter `{name}`");
    }
    let mut session = Session::new(technique, Arc::new(parse_scene(scene)), options).unwrap();
    session.draw(0.0).unwrap();
    session.frame().to_rgba()
}

fn compute_mean_error(actual: &[u8], expected: &[u8]) -> f64 {
    actual.iter().zip(expected).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / actual.len() as f64
}

fn count_mismatched_channels(actual: &[u8], expected: &[u8]) -> usize {
    assert_eq!(actual.len(), expected.len());
    actual.iter().zip(expected).filter(|(a, b)| a.abs_diff(**b) > 1).count()
}

fn sample_cube(rng: &mut Pcg32, half_extent: f64) -> [f64; 3] {
    [(); 3].map(|()| rng.random_range(-half_extent..half_extent))
}

/// A scene with both light kinds, a planar and a curved mirror, and a transform with a negative determinant.
fn create_effects_scene() -> Value {
    json!({
        "camera": {"perspective": {"position": [1, 2.5, 5], "look_at": [0, 0.6, 0], "fov": 40}},
        "lights": [
            {"sun": {"toward": [0.6, 0.7, 0.2], "color": [0.5, 0.5, 0.5]}},
            {"point": {"position": [-1, 3, 1], "color": [3, 3, 3]}},
        ],
        "materials": {
            "floor": {"color": [0.6, 0.6, 0.5], "reflect": 0.4},
            "chrome": {"color": [1, 1, 1], "reflect": 0.8},
            "red": {"color": [0.8, 0.1, 0.1]},
        },
        "objects": [
            {"shape": {"plane": {}}, "material": "floor"},
            {"shape": {"sphere": {"radius": 0.8}}, "position": [-1, 0.8, 0], "material": "chrome"},
            {"shape": {"cone": {"radius": 0.5, "height": 1}}, "position": [0.4, 0.5, 1], "scale": [-1, 1, 1]},
            {"shape": {"box": {"size": [1, 1.4, 1]}}, "position": [1.3, 0.7, -0.4], "material": "red"},
        ],
    })
}

#[test]
fn a_closed_mesh_is_watertight_from_inside() {
    let mut rng = Pcg32::seed_from_u64(1);
    for simd in Simd::available() {
        for segment_count in [8.0, 24.0, 128.0] {
            let position = sample_cube(&mut rng, 0.5);
            let look_at = sample_cube(&mut rng, 9.0);
            let scene = json!({
                "camera": {"perspective": {"position": position, "look_at": look_at, "fov": 150}},
                "background": [0, 0, 0],
                "objects": [{"shape": {"sphere": {"radius": 1}}, "rotate": sample_cube(&mut rng, 90.0)}],
            });
            let parameters = [("segments".into(), segment_count)].into();
            let image = render_rgba(&RASTER, &scene, Options { simd, parameters, ..create_options("none") });
            assert!(!image.contains(&0), "{simd}, {segment_count} segments");
        }
    }
}

#[test]
fn triangles_that_extend_behind_the_camera_match_the_reference() {
    let mut rng = Pcg32::seed_from_u64(2);
    let vertices: Vec<_> = (0..120).map(|_| sample_cube(&mut rng, 3.0)).collect();
    let triangles: Vec<_> = (0..40).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect();
    for camera in [
        json!({"perspective": {"position": [0.1, 0.2, 2], "look_at": [0, 0, 0], "fov": 100}}),
        json!({"orthographic": {"position": [0.3, 0.2, 1], "look_at": [0, 0, 0], "height": 5}}),
        json!({"isometric": {"look_at": [0, 0, 0], "cells_across": 8}}),
    ] {
        let objects = json!([{"shape": {"mesh": {"vertices": vertices, "triangles": triangles}}}]);
        let scene = json!({"camera": camera, "objects": objects});
        let expected = render_rgba(&REFERENCE, &scene, create_options("none"));
        for simd in Simd::available() {
            let actual = render_rgba(&RASTER, &scene, Options { simd, ..create_options("none") });
            let mismatch_count = count_mismatched_channels(&actual, &expected);
            assert!(mismatch_count <= 6, "{simd}, {camera}: {mismatch_count} channels differ");
        }
    }
}

#[test]
fn a_csg_union_has_no_interior_surfaces() {
    let operands = json!([{"shape": {"sphere": {"radius": 2}}}, {"shape": {"box": {"size": [1, 1, 9]}}}]);
    let scene = json!({
        "camera": {"perspective": {"position": [0.3, 0.2, 1], "look_at": [0, 0, -2], "fov": 60}},
        "lights": [{"point": {"position": [0, 0, -1], "color": [3, 3, 3]}}],
        "objects": [{"shape": {"union": {"objects": operands}}}],
    });
    let [actual, expected] =
        [&RASTER, &REFERENCE].map(|technique| render_rgba(technique, &scene, create_options("none")));
    let error = compute_mean_error(&actual, &expected);
    assert!(error < 0.5, "{error}");
}

#[test]
fn the_image_is_independent_of_accelerations_and_thread_count() {
    let scene = create_effects_scene();
    let expected = render_rgba(&RASTER, &scene, Options { threads: 3, ..create_options(ALL_EFFECTS) });
    for parameter in ["tree", "sorting", "culling"] {
        let options = Options {
            threads: 1,
            parameters: [(parameter.into(), 0.0)].into(),
            ..create_options(ALL_EFFECTS)
        };
        assert!(render_rgba(&RASTER, &scene, options) == expected, "{parameter}");
    }
}

#[test]
fn face_shading_keeps_a_shadow_that_covers_no_tile_corner() {
    let mut rng = Pcg32::seed_from_u64(3);
    for simd in Simd::available() {
        for effects in ["shadows", "soft-shadows"] {
            // The box is outside the view frustum, so the floor covers every tile.
            let [x, _, z] = sample_cube(&mut rng, 0.6);
            let scene = json!({
                "camera": {"perspective": {"position": [0, 4, 3], "look_at": [0, 0, 0], "fov": 30}},
                "lights": [{"sun": {"toward": [0, 1, 0], "color": [0.8, 0.8, 0.8]}}],
                "objects": [
                    {"shape": {"plane": {}}},
                    {"shape": {"box": {"size": [0.4, 0.4, 0.4]}}, "position": [x, 5, z]},
                ],
            });
            let [per_face, per_pixel] = [1.0, 0.0].map(|value| {
                let parameters = [("face-shading".into(), value)].into();
                render_rgba(&RASTER, &scene, Options { simd, parameters, ..create_options(effects) })
            });
            assert!(per_face == per_pixel, "{effects} at {simd}");
            assert!(per_face != render_rgba(&RASTER, &scene, create_options("none")), "{effects} at {simd}");
        }
    }
}

#[test]
fn each_effect_reduces_the_error_against_the_reference() {
    let scene = create_effects_scene();
    let baseline = render_rgba(&RASTER, &scene, create_options("none"));
    for (effect, max_error_ratio) in
        [("shadows", 0.2), ("soft-shadows", 0.25), ("occlusion", 0.6), ("reflections", 0.4)]
    {
        let expected = render_rgba(&REFERENCE, &scene, create_options(effect));
        let baseline_error = compute_mean_error(&baseline, &expected);
        for simd in Simd::available() {
            let actual = render_rgba(&RASTER, &scene, Options { simd, ..create_options(effect) });
            let error = compute_mean_error(&actual, &expected);
            assert!(
                error < baseline_error * max_error_ratio,
                "{effect} at {simd}: from {baseline_error} to {error}"
            );
        }
    }
}

#[test]
fn supersampling_averages_unclamped_radiance() {
    // The triangle faces the light, so its radiance is the light's color. The background is the only other value.
    let foreground = DVec3::new(3.0, 1.5, 0.5);
    let background = DVec3::new(0.0, 0.1, 0.2);
    let mesh =
        json!({"vertices": [[-1.7, -0.9, 0], [1.8, -0.4, 0], [0.2, 1.1, 0]], "triangles": [[0, 1, 2]]});
    let scene = json!({
        "camera": {"perspective": {"position": [0, 0, 3], "look_at": [0, 0, 0], "fov": 40}},
        "ambient": [0, 0, 0],
        "background": background.to_array(),
        "lights": [{"sun": {"toward": [0, 0, 1], "color": foreground.to_array()}}],
        "materials": {"white": {"color": [1, 1, 1]}},
        "objects": [{"shape": {"mesh": mesh}, "material": "white"}],
    });
    for simd in Simd::available() {
        let options = || Options { simd, ..create_options("none") };
        let [width, height] = [options().size.width as usize, options().size.height as usize];
        let size = Size { width: 2 * width as u32, height: 2 * height as u32 };
        let samples = render_rgba(&RASTER, &scene, Options { size, ..options() });
        let mut edge_pixel_count = 0;
        let mut expected = Vec::new();
        for (x, y) in (0..width * height).map(|index| (index % width, index / width)) {
            let is_covered =
                |sample: &usize| samples[4 * ((2 * y + sample / 2) * 2 * width + 2 * x + sample % 2)] == 255;
            let covered_count = (0..4).filter(is_covered).count();
            edge_pixel_count += usize::from(covered_count % 4 != 0);
            let mean = background.lerp(foreground, covered_count as f64 / 4.0);
            expected.extend(srgb::pack_scalar(mean.as_vec3()).to_le_bytes());
        }
        assert!(edge_pixel_count > 50, "{simd}: {edge_pixel_count} edge pixels");
        let actual = render_rgba(&RASTER, &scene, Options { samples_per_axis: 2, ..options() });
        assert_eq!(count_mismatched_channels(&actual, &expected), 0, "{simd}");
    }
}

#[test]
fn every_effect_matches_the_reference_as_closely_with_supersampling() {
    let scene = create_effects_scene();
    let [single_sample_error, supersampled_error] = [1, 2].map(|samples_per_axis| {
        let [actual, expected] = [&RASTER, &REFERENCE].map(|technique| {
            render_rgba(technique, &scene, Options { samples_per_axis, ..create_options(ALL_EFFECTS) })
        });
        compute_mean_error(&actual, &expected)
    });
    assert!(supersampled_error <= single_sample_error, "from {single_sample_error} to {supersampled_error}");
}

#[test]
fn shaders_are_valid_with_each_effect_and_with_supersampling() {
    let capabilities = DeviceCapabilities {
        has_atomic_u64: true,
        has_raster_pipeline: true,
        is_software: false,
        max_buffer_size: 1 << 31,
        max_texture_size: 1 << 14,
    };
    let scene = parse_scene(&create_effects_scene());
    let cases = [
        ("none", 1),
        ("shadows", 1),
        ("soft-shadows", 1),
        ("occlusion", 1),
        ("reflections", 1),
        (ALL_EFFECTS, 2),
    ];
    for technique in [&RASTER, &RASTER_PIPELINE] {
        for (effects, samples_per_axis) in cases {
            let options = Options { samples_per_axis, ..create_options(effects) };
            let program = technique.build_gpu_program(&scene, 0.0, &options, capabilities).unwrap();
            program.validate().unwrap_or_else(|error| panic!("{} with {effects}: {error}", technique.name));
        }
    }
}
