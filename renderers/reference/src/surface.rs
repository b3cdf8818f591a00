//! The local geometry of an intersection, in object space.

use glam::{DVec2, DVec3};
use renderbench_model::Mesh;

pub struct LocalSurface {
    /// Points outward; not normalised.
    pub geometric_normal: DVec3,
    /// Points to either side; not normalised.
    pub shading_normal: DVec3,
    /// A bound on the distance from the intersection to the true surface.
    pub position_error: f64,
    pub vertex_color: DVec3,
    pub uv: DVec2,
    /// Material slots with their blend weights.
    pub slot_weights: Vec<(u32, f64)>,
}

impl LocalSurface {
    /// Interpolates the vertex attributes of `triangle`.
    pub fn from_triangle(mesh: &Mesh, triangle: usize, barycentrics: DVec3) -> Self {
        let interpolate = |get_attribute: &dyn Fn(usize) -> Option<DVec3>| -> Option<DVec3> {
            let vertices = mesh.triangles[triangle];
            (0..3).map(|corner| Some(get_attribute(vertices[corner] as usize)? * barycentrics[corner])).sum()
        };
        let [a, b, c] = mesh.triangle_positions(triangle);
        let geometric_normal = (b - a).cross(c - a);
        let normal = interpolate(&|vertex| Some(mesh.normals.get(vertex)?.as_dvec3()));
        let color = interpolate(&|vertex| Some(mesh.colors.get(vertex)?.as_dvec3()));
        let uv = interpolate(&|vertex| Some(mesh.uvs.get(vertex)?.as_dvec2().extend(0.0)));
        Self {
            geometric_normal,
            shading_normal: normal.filter(|&normal| normal != DVec3::ZERO).unwrap_or(geometric_normal),
            position_error: 0.0,
            vertex_color: color.unwrap_or(DVec3::ONE),
            uv: uv.unwrap_or_default().truncate(),
            slot_weights: vec![(mesh.slot(triangle), 1.0)],
        }
    }
}
