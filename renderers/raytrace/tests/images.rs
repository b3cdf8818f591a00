//! Compares both ray tracers with the reference renderer, on seeded random scenes and numerical edge cases.

use std::sync::Arc;

use glam::{DVec3, UVec2};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use renderbench_io::Scene;
use renderbench_model::{Aabb64, Size};
use renderbench_raytrace::{RAYTRACE, RAYTRACE_FORWARD};
use renderbench_reference::REFERENCE;
use renderbench_session::{Options, Session, Technique};
use renderbench_simd::Simd;
use serde_json::{Value, json};

const IMAGE_SIZE: Size = Size { width: 101, height: 67 };
/// A pixel is mismatched if a channel differs by more than this many code values.
const CODE_VALUE_TOLERANCE: u8 = 2;

fn create_options(parameters: &[(&str, f64)]) -> Options {
    let parameters = parameters.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    Options { size: IMAGE_SIZE, parameters, ..Options::default() }
}

fn load_scene(document: &Value) -> Arc<Scene> {
    Arc::new(Scene::from_json("test", &document.to_string()).unwrap())
}

fn render_image(technique: &'static Technique, document: &Value, options: Options) -> Vec<u32> {
    let mut session = Session::new(technique, load_scene(document), options).unwrap();
    session.draw(0.0).unwrap();
    session.frame().pixels().to_vec()
}

fn render_reference(document: &Value) -> Vec<u32> {
    render_image(&REFERENCE, document, create_options(&[]))
}

/// Returns each pixel's maximum channel difference, in code values.
fn compute_differences(actual: &[u32], expected: &[u32]) -> impl Iterator<Item = u8> {
    actual.iter().zip(expected).filter_map(|(a, b)| {
        (0..3).map(|channel| a.to_le_bytes()[channel].abs_diff(b.to_le_bytes()[channel])).max()
    })
}

fn count_mismatches(actual: &[u32], expected: &[u32]) -> usize {
    compute_differences(actual, expected).filter(|&difference| difference > CODE_VALUE_TOLERANCE).count()
}

/// Checks `raytrace` at every SIMD level, with and without frustum packets.
fn assert_matches_image(document: &Value, expected: &[u32], max_mismatches: usize) {
    for simd in Simd::available() {
        for packets in [0.0, 1.0] {
            let options = Options { simd, ..create_options(&[("packets", packets)]) };
            let count = count_mismatches(&render_image(&RAYTRACE, document, options.clone()), expected);
            assert!(count <= max_mismatches, "{count} mismatched pixels with {options:?} in {document}");
        }
    }
}

fn assert_matches_reference(document: &Value) {
    assert_matches_image(document, &render_reference(document), 6);
}

fn sample_point(rng: &mut Pcg64, half_extent: f64) -> [f64; 3] {
    [(); 3].map(|()| rng.random_range(-half_extent..half_extent))
}

/// Gives `shape` a random material and transform, which may mirror it.
fn generate_object(rng: &mut Pcg64, shape: Value, max_translation: f64) -> Value {
    let material = ["red", "checker", "chrome", "glass"][rng.random_range(0..4)];
    let scale = sample_point(rng, 0.5).map(|value| 1f64.copysign(value) + value / 2.0);
    json!({"shape": shape, "position": sample_point(rng, max_translation), "rotate": sample_point(rng, 180.0),
        "scale": scale, "material": material})
}

