//! Point queries of the whole scene's SDF, for diagrams.

use glam::Vec3;
use rayon::prelude::*;
use renderbench_geometry::field::DistanceQueryBatch;
use renderbench_model::Aabb64;
use renderbench_render::rays::{RAYS, vectors};
use renderbench_simd::{Simd, Triple, dispatch};

use crate::aabb::CenteredAabb;
use crate::instance::SdfInstance;
use crate::shapes::shape::DistanceQuery;

/// Returns the minimum signed distance over `instances` at each of `points`.
pub fn sample_distances(instances: &[SdfInstance], points: &[Vec3]) -> Vec<f32> {
    let simd = Simd::best();
    let offsets: Vec<_> = dispatch!(simd, F => vectors::<F>(0..RAYS).collect());
    let mut min_distances = vec![f32::INFINITY; points.len()];
    let chunks = points.par_chunks(RAYS).zip(min_distances.par_chunks_mut(RAYS));
    chunks.for_each_init(Box::<DistanceQueryBatch>::default, |batch, (points, min_distances)| {
        let point_bounds = Aabb64::from_points(points.iter().map(|point| point.as_dvec3()));
        let compute_separation = |instance: &SdfInstance| {
            let bounds = instance
                .lattice
                .as_ref()
                .map_or(instance.bounds, |lattice| lattice.repeat_bounds(instance.bounds));
            (bounds.min - point_bounds.max).max(point_bounds.min - bounds.max).max_element() as f32
        };
        let mut sorted: Vec<_> =
            instances.iter().map(|instance| (compute_separation(instance), instance)).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (separation, instance) in sorted {
            if min_distances.iter().all(|distance| distance.max(0.0) < separation) {
                break;
            }
            for (index, &point) in points.iter().enumerate() {
                let local_point = instance.to_local.transform_point3(translate_to_base_copy(instance, point));
                batch.points.set::<f32>(index, Triple::splat(local_point));
            }
            let query = if instance.is_triangle() { DistanceQuery::Estimate } else { DistanceQuery::Bound };
            instance.shape.evaluate_batch(simd, instance.shape.children(), query, &offsets, batch);
            for ((min_distance, distance), &point) in
                min_distances.iter_mut().zip(batch.distances.0).zip(points)
            {
                *min_distance = min_distance.min(to_world_distance(
                    instance,
                    distance,
                    translate_to_base_copy(instance, point),
                ));
            }
        }
    });
    min_distances
}

/// Translates `point` from the nearest copy of `instance` to the base copy.
fn translate_to_base_copy(instance: &SdfInstance, point: Vec3) -> Vec3 {
    let center = CenteredAabb::from_bounds(instance.bounds).center;
    point
        - instance
            .lattice
            .as_ref()
            .map_or(Vec3::ZERO, |lattice| lattice.find_nearest_translation(point - center))
}

/// Outside the AABB, to which rays are clipped, the shape's bound can be loose, so the AABB's distance tightens it.
fn to_world_distance(instance: &SdfInstance, local_distance: f32, point: Vec3) -> f32 {
    let point = point.as_dvec3();
    let distance = local_distance * instance.min_scale;
    let aabb_distance = point.distance(point.max(instance.bounds.min).min(instance.bounds.max)) as f32;
    if aabb_distance > 0.0 { distance.max(aabb_distance) } else { distance }
}
