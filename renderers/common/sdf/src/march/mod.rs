//! Marching a ray packet through one instance.

mod bounding_cone;
mod bounding_spheres;
pub mod candidate;
mod cone_march;
pub mod segment;
pub mod segmenter;
pub mod state;
