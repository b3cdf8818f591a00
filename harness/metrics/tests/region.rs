//! The region error against the default limit, on synthetic images of several sizes.

use image::{Rgb, RgbImage};
use renderbench_metrics::ReferenceImage;

const DEFAULT_MAX_ERROR: f64 = 0.05;
const SIZES: [(u32, u32); 3] = [(160, 90), (200, 300), (640, 360)];
const FLOOR: Rgb<u8> = Rgb([200, 200, 190]);
const OBJECT: Rgb<u8> = Rgb([180, 60, 40]);

fn draw_mask((width, height): (u32, u32), is_object: impl Fn(u32, u32) -> bool) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| if is_object(x, y) { OBJECT } else { FLOOR })
}

/// Returns the mean FLIP and the region error.
fn compute_errors(actual: &RgbImage, expected: &RgbImage) -> (f64, f64) {
    let reference = ReferenceImage::new(expected.clone());
    let comparison = reference.compare(actual).unwrap();
    (comparison.flip, reference.compute_region_flip(actual, &comparison))
}

#[test]
fn a_missing_or_extra_object_exceeds_the_limit_at_any_size_and_position() {
    for (width, height) in SIZES {
        let (side, empty) = (height / 15, draw_mask((width, height), |_, _| false));
        for (left, top) in [(0, 0), (width / 3, height / 2), (width - side, height - side)] {
            let is_object = |x, y| (left..left + side).contains(&x) && (top..top + side).contains(&y);
            let object = draw_mask((width, height), is_object);
            for (mean, region) in [compute_errors(&empty, &object), compute_errors(&object, &empty)] {
                assert!(mean < 0.01, "mean {mean} at {width}x{height}");
                assert!(region > DEFAULT_MAX_ERROR, "region {region} at {width}x{height}, ({left}, {top})");
            }
        }
    }
}

#[test]
fn missing_objects_one_pixel_wide_exceed_the_limit() {
    let bars = draw_mask(SIZES[0], |x, _| (40..60).contains(&x) && x % 4 == 0);
    assert!(compute_errors(&draw_mask(SIZES[0], |_, _| false), &bars).1 > DEFAULT_MAX_ERROR);
}

#[test]
fn edges_displaced_by_one_pixel_are_not_counted() {
    for size in SIZES {
        // The margin keeps every checker inside both images.
        let is_checker =
            |x, y| (7..size.0 - 7).contains(&x) && (7..size.1 - 7).contains(&y) && (x / 7 + y / 7) % 2 == 0;
        let draw_checkers = |shift| draw_mask(size, |x, y| is_checker(x + shift, y + shift));
        let (mean, region) = compute_errors(&draw_checkers(2), &draw_checkers(1));
        assert!(mean > DEFAULT_MAX_ERROR && region == 0.0, "mean {mean}, region {region} at {size:?}");
    }
}

#[test]
fn a_uniform_error_equals_the_mean_at_any_size() {
    for size in [(1, 1), (1, 40), (40, 1), (13, 11), (160, 90)] {
        let (mean, region) = compute_errors(&draw_mask(size, |_, _| true), &draw_mask(size, |_, _| false));
        assert!((mean - region).abs() < 1.0 / 255.0, "mean {mean}, region {region} at {size:?}");
    }
}
