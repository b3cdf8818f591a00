//! The output stage of a ray packet: from linear radiance to the pixels of a render target.

use renderbench_shading::srgb::{self, CachedEncoder};
use renderbench_simd::{Lanes, SimdInt, SoaVec3, Triple};

use super::packet::{BLOCK_RAYS, RAYS, TILE_SIZE, decode_tile_coordinates, vectors};
use crate::framebuffer::{PixelFormat, TileViewMut};

/// The result of one tile in ray order, in the format of its target.
pub struct OutputTile {
    format: PixelFormat,
    pixels: [u32; RAYS],
    radiance: SoaVec3,
}

impl OutputTile {
    /// Creates a tile for a target of `format`.
    #[inline(always)]
    pub fn new(format: PixelFormat) -> Self {
        Self { format, pixels: [0; RAYS], radiance: SoaVec3::default() }
    }

    /// Stores `get_radiance(offset)`, an `#[inline(always)]` closure, for every vector. For an sRGB target, the
    /// output transform is fused into this store.
    #[inline(always)]
    pub fn store<F: Lanes>(&mut self, get_radiance: impl Fn(usize) -> Triple<F>) {
        let mut encoder = CachedEncoder::default();
        for offset in vectors::<F>(0..RAYS) {
            let radiance = get_radiance(offset);
            match self.format {
                PixelFormat::Srgb8 => encoder.pack(radiance).store(&mut self.pixels[offset..]),
                PixelFormat::LinearF32 => self.radiance.set(offset, radiance),
            }
        }
    }

    /// Sets every pixel to `radiance`.
    #[inline(always)]
    pub fn fill<F: Lanes>(&mut self, radiance: glam::Vec3) {
        match self.format {
            PixelFormat::Srgb8 => self.pixels.fill(srgb::pack(Triple::<F>::splat(radiance)).lane(0) as u32),
            PixelFormat::LinearF32 => self.radiance.fill(radiance),
        }
    }

    /// Copies the tile to `target` in row-major order, starting at column `left` of it.
    #[inline(always)]
    pub fn copy_to(&self, target: &mut TileViewMut<TILE_SIZE>, left: usize) {
        if self.format == PixelFormat::LinearF32 {
            for index in 0..RAYS {
                let [x, y] = decode_tile_coordinates(index);
                target.store_pixel(left + x, y, self.radiance.get::<f32>(index).into());
            }
            return;
        }
        let mut rows = [[0; TILE_SIZE]; TILE_SIZE];
        for block_offset in (0..RAYS).step_by(BLOCK_RAYS) {
            let [x, y] = decode_tile_coordinates(block_offset);
            for row in 0..4 {
                rows[y + row][x..x + 4].copy_from_slice(&self.pixels[block_offset + 4 * row..][..4]);
            }
        }
        for (target_row, row) in target.rows.iter_mut().zip(&rows) {
            match target_row.get_mut(left..) {
                // A constant length compiles to vector moves.
                Some(pixels) if pixels.len() >= TILE_SIZE => pixels[..TILE_SIZE].copy_from_slice(row),
                Some(pixels) => pixels.copy_from_slice(&row[..pixels.len()]),
                None => {}
            }
        }
    }
}
