//! The scene model, with no file I/O.
//!
//! At each animation time a scene is a [`World`], the geometry and materials that a technique may preprocess, and a
//! [`SceneEnvironment`], the camera and lights that it receives with each frame. All values are `f64`, space is
//! right-handed with Y up, and colours are linear RGB.

mod aabb;
mod camera;
mod device;
mod effects;
mod environment;
mod heightfield;
mod material;
mod mesh;
mod offset_cache;
mod origin;
mod part;
mod solid;
mod voxels;
mod world;

pub use aabb::Aabb64;
pub use camera::{Camera, CameraProjection, IsometricTiling, Size};
pub use device::Device;
pub use effects::{Effect, Effects};
pub use environment::{Fog, Glow, Light, LightKind, SceneEnvironment, View};
pub use heightfield::Heightfield;
pub use material::{Image, Mapping, Material, MaterialId, Texture, decode_srgb, encode_srgb};
pub use mesh::Mesh;
pub use part::{Geometry, InstanceGrid, Part};
pub use solid::{CsgOperand, CsgOperator, Primitive, Solid, compute_scale_range};
pub use voxels::{Face, Voxels};
pub use world::World;
