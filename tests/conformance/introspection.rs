//! Debug outputs (G-buffer, cost map, ray trace), checked against the reference, the counters and analytic results.

use std::sync::Arc;

use glam::{Affine3A, UVec2, Vec3};
use renderbench::core::debug::{CostScope, GBufferSample, RayTrace, TraversalEvent};
use renderbench::core::{Options, Session, Simd};
use renderbench::measure::registry;
use renderbench::scenes::Scene;
use renderbench::store::Device;
use serde_json::json;

use crate::builtins::is_supported;
use crate::{create_options, parse_scene};

const WIDTH: usize = 75;
const HEIGHT: usize = 41;

fn load_default_builtin(name: &str) -> Arc<Scene> {
    Scene::load(name, &Default::default()).unwrap().into()
}

fn create_session(renderer: &str, scene: &Arc<Scene>, simd: Simd, parameters: &[(&str, f64)]) -> Session {
    let technique = registry::find(renderer).unwrap();
    parameters
        .iter()
        .for_each(|&(name, value)| registry::validate_parameter(technique, name, value).unwrap());
    let parameters = parameters.iter().map(|&(name, value)| (name.into(), value)).collect();
    let options = Options { simd, parameters, ..create_options(WIDTH as u32, HEIGHT as u32) };
    Session::new(technique, scene.clone(), options).unwrap()
}

fn trace_center_pixel(renderer: &str, scene: &Arc<Scene>, parameters: &[(&str, f64)]) -> RayTrace {
    let mut session = create_session(renderer, scene, Simd::best(), parameters);
    session
        .run_debug_query(0.0, |renderer, view| renderer.trace_pixel(view, UVec2::new(37, 20)))
        .unwrap()
        .unwrap()
}

fn build_z_axis_view(objects: serde_json::Value) -> Arc<Scene> {
    parse_scene(&json!({
        "camera": {"perspective": {"position": [0.6, 0.6, 9], "look_at": [0.6, 0.6, 0], "fov": 20}},
        "materials": {"m": {}},
        "objects": objects,
    }))
}

/// Whether `point` is in the unit cube transformed by `box_to_world`, with a 0.1% tolerance.
fn box_contains(box_to_world: Affine3A, point: Vec3) -> bool {
    (box_to_world.inverse().transform_point3(point) - 0.5).abs().max_element() < 0.501
}

#[test]
fn every_gbuffer_matches_the_reference() {
    let samples_match = |pair: &(&Option<GBufferSample>, &Option<GBufferSample>)| match pair {
        (Some(a), Some(b)) => (a.distance / b.distance - 1.0).abs() < 0.01 && a.normal.dot(b.normal) > 0.99,
        (a, b) => a.is_none() && b.is_none(),
    };
    let scenes = ["blocks", "maze"].map(load_default_builtin);
    let render_gbuffer = |mut session: Session| {
        session.run_debug_query(0.0, |renderer, view| renderer.render_gbuffer(view)).unwrap()
    };
    let expected =
        scenes.each_ref().map(|scene| render_gbuffer(create_session("reference", scene, Simd::SCALAR, &[])));
    for (technique, simd) in registry::list_supported(Device::Cpu)
        .flat_map(|technique| [Simd::SCALAR, Simd::best()].map(|simd| (technique.name, simd)))
    {
        let match_fractions =
            scenes.iter().zip(&expected).filter(|(scene, _)| is_supported(&scene.name, technique)).map(
                |(scene, expected)| {
                    let actual = render_gbuffer(create_session(technique, scene, simd, &[]));
                    actual.iter().zip(expected).filter(samples_match).count() as f64 / expected.len() as f64
                },
            );
        let fractions: Vec<_> = match_fractions.collect();
        assert!(
            !fractions.is_empty() && fractions.iter().all(|&fraction| fraction > 0.9),
            "{technique}, {simd}: {fractions:?}"
        );
    }
}

#[test]
fn a_cost_map_sums_to_the_counters_and_does_not_affect_the_next_frame() {
    const RAY_COUNTERS: [&str; 5] =
        ["eye_hits", "shadow_rays", "reflect_rays", "refract_rays", "column_rays"];
    let (blocks, maze) = (load_default_builtin("blocks"), load_default_builtin("maze"));
    let single_ray_dda = ("dda", &[("beams", 0.0)][..]);
    for (name, parameters) in registry::list_supported(Device::Cpu)
        .map(|technique| (technique.name, &[][..]))
        .chain([single_ray_dda])
    {
        let scene = if is_supported("blocks", name) { &blocks } else { &maze };
        let mut session = create_session(name, scene, Simd::best(), parameters);
        let counters = session.draw(0.0).unwrap();
        let image = session.frame().to_rgba();
        let (cost_map, _) = session
            .run_debug_query(0.0, |renderer, view| {
                (renderer.render_cost_map(view), renderer.render_gbuffer(view))
            })
            .unwrap();
        assert!(session.draw(0.0).unwrap() == counters && session.frame().to_rgba() == image, "{name}");

        let is_first_of_its_scope = |&(pixel, _): &(usize, f32)| match cost_map.scope {
            CostScope::Pixel => true,
            CostScope::Tile(tile_size) => {
                (pixel % WIDTH).is_multiple_of(tile_size) && (pixel / WIDTH).is_multiple_of(tile_size)
            }
            CostScope::Column => pixel < WIDTH,
        };
        let total: f32 = cost_map
            .counts
            .iter()
            .copied()
            .enumerate()
            .filter(is_first_of_its_scope)
            .map(|(_, count)| count)
            .sum();
        let counter_total: u64 =
            counters.iter().filter(|(name, _)| !RAY_COUNTERS.contains(name)).map(|(_, count)| count).sum();
        assert!(total > 0.0, "{name}");
        match name {
            "raymarch" | "fixed-step" => assert_eq!(Some(total as u64), counters.get("steps"), "{name}"),
            "raytrace" | "dda" => assert_eq!(total as u64, counter_total, "{name}"),
            // The counters include the inactive SIMD lanes beyond the last column.
            "dda-columns" => {
                assert!((0.9..=1.0).contains(&(total / counter_total as f32)), "{total} of {counter_total}")
            }
            _ => {}
        }
    }
}

