//! Full-reference image metrics: FLIP, SSIM, PSNR and the fraction of mismatched pixels.
//!
//! ```
//! use image::{Rgb, RgbImage};
//! use renderbench_metrics::{PixelTolerance, ReferenceImage};
//!
//! let reference = ReferenceImage::new(RgbImage::from_pixel(16, 9, Rgb([200, 120, 40])));
//! let actual = RgbImage::from_pixel(16, 9, Rgb([201, 120, 40]));
//! assert!(reference.compare(&actual)?.flip < 0.05);
//! assert_eq!(PixelTolerance::PerPixel.compute_mismatch_fraction(&actual, reference.image(), None)?, 0.0);
//! # Ok::<(), renderbench_metrics::SizeMismatch>(())
//! ```

mod color;
mod filter;
mod flip;
mod heat_map;
mod region;
mod size;
mod ssim;
mod tolerance;

use image::{GrayImage, RgbImage};

pub use heat_map::render_heat_map;
pub use size::SizeMismatch;
pub use tolerance::PixelTolerance;

/// The expected image with its precomputed FLIP features, which all comparisons reuse.
pub struct ReferenceImage {
    image: RgbImage,
    features: Vec<flip::FlipFeatures>,
}

/// The difference between an image and a [`ReferenceImage`].
#[derive(Clone, Debug)]
pub struct Comparison {
    /// Mean LDR-FLIP at 67 pixels per degree: 0 for identical images, and at most 1.
    pub flip: f64,
    /// Structural similarity, averaged over R, G and B: 1 for identical images.
    pub ssim: f64,
    /// Peak signal-to-noise ratio in decibels: infinite for identical images.
    pub psnr: f64,
    /// The per-pixel FLIP error, quantised so that 255 represents 1.
    pub flip_map: GrayImage,
}

impl ReferenceImage {
    /// Computes the FLIP features of `image`.
    ///
    /// # Panics
    /// If `image` has no pixels.
    pub fn new(image: RgbImage) -> Self {
        Self { features: flip::compute_features(&image), image }
    }

    /// The expected image.
    pub fn image(&self) -> &RgbImage {
        &self.image
    }

    /// Computes the metrics of `actual`. The result does not depend on the thread count.
    pub fn compare(&self, actual: &RgbImage) -> Result<Comparison, SizeMismatch> {
        size::check_sizes(actual, &self.image)?;
        let errors = flip::compute_errors(&self.features, &flip::compute_features(actual));
        let mut flip_map = GrayImage::new(actual.width(), actual.height());
        for (code, error) in flip_map.iter_mut().zip(&errors) {
            *code = (error * 255.0 + 0.5) as u8;
        }
        Ok(Comparison {
            flip: errors.iter().copied().map(f64::from).sum::<f64>() / errors.len() as f64,
            ssim: ssim::compute_ssim(actual, &self.image),
            psnr: compute_psnr(actual, &self.image),
            flip_map,
        })
    }

    /// Returns the mean FLIP of the worst window of 1% of the image, not counting mismatches that a slightly
    /// displaced edge explains. `comparison` is the result of [`Self::compare`] for `actual`.
    pub fn compute_region_flip(&self, actual: &RgbImage, comparison: &Comparison) -> f64 {
        region::compute_region_flip(actual, &self.image, &comparison.flip_map)
    }
}

fn compute_psnr(a: &RgbImage, b: &RgbImage) -> f64 {
    let squared_error: u64 = a.iter().zip(b.iter()).map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2)).sum();
    10.0 * (255.0 * 255.0 * a.len() as f64 / squared_error as f64).log10()
}
