//! The traversal grid: a 16-bit code per cell, padded with a one-cell empty border. In grid space a cell is a unit cube.

use glam::{Affine3A, DAffine3, DVec3, IVec3, Vec3};
use rayon::prelude::*;
use renderbench_geometry::voxels::VoxelGrid;
use renderbench_model::compute_scale_range;
use renderbench_simd::{Lanes, SimdInt, Triple};

/// A filled cell's code is this plus its material index. An empty cell's code is smaller: log2 of the size of the
/// largest aligned empty brick that contains it.
pub(crate) const FIRST_FILLED_CODE: i32 = 8;
/// A bound on the rounding error of a hit, as a fraction of its coordinates.
pub(crate) const RELATIVE_POSITION_ERROR: f32 = 4e-7;
const MAX_LOG2_BRICK_SIZE: u16 = 6;

pub(crate) struct Grid {
    /// The cell counts, including the border.
    pub(crate) size: IVec3,
    /// From positions relative to the world origin to grid space.
    pub(crate) from_world: Affine3A,
    /// The world-space unit normal of the positive face on each axis.
    normals: [Vec3; 3],
    /// Two codes per word, with x varying fastest, then z, then y.
    pub(crate) packed_codes: Vec<u32>,
    /// The world-space bound on rounding errors in grid space.
    pub(crate) position_error: f32,
}

impl Grid {
    /// Without `use_bricks`, every empty cell has code 0.
    pub(crate) fn new(source: &VoxelGrid, origin: DVec3, use_bricks: bool) -> Self {
        let inner_size = source.voxels.size.as_ivec3();
        let size = inner_size + 2;
        let cell_count = size.element_product() as usize;
        let mut packed_codes = vec![0; cell_count.div_ceil(2)];
        let codes = &mut bytemuck::cast_slice_mut(&mut packed_codes)[..cell_count];
        for (cells, row) in source.voxels.cells.chunks(inner_size.x as usize).zip(0..) {
            let row_start = get_cell_index(size, IVec3::new(0, row / inner_size.z, row % inner_size.z) + 1);
            for (code, &cell) in codes[row_start..].iter_mut().zip(cells) {
                *code = if cell == 0 { 0 } else { cell - 1 + FIRST_FILLED_CODE as u16 };
            }
        }
        if use_bricks {
            mark_empty_bricks(codes, size, MAX_LOG2_BRICK_SIZE);
        }
        let from_world = DAffine3::from_translation(DVec3::ONE)
            * source.transform.inverse()
            * DAffine3::from_translation(origin);
        let (_, max_scale) = compute_scale_range(&source.transform.matrix3);
        Self {
            size,
            from_world: from_world.as_affine3a(),
            normals: [0, 1, 2].map(|axis| from_world.matrix3.row(axis).normalize().as_vec3()),
            packed_codes,
            position_error: RELATIVE_POSITION_ERROR * size.max_element() as f32 * max_scale as f32,
        }
    }

    /// `cell` must be in bounds.
    #[inline(always)]
    pub(crate) fn get_code(&self, cell: IVec3) -> i32 {
        bytemuck::cast_slice::<u32, u16>(&self.packed_codes)[get_cell_index(self.size, cell)].into()
    }

    /// `cell` must have integer coordinates in bounds.
    #[inline(always)]
    pub(crate) fn gather_codes<F: Lanes>(&self, cell: Triple<F>) -> F::Int {
        let row = cell.y.mul_add(F::splat(self.size.z as f32), cell.z).truncate();
        let index = row * self.size.x + cell.x.truncate();
        F::Int::gather(&self.packed_codes, index >> 1).shift_right((index & 1) << 4) & 0xffff
    }

    /// Returns the cell that contains the grid-space `point`, clamped to the border.
    #[inline(always)]
    pub(crate) fn find_cell<F: Lanes>(&self, point: Triple<F>) -> Triple<F> {
        point.floor().max(Triple::from_scalar(0.0)).min(Triple::splat((self.size - 1).as_vec3()))
    }

    /// Transforms an axis-aligned unit `normal` from grid space to world space.
    #[inline(always)]
    pub(crate) fn transform_normal<F: Lanes>(&self, normal: Triple<F>) -> Triple<F> {
        let [x, y, z] = self.normals;
        (Triple::splat(x) * normal.x).along(Triple::splat(y), normal.y).along(Triple::splat(z), normal.z)
    }
}

#[inline(always)]
pub(crate) fn is_filled<I: SimdInt>(code: I) -> I::Mask {
    code.gt(I::splat(FIRST_FILLED_CODE - 1))
}

#[inline(always)]
fn get_cell_index(size: IVec3, cell: IVec3) -> usize {
    ((cell.y * size.z + cell.z) * size.x + cell.x) as usize
}

/// Sets the code of each empty cell to log2 of its largest empty brick, by recursion on a max mipmap.
fn mark_empty_bricks(codes: &mut [u16], size: IVec3, mip_level_count: u16) {
    if mip_level_count == 0 {
        return;
    }
    let parent_size = (size + 1) / 2;
    let width = size.x as usize;
    let get_parent_row_start =
        |row: usize| get_cell_index(parent_size, IVec3::new(0, row as i32 / size.z, row as i32 % size.z) / 2);
    let mut parents = vec![0; parent_size.element_product() as usize];
    for (row, codes) in codes.chunks(width).enumerate() {
        for (parent, pair) in parents[get_parent_row_start(row)..].iter_mut().zip(codes.chunks(2)) {
            *parent = pair[0].max(pair[pair.len() - 1]).max(*parent);
        }
    }
    mark_empty_bricks(&mut parents, parent_size, mip_level_count - 1);
    codes.par_chunks_mut(width).enumerate().for_each(|(row, codes)| {
        for (pair, &parent) in codes.chunks_mut(2).zip(&parents[get_parent_row_start(row)..]) {
            if i32::from(parent) < FIRST_FILLED_CODE {
                pair.fill(parent + 1);
            }
        }
    });
}
