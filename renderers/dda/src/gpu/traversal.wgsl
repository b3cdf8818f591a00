// The core loop: 3D DDA with empty-brick skipping.

import package::dispatch::increment_counter;
import package::math::{infinity, min_element, to_unsigned, transform_normal};
import package::resources::{CELL_STEPS, FIRST_FILLED_CODE, GRID_COUNT, grids, packed_codes};
import package::shading::{intersect_box, safe_reciprocal};

struct GridHit {
    // Infinity for a miss.
    t: f32,
    // In grid space, from the filled cell to the empty one.
    normal: vec3f,
    material: u32,
}

// `cell` must be in bounds.
fn get_code(grid: u32, cell: vec3f) -> u32 {
    let size = vec3u(grids[grid].size);
    let coordinates = to_unsigned(cell);
    let index = (coordinates.y * size.z + coordinates.z) * size.x + coordinates.x;
    let first_word = select(0u, grids[grid].first_word, GRID_COUNT > 1u);
    // WGSL takes the shift count modulo 32, so it is 0 for an even `index` and 16 for an odd one.
    return (packed_codes[first_word + (index >> 1u)] >> (index << 4u)) & 0xffffu;
}

// Returns the cell that contains `point`, clamped to the border.
fn find_cell(grid: u32, point: vec3f) -> vec3f {
    return clamp(floor(point), vec3f(), vec3f(grids[grid].size - 1));
}

fn get_world_normal(grid: u32, normal: vec3f) -> vec3f {
    return normalize(transform_normal(normal, grids[grid].from_world));
}

// Returns the first face between a filled and an empty cell along a grid-space ray.
fn traverse_grid(grid: u32, origin: vec3f, direction: vec3f, t_max: f32) -> GridHit {
    let inverse_direction = safe_reciprocal(direction);
    let octant = vec3f(inverse_direction > vec3f());
    // Clip the ray to the centres of the border cells.
    let center = vec3f(grids[grid].size) / 2.0;
    let interval = intersect_box(origin - center, inverse_direction, center - 0.5);
    let t_enter = max(interval.x, 0.0);
    let t_exit = min(interval.y, t_max);
    var hit = GridHit(infinity(), vec3f(), 0u);
    if !(t_enter < t_exit) { return hit; }

    var cell = find_cell(grid, origin + direction * t_enter);
    var code = get_code(grid, cell);
    let starts_inside = code >= FIRST_FILLED_CODE;
    var step_count = 0u;
    loop {
        step_count++;
        // The brick size and its reciprocal are powers of two, built from the exponent field.
        let exponent = select(code, 0u, starts_inside) << 23u;
        let brick = floor(cell * bitcast<f32>(0x3f800000u - exponent));
        let exit_planes = (brick + octant) * bitcast<f32>(0x3f800000u + exponent);
        let t_planes = (exit_planes - origin) * inverse_direction;
        let t = min_element(t_planes);
        if !(t < t_exit) { break; }
        let is_x = t_planes.x == t;
        let is_y = !is_x & (t_planes.y == t);
        let exit_axis = vec3(is_x, is_y, !(is_x | is_y));

        // On the other two axes, clamp so that rounding neither leaves the brick nor steps backward.
        let last_cell = exit_planes - octant;
        let exit_cell = min(max(floor(origin + direction * t), min(cell, last_cell)), max(cell, last_cell));
        cell = select(exit_cell, exit_planes + (octant - 1.0), exit_axis);
        let previous_code = code;
        code = get_code(grid, cell);
        if (code >= FIRST_FILLED_CODE) != starts_inside {
            let step_direction = select(vec3f(), 2.0 * octant - 1.0, exit_axis);
            let normal = select(-step_direction, step_direction, starts_inside);
            hit = GridHit(t, normal, max(previous_code, code) - FIRST_FILLED_CODE);
            break;
        }
    }
    increment_counter(CELL_STEPS, step_count);
    return hit;
}
