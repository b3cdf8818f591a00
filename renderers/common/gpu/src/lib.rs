//! The GPU runtime that the techniques share, on wgpu.
//!
//! A technique never accesses the device. Preparation fills a [`Program`] with WGSL modules and buffers, and for each
//! frame a [`GpuRenderer`] records a [`CommandList`]. An [`Executor`] compiles, uploads, runs and times them.
//!
//! - [`codegen`] executes the CPU's formulas symbolically to emit WGSL, so shapes and shading have one source.
//! - [`shader_struct!`] declares a struct for Rust and WGSL at once.
//! - [`Program::add_whitted_integrator`] builds a renderer from ray queries.

mod bvh;
mod clock;
pub mod codegen;
mod commands;
mod device;
mod executor;
mod formulas;
mod layout;
mod materials;
mod meshes;
mod modules;
mod pipeline;
mod primitives;
mod program;
mod renderer;
mod resources;
mod shader;
#[cfg(test)]
mod testing;
mod whitted;

pub use bvh::{GpuBvh2, SubtreeRef};
pub use commands::CommandList;
pub use device::{Adapter, DeviceCapabilities, find_adapter};
pub use executor::{Executor, GpuCosts};
pub use layout::{ShaderType, Transform, declare_struct};
pub use materials::MaterialSlotTable;
pub use meshes::add_meshes;
pub use modules::ModuleSet;
pub use pipeline::{Draw, DrawTarget, RasterPipeline};
pub use primitives::PrimitiveFunctions;
pub use program::Program;
pub use renderer::{GpuBackend, GpuPrepare, GpuRenderer, Prepared, PreparedProgram};
pub use whitted::TracerHooks;
