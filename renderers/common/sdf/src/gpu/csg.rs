//! CSG trees as linear node lists, each with a pruning grid.
//!
//! Each thread traces one ray, so per-packet pruning does not apply. A kernel instead precomputes the pruned child list
//! of each grid cell ("Lipschitz Pruning", Barbier et al., 2025). The result does not depend on the view.

use bytemuck::Zeroable;
use glam::{UVec3, Vec3};
use renderbench_geometry::field::{self, CsgField, FAR, Group, Leaf};
use renderbench_gpu::{PrimitiveFunctions, Program, Transform, shader_struct};

use crate::aabb::CenteredAabb;

/// The opcodes that delimit the children of a nested group.
const BEGIN_GROUP: u32 = u32::MAX;
const END_GROUP: u32 = u32::MAX - 1;
/// Flags the last entry of a child list.
const LAST_CHILD: u32 = 1 << 31;
/// A solid with fewer children gets no pruning grid.
const MIN_PRUNED_CHILDREN: usize = 3;
const TARGET_CELLS_PER_CHILD: usize = 1 << 16;
/// Limits the total cell count, so that pruning does not cost more than it saves on a small image.
const MAX_CELLS_PER_PIXEL: usize = 2;
const MAX_CELLS: usize = 1 << 22;
/// The capacity of the child lists, per cell. A cell whose list does not fit evaluates all children.
const LIST_ENTRIES_PER_CELL: usize = 4;

shader_struct! {
    struct CsgNode {
        to_local: Transform,
        dimensions: Vec3,
        /// A primitive's function id, `BEGIN_GROUP` or `END_GROUP`.
        opcode: u32,
        /// The node's value is `distance * factor + offset`.
        factor: f32,
        offset: f32,
        /// The blend width of the parent group.
        blend: f32,
        slot: u32,
    }

    struct CsgRoot {
        grid_min: Vec3,
        /// Cells per unit length; 0 without a pruning grid.
        inverse_cell_size: f32,
        grid_size: UVec3,
        first_cell: u32,
        /// The range of its unpruned child list.
        first_child: u32,
        child_count: u32,
        blend: f32,
        sign: f32,
        /// Whether the surface extends beyond the grid.
        is_unbounded: u32,
        /// 1 plus the material slot that all its primitives have, or 0 if they differ.
        uniform_slot: u32,
    }
}

/// The CSG trees of a scene.
#[derive(Default)]
pub struct CsgTable {
    nodes: Vec<CsgNode>,
    /// The first node of each child of each root.
    children: Vec<u32>,
    /// Each root, with the half extent of its pruning grid. [`Self::add_to`] sets the grid resolutions.
    roots: Vec<(CsgRoot, Vec3)>,
    max_depth: usize,
    /// The primitive kinds in the trees, and those of unmodified primitives.
    pub primitive_functions: PrimitiveFunctions,
}

impl CsgTable {
    /// Adds `field`, with a pruning grid over `aabb`, and returns its index.
    pub fn insert(&mut self, field: &CsgField, aabb: CenteredAabb, is_unbounded: bool) -> u32 {
        let Group { children, blend, sign, .. } = field.root();
        let root = CsgRoot {
            grid_min: aabb.center - aabb.half_extent,
            first_child: self.children.len() as u32,
            child_count: children.len() as u32,
            blend: *blend,
            sign: *sign,
            is_unbounded: is_unbounded.into(),
            uniform_slot: field.uniform_slot().map_or(0, |slot| slot + 1),
            ..CsgRoot::zeroed()
        };
        for child in children {
            self.children.push(self.nodes.len() as u32);
            self.append_subtree(child, *blend, 0);
        }
        *self.children.last_mut().expect("a CSG root has a child") |= LAST_CHILD;
        self.roots.push((root, aabb.half_extent));
        self.roots.len() as u32 - 1
    }

