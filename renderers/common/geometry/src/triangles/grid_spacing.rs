//! Adaptive sample spacing along one axis of the extraction grid.
//!
//! The spacing is uniform by default. It decreases around primitives that are small along the axis, and
//! increases toward the boundary of an unbounded solid's grid. The grid stays rectilinear, so the surface has
//! no cracks.

use super::dual_contouring::{BRICK_SIZE, BRICK_STRIDE};

/// The increase in cell size per unit of distance from a refined interval.
const GROWTH_RATE: f64 = 0.4;
/// The target cell count across each primitive, as a fraction of the resolution.
const FEATURE_RESOLUTION_FRACTION: f64 = 1.0 / 6.0;
/// The maximum number of samples that refinement may add, as a fraction of the resolution.
const REFINEMENT_BUDGET: f64 = 0.5;
/// The minimum cell size, limited by `f32` precision.
const MIN_CELL_SIZE: f64 = 5e-5;

/// Returns the sample coordinates for a solid whose longest side is 1, padded to complete bricks. Its finite
/// components lie within ±`detail_half_extent`, the grid covers ±`grid_half_extent`, and `features` holds the
/// interval of each primitive.
pub(super) fn compute_sample_coordinates(
    resolution: f64,
    detail_half_extent: f64,
    grid_half_extent: f64,
    features: &[[f64; 2]],
) -> Vec<f32> {
    let cell_size = resolution.recip();
    let generate_samples = |cells_per_feature: f64, max_count: usize| {
        let compute_step = |position: f64| {
            let grow_step = |[min, max]: [f64; 2], base_step: f64| {
                base_step + GROWTH_RATE * (min - position).max(position - max).max(0.0)
            };
            let feature_steps = features.iter().map(|&[min, max]| {
                grow_step([min, max], ((max - min) / cells_per_feature).max(MIN_CELL_SIZE))
            });
            feature_steps.fold(grow_step([-detail_half_extent, detail_half_extent], cell_size), f64::min)
        };
        // The irregular offset keeps samples off the faces of solids with round dimensions.
        let mut samples = vec![-grid_half_extent - cell_size * 2.137];
        while let Some(&last) = samples.last()
            && last < grid_half_extent + 2.0 * cell_size
            && samples.len() <= max_count
        {
            samples.push(last + compute_step(last));
        }
        samples
    };
    let max_count = generate_samples(0.0, usize::MAX).len() + (resolution * REFINEMENT_BUDGET) as usize;
    let mut cells_per_feature = resolution * FEATURE_RESOLUTION_FRACTION;
    let mut samples = generate_samples(cells_per_feature, max_count);
    while samples.len() > max_count {
        cells_per_feature /= 1.5;
        samples = generate_samples(cells_per_feature, max_count);
    }
    let padded_count = (samples.len() - 2).next_multiple_of(BRICK_STRIDE) + BRICK_SIZE - BRICK_STRIDE;
    let last = samples[samples.len() - 1];
    let step = last - samples[samples.len() - 2];
    let padding = (1..).map(|i| last + step * f64::from(i));
    samples.into_iter().chain(padding).take(padded_count).map(|position| position as f32).collect()
}
