//! Ordered-grid supersampling (SSAA) with a box filter in linear light, shared by all techniques.

use rayon::prelude::*;
use renderbench_model::Size;
use renderbench_shading::srgb;
use renderbench_simd::{Lanes, MAX_LANES, Simd, SimdInt, Triple, dispatch};

use crate::framebuffer::{Framebuffer, PixelFormat};

/// A render target with one pixel per sample.
pub struct Supersampler {
    /// The samples.
    pub film: Framebuffer,
    /// The linear value of each sRGB code value.
    decode_table: [f32; 256],
}

impl Supersampler {
    /// Allocates a film of `size` samples.
    pub fn new(size: Size, format: PixelFormat) -> Self {
        let decode_table = std::array::from_fn(|code_value| srgb::decode(code_value as f32));
        Self { film: Framebuffer::with_format(size, format), decode_table }
    }

    /// Averages the samples of each pixel of `target`, and applies the output transform.
    pub fn resolve(&self, target: &mut Framebuffer, simd: Simd) {
        let width = target.size().width as usize;
        let samples_per_axis = self.film.size().width as usize / width;
        let words_per_row = width * samples_per_axis.pow(2) * self.film.format().words_per_pixel();
        let sample_rows = self.film.pixels().par_chunks(words_per_row);
        target.pixels_mut().par_chunks_mut(width).zip(sample_rows).for_each(|(row, samples)| {
            dispatch!(simd, F => self.resolve_row::<F>(row, samples, samples_per_axis));
        });
    }

    #[inline(always)]
    fn resolve_row<F: Lanes>(&self, row: &mut [u32], samples: &[u32], samples_per_axis: usize) {
        let film_width = row.len() * samples_per_axis;
        let sample_count = samples_per_axis.pow(2);
        for (x, pixels) in (0..).step_by(F::LEN).zip(row.chunks_mut(F::LEN)) {
            let first_index = (F::Int::iota() + x) * samples_per_axis as i32;
            let mut sum = Triple::<F>::from_scalar(0.0);
            for sample in 0..sample_count {
                let offset = sample / samples_per_axis * film_width + sample % samples_per_axis;
                sum = sum + self.gather_samples::<F>(samples, first_index + offset as i32);
            }
            let mut packed = [0; MAX_LANES];
            srgb::pack(sum * F::splat(1.0 / sample_count as f32)).store(&mut packed);
            pixels.copy_from_slice(&packed[..pixels.len()]);
        }
    }

    #[inline(always)]
    fn gather_samples<F: Lanes>(&self, samples: &[u32], index: F::Int) -> Triple<F> {
        let (table, [red, green, blue]) = match self.film.format() {
            PixelFormat::LinearF32 => {
                (bytemuck::cast_slice(samples), [index * 3, index * 3 + 1, index * 3 + 2])
            }
            PixelFormat::Srgb8 => {
                let pixel = F::Int::gather(samples, index);
                (&self.decode_table[..], [pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255])
            }
        };
        Triple::new(F::gather(table, red), F::gather(table, green), F::gather(table, blue))
    }
}
