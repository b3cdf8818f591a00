//! glTF 2.0 and GLB importer: the default scene in its rest pose, with one part per mesh instance.

mod accessor;
mod document;
mod environment;
mod material;
mod mesh;
mod nodes;

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use renderbench_model::{Geometry, Mesh, Part};

use self::accessor::Asset;
use self::document::{Document, get_element};
use self::material::MaterialCache;
use self::mesh::{MeshConverter, count_triangles};
use self::nodes::{MeshInstances, SceneNode, flatten_scene};
use super::context::ImportContext;
use super::emission::approximate_emission;
use super::error::Result;
use super::limits;
use crate::Model;

pub(super) fn parse(bytes: &[u8], context: &mut ImportContext) -> Result<Model> {
    let (document, binary_chunk) = Document::parse(bytes)?;
    let asset = Asset::load(&document, binary_chunk, context.model_path());
    let nodes = flatten_scene(&document)?;
    check_limits(&asset, &nodes)?;

    let mut converter = MeshConverter::new(&asset);
    let parts = create_parts(&mut converter, &nodes, context)?;
    let MaterialCache { materials, emissions, .. } = converter.material_cache;
    let mut model = Model { materials, parts, up: Some(DVec3::Y), ..Model::default() };
    if !model.parts.is_empty() {
        environment::add_camera_and_lights(&mut model, &document, &nodes, context)?;
    }
    approximate_emission(&mut model, &emissions);
    if !document.animations.is_empty() || !document.skins.is_empty() {
        context.warn("animations and skins are not supported; the model is rendered in its rest pose");
    }
    if document.meshes.iter().flat_map(|mesh| &mesh.primitives).any(|primitive| primitive.targets.is_some()) {
        context.warn("morph targets are not supported; the model is rendered in its rest pose");
    }
    Ok(model)
}

/// Checks the instance and triangle limits from the accessor counts, before any vertex is read.
fn check_limits(asset: &Asset, nodes: &[SceneNode]) -> Result<()> {
    let mut total_instances = 0;
    let mut total_triangles = 0u64;
    let mut triangle_counts = HashMap::new();
    for scene_node in nodes {
        let Some(index) = scene_node.node.mesh else { continue };
        let triangle_count = match triangle_counts.get(&index.value()) {
            Some(&count) => count,
            None => count_triangles(asset, get_element(&asset.document.meshes, index, "mesh")?)?,
        };
        triangle_counts.insert(index.value(), triangle_count);
        let instance_count = MeshInstances::new(asset, scene_node)?.count() as u64;
        total_instances += instance_count;
        total_triangles = total_triangles.saturating_add(triangle_count.saturating_mul(instance_count));
        limits::INSTANCES.check(total_instances)?;
        limits::TRIANGLES.check(total_triangles)?;
    }
    Ok(())
}

fn create_parts(
    converter: &mut MeshConverter,
    nodes: &[SceneNode],
    context: &mut ImportContext,
) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    let mut meshes = HashMap::new();
    for scene_node in nodes {
        let Some(index) = scene_node.node.mesh.map(|index| index.value()) else { continue };
        let instances = MeshInstances::new(converter.asset, scene_node)?;
        if instances.count() > 0 && !meshes.contains_key(&index) {
            let mesh = converter.convert_mesh(&converter.asset.document.meshes[index], context);
            meshes.insert(index, mesh.map_err(|error| error.with_context(format_args!("mesh {index}")))?);
        }
        for instance in (0..instances.count()).filter(|_| !meshes[&index].0.triangles.is_empty()) {
            let (mesh, materials) = meshes[&index].clone();
            let (mesh, transform) = bake_singular_transform(mesh, instances.read_transform(instance)?);
            parts.push(Part { geometry: Geometry::Mesh(mesh), transform, materials, lattice: None });
        }
    }
    Ok(parts)
}

/// A part's transform must be invertible, so a nearly singular one is applied to a copy of the mesh.
fn bake_singular_transform(mesh: Arc<Mesh>, transform: DAffine3) -> (Arc<Mesh>, DAffine3) {
    let matrix = transform.matrix3;
    let scale_product = matrix.x_axis.length() * matrix.y_axis.length() * matrix.z_axis.length();
    if matrix.determinant().abs() > (scale_product * 1e-9).max(1e-54) {
        return (mesh, transform);
    }
    let positions = mesh.positions.iter().map(|&position| matrix * position).collect();
    let baked = Mesh { positions, normals: Vec::new(), ..Mesh::clone(&mesh) };
    (Arc::new(baked), DAffine3::from_translation(transform.translation))
}
