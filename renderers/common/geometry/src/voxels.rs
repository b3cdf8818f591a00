//! Voxelisation of a world.
//!
//! Voxel parts that share a lattice are copied without loss. Other parts get a surface voxelisation: only the
//! cells just behind each surface are filled, so geometry enclosed by another part is preserved.
//!
//! [`VoxelGrid`] holds a whole world at one cell size. [`VoxelWorld`] uses separate grids for parts of very
//! different scale or position.

mod ambient_occlusion;
mod atomic_grid;
mod cascade;
mod grid;
mod labels;
mod layout;
mod native;
mod partition;
mod request;
mod separation;
mod single_grid;
mod solids;
mod voxelizer;
mod world;

pub use ambient_occlusion::compute_face_ao;
pub use grid::VoxelGrid;
pub use layout::Layout;
pub use partition::find_detail_bounds;
pub use request::{RESOLUTION, Region, VoxelizationRequest};
pub use world::{Plane, VoxelWorld};

#[cfg(test)]
mod tests;
