// Scalar and vector helpers.

// WGSL rejects constants that are not finite.
fn infinity() -> f32 {
    var bits = 0x7f800000u;
    return bitcast<f32>(bits);
}

fn copysign(magnitude: f32, sign_source: f32) -> f32 {
    return bitcast<f32>((bitcast<u32>(magnitude) & 0x7fffffffu) | (bitcast<u32>(sign_source) & 0x80000000u));
}

fn min_element(v: vec3f) -> f32 { return min(v.x, min(v.y, v.z)); }
fn max_element(v: vec3f) -> f32 { return max(v.x, max(v.y, v.z)); }

// Converts integer values from 0 to 2²². Adding 1.5 × 2²³ moves them to the low mantissa bits, which is cheaper than
// a conversion instruction.
fn to_unsigned(v: vec3f) -> vec3u { return bitcast<vec3u>(v + 12582912.0) - 0x4b400000u; }

// `rows` holds an affine transform by rows.
fn transform_point(point: vec3f, rows: mat3x4f) -> vec3f { return vec4f(point, 1.0) * rows; }
fn transform_vector(v: vec3f, rows: mat3x4f) -> vec3f { return v * mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz); }

// Multiplies by the transpose: a world-to-local transform takes a local normal to world space.
fn transform_normal(v: vec3f, rows: mat3x4f) -> vec3f { return mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz) * v; }

// Evaluates a plane equation with explicit FMAs, so that every call site rounds identically.
fn evaluate_plane(plane: vec4f, point: vec3f) -> f32 {
    return fma(plane.x, point.x, fma(plane.y, point.y, fma(plane.z, point.z, plane.w)));
}
