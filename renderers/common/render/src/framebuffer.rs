//! The render target, and its distribution over threads in tiles.

use std::sync::Mutex;

use glam::Vec3;
use renderbench_model::Size;
use renderbench_shading::srgb;
use renderbench_simd::{Lanes, SimdInt, Triple};

use crate::per_thread::PerThread;

/// How a [`Framebuffer`] stores a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PixelFormat {
    /// One word after the output transform: sRGB-encoded RGBA8, with red in the lowest byte.
    #[default]
    Srgb8,
    /// Three words with the bits of unclamped linear `f32` RGB. It is used only to accumulate samples.
    LinearF32,
}

impl PixelFormat {
    /// The number of `u32` words in a pixel.
    #[inline(always)]
    pub fn words_per_pixel(self) -> usize {
        match self {
            Self::Srgb8 => 1,
            Self::LinearF32 => 3,
        }
    }

    /// Writes `radiance` to `pixel`, which is [`words_per_pixel`](Self::words_per_pixel) long.
    #[inline(always)]
    pub fn store(self, radiance: Vec3, pixel: &mut [u32]) {
        match self {
            Self::Srgb8 => pixel[0] = srgb::pack_scalar(radiance),
            Self::LinearF32 => pixel.copy_from_slice(&radiance.to_array().map(f32::to_bits)),
        }
    }
}

/// An image in row-major order, from the top row.
#[derive(Clone, Debug)]
pub struct Framebuffer {
    size: Size,
    format: PixelFormat,
    cache_lines: Vec<CacheLine>,
}

/// With this alignment, no vector store straddles two cache lines at common image widths.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u32; 16]);

/// The rectangle of a [`Framebuffer`] that one thread renders.
pub struct TileViewMut<'a, const HEIGHT: usize> {
    /// The x coordinate of its first column.
    pub left: usize,
    /// The y coordinate of its first row.
    pub top: usize,
    /// The format of `rows`.
    pub format: PixelFormat,
    /// The words of each row. Rows below the image are empty.
    pub rows: [&'a mut [u32]; HEIGHT],
}

impl<const HEIGHT: usize> TileViewMut<'_, HEIGHT> {
    /// The width in pixels.
    #[inline(always)]
    pub fn width(&self) -> usize {
        match self.format {
            PixelFormat::Srgb8 => self.rows[0].len(),
            PixelFormat::LinearF32 => self.rows[0].len() / 3,
        }
    }

    /// Stores `radiance` at (`x`, `y`) of the tile, unless that is outside the image.
    #[inline(always)]
    pub fn store_pixel(&mut self, x: usize, y: usize, radiance: Vec3) {
        let word_count = self.format.words_per_pixel();
        if let Some(pixel) = self.rows[y].get_mut(x * word_count..(x + 1) * word_count) {
            self.format.store(radiance, pixel);
        }
    }
}

impl Framebuffer {
    /// Creates an [`Srgb8`](PixelFormat::Srgb8) image. It is transparent, so unwritten pixels are detectable.
    pub fn new(size: Size) -> Self {
        Self::with_format(size, PixelFormat::Srgb8)
    }

    /// Creates a zeroed image.
    pub fn with_format(size: Size, format: PixelFormat) -> Self {
        let line_count = (size.pixel_count() * format.words_per_pixel()).div_ceil(16);
        Self { size, format, cache_lines: vec![CacheLine([0; 16]); line_count] }
    }

    /// The size in pixels.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The pixel format.
    #[inline(always)]
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// The words of all pixels.
    #[inline]
    pub fn pixels(&self) -> &[u32] {
        &bytemuck::cast_slice(&self.cache_lines)[..self.size.pixel_count() * self.format.words_per_pixel()]
    }

    /// The words of all pixels, for writing.
    pub fn pixels_mut(&mut self) -> &mut [u32] {
        let word_count = self.pixels().len();
        &mut bytemuck::cast_slice_mut(&mut self.cache_lines)[..word_count]
    }

