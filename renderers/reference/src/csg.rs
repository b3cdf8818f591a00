//! Evaluation of a CSG tree. By De Morgan's laws, every operator is a union of operands that may be complemented.

use glam::{DAffine3, DVec3};
use renderbench_geometry::shapes;
use renderbench_model::{CsgOperand, CsgOperator, Primitive, Solid, compute_scale_range};
use renderbench_simd::ScalarF64;

use crate::ray::Ray;

/// The SDF value of the empty set. It is finite, so that smooth unions with it are too.
pub const EMPTY_DISTANCE: f64 = 1e200;

/// An interior node. Its methods evaluate only the operands at the given `indices`.
pub struct CsgNode {
    pub operator: CsgOperator,
    pub blend: f64,
    pub operands: Vec<Operand>,
}

pub struct Operand {
    kind: OperandKind,
    to_local: DAffine3,
    /// Converts a local distance to a lower bound in the parent's space.
    min_scale: f64,
}

enum OperandKind {
    Primitive { primitive: Primitive<ScalarF64>, rounding: f64, slot: u32 },
    Node(CsgNode),
}

/// The classification of a ray at some `t`.
#[derive(Clone, Copy)]
pub struct RayState {
    /// Whether the ray is inside immediately after `t`.
    pub is_inside: bool,
    /// The next intersection with any primitive.
    pub t_next: f64,
}

/// The SDF value and surface attributes at a point.
#[derive(Default)]
pub struct CsgSample {
    distance: f64,
    /// The normal of the primitive with the largest weight; `None` for a fractal.
    pub normal: Option<DVec3>,
    pub slot_weights: Vec<(u32, f64)>,
}

impl CsgNode {
    pub fn new(operator: CsgOperator, blend: f64, operands: &[CsgOperand]) -> Self {
        Self { operator, blend, operands: operands.iter().map(Operand::new).collect() }
    }

    pub fn smooth_min(&self, a: f64, b: f64) -> f64 {
        shapes::smooth_min(ScalarF64(a), ScalarF64(b), ScalarF64(self.blend)).0
    }

    pub fn evaluate_sdf(&self, indices: impl Iterator<Item = usize>, point: DVec3) -> f64 {
        let distances =
            indices.map(|index| self.operands[index].evaluate_sdf(point) * self.operator.child_sign(index));
        distances.fold(EMPTY_DISTANCE, |a, b| self.smooth_min(a, b)) * self.operator.outer_sign()
    }

    pub fn classify_ray(&self, indices: impl Iterator<Item = usize>, ray: &Ray, t: f64) -> RayState {
        let mut is_in_union = false;
        let mut t_next = f64::INFINITY;
        for index in indices {
            let state = self.operands[index].classify_ray(ray, t);
            is_in_union |= state.is_inside == (self.operator.child_sign(index) > 0.0);
            t_next = t_next.min(state.t_next);
        }
        RayState { is_inside: is_in_union == (self.operator.outer_sign() > 0.0), t_next }
    }

    pub fn sample_point(&self, indices: impl Iterator<Item = usize>, point: DVec3) -> CsgSample {
        let mut union = CsgSample { distance: EMPTY_DISTANCE, ..CsgSample::default() };
        for index in indices {
            let operand = self.operands[index].sample_point(point);
            let sign = self.operator.child_sign(index);
            let [a, b, blend] = [union.distance, operand.distance * sign, self.blend].map(ScalarF64);
            let ScalarF64(operand_weight) = shapes::smooth_min_weight(a, b, blend);
            let slot_weights = &mut union.slot_weights;
            slot_weights.iter_mut().for_each(|(_, weight)| *weight *= 1.0 - operand_weight);
            slot_weights
                .extend(operand.slot_weights.iter().map(|&(slot, weight)| (slot, weight * operand_weight)));
            slot_weights.retain(|&(_, weight)| weight > 0.0);
            if operand_weight > 0.5 {
                union.normal = operand.normal.map(|normal| normal * sign * self.operator.outer_sign());
            }
            union.distance = self.smooth_min(a.0, b.0);
        }
        CsgSample { distance: union.distance * self.operator.outer_sign(), ..union }
    }
}

impl Operand {
    fn new(CsgOperand { solid, transform }: &CsgOperand) -> Self {
        let kind = match solid {
            &Solid::Primitive { primitive, rounding, slot } => {
                OperandKind::Primitive { primitive: primitive.map(ScalarF64), rounding, slot }
            }
            Solid::Csg { operator, blend, children } => {
                OperandKind::Node(CsgNode::new(*operator, *blend, children))
            }
        };
        Self { kind, to_local: transform.inverse(), min_scale: compute_scale_range(&transform.matrix3).0 }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self.kind, OperandKind::Primitive { .. })
    }

    pub fn evaluate_sdf(&self, point: DVec3) -> f64 {
        let point = self.to_local.transform_point3(point);
        let local_distance = match &self.kind {
            OperandKind::Primitive { primitive, rounding, .. } => {
                shapes::distance(*primitive, point.into()).0 - rounding
            }
            OperandKind::Node(node) => node.evaluate_sdf(0..node.operands.len(), point),
        };
        self.min_scale * local_distance
    }

    pub fn classify_ray(&self, ray: &Ray, t: f64) -> RayState {
        let ray = ray.transformed(&self.to_local);
        match &self.kind {
            OperandKind::Primitive { primitive, .. } => {
                let intervals = shapes::spans(*primitive, ray.origin.into(), ray.direction.into());
                RayState {
                    is_inside: intervals
                        .iter()
                        .any(|interval| (interval.t_enter.0..interval.t_exit.0).contains(&t)),
                    t_next: intervals[0]
                        .end_after(ScalarF64(t))
                        .0
                        .min(intervals[1].end_after(ScalarF64(t)).0),
                }
            }
            OperandKind::Node(node) => node.classify_ray(0..node.operands.len(), &ray, t),
        }
    }

    fn sample_point(&self, point: DVec3) -> CsgSample {
        let local_point = self.to_local.transform_point3(point);
        let (normal, slot_weights) = match &self.kind {
            OperandKind::Primitive { primitive, slot, .. } => {
                let normal =
                    (!primitive.is_fractal()).then(|| shapes::normal(*primitive, local_point.into()).into());
                (normal, vec![(*slot, 1.0)])
            }
            OperandKind::Node(node) => {
                let sample = node.sample_point(0..node.operands.len(), local_point);
                (sample.normal, sample.slot_weights)
            }
        };
        let normal = normal.map(|normal: DVec3| self.to_local.matrix3.transpose() * normal);
        CsgSample { distance: self.evaluate_sdf(point), normal, slot_weights }
    }
}
