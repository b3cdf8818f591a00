//! Ray queries against a solid: by ray intervals if it has a closed form, and otherwise by sphere tracing.

use glam::{DAffine3, DVec2, DVec3};
use renderbench_model::{Aabb64, CsgOperand, CsgOperator, Solid};

use crate::bvh::Bvh;
use crate::csg::{CsgNode, EMPTY_DISTANCE};
use crate::ray::Ray;
use crate::surface::LocalSurface;

/// The minimum march step, as a fraction of the solid's size. Thinner features may be missed.
const MIN_RELATIVE_STEP: f64 = 1e-5;
/// The iteration limit of sphere tracing, which bounds the cost for an unbounded solid.
const MAX_STEP_COUNT: usize = 100_000;
/// The finite `t_max` of an unbounded march.
const MAX_T: f64 = 1e30;
/// An operand's effect on a smooth union falls by a factor above 10 per blend width of distance, so at this many
/// widths it is far below [`MIN_RELATIVE_STEP`].
const INFLUENCE_BLEND_WIDTHS: f64 = 7.0;

pub struct SolidShape {
    root: CsgNode,
    /// The BVH over the operands of `root`. Each AABB bounds the region in which its operand affects the surface.
    bvh: Bvh,
    bounds: Aabb64,
    is_analytic: bool,
}

impl SolidShape {
    pub fn new(solid: &Solid) -> Self {
        let single_operand = [CsgOperand { solid: solid.clone(), transform: DAffine3::IDENTITY }];
        let (operator, blend, operands) = match solid {
            Solid::Csg { operator, blend, children } => (*operator, *blend, &children[..]),
            Solid::Primitive { .. } => (CsgOperator::Union, 0.0, &single_operand[..]),
        };
        Self {
            root: CsgNode::new(operator, blend, operands),
            bvh: Bvh::new(operator.compute_influence_bounds(operands, INFLUENCE_BLEND_WIDTHS * blend)),
            bounds: solid.bounds(&DAffine3::IDENTITY),
            is_analytic: solid.is_analytic(),
        }
    }

    /// Returns the sorted indices of the root operands that have influence within `margin` of `ray`.
    fn find_operands(&self, ray: &Ray, margin: f64, t_max: f64) -> Vec<usize> {
        let mut indices = Vec::new();
        self.bvh.traverse(ray, margin, t_max, |index| {
            indices.push(index);
            t_max
        });
        indices.sort_unstable();
        indices
    }

    /// Returns the length that tolerances near `point` are relative to.
    fn get_length_scale(&self, point: DVec3) -> f64 {
        if self.bounds.is_finite() {
            self.bounds.size().length()
        } else {
            point.length().max(self.root.blend).max(1e-6)
        }
    }

    pub fn intersect_closest(&self, ray: &Ray, t_max: f64) -> Option<f64> {
        if !self.is_analytic {
            return self.march_ray(ray, t_max);
        }
        if let [operand] = &self.root.operands[..]
            && operand.is_primitive()
        {
            return Some(operand.classify_ray(ray, 0.0).t_next).filter(|&t| t < t_max);
        }
        let indices = self.find_operands(ray, 0.0, t_max);
        let mut state = self.root.classify_ray(indices.iter().copied(), ray, 0.0);
        while state.t_next < t_max {
            let next_state = self.root.classify_ray(indices.iter().copied(), ray, state.t_next);
            if next_state.is_inside != state.is_inside {
                return Some(state.t_next);
            }
            state = next_state;
        }
        None
    }

