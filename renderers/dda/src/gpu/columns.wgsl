// One horizontal ray finds each column's wall. A pixel shows the nearer of that wall and the floor or ceiling plane.

import package::camera::evaluate_image_plane;
import package::dispatch::{get_pixel, get_workgroup_index, increment_counter};
import package::film::{is_in_image, store_pixel};
import package::lighting::{add_unshadowed_lights, apply_frame_fog};
import package::materials::evaluate_material;
import package::math::{infinity, transform_point, transform_vector};
import package::resources::{COLUMNS_PER_WORKGROUP, COLUMN_RAYS, FIRST_FILLED_CODE, frame, grids, wall_hits};
import package::shading::shade_ambient;
import package::traversal::{find_cell, get_code, get_world_normal, traverse_grid};
import package::types::{Bsdf, create_interaction};

fn get_grid_camera_position() -> vec3f { return transform_point(frame.camera_position, grids[0].from_world); }

// Stores each column's (depth, 4 × material + side).
@compute @workgroup_size(COLUMNS_PER_WORKGROUP)
fn cast_columns(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let column = get_workgroup_index(group) * COLUMNS_PER_WORKGROUP + index;
    if column >= frame.size.x { return; }
    let direction = transform_vector(evaluate_image_plane(vec2u(column, 0u)), grids[0].from_world);
    let hit = traverse_grid(0u, get_grid_camera_position(), direction * vec3f(1.0, 0.0, 1.0), infinity());
    let side = u32(hit.normal.z != 0.0) * 2u + u32(hit.normal.x + hit.normal.z > 0.0);
    wall_hits[column] = vec2f(hit.t, f32(hit.material * 4u + side));
    increment_counter(COLUMN_RAYS, 1u);
}

@compute @workgroup_size(8, 8)
fn fill_columns(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = get_pixel(thread);
    if !is_in_image(pixel) { return; }
    let origin = get_grid_camera_position();
    let world_direction = evaluate_image_plane(pixel);
    let direction = transform_vector(world_direction, grids[0].from_world);
    let step_y = select(-1.0, 1.0, direction.y > 0.0);
    let plane_depth = abs(floor(origin.y) + max(step_y, 0.0) - origin.y) / max(abs(direction.y), 1e-12);

    let wall = wall_hits[pixel.x];
    let side = u32(wall.y) & 3u;
    var code = u32(wall.y) / 4u + FIRST_FILLED_CODE;
    var grid_normal = select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 0.0, 1.0), side >= 2u) * (f32(side & 1u) * 2.0 - 1.0);
    if plane_depth < wall.x {
        let plane_point = origin + direction * plane_depth;
        code = get_code(0u, find_cell(0u, vec3f(plane_point.x, floor(origin.y) + step_y, plane_point.z)));
        grid_normal = vec3f(0.0, -step_y, 0.0);
    }
    var radiance = frame.background;
    if code >= FIRST_FILLED_CODE {
        let position = frame.camera_position + world_direction * min(plane_depth, wall.x);
        let normal = get_world_normal(0u, grid_normal);
        let material = evaluate_material(create_interaction(position, normal, code - FIRST_FILLED_CODE));
        let bsdf = Bsdf(material.albedo, normal);
        radiance = apply_frame_fog(position, add_unshadowed_lights(shade_ambient(bsdf, frame.ambient), bsdf, position));
    }
    store_pixel(pixel, radiance);
}
