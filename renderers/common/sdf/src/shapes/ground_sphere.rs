//! A sphere so large that `|p| - radius` would cancel catastrophically in `f32` near the world's origin.

use glam::{DVec3, Vec3};
use renderbench_model::{Geometry, Part, Primitive, Solid};
use renderbench_simd::{Lanes, Triple};

/// A sphere becomes a [`GroundSphere`] if the world's origin is within this fraction of the radius from its surface.
const MAX_RELATIVE_ALTITUDE: f64 = 1e-3;

/// A sphere in coordinates that are measured from a point near its surface, the anchor.
#[derive(Clone, Copy)]
pub struct GroundSphere {
    /// From the centre to the anchor.
    pub anchor: Vec3,
    pub radius: f32,
    /// `|anchor|² - radius²`, the power of that point with respect to the sphere, computed in `f64`.
    pub power: f32,
    pub slot: u32,
}

impl GroundSphere {
    /// Converts `part` if it is a single sphere whose surface is close to `world_origin`.
    pub fn detect(part: &Part, world_origin: DVec3) -> Option<Self> {
        let (Geometry::Solid(solid), None) = (&part.geometry, part.lattice) else { return None };
        let Solid::Primitive { primitive: Primitive::Sphere { radius }, rounding: 0.0, slot } = **solid
        else {
            return None;
        };
        let anchor = part.transform.inverse().transform_point3(world_origin).as_vec3();
        let distance = anchor.as_dvec3().length();
        let power = ((distance - radius) * (distance + radius)) as f32;
        ((distance - radius).abs() < MAX_RELATIVE_ALTITUDE * radius).then_some(Self {
            anchor,
            radius: radius as f32,
            power,
            slot,
        })
    }

    /// The signed distance, as `(|p|² - radius²) / (|p| + radius)` with the numerator expanded around the anchor.
    #[inline(always)]
    pub fn compute_distance<F: Lanes>(&self, point: Triple<F>) -> F {
        let from_center = self.compute_normal(point);
        (point.dot(from_center + Triple::splat(self.anchor)) + self.power)
            / (from_center.length() + self.radius)
    }

    /// The outward normal, not normalized.
    #[inline(always)]
    pub fn compute_normal<F: Lanes>(&self, point: Triple<F>) -> Triple<F> {
        point + Triple::splat(self.anchor)
    }
}
