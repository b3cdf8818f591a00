//! Lossless greedy meshing of voxels.
//!
//! Adjacent coplanar faces with the same material are merged into rectangles. An edge that passes through
//! another rectangle's corner is split there, because T-junctions cause cracks.

use std::collections::HashMap;

use glam::IVec3;
use rayon::prelude::*;
use renderbench_model::{Mesh, Voxels};

/// Faces are merged within cubic chunks of this size, which keeps triangles compact enough for culling.
const CHUNK_SIZE: usize = 16;

/// A rectangle of merged faces.
struct Rectangle {
    /// Counterclockwise when viewed from outside.
    corners: [IVec3; 4],
    slot: u32,
}

pub(super) fn build_voxel_mesh(voxels: &Voxels) -> Mesh {
    let [xs, ys, zs] = voxels.size.to_array().map(|cells| (0..cells as i32).step_by(CHUNK_SIZE));
    let mut chunks = Vec::new();
    for (y, z) in ys.flat_map(|y| zs.clone().map(move |z| (y, z))) {
        chunks.extend(xs.clone().map(|x| IVec3::new(x, y, z)));
    }
    let rectangles: Vec<_> =
        chunks.into_par_iter().flat_map_iter(|start| find_rectangles(voxels, start)).collect();

    let mut mesh = Mesh::default();
    let mut vertices = HashMap::new();
    for &corner in rectangles.iter().flat_map(|rectangle| &rectangle.corners) {
        vertices.entry(corner).or_insert_with(|| {
            mesh.positions.push(corner.as_dvec3());
            mesh.positions.len() as u32 - 1
        });
    }
    let triangles = rectangles.par_iter().flat_map_iter(|rectangle| {
        triangulate(rectangle.corners, &vertices).into_iter().map(|triangle| (triangle, rectangle.slot))
    });
    (mesh.triangles, mesh.slots) = triangles.unzip();
    mesh
}

/// Returns the merged faces of the chunk whose minimum cell is `start`.
fn find_rectangles(voxels: &Voxels, start: IVec3) -> Vec<Rectangle> {
    // One mask per face direction and depth.
    let mut masks = vec![None::<Box<FaceMask>>; 6 * CHUNK_SIZE];
    let extent = (voxels.size.as_ivec3() - start).min(IVec3::splat(CHUNK_SIZE as i32));
    for (y, z) in (0..extent.y).flat_map(|y| (0..extent.z).map(move |z| (y, z))) {
        for cell in (0..extent.x).map(|x| IVec3::new(x, y, z)) {
            let Some(slot) = voxels.slot(start + cell) else { continue };
            for (side, step) in IVec3::AXES.into_iter().flat_map(|axis| [-axis, axis]).enumerate() {
                if voxels.slot(start + cell + step).is_none() {
                    let [depth, u, v] = [0, 1, 2].map(|i| cell[(side / 2 + i) % 3] as usize);
                    masks[side * CHUNK_SIZE + depth].get_or_insert_default()[v][u] = slot + 1;
                }
            }
        }
    }
    let mut rectangles = Vec::new();
    for (index, mask) in masks.iter_mut().enumerate() {
        let Some(mask) = mask else { continue };
        let (side, depth) = (index / CHUNK_SIZE, index % CHUNK_SIZE);
        let [normal_axis, u_axis, v_axis] = [0, 1, 2].map(|i| IVec3::AXES[(side / 2 + i) % 3]);
        let base = start + normal_axis * (depth + side % 2) as i32;
        merge_faces(mask, |[u0, u1], [v0, v1], slot| {
            let mut corners = [(u0, v0), (u1, v0), (u1, v1), (u0, v1)]
                .map(|(u, v)| base + u_axis * u as i32 + v_axis * v as i32);
            if side % 2 == 0 {
                corners.reverse();
            }
            rectangles.push(Rectangle { corners, slot });
        });
    }
    rectangles
}

/// One slice of a chunk: 0 where there is no face, and otherwise the face's slot plus 1.
type FaceMask = [[u32; CHUNK_SIZE]; CHUNK_SIZE];

