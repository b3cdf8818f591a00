//! Evaluates a CSG program along one SIMD vector of rays.

use glam::Affine3A;
use renderbench_bvh::{ROUNDING_ERROR, WIDTH};
use renderbench_geometry::shapes::{RayInterval, intersect_box, spans};
use renderbench_model::CsgOperator;
use renderbench_simd::{Lanes, Mask, SimdInt, Triple};

use super::program::{CsgBounds, CsgNodeKind, CsgProgram};
use crate::soa::F32x16;

/// Surfaces whose `t` differs by less than this fraction are coincident, so that subtracting a solid with a coplanar
/// face leaves no zero-thickness shell.
pub const COINCIDENCE_TOLERANCE: f32 = 2.0 * ROUNDING_ERROR;

/// One ray per lane.
#[derive(Clone, Copy)]
pub struct SimdRay<F> {
    pub origin: Triple<F>,
    pub direction: Triple<F>,
}

impl<F: Lanes> SimdRay<F> {
    #[inline(always)]
    pub fn transformed(self, transform: &Affine3A) -> Self {
        Self {
            origin: self.origin.transformed(transform),
            direction: self.direction.turned(&transform.matrix3),
        }
    }
}

/// A CSG program pruned to the nodes that the rays may intersect, with the intervals of its leaves.
#[derive(Default)]
pub struct CsgEvaluator {
    /// In prefix order.
    instructions: Vec<Instruction>,
    /// One for each [`Instruction::Interval`], in the same order.
    pub(super) intervals: Vec<LeafInterval>,
    /// The evaluation stack. Each entry is the bit mask of the lanes that are inside an operand.
    operand_stack: Vec<u32>,
}

enum Instruction {
    Empty,
    Interval,
    Operation { operator: CsgOperator, operand_count: usize },
}

/// For each lane, an interval of `t` inside the leaf `node_index`.
pub(super) struct LeafInterval {
    t_enter: F32x16,
    t_exit: F32x16,
    pub node_index: usize,
}

impl LeafInterval {
    #[inline(always)]
    fn load<F: Lanes>(&self) -> RayInterval<F> {
        RayInterval { t_enter: F::load(&self.t_enter), t_exit: F::load(&self.t_exit) }
    }
}

/// The first crossing of a solid's boundary.
pub(super) struct CsgHit<F: Lanes> {
    /// `t_max` for a miss.
    pub t: F,
    /// The index of the interval with an endpoint at `t`, or -1 for a miss.
    pub interval_index: F::Int,
    pub starts_inside: F::Mask,
}

impl CsgEvaluator {
    /// Intersects the object-space `ray` with the leaves of `program`, skipping subtrees whose bounds no lane hits.
    #[inline(always)]
    pub(super) fn collect_intervals<F: Lanes>(&mut self, program: &CsgProgram, ray: SimdRay<F>, t_max: F) {
        self.instructions.clear();
        self.intervals.clear();
        let inverse_direction = ray.direction.recip();
        let t_range = RayInterval { t_enter: F::zero(), t_exit: t_max };
        let mut node_index = 0;
        while let Some(node) = program.nodes.get(node_index) {
            if let Some(CsgBounds { center, half_extent }) = node.bounds {
                let origin = ray.origin - Triple::splat(center);
                let interval = intersect_box(origin, inverse_direction, Triple::splat(half_extent));
                if !(interval.intersection(t_range).is_nonempty() & t_max.is_positive()).any() {
                    self.instructions.push(Instruction::Empty);
                    node_index = node.subtree_end;
                    continue;
                }
            }
            match &node.kind {
                &CsgNodeKind::Operation { operator, operand_count } => {
                    self.instructions.push(Instruction::Operation { operator, operand_count });
                }
                CsgNodeKind::Leaf(leaf) => {
                    let SimdRay { origin, direction } = ray.transformed(&leaf.to_primitive);
                    let [first, second] = spans(leaf.broadcast_primitive(), origin, direction);
                    if second.is_nonempty().any() {
                        self.instructions
                            .push(Instruction::Operation { operator: CsgOperator::Union, operand_count: 2 });
                        self.push_interval(second, node_index);
                    }
                    self.push_interval(first, node_index);
                }
            }
            node_index += 1;
        }
    }

    #[inline(always)]
    fn push_interval<F: Lanes>(&mut self, interval: RayInterval<F>, node_index: usize) {
        if !(interval.is_nonempty() & interval.t_exit.is_positive()).any() {
            return self.instructions.push(Instruction::Empty);
        }
        let mut leaf_interval = LeafInterval { t_enter: [0.0; WIDTH], t_exit: [0.0; WIDTH], node_index };
        interval.t_enter.store(&mut leaf_interval.t_enter);
        interval.t_exit.store(&mut leaf_interval.t_exit);
        self.intervals.push(leaf_interval);
        self.instructions.push(Instruction::Interval);
    }

    /// Returns the lanes that are inside the solid immediately after `t`.
    #[inline(always)]
    fn classify_point<F: Lanes>(&mut self, t: F) -> F::Mask {
        let mut intervals = self.intervals.iter().rev();
        for instruction in self.instructions.iter().rev() {
            let inside_mask = match *instruction {
                Instruction::Empty => 0,
                Instruction::Interval => {
                    let interval = intervals.next().expect("each `Interval` has an entry").load::<F>();
                    (interval.t_enter.le(t) & t.lt(interval.t_exit)).bits()
                }
                Instruction::Operation { operator, operand_count } => {
                    let operands = self.operand_stack.drain(self.operand_stack.len() - operand_count..).rev();
                    let apply_operator = |left: u32, right: u32| match operator {
                        CsgOperator::Union => left | right,
                        CsgOperator::Intersection => left & right,
                        CsgOperator::Difference => left & !right,
                    };
                    operands.reduce(apply_operator).unwrap_or(0)
                }
            };
            self.operand_stack.push(inside_mask);
        }
        F::Mask::from_bits(self.operand_stack.pop().unwrap_or(0))
    }

    /// Finds the first interval endpoint in (0, `t_max`) at which the classification differs from that at 0.
    #[inline(always)]
    pub(super) fn find_closest_hit<F: Lanes>(&mut self, t_max: F) -> CsgHit<F> {
        let mut t_min = F::zero();
        let mut active = t_max.is_positive();
        let mut hit = CsgHit::<F> {
            t: t_max,
            interval_index: F::Int::splat(-1),
            starts_inside: self.classify_point(t_min),
        };
        while active.any() {
            let mut t_next = F::infinity();
            let mut next_index = hit.interval_index;
            for (index, interval) in (0..).zip(&self.intervals) {
                let endpoint = interval.load().end_after(t_min);
                next_index = F::Int::select(endpoint.lt(t_next), F::Int::splat(index), next_index);
                t_next = t_next.min(endpoint);
            }
            active = active & t_next.lt(t_max);
            t_min = t_next * (1.0 + COINCIDENCE_TOLERANCE);
            let is_single_interval = self.instructions.len() == 1;
            let is_hit = if is_single_interval {
                active
            } else {
                active & (self.classify_point(t_min) ^ hit.starts_inside)
            };
            hit.t = F::select(is_hit, t_next, hit.t);
            hit.interval_index = F::Int::select(is_hit, next_index, hit.interval_index);
            active = active & !is_hit;
        }
        hit
    }
}
