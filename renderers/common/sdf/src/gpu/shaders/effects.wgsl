// Soft shadows, glow and ambient occlusion from SDF evaluations, as in `effects.rs`.

import package::bvh::{find_next_leaf, start_traversal};
import package::cone_trace::{
    advance_cone, compute_light_visibility, compute_penumbra_slope, sample_glow, sample_penumbra
};
import package::instance::{enter_instance, evaluate_sdf};
import package::lighting::get_light;
import package::march::{flush_counters, get_pixel_width, is_triangle, step_count, update_origin_sign};
import package::math::max_element;
import package::resources::{DIRECTIONAL_LIGHT, INVALID_INDEX, MIN_CLEARANCE, ROOT, ao_samples};
import package::triangle::is_triangle_crossed;
import package::types::Ray;

// Returns the minimum clearance of the cone with radius `cone.x + cone.y * t`. Only a glow has a nonzero `cone.x`.
fn trace_cone(ray: Ray, cone: vec2f) -> f32 {
    var min_clearance = 1.0;
    var traversal = start_traversal(ROOT, ray.origin, ray.direction, 0u);
    while min_clearance > MIN_CLEARANCE {
        let instance_index = find_next_leaf(&traversal, ray.t_max, cone);
        if instance_index == INVALID_INDEX { break; }
        let local_ray = enter_instance(ray, instance_index, cone);
        // A step can pass over the zero of an unsigned distance.
        if is_triangle(local_ray) && is_triangle_crossed(local_ray, ray.t_max) { min_clearance = 0.0; }
        let interior_depth = local_ray.shape.interior_depth * local_ray.instance.min_scale;
        var origin_sign = local_ray.origin_sign;
        var t = local_ray.t_enter;
        while t < local_ray.t_exit && min_clearance > MIN_CLEARANCE {
            let distance = evaluate_sdf(local_ray, t, true);
            origin_sign = update_origin_sign(origin_sign, distance);
            // The lower limit guarantees progress from `t` = 0.
            let pixel_width = max(get_pixel_width(ray, t), 1e-30);
            var cone_sample = sample_penumbra(t, distance * origin_sign, cone.y, interior_depth, pixel_width);
            if cone.x > 0.0 { cone_sample = sample_glow(distance * origin_sign, cone.x); }
            min_clearance = min(min_clearance, cone_sample.clearance);
            t = advance_cone(t, cone_sample.step, pixel_width);
            step_count++;
        }
    }
    flush_counters(traversal.node_visits);
    return saturate(min_clearance);
}

fn compute_soft_shadow(ray: Ray, light_index: u32) -> f32 {
    let light = get_light(light_index);
    let slope = compute_penumbra_slope(light.radius, light.kind == DIRECTIONAL_LIGHT, ray.t_max);
    return compute_light_visibility(trace_cone(ray, vec2f(0.0, slope)));
}

fn compute_min_distance(ray: Ray, radius: f32) -> f32 { return trace_cone(ray, vec2f(radius, 0.0)) * radius; }

// See `ambient_occlusion.rs`.
fn compute_ambient_occlusion(ray: Ray) -> f32 {
    let heights = vec4f(ao_samples[0].x, ao_samples[1].x, ao_samples[2].x, ao_samples[3].x) * ray.t_max;
    let weights = vec4f(ao_samples[0].y, ao_samples[1].y, ao_samples[2].y, ao_samples[3].y);
    var min_distances = heights;
    var traversal = start_traversal(ROOT, ray.origin, ray.direction, 0u);
    loop {
        // A sample depends only on surfaces that are nearer than its minimum distance so far.
        let slopes = min_distances / max(heights, vec4f(1e-30));
        let margin = vec2f(0.0, max(max(max_element(slopes.xyz), slopes.w), 1e-3));
        let instance_index = find_next_leaf(&traversal, ray.t_max, margin);
        if instance_index == INVALID_INDEX { break; }
        let local_ray = enter_instance(ray, instance_index, margin);
        if !(local_ray.t_enter < local_ray.t_exit) { continue; }
        let origin_sign = update_origin_sign(0.0, evaluate_sdf(local_ray, 0.0, is_triangle(local_ray)));
        for (var index = 0u; index < 4u; index++) {
            let distance = evaluate_sdf(local_ray, heights[index], true) * origin_sign;
            min_distances =
                select(min_distances, min(min_distances, vec4f(distance)), vec4u(0u, 1u, 2u, 3u) == vec4(index));
        }
    }
    flush_counters(traversal.node_visits);
    return 1.0 + dot(clamp(min_distances / max(heights, vec4f(1e-30)), vec4f(-1.0), vec4f(1.0)) - 1.0, weights);
}
