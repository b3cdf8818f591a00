// Clipping and SDF evaluation for an instance of any kind of shape.

import package::bvh::expand_by_cone;
import package::csg::{compute_csg_distance, compute_csg_gradient};
import package::grid_sdf::{compute_grid_distance, sample_grid_attributes};
import package::march::{
    HitAttributes, LocalRay, MarchHit, get_local_position, get_pixel_width, is_ground_sphere, is_triangle, is_voxels,
    primitive_evaluation_count
};
import package::math::{copysign, max_element, transform_point, transform_vector};
import package::primitives::{primitive_distance, primitive_normal};
import package::resources::{
    CSG, GRID, HAS_CSG_SHAPES, HAS_GRID_SHAPES, HAS_PRIMITIVE_SHAPES, HAS_TERRAIN_SHAPES, MAX_DISTANCE_DIAGONALS,
    PRIMITIVE, TERRAIN, scene_diagonal, sdf_instances, shapes
};
import package::shading::{intersect_box, safe_reciprocal};
import package::terrain_sdf::{compute_terrain_distance, interpolate_terrain_attributes};
import package::triangle::{compute_triangle_distance, interpolate_triangle_attributes, is_triangle_crossed};
import package::types::Ray;
import package::voxel_sdf::{compute_voxel_distance, find_voxel_face};

// Transforms `ray` and clips it to the instance's AABB, expanded by the cone radius `margin.x + margin.y * t`.
fn enter_instance(ray: Ray, instance_index: u32, margin: vec2f) -> LocalRay {
    let instance = sdf_instances[instance_index];
    let shape = shapes[instance.shape_index];
    let origin = transform_point(ray.origin, instance.to_local);
    let direction = transform_vector(ray.direction, instance.to_local);
    let is_unbounded = instance.feature_size == 0.0;
    let unbounded_t_max = MAX_DISTANCE_DIAGONALS * scene_diagonal[0].x + 2.0 * max_element(abs(ray.origin));
    let t_max = min(ray.t_max, select(1e30, unbounded_t_max, is_unbounded));
    let from_center = origin - shape.center;
    let half_extent =
        expand_by_cone(from_center, shape.half_extent, t_max / instance.min_scale, margin / vec2f(instance.min_scale, 1.0));
    let interval = intersect_box(from_center, safe_reciprocal(direction), half_extent);
    // Padded, so that rounding puts neither end on the wrong side of a face that coincides with the AABB.
    let t_enter = max(interval.x * (1.0 - 1e-5), 0.0);
    let t_exit = min(interval.y * (1.0 + 1e-5), t_max);
    var local_ray =
        LocalRay(instance, shape, origin, direction, t_enter, t_exit, select(0.0, 1.0, t_enter > 0.0 && !is_unbounded));
    if is_triangle(local_ray) {
        // Only effects have a margin, and they query the unsigned distance.
        local_ray.origin_sign = 1.0;
        if all(margin == vec2f()) {
            local_ray.origin_sign = copysign(1.0, origin.y);
            if !is_triangle_crossed(local_ray, t_max) { local_ray.t_exit = -1.0; }
        }
    }
    return local_ray;
}

// See `SdfInstance::rounding_error`.
fn compute_rounding_error(local_ray: LocalRay) -> f32 {
    let translation = transform_point(vec3f(), local_ray.instance.to_local);
    let magnitude = min(max_element(abs(translation)), max_element(local_ray.shape.half_extent));
    // This is 2^-23. WESL does not preserve hexadecimal float literals.
    return 1.1920929e-7 * magnitude * local_ray.instance.min_scale;
}

// Returns the signed distance at `t` in world units: a lower bound on its magnitude, unless `is_estimate`.
fn evaluate_sdf(local_ray: LocalRay, t: f32, is_estimate: bool) -> f32 {
    let point = get_local_position(local_ray, t);
    let shape = local_ray.shape;
    var distance = 0.0;
    if HAS_CSG_SHAPES && shape.kind == CSG {
        distance = compute_csg_distance(shape.index, point);
    } else if HAS_PRIMITIVE_SHAPES && shape.kind == PRIMITIVE {
        distance = primitive_distance(shape.index, shape.parameters, point);
        primitive_evaluation_count++;
    } else if is_voxels(local_ray) {
        distance = compute_voxel_distance(shape.index, point, is_estimate);
    } else if HAS_TERRAIN_SHAPES && shape.kind == TERRAIN {
        distance = compute_terrain_distance(shape.index, point, is_estimate);
    } else if is_ground_sphere(local_ray) {
        let from_center = point + shape.parameters;
        distance =
            (dot(point, from_center + shape.parameters) + shape.anchor_power) / (length(from_center) + shape.radius);
    } else if is_triangle(local_ray) {
        distance = compute_triangle_distance(shape.index, point, is_estimate);
    } else if HAS_GRID_SHAPES {
        distance = compute_grid_distance(shape.index, point);
    }
    return distance * local_ray.instance.min_scale;
}

fn compute_hit_attributes(ray: Ray, local_ray: LocalRay, hit: MarchHit) -> HitAttributes {
    let point = get_local_position(local_ray, hit.t);
    let shape = local_ray.shape;
    if HAS_CSG_SHAPES && shape.kind == CSG {
        // A tenth of a pixel keeps edges sharp; the lower limit keeps rounding error out of the differences.
        let epsilon =
            max(get_pixel_width(ray, hit.t) * 0.1 / local_ray.instance.min_scale, max_element(abs(point)) * 5e-5);
        return HitAttributes(compute_csg_gradient(shape.index, point, epsilon), vec3f(1.0), 0u, 0.0);
    }
    if is_voxels(local_ray) {
        return find_voxel_face(shape.index, point, safe_reciprocal(local_ray.direction), hit.origin_sign < 0.0);
    }
    if HAS_TERRAIN_SHAPES && shape.kind == TERRAIN { return interpolate_terrain_attributes(shape.index, point); }
    if HAS_GRID_SHAPES && shape.kind == GRID { return sample_grid_attributes(shape.index, point); }
    if is_triangle(local_ray) { return interpolate_triangle_attributes(shape, point); }
    if is_ground_sphere(local_ray) { return HitAttributes(point + shape.parameters, vec3f(1.0), shape.slot, 0.0); }
    return HitAttributes(primitive_normal(shape.index, shape.parameters, point), vec3f(1.0), shape.slot, 0.0);
}
