//! The kinds of SDF, in local coordinates.

pub mod ground_sphere;
pub mod shape;
pub mod terrain;
pub mod triangle;
pub mod voxels;
