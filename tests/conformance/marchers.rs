//! Sphere tracing and fixed-step ray marching: their accelerations, and scenes with very different object sizes.

use std::f64::consts::PI;

use renderbench::core::Options;
use renderbench::measure::registry;
use renderbench::store::Device;
use renderbench_metrics::{PixelTolerance, ReferenceImage};
use serde_json::{Value, json};

use crate::{
    assert_no_failures, compare_images, compare_images_with_limit, create_options, parse_scene, render,
    render_on,
};

const MARCHERS: [&str; 2] = ["raymarch", "fixed-step"];

fn disable_parameters(names: &[&str], options: &Options) -> Options {
    let mut options = options.clone();
    options.parameters.extend(names.iter().map(|&name| (name.into(), 0.0)));
    options
}

fn build_floor_scene(camera_position: [f64; 3], objects: Value) -> Value {
    let floor = json!({"shape": {"box": {"size": [60, 1, 60]}}, "position": [0, -1, 0]});
    json!({
        "camera": {"perspective": {"position": camera_position, "look_at": [0, 0, 0]}},
        "objects": [floor, {"shape": {"group": {"objects": objects}}}],
    })
}

#[test]
fn each_acceleration_reduces_work_and_preserves_the_image() {
    let build_sphere =
        |x: f64| json!({"shape": {"sphere": {"radius": 0.3}}, "position": [0.7 * x - 2.5, 0, x % 2.0 * 0.4]});
    let blend =
        json!({"union": {"blend": 0.2, "objects": Value::from_iter((0..8).map(|x| build_sphere(x.into())))}});
    let cone = json!({"shape": {"cone": {"radius": 0.6, "height": 1}}, "position": [0, 0, 1.5]});
    let scene = parse_scene(&build_floor_scene([1.0, 3.0, 4.0], json!([{"shape": blend}, cone])));
    let options = create_options(192, 108);
    let mut failures = Vec::new();
    for renderer in MARCHERS {
        let parameters = registry::find(renderer).unwrap().knobs.iter();
        let switches =
            parameters.filter(|parameter| parameter.is_acceleration() && parameter.name != "folding");
        let accelerations: Vec<_> = switches.map(|parameter| parameter.name).collect();
        let mut accelerated = render_on(Device::Cpu, renderer, &scene, &options);
        for disabled in accelerations.chunks(1).chain([&accelerations[..]]) {
            let mut unaccelerated =
                render_on(Device::Cpu, renderer, &scene, &disable_parameters(disabled, &options));
            let label = disabled.join(" ");
            failures.extend(compare_images_with_limit(
                &format!("{renderer} {label}"),
                &unaccelerated.image,
                &accelerated.image,
                PixelTolerance::Neighborhood,
                0.003,
            ));
            let counter = if label == "pruning" { "primitive_distances" } else { "steps" };
            assert!(
                unaccelerated.count_work().get(counter).unwrap()
                    > accelerated.count_work().get(counter).unwrap(),
                "{renderer} {label}"
            );
        }
    }
    assert_no_failures(failures);
}

#[test]
fn instance_grids_match_the_reference() {
    let build_instance_grid = |shape: Value, step: [f64; 3], count: [u32; 3]| json!({"shape": shape, "position": [-9, 0, -9], "repeat": {"step": step, "count": count}});
    let sphere = json!({"sphere": {"radius": 0.4}});
    let pair = json!({"group": {"objects": [
        {"shape": {"box": {"size": [0.5, 0.9, 0.5]}}, "rotate": [0, 20, 0]},
        {"shape": {"torus": {"major": 0.3, "minor": 0.15}}, "position": [0.9, 0.3, 0.4]},
    ]}});
    let nested_grid =
        json!({"group": {"objects": [build_instance_grid(sphere.clone(), [1.1, 1.3, -0.9], [16, 2, 12])]}});
    let layouts = [
        ("disjoint", build_instance_grid(sphere.clone(), [1.2, 0.0, 1.2], [16, 1, 16])),
        ("overlapping", build_instance_grid(sphere, [0.6, 0.0, 1.5], [30, 1, 12])),
        ("grouped", build_instance_grid(pair, [2.0, 0.0, 1.6], [10, 1, 12])),
        (
            "transformed",
            json!({"shape": nested_grid, "rotate": [0, 125, 0], "scale": [1, 1.2, 0.9], "position": [4, 0, -12]}),
        ),
    ];
    // The tori are two pixels thick, so the default hit threshold would dilate them visibly.
    let options = Options { parameters: [("threshold".into(), 0.05)].into(), ..create_options(240, 135) };
    let mut failures = Vec::new();
    for (name, object) in layouts {
        let scene = parse_scene(&build_floor_scene([3.0, 7.0, 12.0], json!([object])));
        let expected = render("reference", &scene, &options).image;
        for renderer in MARCHERS {
            for disabled in [&[][..], &["folding"]] {
                let image = render(renderer, &scene, &disable_parameters(disabled, &options)).image;
                let label = format!("instances {name} {renderer} {}", disabled.len());
                failures.extend(compare_images(&label, &image, &expected, PixelTolerance::Neighborhood));
            }
        }
    }
    assert_no_failures(failures);
}

