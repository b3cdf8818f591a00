//! The SDF of a heightfield: the height above the surface, divided by a per-cell Lipschitz bound.

use glam::{Vec2, Vec3};
use renderbench_geometry::shapes::box_distance;
use renderbench_model::Heightfield;
use renderbench_simd::{Lanes, SimdInt, Triple};

/// A heightfield with its scale applied, so that distances are not distorted.
pub struct Terrain {
    pub column_count: i32,
    /// The column and row of the last cell.
    pub max_cell: Vec2,
    pub scale: Vec3,
    pub half_extent: Vec3,
    pub heights: Vec<f32>,
    /// Per cell, a lower bound on the ratio of a point's distance to its height above the surface.
    pub distance_factors: Vec<f32>,
    /// Per sample, one array for each component.
    pub normals: [Vec<f32>; 3],
    pub colors: [Vec<f32>; 3],
}

/// The triangle below a point, for each lane.
struct CellTriangle<F: Lanes> {
    /// The sample indices of the cell's minimum corner, the corner off the diagonal, and the maximum corner.
    vertices: [F::Int; 3],
    /// The point's coordinates along the two edges between those vertices.
    edge_fractions: [F; 2],
    /// Whether the first edge is parallel to x.
    is_x_first: F::Mask,
}

impl Terrain {
    pub fn new(field: &Heightfield, scale: Vec3) -> Self {
        let heights: Vec<_> = field.heights.iter().map(|height| height * scale.y).collect();
        let samples =
            (0..field.row_count).flat_map(|row| (0..field.column_count).map(move |column| (column, row)));
        let normals: Vec<_> = samples.map(|(column, row)| field.normal(column, row) / scale).collect();
        let to_soa =
            |vectors: &[Vec3]| [0, 1, 2].map(|axis| vectors.iter().map(|vector| vector[axis]).collect());
        let max_cell = Vec2::new(field.column_count as f32, field.row_count as f32) - 2.0;
        Self {
            column_count: field.column_count as i32,
            max_cell,
            scale,
            half_extent: Vec3::new(max_cell.x + 1.0, field.max_height(), max_cell.y + 1.0) * scale / 2.0,
            distance_factors: compute_distance_factors(&heights, field.column_count as usize, scale),
            heights,
            normals: to_soa(&normals),
            colors: to_soa(&field.colors),
        }
    }

    /// The shorter edge of a cell.
    pub fn spacing(&self) -> f32 {
        self.scale.x.min(self.scale.z)
    }

    /// Returns the minimum height, clamped to at least 1/8 of the maximum height, since the minimum is often 0.
    pub fn compute_thickness(&self) -> f32 {
        self.heights.iter().copied().fold(f32::INFINITY, f32::min).max(self.half_extent.y / 4.0)
    }

    #[inline(always)]
    fn find_triangle<F: Lanes>(&self, point: Triple<F>) -> CellTriangle<F> {
        let (x, z) = (point.x * self.scale.x.recip(), point.z * self.scale.z.recip());
        let column = x.floor().max(F::zero()).min(F::splat(self.max_cell.x));
        let row = z.floor().max(F::zero()).min(F::splat(self.max_cell.y));
        let (x, z) = ((x - column).saturate(), (z - row).saturate());
        let first = row.truncate() * self.column_count + column.truncate();
        let is_x_first = x.ge(z);
        let second = F::Int::select(is_x_first, first + 1, first + self.column_count);
        CellTriangle {
            vertices: [first, second, first + (self.column_count + 1)],
            edge_fractions: [x.max(z), x.min(z)],
            is_x_first,
        }
    }

    /// Returns the distance to the sides and base of the AABB, ignoring its top, and the normal of the nearest.
    #[inline(always)]
    fn compute_side_distance<F: Lanes>(&self, point: Triple<F>) -> (F, Triple<F>) {
        let half_extent = Triple::splat(self.half_extent.with_y(self.half_extent.max_element()));
        let offset = Triple::new(point.x, point.y.min(half_extent.y), point.z) - half_extent;
        (box_distance(offset, half_extent), (offset.abs() - half_extent).major_axis().copysign(offset))
    }

