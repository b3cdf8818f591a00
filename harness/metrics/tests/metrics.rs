//! The metrics against the output of other implementations and against analytic results.

use image::{GrayImage, Luma, Rgb, RgbImage};
use renderbench_metrics::{PixelTolerance, ReferenceImage, render_heat_map};
use serde_json::Value;

const CASES_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases");

fn load_image(name: &str) -> RgbImage {
    image::open(format!("{CASES_DIRECTORY}/{name}.png")).unwrap().to_rgb8()
}

fn create_gray_image(width: u32, height: u32, get_code: impl Fn(u32, u32) -> u8) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| Rgb([get_code(x, y); 3]))
}

/// `metrics.json` holds what flip-evaluator 1.7 and scikit-image give.
#[test]
fn metrics_match_the_published_implementations() {
    let pairs: Vec<Value> =
        serde_json::from_slice(&std::fs::read(format!("{CASES_DIRECTORY}/metrics.json")).unwrap()).unwrap();
    assert!(!pairs.is_empty());
    for pair in pairs {
        let [a, b] = ["a", "b"].map(|key| load_image(pair[key].as_str().unwrap()));
        let comparison = ReferenceImage::new(a).compare(&b).unwrap();
        for (metric, value) in
            [("flip", comparison.flip), ("ssim", comparison.ssim), ("psnr", comparison.psnr)]
        {
            assert!((value - pair[metric].as_f64().unwrap()).abs() < 2e-4, "{metric} is {value} for {pair}");
        }
    }
}

#[test]
fn identical_images_have_no_error() {
    let comparison = ReferenceImage::new(load_image("glass")).compare(&load_image("glass")).unwrap();
    assert_eq!((comparison.flip, comparison.ssim, comparison.psnr), (0.0, 1.0, f64::INFINITY));
    assert!(comparison.flip_map.iter().all(|&code| code == 0));
}

#[test]
fn uniform_images_score_the_same_at_every_size() {
    for (width, height) in [(1, 1), (1, 40), (40, 1), (2, 3), (10, 11), (33, 12)] {
        let create_uniform = |code| create_gray_image(width, height, |_, _| code);
        let comparison = ReferenceImage::new(create_uniform(0)).compare(&create_uniform(255)).unwrap();
        assert!((comparison.flip - 0.9674).abs() < 1e-3, "FLIP is {} at {width}x{height}", comparison.flip);
        assert!((comparison.ssim - 1e-4).abs() < 1e-5, "SSIM is {} at {width}x{height}", comparison.ssim);
        assert_eq!(comparison.psnr, 0.0);
    }
}

#[test]
fn the_flip_map_peaks_at_the_differing_pixel() {
    let impulse = create_gray_image(64, 32, |x, y| if (x, y) == (50, 8) { 255 } else { 60 });
    let map = ReferenceImage::new(create_gray_image(64, 32, |_, _| 60)).compare(&impulse).unwrap().flip_map;
    let (x, y, _) = map.enumerate_pixels().max_by_key(|(_, _, code)| code.0).unwrap();
    assert_eq!((x, y), (50, 8));
    assert_eq!(map[(10, 20)], Luma([0]));
}

#[test]
fn different_sizes_are_rejected() {
    let (wide, tall) = (create_gray_image(3, 2, |_, _| 0), create_gray_image(2, 3, |_, _| 0));
    assert!(PixelTolerance::PerPixel.compute_mismatch_fraction(&tall, &wide, None).is_err());
    let error = ReferenceImage::new(wide).compare(&tall).unwrap_err();
    assert_eq!(error.to_string(), "the images differ in size: 3x2 and 2x3");
}

#[test]
fn the_tolerances_are_2_and_3_code_values() {
    let expected = create_gray_image(8, 1, |_, _| 100);
    let actual = create_gray_image(8, 1, |x, _| [96, 97, 98, 100, 100, 102, 103, 104][x as usize]);
    assert_eq!(PixelTolerance::PerPixel.compute_mismatch_fraction(&actual, &expected, None), Ok(0.5));
    assert_eq!(PixelTolerance::Neighborhood.compute_mismatch_fraction(&actual, &expected, None), Ok(0.25));
}

#[test]
fn the_neighborhood_tolerance_accepts_an_edge_displaced_by_one_pixel() {
    let create_edge = |edge| create_gray_image(8, 4, |x, _| if x < edge { 0 } else { 255 });
    assert_eq!(
        PixelTolerance::PerPixel.compute_mismatch_fraction(&create_edge(5), &create_edge(4), None),
        Ok(0.125)
    );
    assert_eq!(
        PixelTolerance::Neighborhood.compute_mismatch_fraction(&create_edge(5), &create_edge(4), None),
        Ok(0.0)
    );
    assert_eq!(
        PixelTolerance::Neighborhood.compute_mismatch_fraction(&create_edge(6), &create_edge(4), None),
        Ok(0.125)
    );
}

#[test]
fn ignored_pixels_are_not_mismatched() {
    let (black, white) = (create_gray_image(2, 2, |_, _| 0), create_gray_image(2, 2, |_, _| 255));
    assert_eq!(
        PixelTolerance::PerPixel.compute_mismatch_fraction(&white, &black, Some(&[true, false, true, true])),
        Ok(0.25)
    );
}

#[test]
fn the_heat_map_brightens_with_the_error() {
    let colors = render_heat_map(&GrayImage::from_fn(16, 1, |x, _| Luma([17 * x as u8])));
    assert!(image::imageops::grayscale(&colors).iter().is_sorted_by(|a, b| a < b));
}
