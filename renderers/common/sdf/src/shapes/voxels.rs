//! The SDF of a voxel grid: a stored distance bound at each cell corner, and exact distances to the faces of the
//! eight cells around it. Distances use the Chebyshev metric, a lower bound on the Euclidean one.

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use renderbench_model::Voxels;
use renderbench_simd::{Lanes, Mask, SimdInt, Triple};

/// The largest stored bound, in cells.
const MAX_BOUND: u32 = 255;

/// A voxel grid with a Chebyshev distance transform on its corners.
pub struct VoxelSdf {
    /// The cell count along each axis; there is one more corner.
    pub(crate) size: Vec3,
    /// The strides of `corners` along y and z.
    pub(crate) strides: [i32; 2],
    /// Bits 0 to 7: the occupancy of each octant, whose index has bit 0, 1 or 2 set if it is on the positive side
    /// in x, y or z. Bits 8 to 15: the distance bound. Bits 16 to 31: the material slot of octant 7.
    pub(crate) corners: Vec<u32>,
}

/// The eight cells around the corner that is nearest to a point, for each lane.
pub struct CornerNeighborhood<F: Lanes> {
    index: F::Int,
    packed: F::Int,
    /// From the corner to the point.
    offset: Triple<F>,
    /// The octant that contains the point.
    octant: F::Int,
}

/// The voxel face that a ray is about to cross.
pub(crate) struct VoxelFace<F: Lanes> {
    pub normal: Triple<F>,
    /// The remaining ray distance to the face.
    pub t_offset: F,
    pub slot: F::Int,
}

impl VoxelSdf {
    pub(crate) fn new(voxels: &Voxels) -> Self {
        let [width, height, depth] = (voxels.size + 1).to_array().map(|count| count as usize);
        let mut corners = vec![0; width * height * depth];
        corners.par_chunks_mut(width).enumerate().for_each(|(row_index, row)| {
            for (x, packed) in row.iter_mut().enumerate() {
                let corner = IVec3::new(x as i32, (row_index / depth) as i32, (row_index % depth) as i32);
                let get_slot = |octant: i32| {
                    voxels.slot(corner + IVec3::new(octant & 1, octant >> 1 & 1, octant >> 2) - 1)
                };
                let occupancy =
                    (0..8).fold(0, |bits, octant| bits | u32::from(get_slot(octant).is_some()) << octant);
                let bound = if occupancy == 0 || occupancy == 255 { MAX_BOUND } else { 0 };
                *packed = occupancy | bound << 8 | get_slot(7).unwrap_or(0) << 16;
            }
        });
        propagate_bounds(&mut corners, width, depth);
        Self { size: voxels.size.as_vec3(), strides: [(width * depth) as i32, width as i32], corners }
    }

    #[inline(always)]
    fn get_corner_index<F: Lanes>(&self, corner: Triple<F>) -> F::Int {
        corner.x.truncate() + corner.y.truncate() * self.strides[0] + corner.z.truncate() * self.strides[1]
    }

    /// Clamps `point` to just outside the grid, where cells are empty.
    #[inline(always)]
    fn clamp_to_border<F: Lanes>(&self, point: Triple<F>) -> Triple<F> {
        point.max(Triple::from_scalar(-0.25)).min(Triple::splat(self.size + 0.25))
    }

    /// Loads the eight cells around the corner nearest to `point`.
    #[inline(always)]
    pub fn load_neighborhood<F: Lanes>(&self, point: Triple<F>) -> CornerNeighborhood<F> {
        let corner = (point + Triple::from_scalar(0.5))
            .floor()
            .max(Triple::from_scalar(0.0))
            .min(Triple::splat(self.size));
        let index = self.get_corner_index(corner);
        let offset = point - corner;
        CornerNeighborhood {
            index,
            packed: F::Int::gather_coherent(&self.corners, index),
            offset,
            octant: get_octant(offset),
        }
    }

    /// Returns the safe step along rays from `point`, and whether it ends on a face. Rays in the mask `inside` stop
    /// at empty cells instead of occupied ones.
    #[inline(always)]
    pub fn compute_safe_step<F: Lanes>(
        &self,
        point: Triple<F>,
        inverse_direction: Triple<F>,
        inside: F::Mask,
    ) -> (F, F::Mask) {
        let neighborhood = self.load_neighborhood(point);
        let t_bound = neighborhood.compute_outer_bound() * inverse_direction.abs().min_element();
        let t_face = neighborhood.intersect_faces(inverse_direction, inside).min_element();
        let t_face = t_face.only(!(neighborhood.is_occupied() ^ inside));
        (t_face.min(t_bound), t_face.le(t_bound))
    }

