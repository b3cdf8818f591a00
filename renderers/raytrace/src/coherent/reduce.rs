//! Minimum and maximum reductions over each 4×4 block of a tile.

use renderbench_bvh::WIDTH;
use renderbench_render::rays::{BLOCK_RAYS, vectors};
use renderbench_simd::Lanes;

use crate::soa::F32x16;

/// The values of `IS_MIN`.
pub const MIN: bool = true;
pub const MAX: bool = false;

/// Writes each block's minimum or maximum to `output`. `get_values(offset)` returns one SIMD vector of the tile.
#[inline(always)]
pub fn reduce_blocks<F: Lanes, const IS_MIN: bool>(output: &mut F32x16, get_values: impl Fn(usize) -> F) {
    for first_block in vectors::<F>(0..WIDTH) {
        let mut partials = [F::zero(); WIDTH];
        for (block, partial) in (first_block..).zip(&mut partials[..F::LEN]) {
            *partial = get_values(block * BLOCK_RAYS);
            for offset in vectors::<F>(F::LEN..BLOCK_RAYS) {
                *partial = select_extremum::<F, IS_MIN>(*partial, get_values(block * BLOCK_RAYS + offset));
            }
        }
        // A pairwise tree reduction of all blocks together is much cheaper than a horizontal reduction of each.
        reduce_pairs::<F, IS_MIN, 8>(&mut partials);
        reduce_pairs::<F, IS_MIN, 4>(&mut partials);
        reduce_pairs::<F, IS_MIN, 2>(&mut partials);
        reduce_pairs::<F, IS_MIN, 1>(&mut partials);
        partials[0].store(&mut output[first_block..]);
    }
}

/// Reduces adjacent lanes of 2 × `COUNT` vectors into `COUNT` vectors. Does nothing if `COUNT` ≥ `F::LEN`.
#[inline(always)]
fn reduce_pairs<F: Lanes, const IS_MIN: bool, const COUNT: usize>(partials: &mut [F; WIDTH]) {
    for i in 0..if COUNT < F::LEN { COUNT } else { 0 } {
        let (even, odd) = partials[2 * i].unzip(partials[2 * i + 1]);
        partials[i] = select_extremum::<F, IS_MIN>(even, odd);
    }
}

#[inline(always)]
fn select_extremum<F: Lanes, const IS_MIN: bool>(a: F, b: F) -> F {
    if IS_MIN { a.min(b) } else { a.max(b) }
}
