// Trilinear lookups in the distance grid of a mesh, as in `distance_grid.rs`.

import package::march::{HitAttributes, get_tetrahedron_vertex};
import package::resources::{GRID_UNIT, GridShape, NO_SAMPLES, grid_shapes, sdf_samples};

fn to_grid_space(grid: GridShape, point: vec3f) -> vec3f { return (point - grid.origin) / grid.cell_size; }
fn clamp_to_grid(grid: GridShape, position: vec3f) -> vec3f {
    return clamp(position, vec3f(), vec3f(grid.size) - 1.001);
}
fn get_node_index(grid: GridShape, node: vec3u) -> u32 {
    return (node.z * grid.size.y + node.y) * grid.size.x + node.x;
}

// Each word packs the `i16` distances of two nodes that are adjacent in x.
fn interpolate_x(index: u32, fraction: f32) -> f32 {
    let pair = i32(sdf_samples[index]);
    return mix(f32((pair << 16u) >> 16u), f32(pair >> 16u), fraction);
}

fn compute_grid_distance(index: u32, point: vec3f) -> f32 {
    let grid = grid_shapes[index];
    let clamped = clamp_to_grid(grid, to_grid_space(grid, point));
    let fraction = fract(clamped);
    let z0 = grid.distances_offset + get_node_index(grid, vec3u(clamped));
    let z1 = z0 + grid.size.x * grid.size.y;
    let distance = GRID_UNIT * mix(
        mix(interpolate_x(z0, fraction.x), interpolate_x(z0 + grid.size.x, fraction.x), fraction.y),
        mix(interpolate_x(z1, fraction.x), interpolate_x(z1 + grid.size.x, fraction.x), fraction.y),
        fraction.z,
    );
    // The grid is convex and contains the surface, so the distance from an exterior point is at least the hypotenuse of
    // `outside` and `distance`.
    let outside = to_grid_space(grid, point) - clamped;
    return select(distance, length(vec4f(outside, distance)), any(outside != vec3f())) * grid.cell_size;
}

fn sample_grid_attributes(index: u32, point: vec3f) -> HitAttributes {
    let grid = grid_shapes[index];
    var attributes = HitAttributes(vec3f(), vec3f(1.0), 0u, 0.0);
    for (var vertex_index = 0u; vertex_index < 4u; vertex_index++) {
        let offset = get_tetrahedron_vertex(vertex_index);
        attributes.normal += offset * compute_grid_distance(index, point + offset * grid.cell_size / 2.0);
    }
    let node = get_node_index(grid, vec3u(clamp_to_grid(grid, to_grid_space(grid, point)) + 0.5));
    if grid.slots_offset != NO_SAMPLES { attributes.slot = sdf_samples[grid.slots_offset + node]; }
    if grid.colors_offset != NO_SAMPLES {
        let sqrt_color = unpack4x8unorm(sdf_samples[grid.colors_offset + node]).rgb;
        attributes.vertex_color = sqrt_color * sqrt_color;
    }
    return attributes;
}
