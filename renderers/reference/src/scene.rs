//! Ray queries against all instances of a world, with material evaluation.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3};
use renderbench_model::{Mapping, Material, MaterialId, World};
use renderbench_shading::{MaterialSample, compute_projected_uv};
use renderbench_simd::ScalarF64;

use crate::bvh::Bvh;
use crate::ray::Ray;
use crate::shape::{Intersection, Shape};

/// Surfaces whose separation is below this fraction of their coordinate magnitude are coincident in `f32`.
const COINCIDENCE_TOLERANCE: f64 = 1e-5;

pub struct ReferenceScene {
    materials: Vec<Material>,
    instances: Vec<Instance>,
    bvh: Bvh,
    origin: DVec3,
}

struct Instance {
    shape: Arc<Shape>,
    to_world: DAffine3,
    to_local: DAffine3,
    materials: Arc<[MaterialId]>,
}

/// A perturbation of a pixel's ray paths that emulates the rounding errors of an `f32` technique. The default leaves
/// the paths unperturbed.
#[derive(Clone, Copy)]
pub struct Perturbation {
    /// The extra offset of secondary ray origins from their surface, as a fraction of the coordinate magnitude.
    pub relative_offset: f64,
    /// A mixed-radix number. Each hit on n coincident surfaces consumes a digit of base n, which selects one of
    /// them. With `None`, the nearest is selected.
    pub combination_index: Option<u32>,
    /// Written during tracing: the product of the coincident surface counts of all hits so far.
    pub combination_count: u32,
}

impl Default for Perturbation {
    fn default() -> Self {
        Self { relative_offset: 0.0, combination_index: None, combination_count: 1 }
    }
}

pub struct Hit {
    pub position: DVec3,
    /// The unit shading normal, facing the ray.
    pub normal: DVec3,
    /// The offset from `position` that avoids self-intersection, on the incident side.
    pub ray_offset: DVec3,
    pub is_front_face: bool,
    pub material: MaterialSample<ScalarF64>,
}

impl ReferenceScene {
    pub fn new(world: &World) -> Self {
        let mut shapes = HashMap::new();
        let mut instances = Vec::new();
        let mut instance_bounds = Vec::new();
        for part in world.parts() {
            let (shape, local_bounds) = shapes.entry(part.geometry.address()).or_insert_with(|| {
                (Arc::new(Shape::new(&part.geometry)), part.geometry.bounds(&DAffine3::IDENTITY))
            });
            for to_world in part.instance_transforms() {
                instances.push(Instance {
                    shape: shape.clone(),
                    to_world,
                    to_local: to_world.inverse(),
                    materials: part.materials.clone(),
                });
                instance_bounds.push(local_bounds.transformed(&to_world));
            }
        }
        let bvh = Bvh::new(instance_bounds.into_iter());
        Self { materials: world.materials().to_vec(), instances, bvh, origin: world.origin() }
    }

    /// Calls `on_hit` with intersections before `t_max`. `on_hit` returns the new `t_max`.
    fn intersect<'a>(
        &'a self,
        ray: &Ray,
        mut t_max: f64,
        mut on_hit: impl FnMut(&'a Instance, Intersection) -> f64,
    ) {
        self.bvh.traverse(ray, 0.0, t_max, |index| {
            let instance = &self.instances[index];
            instance.shape.intersect(&ray.transformed(&instance.to_local), t_max, &mut |intersection| {
                t_max = on_hit(instance, intersection);
                t_max
            });
            t_max
        });
    }

    pub fn test_occlusion(&self, ray: &Ray, t_max: f64) -> bool {
        let mut is_occluded = false;
        self.intersect(ray, t_max, |_, _| {
            is_occluded = true;
            0.0
        });
        is_occluded
    }