#[test]
fn raster_tests_an_occluded_triangle_only_without_culling() {
    let build_triangle = |z: f64| {
        let vertices = [[-50.0, -50.0, z], [50.0, -50.0, z], [0.0, 50.0, z]];
        json!({"shape": {"mesh": {"vertices": vertices, "triangles": [[0, 1, 2]]}}})
    };
    let scene = build_z_axis_view(json!([build_triangle(0.0), build_triangle(-3.0)]));
    for (culling, expected_test_count) in [(1.0, 1.0), (0.0, 2.0)] {
        let mut session = create_session("raster", &scene, Simd::best(), &[("culling", culling)]);
        let cost_map = session.run_debug_query(0.0, |renderer, view| renderer.render_cost_map(view)).unwrap();
        assert_eq!(cost_map.counts, [expected_test_count; WIDTH * HEIGHT], "culling {culling}");
    }
}

#[test]
fn sphere_tracing_radii_equal_the_sdf_and_fixed_steps_are_uniform() {
    let scene = build_z_axis_view(json!([{"shape": {"sphere": {"radius": 1}}}]));
    let center = -scene.world(0.0).origin().as_vec3();
    let expected_t = 9.0 - 0.28f32.sqrt();

    let sphere_trace = trace_center_pixel("raymarch", &scene, &[("relaxation", 0.0)]);
    let radius_errors = sphere_trace.events.iter().filter_map(|event| match *event {
        TraversalEvent::SdfEvaluation { t, radius } => {
            Some((sphere_trace.origin + sphere_trace.direction * t).distance(center) - 1.0 - radius)
        }
        _ => None,
    });
    let radius_errors: Vec<_> = radius_errors.collect();
    assert!(
        radius_errors.len() > 3 && radius_errors.iter().all(|error| error.abs() < 1e-4),
        "{radius_errors:?}"
    );

    let fixed_step_trace = trace_center_pixel("fixed-step", &scene, &[("step", 0.1), ("pruning", 0.0)]);
    let samples: Vec<_> = fixed_step_trace
        .events
        .iter()
        .filter_map(|event| if let TraversalEvent::InsideTest { t } = *event { Some(t) } else { None })
        .collect();
    assert!(
        samples.len() > 3 && samples.windows(2).all(|pair| (pair[1] - pair[0] - 0.1).abs() < 1e-4),
        "{samples:?}"
    );
    assert!(
        (samples[samples.len() - 1] - 8.5).abs() < 1e-4
            && matches!(fixed_step_trace.events.last(), Some(TraversalEvent::Bisection { .. }))
    );
    assert!(
        [sphere_trace, fixed_step_trace].iter().all(|trace| (trace.t_hit.unwrap() - expected_t).abs() < 0.02)
    );

    let mut marcher = create_session("raymarch", &scene, Simd::best(), &[]);
    let distances = marcher
        .run_debug_query(0.0, |renderer, _| renderer.sample_field(&[center, center + Vec3::X * 3.0]))
        .unwrap()
        .unwrap();
    assert!((distances[0] + 1.0).abs() < 1e-5 && (distances[1] - 2.0).abs() < 1e-5, "{distances:?}");
}

#[test]
fn visited_cells_follow_the_ray_and_a_bvh_leaf_contains_the_hit() {
    let row = ["m.", "..", "..", "..", "..", ".m"];
    let scene = build_z_axis_view(json!([{"shape": {"voxels": {"layers": [row], "palette": {"m": "m"}}}}]));
    let single_ray = trace_center_pixel("dda", &scene, &[("beams", 0.0), ("bricks", 0.0)]);
    // One padding cell, then the five empty cells before the face at z = 1.
    assert_eq!(single_ray.events.len(), 6);
    for (step, event) in (0u8..).zip(&single_ray.events) {
        let point = single_ray.origin + single_ray.direction * (2.5 + f32::from(step));
        assert!(
            matches!(*event, TraversalEvent::CellVisit(box_to_world) if box_contains(box_to_world, point)),
            "{step}: {event:?}"
        );
    }
    let (beam, bvh_trace) =
        (trace_center_pixel("dda", &scene, &[]), trace_center_pixel("raytrace", &scene, &[]));
    assert!([&single_ray, &beam, &bvh_trace].iter().all(|trace| (trace.t_hit.unwrap() - 8.0).abs() < 1e-4));
    let hit = bvh_trace.origin + bvh_trace.direction * 8.0;
    assert!(beam.events.iter().any(
        |event| matches!(*event, TraversalEvent::SlabVisit(box_to_world) if box_contains(box_to_world, hit))
    ));
    assert!(bvh_trace.events.iter().any(
        |event| matches!(*event, TraversalEvent::LeafVisit(box_to_world) if box_contains(box_to_world, hit))
    ));
}
