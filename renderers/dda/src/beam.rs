//! Coherent grid traversal (Wald et al., 2006).
//!
//! A brick is an aligned cube of cells, 4³ if fine and 16³ if coarse. A slice is a layer of cells perpendicular to the
//! packet's major axis, and a slab is a layer of bricks.
//!
//! A frustum around a ray packet steps along its major axis through slabs of bricks, one slab per SIMD lane. It skips
//! coarse bricks until one has a front face, and continues with fine bricks. There it culls the quads against the
//! frustum, one quad per lane, and intersects the rays with the remaining ones. A beam that becomes too wide is split
//! into four, down to single-ray traversal.

mod frustum;

use std::ops::Range;

use glam::{IVec2, IVec3, Vec4Swizzles};
use renderbench_render::debug::{TraversalEvent, map_unit_cube};
use renderbench_render::rays::{BLOCK_RAYS, BlockMask};
use renderbench_simd::{Lanes, Mask, SimdInt, Triple, iter_set_bits};

use crate::faces::{COARSE_SHIFT, FINE_SHIFT, FINE_SIZE, FaceIndex, ROW_LENGTH, SideMasks, unpermute_axes};
use crate::grid::Grid;
use crate::packet::GridPacket;
use frustum::{Frustum, ResumePoint};

/// A beam is split if it reaches faces with more cells than this in its cross section.
const MAX_CROSS_SECTION_CELLS: i32 = 128;

/// The rectangle of bricks that a frustum overlaps in one slab.
struct Footprint<'a> {
    side_masks: &'a SideMasks,
    min_brick: IVec3,
    row_count: i32,
    /// The number of cells that the frustum overlaps in each slice.
    cell_count: i32,
    /// [`Frustum::side_mask`], repeated in one byte per brick of a row.
    row_side_mask: u64,
}

impl Footprint<'_> {
    /// Yields each row's index, and the side masks of its bricks after back-face culling.
    #[inline(always)]
    fn rows(&self) -> impl Iterator<Item = (i32, u64)> {
        (0..self.row_count)
            .map(|row| (row, self.side_masks.load_row(self.min_brick + IVec3::Y * row) & self.row_side_mask))
    }

    #[inline(always)]
    fn has_faces(&self) -> bool {
        self.rows().fold(0, |union, (_, masks)| union | masks) != 0
    }

    fn to_event(&self, axis: usize, shift: i32) -> TraversalEvent {
        let size =
            IVec3::new(ROW_LENGTH - self.row_side_mask.leading_zeros() as i32 / 8, self.row_count.max(0), 1);
        let [min, max] = [self.min_brick, self.min_brick + size]
            .map(|brick| unpermute_axes(brick << shift, axis).as_vec3());
        TraversalEvent::SlabVisit(map_unit_cube(min, max))
    }
}

/// Finds the closest hit of each ray in `ray_range`, or any hit with `ANY_HIT`.
pub(crate) fn trace_beam<F: Lanes, const ANY_HIT: bool>(
    packet: &mut GridPacket,
    grid: &Grid,
    faces: &FaceIndex,
    ray_range: Range<usize>,
    mut resume_point: Option<ResumePoint>,
) {
    F::vectorized(
        #[inline(always)]
        || {
            let blocks = (1 << (ray_range.end / BLOCK_RAYS)) - (1 << (ray_range.start / BLOCK_RAYS));
            let active_blocks = packet.find_active_blocks::<F>(blocks, None);
            if active_blocks == 0 {
                return;
            }
            if let Some(frustum) = Frustum::from_rays::<F>(packet, active_blocks, grid.size, resume_point) {
                let Some(slice) = frustum.traverse_slabs::<F, ANY_HIT>(packet, active_blocks, faces) else {
                    return;
                };
                resume_point = Some(ResumePoint { axis: frustum.axis, slice });
            }
            if ray_range.len() == BLOCK_RAYS {
                return packet.trace_single_rays::<F>(grid, ray_range);
            }
            let child_length = ray_range.len() / 4;
            for start in ray_range.step_by(child_length) {
                trace_beam::<F, ANY_HIT>(packet, grid, faces, start..start + child_length, resume_point);
            }
        },
    );
}

