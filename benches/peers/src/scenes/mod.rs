//! Generates the workloads' scene files. The seed determines the camera, the lights and procedural geometry.

mod generator;
pub mod meshes;
pub mod solids;
pub mod variants;
pub mod voxels;

pub use generator::SceneGenerator;
