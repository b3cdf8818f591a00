// Triangle meshes: vertex attributes and the watertight coverage test.

import package::math::{copysign, transform_normal};
import package::resources::{
    HAS_COLORS, HAS_NORMALS, HAS_UVS, colors, indices, normals, positions, slot_materials, slots, uvs
};
import package::shading::normalize_or_zero;
import package::types::{SurfaceInteraction, create_interaction};

fn get_vertex_indices(triangle: u32) -> vec3u {
    return vec3u(indices[3u * triangle], indices[3u * triangle + 1u], indices[3u * triangle + 2u]);
}

fn get_position(v: u32) -> vec3f { return vec3f(positions[3u * v], positions[3u * v + 1u], positions[3u * v + 2u]); }
fn get_normal(v: u32) -> vec3f { return vec3f(normals[3u * v], normals[3u * v + 1u], normals[3u * v + 2u]); }
fn get_color(v: u32) -> vec3f { return vec3f(colors[3u * v], colors[3u * v + 1u], colors[3u * v + 2u]); }
fn get_uv(v: u32) -> vec2f { return vec2f(uvs[2u * v], uvs[2u * v + 1u]); }

// `position` and the unit `geometric_normal` are in world space. `first_slot` is the offset of the instance's
// materials in `slot_materials`.
fn interpolate_attributes(
    triangle: u32,
    barycentrics: vec3f,
    position: vec3f,
    geometric_normal: vec3f,
    to_local: mat3x4f,
    first_slot: u32,
) -> SurfaceInteraction {
    let v = get_vertex_indices(triangle);
    var surface = create_interaction(position, geometric_normal, slot_materials[first_slot + slots[triangle]]);
    if HAS_NORMALS {
        let local = mat3x3f(get_normal(v.x), get_normal(v.y), get_normal(v.z)) * barycentrics;
        let normal = transform_normal(local, to_local);
        let oriented = normalize_or_zero(normal) * copysign(1.0, dot(normal, geometric_normal));
        surface.shading_normal = select(geometric_normal, oriented, dot(normal, normal) > 0.0);
    }
    if HAS_UVS {
        let base = get_uv(v.x);
        surface.uv = base + (get_uv(v.y) - base) * barycentrics.y + (get_uv(v.z) - base) * barycentrics.z;
    }
    if HAS_COLORS {
        surface.vertex_color = mat3x3f(get_color(v.x), get_color(v.y), get_color(v.z)) * barycentrics;
    }
    return surface;
}

// `weights` are the barycentrics of the origin, up to a common factor.
struct EdgeFunctions { weights: vec3f, inside: bool }

// The watertight test of Woop, Benthin and Wald (2013), for vertices projected so that the ray is the origin. It
// compares the rounded products instead of their differences, which a compiler may fuse: the triangles on the two
// sides of an edge would then disagree, and rays would pass between them.
fn compute_edge_functions(a: vec2f, b: vec2f, c: vec2f) -> EdgeFunctions {
    let minuends = vec3f(b.x * c.y, c.x * a.y, a.x * b.y);
    let subtrahends = vec3f(b.y * c.x, c.y * a.x, a.y * b.x);
    return EdgeFunctions(minuends - subtrahends, all(minuends >= subtrahends) != all(minuends <= subtrahends));
}
