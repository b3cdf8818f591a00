//! A flattened binary BVH with one primitive per leaf, and its traversal by the beams of a packet.

use glam::{DVec3, Vec3};
use renderbench_bvh::{BuildNode, BuildOptions, NodeKind, PrimitiveRef};
use renderbench_model::Aabb64;

use crate::aabb::{CenteredAabb, UNBOUNDED_EXTENT};
use crate::beams::BeamMask;

/// The capacity of the traversal stack, which must exceed the depth of the BVH.
const STACK_SIZE: usize = 40;

/// Nodes in depth-first order: an interior node is followed by its first child.
pub struct Bvh(Vec<Node>);

struct Node {
    aabb: CenteredAabb,
    payload: Payload,
}

enum Payload {
    Leaf { id: u32 },
    Interior { axis: u8, second_child: u32 },
}

/// A traversal that yields one leaf at a time, so that `t_max` can decrease between leaves.
pub struct BvhTraversal<'a> {
    nodes: &'a [Node],
    direction: Vec3,
    /// Node indices, each with the beams that intersect its parent.
    stack: [(u32, BeamMask); STACK_SIZE],
    stack_length: usize,
}

/// Builds a BVH over pairs of an id and an AABB, omitting empty AABBs, and returns `flatten` of its root, if any.
pub fn build_bvh<T>(
    items: impl Iterator<Item = (usize, Aabb64)>,
    flatten: impl FnOnce(&BuildNode) -> T,
) -> Option<T> {
    let unbounded = Aabb64::from_half_extent(DVec3::splat(UNBOUNDED_EXTENT.into()));
    let mut primitives: Vec<_> = items
        .filter(|(_, bounds)| !bounds.is_empty())
        .map(|(id, bounds)| PrimitiveRef::new(id, if bounds.is_finite() { bounds } else { unbounded }))
        .collect();
    if primitives.is_empty() {
        return None;
    }
    // The stack also covers the partition at the root, the median splits and the leaf.
    let max_sah_depth = STACK_SIZE as u32 - 2 - primitives.len().next_power_of_two().ilog2();
    let options = BuildOptions { leaf_size: 1, max_sah_depth };
    let is_bounded = |primitive: &PrimitiveRef| primitive.min.max_element() > -UNBOUNDED_EXTENT / 2.0;
    Some(flatten(&BuildNode::build_partitioned(&mut primitives, options, is_bounded)))
}

impl Bvh {
    /// See [`build_bvh`].
    pub fn new(items: impl Iterator<Item = (usize, Aabb64)>) -> Self {
        let mut bvh = Self(Vec::new());
        build_bvh(items, |root| {
            bvh.0.reserve(2 * root.leaf_count);
            bvh.append_subtree(root);
        });
        bvh
    }

    fn append_subtree(&mut self, node: &BuildNode) {
        let aabb = CenteredAabb::from_bounds(node.bounds.into());
        match node.kind {
            NodeKind::Leaf(primitives) => {
                self.0.push(Node { aabb, payload: Payload::Leaf { id: primitives[0].id } })
            }
            NodeKind::Interior { axis, ref children } => {
                // A binary tree with n leaves has 2n - 1 nodes.
                let second_child = (self.0.len() + 2 * children[0].leaf_count) as u32;
                self.0.push(Node { aabb, payload: Payload::Interior { axis, second_child } });
                children.iter().for_each(|child| self.append_subtree(child));
            }
        }
    }

    /// Starts a traversal by `beams` that orders children along `direction`.
    #[inline]
    pub fn start_traversal(&self, direction: Vec3, beams: BeamMask) -> BvhTraversal<'_> {
        BvhTraversal {
            nodes: &self.0,
            direction,
            stack: [(0, beams); STACK_SIZE],
            stack_length: self.0.len().min(1),
        }
    }
}

impl BvhTraversal<'_> {
    /// Returns the id of the next leaf, approximately front to back, and the beams that intersect it. `intersect`
    /// is an `#[inline(always)]` closure that returns the subset of some beams that intersects an AABB.
    #[inline(always)]
    pub fn find_next_leaf(
        &mut self,
        intersect: impl Fn(CenteredAabb, BeamMask) -> BeamMask,
    ) -> Option<(usize, BeamMask)> {
        while self.stack_length > 0 {
            self.stack_length -= 1;
            let (index, parent_beams) = self.stack[self.stack_length];
            let node = &self.nodes[index as usize];
            match (intersect(node.aabb, parent_beams), &node.payload) {
                (0, _) => {}
                (beams, &Payload::Leaf { id }) => return Some((id as usize, beams)),
                (beams, &Payload::Interior { axis, second_child }) => {
                    let is_positive = self.direction[usize::from(axis)] >= 0.0;
                    let far_then_near =
                        if is_positive { [second_child, index + 1] } else { [index + 1, second_child] };
                    self.stack[self.stack_length..][..2]
                        .copy_from_slice(&far_then_near.map(|child| (child, beams)));
                    self.stack_length += 2;
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn traverse_all(bvh: &Bvh, direction: Vec3) -> Vec<usize> {
        let mut traversal = bvh.start_traversal(direction, 1);
        std::iter::from_fn(|| traversal.find_next_leaf(|_, beams| beams)).map(|(id, _)| id).collect()
    }

    #[test]
    fn traversal_is_front_to_back() {
        let aabbs = (0..100)
            .map(|id| (id, Aabb64::from_half_extent(DVec3::ONE).translated(DVec3::Z * 3.0 * id as f64)));
        let bvh = Bvh::new(aabbs);
        assert!(traverse_all(&bvh, Vec3::Z).into_iter().eq(0..100));
        assert!(traverse_all(&bvh, Vec3::NEG_Z).into_iter().eq((0..100).rev()));
    }

    #[test]
    fn skewed_and_unbounded_input_fits_the_stack() {
        // Nested cubes of exponentially growing size maximize the depth of an SAH build.
        let nested =
            (0..120).map(|exponent| Aabb64 { min: DVec3::ZERO, max: DVec3::splat(2f64.powi(exponent - 60)) });
        let bvh = Bvh::new(nested.chain([Aabb64::UNBOUNDED, Aabb64::UNBOUNDED, Aabb64::EMPTY]).enumerate());
        for direction in [Vec3::ONE, Vec3::NEG_ONE] {
            let mut ids = traverse_all(&bvh, direction);
            ids.sort_unstable();
            assert!(ids.into_iter().eq(0..122));
        }
    }
}
