//! Counting of mismatched pixels.

use image::RgbImage;

use crate::size::{SizeMismatch, check_sizes};

/// The criterion by which a pixel matches the expected image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelTolerance {
    /// Each channel is within 2 code values of the expected pixel.
    PerPixel,
    /// Each channel is within 3 code values of the range of the expected 3×3 neighbourhood, so that an edge may be
    /// displaced by one pixel.
    Neighborhood,
}

impl PixelTolerance {
    /// The largest fraction of mismatched pixels with which an image passes.
    pub fn max_mismatch_fraction(self) -> f64 {
        match self {
            Self::PerPixel => 0.001,
            Self::Neighborhood => 0.005,
        }
    }

    /// Returns the fraction of all pixels that are mismatched. Pixels set in the row-major `ignore_mask` match.
    ///
    /// # Panics
    /// If the length of `ignore_mask` is not the pixel count.
    pub fn compute_mismatch_fraction(
        self,
        actual: &RgbImage,
        expected: &RgbImage,
        ignore_mask: Option<&[bool]>,
    ) -> Result<f64, SizeMismatch> {
        check_sizes(actual, expected)?;
        let pixel_count = actual.pixels().len();
        if let Some(mask) = ignore_mask {
            assert_eq!(mask.len(), pixel_count, "`ignore_mask` must have one entry per pixel");
        }
        let mismatches = actual.enumerate_pixels().enumerate().filter(|&(index, (x, y, pixel))| {
            !self.matches_pixel(pixel.0, expected, x, y) && !ignore_mask.is_some_and(|mask| mask[index])
        });
        Ok(mismatches.count() as f64 / pixel_count as f64)
    }

    fn matches_pixel(self, pixel: [u8; 3], expected: &RgbImage, x: u32, y: u32) -> bool {
        let center = expected[(x, y)].0;
        match self {
            Self::PerPixel => is_in_range(pixel, center, center, 2),
            // The first test is a fast path that avoids reading the neighbourhood.
            Self::Neighborhood => {
                is_in_range(pixel, center, center, 3) || {
                    let (min, max) = compute_neighborhood_range(expected, x, y);
                    is_in_range(pixel, min, max, 3)
                }
            }
        }
    }
}

fn is_in_range(pixel: [u8; 3], min: [u8; 3], max: [u8; 3], tolerance: u8) -> bool {
    (0..3).all(|i| (min[i].saturating_sub(tolerance)..=max[i].saturating_add(tolerance)).contains(&pixel[i]))
}

/// Returns the per-channel minimum and maximum of the 3×3 pixels around (`x`, `y`).
fn compute_neighborhood_range(image: &RgbImage, x: u32, y: u32) -> ([u8; 3], [u8; 3]) {
    let get_range = |center: u32, length: u32| center.saturating_sub(1)..length.min(center + 2);
    let (mut min, mut max) = ([u8::MAX; 3], [u8::MIN; 3]);
    for y in get_range(y, image.height()) {
        for x in get_range(x, image.width()) {
            for (channel, code) in image[(x, y)].0.into_iter().enumerate() {
                min[channel] = min[channel].min(code);
                max[channel] = max[channel].max(code);
            }
        }
    }
    (min, max)
}