    /// Returns the closest hit before `t_max`. `perturbation` selects among coincident surfaces.
    pub fn intersect_closest(&self, ray: &Ray, t_max: f64, perturbation: &mut Perturbation) -> Option<Hit> {
        let add_tolerance = |t: f64| t + COINCIDENCE_TOLERANCE * (t + (ray.origin - self.origin).length());
        let mut closest = None;
        let (mut t_closest, mut t_second) = (f64::INFINITY, f64::INFINITY);
        self.intersect(ray, t_max, |instance, intersection| {
            t_second = t_second.min(t_closest.max(intersection.t));
            if intersection.t < t_closest {
                closest = Some((instance, intersection));
                t_closest = intersection.t;
            }
            add_tolerance(t_closest).min(t_max)
        });

        let (mut instance, mut intersection) = closest?;
        let mut coincidence_offset = 0.0;
        if t_second < add_tolerance(t_closest) {
            let t_max = add_tolerance(t_closest).min(t_max);
            let mut coincident = Vec::new();
            self.intersect(ray, t_max, |instance, intersection| {
                coincident.push((instance, intersection));
                t_max
            });
            let count = coincident.len() as u32;
            perturbation.combination_count = perturbation.combination_count.saturating_mul(count.max(1));
            if let Some(combination_index) = perturbation.combination_index.as_mut().filter(|_| count > 0) {
                (instance, intersection) = coincident[(*combination_index % count) as usize];
                *combination_index /= count;
                // Secondary rays must start beyond all of the surfaces, or the others would occlude the selected one.
                coincidence_offset =
                    coincident.iter().map(|(_, other)| other.t - t_closest).fold(0.0, f64::max);
            }
        }
        let position = ray.at(t_closest);
        let f32_offset =
            perturbation.relative_offset * (t_closest + (position - self.origin).abs().max_element());
        let f64_offset = 1e-9 * t_closest + 1e-14 * position.length();
        self.resolve_hit(ray, instance, intersection, position, f32_offset + coincidence_offset + f64_offset)
    }

    /// Computes the world-space normal and the material. `min_offset` adds to the shape's own position error.
    fn resolve_hit(
        &self,
        ray: &Ray,
        instance: &Instance,
        intersection: Intersection,
        position: DVec3,
        min_offset: f64,
    ) -> Option<Hit> {
        let to_local = &instance.to_local;
        let surface = instance.shape.compute_surface(&ray.transformed(to_local), intersection);
        let [geometric_normal, normal] = [surface.geometric_normal, surface.shading_normal]
            .map(|normal| (to_local.matrix3.transpose() * normal).normalize_or(-ray.direction));
        // A non-uniform scale can change the sign of this product, so it is taken in world space.
        let normal = normal * normal.dot(geometric_normal).signum();
        let is_front_face = geometric_normal.dot(ray.direction) < 0.0;
        let sign = if is_front_face { 1.0 } else { -1.0 };
        let position_error = surface.position_error / (to_local.matrix3 * geometric_normal).length();

        let mut blended_material: Option<MaterialSample<ScalarF64>> = None;
        let mut weight_sum = 0.0;
        for (slot, weight) in surface.slot_weights {
            let material = &self.materials[instance.materials[slot as usize] as usize];
            let sample = evaluate_material(material, position, normal, surface.uv);
            weight_sum += weight;
            blended_material = Some(blended_material.map_or(sample, |blended_material| {
                blended_material.mix(sample, ScalarF64(weight / weight_sum))
            }));
        }
        Some(Hit {
            position,
            normal: normal * sign,
            ray_offset: geometric_normal * sign * (position_error + min_offset),
            is_front_face,
            material: blended_material?.tinted(surface.vertex_color.into()),
        })
    }

    /// Returns the minimum distance from a `ray` that misses to any surface, clamped to `max_distance`.
    pub fn compute_min_distance(&self, ray: &Ray, max_distance: f64) -> f64 {
        let mut min_distance = max_distance;
        self.bvh.traverse(ray, 2.0 * max_distance, f64::INFINITY, |index| {
            let Instance { shape, to_world, .. } = &self.instances[index];
            let search_radius = min_distance.max(1e-3 * max_distance);
            min_distance = min_distance.min(shape.compute_min_distance(ray, to_world, search_radius));
            f64::INFINITY
        });
        min_distance
    }
}

fn evaluate_material(
    material: &Material,
    position: DVec3,
    normal: DVec3,
    uv: DVec2,
) -> MaterialSample<ScalarF64> {
    let texel = material.texture.as_ref().map_or(DVec3::ONE, |texture| {
        let [u, v] = match texture.mapping {
            Mapping::Uv => uv.to_array(),
            Mapping::Projected(transform) => {
                let normal = transform.matrix3.inverse().transpose() * normal;
                compute_projected_uv::<ScalarF64>(transform.transform_point3(position).into(), normal.into())
                    .map(|coordinate| coordinate.0)
            }
        };
        texture.image.sample(u, v)
    });
    let [reflect, transmit, ior] = [material.reflect, material.transmit, material.ior].map(ScalarF64);
    MaterialSample { albedo: (material.color * texel).into(), reflect, transmit, ior }
}
