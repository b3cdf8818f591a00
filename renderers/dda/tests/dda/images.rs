//! Both techniques on seeded worlds and views.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, IVec3, UVec3};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use renderbench_dda::{DDA, DDA_COLUMNS};
use renderbench_io::Scene;
use renderbench_model::{
    Camera, Fog, Geometry, Light, LightKind, Material, Part, SceneEnvironment, Size, Voxels, World,
    decode_srgb, encode_srgb,
};
use renderbench_reference::REFERENCE;
use renderbench_session::{Options, Technique};
use renderbench_simd::Simd;

use crate::render::{count_mismatches, render_image};

const SIZE: Size = Size { width: 101, height: 57 };

fn build_scene(world: World, environment: SceneEnvironment, effects: &str) -> Arc<Scene> {
    Arc::new(Scene::new_static("test", world, environment, effects.parse().unwrap()))
}

fn load_maze() -> Scene {
    Scene::load("maze", &Default::default()).unwrap()
}

fn build_options(simd: Simd, disabled_parameters: &[&str]) -> Options {
    let parameters = disabled_parameters.iter().map(|&name| (name.to_owned(), 0.0)).collect();
    Options { size: SIZE, threads: 1, simd, parameters, ..Options::default() }
}

/// Asserts that at most one pixel in 300 differs by more than 2 code values, at every SIMD level and with each set
/// of parameters disabled.
fn assert_matches_reference(
    technique: &'static Technique,
    scene: &Arc<Scene>,
    disabled_sets: &[&[&str]],
    case: u64,
) {
    let expected = render_image(&REFERENCE, scene, build_options(Simd::SCALAR, &[]));
    for simd in Simd::available() {
        for disabled in disabled_sets {
            let actual = render_image(technique, scene, build_options(simd, disabled));
            let mismatch_count = count_mismatches(&actual, &expected, 2);
            assert!(
                mismatch_count * 300 <= SIZE.pixel_count(),
                "case {case}, {simd}, disabled {disabled:?}: {mismatch_count} mismatched pixels"
            );
        }
    }
}

fn sample_cube(rng: &mut Pcg64, size: f64) -> DVec3 {
    DVec3::from(rng.random::<[f64; 3]>()) * size
}

/// Builds diffuse, mirror and glass boxes in a grid of `grid_size`³ cells.
fn build_random_boxes(rng: &mut Pcg64, grid_size: u32, transform: DAffine3) -> World {
    let mut voxels = Voxels::empty(UVec3::splat(grid_size));
    for _ in 0..40 {
        let corner = sample_cube(rng, grid_size.into()).as_ivec3();
        let slot = rng.random_range(0..3);
        let size = sample_cube(rng, f64::from(grid_size) / 3.0).as_ivec3() + 1;
        for index in 0..size.element_product() {
            voxels
                .set(corner + IVec3::new(index, index / size.x, index / size.x / size.y) % size, Some(slot));
        }
    }
    let [diffuse, mirror, glass] = [(); 3].map(|()| Material::diffuse(sample_cube(rng, 1.0)));
    let materials = vec![diffuse, Material { reflect: 0.5, ..mirror }, Material { transmit: 0.5, ..glass }];
    let geometry = Geometry::Voxels(Arc::new(voxels));
    World::new(materials, vec![Part { geometry, transform, materials: Arc::new([0, 1, 2]), lattice: None }])
}

#[test]
fn beams_and_single_rays_match_the_reference_for_any_view_and_transform() {
    for seed in 0..16 {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let grid_size = [9, 70][seed as usize / 8];
        let rotation = DQuat::from_scaled_axis(sample_cube(rng, 2.0));
        let scale =
            (sample_cube(rng, 1.0) + 0.5) * DVec3::new(if seed % 3 == 0 { -1.0 } else { 1.0 }, 1.0, 1.0);
        let transform = DAffine3::from_scale_rotation_translation(scale, rotation, sample_cube(rng, 1e5));
        let world = build_random_boxes(rng, grid_size, transform);

        let mut sample_position = |extent| {
            transform
                .transform_point3((sample_cube(rng, extent) + (1.0 - extent) / 2.0) * f64::from(grid_size))
        };
        let position = sample_position(if seed % 4 < 2 { 0.8 } else { 3.0 });
        let look_at = sample_position(0.2);
        let camera = match seed % 2 {
            0 => Camera::Perspective { position, look_at, up: DVec3::Y, fov: 50.0 },
            _ => Camera::Orthographic { position, look_at, up: DVec3::Y, height: f64::from(grid_size) / 3.0 },
        };
        let mut environment = SceneEnvironment { camera, fog: None, ..load_maze().environment(0.0) };
        let kind = LightKind::Point { position: sample_position(1.5), radius: 0.0, falloff: false };
        environment.lights.push(Light { kind, color: DVec3::splat(0.4) });
        let scene = build_scene(world, environment, "shadows,reflections");
        assert_matches_reference(&DDA, &scene, &[&[], &["beams"], &["beams", "bricks"]], seed);
    }
}

