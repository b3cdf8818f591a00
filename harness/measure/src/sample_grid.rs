//! Stratified sampling of an image: one random pixel from each square block.
//!
//! The reference is too slow to render every view of a pass in full. Unlike a few complete tiles, one pixel of every
//! block covers the entire image, and gives low-variance estimates.

use image::RgbImage;

/// A grid has at least this many samples, unless the image has fewer pixels.
const MIN_SAMPLE_COUNT: u64 = 320 * 180;

/// The pixels of one view that are compared with the reference.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SampleGrid {
    pub image_size: (u32, u32),
    /// The side of a block in pixels; 1 samples every pixel.
    pub stride: u32,
    pub seed: u64,
}

impl SampleGrid {
    /// Returns the grid of a view of a pass. View 0, whose image is stored with the results, has every pixel.
    pub fn for_view(image_size: (u32, u32), view_index: usize, pass_seed: u64) -> Self {
        let pixel_count = u64::from(image_size.0) * u64::from(image_size.1);
        let stride = if view_index == 0 { 1 } else { (pixel_count / MIN_SAMPLE_COUNT).isqrt().max(1) as u32 };
        Self { image_size, stride, seed: compute_split_mix(pass_seed, view_index) }
    }

    /// Returns the number of blocks in a row and in a column.
    pub fn get_size(&self) -> (u32, u32) {
        (self.image_size.0.div_ceil(self.stride), self.image_size.1.div_ceil(self.stride))
    }

    pub fn count_samples(&self) -> usize {
        self.get_size().0 as usize * self.get_size().1 as usize
    }

    /// Returns the pixel that is sampled in block `index`, in row-major order.
    pub fn get_position(&self, index: usize) -> (u32, u32) {
        let (column_count, random) = (self.get_size().0 as usize, compute_split_mix(self.seed, index));
        let jitter = |block: usize, length: u32, random: u32| {
            let start = block as u32 * self.stride;
            start + random % self.stride.min(length - start)
        };
        (
            jitter(index % column_count, self.image_size.0, random as u32),
            jitter(index / column_count, self.image_size.1, (random >> 32) as u32),
        )
    }

    /// Returns the sampled pixels of `image`, as an image with one pixel per block.
    pub fn subsample(&self, image: &RgbImage) -> RgbImage {
        let (width, height) = self.get_size();
        RgbImage::from_fn(width, height, |x, y| {
            image[self.get_position(y as usize * width as usize + x as usize)]
        })
    }
}

/// Returns output `index` of the SplitMix64 generator. It is implemented here because all builds must produce the same
/// sequence.
fn compute_split_mix(seed: u64, index: usize) -> u64 {
    let state = seed.wrapping_add((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_block_has_one_sample_and_every_pixel_can_be_sampled() {
        let mut sampled = HashSet::new();
        for seed in 0..300 {
            let grid = SampleGrid { image_size: (10, 7), stride: 4, seed };
            let positions: Vec<_> = (0..grid.count_samples()).map(|index| grid.get_position(index)).collect();
            assert!(positions.iter().map(|(x, y)| y / 4 * 3 + x / 4).eq(0..6));
            sampled.extend(positions);
        }
        assert_eq!(sampled, (0..70).map(|index| (index % 10, index / 10)).collect());
    }

    #[test]
    fn only_later_views_of_large_images_are_subsampled() {
        let get_stride = |size, view_index| SampleGrid::for_view(size, view_index, 1).stride;
        assert_eq!(
            [get_stride((1280, 720), 0), get_stride((1280, 720), 1), get_stride((160, 90), 1)],
            [1, 4, 1]
        );
    }
}
