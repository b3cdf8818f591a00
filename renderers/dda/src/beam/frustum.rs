//! The four bounding planes of a beam.

use glam::{IVec3, IVec4, Vec3, Vec4, Vec4Swizzles};
use renderbench_render::rays::{BLOCK_RAYS, BlockMask, RayCoherence, block_vectors};
use renderbench_simd::{Lanes, Mask, MaskedRange, iter_set_bits};

use crate::faces::{ALL_SIDES, Quad, permute_axes};
use crate::packet::GridPacket;

/// The padding of a frustum against rounding errors, in cells.
const MARGIN: f32 = 0.01;
/// The maximum of |dx/dz| and |dy/dz| for the rays of a beam.
const MAX_SLOPE: f32 = 3.0;

/// The lower bound of `bound + z × slope` by interval arithmetic. It is a macro because its SIMD lanes are either
/// slabs (`Lanes`) or the four planes (`Vec4`), and those types share no trait.
macro_rules! extrapolate_bound {
    ($bound:expr, [$near:expr, $far:expr], [$min_slope:expr, $max_slope:expr]) => {
        ($near * $min_slope).min($far * $min_slope).min(($near * $max_slope).min($far * $max_slope)) + $bound
    };
}

/// The position at which traversal resumes after a beam is split: its rays have been tested against all faces
/// before `slice` on `axis`.
#[derive(Clone, Copy)]
pub(crate) struct ResumePoint {
    pub axis: usize,
    pub slice: i32,
}

/// Conservative bounds on a set of rays, in grid space [permuted](permute_axes) so that `axis` is z.
pub(super) struct Frustum {
    pub axis: usize,
    /// Whether the rays point toward +z.
    pub is_ascending: bool,
    /// The cell sides that the rays can hit.
    pub side_mask: u8,
    /// The z at which `bounds` holds.
    pub reference_z: f32,
    /// (min x, min y, -max x, -max y), so that all four are lower bounds.
    bounds: Vec4,
    /// The minimum and maximum derivative of `bounds` with respect to z.
    slopes: [Vec4; 2],
    /// The first and last slice of cells, in traversal order.
    pub slice_range: [i32; 2],
    /// The grid size as (x, y, x, y).
    grid_size: Vec4,
}

impl Frustum {
    /// Returns the mask of the `quads` that the rays may hit. `brick_origin` is permuted.
    #[inline(always)]
    pub(super) fn overlaps_quads<F: Lanes>(&self, quads: Quad<F::Int>, brick_origin: Vec3) -> F::Mask {
        let [near, far] = quads.get_local_range(self.axis);
        let z_offset = brick_origin.z - self.reference_z;
        let [left, top, negated_right, negated_bottom] = self.compute_bounds(near + z_offset, far + z_offset);
        let [min_x, max_x] = quads.get_local_range((self.axis + 1) % 3);
        let [min_y, max_y] = quads.get_local_range((self.axis + 2) % 3);
        let separation_x = (left - max_x - brick_origin.x).max(negated_right + min_x + brick_origin.x);
        let separation_y = (top - max_y - brick_origin.y).max(negated_bottom + min_y + brick_origin.y);
        quads.matches_sides(self.side_mask) & separation_x.max(separation_y).le(F::zero())
    }

    /// Returns (min x, min y, -max x, -max y) between `near` and `far`, which are relative to `reference_z`.
    #[inline(always)]
    pub(super) fn compute_bounds<F: Lanes>(&self, near: F, far: F) -> [F; 4] {
        let [min_slopes, max_slopes] = self.slopes;
        let mut bounds = [near; 4];
        for (plane, bound) in bounds.iter_mut().enumerate() {
            *bound =
                extrapolate_bound!(self.bounds[plane], [near, far], [min_slopes[plane], max_slopes[plane]]);
        }
        bounds
    }

    /// Returns (min x, min y, max x, max y) of the overlapped cells in `slice_count` slices from `first_slice`.
    #[inline(always)]
    pub(super) fn compute_cell_bounds(&self, first_slice: i32, slice_count: i32) -> IVec4 {
        /// 1.5 × 2²³: adding it leaves the nearest integer in the low mantissa bits.
        const ROUNDING_BIAS: f32 = 12_582_912.0;
        let near = first_slice as f32 - self.reference_z;
        let far = near + slice_count as f32;
        let bounds = extrapolate_bound!(self.bounds, [near, far], [self.slopes[0], self.slopes[1]]);
        let cells = (bounds * Vec4::new(1.0, 1.0, -1.0, -1.0) - 0.5).clamp(Vec4::NEG_ONE, self.grid_size);
        bytemuck::cast::<_, IVec4>(cells + ROUNDING_BIAS) - ROUNDING_BIAS.to_bits() as i32
    }

