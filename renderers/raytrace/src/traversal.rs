//! Stack-based traversal of a 16-wide BVH, generic over the kind of ray packet.

use renderbench_bvh::{Bvh16, Bvh16Node, LEAF_FLAG, WIDTH};
use renderbench_render::debug::EventRecorder;
use renderbench_render::rays::{RayPacket, vectors};
use renderbench_simd::{Lanes, SimdInt, iter_set_bits, prefetch};

use crate::csg::{CsgEvaluator, CsgInstance};
use crate::hit::HitBuffer;
use crate::instance::MeshInstance;
use crate::query::{Query, QueryContext};
use crate::soa::{F32x16, mask_greater_than};
use crate::sphere::SphereLeaf;
use crate::triangle::TriangleLeaf;

/// One bit for each of a packet's 16 elements: 4×4 ray blocks if it is coherent, and otherwise single rays.
pub type ActiveMask = u32;

/// Rays that traverse a BVH together. The leaf methods update `context.hits` for the `active` elements.
pub trait TraversalPacket {
    /// Transforms the rays to the object space of `instance`, or to world space for `None`.
    fn set_instance<F: Lanes>(&mut self, instance: Option<&MeshInstance>, rays: &RayPacket);

    /// Returns the elements that have not terminated and whose current hits are beyond `depth`.
    fn get_active_mask<F: Lanes, Q: Query>(&self, depth: f32, hits: &HitBuffer) -> ActiveMask;

    /// Tests the AABBs of the children of `node`, and pushes those that an `active` element may intersect.
    fn intersect_node<F: Lanes, Q: Query, L>(
        &self,
        node: &Bvh16Node,
        active: ActiveMask,
        hits: &HitBuffer,
        writer: StackWriter<L>,
    );

    /// Requires that the rays are in the object space of `instance`.
    fn intersect_triangles<F: Lanes, Q: Query>(
        &mut self,
        leaf: &TriangleLeaf,
        instance: &MeshInstance,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
    );

    fn intersect_spheres<F: Lanes, Q: Query>(
        &mut self,
        leaf: &SphereLeaf,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
    );

    fn intersect_csg<F: Lanes, Q: Query>(
        &mut self,
        instance: &CsgInstance,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
        evaluator: &mut CsgEvaluator,
    );

    /// Returns whether the ray `ray_index` of the tile belongs to an `active` element.
    fn contains_ray(&self, active: ActiveMask, ray_index: usize) -> bool;
}

#[derive(Clone, Copy)]
pub struct TraversalOptions {
    /// If `false`, every leaf is visited and no AABB is tested.
    pub use_hierarchy: bool,
    /// Whether closest-hit queries visit children front to back.
    pub sort_children: bool,
}

/// The traversal of one BVH. A BLAS traversal may run between two steps of a TLAS traversal, on the same stack.
pub struct Traversal<'a, L> {
    bvh: &'a Bvh16<L>,
    options: TraversalOptions,
    /// This traversal owns the stack entries `stack_base..stack_top`.
    stack_base: usize,
    stack_top: usize,
}

impl<'a, L> Traversal<'a, L> {
    /// Pushes the root of `bvh` at `stack_base`, which is 0 or the `stack_top` of the enclosing traversal.
    #[inline(always)]
    pub fn new(
        bvh: &'a Bvh16<L>,
        options: TraversalOptions,
        active: ActiveMask,
        stack_base: usize,
        stack: &mut TraversalStack,
    ) -> Self {
        let children =
            if options.use_hierarchy { 0..1 } else { LEAF_FLAG..LEAF_FLAG + bvh.leaves.len() as u32 };
        let stack_top = stack_base + children.len();
        for (entry, child) in stack.reserve_entries(stack_base, children.len()).iter_mut().zip(children) {
            *entry = StackEntry { child, active, depth: f32::NEG_INFINITY };
        }
        Self { bvh, options, stack_base, stack_top }
    }

    #[inline(always)]
    pub fn stack_top(&self) -> usize {
        self.stack_top
    }