fn generate_solid(rng: &mut Pcg64, csg_depth: u32) -> Value {
    if csg_depth > 0 {
        let (operator, operand_count) =
            [("union", 7), ("intersection", 2), ("difference", 7)][rng.random_range(0..3)];
        let operands = (0..operand_count).map(|i| {
            let operand = generate_solid(rng, if i == 0 { csg_depth - 1 } else { 0 });
            generate_object(rng, operand, if i == 0 || operand_count == 2 { 0.1 } else { 0.8 })
        });
        return json!({operator: {"objects": operands.collect::<Vec<_>>()}});
    }
    let [a, b] = [(); 2].map(|()| rng.random_range(0.3..0.6));
    match rng.random_range(0..7) {
        0 => json!({"sphere": {"radius": a}}),
        1 => json!({"box": {"size": [a, b, 1]}}),
        2 => json!({"cylinder": {"radius": a, "height": b}}),
        3 => json!({"cone": {"radius": a, "height": 2.0 * b}}),
        4 => json!({"capsule": {"radius": a / 2.0, "height": b}}),
        5 => json!({"torus": {"major": a, "minor": b / 3.0}}),
        _ => json!({"octahedron": {"radius": a}}),
    }
}

/// Returns the indices of `triangle_count` triangles without shared vertices.
fn create_soup_indices(triangle_count: usize) -> Vec<[usize; 3]> {
    (0..triangle_count).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect()
}

/// Returns a mesh with vertex colours and UVs.
fn generate_triangle_soup(rng: &mut Pcg64, triangle_count: usize) -> Value {
    let centers: Vec<_> = (0..triangle_count).map(|_| DVec3::from(sample_point(rng, 0.8))).collect();
    let vertices: Vec<_> = (0..3 * triangle_count)
        .map(|i| (centers[i / 3] + DVec3::from(sample_point(rng, 0.2))).to_array())
        .collect();
    let triangles = create_soup_indices(triangle_count);
    let colors: Vec<_> = vertices.iter().map(|vertex| vertex.map(f64::abs)).collect();
    let uvs: Vec<_> = vertices.iter().map(|vertex| [vertex[0], vertex[2]]).collect();
    json!({"mesh": {"vertices": vertices, "triangles": triangles, "colors": colors, "uvs": uvs}})
}

fn create_document(camera: Value, objects: Vec<Value>, effects: &[&str]) -> Value {
    json!({
        "camera": camera,
        "lights": [
            {"sun": {"toward": [0.5, 0.8, 0.4], "color": [0.5, 0.5, 0.4]}},
            {"point": {"position": [-0.7, 1.3, 0.9], "color": [1, 1, 2]}},
        ],
        "effects": effects,
        "materials": {
            "red": {"color": [0.8, 0.2, 0.1]},
            "checker": {"texture": {"checker": {"colors": [[0.9, 0.9, 0.9], [0.2, 0.4, 0.2]]}}},
            "chrome": {"reflect": 0.6},
            "glass": {"transmit": 0.7},
        },
        "objects": objects,
    })
}

fn create_perspective_camera() -> Value {
    json!({"perspective": {"position": [1, 2.5, 5], "look_at": [0, 0, 0], "fov": 55}})
}

fn create_cameras() -> [Value; 2] {
    let orthographic = json!({"orthographic": {"position": [-4, 6, 5], "look_at": [0, 0, 0], "height": 5}});
    [create_perspective_camera(), orthographic]
}

fn create_ground_plane() -> Value {
    json!({"shape": {"plane": {}}, "position": [0, -1.5, 0]})
}

fn generate_document(seed: u64, camera: Value) -> Value {
    let rng = &mut Pcg64::seed_from_u64(seed);
    let mut shapes = vec![generate_triangle_soup(rng, 300)];
    shapes.extend([0, 0, 0, 1, 1, 2].map(|csg_depth| generate_solid(rng, csg_depth)));
    let mut objects: Vec<_> = shapes.into_iter().map(|shape| generate_object(rng, shape, 1.8)).collect();
    objects.extend(
        (0..300).map(|_| json!({"shape": {"sphere": {"radius": 0.06}}, "position": sample_point(rng, 2.5)})),
    );
    objects.push(create_ground_plane());
    create_document(camera, objects, &["shadows", "reflections"])
}

#[test]
fn random_scenes_match_the_reference() {
    for (seed, camera) in (0..4).zip(create_cameras().into_iter().cycle()) {
        assert_matches_reference(&generate_document(seed, camera));
    }
}

