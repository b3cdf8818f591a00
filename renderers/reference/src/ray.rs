//! A ray, and its tests against AABBs, triangles and segments.

use glam::{DAffine3, DVec3};
use renderbench_model::Aabb64;

/// The points `origin + t * direction` for t > 0. In world space, `direction` has unit length.
#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Ray {
    pub fn at(&self, t: f64) -> DVec3 {
        self.origin + self.direction * t
    }

    /// Does not normalise the direction, so `t` is preserved.
    pub fn transformed(&self, transform: &DAffine3) -> Self {
        Self {
            origin: transform.transform_point3(self.origin),
            direction: transform.transform_vector3(self.direction),
        }
    }

    /// Returns a function from an AABB and `t_max` to the overlap (`t_enter`, `t_exit`), if there is one.
    pub fn create_slab_test(&self) -> impl Fn(Aabb64, f64) -> Option<(f64, f64)> + use<> {
        let origin = self.origin;
        let inverse_direction = self.direction.map(|value| 1.0 / value.abs().max(1e-200).copysign(value));
        move |bounds, t_max| {
            let [a, b] = [bounds.min, bounds.max].map(|corner| (corner - origin) * inverse_direction);
            let t_enter = a.min(b).max_element().max(0.0);
            let t_exit = a.max(b).min_element().min(t_max);
            (t_enter <= t_exit).then_some((t_enter, t_exit))
        }
    }

    /// Returns `t` and the barycentric coordinates. The test is watertight, because each edge function depends
    /// only on that edge's two vertices.
    pub fn intersect_triangle(&self, vertices: [DVec3; 3]) -> Option<(f64, DVec3)> {
        let [a, b, c] = vertices.map(|vertex| vertex - self.origin);
        let areas = DVec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|area| area.dot(self.direction)));
        if areas.min_element() < 0.0 && areas.max_element() > 0.0 {
            return None;
        }
        let normal = (b - a).cross(c - a);
        let t = a.dot(normal) / self.direction.dot(normal);
        let barycentrics = areas / areas.element_sum();
        (t > 0.0 && t.is_finite() && barycentrics.is_finite()).then_some((t, barycentrics))
    }

    /// Requires a unit `direction`.
    pub fn distance_to_segment(&self, start: DVec3, end: DVec3) -> f64 {
        let edge = end - start;
        let offset = start - self.origin;
        let minimize_along = |axis: DVec3| {
            offset + edge * (-offset.dot(axis) / axis.length_squared().max(1e-300)).clamp(0.0, 1.0)
        };
        // The point closest to the infinite line is the solution, unless it is behind the origin.
        let closest = minimize_along(edge.reject_from_normalized(self.direction));
        if closest.dot(self.direction) > 0.0 {
            return closest.reject_from_normalized(self.direction).length();
        }
        let closest = minimize_along(edge);
        (closest - self.direction * closest.dot(self.direction).max(0.0)).length()
    }
}
