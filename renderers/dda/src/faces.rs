//! The boundary faces of a grid, greedily merged into quads and indexed by brick for beam traversal.

use std::ops::Range;

use glam::IVec3;
use rayon::prelude::*;
use renderbench_simd::{Lanes, MAX_LANES, SimdInt, Triple, iter_set_bits};

use crate::grid::{FIRST_FILLED_CODE, Grid};

/// log2 of the size in cells of a fine brick, which stores quads.
pub(crate) const FINE_SHIFT: i32 = 2;
pub(crate) const FINE_SIZE: i32 = 1 << FINE_SHIFT;
/// log2 of the size in cells of a coarse brick, which only skips empty space.
pub(crate) const COARSE_SHIFT: i32 = 4;
/// The number of side masks that [`SideMasks::load_row`] returns.
pub(crate) const ROW_LENGTH: i32 = 8;
/// A side mask has bit 2a for the negative normal on axis a, and bit 2a + 1 for the positive one.
pub(crate) const ALL_SIDES: u8 = 0b11_1111;

pub(crate) struct FaceIndex {
    /// For each traversal axis, the masks of the fine and of the coarse bricks.
    pub(crate) side_masks: [[SideMasks; 2]; 3],
    /// The prefix sums of the fine bricks' quad counts, in the order of `side_masks[2][0]`.
    quad_offsets: Vec<u32>,
    /// The [`Quad`] fields as SoA, padded so that a vector can be loaded at any index.
    quad_bounds: Vec<u32>,
    quad_faces: Vec<u32>,
}

/// A rectangle of coplanar faces with the same material and side, or one such rectangle per lane.
#[derive(Clone, Copy)]
pub(crate) struct Quad<I = u32> {
    /// The brick-local minimum and maximum on each axis, in 3 bits each.
    bounds: I,
    /// As [`GridHit::face`](crate::traversal::GridHit::face).
    pub(crate) face: I,
}

/// For each brick, the mask of the sides on which it has faces. Coordinates are [permuted](permute_axes).
pub(crate) struct SideMasks {
    pub(crate) size: IVec3,
    masks: Vec<u8>,
    /// For each brick, the masks of the 2×2 bricks that start at it, in row-major order.
    masks_2x2: Vec<u32>,
}

/// Permutes the coordinates cyclically so that `axis` becomes z.
#[inline(always)]
pub(crate) fn permute_axes(point: IVec3, axis: usize) -> IVec3 {
    match axis {
        0 => IVec3::new(point.y, point.z, point.x),
        1 => IVec3::new(point.z, point.x, point.y),
        _ => point,
    }
}

/// The inverse of [`permute_axes`].
#[inline(always)]
pub(crate) fn unpermute_axes(point: IVec3, axis: usize) -> IVec3 {
    permute_axes(point, (4 - axis) % 3)
}

impl FaceIndex {
    pub(crate) fn new(grid: &Grid) -> Self {
        let size = (grid.size + FINE_SIZE - 1) / FINE_SIZE;
        let bricks: Vec<_> = (0..size.element_product())
            .into_par_iter()
            .map(|index| IVec3::new(index % size.x, index / size.x % size.y, index / size.x / size.y))
            .map(|brick| (brick, build_quads(grid, brick * FINE_SIZE)))
            .filter(|(_, quads)| !quads.is_empty())
            .collect();
        let side_masks = [0, 1, 2].map(|axis| {
            [0, COARSE_SHIFT - FINE_SHIFT].map(|shift| SideMasks::new(&bricks, size, axis, shift))
        });

        let mut quad_offsets = vec![0; size.element_product() as usize + 1];
        for (brick, quads) in &bricks {
            quad_offsets[side_masks[2][0].get_index(*brick) + 1] = quads.len() as u32;
        }
        (1..quad_offsets.len()).for_each(|index| quad_offsets[index] += quad_offsets[index - 1]);
        let collect_field = |get_field: fn(&Quad) -> u32| {
            bricks.iter().flat_map(|(_, quads)| quads).map(get_field).chain([0; MAX_LANES]).collect()
        };
        Self {
            side_masks,
            quad_offsets,
            quad_bounds: collect_field(|quad| quad.bounds),
            quad_faces: collect_field(|quad| quad.face),
        }
    }

    /// Returns the quad indices of a fine `brick`.
    #[inline(always)]
    pub(crate) fn get_quad_range(&self, brick: IVec3) -> Range<usize> {
        let index = self.side_masks[2][0].get_index(brick);
        self.quad_offsets[index] as usize..self.quad_offsets[index + 1] as usize
    }

    #[inline(always)]
    pub(crate) fn load_quads<F: Lanes>(&self, start: usize) -> Quad<F::Int> {
        Quad {
            bounds: F::Int::load(&self.quad_bounds[start..]),
            face: F::Int::load(&self.quad_faces[start..]),
        }
    }
}

