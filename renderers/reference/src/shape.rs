//! Ray queries against one geometry, in object space.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use renderbench_model::{Aabb64, Geometry, Mesh, Voxels, compute_scale_range};

use crate::bvh::Bvh;
use crate::heightfield::HeightfieldShape;
use crate::ray::Ray;
use crate::solid::SolidShape;
use crate::surface::LocalSurface;

pub enum Shape {
    Mesh(Arc<Mesh>, Bvh),
    Heightfield(HeightfieldShape),
    Solid(SolidShape),
}

/// A ray-shape intersection. A solid sets only `t`.
#[derive(Clone, Copy, Default)]
pub struct Intersection {
    pub t: f64,
    triangle: usize,
    barycentrics: DVec3,
}

impl Shape {
    pub fn new(geometry: &Geometry) -> Self {
        let mesh = match geometry {
            Geometry::Solid(solid) => return Self::Solid(SolidShape::new(solid)),
            Geometry::Mesh(mesh) => mesh.clone(),
            Geometry::Voxels(voxels) => Arc::new(triangulate_voxels(voxels)),
            Geometry::Heightfield(field) => return Self::Heightfield(HeightfieldShape::new(field.clone())),
        };
        let bvh = Bvh::new(
            (0..mesh.triangles.len()).map(|triangle| Aabb64::from_points(mesh.triangle_positions(triangle))),
        );
        Self::Mesh(mesh, bvh)
    }

    /// Calls `on_hit` with intersections before `t_max`, including the closest. `on_hit` returns the new `t_max`.
    pub fn intersect(&self, ray: &Ray, mut t_max: f64, on_hit: &mut impl FnMut(Intersection) -> f64) {
        if let Self::Solid(solid) = self {
            if let Some(t) = solid.intersect_closest(ray, t_max) {
                on_hit(Intersection { t, ..Intersection::default() });
            }
            return;
        }
        self.visit_triangles(ray, 0.0, t_max, |triangle, vertices| {
            if let Some((t, barycentrics)) = ray.intersect_triangle(vertices).filter(|&(t, _)| t < t_max) {
                t_max = on_hit(Intersection { t, triangle, barycentrics });
            }
            t_max
        });
    }

    /// Calls `visit` with the index and vertices of each triangle that may be within `margin` of `ray` before
    /// `t_max`. `visit` returns the new `t_max`. A solid has no triangles.
    fn visit_triangles(
        &self,
        ray: &Ray,
        margin: f64,
        t_max: f64,
        mut visit: impl FnMut(usize, [DVec3; 3]) -> f64,
    ) {
        match self {
            Self::Mesh(mesh, bvh) => {
                bvh.traverse(ray, margin, t_max, |index| visit(index, mesh.triangle_positions(index)))
            }
            Self::Heightfield(field) => field.visit_triangles(ray, margin, t_max, visit),
            Self::Solid(_) => {}
        }
    }

    pub fn compute_surface(&self, ray: &Ray, intersection: Intersection) -> LocalSurface {
        let Intersection { t, triangle, barycentrics } = intersection;
        match self {
            Self::Mesh(mesh, _) => LocalSurface::from_triangle(mesh, triangle, barycentrics),
            Self::Heightfield(field) => field.with_triangle(triangle, |mesh, index| {
                LocalSurface::from_triangle(mesh, index, barycentrics)
            }),
            Self::Solid(solid) => solid.compute_surface(ray, t),
        }
    }

    /// Returns the minimum distance from a world-space `ray` that misses, clamped to `max_distance`.
    pub fn compute_min_distance(&self, ray: &Ray, to_world: &DAffine3, max_distance: f64) -> f64 {
        let local_ray = ray.transformed(&to_world.inverse());
        let (min_scale, _) = compute_scale_range(&to_world.matrix3);
        if let Self::Solid(solid) = self {
            return solid.compute_min_distance(&local_ray, max_distance / min_scale) * min_scale;
        }
        let mut min_distance = max_distance;
        self.visit_triangles(&local_ray, max_distance / min_scale, f64::INFINITY, |_, vertices| {
            let [a, b, c] = vertices.map(|vertex| to_world.transform_point3(vertex));
            for (start, end) in [(a, b), (b, c), (c, a)] {
                min_distance = min_distance.min(ray.distance_to_segment(start, end));
            }
            f64::INFINITY
        });
        min_distance
    }
}

/// Returns two triangles for each face between a filled and an empty cell.
fn triangulate_voxels(voxels: &Voxels) -> Mesh {
    let mut mesh = Mesh::default();
    for face in voxels.faces() {
        let first = mesh.positions.len() as u32;
        mesh.positions.extend(face.corners());
        mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
        mesh.slots.extend([face.slot; 2]);
    }
    mesh
}
