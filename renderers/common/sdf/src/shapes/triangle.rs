//! A single triangle as a shape, for surfaces that are too large to sample into a distance grid.
//!
//! A triangle encloses nothing, so it has no signed distance. Rays are clipped to it, as they are to the AABB of
//! any other shape, and then step through the signed distance of its plane.

use glam::{Affine3A, DAffine3, DMat3, DVec3, Vec3};
use renderbench_model::{Aabb64, Mesh};
use renderbench_simd::{Lanes, Triple};

/// The rounding error of a point on a ray, relative to its ray parameter.
pub const RELATIVE_POSITION_ERROR: f32 = 1e-6;

/// A triangle in the plane y = 0, with its front face toward +y. Each affine map takes a point in that frame.
pub struct Triangle {
    /// Gives the signed distance to the line of each edge, positive inside. The edges are padded by their
    /// rounding error, so that no ray passes between adjacent triangles.
    pub edge_distances: Affine3A,
    pub normal: Affine3A,
    pub color: Affine3A,
    pub uv: Affine3A,
    pub slot: u32,
}

/// The unit normal of a triangle of `mesh`, unless the triangle is degenerate.
pub fn compute_face_normal(mesh: &Mesh, triangle: usize) -> Option<DVec3> {
    let [a, b, c] = mesh.triangle_positions(triangle);
    let normal = (b - a).cross(c - a);
    (normal.length() > 1e-12 * a.distance(b) * a.distance(c)).then(|| normal.normalize())
}

/// Whether `mesh` becomes a [`Triangle`] rather than a distance grid.
pub fn is_single_triangle(mesh: &Mesh) -> bool {
    mesh.triangles.len() == 1 && compute_face_normal(mesh, 0).is_some()
}

impl Triangle {
    /// Converts `mesh`, which must satisfy [`is_single_triangle`]. Also returns the transform from the triangle's frame
    /// to the mesh's, and the bounds in the triangle's frame.
    pub fn new(mesh: &Mesh) -> (Self, DAffine3, Aabb64) {
        let face_normal = compute_face_normal(mesh, 0).expect("the triangle is not degenerate");
        let tangent = face_normal.any_orthonormal_vector();
        let center = mesh.bounds(&DAffine3::IDENTITY).center();
        let origin = center + (mesh.triangle_positions(0)[0] - center).project_onto_normalized(face_normal);
        let to_mesh = DAffine3::from_cols(tangent, face_normal, tangent.cross(face_normal), origin);
        let to_local = to_mesh.inverse();
        let corners = mesh.triangle_positions(0).map(|corner| to_local.transform_point3(corner).with_y(0.0));
        let bounds = Aabb64::from_points(corners);

        // Maps (x, 1, z) to barycentric coordinates.
        let to_barycentric = create_matrix_from_columns(corners.map(|corner| corner.with_y(1.0))).inverse();
        let interpolate = |values: DMat3, offset: DVec3| {
            let map = values * to_barycentric;
            DAffine3::from_cols(map.x_axis, DVec3::ZERO, map.z_axis, map.y_axis + offset).as_affine3a()
        };
        let gather = |attribute: &dyn Fn(usize) -> Option<Vec3>| {
            let [a, b, c] = mesh.triangles[0].map(|vertex| attribute(vertex as usize));
            Some(create_matrix_from_columns([a?, b?, c?].map(|value| value.as_dvec3())))
        };
        let altitudes = [0, 1, 2].map(|edge| to_barycentric.row(edge).with_y(0.0).length().recip());
        let padding = 2.0 * f64::from(f32::EPSILON) * bounds.size().max_element();
        let normals = gather(&|vertex| mesh.normals.get(vertex).copied()).unwrap_or(DMat3::ZERO);
        let colors = gather(&|vertex| mesh.colors.get(vertex).copied());
        let uvs = gather(&|vertex| Some(mesh.uvs.get(vertex)?.extend(0.0))).unwrap_or(DMat3::ZERO);
        let triangle = Self {
            edge_distances: interpolate(DMat3::from_diagonal(altitudes.into()), DVec3::splat(padding)),
            // The offset selects the face normal where the vertex normals are absent or zero.
            normal: interpolate(to_local.matrix3 * normals, DVec3::Y * 1e-9),
            color: colors
                .map_or(Affine3A::from_cols_array_2d(&[[0.0; 3], [0.0; 3], [0.0; 3], [1.0; 3]]), |colors| {
                    interpolate(colors, DVec3::ZERO)
                }),
            uv: interpolate(uvs, DVec3::ZERO),
            slot: mesh.slot(0),
        };
        (triangle, to_mesh, bounds)
    }

    /// Whether rays in the triangle's frame cross it between 0 and `t_max`.
    #[inline(always)]
    pub fn is_crossed<F: Lanes>(&self, origin: Triple<F>, direction: Triple<F>, t_max: F) -> F::Mask {
        let t = -origin.y / direction.y;
        let edge_distance = origin.along(direction, t).transformed(&self.edge_distances).min_element();
        t.is_positive()
            & t.lt(t_max)
            & (edge_distance + t * direction.length() * RELATIVE_POSITION_ERROR).is_positive()
    }

    /// The unsigned distance, which is underestimated beyond a vertex.
    #[inline(always)]
    pub fn estimate_distance<F: Lanes>(&self, point: Triple<F>) -> F {
        let outside = point.transformed(&self.edge_distances).min_element().min(F::zero());
        outside.mul_add(outside, point.y * point.y).sqrt()
    }

    /// The shading normal on the front face, not normalized, and the vertex colour.
    #[inline(always)]
    pub fn interpolate_attributes<F: Lanes>(&self, point: Triple<F>) -> (Triple<F>, Triple<F>) {
        let normal = point.transformed(&self.normal);
        (normal * F::splat(1.0).copysign(normal.y), point.transformed(&self.color))
    }

    #[inline(always)]
    pub fn interpolate_uv<F: Lanes>(&self, point: Triple<F>) -> [F; 2] {
        let uv = point.transformed(&self.uv);
        [uv.x, uv.y]
    }
}

fn create_matrix_from_columns([x, y, z]: [DVec3; 3]) -> DMat3 {
    DMat3::from_cols(x, y, z)
}