impl Frustum {
    /// Returns the slice at which the frustum became too wide, or `None` if all rays are finished.
    #[inline(always)]
    fn traverse_slabs<F: Lanes, const ANY_HIT: bool>(
        &self,
        packet: &mut GridPacket,
        mut active_blocks: BlockMask,
        faces: &FaceIndex,
    ) -> Option<i32> {
        let [mut slice, last_slice] = self.slice_range;
        let [fine, coarse] = &faces.side_masks[self.axis];
        let step = if self.is_ascending { 1 } else { -1 };
        let lane_count = F::LEN as i32;
        let get_entry_slice = |slab: i32, shift: i32| {
            ((slab + i32::from(!self.is_ascending)) << shift) - i32::from(!self.is_ascending)
        };
        // Occlusion rays start on a surface, where the coarse brick is never empty.
        let mut is_near_faces = ANY_HIT;
        while (last_slice - slice) * step >= 0 {
            if !is_near_faces {
                let occupied =
                    self.scan_slabs::<F>(packet, active_blocks, coarse, slice >> COARSE_SHIFT, COARSE_SHIFT);
                let empty_count = (occupied.trailing_zeros() as i32).min(lane_count);
                if empty_count > 0 {
                    slice = get_entry_slice((slice >> COARSE_SHIFT) + empty_count * step, COARSE_SHIFT);
                }
                is_near_faces = empty_count < lane_count;
                continue;
            }
            for lane in iter_set_bits(self.scan_slabs::<F>(
                packet,
                active_blocks,
                fine,
                slice >> FINE_SHIFT,
                FINE_SHIFT,
            )) {
                let slab = (slice >> FINE_SHIFT) + lane as i32 * step;
                let is_narrow = |footprint: &Footprint| {
                    footprint.cell_count <= MAX_CROSS_SECTION_CELLS || !footprint.has_faces()
                };
                let Some(footprint) = self.compute_footprint(fine, slab, FINE_SHIFT).filter(is_narrow) else {
                    return Some(get_entry_slice(slab, FINE_SHIFT));
                };
                if self.intersect_bricks::<F, ANY_HIT>(packet, active_blocks, faces, &footprint) {
                    let exit_plane = (slab + i32::from(self.is_ascending)) << FINE_SHIFT;
                    active_blocks =
                        packet.find_active_blocks::<F>(active_blocks, Some((self.axis, exit_plane as f32)));
                    if active_blocks == 0 {
                        return None;
                    }
                }
            }
            slice = get_entry_slice((slice >> FINE_SHIFT) + lane_count * step, FINE_SHIFT);
            is_near_faces = false;
        }
        None
    }

