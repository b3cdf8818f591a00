//! The geometry and materials at one animation time, which a technique may preprocess.

use glam::{DVec2, DVec3};

use crate::offset_cache::OffsetCache;
use crate::origin::choose_local_origin;
use crate::{Aabb64, Camera, CameraProjection, Geometry, Material, Part, Primitive, Solid};

/// A flattened scene. Parts are not unioned: a surface inside another part still exists.
#[derive(Clone, Debug, PartialEq)]
pub struct World {
    materials: Vec<Material>,
    parts: Vec<Part>,
    /// The indices of the unbounded parts.
    unbounded_parts: Vec<usize>,
    /// The bounds of each part.
    part_bounds: Vec<Aabb64>,
    bounds: Aabb64,
    origin: DVec3,
    camera_offsets: OffsetCache,
}

impl World {
    /// Every material id in `parts` must be an index into `materials`.
    pub fn new(materials: Vec<Material>, parts: Vec<Part>) -> Self {
        let part_bounds: Vec<_> = parts.iter().map(Part::bounds).collect();
        let unbounded_parts: Vec<_> =
            (0..parts.len()).filter(|&part| part_bounds[part] == Aabb64::UNBOUNDED).collect();
        let mut finite_bounds: Vec<_> =
            part_bounds.iter().copied().filter(|bounds| bounds.is_finite()).collect();
        finite_bounds.extend(unbounded_parts.iter().flat_map(|&part| parts[part].collect_finite_bounds()));
        let bounds = finite_bounds.iter().copied().collect();
        finite_bounds.retain(|bounds| bounds.min != bounds.max);
        let origin =
            choose_local_origin(&mut finite_bounds).or(parts.first().map(|part| part.transform.translation));
        let origin = origin.unwrap_or_default();
        let camera_offsets = OffsetCache::default();
        Self { materials, parts, unbounded_parts, part_bounds, bounds, origin, camera_offsets }
    }

    /// Returns the parts whose bounds, expanded by `radius`, contain `point`.
    pub fn get_parts_near(&self, point: DVec3, radius: f64) -> impl Iterator<Item = &Part> {
        let parts = self.parts.iter().zip(&self.part_bounds);
        parts.filter_map(move |(part, bounds)| bounds.expanded(radius).contains(point).then_some(part))
    }

    /// Returns the offset that separates `camera` from any surface that it lies on. Calls `compute_offset` only on a
    /// cache miss.
    pub fn get_camera_offset(&self, camera: &Camera, compute_offset: impl FnOnce() -> DVec3) -> DVec3 {
        self.camera_offsets.get_or_insert_with(camera, compute_offset)
    }

    /// Returns a distance by which a parallel `camera` can advance before any primary ray reaches a surface.
    pub fn compute_near_offset(&self, camera: &CameraProjection) -> f64 {
        let size = DVec2::new(camera.size.width.into(), camera.size.height.into());
        let corner_origins =
            [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| camera.generate_ray(corner * size).0);
        let compute_distance = |part: &Part| match &part.geometry {
            Geometry::Solid(solid)
                if matches!(**solid, Solid::Primitive { primitive: Primitive::Plane, .. }) =>
            {
                let to_local = part.transform.inverse();
                let descent_rate = -to_local.transform_vector3(camera.forward).y;
                corner_origins
                    .map(|origin| to_local.transform_point3(origin).y / descent_rate)
                    .into_iter()
                    .fold(f64::MAX, f64::min)
            }
            _ => 0.0,
        };
        if !self.bounds.is_finite() {
            return 0.0;
        }
        let center_distance = (self.bounds.center() - camera.position).dot(camera.forward);
        let min_distance = self
            .unbounded_parts
            .iter()
            .map(|&part| compute_distance(&self.parts[part]))
            .fold(center_distance, f64::min);
        (min_distance - self.bounds.size().length()).max(0.0)
    }

    /// The materials.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// Whether any material has specular reflection or transmission.
    pub fn has_specular(&self) -> bool {
        self.materials.iter().any(|material| material.reflect + material.transmit > 0.0)
    }

    /// The parts.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The AABB of the bounded parts, and of the bounded operands of unbounded solids.
    pub fn bounds(&self) -> Aabb64 {
        self.bounds
    }

    /// The local origin, near the smallest parts. Techniques subtract it before they round to `f32`, so that
    /// precision does not depend on the scene's position.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }
}
