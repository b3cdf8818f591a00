// The SDF of a CSG tree: a smooth-minimum reduction over the children that the pruning grid keeps at a point.

import package::dispatch::get_workgroup_index;
import package::march::{get_tetrahedron_vertex, primitive_evaluation_count};
import package::materials::evaluate_material;
import package::math::{copysign, transform_point};
import package::primitives::{primitive_distance, smooth_min, smooth_min_weight};
import package::resources::{
    BEGIN_GROUP, CSG_ROOT_COUNT, CsgRoot, END_GROUP, FAR_DISTANCE, HAS_UNBOUNDED_CSG, INVALID_INDEX, LAST_CHILD,
    MAX_CSG_DEPTH, NEEDS_ESTIMATES, csg_nodes, csg_roots, list_entry_count, output_cells, output_lists, pruned_cells,
    pruned_lists, slot_materials, unpruned_lists
};
import package::shading::mix_materials;
import package::types::{MaterialSample, create_interaction};

// A cell is near if the distance at its centre is at most this many cell radii. Near cells keep a child list.
const NEAR_CELL_RADII = 2.5;
// A far cell keeps no list that is longer than this.
const MAX_FAR_CHILDREN = 16u;

// A cell holds `2 * offset + 1` for its child list, or else the bits of a signed distance bound with bit 0 cleared.
fn encode_list(offset: u32) -> u32 { return 2u * offset + 1u; }
fn has_list(cell: u32) -> bool { return (cell & 1u) != 0u; }

struct CsgValue { distance: f32, material: MaterialSample }

// The surface point at which materials are evaluated. With `first_slot` equal to `INVALID_INDEX`, they are skipped.
struct MaterialQuery { position: vec3f, normal: vec3f, first_slot: u32 }

fn skip_materials() -> MaterialQuery { return MaterialQuery(vec3f(), vec3f(), INVALID_INDEX); }

fn evaluate_slot(query: MaterialQuery, slot: u32) -> MaterialSample {
    return evaluate_material(create_interaction(query.position, query.normal, slot_materials[query.first_slot + slot]));
}

fn compute_smooth_union(a: CsgValue, b: CsgValue, blend: f32) -> CsgValue {
    let weight = smooth_min_weight(a.distance, b.distance, blend);
    return CsgValue(smooth_min(a.distance, b.distance, blend), mix_materials(a.material, b.material, weight));
}

fn evaluate_subtree(first_node: u32, point: vec3f, query: MaterialQuery) -> CsgValue {
    // The accumulators of the enclosing groups, innermost first. Shifting, unlike indexing, keeps them in registers.
    var stack: array<CsgValue, MAX_CSG_DEPTH + 1u>;
    var depth = 0u;
    var value: CsgValue;
    for (var index = first_node; ; index++) {
        let node = csg_nodes[index];
        if MAX_CSG_DEPTH > 0u && node.opcode == BEGIN_GROUP {
            for (var entry = MAX_CSG_DEPTH; entry > 0u; entry--) { stack[entry] = stack[entry - 1u]; }
            stack[0] = CsgValue(FAR_DISTANCE, MaterialSample());
            depth++;
            continue;
        }
        if MAX_CSG_DEPTH > 0u && node.opcode == END_GROUP {
            value = CsgValue(stack[0].distance * node.factor, stack[0].material);
            for (var entry = 0u; entry < MAX_CSG_DEPTH; entry++) { stack[entry] = stack[entry + 1u]; }
            depth--;
        } else {
            let distance = primitive_distance(node.opcode, node.dimensions, transform_point(point, node.to_local));
            value.distance = fma(distance, node.factor, node.offset);
            if query.first_slot != INVALID_INDEX { value.material = evaluate_slot(query, node.slot); }
        }
        if MAX_CSG_DEPTH == 0u || depth == 0u { break; }
        stack[0] = compute_smooth_union(stack[0], value, node.blend);
    }
    return value;
}

fn evaluate_list(root: CsgRoot, cell: u32, point: vec3f, query: MaterialQuery) -> CsgValue {
    var value = CsgValue(FAR_DISTANCE, MaterialSample());
    // Mesa 22's software adapter loses the result if the loop ends by `break`.
    var child = 0u;
    for (var index = cell / 2u; child < LAST_CHILD; index++) {
        child = pruned_lists[index];
        value = compute_smooth_union(value, evaluate_subtree(child & ~LAST_CHILD, point, query), root.blend);
        primitive_evaluation_count++;
    }
    return CsgValue(value.distance * root.sign, value.material);
}

fn load_cell(root: CsgRoot, point: vec3f) -> u32 {
    let size = vec3f(root.grid_size);
    let scale = root.inverse_cell_size / size;
    let uvw = fma(point, scale, -root.grid_min * scale);
    if root.inverse_cell_size == 0.0 || (HAS_UNBOUNDED_CSG && root.is_unbounded != 0u && any(uvw != saturate(uvw))) {
        return encode_list(root.first_child);
    }
    // Adding 2¹⁵ leaves a fixed-point coordinate with 8 fraction bits in the mantissa, which avoids a conversion.
    let cell = (bitcast<vec3u>(fma(saturate(uvw), size - 0.004, vec3f(32768.0))) >> vec3u(8u)) - 0x470000u;
    return pruned_cells[root.first_cell + (cell.z * root.grid_size.y + cell.y) * root.grid_size.x + cell.x];
}

