// The types and counters that the shapes, the stepper and the tracer share.

import package::dispatch::increment_counter;
import package::math::copysign;
import package::resources::{
    GROUND_SPHERE, GpuInstance, GpuShape, HAS_GROUND_SPHERE_SHAPES, HAS_TRIANGLE_SHAPES, HAS_VOXELS_SHAPES,
    NODES_OPENED, PRIMITIVE_DISTANCES, STEPS, TRIANGLE, VOXELS
};
import package::types::Ray;

// A ray in the coordinates of one instance. The parameter `t` remains a world-space length.
struct LocalRay {
    instance: GpuInstance,
    shape: GpuShape,
    origin: vec3f,
    direction: vec3f,
    t_enter: f32,
    t_exit: f32,
    // 1 if the ray starts outside the surface, -1 if inside, and 0 if unknown.
    origin_sign: f32,
}

// `t` is infinite for a miss.
struct MarchHit { t: f32, position_error: f32, origin_sign: f32 }

// A hit's attributes in local coordinates. `t_offset` is the remaining ray distance to the surface.
struct HitAttributes { normal: vec3f, vertex_color: vec3f, slot: u32, t_offset: f32 }

var<private> step_count: u32;
var<private> primitive_evaluation_count: u32;

fn flush_counters(node_visit_count: u32) {
    increment_counter(NODES_OPENED, node_visit_count);
    increment_counter(STEPS, step_count);
    increment_counter(PRIMITIVE_DISTANCES, primitive_evaluation_count);
    step_count = 0u;
    primitive_evaluation_count = 0u;
}

// The sample offsets of the four-point finite-difference gradient.
fn get_tetrahedron_vertex(index: u32) -> vec3f {
    return vec3f(vec3u(index, index >> 1u, ~index ^ (index >> 1u)) & vec3u(1u)) * 2.0 - 1.0;
}

fn get_pixel_width(ray: Ray, t: f32) -> f32 { return fma(t, ray.cone_spread, ray.cone_width); }
fn get_local_position(local_ray: LocalRay, t: f32) -> vec3f { return local_ray.origin + local_ray.direction * t; }
fn is_voxels(local_ray: LocalRay) -> bool { return HAS_VOXELS_SHAPES && local_ray.shape.kind == VOXELS; }
fn is_triangle(local_ray: LocalRay) -> bool { return HAS_TRIANGLE_SHAPES && local_ray.shape.kind == TRIANGLE; }
fn is_ground_sphere(local_ray: LocalRay) -> bool {
    return HAS_GROUND_SPHERE_SHAPES && local_ray.shape.kind == GROUND_SPHERE;
}

// Returns `origin_sign`, or if that is unknown the sign of the ray's first `distance`.
fn update_origin_sign(origin_sign: f32, distance: f32) -> f32 {
    return select(origin_sign, copysign(1.0, distance), origin_sign == 0.0);
}
