//! Frames on the CPU. All functions run on the session's thread pool.

use renderbench_model::View;
use renderbench_render::{Counters, Declined, Framebuffer, Prepared, Renderer, Supersampler};

use crate::context::{Context, Snapshot};
use crate::technique::Prepare;

pub(crate) struct CpuState {
    pub renderer: Box<dyn Renderer>,
    /// The counters of the last frame.
    pub counters: Counters,
    supersampler: Option<Supersampler>,
}

impl CpuState {
    pub fn new(context: &Context) -> Result<Self, Declined> {
        let snapshot = context.evaluate(0.0);
        let renderer = prepare_renderer(context, &snapshot)?;
        let supersampler = (context.options.samples_per_axis > 1)
            .then(|| Supersampler::new(snapshot.view.camera.size, renderer.accumulation_format()));
        Ok(Self { renderer, counters: Counters::default(), supersampler })
    }

    /// Prepares again for `time` if the geometry is animated, and returns the view.
    pub fn update(&mut self, context: &Context, time: f64) -> Result<View, Declined> {
        let snapshot = context.evaluate(time);
        if context.scene.has_animated_geometry() {
            self.renderer = prepare_renderer(context, &snapshot)?;
        }
        Ok(snapshot.view)
    }

    pub fn render_frame(
        &mut self,
        context: &Context,
        time: f64,
        target: &mut Framebuffer,
    ) -> Result<(), Declined> {
        let view = self.update(context, time)?;
        match &mut self.supersampler {
            None => self.counters = self.renderer.draw(&view, target),
            Some(supersampler) => {
                self.counters = self.renderer.draw(&view, &mut supersampler.film);
                supersampler.resolve(target, context.settings.simd);
            }
        }
        Ok(())
    }
}

fn prepare_renderer(context: &Context, Snapshot { world, view }: &Snapshot) -> Prepared {
    match context.technique.prepare {
        Prepare::Blind(prepare) => prepare(world, &context.settings),
        Prepare::Previewed(prepare) => prepare(world, view, &context.settings),
        Prepare::GpuOnly => Err(Declined("it runs only on a GPU; add `--device gpu`".into())),
    }
}
