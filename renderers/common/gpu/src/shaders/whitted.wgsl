// The Whitted integrator, with one thread per pixel and an explicit stack in place of recursion.

import package::camera::generate_primary_ray;
import package::dispatch::{get_pixel, increment_counter};
import package::film::{is_in_image, store_pixel};
import package::lighting::{get_fog_factor, get_light, sample_light};
import package::materials::evaluate_material;
import package::math::infinity;
import package::resources::{
    EYE_HITS, HAS_AO, HAS_SHADOWS, HAS_SOFT_SHADOWS, HAS_SPECULAR, HAS_TRANSMISSION, MAX_RAY_DEPTH, REFLECT_RAYS,
    REFRACT_RAYS, SHADOW_RAYS, frame
};
import package::sampled::create_shadow_ray;
import package::shading::{
    apply_fog, compute_glow_factor, compute_ray_offset, get_local_weight, sample_reflection, sample_transmission,
    shade_ambient, shade_direct, to_specular_bsdf
};
import package::tracer::{intersect_closest, test_occlusion};
import package::types::{Bsdf, Ray};
@if(MATERIAL_BLENDS) import package::tracer::evaluate_blended_material;
@if(CUSTOM_SOFT_SHADOWS) import package::effects::compute_soft_shadow;
@else import package::sampled::trace_light_samples as compute_soft_shadow;
@if(CUSTOM_AO) import package::effects::compute_ambient_occlusion;
@else import package::sampled::trace_ao_samples as compute_ambient_occlusion;
@if(GLOW) import package::effects::compute_min_distance;

// A ray of a pixel's ray tree, and the weight of its radiance in the pixel.
struct PathSegment { ray: Ray, throughput: f32, depth: u32 }

@compute @workgroup_size(8, 8)
fn render_pixels(@builtin(global_invocation_id) thread: vec3u) {
    // Bottom-up order: the device idles while the last threads finish, and the top rows are usually cheap sky.
    let pixel = vec2u(thread.x, frame.size.y - 1u - get_pixel(thread).y);
    if is_in_image(pixel) {
        store_pixel(pixel, integrate(generate_primary_ray(pixel)));
    }
}

// Reflection rays are traced immediately, and refraction rays are deferred on the stack.
fn integrate(primary_ray: Ray) -> vec3f {
    var segment = PathSegment(primary_ray, 1.0, 1u);
    var stack: array<PathSegment, MAX_RAY_DEPTH - 1u>;
    var stack_size = 0u;
    var radiance = vec3f();
    loop {
        let ray = segment.ray;
        let hit = intersect_closest(ray);
        var reflected_throughput = 0.0;
        if hit.t < ray.t_max {
            @if(MATERIAL_BLENDS) let material = evaluate_blended_material(hit.surface);
            @else let material = evaluate_material(hit.surface);
            let position = hit.surface.position;
            let normal = select(-hit.surface.shading_normal, hit.surface.shading_normal, hit.is_front_face);
            let bias = normal * compute_ray_offset(position, hit.t, hit.position_error);
            let cone_width = ray.cone_width + ray.cone_spread * hit.t;
            if segment.depth == 1u {
                increment_counter(EYE_HITS, 1u);
                let fog_factor = get_fog_factor(position);
                radiance = apply_fog(vec3f(), frame.background, fog_factor);
                segment.throughput = 1.0 - fog_factor;
            }
            let specular = to_specular_bsdf(material, hit.is_front_face);
            let normal_ray = Ray(position + bias, normal, frame.ao_radius, cone_width, 0.0);
            let local = shade_hit(position, Bsdf(material.albedo, normal), normal_ray);
            radiance += local * (select(1.0, get_local_weight(specular), HAS_SPECULAR) * segment.throughput);

            if HAS_SPECULAR && segment.depth < MAX_RAY_DEPTH {
                let transmission = sample_transmission(specular, ray.direction, normal);
                if HAS_TRANSMISSION && transmission.weight * segment.throughput > 0.0 {
                    increment_counter(REFRACT_RAYS, 1u);
                    let next = Ray(position - bias, transmission.direction, infinity(), cone_width, ray.cone_spread);
                    stack[stack_size] = PathSegment(next, transmission.weight * segment.throughput, segment.depth + 1u);
                    stack_size++;
                }
                let reflection = sample_reflection(specular, ray.direction, normal);
                let next = Ray(position + bias, reflection.direction, infinity(), cone_width, ray.cone_spread);
                reflected_throughput = reflection.weight * segment.throughput;
                segment = PathSegment(next, reflected_throughput, segment.depth + 1u);
            }
        } else {
            radiance += frame.background * segment.throughput;
            @if(GLOW) if segment.depth == 1u {
                let min_distance = compute_min_distance(ray, frame.glow_radius);
                radiance += frame.glow_color * compute_glow_factor(min_distance, frame.glow_radius);
            }
        }
        if reflected_throughput > 0.0 {
            increment_counter(REFLECT_RAYS, 1u);
        } else if HAS_TRANSMISSION && stack_size > 0u {
            stack_size--;
            segment = stack[stack_size];
        } else {
            break;
        }
    }
    return radiance;
}

// Returns the local radiance at `position`. `normal_ray` starts at the offset origin and ends at the AO radius.
fn shade_hit(position: vec3f, bsdf: Bsdf, normal_ray: Ray) -> vec3f {
    var ambient = frame.ambient;
    if HAS_AO {
        ambient *= compute_ambient_occlusion(normal_ray);
    }
    var radiance = shade_ambient(bsdf, ambient);
    for (var index = 0u; index < frame.light_count; index++) {
        let light = get_light(index);
        let sample = sample_light(light, position);
        var visibility = 1.0;
        if HAS_SHADOWS && dot(sample.wi, bsdf.normal) > 0.0 {
            increment_counter(SHADOW_RAYS, 1u);
            if HAS_SOFT_SHADOWS && light.radius > 0.0 {
                visibility = compute_soft_shadow(create_shadow_ray(normal_ray, light), index);
            } else {
                visibility = f32(!test_occlusion(create_shadow_ray(normal_ray, light)));
            }
        }
        radiance = shade_direct(radiance, bsdf, sample, visibility);
    }
    return radiance;
}
