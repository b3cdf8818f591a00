// Projection to screen space, as in `viewport.rs`, and the addressing of the render target.

import package::math::{evaluate_plane, max_element, transform_vector};
import package::meshes::{EdgeFunctions, compute_edge_functions, get_position, get_vertex_indices};
import package::resources::{
    CUBE_FACE_SIZE, GpuViewport, HAS_REFLECTIONS, TARGET_WIDTH, frame, instances, slice, uniforms
};
import package::shading::clamp_away_from_zero;

// `instance` is `NO_INSTANCE` at a pixel that no triangle covers.
struct PrimitiveId { instance: u32, triangle: u32 }
const NO_INSTANCE = 0xffffffffu;

// Returns (x, y, reversed depth, 1) times w.
fn project_homogeneous(viewport: GpuViewport, position: vec3f) -> vec4f {
    let offset = position - viewport.origin;
    return vec4f(
        evaluate_plane(viewport.projection[0], offset),
        evaluate_plane(viewport.projection[1], offset),
        evaluate_plane(viewport.projection[2], offset),
        evaluate_plane(viewport.projection[3], offset),
    );
}

fn project_point(viewport: GpuViewport, position: vec3f) -> vec3f {
    let homogeneous = project_homogeneous(viewport, position);
    return homogeneous.xyz / clamp_away_from_zero(homogeneous.w);
}

fn linearize_depth(viewport: GpuViewport, reversed_depth: f32) -> f32 {
    return select(1.0 / max(reversed_depth, 1e-18), -reversed_depth, viewport.is_orthographic != 0u);
}

// Returns the world-space distance between horizontally adjacent samples at `view_depth`.
fn get_footprint(viewport: GpuViewport, view_depth: f32) -> f32 {
    let x_axis = transform_vector(vec3f(1.0, 0.0, 0.0), viewport.inverse_projection);
    return length(x_axis) * select(view_depth, 1.0, viewport.is_orthographic != 0u);
}

fn load_world_vertices(id: PrimitiveId) -> mat3x3f {
    let vertices = get_vertex_indices(id.triangle);
    let rows = instances[id.instance].object_to_world;
    return mat3x3f(load_vertex(vertices.x, rows), load_vertex(vertices.y, rows), load_vertex(vertices.z, rows));
}

fn load_vertex(vertex: u32, rows: mat3x4f) -> vec3f {
    let position = get_position(vertex);
    return vec3f(
        evaluate_plane(rows[0], position), evaluate_plane(rows[1], position), evaluate_plane(rows[2], position)
    );
}

// Returns the homogeneous vertices, scaled so that the maximum |w| is about 1 and products of three coordinates stay
// in the range of `f32`. The factor is a power of two, so shared edges still round identically.
fn project_triangle(viewport: GpuViewport, vertices: mat3x3f) -> mat3x4f {
    let projected = mat3x4f(
        project_homogeneous(viewport, vertices[0]),
        project_homogeneous(viewport, vertices[1]),
        project_homogeneous(viewport, vertices[2]),
    );
    let max_w = max_element(abs(vec3f(projected[0].w, projected[1].w, projected[2].w)));
    return projected * bitcast<f32>(0x7f000000u - (bitcast<u32>(max_w) & 0x7f800000u));
}

// Evaluates the edge functions in homogeneous coordinates, which needs no near-plane clipping (Olano and Greer, 1997).
fn evaluate_edges(vertices: mat3x4f, sample: vec2f) -> EdgeFunctions {
    let a = fma(-sample, vertices[0].ww, vertices[0].xy);
    let b = fma(-sample, vertices[1].ww, vertices[1].xy);
    let c = fma(-sample, vertices[2].ww, vertices[2].xy);
    return compute_edge_functions(a, b, c);
}

// An order-preserving map from `f32` to positive integers, for `atomicMax`.
fn encode_ordered(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
}

fn decode_ordered(key: u32) -> f32 { return bitcast<f32>(select(~key, key & 0x7fffffffu, key >= 0x80000000u)); }

// The lowest bit of the dispatch argument is a `PassKind`.
fn is_cube_map_pass() -> bool { return HAS_REFLECTIONS && (slice.argument & 1u) != 0u; }
fn get_target_index(pixel: vec2u) -> u32 { return pixel.y * TARGET_WIDTH + pixel.x; }

fn is_in_target(pixel: vec2u) -> bool {
    return all(pixel < select(frame.size, vec2u(6u, uniforms.probe_count) * CUBE_FACE_SIZE, is_cube_map_pass()));
}

fn get_pixel_viewport(pixel: vec2u) -> GpuViewport {
    if !is_cube_map_pass() { return uniforms.viewports[0]; }
    return uniforms.viewports[1u + pixel.y / CUBE_FACE_SIZE * 6u + pixel.x / CUBE_FACE_SIZE];
}
