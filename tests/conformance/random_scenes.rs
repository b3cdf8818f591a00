//! Properties of seeded random CSG scenes.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use renderbench::core::Options;
use renderbench::scenes::Scene;
use renderbench::store::Device;
use renderbench_metrics::PixelTolerance;
use serde_json::{Value, json};

use crate::{
    assert_no_failures, compare_images, compare_images_with_limit, create_options, get_test_device,
    parse_scene, render,
};

fn sample_vector(rng: &mut Pcg64, min: f64, max: f64) -> [f64; 3] {
    [(); 3].map(|()| rng.random_range(min..max))
}

fn generate_primitive(rng: &mut Pcg64, half_extent: f64) -> Value {
    let [a, b, c] = sample_vector(rng, 0.4, 0.9);
    let shapes = [
        json!({"sphere": {"radius": a}}),
        json!({"box": {"size": [a + 0.4, b + 0.4, c + 0.4]}}),
        json!({"cylinder": {"radius": a, "height": 2.0 * b}}),
        json!({"cone": {"radius": a, "height": 2.0 * b}}),
        json!({"capsule": {"radius": a / 2.0, "height": b}}),
        json!({"torus": {"major": a, "minor": b / 3.0}}),
        json!({"octahedron": {"radius": a}}),
    ];
    let shape = &shapes[rng.random_range(0..7)];
    let material = ["red", "blue"][rng.random_range(0..2)];
    let scale = if rng.random_bool(0.3) { sample_vector(rng, 0.7, 1.3) } else { [1.0; 3] };
    let position = sample_vector(rng, -half_extent, half_extent);
    let rotate = sample_vector(rng, 0.0, 360.0);
    json!({"shape": shape, "position": position, "rotate": rotate, "scale": scale, "material": material})
}

/// Returns a union of `count` primitives, differences and intersections above a plane. `blend` is its smoothing radius.
pub fn generate_random_scene(seed: u64, count: usize, blend: f64) -> Arc<Scene> {
    let rng = &mut Pcg64::seed_from_u64(seed);
    let half_extent = 0.7 * (count as f64).cbrt();
    let children: Vec<_> = (0..count)
        .map(|index| {
            let Some(operator) = ["difference", "intersection"].get(index % 5) else { return generate_primitive(rng, half_extent) };
            let objects = [generate_primitive(rng, 0.3), generate_primitive(rng, 0.3)];
            json!({"shape": {*operator: {"objects": objects, "blend": blend / 2.0}}, "position": sample_vector(rng, -half_extent, half_extent)})
        })
        .collect();
    parse_scene(&json!({
        "camera": {"perspective": {"position": [1.5 * half_extent, 1.8 * half_extent, 3.5 * half_extent], "look_at": [0, 0, 0]}},
        "materials": {"red": {"color": [0.8, 0.2, 0.2]}, "blue": {"color": [0.2, 0.3, 0.8]}},
        "objects": [
            {"shape": {"union": {"objects": children, "blend": blend}}},
            {"shape": {"plane": {}}, "position": [0, -half_extent, 0]},
        ],
    }))
}

#[test]
fn analytic_and_marched_intersections_agree() {
    let mut failures = Vec::new();
    for seed in 0..8 {
        let scene = generate_random_scene(seed, 7, 0.0);
        let options = create_options(240, 135);
        let expected = render("reference", &scene, &options).image;
        for (renderer, tolerance) in [
            ("raytrace", PixelTolerance::PerPixel),
            ("raymarch", PixelTolerance::Neighborhood),
            ("fixed-step", PixelTolerance::Neighborhood),
        ] {
            let image = render(renderer, &scene, &options).image;
            failures.extend(compare_images(
                &format!("solids {seed} {renderer}"),
                &image,
                &expected,
                tolerance,
            ));
        }
    }
    assert_no_failures(failures);
}

#[test]
fn pruning_reduces_work_and_preserves_the_image() {
    let mut failures = Vec::new();
    // The CPU builds a BVH over a large union. Without pruning, 120 children exceed lavapipe's loop iteration limit.
    let max_child_count = if get_test_device() == Device::Cpu { 120 } else { 30 };
    for (seed, count, blend) in [(0, 6, 0.5), (1, 20, 0.3), (2, 20, 0.0), (3, max_child_count, 0.15)] {
        let scene = generate_random_scene(seed, count, blend);
        let pruned_options = create_options(160, 90);
        let unpruned_options =
            Options { parameters: [("pruning".into(), 0.0)].into(), ..pruned_options.clone() };
        // Pruning moves sphere tracing's samples, and so its hits within the threshold. Fixed-step samples do not move.
        for (renderer, tolerance) in
            [("raymarch", PixelTolerance::Neighborhood), ("fixed-step", PixelTolerance::PerPixel)]
        {
            let mut pruned = render(renderer, &scene, &pruned_options);
            let mut unpruned = render(renderer, &scene, &unpruned_options);
            failures.extend(compare_images_with_limit(
                &format!("pruning {seed} {renderer}"),
                &pruned.image,
                &unpruned.image,
                tolerance,
                0.003,
            ));
            let [pruned_count, unpruned_count] = [&mut pruned, &mut unpruned]
                .map(|output| output.count_work().get("primitive_distances").unwrap());
            assert!(
                pruned_count < unpruned_count,
                "seed {seed}, {renderer}: {pruned_count} of {unpruned_count}"
            );
        }
    }
    assert_no_failures(failures);
}
