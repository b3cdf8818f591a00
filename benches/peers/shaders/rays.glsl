// Declarations common to the ray-casting shaders.
layout(rgba8, binding = 0) writeonly uniform image2D output_image;

const float MISS = -1.0;  // The t of a ray that hits nothing.

vec3 compute_primary_direction(uvec2 pixel) {
    return normalize(FIRST_PIXEL + pixel.x * PIXEL_STEP_X + pixel.y * PIXEL_STEP_Y);
}

// Slab test. Returns (t_enter, t_exit), with t_enter >= 0. The ray misses unless t_enter < t_exit.
vec2 intersect_aabb(vec3 origin, vec3 direction, vec3 box_min, vec3 box_max) {
    vec3 t0 = (box_min - origin) / direction, t1 = (box_max - origin) / direction;
    vec3 t_near = min(t0, t1), t_far = max(t0, t1);
    return vec2(max(max(t_near.x, t_near.y), max(t_near.z, 0.0)), min(t_far.x, min(t_far.y, t_far.z)));
}
