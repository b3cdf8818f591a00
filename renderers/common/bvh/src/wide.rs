//! The 16-wide BVH, collapsed from a binary one.

use glam::Vec3;
use rayon::prelude::*;
use renderbench_model::Aabb64;
use renderbench_simd::{Lanes, Mask, SimdInt, iter_set_bits};

use crate::build::{BuildNode, BuildOptions, NodeKind, PrimitiveRef};

/// The maximum child count of a node.
pub const WIDTH: usize = 16;

/// Marks a child reference as an index into [`Bvh16::leaves`] instead of [`Bvh16::nodes`].
pub const LEAF_FLAG: u32 = 1 << 31;

/// The AABBs and references of up to [`WIDTH`] children, in SoA layout.
#[derive(Clone, Debug, Default)]
#[repr(C, align(64))]
pub struct Bvh16Node {
    /// The centers of the AABBs, by axis and then by slot.
    pub center: [[f32; WIDTH]; 3],
    /// Their half extents, padded for rounding error.
    pub half_extent: [[f32; WIDTH]; 3],
    /// Child references. An empty slot holds 0, since the root is no node's child.
    pub children: [u32; WIDTH],
}

impl Bvh16Node {
    /// Returns the bit mask of the slots that hold a child.
    #[inline(always)]
    pub fn child_mask<F: Lanes>(&self) -> u32 {
        nonzero_mask::<F>(&self.children)
    }

    /// Returns the padded AABB of the child in `slot`, without further rounding.
    pub fn child_bounds(&self, slot: usize) -> Aabb64 {
        let [center, half_extent] = [&self.center, &self.half_extent]
            .map(|[x, y, z]| Vec3::new(x[slot], y[slot], z[slot]).as_dvec3());
        Aabb64::from_half_extent(half_extent).translated(center)
    }
}

/// Returns the bit mask of the nonzero elements of `values`.
#[inline(always)]
pub fn nonzero_mask<F: Lanes>(values: &[u32; WIDTH]) -> u32 {
    let mut mask = 0;
    for vector_index in 0..WIDTH / F::LEN {
        let lane_offset = vector_index * F::LEN;
        mask |= F::Int::load(&values[lane_offset..]).is_nonzero().bits() << lane_offset;
    }
    mask
}

/// A 16-wide BVH with leaves of type `L`.
#[derive(Debug, Default)]
pub struct Bvh16<L> {
    /// Interior nodes in depth-first order. The root is node 0; an empty BVH has no nodes.
    pub nodes: Vec<Bvh16Node>,
    /// Leaves in depth-first order.
    pub leaves: Vec<L>,
}

impl<L: Send> Bvh16<L> {
    /// Builds a BVH over `primitives`, and calls `create_leaf` in parallel with the primitives of each leaf.
    pub fn build(
        mut primitives: Vec<PrimitiveRef>,
        options: BuildOptions,
        create_leaf: impl Fn(&[PrimitiveRef]) -> L + Sync,
    ) -> Self {
        if primitives.is_empty() {
            return Self { nodes: Vec::new(), leaves: Vec::new() };
        }
        let root = BuildNode::build(&mut primitives, options);
        // Untouched capacity is never resident, whereas reallocation raises peak memory.
        let mut nodes = Vec::with_capacity(root.leaf_count);
        let mut leaves = Vec::with_capacity(root.leaf_count);
        collapse_to_wide(&root, &mut nodes, &mut leaves);
        nodes.shrink_to_fit();
        drop(root);
        Self { nodes, leaves: leaves.into_par_iter().map(&create_leaf).collect() }
    }

    /// Replaces each leaf by `convert(leaf)`, in parallel.
    pub fn map_leaves<M: Send>(self, convert: impl Fn(L) -> M + Sync) -> Bvh16<M> {
        Bvh16 { nodes: self.nodes, leaves: self.leaves.into_par_iter().map(&convert).collect() }
    }

    /// Returns an AABB that contains every primitive.
    pub fn bounds(&self) -> Aabb64 {
        let Some(root) = self.nodes.first() else { return Aabb64::EMPTY };
        iter_set_bits(root.child_mask::<f32>()).map(|slot| root.child_bounds(slot)).collect()
    }
}

/// Appends the wide nodes and the leaves of the binary subtree at `root`. Returns the index of its wide root.
fn collapse_to_wide<'a>(
    root: &BuildNode<'a>,
    nodes: &mut Vec<Bvh16Node>,
    leaves: &mut Vec<&'a [PrimitiveRef]>,
) -> u32 {
    let index = nodes.len();
    nodes.push(Bvh16Node::default());
    for (slot, child) in select_children(root).into_iter().enumerate() {
        nodes[index].children[slot] = match child.kind {
            NodeKind::Interior { .. } => collapse_to_wide(child, nodes, leaves),
            NodeKind::Leaf(primitives) => {
                leaves.push(primitives);
                LEAF_FLAG | (leaves.len() - 1) as u32
            }
        };
        let (center, half_extent) = child.bounds.to_center_half_extent();
        for axis in 0..3 {
            nodes[index].center[axis][slot] = center[axis];
            nodes[index].half_extent[axis][slot] = half_extent[axis];
        }
    }
    index as u32
}

/// Returns up to [`WIDTH`] subtrees that partition `root`, by repeatedly expanding the one of largest area.
fn select_children<'b, 'a>(root: &'b BuildNode<'a>) -> Vec<&'b BuildNode<'a>> {
    let mut selected = vec![root];
    while selected.len() < WIDTH {
        // A subtree that fits one wide node is expanded only if it all fits here, or it would become two sparse nodes.
        let available_slots = WIDTH - selected.len() + 1;
        let candidates = selected.iter().enumerate().filter_map(|(slot, node)| match &node.kind {
            NodeKind::Interior { children, .. }
                if node.leaf_count > WIDTH || node.leaf_count <= available_slots =>
            {
                Some((node.bounds.half_area(), slot, children))
            }
            _ => None,
        });
        let Some((_, slot, children)) = candidates.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        selected.splice(slot..=slot, children.iter());
    }
    selected
}
