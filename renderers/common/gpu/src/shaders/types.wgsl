// The WGSL counterparts of the shading and ray types of the CPU, whose documentation applies.

import package::math::infinity;

struct SurfaceInteraction {
    position: vec3f,
    geometric_normal: vec3f,
    shading_normal: vec3f,
    uv: vec2f,
    vertex_color: vec3f,
    material: u32,
}

struct MaterialSample { albedo: vec3f, reflect: f32, transmit: f32, ior: f32 }
struct Bsdf { albedo: vec3f, normal: vec3f }
struct SpecularBsdf { reflect: f32, transmit: f32, eta: f32 }
struct SpecularLobe { direction: vec3f, weight: f32 }
struct LightSample { wi: vec3f, distance: f32, radiance: vec3f }

struct Ray { origin: vec3f, direction: vec3f, t_max: f32, cone_width: f32, cone_spread: f32 }

// `t` is infinite for a miss.
struct SurfaceHit { t: f32, position_error: f32, is_front_face: bool, surface: SurfaceInteraction }

// Creates a surface point without vertex attributes.
fn create_interaction(position: vec3f, normal: vec3f, material: u32) -> SurfaceInteraction {
    return SurfaceInteraction(position, normal, normal, vec2f(), vec3f(1.0), material);
}

// Creates a hit without vertex attributes. `normal` is the outward unit normal.
fn create_hit(ray: Ray, t: f32, position_error: f32, normal: vec3f, material: u32) -> SurfaceHit {
    let surface = create_interaction(ray.origin + ray.direction * t, normal, material);
    return SurfaceHit(t, position_error, dot(normal, ray.direction) <= 0.0, surface);
}

fn create_miss() -> SurfaceHit { return SurfaceHit(infinity(), 0.0, true, SurfaceInteraction()); }
