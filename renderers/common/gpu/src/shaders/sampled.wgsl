// Ray-traced soft shadows and ambient occlusion, with the same samples as on the CPU.

import package::lighting::{get_light, sample_light};
import package::resources::{GpuLight, SAMPLE_COUNT, ao_directions, frame};
import package::shading::{clamp_away_from_zero, get_shadow_t_max};
import package::tracer::test_occlusion;
import package::types::Ray;

// Directs `ray` from its origin to `light`.
fn create_shadow_ray(ray: Ray, light: GpuLight) -> Ray {
    let sample = sample_light(light, ray.origin);
    return Ray(ray.origin, sample.wi, get_shadow_t_max(sample), ray.cone_width, 0.0);
}

// Returns the fraction of a light's samples that are visible from the ray's origin.
fn trace_light_samples(ray: Ray, light_index: u32) -> f32 {
    let first_sample = frame.light_count + light_index * SAMPLE_COUNT;
    var visible_count = 0u;
    for (var sample = 0u; sample < SAMPLE_COUNT; sample++) {
        visible_count += u32(!test_occlusion(create_shadow_ray(ray, get_light(first_sample + sample))));
    }
    return f32(visible_count) / f32(SAMPLE_COUNT);
}

// `ray` points along the normal. The directions cover the sphere; those in its hemisphere are weighted by cosine.
fn trace_ao_samples(ray: Ray) -> f32 {
    var visible_weight = 0.0;
    var total_weight = 0.0;
    for (var sample = 0u; sample < 2u * SAMPLE_COUNT; sample++) {
        let direction = ao_directions[sample].xyz;
        let cosine = dot(direction, ray.direction);
        if cosine > 0.0 {
            let is_occluded = test_occlusion(Ray(ray.origin, direction, ray.t_max, ray.cone_width, 0.0));
            total_weight += cosine;
            visible_weight += select(cosine, 0.0, is_occluded);
        }
    }
    return visible_weight / clamp_away_from_zero(total_weight);
}
