//! Binary BVHs for single-ray traversal, nearer child first (Aila and Laine 2009).

use bytemuck::Zeroable;
use glam::{UVec3, UVec4, Vec3, Vec4};
use renderbench_bvh::{BuildNode, NodeKind, PrimitiveRef};

use crate::program::Program;
use crate::shader_struct;

/// Set in a child reference that is a leaf.
const LEAF_FLAG: u32 = 1 << 31;
/// An empty child reference, which also ends a traversal.
const INVALID_INDEX: u32 = u32::MAX;
/// A depth that SAH builds rarely exceed.
const TYPICAL_MAX_DEPTH: usize = 30;

shader_struct! {
    /// The AABBs of two children. `w` of a centre is the child reference, as 16-byte loads are the cheapest.
    struct Bvh2Node {
        left_center: UVec4,
        left_half_extent: Vec4,
        right_center: UVec4,
        right_half_extent: Vec4,
    }
}

/// A subtree of a [`GpuBvh2`], with its bounds.
#[derive(Clone, Copy)]
pub struct SubtreeRef {
    /// The child reference that `start_traversal` takes.
    pub root: u32,
    /// The number of interior nodes on its longest path.
    pub depth: u32,
    center: Vec3,
    half_extent: Vec3,
}

impl SubtreeRef {
    /// An empty subtree.
    pub const EMPTY: Self =
        Self { root: INVALID_INDEX, depth: 0, center: Vec3::ZERO, half_extent: Vec3::ZERO };

    /// Creates a leaf, for which `find_next_leaf` returns `payload`. That must be below 2³¹ - 1.
    pub fn leaf(payload: u32, center: Vec3, half_extent: Vec3) -> Self {
        Self { root: LEAF_FLAG | payload, depth: 0, center, half_extent }
    }
}

/// The nodes of any number of BVHs. Node 0 is reserved for the top-level root.
pub struct GpuBvh2(Vec<Bvh2Node>);

impl Default for GpuBvh2 {
    fn default() -> Self {
        Self(vec![Bvh2Node::zeroed()])
    }
}

impl GpuBvh2 {
    /// Appends an interior node with the given bounds, followed by the two nonempty subtrees that `add_children` adds.
    pub fn add_interior(
        &mut self,
        center: Vec3,
        half_extent: Vec3,
        add_children: impl FnOnce(&mut Self) -> [SubtreeRef; 2],
    ) -> SubtreeRef {
        let root = self.0.len();
        self.0.push(Bvh2Node::zeroed());
        let [left, right] = add_children(self);
        let pack_center = |child: SubtreeRef| bytemuck::cast::<_, UVec3>(child.center).extend(child.root);
        self.0[root] = Bvh2Node {
            left_center: pack_center(left),
            left_half_extent: left.half_extent.extend(0.0),
            right_center: pack_center(right),
            right_half_extent: right.half_extent.extend(0.0),
        };
        SubtreeRef { root: root as u32, depth: 1 + left.depth.max(right.depth), center, half_extent }
    }

    /// Appends the subtree at `node`. Calls `encode_leaf` in leaf order, for the payload of each leaf.
    pub fn flatten_bvh(
        &mut self,
        node: &BuildNode,
        encode_leaf: &mut dyn FnMut(&[PrimitiveRef]) -> u32,
    ) -> SubtreeRef {
        let (center, half_extent) = node.bounds.to_center_half_extent();
        match &node.kind {
            NodeKind::Leaf([]) => SubtreeRef::EMPTY,
            NodeKind::Leaf(primitives) => {
                SubtreeRef::leaf(encode_leaf(primitives), center.into(), half_extent.into())
            }
            NodeKind::Interior { children, .. } => {
                self.add_interior(center.into(), half_extent.into(), |bvh| {
                    children.each_ref().map(|child| bvh.flatten_bvh(child, encode_leaf))
                })
            }
        }
    }

    /// Adds the nodes and the module `bvh`, with `top_level` as `ROOT`. `max_depth` bounds the interior nodes on any
    /// path, including those of a bottom-level BVH.
    pub fn add_to(mut self, program: &mut Program, top_level: SubtreeRef, max_depth: u32) {
        let is_interior = top_level.root < LEAF_FLAG;
        if is_interior {
            self.0[0] = self.0[top_level.root as usize];
        }
        program.add_constant("ROOT", if is_interior { 0 } else { top_level.root });
        program.add_constant("LEAF_FLAG", LEAF_FLAG);
        program.add_constant("INVALID_INDEX", INVALID_INDEX);
        // The depth of an SAH build varies as objects move, and a new `STACK_DEPTH` recompiles the shader.
        let max_depth = max_depth.max((self.0.len() - 1).min(TYPICAL_MAX_DEPTH) as u32);
        // Each of the two levels pushes a sentinel.
        program.add_constant("STACK_DEPTH", max_depth + 2);
        program.add_counter("nodes_opened");
        program.add_storage_buffer("bvh_nodes", self.0);
        program.add_module("bvh", include_str!("shaders/bvh.wgsl"));
    }
}
