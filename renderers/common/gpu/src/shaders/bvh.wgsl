// Stack-based traversal of a binary BVH. A `cone` is a radius around the ray: its value at the origin, and its growth
// per unit of distance. It is zero for an ordinary ray.

import package::math::{max_element, min_element};
import package::resources::{INVALID_INDEX, LEAF_FLAG, STACK_DEPTH, bvh_nodes};
import package::shading::safe_reciprocal;

// A stack in workgroup memory would lower the occupancy too far.
var<private> stack: array<u32, STACK_DEPTH>;

struct Traversal {
    origin: vec3f,
    inverse_direction: vec3f,
    // `origin * inverse_direction`.
    scaled_origin: vec3f,
    // The child reference to visit next.
    next: u32,
    stack_size: u32,
    node_visits: u32,
}

// The traversal uses the stack from `stack_base` up.
fn start_traversal(root: u32, origin: vec3f, direction: vec3f, stack_base: u32) -> Traversal {
    let inverse_direction = safe_reciprocal(direction);
    stack[stack_base] = INVALID_INDEX;
    return Traversal(origin, inverse_direction, origin * inverse_direction, root, stack_base + 1u, 0u);
}

// Expands an AABB by the largest radius that `cone` can have inside it. `offset` runs from its centre to the ray origin.
fn expand_by_cone(offset: vec3f, half_extent: vec3f, t_max: f32, cone: vec2f) -> vec3f {
    if all(cone == vec2f()) { return half_extent; }
    return half_extent + cone.x + min(min(length(abs(offset) + half_extent), t_max) * cone.y, 1e17);
}

// The slab test: returns the ray's interval in a child's AABB, clipped to [0, t_max].
fn intersect_child(traversal: Traversal, packed_center: vec4u, half_extent: vec4f, t_max: f32, cone: vec2f) -> vec2f {
    let center = bitcast<vec3f>(packed_center.xyz);
    let t_center = fma(center, traversal.inverse_direction, -traversal.scaled_origin);
    let expanded = expand_by_cone(traversal.origin - center, half_extent.xyz, t_max, cone);
    let t_enter = max_element(fma(-expanded, abs(traversal.inverse_direction), t_center));
    let t_exit = min_element(fma(expanded, abs(traversal.inverse_direction), t_center));
    // The AABB is padded for its own rounding; the factor covers that of the ray.
    return vec2f(max(t_enter, 0.0), min(t_exit * 1.000001, t_max));
}

// Descends to the nearer intersected child of an interior node, and pushes the other.
fn visit_interior(traversal: ptr<function, Traversal>, t_max: f32, cone: vec2f) {
    let node = bvh_nodes[(*traversal).next];
    let left = intersect_child(*traversal, node.left_center, node.left_half_extent, t_max, cone);
    let right = intersect_child(*traversal, node.right_center, node.right_half_extent, t_max, cone);
    let hits_left = left.x <= left.y;
    let hits_right = right.x <= right.y;
    let is_right_first = hits_right & (!hits_left | (right.x < left.x));
    (*traversal).next = select(node.left_center.w, node.right_center.w, is_right_first);
    if hits_left & hits_right {
        stack[(*traversal).stack_size] = select(node.right_center.w, node.left_center.w, is_right_first);
        (*traversal).stack_size++;
    } else if !(hits_left | hits_right) {
        pop_stack(traversal);
    }
    (*traversal).node_visits++;
}

fn pop_stack(traversal: ptr<function, Traversal>) {
    (*traversal).stack_size--;
    (*traversal).next = stack[(*traversal).stack_size];
}

// Returns the payload of the next intersected leaf, in approximate front-to-back order, or `INVALID_INDEX`.
fn find_next_leaf(traversal: ptr<function, Traversal>, t_max: f32, cone: vec2f) -> u32 {
    while (*traversal).next < LEAF_FLAG { visit_interior(traversal, t_max, cone); }
    let leaf = (*traversal).next;
    if leaf == INVALID_INDEX { return INVALID_INDEX; }
    pop_stack(traversal);
    return leaf & ~LEAF_FLAG;
}
