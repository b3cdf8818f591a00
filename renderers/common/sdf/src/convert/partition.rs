//! Splits meshes so that a huge or distant object does not set the cell size of the others' distance grid.
//!
//! A connected component whose triangles are far larger than the smallest object of the world is split into single
//! triangles, which need no grid. The other components are clustered, and each cluster gets its own grid.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use renderbench_geometry::mesh_splitting::{
    Component, MIN_OBJECT_TRIANGLES, SIZE_RATIO, cluster_components, extract_submesh, find_components,
};
use renderbench_model::{Geometry, Mesh, Part, World, compute_scale_range};

use crate::shapes::triangle::compute_face_normal;

/// A world with at most this many triangles, counting instances, has no distance grids.
const SMALL_TRIANGLE_COUNT: u64 = 64;
/// The limit on single triangles in a world, counting instances.
const MAX_SINGLE_TRIANGLES: u64 = 1 << 18;
/// The limit on the distance grids of one mesh.
const MAX_CLUSTERS: usize = 1024;

/// A mesh and all its instances.
struct InstancedMesh<'a> {
    mesh: &'a Arc<Mesh>,
    components: Vec<Component>,
    instance_count: u64,
    min_scale: f64,
    max_scale: f64,
}

/// Returns the parts of `world`, with each mesh replaced by its single triangles and clusters.
pub fn partition_meshes(world: &World) -> Cow<'_, [Part]> {
    let meshes = collect_meshes(world);
    if meshes.is_empty() {
        return world.parts().into();
    }
    let max_sampled_size = compute_max_sampled_size(world, &meshes);
    let mut budget = MAX_SINGLE_TRIANGLES;
    let pieces: HashMap<_, _> = meshes
        .into_iter()
        .map(|instanced| (Arc::as_ptr(instanced.mesh), split_mesh(instanced, max_sampled_size, &mut budget)))
        .collect();
    let mut parts = Vec::new();
    for part in world.parts() {
        match &part.geometry {
            Geometry::Mesh(mesh) => parts.extend(
                pieces[&Arc::as_ptr(mesh)]
                    .iter()
                    .map(|piece| Part { geometry: Geometry::Mesh(piece.clone()), ..part.clone() }),
            ),
            _ => parts.push(part.clone()),
        }
    }
    parts.into()
}

/// Returns the distinct meshes in order of first use.
fn collect_meshes(world: &World) -> Vec<InstancedMesh<'_>> {
    let mut meshes = Vec::new();
    let mut indices = HashMap::new();
    for part in world.parts() {
        let Geometry::Mesh(mesh) = &part.geometry else { continue };
        let scale = compute_scale_range(&part.transform.matrix3).1;
        let index = *indices.entry(Arc::as_ptr(mesh)).or_insert_with(|| {
            let components = find_components(mesh);
            meshes.push(InstancedMesh {
                mesh,
                components,
                instance_count: 0,
                min_scale: scale,
                max_scale: scale,
            });
            meshes.len() - 1
        });
        let instanced = &mut meshes[index];
        instanced.instance_count = instanced.instance_count.saturating_add(part.instance_count());
        instanced.min_scale = instanced.min_scale.min(scale);
        instanced.max_scale = instanced.max_scale.max(scale);
    }
    meshes
}

/// Returns the typical triangle size, in world units, above which a component is split into single triangles.
fn compute_max_sampled_size(world: &World, meshes: &[InstancedMesh]) -> f64 {
    let triangle_counts = meshes
        .iter()
        .map(|instanced| instanced.instance_count.saturating_mul(instanced.mesh.triangles.len() as u64));
    if triangle_counts.fold(0, u64::saturating_add) <= SMALL_TRIANGLE_COUNT {
        return 0.0;
    }
    let other_parts = world.parts().iter().filter(|part| !matches!(part.geometry, Geometry::Mesh(_)));
    let part_sizes = other_parts.map(|part| part.geometry.bounds(&part.transform).size().length());
    let component_sizes = meshes.iter().flat_map(|instanced| {
        let objects =
            instanced.components.iter().filter(|component| component.triangles.len() >= MIN_OBJECT_TRIANGLES);
        objects.map(|component| component.diagonal() * instanced.min_scale)
    });
    SIZE_RATIO
        * part_sizes.chain(component_sizes).filter(|size| size.is_normal()).fold(f64::INFINITY, f64::min)
}

/// Returns the single triangles and clusters of a mesh, and subtracts the former from `budget`.
fn split_mesh(instanced: InstancedMesh, max_sampled_size: f64, budget: &mut u64) -> Vec<Arc<Mesh>> {
    let InstancedMesh { mesh, mut components, instance_count, max_scale, .. } = instanced;
    components.sort_by(|a, b| b.diagonal().total_cmp(&a.diagonal()));
    let mut pieces = Vec::new();
    components.retain(|component| {
        let triangle_count = component.triangles.len();
        let triangle_size = component.diagonal() * max_scale / (triangle_count as f64).sqrt();
        let cost = instance_count.saturating_mul(triangle_count as u64);
        let is_sampled = triangle_size <= max_sampled_size || cost > *budget;
        if !is_sampled {
            *budget -= cost;
            let valid =
                component.triangles.iter().filter(|&&triangle| compute_face_normal(mesh, triangle).is_some());
            pieces.extend(valid.map(|&triangle| extract_submesh(mesh, &[triangle])));
        }
        is_sampled
    });
    let clusters = cluster_components(components, MAX_CLUSTERS);
    if pieces.is_empty() && clusters.len() == 1 {
        return vec![mesh.clone()];
    }
    for cluster in clusters {
        let triangles: Vec<_> = cluster.into_iter().flat_map(|component| component.triangles).collect();
        pieces.push(extract_submesh(mesh, &triangles));
    }
    pieces
}
