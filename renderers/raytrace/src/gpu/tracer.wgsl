// Single-ray traversal of a two-level BVH. `trace_ray` finds a `Hit`, and `resolve_surface` converts it to a
// `SurfaceHit`.

import package::bvh::{find_next_leaf, pop_stack, start_traversal, visit_interior};
import package::csg::{CsgSegment, intersect_csg, resolve_csg_surface};
import package::dispatch::increment_counter;
import package::math::{evaluate_plane, infinity, transform_normal, transform_point, transform_vector};
import package::meshes::{EdgeFunctions, compute_edge_functions, interpolate_attributes};
import package::primitives::{find_endpoint_after, intersect_sphere};
import package::resources::{
    CSG_OBJECT, GROUND_OBJECT, HAS_CSG_OBJECTS, HAS_GROUND_OBJECTS, HAS_MESH_OBJECTS, HAS_SPHERE_OBJECTS, INVALID_INDEX,
    IS_SINGLE_MESH, LEAF_FLAG, LEAVES_MET, MESH_OBJECT, NODES_OPENED, PLANES, ROOT, SPHERE_OBJECT,
    UNBOUNDED_OBJECT_COUNT, objects, planes, triangles, unbounded_objects
};
import package::shading::{clamp_away_from_zero, major_axis};
import package::types::{Ray, SurfaceHit, create_hit, create_miss};

const NO_INSTANCE = 0xffffffffu;
const STARTS_INSIDE_FLAG = 0x80000000u;

// Barycentrics are recomputed for the closest hit, which saves registers during traversal.
struct Hit {
    // `ray.t_max` for a miss.
    t: f32,
    // An index into `objects`, or `NO_INSTANCE` for a plane.
    instance_id: u32,
    // The index of a plane, a triangle or a CSG instruction; the last may have `STARTS_INSIDE_FLAG`.
    primitive_id: u32,
}

// A ray in object space, with the shear of Woop, Benthin and Wald (2013) as two planes that contain the ray.
struct ShearedRay { origin: vec3f, direction: vec3f, x_plane: vec4f, y_plane: vec4f }

fn shear_ray(ray: Ray, to_object: mat3x4f) -> ShearedRay {
    let origin = select(transform_point(ray.origin, to_object), ray.origin, IS_SINGLE_MESH);
    let direction = select(transform_vector(ray.direction, to_object), ray.direction, IS_SINGLE_MESH);
    let axis = major_axis(abs(direction));
    let slope = direction / dot(direction, axis);
    let x_axis = axis.zxy - axis * dot(slope, axis.zxy);
    let y_axis = axis.yzx - axis * dot(slope, axis.yzx);
    return ShearedRay(origin, direction, vec4f(x_axis, -dot(x_axis, origin)), vec4f(y_axis, -dot(y_axis, origin)));
}

fn shear_vertex(ray: ShearedRay, position: vec4f) -> vec2f {
    return vec2f(evaluate_plane(ray.x_plane, position.xyz), evaluate_plane(ray.y_plane, position.xyz));
}

fn test_coverage(ray: ShearedRay, triangle: array<vec4f, 3>) -> EdgeFunctions {
    return compute_edge_functions(
        shear_vertex(ray, triangle[0]), shear_vertex(ray, triangle[1]), shear_vertex(ray, triangle[2])
    );
}

fn unpack_normal(triangle: array<vec4f, 3>) -> vec3f { return vec3f(triangle[0].w, triangle[1].w, triangle[2].w); }

// Returns the ray parameter of the plane `normal` · p = `plane_distance`.
fn intersect_plane(normal: vec3f, plane_distance: f32, origin: vec3f, direction: vec3f) -> f32 {
    return (plane_distance - dot(normal, origin)) / dot(normal, direction);
}

fn intersect_triangle(
    ray: ShearedRay,
    triangle: array<vec4f, 3>,
    instance_id: u32,
    primitive_id: u32,
    hit: ptr<function, Hit>,
) {
    if !test_coverage(ray, triangle).inside { return; }
    let normal = unpack_normal(triangle);
    let t = intersect_plane(normal, evaluate_plane(vec4f(normal, 0.0), triangle[0].xyz), ray.origin, ray.direction);
    if t > 0.0 && t < (*hit).t { *hit = Hit(t, instance_id, primitive_id); }
}

// "If-if" traversal (Aila and Laine 2009): an iteration handles at most one node and one leaf, so a thread at a leaf
// does not wait for the other threads of its subgroup to descend.
fn intersect_mesh(ray: Ray, instance_id: u32, stack_base: u32, is_any_hit: bool, hit: ptr<function, Hit>) {
    let sheared = shear_ray(ray, objects[instance_id].to_object);
    var traversal = start_traversal(objects[instance_id].root, sheared.origin, sheared.direction, stack_base);
    var leaf_visits = 0u;
    while traversal.next != INVALID_INDEX {
        if traversal.next < LEAF_FLAG { visit_interior(&traversal, (*hit).t, vec2f()); }
        if traversal.next >= LEAF_FLAG && traversal.next != INVALID_INDEX {
            let first = (traversal.next & ~LEAF_FLAG) / 2u;
            let last = first + traversal.next % 2u;
            let pair = array(triangles[first], triangles[last]);
            intersect_triangle(sheared, pair[0], instance_id, first, hit);
            intersect_triangle(sheared, pair[1], instance_id, last, hit);
            leaf_visits++;
            pop_stack(&traversal);
            if is_any_hit && (*hit).t < ray.t_max { traversal.next = INVALID_INDEX; }
        }
    }
    increment_counter(NODES_OPENED, traversal.node_visits);
    increment_counter(LEAVES_MET, leaf_visits);
}

