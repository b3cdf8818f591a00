//! Separable convolution, evaluated one output row at a time so that no intermediate image is stored.

use rayon::prelude::*;

/// The number of accumulators that are kept in registers. The compiler vectorises over them.
const BLOCK_SIZE: usize = 32;

/// The weights of a one-dimensional filter of odd length.
pub struct Kernel(Vec<f32>);

impl Kernel {
    /// Samples `weight` at integer offsets, and normalises the positive weights to sum to 1, the negative to -1.
    pub fn new(radius: i32, weight: impl Fn(f32) -> f32) -> Self {
        let weights: Vec<f32> = (-radius..=radius).map(|offset| weight(offset as f32)).collect();
        let positive: f32 = weights.iter().map(|weight| weight.max(0.0)).sum();
        let negative: f32 = weights.iter().map(|weight| (-weight).max(0.0)).sum();
        Self(weights.iter().map(|&weight| weight / if weight < 0.0 { negative } else { positive }).collect())
    }

    /// A Gaussian filter with a standard deviation of `sigma` pixels.
    pub fn gaussian(radius: i32, sigma: f32) -> Self {
        Self::new(radius, |offset| evaluate_gaussian(offset, sigma))
    }

    /// Filters `row` horizontally, with clamp-to-edge addressing.
    pub fn filter_horizontal(&self, row: &[f32]) -> Vec<f32> {
        let radius = self.0.len() / 2;
        let padded = [&vec![row[0]; radius], row, &vec![row[row.len() - 1]; radius]].concat();
        self.accumulate_rows(&padded.windows(row.len()).collect::<Vec<_>>())
    }

    /// Returns row `y` of `plane` filtered vertically, with clamp-to-edge addressing.
    pub fn filter_vertical(&self, plane: &Plane, y: usize) -> Vec<f32> {
        let radius = self.0.len() / 2;
        let max_y = plane.rows.len() - 1;
        let get_row = |tap: usize| plane.rows[(y + tap).saturating_sub(radius).min(max_y)].as_slice();
        self.accumulate_rows(&(0..self.0.len()).map(get_row).collect::<Vec<_>>())
    }

    /// Returns row `y` of `plane` filtered in both directions.
    pub fn filter_2d(&self, plane: &Plane, y: usize) -> Vec<f32> {
        self.filter_horizontal(&self.filter_vertical(plane, y))
    }

    /// Returns the weighted sum of `rows`, one for each tap.
    fn accumulate_rows(&self, rows: &[&[f32]]) -> Vec<f32> {
        let width = rows[0].len();
        let mut sums = Vec::with_capacity(width);
        while sums.len() + BLOCK_SIZE <= width {
            sums.extend(self.accumulate_block::<BLOCK_SIZE>(rows, sums.len()));
        }
        while sums.len() < width {
            sums.extend(self.accumulate_block::<1>(rows, sums.len()));
        }
        sums
    }

    fn accumulate_block<const N: usize>(&self, rows: &[&[f32]], start: usize) -> [f32; N] {
        let mut sums = [0.0; N];
        for (weight, row) in self.0.iter().zip(rows) {
            for (sum, value) in sums.iter_mut().zip(&row[start..start + N]) {
                *sum += weight * value;
            }
        }
        sums
    }
}

/// Returns the unnormalised Gaussian, which is 1 at offset 0.
pub fn evaluate_gaussian(offset: f32, sigma: f32) -> f32 {
    (-0.5 * (offset / sigma).powi(2)).exp()
}

/// A single-channel `f32` image.
pub struct Plane {
    rows: Vec<Vec<f32>>,
}

impl Plane {
    /// Fills a plane by calling `value` with each pixel's row-major index.
    pub fn from_fn((width, height): (u32, u32), value: impl Fn(usize) -> f32 + Sync) -> Self {
        let create_row = |y: usize| (y * width as usize..(y + 1) * width as usize).map(&value).collect();
        Self { rows: (0..height as usize).into_par_iter().map(create_row).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn borders_are_clamped_to_the_edge() {
        let box_filter = Kernel::new(2, |_| 1.0);
        assert_eq!(box_filter.filter_horizontal(&[5.0, 0.0]), [3.0, 2.0]);
        let column = Plane::from_fn((1, 2), |index| [5.0, 0.0][index]);
        assert_eq!(
            [box_filter.filter_vertical(&column, 0), box_filter.filter_vertical(&column, 1)],
            [[3.0], [2.0]]
        );
    }

    #[test]
    fn the_derivative_of_a_ramp_is_constant_in_blocks_and_in_the_remainder() {
        let ramp: Vec<f32> = (0..2 * BLOCK_SIZE + 7).map(|x| x as f32).collect();
        let slopes = Kernel::new(1, |offset| offset).filter_horizontal(&ramp);
        assert_eq!(slopes[1..ramp.len() - 1], vec![2.0; ramp.len() - 2]);
    }
}
