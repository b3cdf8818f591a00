//! Encodes CSG programs as instructions that `csg.wgsl` evaluates in one forward pass.

use std::collections::HashMap;

use bytemuck::Zeroable;
use glam::Vec3;
use renderbench_gpu::{PrimitiveFunctions, Program, Transform, shader_struct};
use renderbench_model::{CsgOperator, Solid};
use renderbench_render::Declined;

use crate::csg::{COINCIDENCE_TOLERANCE, CsgNodeKind, CsgProgram};

/// The shader's evaluation stack is the bits of one `u32`.
const MAX_CSG_DEPTH: u32 = 31;
/// The opcodes before and after the operands of an operation.
const BEGIN_OPERATION: u32 = u32::MAX;
const END_OPERATION: u32 = u32::MAX - 1;
/// The `half_extent` of an instruction without bounds.
const NO_BOUNDS: Vec3 = Vec3::NEG_ONE;

shader_struct! {
    struct CsgInstruction {
        to_primitive: Transform,
        sizes: Vec3,
        /// `BEGIN_OPERATION`, `END_OPERATION`, or a primitive's index in `PrimitiveFunctions`.
        opcode: u32,
        center: Vec3,
        /// The index of the first instruction after this subtree.
        subtree_end: u32,
        half_extent: Vec3,
        /// 4 × a primitive's material slot, plus the `CsgOperator` that combines this operand with the preceding ones.
        slot_and_operator: u32,
    }
}

#[derive(Default)]
pub struct CsgEncoder {
    instructions: Vec<CsgInstruction>,
    primitive_functions: PrimitiveFunctions,
    /// The first instruction of each encoded solid, by its address.
    roots: HashMap<usize, u32>,
}

impl CsgEncoder {
    /// Encodes `solid` on its first use, and returns the index of its first instruction.
    pub fn encode_solid(&mut self, solid: &Solid) -> Result<u32, Declined> {
        let next_index = self.instructions.len() as u32;
        let root = *self.roots.entry(std::ptr::from_ref(solid).addr()).or_insert(next_index);
        if root == next_index {
            self.encode_node(&CsgProgram::new(solid), 0, CsgOperator::Union, 0)?;
        }
        Ok(root)
    }

    fn encode_node(
        &mut self,
        program: &CsgProgram,
        node_index: usize,
        parent_operator: CsgOperator,
        depth: u32,
    ) -> Result<(), Declined> {
        if depth > MAX_CSG_DEPTH {
            return Err(Declined(format!("CSG tree depth exceeds the GPU limit of {MAX_CSG_DEPTH}")));
        }
        let node = &program.nodes[node_index];
        let start = self.instructions.len();
        let base = CsgInstruction {
            center: node.bounds.map_or(Vec3::ZERO, |bounds| bounds.center),
            half_extent: node.bounds.map_or(NO_BOUNDS, |bounds| bounds.half_extent),
            slot_and_operator: parent_operator as u32,
            ..CsgInstruction::zeroed()
        };
        match &node.kind {
            CsgNodeKind::Leaf(leaf) => {
                let (opcode, sizes) = self.primitive_functions.register(leaf.primitive);
                self.instructions.push(CsgInstruction {
                    to_primitive: leaf.to_primitive.into(),
                    sizes,
                    opcode,
                    slot_and_operator: leaf.material_slot * 4 + parent_operator as u32,
                    ..base
                });
            }
            &CsgNodeKind::Operation { operator, operand_count } => {
                self.instructions.push(CsgInstruction { opcode: BEGIN_OPERATION, ..base });
                let mut operand_index = node_index + 1;
                for i in 0..operand_count {
                    // The accumulator starts empty, so a union loads the first operand.
                    let operator = if i == 0 { CsgOperator::Union } else { operator };
                    self.encode_node(program, operand_index, operator, depth + 1)?;
                    operand_index = program.nodes[operand_index].subtree_end;
                }
                self.instructions.push(CsgInstruction {
                    opcode: END_OPERATION,
                    half_extent: NO_BOUNDS,
                    ..base
                });
            }
        }
        self.instructions[start].subtree_end = self.instructions.len() as u32;
        Ok(())
    }

    pub fn add_to(self, program: &mut Program) {
        self.primitive_functions.add_intervals(program);
        program.add_constant("BEGIN_OPERATION", BEGIN_OPERATION);
        program.add_constant("END_OPERATION", END_OPERATION);
        program.add_constant("UNION", CsgOperator::Union as u32);
        program.add_constant("INTERSECTION", CsgOperator::Intersection as u32);
        program.add_constant("COINCIDENCE_TOLERANCE", COINCIDENCE_TOLERANCE);
        program.add_storage_buffer("csg_instructions", self.instructions);
        program.add_module("csg", include_str!("csg.wgsl"));
    }
}
