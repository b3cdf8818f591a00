//! Greedy meshing of a voxel grid. It permits T-junctions, so it has fewer triangles than the library's watertight mesh.

use std::collections::HashMap;

use glam::IVec3;
use renderbench_model::{Mesh, Voxels};

/// Identifies the coplanar faces of one material, which may be merged.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Slice {
    material_slot: u32,
    normal: [i32; 3],
    /// The cell coordinate along the normal's axis.
    depth: i32,
}

/// Consecutive faces in one row. The field order sorts runs of equal extent in adjacent rows next to each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    slice: Slice,
    first_column: i32,
    column_count: i32,
    row: i32,
}

/// Returns the indices of the depth, row and column axes of a face.
fn get_face_axes(normal: IVec3) -> [usize; 3] {
    [0, 1, 2].map(|offset| (normal.abs().max_position() + offset) % 3)
}

fn collect_sorted_runs(voxels: &Voxels) -> Vec<Run> {
    let mut faces: Vec<_> = voxels
        .faces()
        .map(|face| {
            let [depth, row, column] = get_face_axes(face.normal).map(|axis| face.cell[axis]);
            (Slice { material_slot: face.slot, normal: face.normal.to_array(), depth }, row, column)
        })
        .collect();
    faces.sort_unstable();
    let mut runs: Vec<_> = faces
        .chunk_by(|&(slice, row, column), &next| (slice, row, column + 1) == next)
        .map(|faces| {
            let (slice, row, first_column) = faces[0];
            Run { slice, first_column, column_count: faces.len() as i32, row }
        })
        .collect();
    runs.sort_unstable();
    runs
}

/// Merges the exposed faces into runs, and the runs into rectangles of two triangles.
pub fn build_greedy_mesh(voxels: &Voxels) -> Mesh {
    let mut mesh = Mesh::default();
    let mut vertex_indices = HashMap::new();
    for rectangle in
        collect_sorted_runs(voxels).chunk_by(|&run, &next| Run { row: run.row + 1, ..run } == next)
    {
        let Run { slice, first_column, column_count, row } = rectangle[0];
        let normal = IVec3::from(slice.normal);
        let [depth_axis, row_axis, column_axis] = get_face_axes(normal).map(|axis| IVec3::AXES[axis]);
        let is_positive = normal == depth_axis;
        let origin =
            depth_axis * (slice.depth + i32::from(is_positive)) + row_axis * row + column_axis * first_column;
        let row_edge = row_axis * rectangle.len() as i32;
        let column_edge = column_axis * column_count;
        let [edge_u, edge_v] = if is_positive { [row_edge, column_edge] } else { [column_edge, row_edge] };
        let [a, b, c, d] =
            [origin, origin + edge_u, origin + edge_u + edge_v, origin + edge_v].map(|corner| {
                *vertex_indices.entry(corner).or_insert_with(|| {
                    mesh.positions.push(corner.as_dvec3());
                    mesh.positions.len() as u32 - 1
                })
            });
        mesh.triangles.extend([[a, b, c], [a, c, d]]);
        mesh.slots.extend([slice.material_slot; 2]);
    }
    mesh
}
