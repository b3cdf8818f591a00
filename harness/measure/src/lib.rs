//! Measures renderbench cases in worker processes.
//!
//! A case is a [`RendererCommand`] that renders a [`SceneDescriptor`] with a [`RunConfig`]. It runs in a [`Worker`], a
//! child process that implements the [`protocol`]. A [`BenchmarkGroup`] verifies the cases of one scene against the
//! reference renderer, and times them in interleaved rounds. A view is the scene at one animation time, a pass renders
//! each view once, and a round is a sequence of consecutive timed frames in one worker.

mod config;
mod contention;
mod cost_map;
mod expected;
mod group;
mod host;
mod images;
pub mod protocol;
mod rounds;
mod sample_grid;
mod scene_descriptor;
mod server;
mod verifier;
mod worker;

pub use config::RunConfig;
pub use contention::{ContentionMonitor, describe_contention};
pub use cost_map::CostHeatMap;
pub use group::BenchmarkGroup;
pub use host::{
    catch_interrupts, create_run, describe_machine, find_hardware_adapter, get_cache_directory,
    is_interrupted,
};
pub use images::{PassImage, to_rgb_image, write_png};
pub use renderbench_gpu::find_adapter;
pub use renderbench_render::RenderError;
pub use rounds::MeasurementLimit;
pub use scene_descriptor::{SceneDescriptor, is_builtin};
pub use server::{WorkerRegistry, serve_registry};
pub use verifier::ImageVerifier;
pub use worker::{RendererCommand, Worker, WorkerError, WorkerProgram};