fn get_root(index: u32) -> CsgRoot { return csg_roots[select(index, 0u, CSG_ROOT_COUNT == 1u)]; }

fn compute_csg_distance(root_index: u32, point: vec3f) -> f32 {
    let cell = load_cell(get_root(root_index), point);
    if !has_list(cell) { return bitcast<f32>(cell); }
    return evaluate_list(get_root(root_index), cell, point, skip_materials()).distance;
}

// Falls back to all children, since a hit with a large tolerance may lie in a cell without a list.
fn load_list(root: CsgRoot, point: vec3f) -> u32 {
    let cell = load_cell(root, point);
    return select(encode_list(root.first_child), cell, has_list(cell));
}

fn compute_csg_gradient(root_index: u32, point: vec3f, epsilon: f32) -> vec3f {
    let list = load_list(get_root(root_index), point);
    var gradient = vec3f();
    for (var index = 0u; index < 4u; index++) {
        let offset = get_tetrahedron_vertex(index);
        gradient +=
            offset * evaluate_list(get_root(root_index), list, point + offset * epsilon, skip_materials()).distance;
    }
    return gradient;
}

fn evaluate_csg_material(root_index: u32, point: vec3f, query: MaterialQuery) -> MaterialSample {
    let root = get_root(root_index);
    if root.uniform_slot == 0u { return evaluate_list(root, load_list(root, point), point, query).material; }
    return evaluate_slot(query, root.uniform_slot - 1u);
}

@compute @workgroup_size(64)
fn copy_unpruned_lists(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = get_workgroup_index(group) * 64u + lane;
    if index < arrayLength(&unpruned_lists) { output_lists[index] = unpruned_lists[index]; }
    if index == 0u { atomicStore(&list_entry_count, arrayLength(&unpruned_lists)); }
}

// Binary search for the last root whose `first_cell` is at most `cell_index`.
fn find_root_of_cell(cell_index: u32) -> u32 {
    var low = 0u;
    var high = CSG_ROOT_COUNT;
    while high - low > 1u {
        let midpoint = (low + high) / 2u;
        if csg_roots[midpoint].first_cell <= cell_index { low = midpoint; } else { high = midpoint; }
    }
    return low;
}

// Every child is 1-Lipschitz. So one that exceeds the running minimum at the cell's centre by `threshold` has no effect
// in the cell, and one that is below it by `threshold` makes all earlier children irrelevant. The first pass counts the
// remaining children, and the second writes them.
@compute @workgroup_size(64)
fn prune_cells(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let cell_index = get_workgroup_index(group) * 64u + lane;
    let root = csg_roots[find_root_of_cell(cell_index)];
    let local_index = cell_index - root.first_cell;
    let size = root.grid_size;
    let cell = vec3u(local_index % size.x, local_index / size.x % size.y, local_index / size.x / size.y);
    if cell.z >= size.z { return; }
    let center = root.grid_min + (vec3f(cell) + 0.5) / root.inverse_cell_size;
    // Half the cell's diagonal, plus the rounding error of `load_cell`.
    let radius = 0.875 / root.inverse_cell_size;
    let threshold = 2.0 * radius + root.blend;

    var encoded = encode_list(root.first_child);
    var first_relevant = 0u;
    var list_offset = 0u;
    var list_length = 0u;
    for (var pass_index = 0u; pass_index < 2u; pass_index++) {
        var minimum = FAR_DISTANCE;
        var count = 0u;
        for (var index = root.first_child; index < root.first_child + root.child_count; index++) {
            let child = unpruned_lists[index] & ~LAST_CHILD;
            let distance = evaluate_subtree(child, center, skip_materials()).distance;
            if pass_index == 0u && minimum >= distance + threshold {
                first_relevant = index;
                count = 0u;
            }
            if distance < minimum + threshold && index >= first_relevant {
                if count < list_length {
                    output_lists[list_offset + count] = child | select(0u, LAST_CHILD, count + 1u == list_length);
                }
                count++;
            }
            minimum = smooth_min(minimum, distance, root.blend);
        }
        if pass_index == 1u {
            encoded = select(encoded, encode_list(list_offset), count == list_length && count > 0u);
            break;
        }
        let is_far = abs(minimum) > NEAR_CELL_RADII * radius;
        if is_far {
            encoded = bitcast<u32>(copysign(abs(minimum) - radius, minimum * root.sign)) & ~1u;
            if !NEEDS_ESTIMATES || count > MAX_FAR_CHILDREN { break; }
        }
        // Half of the buffer is reserved for near cells.
        let capacity = arrayLength(&output_lists) / select(1u, 2u, is_far);
        if atomicLoad(&list_entry_count) + count > capacity { break; }
        list_offset = atomicAdd(&list_entry_count, count);
        list_length = count;
        if list_offset + count > capacity { break; }
    }
    output_cells[cell_index] = encoded;
}
