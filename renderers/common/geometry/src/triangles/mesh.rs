//! Single-precision triangle meshes and vertex attribute interpolation.

use glam::{DAffine3, DMat3, Vec2, Vec3};
use rayon::prelude::*;
use renderbench_model::Mesh;
use renderbench_simd::{Lanes, SimdInt, Triple};

/// An indexed triangle mesh. Each optional attribute is empty or has one entry per vertex.
#[derive(Clone, Debug, Default)]
pub struct TriangleMesh {
    /// The vertex positions.
    pub positions: Vec<Vec3>,
    /// Vertex indices, counterclockwise when viewed from outside.
    pub triangles: Vec<[u32; 3]>,
    /// Per triangle, an index into [`Instance::materials`](super::Instance::materials).
    pub slots: Vec<u32>,
    /// Optional shading normals. Where they interpolate to zero, the geometric normal applies.
    pub normals: Vec<Vec3>,
    /// Optional texture coordinates.
    pub uvs: Vec<Vec2>,
    /// Optional linear colours, which multiply the material's.
    pub colors: Vec<Vec3>,
    /// A coarser mesh of the same shape, for small projected sizes.
    pub next_lod: Option<NextLod>,
}

/// The next level of detail.
#[derive(Clone, Copy, Debug)]
pub struct NextLod {
    /// An index into [`TriangleScene::meshes`](super::TriangleScene::meshes).
    pub mesh: usize,
    /// The maximum geometric error of that mesh along each object-space axis.
    pub deviation: Vec3,
}

/// Interpolated vertex attributes. Each is `None` if the mesh lacks it.
#[derive(Clone, Copy)]
pub struct VertexAttributes<F> {
    /// The unnormalised object-space shading normal, or zero where the geometric normal applies.
    pub normal: Option<Triple<F>>,
    /// The texture coordinates.
    pub uv: Option<[F; 2]>,
    /// The vertex colour, which multiplies the material's colour.
    pub color: Option<Triple<F>>,
}

impl TriangleMesh {
    /// Returns the vertex positions of `triangle`.
    #[inline(always)]
    pub fn triangle_positions(&self, triangle: usize) -> [Vec3; 3] {
        let [a, b, c] = self.triangles[triangle];
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    /// Returns whether the mesh has normals, texture coordinates or vertex colours.
    #[inline(always)]
    pub fn has_attributes(&self) -> bool {
        !(self.normals.is_empty() && self.uvs.is_empty() && self.colors.is_empty())
    }

    /// Interpolates the attributes of each lane's `triangle`. `barycentrics` are the weights of its second
    /// and third vertices.
    #[inline(always)]
    pub fn interpolate<F: Lanes>(&self, triangle: F::Int, barycentrics: [F; 2]) -> VertexAttributes<F> {
        let mut corners = [triangle * 3; 3];
        if self.has_attributes() {
            for (i, corner) in (0..).zip(&mut corners) {
                *corner = F::Int::gather(self.triangles.as_flattened(), *corner + i);
            }
        }
        self.interpolate_attributes(
            barycentrics,
            #[inline(always)]
            |values, stride, corner| F::gather(values, corners[corner] * stride as i32),
        )
    }

    /// Like [`interpolate`](Self::interpolate), but without gathers, because all lanes share one `triangle`.
    #[inline(always)]
    pub fn interpolate_uniform<F: Lanes>(
        &self,
        triangle: usize,
        barycentrics: [F; 2],
    ) -> VertexAttributes<F> {
        let corners = self.triangles[triangle];
        self.interpolate_attributes(
            barycentrics,
            #[inline(always)]
            |values, stride, corner| F::splat(values[corners[corner] as usize * stride]),
        )
    }

    #[inline(always)]
    fn interpolate_attributes<F: Lanes>(
        &self,
        barycentrics: [F; 2],
        load: impl Fn(&[f32], usize, usize) -> F,
    ) -> VertexAttributes<F> {
        let mut attributes = VertexAttributes { normal: None, uv: None, color: None };
        if !self.normals.is_empty() {
            attributes.normal =
                Some(interpolate_attribute(bytemuck::cast_slice(&self.normals), barycentrics, &load).into());
        }
        if !self.uvs.is_empty() {
            attributes.uv = Some(interpolate_attribute(bytemuck::cast_slice(&self.uvs), barycentrics, &load));
        }
        if !self.colors.is_empty() {
            attributes.color =
                Some(interpolate_attribute(bytemuck::cast_slice(&self.colors), barycentrics, &load).into());
        }
        attributes
    }

    /// Returns an empty mesh with capacity for `meshes`. Reallocation would double the peak memory of large
    /// arrays.
    pub(super) fn with_capacity_for<'a>(meshes: impl Iterator<Item = &'a Mesh> + Clone) -> Self {
        let vertex_count = meshes.clone().map(|mesh| mesh.positions.len()).sum();
        let triangle_count = meshes.clone().map(|mesh| mesh.triangles.len()).sum();
        let get_capacity = |has_attribute: fn(&Mesh) -> bool| {
            if meshes.clone().any(has_attribute) { vertex_count } else { 0 }
        };
        Self {
            positions: Vec::with_capacity(vertex_count),
            triangles: Vec::with_capacity(triangle_count),
            slots: Vec::with_capacity(triangle_count),
            normals: Vec::with_capacity(get_capacity(|mesh| !mesh.normals.is_empty())),
            uvs: Vec::with_capacity(get_capacity(|mesh| !mesh.uvs.is_empty())),
            colors: Vec::with_capacity(get_capacity(|mesh| !mesh.colors.is_empty())),
            next_lod: None,
        }
    }

