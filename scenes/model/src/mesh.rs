//! Triangle meshes.

use glam::{DAffine3, DVec3, Vec2, Vec3};

use crate::Aabb64;

/// An indexed triangle mesh. Each optional attribute is empty, or has one element per vertex or triangle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The vertex positions.
    pub positions: Vec<DVec3>,
    /// Vertex indices. Front faces have counterclockwise winding.
    pub triangles: Vec<[u32; 3]>,
    /// Optional per-vertex shading normals, normalised only after interpolation and transformation. Where they
    /// interpolate to zero, the geometric normal is used.
    pub normals: Vec<Vec3>,
    /// Optional per-vertex texture coordinates. v increases toward the bottom of the image.
    pub uvs: Vec<Vec2>,
    /// Optional per-vertex linear colours, which multiply the albedo.
    pub colors: Vec<Vec3>,
    /// Optional per-triangle indices into [`Part::materials`](crate::Part::materials); 0 if absent.
    pub slots: Vec<u32>,
}

impl Mesh {
    /// The vertex positions of `triangle`.
    pub fn triangle_positions(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|vertex| self.positions[vertex as usize])
    }

    /// The material slot of one triangle.
    pub fn slot(&self, triangle: usize) -> u32 {
        self.slots.get(triangle).copied().unwrap_or(0)
    }

    /// Computes the AABB of the referenced vertices under `transform`, in linear time.
    pub fn bounds(&self, transform: &DAffine3) -> Aabb64 {
        let indices = self.triangles.as_flattened().iter();
        Aabb64::from_points(
            indices.map(|&vertex| transform.transform_point3(self.positions[vertex as usize])),
        )
    }
}
