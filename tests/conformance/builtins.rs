//! The built-in scenes, in every technique that is expected to support them.

use std::sync::Arc;

use renderbench::core::Options;
use renderbench::measure::{registry, to_rgb_image};
use renderbench::scenes::{BUILTINS, LoadOptions, Scene};
use renderbench_metrics::{PixelTolerance, ReferenceImage};

use crate::{
    assert_no_failures, compare_images, compare_images_with_limit, create_options, expand_variants,
    get_test_device, list_simd_levels, render, try_render,
};

/// The support matrix, for a built-in scene with its own effects on either device.
pub fn is_supported(scene: &str, renderer: &str) -> bool {
    match renderer {
        "dda-columns" => scene == "maze",
        "isometric" => scene == "blocks",
        "raytrace-forward" => !["sphereflake", "glass"].contains(&scene),
        _ => true,
    }
}

/// Whether a ranked renderer that supports `scene` must render it with no approximation or lossy conversion.
fn is_exact(scene: &str, renderer: &str) -> bool {
    match renderer {
        "raytrace" => !["morph", "menger", "mandelbulb"].contains(&scene),
        "raymarch" | "fixed-step" => false,
        _ => ["blocks", "maze"].contains(&scene),
    }
}

pub fn load_builtin(name: &str, complexity: f64) -> Arc<Scene> {
    Scene::load(name, &LoadOptions { seed: 7, complexity, ..LoadOptions::default() }).unwrap().into()
}

#[test]
fn all_six_techniques_match_the_reference_on_blocks() {
    let scene = load_builtin("blocks", 1.0);
    let options = create_options(640, 360);
    let expected = render("reference", &scene, &options).image;
    let mut failures = Vec::new();
    for renderer in expand_variants(&["raster", "raytrace", "dda", "isometric", "raymarch", "fixed-step"]) {
        let tolerance =
            if renderer == "fixed-step" { PixelTolerance::Neighborhood } else { PixelTolerance::PerPixel };
        for simd in list_simd_levels(renderer) {
            let image = render(renderer, &scene, &Options { simd, ..options.clone() }).image;
            failures.extend(compare_images(
                &format!("blocks {renderer} {simd}"),
                &image,
                &expected,
                tolerance,
            ));
        }
    }
    assert_no_failures(failures);
}

#[test]
fn every_renderer_follows_the_support_matrix_and_matches_the_reference() {
    let mut failures = Vec::new();
    for name in BUILTINS.iter().map(|builtin| builtin.name) {
        let scene = load_builtin(name, 0.25);
        let options = create_options(128, 72);
        let frame_times = scene.frame_times();
        let times = if frame_times.len() > 1 {
            vec![0.0, frame_times[frame_times.len() / 2 - 1]]
        } else {
            frame_times
        };
        let mut reference_session = render("reference", &scene, &options).session;
        let references = Vec::from_iter(times.iter().map(|&time| {
            ReferenceImage::new(reference_session.render_image(time).map(to_rgb_image).unwrap())
        }));
        for renderer in registry::list_ranked(get_test_device()).into_iter().map(|technique| technique.name) {
            let output = try_render(get_test_device(), renderer, &scene, &options);
            assert_eq!(
                output.is_ok(),
                is_supported(name, renderer),
                "{name} {renderer}: {:?}",
                output.as_ref().err()
            );
            let Ok(mut output) = output else { continue };
            assert_eq!(output.plan.is_exact(), is_exact(name, renderer), "exactness of {name} {renderer}");
            for (&time, reference) in times.iter().zip(&references) {
                let label = format!("{name} {renderer} {time}");
                let image = if time == 0.0 {
                    output.image.clone()
                } else {
                    output.session.render_image(time).map(to_rgb_image).unwrap()
                };
                if output.plan.is_exact() {
                    failures.extend(compare_images_with_limit(
                        &label,
                        &image,
                        reference.image(),
                        PixelTolerance::Neighborhood,
                        0.005,
                    ));
                }
                let flip = reference.compare(&image).unwrap().flip;
                failures.extend(
                    (!(0.0..=0.3).contains(&flip)).then(|| format!("{label}: FLIP {flip:.3} exceeds 0.3")),
                );
            }
        }
    }
    assert_no_failures(failures);
}
