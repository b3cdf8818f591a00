//! Splits a mesh so that a huge or distant object in it does not set the cell size of the others.

mod clusters;
mod components;

use std::sync::Arc;

use rayon::prelude::*;
use renderbench_model::{Aabb64, Mesh};

pub use clusters::cluster_components;
pub use components::{Component, SIZE_RATIO, find_components};

/// A cluster with fewer triangles is treated as noise, as is common in 3D scans, and not as an object.
pub const MIN_OBJECT_TRIANGLES: usize = 4;
/// An object needs its own grid if its mesh is this many times larger.
const MIN_DETAIL_RATIO: f64 = 8.0;
/// The limit on the submeshes of one mesh.
const MAX_SUBMESH_COUNT: usize = 64;

/// Returns one submesh for each cluster of `mesh`, or `None` if one grid suits the whole mesh.
pub fn split_mesh(mesh: &Mesh) -> Option<Vec<Arc<Mesh>>> {
    if is_uniform(mesh) {
        return None;
    }
    let clusters = cluster_components(find_components(mesh), MAX_SUBMESH_COUNT);
    let clusters = Vec::from_iter(clusters.into_iter().map(|cluster| Component {
        bounds: cluster.iter().map(|component| component.bounds).collect(),
        triangles: cluster.into_iter().flat_map(|component| component.triangles).collect(),
    }));
    let diagonal = Aabb64::from_iter(clusters.iter().map(|cluster| cluster.bounds)).size().length();
    let details = Vec::from_iter(clusters.iter().filter(|cluster| {
        cluster.triangles.len() >= MIN_OBJECT_TRIANGLES && cluster.diagonal() * MIN_DETAIL_RATIO < diagonal
    }));

    // Each grid adds to the cost of every ray, so scan noise causes no split. Such clusters hold a minority of the
    // triangles, and those are as large as the triangles of the other clusters.
    let get_triangle_size =
        |cluster: &Component| cluster.diagonal() / (cluster.triangles.len() as f64).sqrt();
    let max_triangle_size = clusters.iter().map(get_triangle_size).fold(0.0, f64::max);
    let detail_triangle_count: usize = details.iter().map(|detail| detail.triangles.len()).sum();
    let needs_split = 2 * detail_triangle_count > mesh.triangles.len()
        || details.iter().any(|detail| get_triangle_size(detail) * MIN_DETAIL_RATIO < max_triangle_size);
    needs_split.then(|| clusters.iter().map(|cluster| extract_submesh(mesh, &cluster.triangles)).collect())
}

/// Whether the triangles are of similar size and their area is comparable to that of their AABB. Such a mesh has no
/// huge or distant object, and this test is much cheaper than finding its components.
fn is_uniform(mesh: &Mesh) -> bool {
    let measure_triangle = |triangle| {
        let bounds = Aabb64::from_points(mesh.triangle_positions(triangle));
        let squared_size = bounds.size().length_squared();
        (bounds, squared_size, squared_size, squared_size)
    };
    let (bounds, min_squared_size, max_squared_size, squared_size_sum) =
        (0..mesh.triangles.len()).into_par_iter().map(measure_triangle).reduce(
            || (Aabb64::EMPTY, f64::INFINITY, 0.0, 0.0),
            |a, b| (a.0.union(b.0), a.1.min(b.1), a.2.max(b.2), a.3 + b.3),
        );
    max_squared_size <= MIN_DETAIL_RATIO.powi(2) * min_squared_size
        && 2.0 * squared_size_sum >= bounds.size().length_squared()
}

/// Copies some triangles of `mesh`, each with its own three vertices.
pub fn extract_submesh(mesh: &Mesh, triangles: &[usize]) -> Arc<Mesh> {
    fn gather<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
        indices.iter().filter_map(|&index| values.get(index).copied()).collect()
    }
    let vertices: Vec<_> = triangles
        .iter()
        .flat_map(|&triangle| mesh.triangles[triangle].map(|vertex| vertex as usize))
        .collect();
    Arc::new(Mesh {
        positions: gather(&mesh.positions, &vertices),
        triangles: (0..triangles.len() as u32)
            .map(|index| [0, 1, 2].map(|corner| 3 * index + corner))
            .collect(),
        normals: gather(&mesh.normals, &vertices),
        uvs: gather(&mesh.uvs, &vertices),
        colors: gather(&mesh.colors, &vertices),
        slots: gather(&mesh.slots, triangles),
    })
}
