//! Worlds that need several grids, against the reference.

use std::sync::Arc;

use glam::DVec3;
use renderbench_dda::DDA;
use renderbench_geometry::mesh_splitting::split_mesh;
use renderbench_io::{BUILTINS, LoadOptions, Scene};
use renderbench_model::{Aabb64, Geometry, Size};
use renderbench_reference::REFERENCE;
use renderbench_session::Options;
use renderbench_simd::Simd;

use crate::render::{count_mismatches, render_image};

const SIZE: Size = Size { width: 96, height: 54 };
const RESOLUTION: f64 = 64.0;

/// Two boxes whose faces lie on cell boundaries at `RESOLUTION`, so that voxels reproduce them exactly.
const BOXES: &str = r#"
    {"shape": {"box": {"size": [1, 2, 1]}}, "position": [-1.5, 1, 0], "material": "red"},
    {"shape": {"box": {"size": [1, 1, 1]}}, "position": [1.5, 0.5, 0], "material": "red"}"#;
const PLANE: &str = r#"{"shape": {"plane": {}}}"#;
const GLASS_BLOCK: &str = r#"{"shape": {"voxels": {"palette": {"g": "glass"},
    "layers": [["ggg", "ggg", "ggg"], ["ggg", "ggg", "ggg"], ["ggg", "ggg", "ggg"]]}}}"#;

/// Builds a scene whose `objects` and camera are raised by `height`.
fn build_scene(camera_position: [f64; 3], height: f64, objects: &[&str]) -> Arc<Scene> {
    let [x, y, z] = camera_position;
    let text = format!(
        r#"{{"camera": {{"perspective": {{"position": [{x}, {}, {z}], "look_at": [0.3, {}, 0.2]}}}},
            "effects": ["shadows", "reflections"],
            "lights": [{{"sun": {{"toward": [0.5, 0.8, 0.41]}}}}],
            "materials": {{"glass": {{"transmit": 0.8}}, "red": {{"color": [0.9, 0.1, 0.1]}}}},
            "objects": [{{"shape": {{"group": {{"objects": [{}]}}}}, "position": [0, {height}, 0]}}]}}"#,
        y + height,
        height + 0.9,
        objects.join(",")
    );
    Arc::new(Scene::from_json("test", &text).unwrap())
}

fn build_red_voxel(position: [f64; 3]) -> String {
    format!(
        r#"{{"shape": {{"voxels": {{"layers": [["r"]], "palette": {{"r": "red"}}}}}}, "position": {position:?}}}"#
    )
}

fn build_options(simd: Simd, use_beams: bool) -> Options {
    let parameters = [("resolution".into(), RESOLUTION), ("beams".into(), f64::from(use_beams))].into();
    Options { size: SIZE, threads: 1, simd, parameters, ..Options::default() }
}

fn list_conversions(scene: &Scene) -> Vec<(std::borrow::Cow<'static, str>, bool)> {
    let plan = DDA.plan_pass(scene, &build_options(Simd::SCALAR, true)).unwrap();
    plan.conversions.into_iter().map(|conversion| (conversion.name, conversion.lossless)).collect()
}

/// Asserts that at most `max_fraction` of the pixels differ from the reference by more than 8 code values.
#[track_caller]
fn assert_matches_reference(scene: &Arc<Scene>, max_fraction: f64) {
    let expected = render_image(&REFERENCE, scene, Options { size: SIZE, threads: 1, ..Options::default() });
    for (simd, use_beams) in [(Simd::best(), true), (Simd::SCALAR, false)] {
        let actual = render_image(&DDA, scene, build_options(simd, use_beams));
        let fraction = count_mismatches(&actual, &expected, 8) as f64 / SIZE.pixel_count() as f64;
        assert!(fraction <= max_fraction, "{simd}, beams {use_beams}: mismatched fraction {fraction}");
    }
}