    #[inline(always)]
    pub(crate) fn compute_distance<F: Lanes>(&self, point: Triple<F>) -> F {
        let neighborhood = self.load_neighborhood(self.clamp_to_border(point));
        let mut distance = neighborhood.compute_outer_bound();
        if !unpack_bound::<F>(neighborhood.packed).is_nonzero().all() {
            distance = distance.min(neighborhood.compute_face_distance());
        }
        let grid_distance = (-point).max(point - Triple::splat(self.size)).max_element();
        F::select(neighborhood.is_occupied(), -distance, distance.max(grid_distance))
    }

    /// Interpolates the stored bounds trilinearly, which removes the local minima that they have between corners.
    #[inline(always)]
    pub(crate) fn estimate_distance<F: Lanes>(&self, point: Triple<F>) -> F {
        let clamped = self.clamp_to_border(point);
        let cell = point.floor().max(Triple::from_scalar(0.0)).min(Triple::splat(self.size - 1.0));
        let first_corner = self.get_corner_index(cell);
        let fraction = (point - cell).max(Triple::from_scalar(0.0)).min(Triple::from_scalar(1.0));
        let mut interpolated = (point - cell - fraction).length();
        for corner in 0..8 {
            let [x, y, z] = [corner & 1, corner >> 1 & 1, corner >> 2];
            let packed = F::Int::gather_coherent(
                &self.corners,
                first_corner + (x + y * self.strides[0] + z * self.strides[1]),
            );
            let weights = (Triple::splat([1 - x, 1 - y, 1 - z].map(|bit| bit as f32)) - fraction).abs();
            interpolated += unpack_bound::<F>(packed).to_float() * weights.x * weights.y * weights.z;
        }
        let neighborhood = self.load_neighborhood(clamped);
        let face_distance = neighborhood.compute_face_distance() + (point - clamped).length();
        let distance = interpolated.max(F::splat(0.5)).min(face_distance);
        F::select(neighborhood.is_occupied(), -distance, distance)
    }

    /// Finds the face just ahead of rays at `point`.
    #[inline(always)]
    pub(crate) fn find_face<F: Lanes>(
        &self,
        point: Triple<F>,
        inverse_direction: Triple<F>,
        inside: F::Mask,
    ) -> VoxelFace<F> {
        let neighborhood = self.load_neighborhood(point);
        let t_faces = neighborhood.intersect_faces(inverse_direction, inside);
        let t_face = t_faces.min_element();
        // Rounding can leave a ray on the face or just past it. The nearest plane is then used.
        let is_ahead = t_face.lt(F::infinity()) & !(neighborhood.is_occupied() ^ inside);
        let axis = (-Triple::select(is_ahead, t_faces, neighborhood.offset.abs())).major_axis();
        let axis_bit = (axis.x + axis.y * 2.0 + axis.z * 4.0).truncate();
        let entered_octant =
            neighborhood.get_octant_after(neighborhood.intersect_planes(inverse_direction), t_face);
        let entered_octant = F::Int::select(is_ahead, entered_octant, neighborhood.octant);
        let occupied = F::Int::select(
            test_bit::<F>(neighborhood.packed, entered_octant),
            entered_octant,
            entered_octant ^ axis_bit,
        );
        // A cell's slot is stored at its minimum corner.
        let negative_axes = occupied ^ 7;
        let min_corner = neighborhood.index
            - (negative_axes & 1)
            - (negative_axes >> 1 & 1) * self.strides[0]
            - (negative_axes >> 2) * self.strides[1];
        VoxelFace {
            normal: axis.copysign(Triple::select(inside, inverse_direction, -inverse_direction)),
            t_offset: t_face.only(is_ahead),
            slot: F::Int::gather_coherent(&self.corners, min_corner) >> 16 & 0xffff,
        }
    }
}

#[inline(always)]
fn get_octant<F: Lanes>(offset: Triple<F>) -> F::Int {
    (offset.x.bits() >> 31 & 1 | offset.y.bits() >> 31 & 2 | offset.z.bits() >> 31 & 4) ^ 7
}

#[inline(always)]
fn test_bit<F: Lanes>(bits: F::Int, index: F::Int) -> F::Mask {
    (bits.shift_right(index) & 1).is_nonzero()
}

