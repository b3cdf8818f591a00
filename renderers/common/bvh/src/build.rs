//! The top-down binned-SAH builder.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use renderbench_model::Aabb64;

use crate::aabb::Aabb;

/// Bins per axis.
const BIN_COUNT: usize = 16;
/// Primitives per task of a parallel reduction.
const CHUNK_SIZE: usize = 1 << 13;
/// Two subtrees build in parallel if each has at least this many primitives.
const MIN_PARALLEL_SUBTREE_SIZE: usize = 1 << 10;
/// Leaf packing applies to subtrees of at most this many leaves, where one leaf fewer is significant.
const MAX_PACKING_LEAF_COUNT: usize = 32;
/// The SAH cost ratio that is accepted in order to save a leaf.
const LEAF_PACKING_COST_RATIO: f32 = 1.05;

/// A primitive's bounds and id, packed in 28 bytes because the builder reorders them at every level.
#[derive(Clone, Copy, Debug)]
pub struct PrimitiveRef {
    /// The minimum corner of its AABB.
    pub min: Vec3,
    /// The caller's index of the primitive.
    pub id: u32,
    /// The maximum corner of its AABB.
    pub max: Vec3,
}

impl PrimitiveRef {
    /// Rounds `bounds` to the nearest `f32`; the padding of a node covers that error.
    #[inline]
    pub fn new(id: usize, bounds: Aabb64) -> Self {
        Self { min: bounds.min.as_vec3(), id: id as u32, max: bounds.max.as_vec3() }
    }

    /// Returns its AABB.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.min.into(), max: self.max.into() }
    }

    /// Returns `min + max`, which sorts like the centroid and saves a multiplication.
    #[inline]
    fn doubled_centroid(&self) -> Vec3A {
        Vec3A::from(self.min) + Vec3A::from(self.max)
    }
}

/// The limits of a build.
#[derive(Clone, Copy, Debug)]
pub struct BuildOptions {
    /// The maximum primitive count of a leaf, a power of two.
    pub leaf_size: usize,
    /// Nodes at this depth and below split at the median, so the depth of a BVH over `n` primitives is at most
    /// `max_sah_depth + ⌈log₂ n⌉`, and no input makes the build quadratic.
    pub max_sah_depth: u32,
}

impl BuildOptions {
    /// Selects SAH splits if `use_sah`, and otherwise median splits at every depth.
    pub const fn new(leaf_size: usize, use_sah: bool) -> Self {
        Self { leaf_size, max_sah_depth: if use_sah { 48 } else { 0 } }
    }
}

/// A node of a binary BVH. Its leaves, in depth-first order, partition the slice that it was built from.
pub struct BuildNode<'a> {
    /// The union of the AABBs of the subtree's primitives.
    pub bounds: Aabb,
    /// The number of leaves in the subtree.
    pub leaf_count: usize,
    /// Its primitives or children.
    pub kind: NodeKind<'a>,
}