    /// Returns the linear radiance of the pixel at each row-major `index`.
    #[inline(always)]
    pub fn gather_radiance<F: Lanes>(&self, index: F::Int) -> Triple<F> {
        match self.format {
            PixelFormat::Srgb8 => srgb::unpack(F::Int::gather(self.pixels(), index)),
            PixelFormat::LinearF32 => {
                let channels = bytemuck::cast_slice(self.pixels());
                let red = index * 3;
                Triple::new(
                    F::gather(channels, red),
                    F::gather(channels, red + 1),
                    F::gather(channels, red + 2),
                )
            }
        }
    }

    /// Calls `render_tile` for each tile of at most `tile_width` × `HEIGHT` pixels, on the current rayon pool.
    ///
    /// A thread claims a whole row of tiles at a time, which limits lock contention and shared memory pages. When no
    /// row is unclaimed, it steals tiles from the other threads' rows.
    pub fn for_each_tile<const HEIGHT: usize>(
        &mut self,
        tile_width: usize,
        render_tile: impl Fn(TileViewMut<HEIGHT>) + Sync,
    ) {
        let format = self.format;
        let width = self.size.width as usize;
        let row_stride = width * format.words_per_pixel();
        let tile_stride = tile_width * format.words_per_pixel();
        let tile_rows =
            self.pixels_mut().chunks_mut(row_stride * HEIGHT).enumerate().map(|(index, words)| {
                let mut rows = words.chunks_mut(row_stride);
                let mut segments: [_; HEIGHT] =
                    std::array::from_fn(|_| rows.next().unwrap_or_default().chunks_mut(tile_stride));
                (0..width).step_by(tile_width).map(move |left| TileViewMut {
                    left,
                    top: index * HEIGHT,
                    format,
                    rows: segments.each_mut().map(|row| row.next().unwrap_or_default()),
                })
            });
        let unclaimed_rows = Mutex::new(tile_rows);
        let claimed_rows = PerThread::<Option<_>>::default();
        rayon::broadcast(|thread| {
            let claim_tile = || {
                let mut row = claimed_rows.lock_current();
                row.as_mut().and_then(Iterator::next).or_else(|| {
                    *row = unclaimed_rows.lock().expect("no thread panicked").next();
                    row.as_mut()?.next()
                })
            };
            std::iter::from_fn(claim_tile).for_each(&render_tile);
            for victim in (1..thread.num_threads()).map(|offset| thread.index() + offset) {
                std::iter::from_fn(|| claimed_rows.lock_thread(victim).as_mut()?.next())
                    .for_each(&render_tile);
            }
        });
    }

    /// Copies an [`Srgb8`](PixelFormat::Srgb8) image to R, G, B and A bytes.
    pub fn to_rgba(&self) -> Vec<u8> {
        self.pixels().iter().flat_map(|pixel| pixel.to_le_bytes()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_cover_each_pixel_once_for_any_thread_count() {
        for (thread_count, width, height) in [(1, 37, 21), (3, 200, 3), (7, 5, 90), (16, 131, 67)] {
            let mut target = Framebuffer::new(Size { width, height });
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
            pool.install(|| {
                target.for_each_tile(8, |tile: TileViewMut<4>| {
                    for (y, row) in (tile.top..).zip(tile.rows) {
                        for (x, pixel) in (tile.left..).zip(row) {
                            *pixel += 1 + y as u32 * width + x as u32;
                        }
                    }
                });
            });
            assert!(target.pixels().iter().copied().eq(1..=width * height));
        }
    }

    #[test]
    fn a_linear_target_stores_unclamped_radiance_and_ignores_pixels_outside_the_image() {
        let mut target = Framebuffer::with_format(Size { width: 11, height: 5 }, PixelFormat::LinearF32);
        target.for_each_tile(8, |mut tile: TileViewMut<4>| {
            for (x, y) in (0..32).map(|index| (index % 8, index / 8)) {
                tile.store_pixel(x, y, Vec3::new((tile.left + x) as f32, (tile.top + y) as f32, 7.0));
            }
        });
        for index in 0..55 {
            let radiance = Vec3::from(target.gather_radiance::<f32>(SimdInt::splat(index)));
            assert_eq!(radiance, Vec3::new((index % 11) as f32, (index / 11) as f32, 7.0));
        }
    }
}
