// The sphere-tracing loop. The module `step_rules` is generated from `step_rules.rs`.

import package::instance::{compute_rounding_error, evaluate_sdf};
import package::march::{
    LocalRay, MarchHit, get_local_position, get_pixel_width, is_voxels, step_count, update_origin_sign
};
import package::math::{infinity, min_element};
import package::resources::{MAX_STEPS, RELAXATION, THRESHOLD, USE_SECANTS};
import package::shading::safe_reciprocal;
import package::step_rules::{
    advance_in_voxels, compute_overstep, compute_position_error, compute_sample_t, compute_secant_step, compute_step,
    compute_tolerance, compute_voxel_hit, is_hit, is_sample_valid, scale_threshold
};
import package::types::Ray;
import package::voxel_sdf::{compute_outer_bound, intersect_faces, is_occupied, load_neighborhood, unpack_bound};

fn get_tolerance(ray: Ray, local_ray: LocalRay, t: f32) -> f32 {
    return compute_tolerance(t, get_pixel_width(ray, t), scale_threshold(THRESHOLD, local_ray.shape.is_convex != 0u));
}

fn march_instance(ray: Ray, local_ray: LocalRay) -> MarchHit {
    if is_voxels(local_ray) { return march_voxels(local_ray); }
    let use_secants = USE_SECANTS && local_ray.shape.is_convex != 0u;
    let rounding_error = compute_rounding_error(local_ray);
    var origin_sign = local_ray.origin_sign;
    var t_safe = local_ray.t_enter;
    var t = t_safe;
    var previous = vec2f();
    var remaining_steps = MAX_STEPS;
    while t_safe < local_ray.t_exit {
        let distance = evaluate_sdf(local_ray, t, false);
        origin_sign = update_origin_sign(origin_sign, distance);
        let current = vec2f(t, distance * origin_sign);
        step_count++;
        if !is_sample_valid(current, t_safe) {
            t = t_safe;
            continue;
        }
        let tolerance = get_tolerance(ray, local_ray, t);
        remaining_steps--;
        if is_hit(current, previous, tolerance, ray.t_max) | (remaining_steps == 0u) {
            return MarchHit(t, 0.0, origin_sign);
        }

        var step = compute_step(current.y, tolerance);
        var overstep = 0.0;
        if use_secants {
            step = compute_secant_step(current, previous, step, rounding_error, origin_sign > 0.0);
        } else {
            overstep = compute_overstep(current, previous, step, RELAXATION);
        }
        t_safe = t + step;
        previous = current;
        t = compute_sample_t(t_safe, overstep, local_ray.t_exit);
    }
    return MarchHit(infinity(), 0.0, origin_sign);
}

// Steps by the stored bounds, and intersects the faces around the nearest corner exactly.
fn march_voxels(local_ray: LocalRay) -> MarchHit {
    let inverse_direction = safe_reciprocal(local_ray.direction);
    var origin_sign = local_ray.origin_sign;
    var t = local_ray.t_enter;
    while t < local_ray.t_exit {
        let corner = load_neighborhood(local_ray.shape.index, get_local_position(local_ray, t));
        let is_in_voxel = is_occupied(corner, corner.octant);
        origin_sign = update_origin_sign(origin_sign, select(1.0, -1.0, is_in_voxel));
        step_count++;
        let t_bound = compute_outer_bound(corner) * min_element(abs(inverse_direction));
        var t_face = infinity();
        if unpack_bound(corner.bits) == 0.0 {
            t_face = min_element(intersect_faces(corner, inverse_direction, origin_sign < 0.0));
        }
        if is_in_voxel != (origin_sign < 0.0) { t_face = 0.0; }
        if t_face <= t_bound && t + t_face < local_ray.t_exit {
            return MarchHit(compute_voxel_hit(t + t_face), 0.0, origin_sign);
        }
        // The lower limit guarantees progress from `t` = 0.
        t = advance_in_voxels(t, max(min(t_face, t_bound), 1e-30));
    }
    return MarchHit(infinity(), 0.0, origin_sign);
}

fn refine_hit(ray: Ray, local_ray: LocalRay, hit: MarchHit) -> MarchHit {
    let tolerance = get_tolerance(ray, local_ray, hit.t);
    return MarchHit(
        hit.t, compute_position_error(tolerance, compute_rounding_error(local_ray), is_voxels(local_ray)), hit.origin_sign
    );
}