#[test]
fn small_spheres_in_a_large_scene_have_no_shadow_acne() {
    let repeat = json!({"step": [0.03, 0.03, 0], "count": [8, 3, 1]});
    assert_matches_reference(&json!({
        "camera": {"perspective": {"position": [0, 1.2, 0.3], "look_at": [0, 1.1, 0]}},
        "lights": [{"sun": {"toward": [1, 1, 0.4], "color": [0.8, 0.8, 0.8]}}],
        "objects": [
            {"shape": {"sphere": {"radius": 0.01}}, "position": [-0.1, 1.1, 0], "repeat": repeat},
            {"shape": {"box": {"size": [1000, 1000, 1]}}, "position": [0, 0, -250]},
        ],
    }));
}

#[test]
fn each_acceleration_reduces_leaf_visits_and_preserves_the_image() {
    let scene = load_scene(&generate_document(4, create_perspective_camera()));
    let render_without = |disabled: &[&str]| {
        let parameters: Vec<_> = disabled.iter().map(|&name| (name, 0.0)).collect();
        let mut session = Session::new(&RAYTRACE, scene.clone(), create_options(&parameters)).unwrap();
        let counters = session.draw(0.0).unwrap();
        (session.frame().pixels().to_vec(), counters.get("leaves_met").unwrap())
    };
    let accelerations = RAYTRACE.knobs.iter().filter(|parameter| parameter.is_acceleration());
    let names: Vec<_> = accelerations.map(|parameter| parameter.name).collect();
    let (expected, baseline_visits) = render_without(&[]);
    for disabled in names.chunks(1).chain([&names[..]]) {
        let (image, leaf_visits) = render_without(disabled);
        let mismatch_count = count_mismatches(&image, &expected);
        // With one object per TLAS leaf, SAH changes the node visits but need not change the leaf visits.
        assert!(
            mismatch_count <= 3 && (leaf_visits > baseline_visits || disabled == ["heuristic"]),
            "without {disabled:?}: {mismatch_count} mismatched pixels, {leaf_visits} leaf visits \
             (baseline {baseline_visits})"
        );
    }
}

#[test]
fn sliver_triangles_around_the_camera_match_the_reference() {
    for (seed, camera) in (0..4).zip(create_cameras().into_iter().cycle()) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let vertices: Vec<_> = (0..150)
            .flat_map(|_| {
                let apex = sample_point(rng, 8.0);
                let base = sample_point(rng, 8.0);
                [apex, base, (DVec3::from(base) + DVec3::from(sample_point(rng, 0.4))).to_array()]
            })
            .collect();
        let mesh = json!({"vertices": vertices, "triangles": create_soup_indices(150)});
        let objects = vec![json!({"shape": {"mesh": mesh}, "material": "chrome"}), create_ground_plane()];
        assert_matches_reference(&create_document(camera, objects, &["shadows", "reflections"]));
    }
}

#[test]
fn instances_of_a_mesh_too_large_to_merge_match_the_reference() {
    let rng = &mut Pcg64::seed_from_u64(7);
    let heightfield = json!({"heightfield": {"size": [1, 0.4, 1], "heights": {"noise": {"samples": 64}}}});
    let objects =
        (0..160).map(|_| generate_object(rng, json!({"instance": {"of": "terrain"}}), 4.0)).collect();
    let mut document = create_document(create_perspective_camera(), objects, &["shadows"]);
    document["definitions"] = json!({"terrain": {"shape": heightfield}});
    assert_matches_reference(&document);
}

