//! A heightfield whose triangles are generated from its samples during traversal, and never stored.

use std::sync::Arc;

use glam::{DVec3, UVec2};
use renderbench_model::{Aabb64, Heightfield, Mesh};

use crate::bvh::Bvh;
use crate::ray::Ray;

/// The cell count along each side of a BVH leaf. The BVH then takes about 11 bytes a sample while it is built.
const BLOCK_SIZE: u32 = 4;

/// Triangle indices start with the skirt's, followed by two for each cell in row-major order.
pub struct HeightfieldShape {
    field: Arc<Heightfield>,
    /// The side faces and the bottom face.
    skirt: Mesh,
    /// The BVH's primitives are the skirt's triangles, followed by the blocks of cells in row-major order.
    bvh: Bvh,
}

impl HeightfieldShape {
    pub fn new(field: Arc<Heightfield>) -> Self {
        let skirt = field.build_skirt();
        let skirt_bounds = (0..skirt.triangles.len())
            .map(|triangle| Aabb64::from_points(skirt.triangle_positions(triangle)));
        let block_bounds = (0..get_block_counts(&field).element_product()).map(|block| {
            let (start, end) = get_block_range(&field, block);
            Aabb64::from_points(iter_grid_range(start, end + 1).map(|sample| field.get_position(sample)))
        });
        let bvh = Bvh::new(skirt_bounds.chain(block_bounds));
        Self { field, skirt, bvh }
    }

    /// Calls `visit` with the index and vertices of each triangle that may be within `margin` of `ray` before
    /// `t_max`. `visit` returns the new `t_max`.
    pub fn visit_triangles(
        &self,
        ray: &Ray,
        margin: f64,
        mut t_max: f64,
        mut visit: impl FnMut(usize, [DVec3; 3]) -> f64,
    ) {
        let (field, skirt_count) = (&*self.field, self.skirt.triangles.len());
        self.bvh.traverse(ray, margin, t_max, |primitive| {
            let Some(block) = primitive.checked_sub(skirt_count) else {
                t_max = visit(primitive, self.skirt.triangle_positions(primitive));
                return t_max;
            };
            let (start, end) = get_block_range(field, block as u32);
            for cell in iter_grid_range(start, end) {
                let first_index = skirt_count + 2 * (cell.y * (field.column_count - 1) + cell.x) as usize;
                for (index, samples) in (first_index..).zip(Heightfield::get_cell_triangles(cell)) {
                    t_max = visit(index, samples.map(|sample| field.get_position(sample)));
                }
            }
            t_max
        });
    }

    /// Calls `callback` with a mesh that contains triangle `index`, and the triangle's index in that mesh.
    pub fn with_triangle<T>(&self, index: usize, callback: impl FnOnce(&Mesh, usize) -> T) -> T {
        let Some(top_index) = index.checked_sub(self.skirt.triangles.len()) else {
            return callback(&self.skirt, index);
        };
        let (cell_index, column_count) = ((top_index / 2) as u32, self.field.column_count - 1);
        let cell = UVec2::new(cell_index % column_count, cell_index / column_count);
        callback(&self.field.build_top(cell, cell + 1), top_index % 2)
    }
}

fn get_block_counts(field: &Heightfield) -> UVec2 {
    field.get_cell_counts().map(|cell_count| cell_count.div_ceil(BLOCK_SIZE))
}

/// Returns the first cell of `block` and its exclusive end.
fn get_block_range(field: &Heightfield, block: u32) -> (UVec2, UVec2) {
    let column_count = get_block_counts(field).x;
    let start = UVec2::new(block % column_count, block / column_count) * BLOCK_SIZE;
    (start, (start + BLOCK_SIZE).min(field.get_cell_counts()))
}

fn iter_grid_range(start: UVec2, end: UVec2) -> impl Iterator<Item = UVec2> {
    (start.y..end.y).flat_map(move |row| (start.x..end.x).map(move |column| UVec2::new(column, row)))
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, Vec3};
    use renderbench_model::Geometry;

    use super::*;
    use crate::shape::Shape;

    /// The size is not a multiple of `BLOCK_SIZE`, and the rays come from above, from below and from inside.
    #[test]
    fn intersections_match_the_stored_mesh() {
        let (columns, rows) = (11, 7);
        let heights: Vec<_> = (0..columns * rows).map(|index| 2.0 + (index as f32 * 1.7).sin()).collect();
        let colors = heights.iter().map(|&height| Vec3::new(height / 3.0, 0.5, 1.0)).collect();
        let field = Heightfield { column_count: columns, row_count: rows, heights, colors };
        let geometries = [Geometry::Mesh(field.to_mesh().into()), Geometry::Heightfield(field.into())];
        let shapes = geometries.each_ref().map(Shape::new);
        let mut hit_count = 0;
        for index in 0..2000 {
            let sample_vector = |frequencies: [f64; 3]| {
                DVec3::from(frequencies.map(|frequency| (frequency * f64::from(index) + 1.0).sin()))
            };
            let origin = DVec3::new(5.0, 1.5, 3.0) + sample_vector([1.1, 2.3, 3.7]) * 6.0;
            let ray = Ray { origin, direction: sample_vector([0.7, 1.9, 5.3]).normalize() };
            let [expected, actual] = shapes.each_ref().map(|shape| {
                let mut nearest = None;
                shape.intersect(&ray, f64::INFINITY, &mut |intersection| nearest.insert(intersection).t);
                let Some(intersection) = nearest else {
                    return Err(shape.compute_min_distance(&ray, &DAffine3::IDENTITY, 1.0));
                };
                let surface = shape.compute_surface(&ray, intersection);
                Ok((intersection.t, surface.geometric_normal, surface.shading_normal, surface.vertex_color))
            });
            assert_eq!(actual, expected, "ray {index}");
            hit_count += u32::from(actual.is_ok());
        }
        assert!(hit_count > 200, "only {hit_count} rays hit");
    }
}
