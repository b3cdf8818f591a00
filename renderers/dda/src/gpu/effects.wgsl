// Ambient occlusion from the occupancy of neighbouring cells.

import package::face_ao::compute_face_ao;
import package::math::{transform_point, transform_vector};
import package::resources::{FIRST_FILLED_CODE, GRID_COUNT, grids};
import package::shading::major_axis;
import package::traversal::{find_cell, get_code};
import package::types::Ray;

fn compute_ambient_occlusion(ray: Ray) -> f32 {
    var visibility = 1.0;
    for (var grid = 0u; grid < GRID_COUNT; grid++) {
        visibility = min(visibility, compute_grid_ao(grid, ray));
    }
    return visibility;
}

// Uses the 3×3 cells in front of the face.
fn compute_grid_ao(grid: u32, ray: Ray) -> f32 {
    let point = transform_point(ray.origin, grids[grid].from_world);
    let normal = transform_vector(ray.direction, grids[grid].from_world);
    let axis = major_axis(abs(normal));
    var occupancy = 0u;
    for (var bit = 0u; bit < 9u; bit++) {
        let neighbor = floor(point) + axis.zxy * (f32(bit % 3u) - 1.0) + axis.yzx * (f32(bit / 3u) - 1.0);
        occupancy |= u32(get_code(grid, find_cell(grid, neighbor)) >= FIRST_FILLED_CODE) << bit;
    }
    let uv = vec2f(dot(axis.zxy, fract(point)), dot(axis.yzx, fract(point)));
    return compute_face_ao(uv, ray.t_max * length(normal), occupancy);
}
