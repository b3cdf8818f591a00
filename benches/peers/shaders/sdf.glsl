// Signed distance functions of the primitives, at the point `p` in local space.
float sdf_sphere(vec3 p, float radius) { return length(p) - radius; }

float sdf_box(vec3 p, vec3 half_extent) {
    vec3 slabs = abs(p) - half_extent;
    return length(max(slabs, 0.0)) + min(max(slabs.x, max(slabs.y, slabs.z)), 0.0);
}

float sdf_cylinder(vec3 p, float radius, float half_height) {
    vec2 slabs = vec2(length(p.xz) - radius, abs(p.y) - half_height);
    return length(max(slabs, 0.0)) + min(max(slabs.x, slabs.y), 0.0);
}

float sdf_cone(vec3 p, float radius, float height) {
    vec2 from_rim = vec2(length(p.xz) - radius, p.y + height / 2);
    vec2 slant = vec2(-radius, height);
    vec2 from_base = vec2(max(from_rim.x, 0.0), from_rim.y);
    vec2 from_slant = from_rim - slant * clamp(dot(from_rim, slant / dot(slant, slant)), 0.0, 1.0);
    float magnitude = sqrt(min(dot(from_base, from_base), dot(from_slant, from_slant)));
    return from_rim.y > 0 && dot(from_rim, vec2(height, radius)) < 0 ? -magnitude : magnitude;
}

float sdf_capsule(vec3 p, float radius, float half_height) {
    return length(vec3(p.x, max(abs(p.y) - half_height, 0.0), p.z)) - radius;
}

float sdf_torus(vec3 p, float major, float minor) { return length(vec2(length(p.xz) - major, p.y)) - minor; }

// Projection onto a simplex: the closest point is max(p - shift, 0), on a face, an edge or a vertex.
float sdf_octahedron(vec3 p, float radius) {
    p = abs(p);
    float excess = p.x + p.y + p.z - radius;
    float shift = max(excess / 3, max((excess - min(p.x, min(p.y, p.z))) / 2, max(p.x, max(p.y, p.z)) - radius));
    float magnitude = length(min(p, shift));
    return excess < 0 ? -magnitude : magnitude;
}

// The quadratic smooth minimum.
float smooth_union(float a, float b, float blend_radius) {
    float overlap = max(blend_radius - abs(a - b), 0.0);
    return min(a, b) - overlap * overlap * (0.25 / blend_radius);
}

vec2 square_complex(vec2 z) { return vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y); }

// Distance estimate of the power-8 Mandelbulb. Three complex squarings multiply each angle by 8 without trigonometry.
float sdf_mandelbulb(vec3 p, float iteration_count) {
    vec3 z = p;
    float r2 = dot(z, z);
    float derivative = 1;
    for (int i = 0; i < int(iteration_count) && r2 < 16; i++) {
        float rho2 = max(dot(z.xz, z.xz), 1e-20);  // The squared distance from the Y axis.
        float inverse_rho = inversesqrt(rho2);
        vec2 polar = square_complex(square_complex(square_complex(vec2(z.y, rho2 * inverse_rho))));
        vec2 azimuth = square_complex(square_complex(square_complex(z.zx * inverse_rho)));
        derivative = 8 * r2 * r2 * r2 * sqrt(r2) * derivative + 1;
        z = vec3(polar.y * azimuth.y, polar.x, polar.y * azimuth.x) + p;
        r2 = dot(z, z);
    }
    return 0.25 * log(r2) * sqrt(r2) / derivative - 0.002;
}
