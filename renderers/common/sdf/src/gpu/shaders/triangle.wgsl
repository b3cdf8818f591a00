// Single triangles, as in `triangle.rs`. Each lies in the plane y = 0 of its instance.

import package::march::{HitAttributes, LocalRay, get_local_position, is_triangle};
import package::math::{copysign, min_element, transform_point};
import package::resources::{GpuShape, TRIANGLE_POSITION_ERROR, triangle_shapes};
import package::shading::safe_reciprocal;

// The distance from the projection of `point` to the nearest edge line, positive inside.
fn compute_edge_distance(index: u32, point: vec3f) -> f32 {
    return min_element(transform_point(point, triangle_shapes[index].edge_distances));
}

// Whether the ray crosses the triangle between 0 and `t_max`.
fn is_triangle_crossed(local_ray: LocalRay, t_max: f32) -> bool {
    let t = -local_ray.origin.y * safe_reciprocal(local_ray.direction).y;
    let edge_distance = compute_edge_distance(local_ray.shape.index, get_local_position(local_ray, t));
    return t > 0.0 && t < t_max && edge_distance + t * length(local_ray.direction) * TRIANGLE_POSITION_ERROR > 0.0;
}

// The signed distance to the plane, or if `is_estimate` the unsigned distance to the triangle.
fn compute_triangle_distance(index: u32, point: vec3f, is_estimate: bool) -> f32 {
    if !is_estimate { return point.y; }
    return length(vec2f(min(compute_edge_distance(index, point), 0.0), point.y));
}

fn interpolate_triangle_attributes(shape: GpuShape, point: vec3f) -> HitAttributes {
    let normal = transform_point(point, triangle_shapes[shape.index].normal);
    let color = transform_point(point, triangle_shapes[shape.index].color);
    return HitAttributes(normal * copysign(1.0, normal.y), color, shape.slot, 0.0);
}

// The texture coordinates at `t`: zero for any other kind of shape.
fn interpolate_uv(local_ray: LocalRay, t: f32) -> vec2f {
    if !is_triangle(local_ray) { return vec2f(); }
    return transform_point(get_local_position(local_ray, t), triangle_shapes[local_ray.shape.index].uv).xy;
}
