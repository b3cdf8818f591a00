//! Renders selected pixels for verification, with every colour that an `f32` technique may produce for them.

use std::sync::Arc;

use glam::DVec3;
use rayon::ThreadPool;
use rayon::prelude::*;
use renderbench_io::Scene;
use renderbench_model::encode_srgb;
use renderbench_session::Options;

use crate::integrator::Integrator;
use crate::renderer::{JOB_SIZE, ReferenceRenderer};
use crate::scene::Perturbation;

/// Typical ray origin offsets of an `f32` technique, as fractions of the coordinate magnitude.
const F32_RAY_OFFSETS: [f64; 2] = [4e-6, 1.6e-5];
/// The maximum number of combinations of coincident surfaces that are traced for one pixel.
const MAX_COMBINATION_COUNT: u32 = 32;

/// An alternative valid colour of a pixel, caused by `f32` rounding or by coincident surfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alternative {
    /// The index of the pixel among those that were sampled.
    pub index: u32,
    /// sRGB code values.
    pub color: [u8; 3],
    /// Whether the pixel's valid colours cannot be enumerated, so that its alternatives are not exhaustive. This
    /// occurs where specular bounces amplify rounding errors, or where coincident surfaces have too many combinations.
    pub is_unstable: bool,
}

/// The reference renderer, prepared to render any subset of the pixels of any view.
pub struct PixelSampler {
    scene: Arc<Scene>,
    options: Options,
    pool: ThreadPool,
    /// Cached between views unless the geometry is animated.
    renderer: Option<ReferenceRenderer>,
}

impl PixelSampler {
    /// Creates the thread pool from `options`. The BVH is built by the first call of [`Self::sample_pixels`].
    pub fn new(scene: Arc<Scene>, options: Options) -> Self {
        Self { pool: options.create_thread_pool(), scene, options, renderer: None }
    }

    /// Sets `colors[index]` to the colour of the pixel (x, y) = `get_position(index)` at `time` seconds.
    /// Returns the alternatives in index order.
    pub fn sample_pixels(
        &mut self,
        time: f64,
        colors: &mut [[u8; 3]],
        get_position: impl Fn(usize) -> (u32, u32) + Sync,
    ) -> Vec<Alternative> {
        let Self { scene, options, pool, renderer } = self;
        pool.install(|| {
            let world = scene.world(time);
            if scene.has_animated_geometry() {
                *renderer = None;
            }
            let renderer = renderer
                .get_or_insert_with(|| ReferenceRenderer::new(&world, &options.create_settings(scene)));
            let view = options.create_view(scene, &world, time);
            let integrator = renderer.create_integrator(&view);
            let sample_pixel = |(index, color): (usize, &mut [u8; 3])| {
                let pixel = Pixel { integrator: &integrator, options, position: get_position(index) };
                let shading = pixel.shade(Perturbation::default());
                *color = shading.color;
                pixel.find_alternatives(index as u32, shading)
            };
            colors.par_iter_mut().with_max_len(JOB_SIZE).enumerate().flat_map_iter(sample_pixel).collect()
        })
    }
}

struct Pixel<'a> {
    integrator: &'a Integrator<'a>,
    options: &'a Options,
    position: (u32, u32),
}

/// The result of shading all samples of a pixel with one [`Perturbation`].
#[derive(Clone, Copy)]
struct ShadingResult {
    color: [u8; 3],
    /// The maximum of [`Perturbation::combination_count`] over the samples.
    combination_count: u32,
    has_specular_rays: bool,
}

impl Pixel<'_> {
    /// Averages the unclamped linear radiance of the samples, as a session does, and encodes the mean.
    fn shade(&self, perturbation: Perturbation) -> ShadingResult {
        let samples_per_axis = self.options.samples_per_axis as usize;
        let sample_count = samples_per_axis.pow(2);
        let film_width = self.options.size.width as usize * samples_per_axis;
        let (x, y) = self.position;
        let first_index = (y as usize * film_width + x as usize) * samples_per_axis;
        let mut sum = DVec3::ZERO;
        let mut combination_count = 1;
        let mut has_specular_rays = false;
        for sample in 0..sample_count {
            let index = first_index + sample / samples_per_axis * film_width + sample % samples_per_axis;
            let mut perturbation = perturbation;
            let (radiance, counters) = self.integrator.shade_pixel(index, &mut perturbation);
            sum += radiance;
            combination_count = combination_count.max(perturbation.combination_count);
            has_specular_rays |= counters.has_specular_rays();
        }
        let color = (sum / sample_count as f64).to_array().map(encode_srgb);
        ShadingResult { color, combination_count, has_specular_rays }
    }

    fn find_alternatives(&self, index: u32, unperturbed: ShadingResult) -> Vec<Alternative> {
        let mut colors = Vec::new();
        if unperturbed.has_specular_rays {
            let shade_with_offset = |relative_offset| {
                self.shade(Perturbation { relative_offset, ..Perturbation::default() }).color
            };
            colors.extend(F32_RAY_OFFSETS.map(shade_with_offset));
            colors.retain(|color| color.iter().zip(unperturbed.color).any(|(a, b)| a.abs_diff(b) > 1));
        }
        let mut is_unstable = !colors.is_empty();
        if unperturbed.combination_count > 1 {
            // The selected surface changes the rest of the path, so the combination count can grow during the loop.
            let (mut combination_index, mut combination_count) = (0, unperturbed.combination_count);
            while combination_index < combination_count.min(MAX_COMBINATION_COUNT) {
                let shading = self.shade(Perturbation {
                    combination_index: Some(combination_index),
                    ..Perturbation::default()
                });
                colors.push(shading.color);
                (combination_index, combination_count) =
                    (combination_index + 1, combination_count.max(shading.combination_count));
            }
            is_unstable |= combination_count > MAX_COMBINATION_COUNT;
        }
        colors.sort_unstable();
        colors.dedup();
        colors.retain(|&color| color != unperturbed.color);
        colors.into_iter().map(|color| Alternative { index, color, is_unstable }).collect()
    }
}

#[cfg(test)]
mod tests {
    use renderbench_model::Size;
    use renderbench_session::Session;

    use super::*;
    use crate::REFERENCE;

    /// A quad of radiance 0.8 × ambient covers the left half of the only pixel, on a black background.
    #[test]
    fn supersampling_averages_unclamped_radiance() {
        let text = r#"{"camera": {"orthographic": {"position": [0, 0, 5], "look_at": [0, 0, 0], "height": 2}},
            "background": [0, 0, 0], "ambient": [2, 0.5, 4], "lights": [],
            "objects": [{"shape": {"box": {"size": [4, 4, 1]}}, "position": [-2, 0, 0]}]}"#;
        let scene = Arc::new(Scene::from_json("test", text).unwrap());
        let size = Size { width: 1, height: 1 };
        let options = Options { size, samples_per_axis: 2, threads: 1, ..Options::default() };
        let expected = [0.8, 0.2, 1.6].map(encode_srgb);

        let mut colors = [[0; 3]];
        PixelSampler::new(scene.clone(), options.clone()).sample_pixels(0.0, &mut colors, |_| (0, 0));
        assert_eq!(colors, [expected]);

        let mut session = Session::new(&REFERENCE, scene, options).unwrap();
        session.draw(0.0).unwrap();
        let actual = session.frame().to_rgba();
        assert!(actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1), "{actual:?} != {expected:?}");
    }
}
