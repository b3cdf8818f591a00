//! The depth buffer and visibility buffer of one viewport, and the coverage loop that fills them.

use glam::{UVec2, Vec3};
use renderbench_simd::{Lanes, Mask, SimdInt, Triple};

use crate::block::{BlockLayout, BlockRect, evaluate_linear};
use crate::viewport::Viewport;

/// One triangle, broadcast to all lanes. The equations are relative to the first sample of `bounds`.
pub struct TriangleEquations<F> {
    /// The edge functions, which are non-negative inside the triangle.
    pub edges: [Triple<F>; 3],
    pub reversed_depth: Triple<F>,
    /// The upper bound of `reversed_depth`, whose rounding error is unbounded for an edge-on triangle.
    pub max_depth: F,
    pub bounds: BlockRect,
}

const WORDS_PER_CACHE_LINE: usize = 16;

/// With this alignment, no block straddles two cache lines.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u32; WORDS_PER_CACHE_LINE]);

/// Block-linear buffers of reversed depth and, if `HAS_IDS`, of primitive ids.
#[derive(Default)]
pub struct TileTarget<const HAS_IDS: bool> {
    depths: Vec<CacheLine>,
    primitive_ids: Vec<CacheLine>,
    size: UVec2,
    far_depth: f32,
    near_depth: f32,
    clear_id: u32,
    /// Nothing was drawn since `reset`, and the buffers are not yet cleared.
    is_empty: bool,
}

impl<const HAS_IDS: bool> TileTarget<HAS_IDS> {
    /// Schedules a clear to the far plane of `viewport` and to `clear_id`.
    pub fn reset(&mut self, viewport: &Viewport, clear_id: u32) {
        self.size = viewport.size;
        self.far_depth = viewport.far_depth;
        self.near_depth = viewport.near_depth;
        self.clear_id = clear_id;
        self.is_empty = true;
    }

    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Performs the clear that [`reset`](Self::reset) scheduled, if it is pending.
    #[inline(always)]
    pub fn ensure_cleared(&mut self) {
        if std::mem::take(&mut self.is_empty) {
            let line_count = self.size.element_product() as usize / WORDS_PER_CACHE_LINE;
            self.depths.clear();
            self.depths.resize(line_count, bytemuck::cast([self.far_depth; WORDS_PER_CACHE_LINE]));
            if HAS_IDS {
                self.primitive_ids.clear();
                self.primitive_ids.resize(line_count, CacheLine([self.clear_id; WORDS_PER_CACHE_LINE]));
            }
        }
    }

    #[inline(always)]
    pub fn reversed_depths(&self) -> &[f32] {
        bytemuck::cast_slice(&self.depths)
    }

    #[inline(always)]
    pub fn primitive_ids(&self) -> &[u32] {
        bytemuck::cast_slice(&self.primitive_ids)
    }

    #[inline(always)]
    pub fn primitive_ids_mut(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.primitive_ids)
    }

    /// Returns the index of the first sample of `rect`, and the stride between rows of blocks.
    #[inline(always)]
    fn locate_rect<F: Lanes>(&self, rect: BlockRect) -> (usize, usize) {
        let [x, y] = rect.origin();
        let stride = self.size.x as usize * F::BLOCK_HEIGHT;
        (y * stride + x * F::LEN, stride)
    }

    /// Whether every sample in `rect` has a reversed depth of at least `max_depth`.
    #[inline(always)]
    pub fn is_occluded<F: Lanes>(&self, rect: BlockRect, max_depth: f32) -> bool {
        if self.is_empty {
            return false;
        }
        let (start, stride) = self.locate_rect::<F>(rect);
        let [width, height] = rect.size();
        for row in 0..height {
            let mut passes_depth_test = F::Mask::splat(false);
            for block in self.reversed_depths()[start + row * stride..][..width * F::LEN].chunks_exact(F::LEN)
            {
                passes_depth_test = passes_depth_test | F::load(block).lt(F::splat(max_depth));
            }
            if passes_depth_test.any() {
                return false;
            }
        }
        true
    }

    /// Rasterises an infinite plane whose reversed depth is `depth_equation`.
    #[inline(always)]
    pub fn fill_plane<F: Lanes>(&mut self, depth_equation: Vec3, primitive_id: u32) {
        let plane = TriangleEquations {
            edges: [Triple::from_scalar(0.0); 3],
            reversed_depth: Triple::splat(depth_equation),
            max_depth: F::infinity(),
            bounds: BlockRect::from_viewport_size::<F>(self.size),
        };
        self.ensure_cleared();
        self.fill_triangle(&plane, primitive_id);
    }

    /// Rasterises `triangle` with a depth test. Call [`ensure_cleared`](Self::ensure_cleared) first.
    #[inline(always)]
    pub fn fill_triangle<F: Lanes>(&mut self, triangle: &TriangleEquations<F>, primitive_id: u32) {
        if triangle.max_depth.first_lane() > self.near_depth {
            self.fill_blocks::<F, true>(triangle, primitive_id);
        } else {
            self.fill_blocks::<F, false>(triangle, primitive_id);
        }
    }

    #[inline(always)]
    fn fill_blocks<F: Lanes, const CLIPS_NEAR: bool>(
        &mut self,
        triangle: &TriangleEquations<F>,
        primitive_id: u32,
    ) {
        let (mut offset, stride) = self.locate_rect::<F>(triangle.bounds);
        let [width, height] = triangle.bounds.size();
        let depths: &mut [f32] = bytemuck::cast_slice_mut(&mut self.depths);
        let ids: &mut [f32] = bytemuck::cast_slice_mut(&mut self.primitive_ids);
        let [first_x, mut y] = F::lane_coordinates();
        let [a, b, c] = triangle.edges;
        let near_depth = F::splat(self.near_depth);
        let id = F::splat(f32::from_bits(primitive_id));
        for _ in 0..height {
            let mut x = first_x;
            for (column, block) in
                depths[offset..offset + width * F::LEN].chunks_exact_mut(F::LEN).enumerate()
            {
                let sample = [x, y];
                let edge_sign_bits = evaluate_linear(a, sample).bits()
                    | evaluate_linear(b, sample).bits()
                    | evaluate_linear(c, sample).bits();
                let depth = evaluate_linear(triangle.reversed_depth, sample).min(triangle.max_depth);
                let stored_depth = F::load(block);
                let is_outside =
                    edge_sign_bits.lt(F::Int::splat(0)) | F::Mask::splat(CLIPS_NEAR) & depth.gt(near_depth);
                let depth = F::select(is_outside, F::splat(f32::MIN), depth);
                depth.max(stored_depth).store(block);
                if HAS_IDS {
                    id.store_where(depth.gt(stored_depth), &mut ids[offset + column * F::LEN..]);
                }
                x = x + F::BLOCK_WIDTH as f32;
            }
            offset += stride;
            y = y + F::BLOCK_HEIGHT as f32;
        }
    }
}
