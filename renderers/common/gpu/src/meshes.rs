//! Triangle meshes and planes as GPU buffers.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use renderbench_geometry::triangles::{Plane, TriangleMesh};

use crate::program::Program;
use crate::shader_struct;

shader_struct! {
    struct GpuPlane {
        normal: Vec3,
        offset: f32,
        material: u32,
    }
}

/// Adds the module `meshes` and its buffers. Each mesh comes with a permutation of its triangles; triangle indices
/// follow that order, and continue from one mesh to the next.
pub fn add_meshes(meshes: &[(&TriangleMesh, Vec<u32>)], planes: &[Plane], program: &mut Program) {
    let mut indices = Vec::new();
    let mut slots = Vec::new();
    let mut first_vertex = 0;
    for (mesh, order) in meshes {
        let get_indices =
            |&triangle: &u32| mesh.triangles[triangle as usize].map(|vertex| first_vertex + vertex);
        indices.par_extend(order.par_iter().map(get_indices));
        slots.extend(order.iter().map(|&triangle| mesh.slots[triangle as usize]));
        first_vertex += mesh.positions.len() as u32;
    }
    program.add_storage_buffer("indices", indices.into_flattened());
    program.add_storage_buffer("slots", slots);
    let meshes: Vec<_> = meshes.iter().map(|&(mesh, _)| mesh).collect();
    add_attribute("positions", &meshes, |mesh| &mesh.positions, Vec3::ZERO, program);
    add_attribute("normals", &meshes, |mesh| &mesh.normals, Vec3::ZERO, program);
    add_attribute("uvs", &meshes, |mesh| &mesh.uvs, Vec2::ZERO, program);
    add_attribute("colors", &meshes, |mesh| &mesh.colors, Vec3::ONE, program);

    let convert = |&Plane { normal, offset, material }| GpuPlane {
        normal: normal.as_vec3(),
        offset: offset as f32,
        material,
    };
    program.add_constant("PLANES", planes.len() as u32);
    program.add_uniform_array("planes", planes.iter().map(convert).collect());
    program.add_module("meshes", include_str!("shaders/meshes.wgsl"));
}

/// If any mesh has the attribute, the vertices of those that lack it get `default_value`.
fn add_attribute<T: bytemuck::Pod>(
    name: &'static str,
    meshes: &[&TriangleMesh],
    attribute: impl Fn(&TriangleMesh) -> &Vec<T>,
    default_value: T,
    program: &mut Program,
) {
    let is_present = meshes.iter().any(|mesh| !attribute(mesh).is_empty());
    let mut values = Vec::new();
    for mesh in meshes.iter().filter(|_| is_present) {
        let end = values.len() + mesh.positions.len();
        values.extend(attribute(mesh));
        values.resize(end, default_value);
    }
    program.add_constant(&format!("HAS_{}", name.to_uppercase()), is_present);
    program.add_storage_buffer::<f32>(name, bytemuck::cast_slice(&values).to_vec());
}