/// Returns the quads of the fine brick whose minimum cell is `brick_origin`.
fn build_quads(grid: &Grid, brick_origin: IVec3) -> Vec<Quad> {
    const NORMALS: [IVec3; 6] = [IVec3::NEG_X, IVec3::X, IVec3::NEG_Y, IVec3::Y, IVec3::NEG_Z, IVec3::Z];
    let mut quads = Vec::new();
    if (FINE_SHIFT..FIRST_FILLED_CODE).contains(&grid.get_code(brick_origin)) {
        return quads;
    }
    let mut face_masks = [0; 6];
    let mut materials = [0; 64];
    for index in 0..64 {
        let cell = brick_origin + decode_cell_index(index);
        if cell.cmplt(grid.size).all() && grid.get_code(cell) >= FIRST_FILLED_CODE {
            materials[index as usize] = (grid.get_code(cell) - FIRST_FILLED_CODE) as u32;
            for (face_mask, normal) in face_masks.iter_mut().zip(NORMALS) {
                *face_mask |= u64::from(grid.get_code(cell + normal) < FIRST_FILLED_CODE) << index;
            }
        }
    }
    for (side, mut face_mask) in (0..).zip(face_masks) {
        while face_mask != 0 {
            let (merged_mask, quad) = merge_faces(face_mask, &materials, side);
            face_mask &= !merged_mask;
            quads.push(quad);
        }
    }
    quads
}

/// Decodes the index x + 4y + 16z of a cell in a fine brick.
#[inline(always)]
fn decode_cell_index(index: u32) -> IVec3 {
    IVec3::new(index as i32 & 3, index as i32 >> 2 & 3, index as i32 >> 4)
}

/// Greedy meshing: extends the first face of `face_mask` along each tangent axis in turn. Returns the mask of the
/// merged faces, and their quad.
fn merge_faces(face_mask: u64, materials: &[u32; 64], side: u32) -> (u64, Quad) {
    let first_index = face_mask.trailing_zeros();
    let material = materials[first_index as usize];
    let axis = side as usize / 2;
    let mut min = decode_cell_index(first_index);
    let mut merged_mask = 1 << first_index;
    for tangent_axis in [(axis + 1) % 3, (axis + 2) % 3] {
        for _ in min[tangent_axis]..FINE_SIZE - 1 {
            let shifted_mask: u64 = merged_mask << (1 << (2 * tangent_axis));
            if shifted_mask & !face_mask != 0
                || iter_set_bits(shifted_mask).any(|index| materials[index] != material)
            {
                break;
            }
            merged_mask |= shifted_mask;
        }
    }
    let mut max = decode_cell_index(merged_mask.ilog2()) + 1;
    min[axis] += side as i32 & 1;
    max[axis] = min[axis];
    let bounds = (min + max * 8).dot(IVec3::new(1, 1 << 6, 1 << 12)) as u32;
    (merged_mask, Quad { bounds, face: material << 3 | side })
}

impl<I: SimdInt> Quad<I> {
    /// Returns the brick-local minimum and maximum on `axis`.
    #[inline(always)]
    pub(crate) fn get_local_range(self, axis: usize) -> [I::Float; 2] {
        let bounds = self.bounds >> (6 * axis as u32);
        [(bounds & 7).to_float(), (bounds >> 3 & 7).to_float()]
    }

    /// Returns the grid-space minimum and maximum on `axis`.
    #[inline(always)]
    pub(crate) fn get_grid_range(self, brick_origin: [f32; 3], axis: usize) -> [I::Float; 2]
    where
        I::Float: Lanes,
    {
        let [min, max] = self.get_local_range(axis);
        [min + brick_origin[axis], max + brick_origin[axis]]
    }

    #[inline(always)]
    pub(crate) fn matches_sides(self, side_mask: u8) -> I::Mask {
        (I::splat(side_mask.into()).shift_right(self.face & 7) & 1).is_nonzero()
    }
}

impl SideMasks {
    /// Each brick of the result spans 2^`shift` fine bricks per axis.
    fn new(fine_bricks: &[(IVec3, Vec<Quad>)], fine_counts: IVec3, axis: usize, shift: i32) -> Self {
        let size = ((permute_axes(fine_counts, axis) - 1) >> shift) + 1;
        let brick_count = size.element_product() as usize;
        let mut result =
            Self { size, masks: vec![0; brick_count + ROW_LENGTH as usize], masks_2x2: Vec::new() };
        for (brick, quads) in fine_bricks {
            let index = result.get_index(permute_axes(*brick, axis) >> shift);
            quads.iter().for_each(|quad| result.masks[index] |= 1 << (quad.face & 7));
        }
        let offsets = [0, 1, size.x as usize, size.x as usize + 1];
        let pack_2x2 = |index: usize| {
            u32::from_le_bytes(offsets.map(|offset| result.masks.get(index + offset).copied().unwrap_or(0)))
        };
        result.masks_2x2 = (0..brick_count).map(pack_2x2).collect();
        result
    }

    #[inline(always)]
    fn get_index(&self, brick: IVec3) -> usize {
        ((brick.z * self.size.y + brick.y) * self.size.x + brick.x) as usize
    }

    /// Returns the masks of the 2×2 bricks from each lane's `brick`. Those out of bounds are arbitrary.
    #[inline(always)]
    pub(crate) fn gather_2x2<F: Lanes>(&self, brick: Triple<F>) -> F::Int {
        let row = brick.z.mul_add(F::splat(self.size.y as f32), brick.y);
        F::Int::gather(&self.masks_2x2, row.mul_add(F::splat(self.size.x as f32), brick.x).truncate())
    }

    /// Returns the masks of [`ROW_LENGTH`] bricks along x, with that of `brick` in the lowest byte.
    #[inline(always)]
    pub(crate) fn load_row(&self, brick: IVec3) -> u64 {
        let bytes = self.masks[self.get_index(brick)..].first_chunk();
        u64::from_le_bytes(*bytes.expect("`masks` has ROW_LENGTH bytes of padding"))
    }
}
