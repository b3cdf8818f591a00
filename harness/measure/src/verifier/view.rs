//! The comparison of one view with the reference.

use image::{GrayImage, RgbImage};
use renderbench_metrics::{PixelTolerance, ReferenceImage};
use renderbench_reference::Alternative;
use renderbench_results::Score;

use crate::expected::{ExpectedView, find_nearest, get_neighborhood, resolve_alternatives};
use crate::sample_grid::SampleGrid;

/// In an image of any size, this many pixel centres may lie on an edge, where rounding determines their coverage.
const MIN_ALLOWED_MISMATCH_COUNT: f64 = 8.0;
/// The fraction of pixels that may be mismatched through edge displacement, in an image with high-frequency detail.
const MAX_EDGE_FRACTION: f64 = 0.01;
const SIZE_INVARIANT: &str = "both images have the size of the sample grid";

/// Verifies images of one view.
pub(super) struct ViewVerifier {
    pub reference: ReferenceImage,
    alternatives: Vec<Alternative>,
    grid: SampleGrid,
    is_supersampled: bool,
}

/// How the sampled pixels of one view differ from the reference.
pub(super) struct ViewResult {
    pub score: Score,
    pub flip_map: GrayImage,
    /// The fraction of pixels that have no valid colour, if it is more than an exact renderer is allowed.
    pub excess_mismatch: Option<f64>,
}

impl ViewVerifier {
    pub fn new(expected: ExpectedView, grid: SampleGrid, is_supersampled: bool) -> Self {
        let ExpectedView { image, alternatives } = expected;
        Self { reference: ReferenceImage::new(image), alternatives, grid, is_supersampled }
    }

    /// Compares `image`, which has the full resolution. `region_flip` and the exactness test accept every valid
    /// colour of a pixel. The other scores are those that `diff` gives for the two images.
    pub fn verify_image(&self, image: &RgbImage) -> ViewResult {
        let actual = self.grid.subsample(image);
        let expected = self.reference.image();
        let comparison = self.reference.compare(&actual).expect(SIZE_INVARIANT);
        let resolved = resolve_alternatives(expected, &self.alternatives, &actual, self.is_supersampled);
        let excess_mismatch = self.find_excess_mismatch(image, &actual, &resolved);
        let region_flip = if resolved == *expected {
            self.reference.compute_region_flip(&actual, &comparison)
        } else {
            let resolved = ReferenceImage::new(resolved);
            resolved.compute_region_flip(&actual, &resolved.compare(&actual).expect(SIZE_INVARIANT))
        };
        let score = Score {
            flip: comparison.flip,
            ssim: comparison.ssim,
            psnr: Some(comparison.psnr).filter(|psnr| psnr.is_finite()),
            mismatch_fraction: compute_mismatch(PixelTolerance::PerPixel, &actual, expected),
            region_flip: Some(region_flip),
        };
        ViewResult { score, flip_map: comparison.flip_map, excess_mismatch }
    }

    fn find_excess_mismatch(&self, image: &RgbImage, actual: &RgbImage, expected: &RgbImage) -> Option<f64> {
        let allowed = PixelTolerance::PerPixel
            .max_mismatch_fraction()
            .max(MIN_ALLOWED_MISMATCH_COUNT / actual.pixels().len() as f64);
        let mismatch = compute_mismatch(PixelTolerance::PerPixel, actual, expected);
        let is_edge_displacement = || {
            compute_mismatch(
                PixelTolerance::Neighborhood,
                &self.subsample_best_matches(image, expected),
                expected,
            ) <= allowed
        };
        (mismatch > allowed && (mismatch > MAX_EDGE_FRACTION || !is_edge_displacement())).then_some(mismatch)
    }

    /// Subsamples `image` for the edge test. A sparse grid lacks the reference's adjacent pixels, which would show
    /// a thin feature's edge, so each sample takes the best match among the adjacent pixels of `image` instead.
    fn subsample_best_matches(&self, image: &RgbImage, expected: &RgbImage) -> RgbImage {
        if self.grid.stride == 1 {
            return image.clone();
        }
        let mut best_matches = expected.clone();
        for (index, pixel) in best_matches.pixels_mut().enumerate() {
            *pixel = find_nearest(pixel.0, get_neighborhood(image, self.grid.get_position(index)));
        }
        best_matches
    }
}

fn compute_mismatch(tolerance: PixelTolerance, actual: &RgbImage, expected: &RgbImage) -> f64 {
    tolerance.compute_mismatch_fraction(actual, expected, None).expect(SIZE_INVARIANT)
}
