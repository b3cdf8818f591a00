//! The triangular lattice of the 2:1 projection, and visibility on it.
//!
//! The point (x, y, z) projects to column x - z and band x + z - 2y. A column is half a tile wide, and a band is a
//! quarter of a tile high. Triangle (c, b) lies in column c, from band b - 1 to band b + 1. A cube covers the six
//! triangles around its nearest corner, so every triangle shows half of one face.

use glam::{DVec2, DVec3, IVec2, IVec3, U16Vec3};
use renderbench_model::Voxels;

/// The six triangles of a cube's three front faces: the normal's axis, and the offset from the nearest corner.
pub(crate) const CUBE_TRIANGLES: [(usize, IVec2); 6] = [
    (0, IVec2::new(0, 0)),
    (0, IVec2::new(0, 1)),
    (1, IVec2::new(-1, -1)),
    (1, IVec2::new(0, -1)),
    (2, IVec2::new(-1, 0)),
    (2, IVec2::new(-1, 1)),
];

/// One triangle of a cube's face.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HalfFace {
    cell: U16Vec3,
    /// An index into [`CUBE_TRIANGLES`].
    pub triangle_index: u8,
}

impl HalfFace {
    pub fn cell(self) -> IVec3 {
        self.cell.as_ivec3()
    }

    pub fn normal_axis(self) -> usize {
        CUBE_TRIANGLES[usize::from(self.triangle_index)].0
    }

    /// The face's normal, tangent and bitangent.
    pub fn basis(self) -> [IVec3; 3] {
        [0, 1, 2].map(|offset| IVec3::AXES[(self.normal_axis() + offset) % 3])
    }
}

/// The triangles from `start` to the exclusive `end`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LatticeRect {
    pub start: IVec2,
    pub end: IVec2,
}

impl LatticeRect {
    /// Bounds the projection of `voxels`, with one band of background above and below.
    pub fn from_voxels(voxels: &Voxels) -> Self {
        let size = voxels.size.as_ivec3();
        Self { start: IVec2::new(-size.z, -2 * size.y), end: IVec2::new(size.x, size.x + size.z + 1) }
    }

    /// Returns the intersection with the rectangle between the lattice points `min` and `max`.
    pub fn clip(self, min: DVec2, max: DVec2) -> Self {
        let clamp = |point: DVec2| point.as_ivec2().clamp(self.start, self.end);
        Self { start: clamp(min.floor()), end: clamp(max.ceil() + DVec2::Y) }
    }

    pub fn contains(self, other: Self) -> bool {
        other.size().min_element() == 0 || (self.start.cmple(other.start) & self.end.cmpge(other.end)).all()
    }

    pub fn size(self) -> IVec2 {
        self.end - self.start
    }

    /// Returns the row-major index of `triangle`, if it is inside.
    pub fn get_index(self, triangle: IVec2) -> Option<usize> {
        let offset = (triangle - self.start).as_uvec2();
        let size = self.size().as_uvec2();
        offset.cmplt(size).all().then(|| (offset.y * size.x + offset.x) as usize)
    }
}

/// Yields all half faces with their triangles, from back to front: a cube can only be occluded by one whose x, y and
/// z are no smaller, which comes later in storage order.
pub(crate) fn project_half_faces(voxels: &Voxels) -> impl Iterator<Item = (IVec2, HalfFace)> {
    voxels.filled_cells().flat_map(|(cell, _)| {
        let corner = IVec2::new(cell.x - cell.z, cell.x + cell.z - 2 * cell.y);
        (0..).zip(CUBE_TRIANGLES).map(move |(triangle_index, (_, offset))| {
            (corner + offset, HalfFace { cell: cell.as_u16vec3(), triangle_index })
        })
    })
}

/// Returns the visible half face of each triangle of `rect`, by the painter's algorithm.
pub(crate) fn resolve_visibility(voxels: &Voxels, rect: LatticeRect) -> Vec<Option<HalfFace>> {
    let mut visible_faces = vec![None; rect.size().element_product() as usize];
    project_half_faces(voxels).for_each(|(triangle, face)| {
        if let Some(index) = rect.get_index(triangle) {
            visible_faces[index] = Some(face);
        }
    });
    visible_faces
}

/// Yields the index of each sprite pixel that a cube triangle covers, and its point on the unit cube.
pub(crate) fn rasterize_triangle(
    triangle_index: u8,
    sprite_size: usize,
) -> impl Iterator<Item = (usize, DVec3)> {
    let (axis, offset) = CUBE_TRIANGLES[usize::from(triangle_index)];
    (0..sprite_size * sprite_size).filter_map(move |index| {
        let uv = (DVec2::new((index % sprite_size) as f64, (index / sprite_size) as f64) + 0.5)
            / sprite_size as f64;
        let local = DVec2::new(uv.x, 2.0 * uv.y - 1.0);
        let apex_distance = if offset.element_sum() % 2 == 0 { local.x } else { 1.0 - local.x };
        let ground_point = unproject(offset.as_dvec2() + local);
        (local.y.abs() < apex_distance).then(|| (index, ground_point - ground_point[axis] + 1.0))
    })
}

/// Returns the triangle that contains the lattice `point`.
pub(crate) fn find_triangle(point: DVec2) -> IVec2 {
    let square = point.floor();
    let fraction = point - square;
    let diagonal = if square.element_sum() % 2.0 == 0.0 { fraction.x } else { 1.0 - fraction.x };
    square.clamp(DVec2::splat(-1e9), DVec2::splat(1e9)).as_ivec2()
        + IVec2::Y * i32::from(fraction.y > diagonal)
}

/// Returns the point at y = 0 that projects to the lattice `point`. The view direction is (-1, -1, -1).
pub(crate) fn unproject(point: DVec2) -> DVec3 {
    DVec3::new(point.y + point.x, 0.0, point.y - point.x) / 2.0
}