#[test]
fn columns_render_textures_fog_and_point_lights_with_or_without_a_ceiling() {
    let maze = load_maze();
    for (case, time) in (0..).zip(maze.frame_times()) {
        let world = maze.world(time);
        let mut environment = maze.environment(time);
        let mut materials = world.materials().to_vec();
        let mut parts = world.parts().to_vec();
        if case % 2 == 0 {
            materials.iter_mut().for_each(|material| material.texture = None);
        }
        if let (Geometry::Voxels(voxels), true) = (&mut parts[0].geometry, case % 3 == 0) {
            let Voxels { size, cells } = Arc::make_mut(voxels);
            cells.extend_from_within(..(size.x * size.z) as usize);
            size.y += 1;
        }
        if let (Camera::Perspective { position, .. }, 4..) = (environment.camera, case) {
            let kind = LightKind::Point { position: position + 0.1, radius: 0.0, falloff: true };
            environment.lights.push(Light { kind, color: DVec3::ONE });
            environment.fog = Some(Fog { start: 1.0, distance: 9.0 });
        }
        let scene = build_scene(World::new(materials, parts), environment, "none");
        assert_matches_reference(&DDA_COLUMNS, &scene, &[&[], &["rows"], &["face-shading"]], case);
    }
}

/// The samples come from an image of twice the size. Their radiance is 0 or the ambient light, so an ambient light of
/// 1 gives each pixel's coverage, and a brighter one must scale that before it is clamped.
#[test]
fn supersampling_averages_unclamped_radiance() {
    const RADIANCE: f64 = 1.8;
    let build_lit_scene = |ambient: f64| {
        let text = format!(
            r#"{{"camera": {{"perspective": {{"position": [0.4, 1.45, 0.3], "look_at": [3, 1.45, 1.7]}}}},
                "background": [0, 0, 0], "ambient": [{ambient}, {ambient}, {ambient}], "lights": [], "effects": [],
                "materials": {{"white": {{"color": [1, 1, 1]}}}},
                "objects": [{{"shape": {{"voxels": {{"palette": {{"w": "white"}},
                    "layers": [["wwww", "wwww", "wwww"], ["....", "...w", "...."]]}}}}}}]}}"#
        );
        Arc::new(Scene::from_json("test", &text).unwrap())
    };
    let width = SIZE.width as usize;
    let film_size = Size { width: 2 * SIZE.width, height: 2 * SIZE.height };
    for technique in [&DDA, &DDA_COLUMNS, &REFERENCE] {
        for simd in Simd::available() {
            let options = build_options(simd, &[]);
            let samples = render_image(
                technique,
                &build_lit_scene(1.0),
                Options { size: film_size, ..options.clone() },
            );
            let get_coverage = |index: usize| {
                let first = index / width * 4 * width + index % width * 2;
                let codes = [0, 1, 2 * width, 2 * width + 1].map(|offset| samples[4 * (first + offset)]);
                codes.map(|code| decode_srgb(f64::from(code) / 255.0)).iter().sum::<f64>() / 4.0
            };
            let coverages: Vec<_> = (0..SIZE.pixel_count()).map(get_coverage).collect();
            assert!(coverages.iter().any(|coverage| (0.2..0.6).contains(coverage)), "no edge pixels");
            let codes = coverages.iter().map(|coverage| encode_srgb(coverage * RADIANCE));
            let expected: Vec<_> = codes.flat_map(|code| [code, code, code, 255]).collect();
            let actual = render_image(
                technique,
                &build_lit_scene(RADIANCE),
                Options { samples_per_axis: 2, ..options },
            );
            assert_eq!(count_mismatches(&actual, &expected, 1), 0, "{}, {simd}", technique.name);
        }
    }
}

#[test]
fn columns_report_why_a_scene_is_unsupported() {
    let get_reason = |position: &str, look_at: &str, layers: &str, effects: &str| {
        let text = format!(
            r#"{{"camera": {{"perspective": {{"position": {position}, "look_at": {look_at}, "fov": 60}}}},
                "effects": [{effects}], "materials": {{"m": {{}}}},
                "objects": [{{"shape": {{"voxels": {{"layers": {layers}, "palette": {{"m": "m"}}}}}}}}]}}"#
        );
        let plan = DDA_COLUMNS.plan_pass(&Scene::from_json("test", &text).unwrap(), &Options::default());
        plan.err().map_or(String::new(), |reason| reason.0)
    };
    let (position, look_at) = ("[0.5, 1.5, 0.5]", "[3, 1.5, 0.5]");
    let layers = r#"[["mmm"], ["..m"]]"#;
    assert_eq!(get_reason(position, look_at, layers, ""), "");
    assert!(get_reason(position, "[3, 1.4, 0.5]", layers, "").contains("level"));
    assert!(get_reason("[2.5, 1.5, 0.5]", look_at, layers, "").contains("empty cell"));
    assert!(get_reason(position, look_at, r#"[["m.m"], ["..m"]]"#, "").contains("single layer"));
    assert!(get_reason(position, look_at, r#"[["mmm"], ["..m"], ["..m"]]"#, "").contains("single layer"));
    assert!(get_reason(position, look_at, layers, r#""shadows""#).contains("`shadows`"));
}

#[test]
fn ambient_occlusion_from_neighboring_cells_reduces_the_error() {
    let maze = load_maze();
    let environment = SceneEnvironment {
        lights: vec![],
        ambient: DVec3::ONE,
        occlusion_radius: 0.5,
        ..maze.environment(0.0)
    };
    let [without_ao, with_ao] = ["none", "occlusion"]
        .map(|effects| build_scene((*maze.world(0.0)).clone(), environment.clone(), effects));
    let expected = render_image(&REFERENCE, &with_ao, build_options(Simd::SCALAR, &[]));
    let [error, baseline_error] = [&with_ao, &without_ao].map(|scene| {
        let actual = render_image(&DDA, scene, build_options(Simd::best(), &[]));
        actual.iter().zip(&expected).map(|(a, &b)| u32::from(a.abs_diff(b))).sum::<u32>()
    });
    assert!(error * 3 < baseline_error, "error {error}, baseline {baseline_error}");
}
