//! Shadows for sprite baking.
//!
//! Under a directional light, a cube at a given offset from a face always shadows the same pixels of it. These masks
//! are precomputed, and the shadow on a face is the union of the masks whose cells are filled.

use glam::{DVec3, IVec3};
use renderbench_model::Voxels;

use crate::lattice::{CUBE_TRIANGLES, rasterize_triangle};

/// One bit per sprite pixel; empty if no bit is set.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct ShadowMask(Vec<u64>);

impl ShadowMask {
    pub fn contains(&self, pixel: usize) -> bool {
        self.0.get(pixel / 64).is_some_and(|word| word >> (pixel % 64) & 1 != 0)
    }
}

/// The shadows that cubes cast on one cube triangle, from one direction.
pub(crate) struct OccluderTable {
    to_light: DVec3,
    /// For each DDA step from the cell in front of the face, the offsets and masks of the possible occluders.
    steps: Vec<Vec<(IVec3, ShadowMask)>>,
}

impl OccluderTable {
    pub fn new(triangle_index: u8, sprite_size: usize, to_light: DVec3, grid_size: IVec3) -> Self {
        let (axis, _) = CUBE_TRIANGLES[usize::from(triangle_index)];
        let mut steps: Vec<Vec<(IVec3, ShadowMask)>> = Vec::new();
        for (pixel, point) in rasterize_triangle(triangle_index, sprite_size) {
            let offsets = traverse_cells(IVec3::AXES[axis], point, to_light);
            for (step, offset) in offsets.take_while(|offset| offset.abs().cmplt(grid_size).all()).enumerate()
            {
                steps.resize_with(steps.len().max(step + 1), Vec::new);
                let occluders = &mut steps[step];
                let index = occluders.iter().position(|&(other, _)| other == offset).unwrap_or_else(|| {
                    occluders.push((offset, ShadowMask(vec![0; (sprite_size * sprite_size).div_ceil(64)])));
                    occluders.len() - 1
                });
                let (_, ShadowMask(words)) = &mut occluders[index];
                words[pixel / 64] |= 1 << (pixel % 64);
            }
        }
        Self { to_light, steps }
    }

    /// Returns the shadowed pixels of the triangle on `cell`.
    pub fn compute_shadow(&self, voxels: &Voxels, cell: IVec3) -> ShadowMask {
        let cells_to_boundary =
            IVec3::select(self.to_light.cmpgt(DVec3::ZERO), voxels.size.as_ivec3() - cell, cell + 1);
        let t_exit = (cells_to_boundary.as_dvec3() / self.to_light.abs()).min_element();
        let max_step_count = (t_exit * self.to_light.abs().element_sum()) as usize + 3;

        let mut union = Vec::new();
        let occluders = self.steps.iter().take(max_step_count).flatten();
        for (_, ShadowMask(words)) in occluders.filter(|(offset, _)| voxels.slot(cell + offset).is_some()) {
            union.resize(words.len(), 0);
            union.iter_mut().zip(words).for_each(|(union_word, word)| *union_word |= word);
        }
        ShadowMask(union)
    }
}

/// Whether a filled cell lies between `point`, which is in the empty `start_cell`, and `light_position`.
pub(crate) fn test_occlusion(
    voxels: &Voxels,
    start_cell: IVec3,
    point: DVec3,
    light_position: DVec3,
) -> bool {
    let step_count = (light_position.floor() - start_cell.as_dvec3()).abs().element_sum() as usize;
    // The bound is inclusive, because `start_cell` may be just outside the grid, from where the ray can enter it.
    let max_cell = voxels.size.as_ivec3();
    traverse_cells(start_cell, point, light_position - point)
        .take(step_count.saturating_add(1))
        .take_while(|cell| cell.cmpge(IVec3::ZERO).all() && cell.cmple(max_cell).all())
        .any(|cell| voxels.slot(cell).is_some())
}

/// Yields the cells along a ray by 3D DDA, beginning with `start_cell`.
fn traverse_cells(start_cell: IVec3, origin: DVec3, direction: DVec3) -> impl Iterator<Item = IVec3> {
    let step = direction.signum();
    let t_delta = direction.abs().max(DVec3::splat(1e-12)).recip();
    let mut t_next = (start_cell.as_dvec3() + step.max(DVec3::ZERO) - origin).abs() * t_delta;
    std::iter::successors(Some(start_cell), move |&cell| {
        let axis = t_next.min_position();
        t_next[axis] += t_delta[axis];
        Some(cell + IVec3::AXES[axis] * step[axis] as i32)
    })
}
