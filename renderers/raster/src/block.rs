//! The block-linear layout of tile buffers, and rectangles of samples and blocks.
//!
//! A block holds one SIMD vector of samples and is as square as possible, so that a small triangle overlaps few blocks.

use glam::UVec2;
use renderbench_simd::{Lanes, SimdInt, Triple};

use crate::soa::SOA_WIDTH;

/// The block dimensions for a SIMD width. Both are powers of two.
pub trait BlockLayout: Lanes {
    const LOG2_BLOCK_WIDTH: u32 = Self::LEN.ilog2().div_ceil(2);
    const LOG2_BLOCK_HEIGHT: u32 = Self::LEN.ilog2() / 2;
    const BLOCK_WIDTH: usize = 1 << Self::LOG2_BLOCK_WIDTH;
    const BLOCK_HEIGHT: usize = 1 << Self::LOG2_BLOCK_HEIGHT;

    /// Returns the x and y of each lane within its block.
    #[inline(always)]
    fn lane_coordinates() -> [Self; 2] {
        let lane = Self::Int::iota();
        [(lane & (Self::BLOCK_WIDTH as i32 - 1)).to_float(), (lane >> Self::LOG2_BLOCK_WIDTH).to_float()]
    }

    /// Returns the index of sample (`x`, `y`) in a buffer that is `width` samples wide.
    #[inline(always)]
    fn encode_sample_index(x: Self::Int, y: Self::Int, width: u32) -> Self::Int {
        let [block_width, block_height] = [Self::BLOCK_WIDTH as i32, Self::BLOCK_HEIGHT as i32];
        let index_in_block_row = (x & -block_width) << Self::LOG2_BLOCK_HEIGHT
            | (y & (block_height - 1)) << Self::LOG2_BLOCK_WIDTH
            | x & (block_width - 1);
        (y & -block_height) * width as i32 + index_in_block_row
    }

    /// The inverse of [`encode_sample_index`](Self::encode_sample_index), for one sample.
    #[inline(always)]
    fn decode_sample_index(index: usize, width: u32) -> [usize; 2] {
        let (block, lane) = (index / Self::LEN, index % Self::LEN);
        let blocks_per_row = width as usize / Self::BLOCK_WIDTH;
        [
            block % blocks_per_row * Self::BLOCK_WIDTH + lane % Self::BLOCK_WIDTH,
            block / blocks_per_row * Self::BLOCK_HEIGHT + lane / Self::BLOCK_WIDTH,
        ]
    }
}

impl<F: Lanes> BlockLayout for F {}

/// Copies a block-linear buffer that is `width` samples wide to `rows`, which may be fewer and shorter.
#[inline(always)]
pub fn copy_blocks_to_rows<F: Lanes>(samples: &[u32], width: u32, rows: &mut [&mut [u32]]) {
    let block_rows = samples.chunks_exact(width as usize * F::BLOCK_HEIGHT);
    for (block_row, rows) in block_rows.zip(rows.chunks_mut(F::BLOCK_HEIGHT)) {
        for (y, row) in rows.iter_mut().enumerate() {
            let mut blocks = block_row.chunks_exact(F::LEN);
            let mut segments = row.chunks_exact_mut(F::BLOCK_WIDTH);
            for (segment, block) in segments.by_ref().zip(blocks.by_ref()) {
                segment.copy_from_slice(&block[y % F::BLOCK_HEIGHT * F::BLOCK_WIDTH..][..F::BLOCK_WIDTH]);
            }
            if let (remainder @ [_, ..], Some(block)) = (segments.into_remainder(), blocks.next()) {
                remainder.copy_from_slice(&block[y * F::BLOCK_WIDTH..][..remainder.len()]);
            }
        }
    }
}

/// Evaluates a·x + b·y + c for the coefficients (a, b, c) in `equation`.
#[inline(always)]
pub fn evaluate_linear<F: Lanes>(equation: Triple<F>, [x, y]: [F; 2]) -> F {
    equation.x.mul_add(x, equation.y.mul_add(y, equation.z))
}

/// An inclusive rectangle of samples in each lane.
#[derive(Clone, Copy)]
pub struct SampleRect<F: Lanes> {
    pub min: [F; 2],
    pub max: [F; 2],
}

impl<F: Lanes> SampleRect<F> {
    /// Returns the samples between `min` and `max` in a viewport of `size`.
    #[inline(always)]
    pub fn new(min: [F; 2], max: [F; 2], size: UVec2) -> Self {
        Self {
            min: [-(-min[0].max(F::zero())).floor(), -(-min[1].max(F::zero())).floor()],
            max: [
                max[0].min(F::splat(size.x as f32 - 1.0)).floor(),
                max[1].min(F::splat(size.y as f32 - 1.0)).floor(),
            ],
        }
    }

    #[inline(always)]
    pub fn has_samples(&self) -> F::Mask {
        self.min[0].le(self.max[0]) & self.min[1].le(self.max[1])
    }

    /// Returns the maximum of a linear `equation` over the rectangle.
    #[inline(always)]
    pub fn maximize_linear(&self, equation: Triple<F>) -> F {
        let x = F::select(equation.x.is_positive(), self.max[0], self.min[0]);
        let y = F::select(equation.y.is_positive(), self.max[1], self.min[1]);
        evaluate_linear(equation, [x, y])
    }
}

/// An inclusive rectangle of blocks. Each corner has x in its low 16 bits and y in its high 16 bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct BlockRect {
    min: u32,
    max: u32,
}

impl BlockRect {
    /// Returns all blocks of a viewport of `size` samples.
    #[inline(always)]
    pub fn from_viewport_size<F: Lanes>(size: UVec2) -> Self {
        Self {
            min: 0,
            max: (size.x - 1) >> F::LOG2_BLOCK_WIDTH | ((size.y - 1) >> F::LOG2_BLOCK_HEIGHT) << 16,
        }
    }

    /// The x and y of the first block.
    #[inline(always)]
    pub fn origin(self) -> [usize; 2] {
        [self.min as usize & 0xffff, self.min as usize >> 16]
    }

    /// The width and height in blocks.
    #[inline(always)]
    pub fn size(self) -> [usize; 2] {
        let size = (self.max - self.min) as usize + 0x1_0001;
        [size & 0xffff, size >> 16]
    }
}

/// 16 [`BlockRect`]s in SoA layout.
#[derive(Clone, Copy, Default)]
pub struct BlockRectX16 {
    min: [u32; SOA_WIDTH],
    max: [u32; SOA_WIDTH],
}

impl BlockRectX16 {
    /// Sets the lanes from `offset` to the blocks that overlap `samples`.
    #[inline(always)]
    pub fn set<F: Lanes>(&mut self, offset: usize, samples: &SampleRect<F>) {
        for ([x, y], corners) in [(samples.min, &mut self.min), (samples.max, &mut self.max)] {
            (x.truncate() >> F::LOG2_BLOCK_WIDTH | (y.truncate() >> F::LOG2_BLOCK_HEIGHT) << 16)
                .store(&mut corners[offset..]);
        }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> BlockRect {
        BlockRect { min: self.min[lane % SOA_WIDTH], max: self.max[lane % SOA_WIDTH] }
    }
}
