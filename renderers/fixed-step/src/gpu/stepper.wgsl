// The fixed-step and bisection loops. The module `step_rules` is generated from `step_rules.rs`.

import package::instance::{compute_rounding_error, evaluate_sdf};
import package::march::{LocalRay, MarchHit, get_local_position, get_pixel_width, is_voxels, step_count};
import package::math::{infinity, max_element};
import package::resources::{EXPLICIT_STEP, MAX_BISECTIONS, unbounded_step};
import package::step_rules::{
    compute_bisection_tolerance, compute_midpoint, compute_position_error, compute_voxel_step, get_sample_after
};
import package::types::Ray;
import package::voxel_sdf::{is_occupied, load_neighborhood, pack_axes};

// In an unbounded or huge instance, intervals of samples are culled hierarchically by their bounding spheres.
const CULLING_BRANCHING_FACTOR = 8.0;
// Culling also applies to a ray that needs more steps than this to cross a bounded instance.
const MAX_UNCULLED_STEPS = 4096.0;

fn get_step(ray: Ray, local_ray: LocalRay) -> f32 {
    let feature_size = local_ray.instance.feature_size;
    if EXPLICIT_STEP > 0.0 { return EXPLICIT_STEP; }
    if is_voxels(local_ray) { return compute_voxel_step(ray.cone_width, feature_size); }
    return select(feature_size, unbounded_step[0], feature_size == 0.0);
}

fn is_inside(local_ray: LocalRay, t: f32) -> bool {
    if is_voxels(local_ray) {
        let corner = load_neighborhood(local_ray.shape.index, get_local_position(local_ray, t));
        return is_occupied(corner, corner.octant);
    }
    return evaluate_sdf(local_ray, t, false) < 0.0;
}

fn march_instance(ray: Ray, local_ray: LocalRay) -> MarchHit {
    let step = get_step(ray, local_ray);
    var starts_inside = local_ray.origin_sign < 0.0;
    if local_ray.origin_sign == 0.0 { starts_inside = is_inside(local_ray, local_ray.t_enter); }
    if is_voxels(local_ray) { return march_voxels(ray, local_ray, step, starts_inside); }
    let origin_sign = select(1.0, -1.0, starts_inside);
    let use_culling =
        local_ray.instance.feature_size == 0.0 || local_ray.t_exit - local_ray.t_enter > MAX_UNCULLED_STEPS * step;
    var t_safe = local_ray.t_enter;
    var interval_length = step * CULLING_BRANCHING_FACTOR;
    while t_safe < local_ray.t_exit {
        var t_end = local_ray.t_exit;
        if use_culling {
            interval_length = max(interval_length, t_safe * 1e-5);
            if evaluate_sdf(local_ray, t_safe + interval_length / 2.0, false) * origin_sign > interval_length / 2.0 {
                t_safe += interval_length;
                interval_length *= CULLING_BRANCHING_FACTOR;
                continue;
            }
            if interval_length > max(step, t_safe * 1e-5) * CULLING_BRANCHING_FACTOR {
                interval_length /= CULLING_BRANCHING_FACTOR;
                continue;
            }
            t_end = min(t_safe + interval_length, t_end);
        }
        while t_safe < t_end {
            let t = get_sample_after(t_safe, step, ray.t_max);
            step_count++;
            if is_inside(local_ray, t) != starts_inside { return MarchHit(t_safe, 0.0, origin_sign); }
            t_safe = t;
        }
    }
    return MarchHit(infinity(), 0.0, origin_sign);
}

// One load gives the eight cells around a corner, which suffice for the inside tests of a batch of samples.
fn march_voxels(ray: Ray, local_ray: LocalRay, step: f32, starts_inside: bool) -> MarchHit {
    // A batch spans less than one cell along each axis.
    let batch_length = max(floor(0.99 / (step * max_element(abs(local_ray.direction)))) - 1.0, 0.0) * step;
    var t_safe = local_ray.t_enter;
    var has_hit = false;
    while t_safe < local_ray.t_exit && !has_hit {
        let t_first = get_sample_after(t_safe, step, ray.t_max);
        let t_last = max(get_sample_after(t_first + batch_length - step / 2.0, step, ray.t_max), t_first);
        let t_center = (t_first + t_last) / 2.0;
        let corner = load_neighborhood(local_ray.shape.index, get_local_position(local_ray, t_center));
        let opposite_occupancy_mask = (corner.bits ^ select(0u, 255u, starts_inside)) & 255u;
        if opposite_occupancy_mask == 0u {
            step_count += u32(batch_length / step) + 1u;
            t_safe = t_last;
        }
        while t_safe < t_last && !has_hit {
            let t = get_sample_after(t_safe, step, ray.t_max);
            step_count++;
            let octant = pack_axes(corner.offset + local_ray.direction * (t - t_center) >= vec3f());
            has_hit = ((opposite_occupancy_mask >> octant) & 1u) != 0u;
            t_safe = select(t, t_safe, has_hit);
        }
    }
    return MarchHit(select(infinity(), t_safe, has_hit), 0.0, select(1.0, -1.0, starts_inside));
}

// Bisects the interval from the hit to its next sample, keeping the hit on the near side of the surface.
fn refine_hit(ray: Ray, local_ray: LocalRay, hit: MarchHit) -> MarchHit {
    let feature_size = select(local_ray.instance.feature_size, infinity(), local_ray.instance.feature_size == 0.0);
    let tolerance = compute_bisection_tolerance(get_pixel_width(ray, hit.t), feature_size, is_voxels(local_ray));
    var t_near = hit.t;
    var bracket_width = get_sample_after(t_near, get_step(ray, local_ray), ray.t_max) - t_near;
    for (var iteration = 0u; iteration < MAX_BISECTIONS && bracket_width > tolerance; iteration++) {
        let t = compute_midpoint(t_near, bracket_width);
        if is_inside(local_ray, t) == (hit.origin_sign < 0.0) { t_near = t; }
        bracket_width *= 0.5;
    }
    let position_error = compute_position_error(bracket_width, compute_rounding_error(local_ray), is_voxels(local_ray));
    return MarchHit(t_near, position_error, hit.origin_sign);
}
