//! The error of the worst region of an image, which is independent of the correct pixels elsewhere.
//!
//! A small window alone would penalise every silhouette that moves by a pixel, so mismatches that a displaced
//! edge explains are masked first. Window and edge radius scale with the image, so that a scene scores about
//! the same at any resolution.

use image::{GrayImage, RgbImage};
use rayon::prelude::*;

/// The side of the square window, as a fraction of the square root of the image area.
const WINDOW_FRACTION: f64 = 0.1;
/// In a smaller window, a few isolated pixels would dominate the mean.
const MIN_WINDOW_SIDE: usize = 12;
/// How far an edge may be displaced, in the same unit: 3 pixels at 1280×720. It is at least 1 pixel.
const EDGE_RADIUS_FRACTION: f64 = 1.0 / 320.0;
/// Code values by which a channel may lie outside the range of its neighbourhood.
const TOLERANCE: u8 = 3;

/// Returns the maximum over all windows of the mean of `flip_map`, with mismatches due to edge displacement counted as
/// 0.
pub fn compute_region_flip(actual: &RgbImage, expected: &RgbImage, flip_map: &GrayImage) -> f64 {
    let (width, height) = (actual.width() as usize, actual.height() as usize);
    let scale = ((width * height) as f64).sqrt();
    let radius = ((scale * EDGE_RADIUS_FRACTION).round() as usize).max(1);
    let mut errors = vec![0; width * height];
    // The test is symmetric: one direction detects extra features in `actual`, and the other missing ones, such as an
    // object thinner than `radius`.
    for (image, other) in [(actual, expected), (expected, actual)] {
        let (min, max) = (filter_extremum(other, radius, u8::min), filter_extremum(other, radius, u8::max));
        let (image, flip_map) = (image.as_raw(), flip_map.as_raw());
        let is_outside = |i: usize| {
            image[i] < min[i].saturating_sub(TOLERANCE) || image[i] > max[i].saturating_add(TOLERANCE)
        };
        errors.par_iter_mut().enumerate().for_each(|(index, error)| {
            if (3 * index..3 * index + 3).any(is_outside) {
                *error = flip_map[index];
            }
        });
    }
    let side = ((scale * WINDOW_FRACTION).round() as usize).max(MIN_WINDOW_SIDE);
    find_max_window_mean(&errors, width, (side.min(width), side.min(height))) / 255.0
}

/// Separable minimum or maximum filter of each channel over a square of `radius` pixels around each pixel.
fn filter_extremum(image: &RgbImage, radius: usize, select: impl Fn(u8, u8) -> u8 + Sync) -> Vec<u8> {
    let row_length = 3 * image.width() as usize;
    let merge = |target: &mut [u8], source: &[u8]| {
        target.iter_mut().zip(source).for_each(|(target, &source)| *target = select(*target, source));
    };
    let mut filtered = image.as_raw().clone();
    filtered.par_chunks_mut(row_length).enumerate().for_each(|(y, row)| {
        let window_rows = image.chunks(row_length).take(y + radius + 1).skip(y.saturating_sub(radius));
        window_rows.for_each(|source| merge(row, source));
        let columns = row.to_vec();
        for offset in (3..row_length).step_by(3).take(radius) {
            merge(row, &columns[offset..]);
            merge(&mut row[offset..], &columns);
        }
    });
    filtered
}

/// Slides a window over every position inside an image of `width` columns, with running sums.
fn find_max_window_mean(values: &[u8], width: usize, (window_width, window_height): (usize, usize)) -> f64 {
    let mut column_sums = vec![0_u64; width];
    let mut max_sum = 0;
    for (y, row) in values.chunks(width).enumerate() {
        column_sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += u64::from(value));
        let Some(top) = (y + 1).checked_sub(window_height) else { continue };
        let mut sum: u64 = column_sums[..window_width].iter().sum();
        max_sum = max_sum.max(sum);
        for (entering, leaving) in column_sums[window_width..].iter().zip(&column_sums) {
            sum = sum + entering - leaving;
            max_sum = max_sum.max(sum);
        }
        column_sums.iter_mut().zip(&values[top * width..]).for_each(|(sum, &value)| *sum -= u64::from(value));
    }
    max_sum as f64 / (window_width * window_height) as f64
}