#[test]
fn level_ground_of_any_size_preserves_the_objects_on_it() {
    let build_quad = |triangles: &str| {
        format!(
            r#"{{"shape": {{"mesh": {{"triangles": {triangles},
                "vertices": [[-5000, 0, -5000], [-5000, 0, 5000], [5000, 0, 5000], [5000, 0, -5000]]}}}}}}"#
        )
    };
    let grounds = [
        PLANE,
        &build_quad("[[0, 1, 2], [0, 2, 3]]"),
        &build_quad("[[0, 2, 1], [0, 3, 2]]"),
        r#"{"shape": {"box": {"size": [10000, 1, 10000]}}, "position": [0, -0.5, 0]}"#,
        r#"{"shape": {"box": {"size": [10000, 10000, 10000]}}, "position": [0, -5000, 0]}"#,
    ];
    for ground in grounds {
        for height in [0.0, -1.37] {
            assert_matches_reference(&build_scene([1.0, 2.3, 6.0], height, &[BOXES, ground]), 0.002);
        }
    }
}

#[test]
fn a_ground_sphere_preserves_the_objects_on_it() {
    // The remaining error is voxel aliasing: at the horizon, and on the surface of the smaller sphere.
    for (radius, max_fraction) in [(1e5, 0.02), (1e3, 0.08)] {
        let ground =
            format!(r#"{{"shape": {{"sphere": {{"radius": {radius}}}}}, "position": [0, -{radius}, 0]}}"#);
        assert_matches_reference(&build_scene([1.0, 2.3, 6.0], 0.0, &[BOXES, &ground]), max_fraction);
    }
}

#[test]
fn a_csg_difference_of_a_plane_reaches_the_horizon() {
    let ground = r#"{"shape": {"difference": {"objects": [
        {"shape": {"plane": {}}}, {"shape": {"box": {"size": [1, 1, 1]}}}]}}}"#;
    assert_matches_reference(&build_scene([1.0, 2.3, 6.0], 0.0, &[BOXES, ground]), 0.02);
}

#[test]
fn a_distant_object_preserves_the_resolution_of_the_others() {
    let distant = r#"{"shape": {"sphere": {"radius": 0.5}}, "position": [3000, 0.5, 4000]}"#;
    assert_matches_reference(&build_scene([1.0, 2.3, 6.0], 0.0, &[BOXES, distant]), 0.002);
    let ground = r#"{"shape": {"box": {"size": [10000, 1, 10000]}}, "position": [0, -0.5, 0]}"#;
    assert_matches_reference(&build_scene([1.0, 2.3, 6.0], 0.0, &[BOXES, distant, ground]), 0.002);
}

#[test]
fn tilted_planes_are_exact_from_both_sides() {
    let planes = [
        r#"{"shape": {"plane": {}}, "rotate": [20, 0, 10], "scale": [1, -2, 3], "material": "glass"}"#,
        r#"{"shape": {"plane": {}}, "position": [0, -3, 0], "material": "red"}"#,
    ];
    for camera_height in [5.0, -2.9] {
        assert_matches_reference(&build_scene([1.0, camera_height, 6.0], 0.0, &planes), 0.002);
    }
}

#[test]
fn overlapping_voxel_grids_are_exact() {
    let inner = build_red_voxel([1.0; 3]);
    let unaligned = build_red_voxel([0.7, 1.2, 1.1]);
    let opaque_block = GLASS_BLOCK.replace("glass", "red");
    let cases: [([f64; 3], [&str; 2]); 4] = [
        ([4.1, 4.2, 6.3], [GLASS_BLOCK, &inner]),
        ([4.1, 4.2, 6.3], [&inner, GLASS_BLOCK]),
        ([4.1, 4.2, 6.3], [GLASS_BLOCK, &unaligned]),
        ([2.8, 2.7, 2.9], [&opaque_block, &inner]),
    ];
    for (camera_position, objects) in cases {
        let scene = build_scene(camera_position, 0.0, &objects);
        assert_eq!(list_conversions(&scene), []);
        assert_matches_reference(&scene, 0.002);
    }
}

#[test]
fn too_many_overlapping_grids_are_labelled_lossy() {
    let scene = build_scene([4.1, 4.2, 6.3], 0.0, &[GLASS_BLOCK; 5]);
    assert_eq!(list_conversions(&scene), [("overlapping voxel grids merged".into(), false)]);
}

#[test]
fn conversion_names_report_the_resolution_and_analytic_planes() {
    let scene = build_scene([1.0, 2.3, 6.0], 0.0, &[BOXES, PLANE]);
    let expected = [
        ("planes intersected in closed form".into(), true),
        ("solids to voxels at resolution 64".into(), false),
    ];
    assert_eq!(list_conversions(&scene), expected);
}

