//! A CSG tree flattened in prefix order.

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use renderbench_model::{Aabb64, CsgOperand, CsgOperator, Primitive, Solid};
use renderbench_simd::Lanes;

/// A union with more operands is split at the median of their centres, which makes it a BVH.
const MAX_UNION_OPERANDS: usize = 4;

/// The nodes of a solid, each operator before its operands.
pub struct CsgProgram {
    pub nodes: Vec<CsgNode>,
}

pub struct CsgNode {
    pub kind: CsgNodeKind,
    /// `None` for the root and for unbounded nodes.
    pub bounds: Option<CsgBounds>,
    /// The index of the first node after this subtree.
    pub subtree_end: usize,
}

/// An AABB in object space.
#[derive(Clone, Copy)]
pub struct CsgBounds {
    pub center: Vec3,
    pub half_extent: Vec3,
}

pub enum CsgNodeKind {
    Leaf(CsgLeaf),
    Operation { operator: CsgOperator, operand_count: usize },
}

pub struct CsgLeaf {
    pub primitive: Primitive<f32>,
    /// From object space to the primitive's space.
    pub to_primitive: Affine3A,
    pub material_slot: u32,
}

impl CsgLeaf {
    #[inline(always)]
    pub fn broadcast_primitive<F: Lanes>(&self) -> Primitive<F> {
        self.primitive.map(
            #[inline(always)]
            |size| F::splat(size),
        )
    }
}

impl CsgProgram {
    pub fn new(solid: &Solid) -> Self {
        let mut program = Self { nodes: Vec::new() };
        program.add_solid(solid, &DAffine3::IDENTITY);
        // The TLAS tests the root's bounds.
        program.nodes[0].bounds = None;
        program
    }

    fn add_solid(&mut self, solid: &Solid, transform: &DAffine3) {
        let bounds = solid.bounds(transform);
        match solid {
            &Solid::Primitive { primitive, slot, .. } => {
                let leaf = CsgLeaf {
                    primitive: primitive.map(|size| size as f32),
                    to_primitive: transform.inverse().as_affine3a(),
                    material_slot: slot,
                };
                self.add_node(CsgNodeKind::Leaf(leaf), bounds, |_| ());
            }
            Solid::Csg { operator: CsgOperator::Union, children, .. } => self.add_union(children, transform),
            &Solid::Csg { operator: operator @ CsgOperator::Difference, ref children, .. } => {
                self.add_node(CsgNodeKind::Operation { operator, operand_count: 2 }, bounds, |program| {
                    program.add_operand(&children[0], transform);
                    program.add_union(&children[1..], transform);
                });
            }
            &Solid::Csg { operator, ref children, .. } => {
                let kind = CsgNodeKind::Operation { operator, operand_count: children.len() };
                self.add_node(kind, bounds, |program| {
                    children.iter().for_each(|child| program.add_operand(child, transform));
                });
            }
        }
    }

    fn add_operand(&mut self, operand: &CsgOperand, transform: &DAffine3) {
        self.add_solid(&operand.solid, &(*transform * operand.transform));
    }

    fn add_union(&mut self, operands: &[CsgOperand], transform: &DAffine3) {
        let with_bounds =
            operands.iter().map(|operand| (operand, operand.solid.bounds(&(*transform * operand.transform))));
        self.add_union_subtree(&mut with_bounds.collect::<Vec<_>>(), transform);
    }

    fn add_union_subtree(&mut self, operands: &mut [(&CsgOperand, Aabb64)], transform: &DAffine3) {
        if let [(operand, _)] = operands {
            return self.add_operand(operand, transform);
        }
        let mut chunk_size = 1;
        if operands.len() > MAX_UNION_OPERANDS {
            let get_center = |(_, bounds): &(&CsgOperand, Aabb64)| {
                if bounds.is_finite() { bounds.center() } else { DVec3::ZERO }
            };
            let axis = Aabb64::from_points(operands.iter().map(get_center)).size().max_position();
            chunk_size = operands.len().div_ceil(2);
            operands.select_nth_unstable_by(chunk_size, |a, b| {
                get_center(a)[axis].total_cmp(&get_center(b)[axis])
            });
        }
        let bounds = operands.iter().map(|&(_, bounds)| bounds).collect();
        let operand_count = operands.len().div_ceil(chunk_size);
        self.add_node(
            CsgNodeKind::Operation { operator: CsgOperator::Union, operand_count },
            bounds,
            |program| {
                operands.chunks_mut(chunk_size).for_each(|chunk| program.add_union_subtree(chunk, transform));
            },
        );
    }

    fn add_node(&mut self, kind: CsgNodeKind, bounds: Aabb64, add_operands: impl FnOnce(&mut Self)) {
        let index = self.nodes.len();
        let margin = bounds.size().length() * 1e-3;
        let bounds = bounds.is_finite().then(|| CsgBounds {
            center: bounds.center().as_vec3(),
            half_extent: (bounds.size() / 2.0 + margin).as_vec3(),
        });
        self.nodes.push(CsgNode { kind, bounds, subtree_end: 0 });
        add_operands(self);
        self.nodes[index].subtree_end = self.nodes.len();
    }
}
