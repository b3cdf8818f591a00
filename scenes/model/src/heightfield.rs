//! Terrain as a grid of heights.

use glam::{DVec3, UVec2, Vec3};

use crate::Mesh;

/// A solid over the rectangle from (0, 0) to (`column_count` - 1, `row_count` - 1) in x and z, from y = 0 up to the
/// heights. Each cell is two triangles, split along the diagonal from its minimum corner. Shading normals are
/// interpolated from [`Heightfield::normal`].
#[derive(Clone, Debug, PartialEq)]
pub struct Heightfield {
    /// Samples along x; at least 2.
    pub column_count: u32,
    /// Samples along z; at least 2.
    pub row_count: u32,
    /// Non-negative heights in row-major order.
    pub heights: Vec<f32>,
    /// Optional per-sample linear colours, which multiply the albedo.
    pub colors: Vec<Vec3>,
}

impl Heightfield {
    /// The height of a sample.
    #[inline]
    pub fn height(&self, column: u32, row: u32) -> f32 {
        self.heights[(row * self.column_count + column) as usize]
    }

    /// The maximum of `heights`.
    pub fn max_height(&self) -> f32 {
        self.heights.iter().copied().fold(0.0, f32::max)
    }

    /// The normal at a sample, by central differences. Its y is 1, so that interpolation commutes with scaling.
    pub fn normal(&self, column: u32, row: u32) -> Vec3 {
        let (left, right) = (column.saturating_sub(1), (column + 1).min(self.column_count - 1));
        let (back, front) = (row.saturating_sub(1), (row + 1).min(self.row_count - 1));
        let normal_x = (self.height(left, row) - self.height(right, row)) / (right - left) as f32;
        let normal_z = (self.height(column, back) - self.height(column, front)) / (front - back) as f32;
        Vec3::new(normal_x, 1.0, normal_z)
    }

    /// Returns the cell counts along x and z.
    #[inline]
    pub fn get_cell_counts(&self) -> UVec2 {
        UVec2::new(self.column_count, self.row_count) - 1
    }

    /// Returns the surface point of `sample`, which is (column, row).
    #[inline]
    pub fn get_position(&self, sample: UVec2) -> DVec3 {
        DVec3::new(sample.x.into(), self.height(sample.x, sample.y).into(), sample.y.into())
    }

    /// Returns the samples of the two triangles of `cell`, counterclockwise from above. The first is on the +z side
    /// of the diagonal.
    #[inline]
    pub fn get_cell_triangles(cell: UVec2) -> [[UVec2; 3]; 2] {
        [[cell, cell + UVec2::Y, cell + 1], [cell, cell + 1, cell + UVec2::X]]
    }

    /// Converts to a closed mesh: the top surface, four walls and the base.
    pub fn to_mesh(&self) -> Mesh {
        let mut mesh = self.build_top(UVec2::ZERO, self.get_cell_counts());
        self.append_skirt(&mut mesh);
        mesh
    }

    /// Builds the top surface of the cells from `start` to the exclusive `end`, in row-major order.
    pub fn build_top(&self, start: UVec2, end: UVec2) -> Mesh {
        let mut mesh = Mesh::default();
        let get_index = |sample: UVec2| (sample.y - start.y) * (end.x - start.x + 1) + sample.x - start.x;
        for row in start.y..=end.y {
            for column in start.x..=end.x {
                self.append_vertex(
                    &mut mesh,
                    (column, row),
                    self.height(column, row),
                    self.normal(column, row),
                );
                if column < end.x && row < end.y {
                    let triangles = Self::get_cell_triangles(UVec2::new(column, row));
                    mesh.triangles.extend(triangles.map(|samples| samples.map(get_index)));
                }
            }
        }
        mesh
    }

    /// Builds the four walls and the base.
    pub fn build_skirt(&self) -> Mesh {
        let mut mesh = Mesh::default();
        self.append_skirt(&mut mesh);
        mesh
    }

    /// Returns the index of the new vertex.
    fn append_vertex(&self, mesh: &mut Mesh, (column, row): (u32, u32), height: f32, normal: Vec3) -> u32 {
        mesh.positions.push(DVec3::new(column.into(), height.into(), row.into()));
        mesh.normals.push(normal);
        mesh.colors.extend(self.colors.get((row * self.column_count + column) as usize));
        mesh.positions.len() as u32 - 1
    }

    fn append_skirt(&self, mesh: &mut Mesh) {
        let (column_count, row_count) = (self.column_count, self.row_count);
        let perimeter: Vec<_> = (0..row_count - 1)
            .map(|row| (0, row))
            .chain((0..column_count - 1).map(|column| (column, row_count - 1)))
            .chain((1..row_count).rev().map(|row| (column_count - 1, row)))
            .chain((1..column_count).rev().map(|column| (column, 0)))
            .collect();
        let vertical_edges: Vec<_> = perimeter
            .iter()
            .map(|&sample| {
                [self.height(sample.0, sample.1), 0.0]
                    .map(|y| self.append_vertex(mesh, sample, y, Vec3::ZERO))
            })
            .collect();
        for (&[top, bottom], &[next_top, next_bottom]) in
            vertical_edges.iter().zip(vertical_edges.iter().cycle().skip(1))
        {
            mesh.triangles.extend([[top, bottom, next_bottom], [top, next_bottom, next_top]]);
        }
        let [a, b, c, d] = [0, row_count - 1, row_count + column_count - 2, 2 * row_count + column_count - 3]
            .map(|index| vertical_edges[index as usize][1]);
        mesh.triangles.extend([[a, c, b], [a, d, c]]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mesh_volume_equals_the_height_integral() {
        let ramp = Heightfield {
            column_count: 3,
            row_count: 2,
            heights: vec![1.0, 2.0, 3.0, 1.0, 2.0, 3.0],
            colors: vec![],
        };
        let mesh = ramp.to_mesh();
        let corners = (0..mesh.triangles.len())
            .map(|triangle| mesh.triangle_positions(triangle).map(|corner| corner + 1.0));
        let volume: f64 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!((volume - 4.0).abs() < 1e-12, "{volume}");
    }
}
