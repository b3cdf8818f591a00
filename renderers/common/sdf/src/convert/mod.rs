//! Conversion of a world's parts to SDF instances.

pub mod instances;
mod materials;
mod partition;
pub mod plan;
mod resolution;
mod shape;
mod shape_key;
