// Ray intersection with CSG trees (Roth 1982). A thread has too few registers to store a ray's intervals, so it
// recomputes them at each endpoint.

import package::math::{infinity, transform_normal, transform_point, transform_vector};
import package::primitives::{find_endpoint_after, primitive_intervals, primitive_normal};
import package::resources::{
    BEGIN_OPERATION, COINCIDENCE_TOLERANCE, END_OPERATION, GpuObject, INTERSECTION, UNION, csg_instructions,
    slot_materials
};
import package::shading::{clamp_away_from_zero, intersect_box, normalize_or_zero, safe_reciprocal};
import package::types::{Ray, SurfaceHit, create_interaction};

// A ray segment of constant classification. It ends at `t_end`, on the primitive `instruction_index`.
struct CsgSegment { is_inside: bool, t_end: f32, instruction_index: u32 }

// Evaluates the program at `root` for the segment that starts at `t_min`. The ray is in object space.
fn evaluate_csg(root: u32, origin: vec3f, direction: vec3f, t_min: f32, t_max: f32) -> CsgSegment {
    let inverse_direction = safe_reciprocal(direction);
    var segment = CsgSegment(false, infinity(), root);
    // One accumulator bit per unfinished operation; bit 0 is the innermost.
    var inside_stack = 0u;
    var index = root;
    while index < csg_instructions[root].subtree_end {
        let instruction = csg_instructions[index];
        let t_bounds = intersect_box(origin - instruction.center, inverse_direction, instruction.half_extent);
        var is_inside = false;
        index++;
        if instruction.half_extent.x >= 0.0 && !(max(t_bounds.x, t_min) <= min(t_bounds.y, max(t_max, t_min))) {
            index = instruction.subtree_end;
        } else if instruction.opcode == BEGIN_OPERATION {
            inside_stack <<= 1u;
            continue;
        } else if instruction.opcode == END_OPERATION {
            is_inside = (inside_stack & 1u) != 0u;
            inside_stack >>= 1u;
        } else {
            let local_origin = transform_point(origin, instruction.to_primitive);
            let local_direction = transform_vector(direction, instruction.to_primitive);
            let intervals = primitive_intervals(instruction.opcode, instruction.sizes, local_origin, local_direction);
            is_inside = any((intervals.xz <= vec2f(t_min)) & (vec2f(t_min) < intervals.yw));
            let endpoint = min(find_endpoint_after(intervals.xy, t_min), find_endpoint_after(intervals.zw, t_min));
            if endpoint < segment.t_end {
                segment = CsgSegment(false, endpoint, index - 1u);
            }
        }
        let csg_operator = instruction.slot_and_operator & 3u;
        if csg_operator == UNION {
            inside_stack |= u32(is_inside);
        } else if is_inside != (csg_operator == INTERSECTION) {
            inside_stack &= ~1u;
        }
    }
    segment.is_inside = inside_stack != 0u;
    return segment;
}

// Returns the last segment before the classification first changes. For a miss, its `t_end` is at least `t_max`.
fn intersect_csg(root: u32, origin: vec3f, direction: vec3f, t_max: f32) -> CsgSegment {
    var segment = CsgSegment(false, 0.0, root);
    loop {
        let next = evaluate_csg(root, origin, direction, segment.t_end * (1.0 + COINCIDENCE_TOLERANCE), t_max);
        if segment.t_end > 0.0 && next.is_inside != segment.is_inside { break; }
        segment = next;
        if !(next.t_end < t_max) || csg_instructions[root].opcode != BEGIN_OPERATION { break; }
    }
    return segment;
}

// Returns the surface at the end of `segment`. `ray` is in world space.
fn resolve_csg_surface(ray: Ray, object: GpuObject, segment: CsgSegment) -> SurfaceHit {
    let instruction = csg_instructions[segment.instruction_index];
    let t = segment.t_end;
    let object_position =
        transform_point(ray.origin, object.to_object) + transform_vector(ray.direction, object.to_object) * t;
    let local_position = transform_point(object_position, instruction.to_primitive);
    let local_normal = primitive_normal(instruction.opcode, instruction.sizes, local_position);
    let object_normal = transform_normal(local_normal, instruction.to_primitive);
    let world_normal = transform_normal(object_normal, object.to_object);
    // Only the rounding error along the normal counts, so that the bound stays small on a large, thin box.
    let magnitude =
        dot(abs(local_normal), abs(local_position) + abs(transform_point(vec3f(), instruction.to_primitive)))
        + dot(abs(object_normal), abs(transform_point(vec3f(), object.to_object)));
    let position_error = magnitude * COINCIDENCE_TOLERANCE / clamp_away_from_zero(length(world_normal));
    // The outward normal of a subtracted primitive points into the solid.
    let is_inward = (dot(world_normal, ray.direction) > 0.0) != segment.is_inside;
    let normal = normalize_or_zero(select(world_normal, -world_normal, is_inward));
    let material = slot_materials[object.material_offset + instruction.slot_and_operator / 4u];
    let surface = create_interaction(ray.origin + ray.direction * t, normal, material);
    return SurfaceHit(t, position_error, !segment.is_inside, surface);
}
