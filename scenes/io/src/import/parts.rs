//! Constructors of the single-part models that most importers return.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec3};
use renderbench_model::{Geometry, Material, Mesh, Part};

use crate::Model;

/// Creates a model of one part, whose material slot `i` is `materials[i]`.
pub(super) fn create_model(geometry: Geometry, transform: DAffine3, materials: Vec<Material>) -> Model {
    let part = Part { geometry, transform, materials: (0..materials.len() as u32).collect(), lattice: None };
    Model { materials, parts: vec![part], ..Model::default() }
}

/// Creates a model of one mesh, or an empty model if `mesh` has no triangles.
pub(super) fn create_mesh_model(mesh: Mesh, materials: Vec<Material>) -> Model {
    if mesh.triangles.is_empty() {
        return Model::default();
    }
    create_model(Geometry::Mesh(Arc::new(finalize_mesh(mesh))), DAffine3::IDENTITY, materials)
}

/// Pads each nonempty vertex attribute array to the vertex count, and clears `slots` if all are 0.
pub(super) fn finalize_mesh(mut mesh: Mesh) -> Mesh {
    fn pad<T: Copy>(attribute: &mut Vec<T>, vertex_count: usize, default: T) {
        attribute.resize(if attribute.is_empty() { 0 } else { vertex_count }, default);
    }
    let vertex_count = mesh.positions.len();
    pad(&mut mesh.normals, vertex_count, Vec3::ZERO);
    pad(&mut mesh.uvs, vertex_count, Vec2::ZERO);
    pad(&mut mesh.colors, vertex_count, Vec3::ONE);
    if mesh.slots.iter().all(|&slot| slot == 0) {
        mesh.slots = Vec::new();
    }
    mesh
}

/// Returns the material of a mesh that specifies none. It is white if there are vertex colours, which
/// modulate it.
pub(super) fn get_default_material(mesh: &Mesh) -> Material {
    if mesh.colors.is_empty() { Material::default() } else { Material::diffuse(DVec3::ONE) }
}