    /// Bounds the active rays of `blocks`. Returns `None` if their signs on the major axis differ, or if a slope
    /// exceeds [`MAX_SLOPE`].
    #[inline(always)]
    pub(super) fn from_rays<F: Lanes>(
        packet: &GridPacket,
        blocks: BlockMask,
        grid_size: IVec3,
        resume_point: Option<ResumePoint>,
    ) -> Option<Self> {
        let GridPacket { origin, direction, inverse_direction, t_max, coherence, .. } = packet;
        let first_offset = blocks.trailing_zeros() as usize * BLOCK_RAYS;
        let first_ray = (first_offset..first_offset + BLOCK_RAYS).find(|&ray| t_max.0[ray] > 0.0)?;
        let first_direction = Vec3::from(direction.get::<f32>(first_ray));
        let axis = resume_point.map_or(first_direction.abs().max_position(), |point| point.axis);
        let lateral_axes = [(axis + 1) % 3, (axis + 2) % 3];
        let is_ascending = first_direction[axis] > 0.0;
        let sign = if is_ascending { 1.0 } else { -1.0 };
        let reference_z = origin.0[axis].0[first_ray];

        let mut position_ranges = [MaskedRange::<F>::empty(); 2];
        let mut slope_ranges = [MaskedRange::<F>::empty(); 2];
        let mut signed_z_range = MaskedRange::<F>::empty();
        let mut is_reversed = F::Mask::splat(false);
        // A common origin or direction is measured on the first block only.
        let origins_vary = !matches!(coherence, RayCoherence::CommonOrigin(_));
        let directions_vary = !matches!(coherence, RayCoherence::CommonDirection(_));
        for block in iter_set_bits(blocks) {
            let is_first_block = block * BLOCK_RAYS == first_offset;
            for offset in block_vectors::<F>(block) {
                let origin_z = origin.0[axis].get::<F>(offset);
                let direction_z = direction.0[axis].get::<F>(offset);
                let active = t_max.get::<F>(offset).is_positive();
                is_reversed = is_reversed | active & !(direction_z * sign).is_positive();
                let end_z = direction_z.clamp_away_from_zero().mul_add(t_max.get(offset), origin_z);
                signed_z_range.include(active, origin_z * sign, end_z * sign);
                let inverse_z = inverse_direction.0[axis].get::<F>(offset);
                let slopes = [
                    direction.0[lateral_axes[0]].get::<F>(offset) * inverse_z,
                    direction.0[lateral_axes[1]].get::<F>(offset) * inverse_z,
                ];
                if directions_vary || is_first_block {
                    for index in 0..2 {
                        slope_ranges[index].include(active, slopes[index], slopes[index]);
                    }
                }
                if origins_vary || is_first_block {
                    for index in 0..2 {
                        let lateral_origin = origin.0[lateral_axes[index]].get(offset);
                        let position = slopes[index].mul_add(-origin_z + reference_z, lateral_origin);
                        position_ranges[index].include(active, position, position);
                    }
                }
            }
        }
        let bounds = reduce_to_lower_bounds(position_ranges);
        let min_slopes = reduce_to_lower_bounds(slope_ranges);
        if is_reversed.any() || min_slopes.min_element() < -MAX_SLOPE {
            return None;
        }

        let find_slice = |signed_z: f32| (signed_z * sign).clamp(0.0, (grid_size[axis] - 1) as f32) as i32;
        let [start_z, end_z] = signed_z_range.reduce();
        let mut first_slice = find_slice(start_z - MARGIN);
        if let Some(ResumePoint { slice, .. }) = resume_point {
            first_slice = if is_ascending { first_slice.max(slice) } else { first_slice.min(slice) };
        }
        Some(Self {
            axis,
            is_ascending,
            side_mask: if packet.may_start_inside {
                ALL_SIDES
            } else {
                find_front_sides(axis, is_ascending, min_slopes)
            },
            reference_z,
            bounds: bounds - MARGIN - (bounds.abs().max_element() + reference_z.abs()) * 1e-6,
            slopes: [min_slopes, -min_slopes.zwxy()],
            slice_range: [first_slice, find_slice(end_z + MARGIN)],
            grid_size: permute_axes(grid_size, axis).as_vec3().extend(0.0).xyxy(),
        })
    }
}

/// Returns the mask of the sides through which a ray with slopes bounded by `min_slopes` can enter a cell.
fn find_front_sides(axis: usize, is_ascending: bool, min_slopes: Vec4) -> u8 {
    (0..2).fold(1 << (2 * axis + usize::from(!is_ascending)), |side_mask, index| {
        let (may_decrease, may_increase) = (min_slopes[index] <= 0.0, min_slopes[index + 2] <= 0.0);
        let (negative_side, positive_side) =
            if is_ascending { (may_increase, may_decrease) } else { (may_decrease, may_increase) };
        side_mask | (u8::from(negative_side) | u8::from(positive_side) << 1) << (2 * ((axis + 1 + index) % 3))
    })
}

/// Returns (min x, min y, -max x, -max y).
#[inline(always)]
fn reduce_to_lower_bounds<F: Lanes>([x, y]: [MaskedRange<F>; 2]) -> Vec4 {
    let [min_x, max_x] = x.reduce();
    let [min_y, max_y] = y.reduce();
    Vec4::new(min_x, min_y, -max_x, -max_y)
}