#[test]
fn a_hard_union_with_a_plane_matches_the_group() {
    let union = format!(r#"{{"shape": {{"union": {{"objects": [{PLANE}, {BOXES}]}}}}}}"#);
    let group_conversions = list_conversions(&build_scene([1.0, 2.3, 6.0], 0.0, &[BOXES, PLANE]));
    for height in [0.0, 1e6] {
        let scene = build_scene([1.0, 2.3, 6.0], height, &[&union]);
        assert_eq!(list_conversions(&scene), group_conversions);
        assert_matches_reference(&scene, 0.002);
    }
}

#[test]
fn a_transmissive_union_keeps_its_interior_faces_removed() {
    let union =
        format!(r#"{{"shape": {{"union": {{"objects": [{PLANE}, {BOXES}]}}}}, "material": "glass"}}"#);
    let conversions = list_conversions(&build_scene([1.0, 2.3, 6.0], 0.0, &[&union]));
    assert!(matches!(&conversions[..], [(name, false)] if name.starts_with("clipped unbounded solids")));
}

/// Returns the outward-facing quads of the box from `min` to `max`.
fn build_box_quads(min: [f64; 3], max: [f64; 3]) -> Vec<[DVec3; 4]> {
    let corners = Aabb64 { min: min.into(), max: max.into() }.corners();
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    faces.map(|face| face.map(|corner| corners[corner])).into()
}

/// Returns a 10,000-unit ground of `side_count` × `side_count` quads.
fn build_ground_quads(side_count: u32) -> Vec<[DVec3; 4]> {
    let get_vertex = |x: u32, z: u32| {
        DVec3::new(x.into(), 0.0, z.into()) * (1e4 / f64::from(side_count)) - DVec3::new(5e3, 0.0, 5e3)
    };
    let cells = (0..side_count).flat_map(|x| (0..side_count).map(move |z| (x, z)));
    cells.map(|(x, z)| [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(dx, dz)| get_vertex(x + dx, z + dz))).collect()
}

/// Formats one mesh object, in which no two quads share a vertex index.
fn format_mesh(quads: &[[DVec3; 4]]) -> String {
    let vertices = Vec::from_iter(quads.as_flattened().iter().map(|vertex| vertex.to_array()));
    let first_indices = (0..vertices.len()).step_by(4);
    let triangles = Vec::from_iter(first_indices.flat_map(|i| [[i, i + 1, i + 2], [i, i + 2, i + 3]]));
    format!(r#"{{"shape": {{"mesh": {{"vertices": {vertices:?}, "triangles": {triangles:?}}}}}}}"#)
}

#[test]
fn a_ground_or_distant_object_preserves_the_resolution_of_its_own_mesh() {
    let boxes = [
        build_box_quads([-2.0, 0.0, -0.5], [-1.0, 2.0, 0.5]),
        build_box_quads([1.0, 0.0, -0.5], [2.0, 1.0, 0.5]),
    ];
    let distant = build_box_quads([3000.0, 0.0, 4000.0], [3001.0, 1.0, 4001.0]);
    let ground_and_distant = [build_ground_quads(1), distant.clone()].concat();
    for other in [build_ground_quads(1), build_ground_quads(20), distant, ground_and_distant] {
        let mesh = format_mesh(&[boxes.concat(), other].concat());
        assert_matches_reference(&build_scene([1.0, 2.3, 6.0], 0.0, &[&mesh]), 0.002);
    }
}

fn has_split_mesh(scene: &Scene) -> bool {
    let world = scene.world(0.0);
    world
        .parts()
        .iter()
        .any(|part| matches!(&part.geometry, Geometry::Mesh(mesh) if split_mesh(mesh).is_some()))
}

#[test]
fn a_fragment_with_triangles_of_the_same_size_is_not_split_off() {
    let sliver = vec![[DVec3::ZERO, DVec3::Z, DVec3::ONE, DVec3::X].map(|vertex| vertex - 900.0)];
    let mesh =
        format_mesh(&[build_ground_quads(50), build_box_quads([50.0; 3], [250.0; 3]), sliver].concat());
    assert!(!has_split_mesh(&build_scene([1.0, 2.3, 6.0], 0.0, &[&mesh])));
}

#[test]
fn no_builtin_mesh_is_split() {
    for name in BUILTINS.iter().map(|builtin| builtin.name) {
        assert!(!has_split_mesh(&Scene::load(name, &LoadOptions::default()).unwrap()), "{name}");
    }
}