#[test]
fn domain_repetition_makes_cost_independent_of_instance_count() {
    let count_sdf_evaluations = |instances_per_axis: u32| {
        let step = 40.0 / f64::from(instances_per_axis);
        let spheres = json!({
            "shape": {"sphere": {"radius": 0.4 * step}}, "position": [-20, 0, -20],
            "repeat": {"step": [step, 0, step], "count": [instances_per_axis, 1, instances_per_axis]},
        });
        let mut output = render_on(
            Device::Cpu,
            "raymarch",
            &parse_scene(&build_floor_scene([0.0, 25.0, 9.0], json!([spheres]))),
            &create_options(128, 72),
        );
        output.count_work().get("primitive_distances").unwrap()
    };
    let (small_count, large_count) = (count_sdf_evaluations(30), count_sdf_evaluations(1500));
    assert!(
        large_count < 2 * small_count,
        "SDF evaluations grow from {small_count} to {large_count} with 2,500 times the instances"
    );
}

/// The vertices and triangles of a mesh.
type MeshData = (Vec<[f64; 3]>, Vec<[usize; 3]>);

/// Tessellates a parametric surface over the unit square into `count`² quads.
fn tessellate(count: usize, surface: impl Fn(f64, f64) -> [f64; 3]) -> MeshData {
    let stride = count + 1;
    let vertices = (0..stride * stride)
        .map(|index| surface((index / stride) as f64 / count as f64, (index % stride) as f64 / count as f64));
    let triangles = (0..count * count).map(|quad| quad / count * stride + quad % count).flat_map(|first| {
        [[first, first + 1, first + stride + 1], [first, first + stride + 1, first + stride]]
    });
    (vertices.collect(), triangles.collect())
}

fn build_ground_mesh(size: f64, count: usize) -> MeshData {
    tessellate(count, |u, v| [size * (u - 0.5), 0.0, size * (v - 0.5)])
}

/// A unit sphere that rests on y = 0.
fn build_sphere_mesh(x: f64, z: f64) -> MeshData {
    tessellate(32, |u, v| {
        let ((sin_longitude, cos_longitude), (radius, y)) = ((2.0 * PI * u).sin_cos(), (PI * v).sin_cos());
        [x + radius * sin_longitude, 1.0 + y, z + radius * cos_longitude]
    })
}

fn merge_meshes(meshes: &[MeshData]) -> Value {
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for mesh in meshes {
        triangles.extend(mesh.1.iter().map(|triangle| triangle.map(|vertex| vertex + vertices.len())));
        vertices.extend_from_slice(&mesh.0);
    }
    json!({"shape": {"mesh": {"vertices": vertices, "triangles": triangles}}})
}

fn build_close_view(objects: Value) -> Value {
    json!({
        "camera": {"perspective": {"position": [0, 2, 6], "look_at": [0, 1, 0]}},
        "lights": [{"sun": {"toward": [-0.5, 0.8, 0.4], "color": [0.8, 0.8, 0.8]}}],
        "objects": objects,
    })
}

fn build_small_objects() -> [Value; 2] {
    [
        json!({"shape": {"sphere": {"radius": 1}}, "position": [-1, 1, 0]}),
        json!({"shape": {"box": {"size": [1, 1, 1]}}, "position": [1, 0.5, 0]}),
    ]
}

/// Asserts that `renderers` keep the mean FLIP of every 48×27 region under the default error limit.
fn assert_matches_reference(renderers: &[&str], cases: &[(&str, Value)]) {
    let options = Options { parameters: [("resolution".into(), 128.0)].into(), ..create_options(192, 108) };
    let mut failures = Vec::new();
    for (name, document) in cases {
        let scene = parse_scene(document);
        let expected = render("reference", &scene, &options).image;
        let reference = ReferenceImage::new(expected);
        for &renderer in renderers {
            let image = render(renderer, &scene, &options).image;
            let mut region_errors = [0.0; 16];
            for (x, y, error) in reference.compare(&image).unwrap().flip_map.enumerate_pixels() {
                region_errors[(y / 27 * 4 + x / 48) as usize] += f32::from(error[0]) / (255.0 * 48.0 * 27.0);
            }
            let max_region_error = region_errors.into_iter().fold(0.0, f32::max);
            failures.extend(
                (max_region_error >= 0.05)
                    .then(|| format!("{name} {renderer}: a regional FLIP of {max_region_error:.3}")),
            );
        }
    }
    assert_no_failures(failures);
}