    /// Returns a distance bound, or if `is_estimate` the distance to the plane of the triangle below `point`.
    #[inline(always)]
    pub fn compute_distance<F: Lanes>(&self, point: Triple<F>, is_estimate: bool) -> F {
        let triangle = self.find_triangle(point);
        let (height, [first_delta, second_delta]) = triangle.interpolate(&self.heights);
        let factor = if is_estimate {
            let slope_x = F::select(triangle.is_x_first, first_delta, second_delta) * self.scale.x.recip();
            let slope_z = F::select(triangle.is_x_first, second_delta, first_delta) * self.scale.z.recip();
            Triple::new(slope_x, F::splat(1.0), slope_z).length().recip()
        } else {
            F::gather(&self.distance_factors, triangle.vertices[0])
        };
        ((point.y - height) * factor).max(self.compute_side_distance(point).0)
    }

    /// Returns the outward normal, not normalized, and the vertex colour at a `point` near the surface.
    #[inline(always)]
    pub fn interpolate_attributes<F: Lanes>(&self, point: Triple<F>) -> (Triple<F>, Triple<F>) {
        let triangle = self.find_triangle(point);
        let (side_distance, side_normal) = self.compute_side_distance(point);
        let is_on_side = side_distance.gt(point.y - triangle.interpolate(&self.heights).0)
            & side_distance.gt(F::splat(-0.01 * self.spacing()));
        let color = if self.colors[0].is_empty() {
            Triple::from_scalar(1.0)
        } else {
            triangle.interpolate_vector(&self.colors)
        };
        (Triple::select(is_on_side, side_normal, triangle.interpolate_vector(&self.normals)), color)
    }
}

impl<F: Lanes> CellTriangle<F> {
    /// Returns the interpolated value, and its difference along each of the two edges.
    #[inline(always)]
    fn interpolate(&self, values: &[f32]) -> (F, [F; 2]) {
        let [a, b, c] = self.vertices;
        let (a, b, c) = (F::gather(values, a), F::gather(values, b), F::gather(values, c));
        ((c - b).mul_add(self.edge_fractions[1], a.mix(b, self.edge_fractions[0])), [b - a, c - b])
    }

    #[inline(always)]
    fn interpolate_vector(&self, [x, y, z]: &[Vec<f32>; 3]) -> Triple<F> {
        Triple::new(self.interpolate(x).0, self.interpolate(y).0, self.interpolate(z).0)
    }
}

/// Returns 1 / √(1 + s²) for each cell, where s bounds the slope from any point of the cell to any other surface
/// point. Within a radius of 2 cells, s is the maximum gradient. Beyond that, the radius doubles repeatedly, and s is
/// bounded by the maximum height within each radius.
fn compute_distance_factors(heights: &[f32], column_count: usize, scale: Vec3) -> Vec<f32> {
    let row_count = heights.len() / column_count;
    let get_clamped = |values: &[f32], index: usize, dx: isize, dz: isize| {
        let column = (index % column_count).saturating_add_signed(dx).min(column_count - 1);
        values[(index / column_count).saturating_add_signed(dz).min(row_count - 1) * column_count + column]
    };
    let map_cells = |compute: &dyn Fn(usize) -> f32| (0..heights.len()).map(compute).collect::<Vec<f32>>();
    let get_corners =
        |index| [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dz)| get_clamped(heights, index, dx, dz));
    // A separable maximum filter with three taps per axis.
    let dilate = |values: &[f32], radius: isize| {
        let filter = |values: &[f32], dx: isize, dz: isize| {
            map_cells(&|index| {
                get_clamped(values, index, -dx, -dz)
                    .max(values[index])
                    .max(get_clamped(values, index, dx, dz))
            })
        };
        filter(&filter(values, radius, 0), 0, radius)
    };
    let cell_slopes = map_cells(&|index| {
        let [a, b, c, d] = get_corners(index);
        ((b - a).abs().max((d - c).abs()) / scale.x).hypot((c - a).abs().max((d - b).abs()) / scale.z)
    });
    let min_heights = map_cells(&|index| get_corners(index).into_iter().fold(f32::MAX, f32::min));
    let mut max_heights =
        dilate(&dilate(&map_cells(&|index| get_corners(index).into_iter().fold(0.0, f32::max)), 1), 1);
    let mut slopes = dilate(&dilate(&cell_slopes, 1), 1);
    let mut radius = 2;
    while radius < column_count.max(row_count) {
        max_heights = dilate(&max_heights, radius as isize);
        let ring_distance = radius as f32 * scale.x.min(scale.z);
        slopes =
            map_cells(&|index| slopes[index].max((max_heights[index] - min_heights[index]) / ring_distance));
        radius *= 2;
    }
    slopes.iter().map(|slope| slope.hypot(1.0).recip()).collect()
}