    /// Tests one slab per lane from `first_slab`, and returns the mask of those that may contain a front face. The
    /// brick size is 2^`shift`.
    #[inline(always)]
    fn scan_slabs<F: Lanes>(
        &self,
        packet: &mut GridPacket,
        active_blocks: BlockMask,
        side_masks: &SideMasks,
        first_slab: i32,
        shift: i32,
    ) -> u32 {
        packet.counters.beam_steps += 1;
        // Only scalar traversal records events.
        if let Some(footprint) =
            (F::LEN == 1).then(|| self.compute_footprint(side_masks, first_slab, shift)).flatten()
        {
            packet.record_event::<F>(active_blocks, || footprint.to_event(self.axis, shift));
        }
        let brick_size = (1 << shift) as f32;
        let step = if self.is_ascending { 1.0 } else { -1.0 };
        let slab = F::iota().mul_add(F::splat(step), F::splat(first_slab as f32));
        let near = slab * brick_size - self.reference_z;
        let mut bounds = self.compute_bounds(near, near + brick_size);
        for (bound, sign) in bounds.iter_mut().zip([1.0, 1.0, -1.0, -1.0]) {
            *bound = (*bound * (sign / brick_size)).floor();
        }
        let min_brick = Triple::new(bounds[0].max(F::zero()), bounds[1].max(F::zero()), slab);
        let last_brick = (side_masks.size - 1).as_vec3();
        let extent_x = bounds[2].min(F::splat(last_brick.x)) - min_brick.x;
        let extent_y = bounds[3].min(F::splat(last_brick.y)) - min_brick.y;

        // One word covers 2×2 bricks. A larger footprint is conservatively reported as occupied.
        let sides = F::Int::splat(i32::from_le_bytes([self.side_mask; 4]));
        let filter = F::Int::select(extent_x.is_positive(), sides, sides & 0x00ff_00ff)
            & F::Int::select(extent_y.is_positive(), sides, sides & 0xffff);
        let is_occupied = (side_masks.gather_2x2(min_brick) & filter).is_nonzero()
            | extent_x.max(extent_y).gt(F::splat(1.0));
        let remaining_slabs = (-slab + (self.slice_range[1] >> shift) as f32) * step;
        (is_occupied & extent_x.min(extent_y).min(remaining_slabs).ge(F::zero())).bits()
    }

    /// Returns the overlapped bricks of size 2^`shift` in `slab`, or `None` if a side exceeds [`ROW_LENGTH`].
    #[inline(always)]
    fn compute_footprint<'a>(
        &self,
        side_masks: &'a SideMasks,
        slab: i32,
        shift: i32,
    ) -> Option<Footprint<'a>> {
        let cells = self.compute_cell_bounds(slab << shift, 1 << shift);
        let bricks = cells >> shift;
        let cell_count = (cells.zw() - cells.xy() + 1).element_product();
        let min = bricks.xy().max(IVec2::ZERO);
        let size = (bricks.zw() + 1).min(side_masks.size.truncate()) - min;
        let row_side_mask =
            u64::from_le_bytes([self.side_mask; 8]).unbounded_shr(((ROW_LENGTH - size.x) * 8) as u32);
        let row_count = if row_side_mask == 0 { 0 } else { size.y };
        let footprint =
            Footprint { side_masks, min_brick: min.extend(slab), row_count, cell_count, row_side_mask };
        (size.max_element() <= ROW_LENGTH).then_some(footprint)
    }

    /// Intersects the rays with the quads of a fine `footprint` that pass frustum culling. Returns whether any did.
    #[inline(always)]
    fn intersect_bricks<F: Lanes, const ANY_HIT: bool>(
        &self,
        packet: &mut GridPacket,
        active_blocks: BlockMask,
        faces: &FaceIndex,
        footprint: &Footprint,
    ) -> bool {
        let mut has_tested_quads = false;
        for (row, mut masks) in footprint.rows() {
            while masks != 0 {
                let column = masks.trailing_zeros() / 8;
                let permuted_brick = footprint.min_brick + IVec3::new(column as i32, row, 0);
                let permuted_origin = (permuted_brick * FINE_SIZE).as_vec3();
                let brick = unpermute_axes(permuted_brick, self.axis);
                let Range { mut start, end } = faces.get_quad_range(brick);
                while start < end {
                    let overlapping =
                        self.overlaps_quads::<F>(faces.load_quads::<F>(start), permuted_origin).bits();
                    for lane in iter_set_bits(overlapping & ((1 << (end - start).min(F::LEN)) - 1)) {
                        let quad = faces.load_quads::<f32>(start + lane);
                        packet.intersect_quad::<F, ANY_HIT>(
                            active_blocks,
                            quad,
                            (brick * FINE_SIZE).as_vec3(),
                        );
                        has_tested_quads = true;
                    }
                    start += F::LEN;
                }
                masks &= !(0xff << (8 * column));
            }
        }
        has_tested_quads
    }
}
