// Primary ray generation.

import package::math::infinity;
import package::resources::frame;
import package::types::Ray;

// Returns, for a pixel centre, a parallel ray's origin, or a perspective ray's direction scaled to depth 1.
fn evaluate_image_plane(pixel: vec2u) -> vec3f {
    let offset = vec2f(pixel) + 0.5 - vec2f(frame.size) / 2.0;
    return frame.image_center + frame.pixel_step_x * offset.x + frame.pixel_step_y * offset.y;
}

fn generate_primary_ray(pixel: vec2u) -> Ray {
    let point = evaluate_image_plane(pixel);
    if frame.is_parallel != 0u { return Ray(point, frame.forward, infinity(), frame.pixel_size, 0.0); }
    let t_max = select(infinity(), frame.fog_end, frame.fog_end > 0.0);
    return Ray(frame.camera_position, normalize(point), t_max, 0.0, frame.pixel_size);
}