    /// Sphere-traces until the SDF changes sign, and interpolates the root linearly.
    fn march_ray(&self, ray: &Ray, t_max: f64) -> Option<f64> {
        let bounds = self.bounds.expanded(MIN_RELATIVE_STEP * self.get_length_scale(ray.origin));
        let (mut t, t_exit) = ray.create_slab_test()(bounds, t_max)?;
        let mut evaluate_sdf = self.create_ray_sdf(ray, 0.0, t_max);
        let direction_length = ray.direction.length();
        let mut distance = evaluate_sdf(t);
        for _ in 0..MAX_STEP_COUNT {
            if t >= t_exit.min(MAX_T) {
                break;
            }
            let step =
                distance.abs().max(MIN_RELATIVE_STEP * self.get_length_scale(ray.at(t))) / direction_length;
            let next_distance = evaluate_sdf(t + step);
            if (next_distance < 0.0) != (distance < 0.0) {
                return Some(t + step * distance / (distance - next_distance)).filter(|&t| t < t_max);
            }
            t += step;
            distance = next_distance;
        }
        None
    }

    /// Returns the minimum distance from a `ray` that misses, clamped to `max_distance`.
    pub fn compute_min_distance(&self, ray: &Ray, max_distance: f64) -> f64 {
        let margin = 2.0 * max_distance;
        let Some((mut t, t_exit)) = ray.create_slab_test()(self.bounds.expanded(margin), MAX_T) else {
            return max_distance;
        };
        let mut evaluate_sdf = self.create_ray_sdf(ray, margin, MAX_T);
        let direction_length = ray.direction.length();
        let mut min_distance = max_distance;
        for _ in 0..MAX_STEP_COUNT {
            if t > t_exit {
                break;
            }
            let distance = evaluate_sdf(t).abs();
            min_distance = min_distance.min(distance);
            t += (distance - min_distance).max(0.05 * distance).max(1e-3 * max_distance) / direction_length;
        }
        min_distance
    }

    /// Returns the SDF along `ray`, as a function of increasing `t`. It skips an operand while the Lipschitz bound
    /// from the operand's last evaluation shows that it cannot affect the result.
    fn create_ray_sdf(&self, ray: &Ray, margin: f64, t_max: f64) -> impl FnMut(f64) -> f64 {
        let CsgNode { operator, blend, operands } = &self.root;
        let direction_length = ray.direction.length();
        // Each operand's index, and the arc length at which its distance bound falls to 0.
        let mut candidates: Vec<_> =
            self.find_operands(ray, margin, t_max).into_iter().map(|index| (index, f64::MIN)).collect();
        move |t| {
            let arc_length = t * direction_length;
            let mut union_distance = EMPTY_DISTANCE;
            for (index, zero_bound_arc_length) in &mut candidates {
                if *zero_bound_arc_length - arc_length < union_distance + blend {
                    let distance = operands[*index].evaluate_sdf(ray.at(t)) * operator.child_sign(*index);
                    union_distance = self.root.smooth_min(union_distance, distance);
                    *zero_bound_arc_length = arc_length + distance;
                }
            }
            union_distance * operator.outer_sign()
        }
    }

    pub fn compute_surface(&self, ray: &Ray, t: f64) -> LocalSurface {
        let point = ray.at(t);
        let length_scale = self.get_length_scale(point);
        let indices = self.find_operands(&Ray { origin: point, ..*ray }, 0.0, 1e-30);
        let sample = self.root.sample_point(indices.iter().copied(), point);
        let compute_central_difference = |axis: DVec3| {
            let offset = axis * (1e-7 * length_scale);
            let evaluate_sdf = |point| self.root.evaluate_sdf(indices.iter().copied(), point);
            evaluate_sdf(point + offset) - evaluate_sdf(point - offset)
        };
        let (normal, position_error) = match sample.normal.filter(|_| self.is_analytic) {
            Some(normal) => (normal, 1e-9 * length_scale),
            None => {
                (DVec3::AXES.map(compute_central_difference).into(), 2.0 * MIN_RELATIVE_STEP * length_scale)
            }
        };
        LocalSurface {
            geometric_normal: normal,
            shading_normal: normal,
            position_error,
            vertex_color: DVec3::ONE,
            uv: DVec2::ZERO,
            slot_weights: sample.slot_weights,
        }
    }
}
