//! Geometry representations that the renderers share.
//!
//! - Analytic primitives: [`shapes`] has their signed distance functions, normals and ray intersections, and
//!   [`field`] combines them into CSG distance fields.
//! - Tessellation and contouring: [`triangles`] converts a world to instanced triangle meshes.
//! - Voxelisation: [`voxels`] converts a world to voxel grids.
//! - Mesh splitting: [`mesh_splitting`] separates the objects of one mesh by scale and position.
//! - Distance grids: [`distance_grid`] samples the signed distance field of a mesh.

mod cell_range;
mod crossings;
pub mod distance_grid;
pub mod field;
pub mod mesh_splitting;
pub mod shapes;
pub mod triangles;
pub mod voxels;
