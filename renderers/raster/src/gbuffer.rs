//! The G-buffer of one tile: the surface attributes that the visibility resolve writes and that shading reads.

use renderbench_shading::MaterialTable;
use renderbench_simd::{Lanes, Mask, SoaF32, Triple};

use crate::block::BlockLayout;
use crate::scene::RasterScene;
use crate::soa::{FloatX16, SOA_WIDTH, Vec3X16};
use crate::viewport::Viewport;
use crate::visibility::{VisibilityBuffer, find_unshaded};

/// The width and height of a tile in pixels.
pub const TILE_SIZE: usize = 64;
const PIXEL_COUNT: usize = TILE_SIZE * TILE_SIZE;
const CHUNK_COUNT: usize = PIXEL_COUNT / SOA_WIDTH;

/// One `f32` for each pixel of a tile, in block-linear order.
pub type TileChannel = Box<SoaF32<PIXEL_COUNT>>;

/// A non-empty subset of the pixels of one block.
#[derive(Clone, Copy)]
pub struct BlockCoverage {
    /// The index of the first pixel of the block.
    pub offset: usize,
    /// One bit for each pixel.
    pub mask: u32,
}

/// The blocks of a tile to resolve.
#[derive(Clone, Copy, PartialEq)]
pub enum BlockSelection {
    All,
    Corners,
}

pub struct GBuffer {
    /// The unshaded pixels. `chunks` is stale elsewhere.
    pub coverage: Vec<BlockCoverage>,
    chunks: Box<[GBufferChunk; CHUNK_COUNT]>,
}

/// The attributes of 16 pixels. One array per attribute would exceed the cache's associativity.
#[derive(Default)]
pub struct GBufferChunk {
    pub view_depth: FloatX16,
    pub position: Vec3X16,
    pub geometric_normal: Vec3X16,
    pub shading_normal: Vec3X16,
    pub albedo: Vec3X16,
    /// The material's `reflect`, `transmit` and `ior`.
    pub specular: Vec3X16,
}

impl Default for GBuffer {
    fn default() -> Self {
        Self { coverage: Vec::new(), chunks: Box::new(std::array::from_fn(|_| GBufferChunk::default())) }
    }
}

impl GBuffer {
    /// Returns the chunk of the pixel at `offset`. Its arrays take the same `offset`, modulo their length.
    #[inline(always)]
    pub fn get_chunk(&self, offset: usize) -> &GBufferChunk {
        &self.chunks[offset / SOA_WIDTH % CHUNK_COUNT]
    }

    /// Replaces the contents by the unshaded pixels of `visibility` in the blocks of `selection`.
    #[inline(always)]
    pub fn resolve_visibility<F: Lanes>(
        &mut self,
        visibility: &VisibilityBuffer,
        scene: &RasterScene,
        materials: &MaterialTable,
        viewport: &Viewport,
        selection: BlockSelection,
        stores_specular: bool,
    ) {
        let target = &visibility.rasterizer.target;
        let [lane_x, lane_y] = F::lane_coordinates();
        let [width, height] = viewport.size.to_array().map(|size| size as usize);
        let get_stride = |size: usize, block_size: usize| match selection {
            BlockSelection::All => block_size,
            BlockSelection::Corners => (size - block_size).max(block_size),
        };
        self.coverage.clear();
        for y in (0..height).step_by(get_stride(height, F::BLOCK_HEIGHT)) {
            for x in (0..width).step_by(get_stride(width, F::BLOCK_WIDTH)) {
                let offset = y * width + x * F::BLOCK_HEIGHT;
                let is_unshaded = find_unshaded::<F>(&target.primitive_ids()[offset..]);
                if is_unshaded.any() {
                    let sample = [lane_x + x as f32, lane_y + y as f32];
                    let view_depth = viewport
                        .linearize_depth(F::load(&target.reversed_depths()[offset..]))
                        .only(is_unshaded);
                    let position = viewport.unproject_sample(sample, view_depth);
                    let (surface, material) =
                        visibility.resolve_block(scene, materials, offset, sample, position);
                    self.coverage.push(BlockCoverage { offset, mask: is_unshaded.bits() });
                    let chunk = &mut self.chunks[offset / SOA_WIDTH % CHUNK_COUNT];
                    chunk.view_depth.set(offset, view_depth);
                    chunk.position.set(offset, position);
                    chunk.geometric_normal.set(offset, surface.geometric_normal);
                    chunk.shading_normal.set(offset, surface.shading_normal);
                    chunk.albedo.set(offset, material.albedo);
                    if stores_specular {
                        chunk
                            .specular
                            .set(offset, Triple::new(material.reflect, material.transmit, material.ior));
                    }
                }
            }
        }
    }
}
