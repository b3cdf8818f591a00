//! Runs the integrator for every pixel of a framebuffer.

use rayon::prelude::*;
use renderbench_model::{Effects, View, World, encode_srgb};
use renderbench_render::debug::Introspect;
use renderbench_render::{Counters, Framebuffer, Parameter, PixelFormat, RenderSettings, Renderer, rays};

use crate::counters::RayCounters;
use crate::integrator::Integrator;
use crate::scene::{Perturbation, ReferenceScene};

pub const SAMPLE_COUNT: Parameter = Parameter { default: 64.0, ..rays::SAMPLE_COUNT };

/// The maximum number of pixels in one parallel job.
pub const JOB_SIZE: usize = 1024;

pub struct ReferenceRenderer {
    scene: ReferenceScene,
    effects: Effects,
    sample_count: u32,
}

impl ReferenceRenderer {
    pub fn new(world: &World, settings: &RenderSettings) -> Self {
        Self {
            scene: ReferenceScene::new(world),
            effects: settings.effects,
            sample_count: settings.get_parameter(&SAMPLE_COUNT) as u32,
        }
    }

    pub fn create_integrator<'a>(&'a self, view: &'a View) -> Integrator<'a> {
        Integrator::new(&self.scene, view, self.effects, self.sample_count)
    }
}

impl Renderer for ReferenceRenderer {
    fn draw(&mut self, view: &View, target: &mut Framebuffer) -> Counters {
        let integrator = self.create_integrator(view);
        let format = target.format();
        let render_pixel = |(index, pixel): (usize, &mut [u32])| {
            let (radiance, counters) = integrator.shade_pixel(index, &mut Perturbation::default());
            match format {
                // The exact transfer function in `f64`, where the techniques use a polynomial.
                PixelFormat::Srgb8 => {
                    let [red, green, blue] = radiance.to_array().map(encode_srgb);
                    pixel[0] = u32::from_le_bytes([red, green, blue, 255]);
                }
                PixelFormat::LinearF32 => format.store(radiance.as_vec3(), pixel),
            }
            counters
        };
        let pixels = target.pixels_mut().par_chunks_mut(format.words_per_pixel()).with_max_len(JOB_SIZE);
        pixels.enumerate().map(render_pixel).reduce(RayCounters::default, RayCounters::merge).into()
    }

    fn accumulation_format(&self) -> PixelFormat {
        PixelFormat::LinearF32
    }

    fn introspect(&mut self) -> Option<&mut dyn Introspect> {
        Some(self)
    }
}
