// Sphere tracing (Hart, 1996), or fixed-step marching if FIXED_STEP > 0. Rays are clipped to the AABB from BOUNDS_MIN
// to BOUNDS_MAX, or to its inscribed sphere if SPHERICAL_BOUNDS.
const float RELATIVE_EPSILON = 2e-4;  // The hit threshold of primary rays as a fraction of t: less than one pixel.
const float SHADOW_EPSILON = 5e-4;
const float SHADOW_BIAS = 3e-3;
const float GRADIENT_STEP = 5e-4;
const int BISECTION_COUNT = 6;

// Generated from the scene and appended to this source.
float evaluate_sdf(vec3 p);
vec3 evaluate_albedo(vec3 p);

// Returns (t_enter, t_exit).
vec2 intersect_bounds(vec3 origin, vec3 direction) {
    if (!SPHERICAL_BOUNDS) return intersect_aabb(origin, direction, BOUNDS_MIN, BOUNDS_MAX);
    vec3 offset = origin - (BOUNDS_MIN + BOUNDS_MAX) / 2;
    float radius = (BOUNDS_MAX.x - BOUNDS_MIN.x) / 2;
    float t_closest = -dot(offset, direction);
    float half_chord = sqrt(max(t_closest * t_closest - dot(offset, offset) + radius * radius, 0.0));
    return vec2(max(t_closest - half_chord, 0.0), t_closest + half_chord);
}

float sphere_trace(vec3 origin, vec3 direction, float absolute_epsilon, float relative_epsilon) {
    vec2 interval = intersect_bounds(origin, direction);
    float t = interval.x;
    while (t < interval.y) {
        float signed_distance = evaluate_sdf(origin + direction * t);
        if (signed_distance < absolute_epsilon + relative_epsilon * t) break;
        t += signed_distance;
    }
    return t < interval.y ? t : MISS;
}

float march_fixed_steps(vec3 origin, vec3 direction) {
    vec2 interval = intersect_bounds(origin, direction);
    float t = interval.x;
    while (t < interval.y && evaluate_sdf(origin + direction * t) > 0) t += FIXED_STEP;
    if (t >= interval.y) return MISS;
    float half_width = FIXED_STEP / 2;
    t -= half_width;
    for (int iteration = 0; iteration < BISECTION_COUNT; iteration++) {
        half_width /= 2;
        t += evaluate_sdf(origin + direction * t) > 0 ? half_width : -half_width;
    }
    return t;
}

// The SDF's gradient by finite differences at the four vertices of a tetrahedron.
vec3 estimate_normal(vec3 p) {
    vec3 gradient = vec3(0);
    for (int i = 0; i < 4; i++) {
        vec3 vertex = vec3(i & 1, i >> 1, (i ^ i >> 1) & 1) * 2 - 1;
        gradient += vertex * evaluate_sdf(p + vertex * GRADIENT_STEP);
    }
    return normalize(gradient);
}

void main() {
    vec3 direction = compute_primary_direction(gl_GlobalInvocationID.xy);
    float t = FIXED_STEP > 0 ? march_fixed_steps(CAMERA_POSITION, direction)
                             : sphere_trace(CAMERA_POSITION, direction, 0.0, RELATIVE_EPSILON);
    vec4 color = vec4(BACKGROUND, 1);
    if (t != MISS) {
        vec3 position = CAMERA_POSITION + direction * t;
        vec3 normal = estimate_normal(position);
        float irradiance = max(dot(normal, TO_LIGHT), 0.0);
        if (SHADOWS && irradiance > 0 &&
            sphere_trace(position + normal * SHADOW_BIAS, TO_LIGHT, SHADOW_EPSILON, 0.0) != MISS)
            irradiance = 0;
        color = shade_diffuse(evaluate_albedo(position), irradiance);
    }
    imageStore(output_image, ivec2(gl_GlobalInvocationID.xy), color);  // An out-of-bounds store has no effect.
}
