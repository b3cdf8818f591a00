//! Runs a single kernel on a device, for unit tests.

use std::time::Duration;

use glam::DVec3;
use renderbench_io::Scene;
use renderbench_model::{Size, View};
use renderbench_render::RenderError;

use crate::commands::CommandList;
use crate::executor::Executor;
use crate::program::Program;
use crate::renderer::{GpuRenderer, PreparedProgram};

struct SingleKernel;

impl GpuRenderer for SingleKernel {
    fn record(&self, _: &View, commands: &mut CommandList) {
        commands.dispatch_pixels("main");
    }
}

/// Loads the module `source`, whose entry point `main` runs for each pixel. The view has a red background.
pub fn create_executor(
    size: Size,
    source: String,
    add_resources: impl FnOnce(&mut Program),
) -> (Executor, View) {
    let document = r#"{"background": [1, 0, 0], "objects": [{"shape": {"sphere": {"radius": 1}}}]}"#;
    let scene = Scene::from_json("red", document).unwrap();
    let environment = scene.environment(0.0);
    let view =
        View { camera: environment.camera.create_projection(size, scene.world(0.0).bounds()), environment };
    let mut executor = Executor::new(size, 1).unwrap();
    let mut program = Program::new(size, 1, executor.capabilities());
    program.add_module("test", source);
    program.add_kernel("test", "main");
    add_resources(&mut program);
    executor.load(PreparedProgram { program, renderer: Box::new(SingleKernel) }, &view, DVec3::ZERO).unwrap();
    (executor, view)
}

pub fn render_frame(executor: &mut Executor, view: &View) -> Result<Vec<Duration>, RenderError> {
    executor.run_batch(&[executor.record(view)?])
}
