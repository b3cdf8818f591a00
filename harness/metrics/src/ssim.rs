//! Structural similarity (Wang, Bovik, Sheikh and Simoncelli, 2004) with a Gaussian window.
//!
//! It is evaluated from the moments of a + b and a − b, so that identical images give exactly 1 despite rounding.

use std::ops::Range;

use image::RgbImage;
use rayon::prelude::*;

use crate::filter::{Kernel, Plane};

const WINDOW_SIGMA: f32 = 1.5;
const WINDOW_RADIUS: usize = 5;
/// The paper's stabilising constants of the luminance term and the contrast-structure term.
const K1: f32 = 0.01;
const K2: f32 = 0.03;

/// Returns the mean SSIM over R, G and B.
pub fn compute_ssim(a: &RgbImage, b: &RgbImage) -> f64 {
    (0..3).map(|channel| compute_channel_ssim(a, b, channel)).sum::<f64>() / 3.0
}

fn compute_channel_ssim(a: &RgbImage, b: &RgbImage, channel: usize) -> f64 {
    let size = a.dimensions();
    let (a, b) = (a.as_chunks::<3>().0, b.as_chunks::<3>().0);
    let sum = |index: usize| f32::from(a[index][channel]) + f32::from(b[index][channel]);
    let difference = |index: usize| f32::from(a[index][channel]) - f32::from(b[index][channel]);
    let planes = [
        Plane::from_fn(size, sum),
        Plane::from_fn(size, |index| sum(index).powi(2)),
        Plane::from_fn(size, difference),
        Plane::from_fn(size, |index| difference(index).powi(2)),
    ];
    let window = Kernel::gaussian(WINDOW_RADIUS as i32, WINDOW_SIGMA);
    let (columns, rows) = (get_valid_range(size.0 as usize), get_valid_range(size.1 as usize));
    let sum_row = |y| {
        let moments = planes.each_ref().map(|plane| window.filter_2d(plane, y));
        columns.clone().map(|x| f64::from(compute_window_ssim(moments.each_ref().map(|row| row[x])))).sum()
    };
    let row_sums: Vec<f64> = rows.into_par_iter().map(sum_row).collect();
    row_sums.iter().sum::<f64>() / (row_sums.len() * columns.len()) as f64
}

/// Returns the coordinates along an axis at which the window is inside the image, or all if there are none.
fn get_valid_range(length: usize) -> Range<usize> {
    if length > 2 * WINDOW_RADIUS { WINDOW_RADIUS..length - WINDOW_RADIUS } else { 0..length }
}

/// The arguments are the window means of a + b, (a + b)², a − b and (a − b)².
fn compute_window_ssim([sum, sum_square, difference, difference_square]: [f32; 4]) -> f32 {
    let compute_term = |sum_moment: f32, difference_moment: f32, k: f32| {
        1.0 - difference_moment / (0.5 * (sum_moment + difference_moment) + (k * 255.0).powi(2))
    };
    let luminance = compute_term(sum * sum, difference * difference, K1);
    luminance * compute_term(sum_square - sum * sum, difference_square - difference * difference, K2)
}
