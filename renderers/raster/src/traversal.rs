//! Front-to-back BVH traversal for one viewport, with frustum and occlusion culling.

use renderbench_simd::{Lanes, Mask, iter_set_bits};

use crate::block::{BlockRect, BlockRectX16, SampleRect};
use crate::bvh::{ImplicitBvh, Node};
use crate::soa::{FloatX16, SOA_WIDTH, lane_offsets};
use crate::target::TileTarget;
use crate::viewport::Viewport;

/// The accelerations that parameters can disable.
#[derive(Clone, Copy)]
pub struct TraversalOptions {
    pub uses_bvh: bool,
    pub sorts_children: bool,
    pub culls_occluded: bool,
}

#[derive(Clone, Copy, Default)]
struct StackEntry {
    bounds: BlockRect,
    /// The maximum reversed depth of the AABB.
    max_depth: f32,
    /// The level of the node plus 1, or 0 for a leaf.
    height: u32,
    index: u32,
}

#[derive(Default)]
pub struct Traversal {
    stack: Vec<StackEntry>,
}

impl Traversal {
    /// Restarts at the root, or at every node of the lowest level if `options.uses_bvh` is false.
    pub fn restart(&mut self, bvh: &ImplicitBvh, options: &TraversalOptions) {
        self.stack.clear();
        let height = if options.uses_bvh { bvh.levels.len() } else { 1 };
        for index in 0..bvh.levels[height - 1].len() as u32 {
            self.stack.push(StackEntry {
                max_depth: f32::INFINITY,
                height: height as u32,
                index,
                ..StackEntry::default()
            });
        }
    }

    /// Returns the index of the next leaf that is in the frustum of `viewport` and not occluded in `target`.
    #[inline(always)]
    pub fn find_next_leaf<F: Lanes, const HAS_IDS: bool>(
        &mut self,
        bvh: &ImplicitBvh,
        viewport: &Viewport,
        target: &TileTarget<HAS_IDS>,
        options: &TraversalOptions,
    ) -> Option<usize> {
        loop {
            let StackEntry { bounds, max_depth, height, index } = self.stack.pop()?;
            if options.culls_occluded && target.is_occluded::<F>(bounds, max_depth) {
                continue;
            }
            let Some(level) = height.checked_sub(1) else { return Some(index as usize) };
            let node = ProjectedNode::new::<F>(&bvh.levels[level as usize][index as usize], viewport);
            let base = self.stack.len();
            self.stack.resize(base + node.active_mask.count_ones() as usize, StackEntry::default());
            for (unsorted_rank, lane) in iter_set_bits(node.active_mask).enumerate() {
                let child = StackEntry {
                    bounds: node.bounds.get(lane),
                    max_depth: node.max_depth.0[lane % SOA_WIDTH],
                    height: level,
                    index: index * SOA_WIDTH as u32 + lane as u32,
                };
                let rank = if options.sorts_children { node.count_farther::<F>(lane) } else { unsorted_rank };
                self.stack[base + rank] = child;
            }
        }
    }
}

/// The child AABBs of a node in screen space.
#[derive(Default)]
struct ProjectedNode {
    /// One bit for each child in the frustum.
    active_mask: u32,
    bounds: BlockRectX16,
    max_depth: FloatX16,
    /// The sort key.
    center_view_depth: FloatX16,
}

impl ProjectedNode {
    #[inline(always)]
    fn new<F: Lanes>(node: &Node, viewport: &Viewport) -> Self {
        let mut projected = Self::default();
        let abs_projection = viewport.projection.abs();
        for offset in lane_offsets::<F>() {
            let center = viewport.project_homogeneous(node.centers.get::<F>(offset));
            let half_extent = node.half_extents.get::<F>(offset).turned(&abs_projection);
            let (min, max) = (center - half_extent, center + half_extent);
            let (rect, max_depth, min_depth) = if viewport.is_orthographic {
                (SampleRect::new([min.x, min.y], [max.x, max.y], viewport.size), -min.z, -max.z)
            } else {
                // The perspective depth mapping is its own inverse.
                let (near, far) = (viewport.linearize_depth(min.z), viewport.linearize_depth(max.z));
                let (min_screen, max_screen) = ((min * near).min(min * far), (max * near).max(max * far));
                let rect = SampleRect::new(
                    [min_screen.x, min_screen.y],
                    [max_screen.x, max_screen.y],
                    viewport.size,
                );
                (rect, near.only(max.z.is_positive()), far)
            };
            let is_in_range =
                max_depth.gt(F::splat(viewport.far_depth)) & min_depth.le(F::splat(viewport.near_depth));
            projected.active_mask |= (rect.has_samples() & is_in_range).bits() << offset;
            projected.bounds.set(offset, &rect);
            projected.max_depth.set(offset, max_depth);
            projected.center_view_depth.set(offset, center.z);
        }
        projected.active_mask &= node.child_mask;
        projected
    }

    /// Counts the active children that are farther than the one in `lane`, with ties broken by lane index.
    #[inline(always)]
    fn count_farther<F: Lanes>(&self, lane: usize) -> usize {
        let depth = self.center_view_depth.broadcast::<F>(lane);
        let (mut farther, mut farther_or_equal) = (0, 0);
        for offset in lane_offsets::<F>() {
            farther |= self.center_view_depth.get::<F>(offset).gt(depth).bits() << offset;
            farther_or_equal |= self.center_view_depth.get::<F>(offset).ge(depth).bits() << offset;
        }
        ((farther | farther_or_equal & ((1 << lane) - 1)) & self.active_mask).count_ones() as usize
    }
}
