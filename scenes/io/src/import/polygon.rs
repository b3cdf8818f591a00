//! Triangulation of polygons, strips and fans.

use earcut::Earcut;
use glam::DVec3;
use renderbench_model::Mesh;

use super::error::{Result, ensure};
use super::limits;

/// Appends the polygon with the n vertex `indices` to `mesh` as n - 2 triangles of the same winding.
/// Uses a fan if none of its triangles is inverted, and ear clipping otherwise.
pub(super) fn add_polygon(mesh: &mut Mesh, indices: &[u32]) -> Result<()> {
    ensure!(indices.len() >= 3, "a face requires at least 3 vertices, not {}", indices.len());
    limits::POLYGON_VERTICES.check(indices.len())?;
    let triangle_count = mesh.triangles.len() + indices.len() - 2;
    limits::TRIANGLES.check(triangle_count)?;
    if let [a, b, c] = *indices {
        mesh.triangles.push([a, b, c]);
        return Ok(());
    }

    // Positions are relative to the first vertex, which preserves precision far from the origin.
    let position = |index: u32| mesh.positions[index as usize] - mesh.positions[indices[0] as usize];
    let face_normal = |[a, b, c]: [u32; 3]| (position(b) - position(a)).cross(position(c) - position(a));
    let normal = triangulate_fan(indices).map(face_normal).sum::<DVec3>().normalize_or_zero();
    if triangulate_fan(indices).all(|triangle| face_normal(triangle).dot(normal) >= 0.0) {
        mesh.triangles.extend(triangulate_fan(indices));
        return Ok(());
    }

    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let outline = indices.iter().map(|&index| [position(index).dot(tangent), position(index).dot(bitangent)]);
    let mut ears: Vec<u32> = Vec::new();
    Earcut::new().earcut(outline, &[], &mut ears);
    mesh.triangles.extend(ears.as_chunks().0.iter().map(|ear: &[u32; 3]| {
        let [a, b, c] = ear.map(|offset| indices[offset as usize]);
        if face_normal([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] }
    }));
    // Ear clipping skips collinear vertices; degenerate triangles restore the count of n - 2.
    mesh.triangles.resize(triangle_count, [indices[0]; 3]);
    Ok(())
}

/// Returns the triangles of a strip, all with the winding of the first.
pub(super) fn triangulate_strip(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    let orient = |(index, &[a, b, c]): (usize, &[u32; 3])| if index % 2 == 0 { [a, b, c] } else { [a, c, b] };
    indices.array_windows().enumerate().map(orient)
}

/// Returns the triangles of a fan around `indices[0]`.
pub(super) fn triangulate_fan(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    indices.array_windows().skip(1).map(|&[b, c]| [indices[0], b, c])
}