#[test]
fn triangle_intersection_is_watertight_at_vertices() {
    let rng = &mut Pcg64::seed_from_u64(1);
    let empty_scene = load_scene(&create_document(create_perspective_camera(), Vec::new(), &[]));
    let projection = empty_scene.environment(0.0).camera.create_projection(IMAGE_SIZE, Aabb64::EMPTY);
    // A grid with a vertex at a random depth on each primary ray, and a border of one pixel outside the image.
    let column_count = IMAGE_SIZE.width + 2;
    let row_count = IMAGE_SIZE.height + 2;
    let vertices = (0..column_count * row_count).map(|i| {
        let pixel = UVec2::new(i % column_count, i / column_count).as_dvec2() - 0.5;
        let (origin, direction) = projection.generate_ray(pixel);
        (origin + direction * rng.random_range(5.0..5.05)).to_array()
    });
    let cells = (0..column_count * (row_count - 1)).filter(|i| i % column_count < column_count - 1);
    let triangles =
        cells.flat_map(|i| [[i, i + 1, i + column_count], [i + 1, i + column_count + 1, i + column_count]]);
    let mesh = json!({"vertices": vertices.collect::<Vec<_>>(), "triangles": triangles.collect::<Vec<_>>()});
    let document = json!({
        "camera": create_perspective_camera(),
        "lights": [],
        "ambient": [1, 1, 1],
        "background": [1, 0, 0],
        "materials": {"white": {"color": [1, 1, 1]}},
        "objects": [{"shape": {"mesh": mesh}, "material": "white"}],
    });
    assert_matches_image(&document, &vec![u32::MAX; IMAGE_SIZE.pixel_count()], 0);
}

#[test]
fn csg_difference_removes_a_coplanar_face() {
    let create_difference = |height: f64| {
        let subtrahend =
            json!({"shape": {"box": {"size": [1, height, 3]}}, "position": [0, 0.3 + height / 2.0, 0]});
        let shape = json!({"difference": {"objects": [{"shape": {"box": {"size": [2, 2, 2]}}}, subtrahend]}});
        let objects = vec![json!({"shape": shape, "rotate": [10, 25, 5]}), create_ground_plane()];
        create_document(create_perspective_camera(), objects, &["shadows"])
    };
    // At height 0.7, the top faces of the two boxes are coplanar.
    assert_matches_image(&create_difference(0.7), &render_reference(&create_difference(2.0)), 1);
}

fn create_diffuse_document(camera: Value, effects: &[&str]) -> Value {
    let sphere = json!({"shape": {"sphere": {"radius": 1}}, "position": [1, -0.5, 0], "material": "red"});
    let cuboid = json!({"shape": {"box": {"size": [1, 2, 1]}}, "position": [-1, -1, -1]});
    create_document(camera, vec![create_ground_plane(), sphere, cuboid], effects)
}

#[test]
fn light_tracer_converges_to_the_reference() {
    for (camera, effects) in create_cameras().into_iter().zip([&["shadows"][..], &[]]) {
        let document = create_diffuse_document(camera, effects);
        let expected = render_reference(&document);
        let mean_errors = [1.0, 8.0, 64.0, 512.0].map(|rays_per_pixel| {
            let image =
                render_image(&RAYTRACE_FORWARD, &document, create_options(&[("light-rays", rays_per_pixel)]));
            compute_differences(&image, &expected).map(f64::from).sum::<f64>() / image.len() as f64
        });
        assert!(
            mean_errors.windows(2).all(|pair| pair[1] < 0.7 * pair[0]) && mean_errors[3] < 3.0,
            "{mean_errors:?}"
        );
    }
}

#[test]
fn light_tracer_is_deterministic_across_thread_counts_and_frames() {
    let document = create_diffuse_document(create_perspective_camera(), &["soft-shadows", "occlusion"]);
    let expected = render_image(&RAYTRACE_FORWARD, &document, Options { threads: 1, ..create_options(&[]) });
    let options = Options { threads: 3, ..create_options(&[]) };
    let mut session = Session::new(&RAYTRACE_FORWARD, load_scene(&document), options).unwrap();
    for _ in 0..2 {
        session.draw(0.0).unwrap();
        assert!(session.frame().pixels() == expected);
    }
}
