//! Small scenes with golden images. Most target a common rendering defect.

use std::sync::Arc;

use renderbench::core::Options;
use renderbench::scenes::{LoadOptions, Scene};
use renderbench_metrics::PixelTolerance;
use serde_json::Value;

use crate::{
    assert_no_failures, compare_images_with_limit, create_options, expand_variants, list_simd_levels, render,
};

const CASE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

/// One renderer on one scene of `index.json`.
struct TestCase {
    name: String,
    renderer: String,
    tolerance: PixelTolerance,
    scene: Arc<Scene>,
    options: Options,
}

fn load_test_cases() -> Vec<TestCase> {
    let index: Vec<Value> =
        serde_json::from_slice(&std::fs::read(format!("{CASE_DIRECTORY}/index.json")).unwrap()).unwrap();
    let mut test_cases = Vec::new();
    for case in &index {
        let [name, size, effects] = ["name", "size", "effects"].map(|key| case[key].as_str().unwrap());
        let (width, height) = size.split_once('x').unwrap();
        let effects = Some(effects.parse().unwrap());
        let options = Options { effects, ..create_options(width.parse().unwrap(), height.parse().unwrap()) };
        let scene =
            Arc::new(Scene::load(&format!("{CASE_DIRECTORY}/{name}.json"), &LoadOptions::default()).unwrap());
        for (key, tolerance) in [("exact", PixelTolerance::PerPixel), ("close", PixelTolerance::Neighborhood)]
        {
            let renderers =
                Vec::from_iter(case[key].as_array().unwrap().iter().map(|name| name.as_str().unwrap()));
            test_cases.extend(expand_variants(&renderers).into_iter().map(|renderer| TestCase {
                name: name.into(),
                renderer: renderer.into(),
                tolerance,
                scene: scene.clone(),
                options: options.clone(),
            }));
        }
    }
    assert!(!test_cases.is_empty());
    test_cases
}

#[test]
fn every_renderer_matches_the_golden_images_at_every_simd_level() {
    let mut failures = Vec::new();
    for TestCase { name, renderer, tolerance, scene, options } in load_test_cases() {
        let expected = image::open(format!("{CASE_DIRECTORY}/{name}.png")).unwrap().into_rgb8();
        let limit = if name == "seams" { 0.0 } else { tolerance.max_mismatch_fraction() };
        for simd in list_simd_levels(&renderer) {
            let image = render(&renderer, &scene, &Options { simd, ..options.clone() }).image;
            failures.extend(compare_images_with_limit(
                &format!("{name} {renderer} {simd}"),
                &image,
                &expected,
                tolerance,
                limit,
            ));
        }
    }
    assert_no_failures(failures);
}

#[test]
fn images_and_counters_are_independent_of_thread_count() {
    for TestCase { name, renderer, scene, options, .. } in load_test_cases() {
        let [mut single_threaded, mut multithreaded] =
            [1, 5].map(|threads| render(&renderer, &scene, &Options { threads, ..options.clone() }));
        assert!(single_threaded.image == multithreaded.image, "{name} by {renderer}");
        assert_eq!(single_threaded.count_work(), multithreaded.count_work(), "{name} by {renderer}");
    }
}

#[test]
fn ray_counts_match_the_reference() {
    let is_ray_based = |case: &TestCase| ["raytrace", "dda", "raymarch"].contains(&case.renderer.as_str());
    let ray_cases: Vec<_> = load_test_cases().into_iter().filter(is_ray_based).collect();
    assert!(!ray_cases.is_empty());
    for TestCase { name, renderer, scene, options, .. } in ray_cases {
        let counters = render(&renderer, &scene, &options).count_work();
        let expected_counters = render("reference", &scene, &options).count_work();
        assert!(expected_counters.get("eye_hits").unwrap() > 0, "{name}");
        for (counter, expected) in expected_counters.iter() {
            let actual = counters.get(counter).unwrap();
            assert!(
                actual.abs_diff(expected) <= expected / 25,
                "{name} by {renderer}: {actual} {counter}, expected {expected}"
            );
        }
    }
}