#[inline(always)]
fn unpack_bound<F: Lanes>(packed: F::Int) -> F::Int {
    packed >> 8 & 255
}

impl<F: Lanes> CornerNeighborhood<F> {
    /// Whether the point, moved by `t * direction` and at most half a cell along each axis, is in an occupied cell.
    #[inline(always)]
    pub fn is_occupied_along(&self, direction: Triple<F>, t: F) -> F::Mask {
        test_bit::<F>(self.packed, get_octant(self.offset.along(direction, t)))
    }

    #[inline(always)]
    fn is_occupied(&self) -> F::Mask {
        test_bit::<F>(self.packed, self.octant)
    }

    /// Returns a lower bound on the distance to any face that is not between the eight cells.
    #[inline(always)]
    fn compute_outer_bound(&self) -> F {
        unpack_bound::<F>(self.packed).to_float().max(F::splat(1.0)) - self.offset.abs().max_element()
    }

    /// Like [`Self::intersect_planes`], but infinite unless the ray enters an occupied cell, or if `inside` an empty
    /// one.
    #[inline(always)]
    fn intersect_faces(&self, inverse_direction: Triple<F>, inside: F::Mask) -> Triple<F> {
        let opposite_occupancy_mask = F::Int::select(inside, self.packed ^ 255, self.packed);
        let t_planes = self.intersect_planes(inverse_direction);
        t_planes.map(
            #[inline(always)]
            |t| {
                F::select(
                    test_bit::<F>(opposite_occupancy_mask, self.get_octant_after(t_planes, t)),
                    t,
                    F::infinity(),
                )
            },
        )
    }

    /// Returns the ray distance to each of the three planes through the corner, or infinity if it is negative.
    #[inline(always)]
    fn intersect_planes(&self, inverse_direction: Triple<F>) -> Triple<F> {
        (-self.offset * inverse_direction).map(
            #[inline(always)]
            |t| F::select(t.bits().lt(F::Int::splat(0)), F::infinity(), t),
        )
    }

    #[inline(always)]
    fn get_octant_after(&self, t_planes: Triple<F>, t: F) -> F::Int {
        let mut octant = self.octant;
        for (axis_bit, t_plane) in [(1, t_planes.x), (2, t_planes.y), (4, t_planes.z)] {
            octant = F::Int::select(t_plane.le(t), octant ^ axis_bit, octant);
        }
        octant
    }

    /// Returns the distance to the nearest octant whose occupancy differs from that at the point.
    #[inline(always)]
    fn compute_face_distance(&self) -> F {
        let opposite_occupancy_mask = F::Int::select(self.is_occupied(), self.packed ^ 255, self.packed);
        let Triple { x, y, z } = self.offset.abs();
        let neighbors =
            [(1, x), (2, y), (4, z), (3, x.max(y)), (5, x.max(z)), (6, y.max(z)), (7, x.max(y).max(z))];
        let mut min_distance = F::infinity();
        for (axis_bits, distance) in neighbors {
            let is_opposite = test_bit::<F>(opposite_occupancy_mask, self.octant ^ axis_bits);
            min_distance = F::select(is_opposite, min_distance.min(distance), min_distance);
        }
        min_distance
    }
}

/// A two-pass chamfer distance transform: limits each bound to 1 plus the minimum of its 26 neighbours.
fn propagate_bounds(corners: &mut [u32], width: usize, depth: usize) {
    let mut column_minima = vec![MAX_BOUND; width + 2];
    for _ in 0..2 {
        for row in 0..corners.len() / width {
            let (visited, remaining) = corners.split_at_mut(row * width);
            let (y, z) = (row / depth, row % depth);
            let rows_below =
                (z.saturating_sub(1)..depth.min(z + 2)).filter(|_| y > 0).map(|z| (y - 1) * depth + z);
            column_minima.fill(MAX_BOUND);
            for neighbor_row in rows_below.chain((z > 0).then(|| row - 1)) {
                for (minimum, packed) in
                    column_minima[1..].iter_mut().zip(&visited[neighbor_row * width..][..width])
                {
                    *minimum = (packed >> 8 & 255).min(*minimum);
                }
            }
            let mut bound = MAX_BOUND;
            for (packed, minima) in remaining[..width].iter_mut().zip(column_minima.windows(3)) {
                bound = (*packed >> 8 & 255).min(minima[0].min(minima[1]).min(minima[2]).min(bound) + 1);
                *packed = *packed & !0xff00 | bound << 8;
            }
        }
        corners.reverse();
    }
}
