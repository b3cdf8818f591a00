//! Conversion of a world to triangle meshes.
//!
//! Shapes with one instance, and small shapes, are merged into a single mesh. The others are instanced, and
//! curved primitives get several levels of detail (LODs). Infinite planes remain analytic.

mod dual_contouring;
mod extract;
mod greedy_meshing;
mod grid_spacing;
mod instancing;
mod mesh;
mod parameters;
mod scene;
mod tessellate;

pub use instancing::Plane;
pub use mesh::{NextLod, TriangleMesh, VertexAttributes};
pub use parameters::{RESOLUTION, SEGMENTS};
pub use scene::{Instance, TriangleScene, list_conversions};