/// The contents of a [`BuildNode`].
pub enum NodeKind<'a> {
    /// At most `leaf_size` primitives. Only the root of an empty BVH has none.
    Leaf(&'a [PrimitiveRef]),
    /// Two subtrees.
    Interior {
        /// The split axis, for front-to-back traversal.
        axis: u8,
        /// The first child has the lower centroids on `axis`.
        children: Box<[BuildNode<'a>; 2]>,
    },
}

impl<'a> BuildNode<'a> {
    /// Builds a BVH, and reorders `primitives` into leaf order.
    pub fn build(primitives: &'a mut [PrimitiveRef], options: BuildOptions) -> Self {
        let leaf_size = options.leaf_size;
        assert!(leaf_size.is_power_of_two(), "leaf_size {leaf_size} is not a power of two");
        Self::build_subtree(primitives, leaf_size, options.max_sah_depth)
    }

    /// Like [`build`](Self::build), below a root that separates the primitives that satisfy `is_in_first_child`
    /// from the others, if there are both. That root is not a spatial split, and its `axis` is 0.
    ///
    /// Binning by centroid cannot isolate very large or unbounded primitives, which inflate all their ancestors.
    pub fn build_partitioned(
        primitives: &'a mut [PrimitiveRef],
        options: BuildOptions,
        is_in_first_child: impl Fn(&PrimitiveRef) -> bool,
    ) -> Self {
        let mut first_count = 0;
        for index in 0..primitives.len() {
            if is_in_first_child(&primitives[index]) {
                primitives.swap(first_count, index);
                first_count += 1;
            }
        }
        if first_count == 0 || first_count == primitives.len() {
            return Self::build(primitives, options);
        }
        let (first, second) = primitives.split_at_mut(first_count);
        Self::new_interior(0, Self::build(first, options), Self::build(second, options))
    }

    fn build_subtree(primitives: &'a mut [PrimitiveRef], leaf_size: usize, remaining_sah_depth: u32) -> Self {
        if primitives.len() <= leaf_size {
            return Self {
                bounds: Bin::new(primitives).bounds,
                leaf_count: 1,
                kind: NodeKind::Leaf(primitives),
            };
        }
        let split = (remaining_sah_depth > 0).then(|| split_by_sah(primitives, leaf_size)).flatten();
        let split = split.unwrap_or_else(|| split_at_median(primitives, leaf_size));
        let (left, right) = primitives.split_at_mut(split.left_count);
        let build_child =
            |primitives| Self::build_subtree(primitives, leaf_size, remaining_sah_depth.saturating_sub(1));
        let (left, right) = if left.len().min(right.len()) < MIN_PARALLEL_SUBTREE_SIZE {
            (build_child(left), build_child(right))
        } else {
            rayon::join(|| build_child(left), || build_child(right))
        };
        Self::new_interior(split.axis, left, right)
    }

    #[inline]
    fn new_interior(axis: usize, left: Self, right: Self) -> Self {
        Self {
            bounds: left.bounds.union(right.bounds),
            leaf_count: left.leaf_count + right.leaf_count,
            kind: NodeKind::Interior { axis: axis as u8, children: Box::new([left, right]) },
        }
    }
}

/// A partition of a slice: its first `left_count` primitives have the lower centroids on `axis`.
struct Split {
    axis: usize,
    left_count: usize,
}

/// The bounds and count of a set of primitives.
#[derive(Clone, Copy)]
struct Bin {
    bounds: Aabb,
    count: usize,
}

impl Bin {
    const EMPTY: Self = Self { bounds: Aabb::EMPTY, count: 0 };

    fn new(primitives: &[PrimitiveRef]) -> Self {
        Self { bounds: primitives.iter().map(PrimitiveRef::bounds).collect(), count: primitives.len() }
    }

    fn merge(self, other: Self) -> Self {
        Self { bounds: self.bounds.union(other.bounds), count: self.count + other.count }
    }

    /// A SIMD leaf costs the same however full it is, so `count` is rounded up to a multiple of `leaf_size`.
    fn compute_sah_cost(self, leaf_size: usize) -> f32 {
        self.bounds.half_area() * ((self.count + leaf_size - 1) & !(leaf_size - 1)) as f32
    }
}

/// Partitions `primitives` at the bin boundary of least SAH cost. Returns `None` if no boundary separates them.
fn split_by_sah(primitives: &mut [PrimitiveRef], leaf_size: usize) -> Option<Split> {
    let centroids = map_reduce(primitives, compute_centroid_bounds, Aabb::union);
    let scale = (BIN_COUNT as f32 - 0.01) / (centroids.max - centroids.min).max(Vec3A::splat(1e-30));
    let to_bin_space = |primitive: &PrimitiveRef| (primitive.doubled_centroid() - centroids.min) * scale;
    let fill_bins = |primitives: &[PrimitiveRef]| {
        let mut bins = [[Bin::EMPTY; BIN_COUNT]; 3];
        for primitive in primitives {
            // Adding 1.5 × 2²³ rounds to an integer, which is left in the low bits of the mantissa.
            let indices = (to_bin_space(primitive) - 0.499 + 12_582_912.0).to_array();
            for (axis_bins, index) in bins.iter_mut().zip(indices) {
                let bin = &mut axis_bins[index.to_bits() as usize % BIN_COUNT];
                *bin = bin.merge(Bin { bounds: primitive.bounds(), count: 1 });
            }
        }
        bins
    };
    let bins = map_reduce(primitives, fill_bins, |a, b| {
        std::array::from_fn(|axis| std::array::from_fn(|index| a[axis][index].merge(b[axis][index])))
    });
    let (axis, plane) = find_best_plane(&bins, leaf_size)?;
    let mut left_count = 0;
    for index in 0..primitives.len() {
        // Branchless partition: an unconditional swap costs less than a mispredicted branch.
        let is_left = to_bin_space(&primitives[index])[axis] < plane as f32 - 0.001;
        primitives.swap(left_count, index);
        left_count += usize::from(is_left);
    }
    (0 < left_count && left_count < primitives.len())
        .then(|| Split { axis, left_count: pack_leaves(primitives, axis, left_count, leaf_size) })
}

/// Returns the axis of the plane of least SAH cost, and the number of bins to its left.
fn find_best_plane(bins: &[[Bin; BIN_COUNT]; 3], leaf_size: usize) -> Option<(usize, usize)> {
    let mut best_plane = None;
    let mut best_cost = f32::INFINITY;
    for (axis, axis_bins) in bins.iter().enumerate() {
        let mut right = Bin::EMPTY;
        let mut right_costs = [0.0; BIN_COUNT];
        for plane in (1..BIN_COUNT).rev() {
            right = right.merge(axis_bins[plane]);
            right_costs[plane] = right.compute_sah_cost(leaf_size);
        }
        let mut left = Bin::EMPTY;
        for plane in 1..BIN_COUNT {
            left = left.merge(axis_bins[plane - 1]);
            // The cost of an empty side is NaN, so such a plane is never selected.
            let cost = left.compute_sah_cost(leaf_size) + right_costs[plane];
            if cost < best_cost {
                (best_plane, best_cost) = (Some((axis, plane)), cost);
            }
        }
    }
    best_plane
}

/// Moves a split off its bin boundary so that one side has only full leaves, if that saves a leaf within
/// [`LEAF_PACKING_COST_RATIO`]. Returns the resulting `left_count`.
fn pack_leaves(primitives: &mut [PrimitiveRef], axis: usize, left_count: usize, leaf_size: usize) -> usize {
    let count = primitives.len();
    let right_count = count - left_count;
    let min_leaf_count = count.div_ceil(leaf_size);
    if min_leaf_count > MAX_PACKING_LEAF_COUNT
        || left_count.div_ceil(leaf_size) + right_count.div_ceil(leaf_size) == min_leaf_count
    {
        return left_count;
    }
    let compute_cost = |primitives: &[PrimitiveRef], left_count| {
        let (left, right) = primitives.split_at(left_count);
        Bin::new(left).compute_sah_cost(leaf_size) + Bin::new(right).compute_sah_cost(leaf_size)
    };
    let max_cost = LEAF_PACKING_COST_RATIO * compute_cost(primitives, left_count);
    let (left_excess, right_excess) = (left_count % leaf_size, right_count % leaf_size);
    let packed_count =
        if left_excess < right_excess { left_count - left_excess } else { left_count + right_excess };
    if packed_count == 0 || packed_count == count {
        return left_count;
    }
    // Only the side that loses primitives is reordered, so the original split stays valid.
    let side = if packed_count < left_count { 0..left_count } else { left_count..count };
    select_lowest(&mut primitives[side.clone()], axis, packed_count - side.start);
    if compute_cost(primitives, packed_count) <= max_cost { packed_count } else { left_count }
}

/// Partitions `primitives` at the object median of the longest centroid axis, rounded up to full leaves.
fn split_at_median(primitives: &mut [PrimitiveRef], leaf_size: usize) -> Split {
    let centroids = compute_centroid_bounds(primitives);
    let axis = (centroids.max - centroids.min).max_position();
    let left_count = (primitives.len() / 2).next_multiple_of(leaf_size);
    select_lowest(primitives, axis, left_count);
    Split { axis, left_count }
}

/// Moves the `count` primitives with the lowest centroids on `axis` to the front.
fn select_lowest(primitives: &mut [PrimitiveRef], axis: usize, count: usize) {
    primitives.select_nth_unstable_by(count, |a, b| {
        a.doubled_centroid()[axis].total_cmp(&b.doubled_centroid()[axis])
    });
}

fn compute_centroid_bounds(primitives: &[PrimitiveRef]) -> Aabb {
    primitives
        .iter()
        .map(PrimitiveRef::doubled_centroid)
        .map(|point| Aabb { min: point, max: point })
        .collect()
}

/// Applies `map` to `primitives`: to all at once, or to parallel chunks whose results `reduce` merges.
fn map_reduce<T: Send>(
    primitives: &[PrimitiveRef],
    map: impl Fn(&[PrimitiveRef]) -> T + Sync,
    reduce: fn(T, T) -> T,
) -> T {
    if primitives.len() < 8 * CHUNK_SIZE {
        return map(primitives);
    }
    primitives.par_chunks(CHUNK_SIZE).map(&map).reduce_with(reduce).expect("primitives is not empty")
}