// Returns the first positive root, or infinity. See `ground_sphere.rs`.
fn intersect_ground_sphere(ray: Ray, normal: vec3f, altitude: f32, curvature: f32) -> f32 {
    let gradient = normal + ray.origin * curvature;
    let slope = dot(gradient, ray.direction);
    let height = dot(ray.origin, gradient + normal) + 2.0 * altitude;
    let discriminant = slope * slope - curvature * height;
    if !(discriminant > 0.0) { return infinity(); }
    let q = select(1.0, -1.0, slope > 0.0) * sqrt(discriminant) - slope;
    let t = select(q / curvature, height / q, height / q > 0.0);
    return select(infinity(), t, t > 0.0);
}

fn intersect_object(ray: Ray, instance_id: u32, stack_base: u32, is_any_hit: bool, hit: ptr<function, Hit>) {
    let kind = objects[instance_id].kind;
    if HAS_MESH_OBJECTS && kind == MESH_OBJECT {
        intersect_mesh(ray, instance_id, stack_base, is_any_hit, hit);
        return;
    }
    var candidate = Hit(infinity(), instance_id, 0u);
    if HAS_SPHERE_OBJECTS && kind == SPHERE_OBJECT {
        let sphere = objects[instance_id].to_object[0];
        candidate.t = find_endpoint_after(intersect_sphere(ray.origin - sphere.xyz, ray.direction, sphere.w), 0.0);
    } else if HAS_GROUND_OBJECTS && kind == GROUND_OBJECT {
        let rows = objects[instance_id].to_object;
        candidate.t = intersect_ground_sphere(ray, rows[0].xyz, rows[0].w, rows[1].x);
    } else if HAS_CSG_OBJECTS {
        let to_object = objects[instance_id].to_object;
        let origin = transform_point(ray.origin, to_object);
        let direction = transform_vector(ray.direction, to_object);
        let segment = intersect_csg(objects[instance_id].root, origin, direction, (*hit).t);
        let primitive_id = segment.instruction_index | select(0u, STARTS_INSIDE_FLAG, segment.is_inside);
        candidate = Hit(segment.t_end, instance_id, primitive_id);
    }
    increment_counter(LEAVES_MET, 1u);
    if candidate.t < (*hit).t { *hit = candidate; }
}

// Returns the closest hit in (0, `ray.t_max`), or the first that it finds if `is_any_hit`.
fn trace_ray(ray: Ray, is_any_hit: bool) -> Hit {
    var hit = Hit(ray.t_max, NO_INSTANCE, 0u);
    for (var i = 0u; i < PLANES; i++) {
        let t = intersect_plane(planes[i].normal, planes[i].offset, ray.origin, ray.direction);
        if t > 0.0 && t < hit.t { hit = Hit(t, NO_INSTANCE, i); }
    }
    // Most triangle scenes are one mesh in world space, which needs no TLAS traversal.
    if IS_SINGLE_MESH {
        if !(is_any_hit && hit.t < ray.t_max) { intersect_mesh(ray, 0u, 0u, is_any_hit, &hit); }
        return hit;
    }
    var traversal = start_traversal(ROOT, ray.origin, ray.direction, 0u);
    for (var i = 0u; !(is_any_hit && hit.t < ray.t_max); i++) {
        var instance_id: u32;
        if i < UNBOUNDED_OBJECT_COUNT {
            instance_id = unbounded_objects[i];
        } else {
            instance_id = find_next_leaf(&traversal, hit.t, vec2f());
        }
        if instance_id == INVALID_INDEX { break; }
        intersect_object(ray, instance_id, traversal.stack_size, is_any_hit, &hit);
    }
    increment_counter(NODES_OPENED, traversal.node_visits);
    return hit;
}

fn resolve_surface(ray: Ray, hit: Hit) -> SurfaceHit {
    let position = ray.origin + ray.direction * hit.t;
    if PLANES > 0u && hit.instance_id == NO_INSTANCE {
        return create_hit(ray, hit.t, 0.0, planes[hit.primitive_id].normal, planes[hit.primitive_id].material);
    }
    let object = objects[hit.instance_id];
    if HAS_SPHERE_OBJECTS && object.kind == SPHERE_OBJECT {
        return create_hit(ray, hit.t, 0.0, normalize(position - object.to_object[0].xyz), object.material_offset);
    }
    if HAS_GROUND_OBJECTS && object.kind == GROUND_OBJECT {
        let gradient = object.to_object[0].xyz + position * object.to_object[1].x;
        return create_hit(ray, hit.t, 0.0, normalize(gradient), object.material_offset);
    }
    if HAS_CSG_OBJECTS && object.kind == CSG_OBJECT {
        let segment = CsgSegment(hit.primitive_id >= STARTS_INSIDE_FLAG, hit.t, hit.primitive_id & ~STARTS_INSIDE_FLAG);
        return resolve_csg_surface(ray, object, segment);
    }
    let triangle = triangles[hit.primitive_id];
    let weights = test_coverage(shear_ray(ray, object.to_object), triangle).weights;
    let barycentrics = weights / clamp_away_from_zero(weights.x + weights.y + weights.z);
    let normal = normalize(transform_normal(unpack_normal(triangle), object.to_object));
    let surface = interpolate_attributes(
        hit.primitive_id, barycentrics, position, normal, object.to_object, object.material_offset
    );
    return SurfaceHit(hit.t, object.position_error, dot(normal, ray.direction) <= 0.0, surface);
}

fn intersect_closest(ray: Ray) -> SurfaceHit {
    let hit = trace_ray(ray, false);
    if !(hit.t < ray.t_max) { return create_miss(); }
    return resolve_surface(ray, hit);
}

fn test_occlusion(ray: Ray) -> bool { return trace_ray(ray, true).t < ray.t_max; }