    fn append_subtree(&mut self, node: &field::Node, blend: f32, depth: usize) {
        self.max_depth = self.max_depth.max(depth);
        match node {
            &field::Node::Leaf(Leaf { primitive, to_local, factor, offset, slot }) => {
                let (opcode, dimensions) = self.primitive_functions.register(primitive);
                self.nodes.push(CsgNode {
                    to_local: to_local.into(),
                    dimensions,
                    opcode,
                    factor,
                    offset,
                    blend,
                    slot,
                });
            }
            field::Node::Group(group) => {
                self.nodes.push(CsgNode { opcode: BEGIN_GROUP, ..CsgNode::zeroed() });
                group.children.iter().for_each(|child| self.append_subtree(child, group.blend, depth + 1));
                self.nodes.push(CsgNode {
                    opcode: END_GROUP,
                    factor: group.sign,
                    blend,
                    ..CsgNode::zeroed()
                });
            }
        }
    }

    /// Adds the module `csg` and its buffers. With `needs_estimates`, cells far from the surface also keep child lists,
    /// for the effects that need accurate distances.
    pub fn add_to(self, program: &mut Program, use_pruning: bool, needs_estimates: bool) {
        let cell_budget = (MAX_CELLS_PER_PIXEL * program.size.pixel_count()).min(MAX_CELLS);
        let get_target_cells = |root: &CsgRoot| match root.child_count as usize {
            count if use_pruning && count >= MIN_PRUNED_CHILDREN => {
                (count * TARGET_CELLS_PER_CHILD).min(cell_budget)
            }
            _ => 0,
        };
        let total_target: usize = self.roots.iter().map(|(root, _)| get_target_cells(root)).sum();
        let budget_fraction = (cell_budget as f32 / total_target as f32).min(1.0);
        let mut cell_count = 0;
        let roots = self.roots.iter().map(|&(mut root, half_extent)| {
            root.first_cell = cell_count;
            if get_target_cells(&root) > 0 && half_extent.min_element() > 0.0 {
                let aspect = (half_extent / half_extent.max_element()).max(Vec3::splat(0.01));
                let resolution =
                    (get_target_cells(&root) as f32 * budget_fraction / aspect.element_product()).cbrt();
                root.inverse_cell_size = resolution / (2.0 * half_extent.max_element());
                root.grid_size =
                    (2.0 * half_extent * root.inverse_cell_size).ceil().as_uvec3().max(UVec3::ONE);
                cell_count += root.grid_size.element_product();
            }
            root
        });
        program.add_constant("CSG_ROOT_COUNT", self.roots.len() as u32);
        program.add_constant("HAS_UNBOUNDED_CSG", self.roots.iter().any(|(root, _)| root.is_unbounded != 0));
        program.add_uniform_array("csg_roots", roots.collect());

        self.primitive_functions.add_distances(program);
        program.add_constant("BEGIN_GROUP", BEGIN_GROUP);
        program.add_constant("END_GROUP", END_GROUP);
        program.add_constant("LAST_CHILD", LAST_CHILD);
        program.add_constant("FAR_DISTANCE", FAR);
        program.add_constant("MAX_CSG_DEPTH", self.max_depth as u32);
        program.add_constant("NEEDS_ESTIMATES", needs_estimates);
        // The 25% spare capacity keeps buffer sizes constant during animation, so that buffers can be reused.
        let cell_capacity = (total_target.min(cell_budget) * 5 / 4).max(cell_count as usize);
        program.add_scratch_buffer::<u32>("output_cells", cell_capacity);
        program.add_buffer_alias("pruned_cells", "read", "array<u32>");
        program.add_scratch_buffer::<u32>(
            "output_lists",
            self.children.len() + LIST_ENTRIES_PER_CELL * cell_capacity,
        );
        program.add_buffer_alias("pruned_lists", "read", "array<u32>");
        program.add_raw_scratch_buffer("list_entry_count", "atomic<u32>", 4);
        program.add_module("csg", include_str!("shaders/csg.wgsl"));
        program.add_preparation_dispatch(
            "csg",
            "copy_unpruned_lists",
            (self.children.len() as u32).div_ceil(64).max(1),
        );
        program.add_preparation_dispatch("csg", "prune_cells", cell_count.div_ceil(64));
        program.add_uniform_array("csg_nodes", self.nodes);
        program.add_storage_buffer("unpruned_lists", self.children);
    }
}
