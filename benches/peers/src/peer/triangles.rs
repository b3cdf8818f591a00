//! Flattens meshes and voxels into one indexed triangle list, the input on which the peers are fastest.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use glam::{DAffine3, Vec3};
use renderbench_model::{Geometry, MaterialId, Mesh, Part};

use super::frame::supports_only;
use super::greedy_mesh::build_greedy_mesh;
use super::payload::DriverPayload;

#[derive(Clone, Copy)]
pub struct Face {
    pub material: MaterialId,
    pub indices: [u32; 3],
}

#[derive(Default)]
pub struct TriangleList {
    pub vertices: Vec<Vec3>,
    /// Per-vertex shading normals. Zero selects the geometric normal.
    pub normals: Vec<Vec3>,
    pub faces: Vec<Face>,
}

impl TriangleList {
    /// Sorts the faces by material, and then by the Morton code of the centroid for cache locality.
    pub fn from_instances<'a>(instances: impl IntoIterator<Item = (&'a Part, DAffine3)>) -> Result<Self> {
        let mut list = Self::default();
        for (part, transform) in instances {
            match &part.geometry {
                Geometry::Mesh(mesh) => list.append_mesh(mesh, part, transform)?,
                Geometry::Voxels(voxels) => list.append_mesh(&build_greedy_mesh(voxels), part, transform)?,
                _ => return Err(supports_only("meshes and voxels as triangle geometry").into()),
            }
        }
        // Materials are ordered by first use, so that a scene can draw its main occluders first.
        let mut material_ranks = HashMap::new();
        let min = list.vertices.iter().copied().fold(Vec3::MAX, Vec3::min);
        let extent = list.vertices.iter().map(|&vertex| (vertex - min).max_element()).fold(0.0, f32::max);
        list.faces.sort_by_cached_key(|face| {
            let centroid = face.indices.map(|index| list.vertices[index as usize]).iter().sum::<Vec3>() / 3.0;
            let next_rank = material_ranks.len();
            (
                *material_ranks.entry(face.material).or_insert(next_rank),
                encode_morton((centroid - min) / extent),
            )
        });
        Ok(list.reorder_vertices())
    }

    fn append_mesh(&mut self, mesh: &Mesh, part: &Part, transform: DAffine3) -> Result<()> {
        ensure!(mesh.colors.is_empty(), supports_only("meshes without vertex colours"));
        let base_vertex = self.vertices.len() as u32;
        let normal_matrix = transform.matrix3.inverse().transpose().as_mat3();
        self.vertices.extend(mesh.positions.iter().map(|&point| transform.transform_point3(point).as_vec3()));
        self.normals.extend(mesh.normals.iter().map(|&normal| normal_matrix * normal));
        self.normals.resize(self.vertices.len(), Vec3::ZERO);
        let winding = if normal_matrix.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        self.faces.extend(mesh.triangles.iter().enumerate().map(|(triangle_index, indices)| Face {
            material: part.materials[mesh.slot(triangle_index) as usize],
            indices: winding.map(|corner| base_vertex + indices[corner]),
        }));
        Ok(())
    }

    /// Orders the vertices by first use, and drops the unused ones.
    fn reorder_vertices(self) -> Self {
        let mut reordered = Self::default();
        let mut new_indices = vec![None; self.vertices.len()];
        for face in self.faces {
            let indices = face.indices.map(|old_index| {
                *new_indices[old_index as usize].get_or_insert_with(|| {
                    reordered.vertices.push(self.vertices[old_index as usize]);
                    reordered.normals.push(self.normals[old_index as usize]);
                    reordered.vertices.len() as u32 - 1
                })
            });
            reordered.faces.push(Face { indices, ..face });
        }
        reordered
    }

    fn has_normals(&self) -> bool {
        self.normals.iter().any(|&normal| normal != Vec3::ZERO)
    }

    pub fn require_flat_shading(self) -> Result<Self> {
        ensure!(!self.has_normals(), supports_only("flat-shaded meshes"));
        Ok(self)
    }

    pub fn compute_face_normal(&self, indices: [u32; 3]) -> Vec3 {
        let [a, b, c] = indices.map(|index| self.vertices[index as usize]);
        (b - a).cross(c - a).normalize_or_zero()
    }

    /// Gives each face a unique provoking (first) vertex that stores its normal. A vertex is duplicated only if all
    /// three of a face already provoke other faces.
    pub fn with_provoking_vertices(mut self) -> Self {
        let mut is_provoking = vec![false; self.vertices.len()];
        for face_index in 0..self.faces.len() {
            let mut indices = self.faces[face_index].indices;
            if let Some(corner) = indices.iter().position(|&index| !is_provoking[index as usize]) {
                indices.rotate_left(corner);
                is_provoking[indices[0] as usize] = true;
            } else {
                self.vertices.push(self.vertices[indices[0] as usize]);
                self.normals.push(Vec3::ZERO);
                indices[0] = self.vertices.len() as u32 - 1;
            }
            self.normals[indices[0] as usize] = self.compute_face_normal(indices);
            self.faces[face_index].indices = indices;
        }
        self.reorder_vertices()
    }

    /// Adds the arrays `batches`, `triangles`, `vertices` and, if any is nonzero, `normals`.
    pub fn add_to_payload(&self, payload: &mut DriverPayload) -> Result<()> {
        let mut batches = Vec::new();
        let mut first_triangle = 0;
        for batch in self.faces.chunk_by(|a, b| a.material == b.material) {
            batches.push([batch[0].material, first_triangle, batch.len() as u32]);
            first_triangle += batch.len() as u32;
        }
        payload.add_array("batches", &batches)?;
        payload.add_array("triangles", &self.faces.iter().map(|face| face.indices).collect::<Vec<_>>())?;
        payload.add_array("vertices", &self.vertices)?;
        if self.has_normals() { payload.add_array("normals", &self.normals) } else { Ok(()) }
    }
}

/// Returns the 36-bit Morton code of a point in the unit cube.
fn encode_morton(point: Vec3) -> u64 {
    let cell = (point * 4095.0).as_u64vec3();
    (0..36).map(|bit| (cell[bit % 3] >> (bit / 3) & 1) << bit).sum()
}