#[test]
fn a_huge_ground_matches_the_reference() {
    let [sphere, cube] = build_small_objects();
    let on_ground = |ground: Value| build_close_view(json!([sphere, cube, ground]));
    let ground_sphere =
        |radius: f64| json!({"shape": {"sphere": {"radius": radius}}, "position": [0, -radius, 0]});
    let ground_box = |height: f64| json!({"shape": {"box": {"size": [1e4, height, 1e4]}}, "position": [0, -height / 2.0, 0]});
    let quad = merge_meshes(&[build_ground_mesh(1e4, 1)]);
    let rotate_quad = |angles: [f64; 3]| json!({"shape": quad["shape"], "rotate": angles});
    let terrain = json!({"heightfield": {"size": [1e4, 1, 1e4], "heights": {"noise": {"samples": 9}}}});
    assert_matches_reference(
        &MARCHERS,
        &[
            ("quad", on_ground(quad.clone())),
            ("quad alone", build_close_view(json!([quad]))),
            ("tilted quad", on_ground(rotate_quad([3.0, 20.0, 4.0]))),
            ("back face", on_ground(rotate_quad([180.0, 0.0, 0.0]))),
            ("tessellated", on_ground(merge_meshes(&[build_ground_mesh(1e4, 20)]))),
            ("sphere 1e5", on_ground(ground_sphere(1e5))),
            ("sphere 1e6", on_ground(ground_sphere(1e6))),
            ("slab", on_ground(ground_box(1.0))),
            ("cube", on_ground(ground_box(1e4))),
            ("heightfield", on_ground(json!({"shape": terrain, "position": [0, -1, 0]}))),
            (
                "union",
                build_close_view(
                    json!([{"shape": {"union": {"objects": [sphere, cube, ground_box(100.0)]}}}]),
                ),
            ),
        ],
    );
}

#[test]
fn a_huge_or_distant_mesh_does_not_coarsen_a_small_one() {
    let near = build_sphere_mesh(0.0, 0.0);
    let far = build_sphere_mesh(0.0, -2e3);
    let ground = build_ground_mesh(1e4, 1);
    let mut welded = near.clone();
    let pole = 32;
    let first = welded.0.len();
    welded.0.extend([[-5e3, 0.0, -5e3], [-5e3, 0.0, 5e3], [5e3, 0.0, 5e3], [5e3, 0.0, -5e3]]);
    welded.1.extend((0..4).map(|corner| [pole, first + corner, first + (corner + 1) % 4]));
    let plane = json!({"shape": {"plane": {}}});
    assert_matches_reference(
        &MARCHERS,
        &[
            (
                "separate",
                build_close_view(json!([
                    merge_meshes(std::slice::from_ref(&near)),
                    merge_meshes(std::slice::from_ref(&ground))
                ])),
            ),
            ("merged", build_close_view(json!([merge_meshes(&[near.clone(), ground])]))),
            ("welded", build_close_view(json!([merge_meshes(&[welded])]))),
            ("distant", build_close_view(json!([merge_meshes(&[near, far]), plane]))),
        ],
    );
}

#[test]
fn single_triangles_interpolate_vertex_attributes() {
    let mut quad = merge_meshes(&[build_ground_mesh(6.0, 1)]);
    let mesh = &mut quad["shape"]["mesh"];
    mesh["colors"] = json!([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]);
    mesh["normals"] = json!([[0.5, -1, 0], [0, -1, 0.5], [-0.5, -1, 0], [0, -1, 0]]);
    mesh["uvs"] = json!([[0, 0], [0, 2], [2, 0], [2, 2]]);
    quad["material"] = json!("checker");
    let mut document = build_close_view(json!([quad]));
    document["materials"] =
        json!({"checker": {"texture": {"checker": {"colors": [[1, 1, 1], [0.2, 0.2, 0.2]]}}}});
    assert_matches_reference(&MARCHERS, &[("attributes", document)]);
}

#[test]
fn fixed_step_resolves_a_coarse_heightfield() {
    let build_scene = |samples: u32, height: f64| {
        json!({
            "camera": {"perspective": {"position": [3, 4, 5], "look_at": [0, 0, 0]}},
            "objects": [{"shape": {"heightfield": {"size": [4, height, 3], "heights": {"noise": {"samples": samples}}}}}],
        })
    };
    assert_matches_reference(
        &["fixed-step"],
        &[
            ("2 samples", build_scene(2, 1.16)),
            ("5 samples", build_scene(5, 1.16)),
            ("thin", build_scene(3, 0.02)),
        ],
    );
}

#[test]
fn the_conversion_label_gives_the_grid_resolution() {
    let options = Options { parameters: [("resolution".into(), 24.0)].into(), ..create_options(16, 16) };
    let scene = parse_scene(&build_close_view(json!([merge_meshes(&[
        build_sphere_mesh(0.0, 0.0),
        build_ground_mesh(1e4, 1)
    ])])));
    for renderer in MARCHERS {
        let conversions = render(renderer, &scene, &options).plan.conversions;
        let labels: Vec<_> = conversions.iter().map(|conversion| conversion.name.clone()).collect();
        assert_eq!(labels, ["meshes to single triangles", "meshes to a distance grid of 24 cells across"]);
    }
}