    /// Appends a transformed copy of `mesh`, with its slots remapped by `map_slot`.
    pub(super) fn append(&mut self, mesh: &Mesh, transform: &DAffine3, map_slot: impl Fn(u32) -> u32) {
        let (old_len, new_len) = (self.positions.len(), self.positions.len() + mesh.positions.len());
        let normal_matrix = compute_normal_matrix(&transform.matrix3).as_mat3();
        extend_padded(
            &mut self.normals,
            mesh.normals.iter().map(|&n| normal_matrix * n),
            [old_len, new_len],
            Vec3::ZERO,
        );
        extend_padded(&mut self.uvs, mesh.uvs.iter().copied(), [old_len, new_len], Vec2::ZERO);
        extend_padded(&mut self.colors, mesh.colors.iter().copied(), [old_len, new_len], Vec3::ONE);

        const MIN_TASK_LEN: usize = 1 << 16;
        let positions = mesh.positions.par_iter().with_min_len(MIN_TASK_LEN);
        self.positions.par_extend(positions.map(|&p| transform.transform_point3(p).as_vec3()));
        let order = if transform.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        let triangles = mesh.triangles.par_iter().with_min_len(MIN_TASK_LEN);
        self.triangles.par_extend(triangles.map(|corners| order.map(|i| corners[i] + old_len as u32)));
        self.slots.extend((0..mesh.triangles.len()).map(|triangle| map_slot(mesh.slot(triangle))));
    }
}

/// Interpolates an attribute with `N` components per vertex. `load(values, stride, corner)` returns the first
/// component for that corner of the triangle.
#[inline(always)]
fn interpolate_attribute<F: Lanes, const N: usize>(
    values: &[f32],
    [u, v]: [F; 2],
    load: &impl Fn(&[f32], usize, usize) -> F,
) -> [F; N] {
    let mut result = [u; N];
    for (i, component) in result.iter_mut().enumerate() {
        let [a, b, c] = [load(&values[i..], N, 0), load(&values[i..], N, 1), load(&values[i..], N, 2)];
        *component = (c - a).mul_add(v, a.mix(b, u));
    }
    result
}

/// Extends an optional attribute from `old_len` to `new_len` vertices. Once any mesh has supplied the
/// attribute, the vertices of meshes without it get `default`.
fn extend_padded<T: Copy>(
    list: &mut Vec<T>,
    values: impl ExactSizeIterator<Item = T>,
    [old_len, new_len]: [usize; 2],
    default: T,
) {
    if !list.is_empty() || values.len() > 0 {
        list.resize(old_len, default);
        list.extend(values);
        list.resize(new_len, default);
    }
}

/// Returns the inverse transpose, scaled so that normals stay near unit length at any scale.
pub(super) fn compute_normal_matrix(matrix: &DMat3) -> DMat3 {
    matrix.inverse().transpose() * matrix.determinant().abs().cbrt()
}
