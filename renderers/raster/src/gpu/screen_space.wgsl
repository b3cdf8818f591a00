// Screen-space ambient occlusion (SSAO) and reflections (SSR), as in `screen_space.rs`.

import package::film::is_in_image;
import package::projection::{get_footprint, get_target_index, linearize_depth, project_homogeneous, project_point};
import package::resolve::Fragment;
import package::resources::{SSR_BISECTION_COUNT, SSR_STRIDE, TAP_COUNT, depth_buffer, frame, ssao_kernel, uniforms};
import package::shading::{clamp_away_from_zero, normalize_or_zero};

// Returns a pixel outside the image if `screen_position` is outside the view frustum.
fn locate_pixel(screen_position: vec3f) -> vec2u {
    let is_valid = all(screen_position.xy > vec2f(-0.5)) && screen_position.z > uniforms.viewports[0].far_depth;
    return select(frame.size, vec2u(screen_position.xy + 0.5), is_valid);
}

fn load_view_depth(pixel: vec2u) -> f32 {
    return linearize_depth(uniforms.viewports[0], depth_buffer[get_target_index(pixel)]);
}

// Returns the unoccluded fraction of the hemisphere, from two samples along each cosine-distributed direction.
fn compute_ssao_visibility(fragment: Fragment) -> f32 {
    let camera = uniforms.viewports[0];
    let normal = fragment.shading_normal;
    let origin = fragment.position + normal * get_footprint(camera, linearize_depth(camera, fragment.reversed_depth));
    var occluded_count = 0u;
    for (var tap = 0u; tap < TAP_COUNT; tap++) {
        let offset = normalize_or_zero(normal + ssao_kernel[tap]) * frame.ao_radius;
        occluded_count +=
            u32(is_sample_occluded(origin + offset * 0.4, 0.4) | is_sample_occluded(origin + offset, 1.0));
    }
    return 1.0 - f32(occluded_count) / f32(TAP_COUNT);
}

// Whether `position` is behind the depth buffer by less than 1.5 times `radius_fraction` of the AO radius.
fn is_sample_occluded(position: vec3f, radius_fraction: f32) -> bool {
    let projected = project_point(uniforms.viewports[0], position);
    let pixel = locate_pixel(projected);
    if !is_in_image(pixel) { return false; }
    let penetration = linearize_depth(uniforms.viewports[0], projected.z) - load_view_depth(pixel);
    return penetration > 0.0 && penetration < 1.5 * radius_fraction * frame.ao_radius;
}

// Marches a ray in screen space. Returns the pixel at which it passes behind the depth buffer, or a pixel outside the
// image for a miss.
fn march_reflection(origin: vec3f, direction: vec3f) -> vec2u {
    let camera = uniforms.viewports[0];
    var previous = project_point(camera, origin);
    // The projection maps lines to lines.
    let delta = project_homogeneous(camera, camera.origin + direction) - project_homogeneous(camera, camera.origin);
    let screen_direction = delta.xyz - previous * delta.w;
    let stride = max(f32(frame.size.y) * SSR_STRIDE, 2.0);
    var step = screen_direction * stride / clamp_away_from_zero(max(abs(screen_direction.x), abs(screen_direction.y)));
    for (var t = 0.0; t < f32(max(frame.size.x, frame.size.y)); t += stride) {
        let current = previous + step;
        let pixel = locate_pixel(current);
        if !is_in_image(pixel) { break; }
        let ray_depth = linearize_depth(camera, current.z);
        let surface_depth = load_view_depth(pixel);
        let step_depth = abs(ray_depth - linearize_depth(camera, previous.z));
        let thickness = step_depth + get_footprint(camera, surface_depth) * 4.0 * stride;
        if ray_depth > surface_depth && ray_depth - surface_depth < thickness {
            for (var iteration = 0u; iteration < SSR_BISECTION_COUNT; iteration++) {
                step /= 2.0;
                let midpoint = previous + step;
                let is_behind = depth_buffer[get_target_index(locate_pixel(midpoint))] > midpoint.z;
                previous = select(midpoint, previous, is_behind);
            }
            return locate_pixel(previous + step);
        }
        previous = current;
    }
    return frame.size;
}
