// 3D DDA (Amanatides and Woo, 1987) through a uniform grid of GRID_SIZE cells, stored with x fastest, then z, then y.
// `words` holds one occupancy bit per cell, which keeps traversal in cache, and from index MATERIAL_OFFSET one
// material byte per cell.
layout(binding = 1) readonly buffer Grid { uint words[]; };

const float RAY_OFFSET = 1e-3;
const ivec3 STRIDE = ivec3(1, int(GRID_SIZE.x) * int(GRID_SIZE.z), int(GRID_SIZE.x));

// Returns the t of the first occupied cell, or MISS. Also outputs that cell's index and the normal of its entry face.
float traverse_grid(vec3 origin, vec3 direction, out int cell_index, out vec3 normal) {
    direction = mix(direction, vec3(1e-20), equal(direction, vec3(0)));
    vec2 interval = intersect_aabb(origin, direction, vec3(0), GRID_SIZE);
    vec3 first_cell = clamp(floor(origin + direction * interval.x), vec3(0), GRID_SIZE - 1);
    vec3 t_delta = abs(1 / direction);
    vec3 t_next = (first_cell + step(0.0, direction) - origin) / direction;
    ivec3 axis_offsets = ivec3(first_cell) * STRIDE;
    ivec3 index_step = ivec3(sign(direction)) * STRIDE;
    cell_index = axis_offsets.x + axis_offsets.y + axis_offsets.z;
    // The margin on t_exit keeps rounding error from stepping out of the grid.
    for (float t = interval.x, t_exit = interval.y * (1 - 2e-5); t < t_exit;) {
        if ((words[cell_index >> 5] >> (cell_index & 31) & 1) != 0) {
            vec3 t_previous = t_next - t_delta;
            int axis = t_previous.x > max(t_previous.y, t_previous.z) ? 0 : t_previous.y > t_previous.z ? 1 : 2;
            normal = -sign(direction) * vec3(axis == 0, axis == 1, axis == 2);
            return t;
        }
        t = min(t_next.x, min(t_next.y, t_next.z));
        bool steps_x = t_next.x == t, steps_y = !steps_x && t_next.y == t, steps_z = !steps_x && !steps_y;
        t_next += mix(vec3(0), t_delta, bvec3(steps_x, steps_y, steps_z));
        cell_index += steps_x ? index_step.x : steps_y ? index_step.y : index_step.z;
    }
    return MISS;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(output_image)))) return;
    vec3 direction = compute_primary_direction(pixel);
    vec3 normal;
    int cell_index;
    float t = traverse_grid(GRID_CAMERA_POSITION, direction, cell_index, normal);
    vec4 color = vec4(BACKGROUND, 1);
    if (t != MISS) {
        uint material = words[int(MATERIAL_OFFSET) + (cell_index >> 2)] >> 8 * (cell_index & 3) & 0xff;
        float irradiance = max(dot(normal, TO_LIGHT), 0.0);
        vec3 position = GRID_CAMERA_POSITION + direction * t;
        vec3 shadow_origin = mix(position, round(position), abs(normal)) + normal * RAY_OFFSET;
        if (SHADOWS && irradiance > 0 && traverse_grid(shadow_origin, TO_LIGHT, cell_index, normal) != MISS)
            irradiance = 0;
        color = shade_diffuse(ALBEDOS[material], irradiance);
    }
    imageStore(output_image, pixel, color);
}
