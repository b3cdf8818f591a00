//! An implicit 16-wide BVH: child `i` of one level bounds node `i` of the level below, so it stores no pointers.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use renderbench_bvh::Aabb;

use crate::soa::{SOA_WIDTH, Vec3X16};

/// The padding of an AABB relative to its largest coordinate. It covers the rounding error of projecting the AABB.
const RELATIVE_PADDING: f32 = 1e-6;
/// The number of elements above which sorting is parallel.
const PARALLEL_THRESHOLD: usize = 4096;
/// The maximum number of centroids that are sampled to choose a split axis.
const AXIS_SAMPLE_COUNT: usize = 256;

/// The AABBs of up to 16 children.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub centers: Vec3X16,
    pub half_extents: Vec3X16,
    /// One bit for each child that exists.
    pub child_mask: u32,
}

#[derive(Debug)]
pub struct ImplicitBvh {
    /// The children of the first level are the leaves. The last level holds only the root, or is empty.
    pub levels: Vec<Vec<Node>>,
    pub bounds: Aabb,
}

impl ImplicitBvh {
    /// Builds the BVH bottom-up from the AABBs of leaves in the order of [`sort_spatially`].
    pub fn new(mut aabbs: Vec<Aabb>) -> Self {
        let mut levels = Vec::new();
        while levels.is_empty() || aabbs.len() > 1 {
            levels.push(aabbs.chunks(SOA_WIDTH).map(Node::new).collect());
            aabbs = aabbs.chunks(SOA_WIDTH).map(|children| children.iter().copied().collect()).collect();
        }
        Self { levels, bounds: aabbs.pop().unwrap_or(Aabb { min: Vec3A::ZERO, max: Vec3A::ZERO }) }
    }
}

impl Node {
    fn new(children: &[Aabb]) -> Self {
        let mut node = Self { child_mask: (1 << children.len()) - 1, ..Self::default() };
        for (lane, &child) in children.iter().enumerate() {
            let (center, half_extent) = to_padded_center_half_extent(child);
            for axis in 0..3 {
                node.centers.0[axis].0[lane] = center[axis];
                node.half_extents.0[axis].0[lane] = half_extent[axis];
            }
        }
        node
    }
}

/// Returns the AABB of `points`.
pub fn bound_points(points: impl IntoIterator<Item = Vec3>) -> Aabb {
    points.into_iter().map(|point| Aabb { min: point.into(), max: point.into() }).collect()
}

/// Returns the center of `aabb`, and its half extent with [`RELATIVE_PADDING`].
pub fn to_padded_center_half_extent(Aabb { min, max }: Aabb) -> (Vec3, Vec3) {
    let padding = min.abs().max(max.abs()).max_element() * RELATIVE_PADDING;
    (((min + max) / 2.0).into(), ((max - min) / 2.0 + padding).into())
}

struct PrimitiveRef {
    centroid: Vec3,
    index: u32,
}

/// Returns a permutation of `0..count` in which each aligned run of 16ⁿ elements is spatially compact.
pub fn sort_spatially(count: usize, get_centroid: impl Fn(usize) -> Vec3 + Sync) -> Vec<u32> {
    let mut primitives: Vec<_> = (0..count)
        .into_par_iter()
        .with_min_len(PARALLEL_THRESHOLD)
        .map(|index| PrimitiveRef { centroid: get_centroid(index), index: index as u32 })
        .collect();
    split_at_median(&mut primitives);
    primitives.into_iter().map(|primitive| primitive.index).collect()
}

/// Partitions recursively along the longest axis, at the subtree boundary that is closest to the median.
fn split_at_median(primitives: &mut [PrimitiveRef]) {
    let count = primitives.len();
    if count <= SOA_WIDTH {
        return;
    }
    let subtree_size = SOA_WIDTH.pow((count - 1).ilog(SOA_WIDTH));
    let split_index = count.div_ceil(subtree_size) / 2 * subtree_size;
    let samples = primitives.iter().step_by(count.div_ceil(AXIS_SAMPLE_COUNT));
    let Aabb { min, max } = bound_points(samples.map(|primitive| primitive.centroid));
    match (max - min).max_position() {
        0 => primitives.select_nth_unstable_by(split_index, |a, b| a.centroid.x.total_cmp(&b.centroid.x)),
        1 => primitives.select_nth_unstable_by(split_index, |a, b| a.centroid.y.total_cmp(&b.centroid.y)),
        _ => primitives.select_nth_unstable_by(split_index, |a, b| a.centroid.z.total_cmp(&b.centroid.z)),
    };
    let (left, right) = primitives.split_at_mut(split_index);
    if left.len() > PARALLEL_THRESHOLD {
        rayon::join(|| split_at_median(left), || split_at_median(right));
    } else {
        split_at_median(left);
        split_at_median(right);
    }
}
