//! Signed distance fields (SDFs) and the packet marching engine that `raymarch` and `fixed-step` share.
//!
//! Each part of a world becomes an [`SdfInstance`]: a solid is a CSG field, voxels store a distance bound at each
//! cell corner, a heightfield stores slope bounds, and a mesh becomes distance grids or single triangles.
//!
//! A packet of 256 rays is traced in four stages:
//!
//! 1. Its 16 beams of 4×4 rays traverse a BVH of the instances, front to back (`scene`).
//! 2. The rays are clipped to the AABB of each candidate instance ([`MarchState`]).
//! 3. Bounding spheres along the packet's cone cull empty intervals and prune far CSG children, which leaves
//!    [`MarchSegment`]s. Cone marching then advances the beams within each segment (`march`).
//! 4. A [`Stepper`] marches the rays through each segment. This is the only stage in which the techniques differ.

mod aabb;
mod ambient_occlusion;
mod beams;
mod bvh;
mod cone_radius;
mod cone_trace;
mod convert;
mod debug;
mod domain_repetition;
mod effects;
pub mod gpu;
mod instance;
mod march;
mod parameters;
mod repetition;
mod scene;
mod shapes;
mod stepper;
mod surface;
mod tracer;

pub use cone_radius::ConeRadius;
pub use convert::plan::create_plan;
pub use instance::SdfInstance;
pub use march::segment::MarchSegment;
pub use march::state::{LocalRays, MarchState};
pub use parameters::{BOXES, DISTANCE, FOLDING, PRUNING, RESOLUTION, SKIPPING, compute_scene_diagonal};
pub use shapes::shape::DistanceQuery;
pub use shapes::voxels::{CornerNeighborhood, VoxelSdf};
pub use stepper::Stepper;
pub use tracer::prepare_renderer;