/// Greedily consumes `mask`, calling `emit` with each rectangle's column range, row range and slot.
fn merge_faces(mask: &mut FaceMask, mut emit: impl FnMut([usize; 2], [usize; 2], u32)) {
    for (v, u) in (0..CHUNK_SIZE).flat_map(|v| (0..CHUNK_SIZE).map(move |u| (v, u))) {
        let face = mask[v][u];
        if face == 0 {
            continue;
        }
        let end = u + mask[v][u..].iter().take_while(|&&other| other == face).count();
        let rows = mask[v..].iter_mut().take_while(|row| row[u..end].iter().all(|&other| other == face));
        let height = rows.fold(0, |height, row| {
            row[u..end].fill(0);
            height + 1
        });
        emit([u, end], [v, v + height], face - 1);
    }
}

/// Triangulates a rectangle as a strip between its two boundary chains from `a` to `c`. The strip uses every
/// boundary vertex and has no degenerate triangle.
fn triangulate([a, b, c, d]: [IVec3; 4], vertices: &HashMap<IVec3, u32>) -> Vec<[u32; 3]> {
    let collect_chain = |via: IVec3| {
        let iter_edge = |start: IVec3, end: IVec3| {
            (1..=(end - start).abs().max_element()).map(move |i| start + (end - start).signum() * i)
        };
        let points = iter_edge(a, via).chain(iter_edge(via, c)).take_while(|&point| point != c);
        points
            .enumerate()
            .filter_map(|(steps, point)| Some((steps, *vertices.get(&point)?)))
            .collect::<Vec<_>>()
    };
    let (right, left) = (collect_chain(b), collect_chain(d));
    let mut triangles = vec![[vertices[&a], right[0].1, left[0].1]];
    let (mut right_index, mut left_index) = (0, 0);
    loop {
        let (right_vertex, left_vertex) = (right[right_index].1, left[left_index].1);
        let next = match (right.get(right_index + 1), left.get(left_index + 1)) {
            (Some(next), other) if other.is_none_or(|other| next.0 <= other.0) => {
                right_index += 1;
                next.1
            }
            (_, Some(next)) => {
                left_index += 1;
                next.1
            }
            _ => {
                triangles.push([right_vertex, vertices[&c], left_vertex]);
                return triangles;
            }
        };
        triangles.push([right_vertex, next, left_vertex]);
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec3, UVec3};

    use super::*;

    #[test]
    fn greedy_mesh_preserves_area_and_volume_and_is_watertight() {
        let mut voxels = Voxels::empty(UVec3::new(21, 9, 35));
        for (i, cell) in voxels.cells.iter_mut().enumerate() {
            let (x, z, y) = (i % 21, i / 21 % 35, i / 21 / 35);
            *cell = if y <= (x / 3 * 7 + z / 5 * 3) % 9 { 1 + (x / 8 + z / 11) as u16 % 2 } else { 0 };
        }
        let mesh = build_voxel_mesh(&voxels);
        assert!(mesh.triangles.len() < voxels.faces().count());

        let mut areas = [0.0; 2];
        let mut volume = 0.0;
        let mut edges = HashMap::new();
        for (triangle, &[i, j, k]) in mesh.triangles.iter().enumerate() {
            let [a, b, c] = mesh.triangle_positions(triangle);
            assert_ne!((b - a).cross(c - a), DVec3::ZERO);
            areas[mesh.slot(triangle) as usize] += (b - a).cross(c - a).length() / 2.0;
            volume += a.dot(b.cross(c));
            for (start, end) in [(i, j), (j, k), (k, i)] {
                *edges.entry((start.min(end), start.max(end))).or_insert(0) +=
                    if start < end { 1 } else { -1 };
            }
        }
        assert_eq!(areas, [0, 1].map(|slot| voxels.faces().filter(|face| face.slot == slot).count() as f64));
        assert_eq!(volume, 6.0 * voxels.filled_cells().count() as f64);
        assert!(edges.values().all(|&balance| balance == 0));
    }
}