    /// Returns the next leaf, and the elements of `packet` that may intersect it.
    #[inline(always)]
    pub fn find_next_leaf<F: Lanes, Q: Query>(
        &mut self,
        packet: &impl TraversalPacket,
        hits: &HitBuffer,
        stack: &mut TraversalStack,
    ) -> Option<(&'a L, ActiveMask)> {
        while self.stack_top > self.stack_base {
            self.stack_top -= 1;
            let StackEntry { child, active, depth } = stack.entries[self.stack_top];
            let active = active & packet.get_active_mask::<F, Q>(depth, hits);
            if active == 0 {
                continue;
            }
            let visit = Visit { root_address: self.bvh.nodes.as_ptr().addr(), child };
            stack.recorder.record::<F>(|ray_index| packet.contains_ray(active, ray_index).then_some(visit));
            if child & LEAF_FLAG != 0 {
                stack.leaf_visits += 1;
                return Some((&self.bvh.leaves[(child & !LEAF_FLAG) as usize], active));
            }
            stack.node_visits += 1;
            let node = &self.bvh.nodes[child as usize];
            let entries = stack.reserve_entries(self.stack_top, WIDTH);
            // For any-hit queries, sorting costs more than it saves.
            let is_sorted = !Q::IS_ANY_HIT && self.options.sort_children;
            let writer = StackWriter { bvh: self.bvh, node, entries, top: &mut self.stack_top, is_sorted };
            packet.intersect_node::<F, Q, L>(node, active, hits, writer);
        }
        None
    }
}

/// The traversal stack of a thread, with its statistics.
#[derive(Default)]
pub struct TraversalStack {
    entries: Vec<StackEntry>,
    pub node_visits: u64,
    pub leaf_visits: u64,
    pub recorder: EventRecorder<Visit>,
}

impl TraversalStack {
    #[inline(always)]
    fn reserve_entries(&mut self, start: usize, count: usize) -> &mut [StackEntry] {
        if self.entries.len() < start + count {
            self.entries.resize(start + count, StackEntry::default());
        }
        &mut self.entries[start..][..count]
    }
}

#[derive(Clone, Copy, Default)]
struct StackEntry {
    /// A node index, or a leaf index with `LEAF_FLAG`.
    child: u32,
    active: ActiveMask,
    /// A lower bound on where the `active` elements enter the child: `t`, or z in frustum space.
    depth: f32,
}

/// A node or leaf visit, recorded for debugging.
pub struct Visit {
    /// Identifies the BVH.
    pub root_address: usize,
    pub child: u32,
}

/// Pushes the children of one node onto the stack.
pub struct StackWriter<'a, L> {
    bvh: &'a Bvh16<L>,
    node: &'a Bvh16Node,
    entries: &'a mut [StackEntry],
    top: &'a mut usize,
    is_sorted: bool,
}

impl<L> StackWriter<'_, L> {
    /// Pushes and prefetches each child in `slot_mask`. `get_active(slot)` must be an `#[inline(always)]` closure.
    #[inline(always)]
    pub fn push_children<F: Lanes>(
        self,
        slot_mask: u32,
        depths: &F32x16,
        get_active: impl Fn(usize) -> ActiveMask,
    ) {
        // A branchless rank sort: a child's index is the number of children with a greater key. The slot in the low
        // bits of a key breaks ties.
        let mut keys = [0.0; WIDTH];
        if self.is_sorted {
            for offset in vectors::<F>(0..WIDTH) {
                let depth = F::load(&depths[offset..]).max(F::splat(1e-30)).min(F::splat(1e30));
                let key = depth.bits() & -(WIDTH as i32) | (F::Int::iota() + offset as i32);
                key.float_from_bits().store(&mut keys[offset..]);
            }
        }
        let mut count = 0;
        for slot in iter_set_bits(slot_mask).map(|slot| slot % WIDTH) {
            let child = self.node.children[slot];
            let active = get_active(slot);
            let index = if self.is_sorted {
                (slot_mask & mask_greater_than::<F>(&keys, keys[slot])).count_ones() as usize
            } else {
                count
            };
            self.entries[index % WIDTH] = StackEntry { child, active, depth: depths[slot] };
            count += usize::from(self.is_sorted | (active != 0));
            if child & LEAF_FLAG == 0 {
                prefetch(&self.bvh.nodes[child as usize]);
            } else {
                prefetch(&self.bvh.leaves[(child & !LEAF_FLAG) as usize]);
            }
        }
        *self.top += count;
    }
}
