//! Interval-arithmetic culling (Wald, Boulos and Shirley 2007): one conservative slab test for a whole packet.

use renderbench_bvh::ROUNDING_ERROR;
use renderbench_simd::{Lanes, Real};

use crate::aabb::SimdAabb;

/// A ray whose origin and direction are intervals. At each `t` it is an AABB that contains the packet's points.
#[derive(Default)]
pub struct IntervalRay {
    /// Per axis, the lower and the upper bound.
    bounds: [[LinearBound; 2]; 3],
}

/// One face of the moving AABB. It crosses the opposite face of a tested AABB at one `t`, at which the overlap on
/// this axis either begins or ends.
#[derive(Clone, Copy, Default)]
struct LinearBound {
    origin: f32,
    inverse_direction: f32,
    /// Added to that `t`: 0 if the overlap begins there, and otherwise -∞.
    enter_bias: f32,
    /// Added to that `t`: 0 if the overlap ends there, and otherwise +∞.
    exit_bias: f32,
}

impl IntervalRay {
    /// Encloses all lanes of `origins` and `directions`.
    #[inline(always)]
    pub fn new<F: Lanes>(origins: SimdAabb<F>, directions: SimdAabb<F>) -> Self {
        let origins = reduce_lanes(origins);
        let directions = reduce_lanes(directions);
        let max_magnitude =
            origins.as_flattened().iter().fold(0.0, |max, origin| Real::max(max, origin.abs()));
        let margin = max_magnitude * ROUNDING_ERROR;
        let mut ray = Self::default();
        for (axis, bounds) in ray.bounds.iter_mut().enumerate() {
            for (side, sign) in [(0, -1.0), (1, 1.0)] {
                let inverse_direction = directions[side][axis].clamp_away_from_zero().recip();
                let is_entry = inverse_direction * sign > 0.0;
                let (enter_bias, exit_bias) =
                    if is_entry { (0.0, f32::INFINITY) } else { (f32::NEG_INFINITY, 0.0) };
                let origin = origins[side][axis] + margin * sign;
                bounds[side] = LinearBound { origin, inverse_direction, enter_bias, exit_bias };
            }
        }
        ray
    }

    /// Returns the lanes whose AABB a ray of the packet may intersect.
    #[inline(always)]
    pub fn intersects<F: Lanes>(&self, SimdAabb { min, max }: SimdAabb<F>) -> F::Mask {
        let mut t_enter = F::zero();
        let mut t_exit = F::infinity();
        for (bounds, faces) in self.bounds.iter().zip([[max.x, min.x], [max.y, min.y], [max.z, min.z]]) {
            for (bound, face) in bounds.iter().zip(faces) {
                let distance = face - bound.origin;
                let inverse_direction = F::splat(bound.inverse_direction);
                t_enter = t_enter.max(distance.mul_add(inverse_direction, F::splat(bound.enter_bias)));
                t_exit = t_exit.min(distance.mul_add(inverse_direction, F::splat(bound.exit_bias)));
            }
        }
        t_enter.le(t_exit * (1.0 + 2.0 * ROUNDING_ERROR))
    }
}

/// Returns the minimum and maximum corners of the union of all lanes.
#[inline(always)]
fn reduce_lanes<F: Lanes>(SimdAabb { min, max }: SimdAabb<F>) -> [[f32; 3]; 2] {
    [
        [min.x.reduce_min(), min.y.reduce_min(), min.z.reduce_min()],
        [max.x.reduce_max(), max.y.reduce_max(), max.z.reduce_max()],
    ]
}
