//! Hull points of a part, which bound it more tightly than its AABB.

use glam::DVec3;

use renderbench_model::{Aabb64, Geometry, Part, Voxels};

/// Calls `visit` with world-space points whose convex hull contains `part`, excluding infinite planes.
pub fn visit_hull_points(part: &Part, visit: &mut impl FnMut(DVec3)) {
    let mut visit_local = |point: DVec3| visit(part.transform.transform_point3(point));
    match (&part.geometry, part.lattice) {
        (Geometry::Mesh(mesh), None) => mesh
            .triangles
            .as_flattened()
            .iter()
            .for_each(|&vertex| visit_local(mesh.positions[vertex as usize])),
        (Geometry::Voxels(voxels), None) => {
            compute_row_bounds(voxels).flat_map(Aabb64::corners).for_each(visit_local)
        }
        (Geometry::Heightfield(heightfield), None) => {
            for (column, row) in (0..heightfield.row_count)
                .flat_map(|row| (0..heightfield.column_count).map(move |column| (column, row)))
            {
                [0.0, heightfield.height(column, row)]
                    .into_iter()
                    .for_each(|y| visit_local(DVec3::new(column.into(), y.into(), row.into())));
            }
        }
        _ => part.collect_finite_bounds().into_iter().flat_map(Aabb64::corners).for_each(visit),
    }
}

/// Returns, for each nonempty row along x, the AABB of its filled cells.
fn compute_row_bounds(voxels: &Voxels) -> impl Iterator<Item = Aabb64> + '_ {
    let depth = voxels.size.z as usize;
    voxels.cells.chunks(voxels.size.x.max(1) as usize).enumerate().filter_map(move |(row, cells)| {
        let corner = |x: usize| DVec3::from([x, row / depth, row % depth].map(|cell| cell as f64));
        let (first, last) =
            (cells.iter().position(|&cell| cell != 0)?, cells.iter().rposition(|&cell| cell != 0)?);
        Some(Aabb64 { min: corner(first), max: corner(last) + 1.0 })
    })
}
