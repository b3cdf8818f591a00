//! Frames on a GPU. All functions run on the session's thread pool.

use std::time::{Duration, Instant};

use renderbench_gpu::{Executor, GpuBackend, GpuCosts};
use renderbench_render::{Counters, RenderError};

use crate::context::{Context, Snapshot};

pub(crate) struct GpuState {
    pub executor: Executor,
    pub costs: GpuCosts,
    backend: &'static GpuBackend,
}

impl GpuState {
    pub fn new(context: &Context) -> Result<Self, RenderError> {
        let backend = context.technique.get_gpu_backend()?;
        let executor = Executor::new(context.options.size, context.options.samples_per_axis)?;
        let mut state = Self { executor, costs: GpuCosts::default(), backend };
        state.costs = state.prepare(context, &context.evaluate(0.0))?;
        Ok(state)
    }

    fn prepare(
        &mut self,
        context: &Context,
        Snapshot { world, view }: &Snapshot,
    ) -> Result<GpuCosts, RenderError> {
        let Context { settings, options, .. } = context;
        let start = Instant::now();
        let capabilities = self.executor.capabilities();
        let program =
            self.backend.build_program(world, view, settings, options.samples_per_axis, capabilities)?;
        let build_time = start.elapsed();
        let costs = self.executor.load(program, view, world.origin())?;
        Ok(GpuCosts { prepare: build_time + costs.prepare, ..costs })
    }

    /// Frames are batched and timed by device timestamps. A frame that must prepare again is timed by the wall clock,
    /// which includes that work.
    pub fn time_frames(&mut self, context: &Context, times: &[f64]) -> Result<Vec<Duration>, RenderError> {
        let mut durations = Vec::with_capacity(times.len());
        let mut batch = Vec::new();
        for &time in times {
            let start = Instant::now();
            let snapshot = context.evaluate(time);
            let evaluation_time = start.elapsed();
            let must_prepare =
                context.scene.has_animated_geometry() || !self.executor.is_valid_for(&snapshot.view);
            if must_prepare || batch.len() >= self.executor.max_batch_size() {
                durations.extend(self.executor.run_batch(&std::mem::take(&mut batch))?);
            }
            if must_prepare {
                let start = Instant::now();
                self.prepare(context, &snapshot)?;
                self.executor.run_and_wait(self.executor.record(&snapshot.view)?)?;
                durations.push(evaluation_time + start.elapsed());
            } else {
                batch.push(self.executor.record(&snapshot.view)?);
            }
        }
        durations.extend(self.executor.run_batch(&batch)?);
        Ok(durations)
    }

    pub fn count_work(&mut self, context: &Context, time: f64) -> Result<Counters, RenderError> {
        self.time_frames(context, &[time])?;
        self.executor.count_work(self.executor.record(&context.evaluate(time).view)?)
    }
}
