//! Deduplication of shapes.

use std::sync::Arc;

use glam::Vec3;
use renderbench_model::{Geometry, MaterialId, Part};

use crate::shapes::ground_sphere::GroundSphere;

/// The identity of a geometry, and the instance data that its shape has baked in. Parts with equal keys share a shape.
#[derive(PartialEq, Eq, Hash)]
pub enum ShapeKey {
    Geometry(usize),
    GroundSphere { geometry: usize, anchor_bits: [u32; 3] },
    Terrain { geometry: usize, scale_bits: [u32; 3] },
    Mesh { geometry: usize, materials: Arc<[MaterialId]> },
}

impl ShapeKey {
    pub fn new(part: &Part, ground: Option<GroundSphere>) -> Self {
        let geometry = part.geometry.address();
        let to_bits = |vector: Vec3| vector.to_array().map(f32::to_bits);
        match part.geometry {
            _ if let Some(sphere) = ground => {
                Self::GroundSphere { geometry, anchor_bits: to_bits(sphere.anchor) }
            }
            Geometry::Heightfield(_) => {
                Self::Terrain { geometry, scale_bits: to_bits(compute_axis_scales(part)) }
            }
            Geometry::Mesh(_) => Self::Mesh { geometry, materials: part.materials.clone() },
            _ => Self::Geometry(geometry),
        }
    }
}

pub fn compute_axis_scales(part: &Part) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| part.transform.matrix3.col(axis).length() as f32))
}
