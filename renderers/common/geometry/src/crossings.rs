//! Intersections of triangles with the axis-aligned lines of the integer lattice, and the tint at those
//! points.

use glam::{DVec3, IVec3, Vec3};
use renderbench_model::{Aabb64, Mapping, Material, Mesh, Texture};

/// An irregular lattice offset, in cells, that keeps round model coordinates off the lattice lines.
pub(crate) const LATTICE_JITTER: DVec3 = DVec3::new(0.000_131, 0.000_293, 0.000_719);

/// An intersection of a lattice line with a triangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    /// The last lattice point before the intersection.
    pub(crate) preceding_point: IVec3,
    /// The coordinate along the line.
    pub(crate) depth: f64,
    /// Whether the line hits the front face.
    pub(crate) is_entering: bool,
    pub(crate) barycentrics: DVec3,
}

/// Visits the crossings of a triangle with the lattice lines along `axis` that pass through the half-open AABB
/// `clip`, by scan conversion. It is watertight: a line through a shared edge crosses exactly one triangle.
pub(crate) fn visit_crossings(
    corners: [DVec3; 3],
    axis: usize,
    clip: Aabb64,
    mut visit: impl FnMut(Crossing),
) {
    let list_lines = |axis: usize, start: f64, end: f64| {
        start.max(clip.min[axis]).ceil() as i32..end.min(clip.max[axis]).ceil() as i32
    };
    let (column_axis, row_axis) = ((axis + 1) % 3, (axis + 2) % 3);
    let (columns, rows) = (corners.map(|corner| corner[column_axis]), corners.map(|corner| corner[row_axis]));
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| rows[a].total_cmp(&rows[b]));
    let [min_corner, mid_corner, max_corner] = order;
    let is_entering = (corners[1] - corners[0]).cross(corners[2] - corners[0])[axis] < 0.0;
    let depths = DVec3::from(corners.map(|corner| corner[axis]));

    for row in list_lines(row_axis, rows[min_corner], rows[max_corner]) {
        let intersect_edge = |start: usize, end: usize| {
            let fraction = (f64::from(row) - rows[start]) / (rows[end] - rows[start]);
            let column = columns[start] + (columns[end] - columns[start]) * fraction;
            (column, DVec3::AXES[start].lerp(DVec3::AXES[end], fraction))
        };
        let long_edge = intersect_edge(min_corner, max_corner);
        let short_edge = if f64::from(row) < rows[mid_corner] {
            intersect_edge(min_corner, mid_corner)
        } else {
            intersect_edge(mid_corner, max_corner)
        };
        let (left, right) =
            if long_edge.0 < short_edge.0 { (long_edge, short_edge) } else { (short_edge, long_edge) };
        for column in list_lines(column_axis, left.0, right.0) {
            let barycentrics = left.1.lerp(right.1, (f64::from(column) - left.0) / (right.0 - left.0));
            let depth = barycentrics.dot(depths);
            let mut preceding_point = IVec3::ZERO;
            (preceding_point[axis], preceding_point[column_axis], preceding_point[row_axis]) =
                (depth.floor() as i32, column, row);
            visit(Crossing { preceding_point, depth, is_entering, barycentrics });
        }
    }
}

/// Returns the factor on `material`'s colour at a point of a triangle: the interpolated vertex colour times
/// any UV-mapped texture.
pub(crate) fn compute_tint(mesh: &Mesh, triangle: usize, barycentrics: DVec3, material: &Material) -> Vec3 {
    let iter_weights = || mesh.triangles[triangle].into_iter().zip(barycentrics.as_vec3().to_array());
    let mut tint = Vec3::ONE;
    if !mesh.colors.is_empty() {
        tint = iter_weights().map(|(vertex, weight)| mesh.colors[vertex as usize] * weight).sum();
    }
    if let Some(Texture { image, mapping: Mapping::Uv }) = &material.texture {
        let uvs =
            iter_weights().filter_map(|(vertex, weight)| Some(*mesh.uvs.get(vertex as usize)? * weight));
        let uv = uvs.sum::<glam::Vec2>().as_dvec2();
        tint *= image.sample(uv.x, uv.y).as_vec3();
    }
    tint
}
