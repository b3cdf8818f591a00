// Access to the frame's lights and fog. The shading formulas themselves are generated from Rust.

import package::resources::{ATTENUATED_POINT_LIGHT, DIRECTIONAL_LIGHT, GpuLight, frame, lights};
import package::shading::{apply_fog, compute_fog_factor, sample_directional_light, sample_point_light, shade_direct};
import package::types::{Bsdf, LightSample};

fn get_light(index: u32) -> GpuLight { return lights[frame.first_light + index]; }

fn sample_light(light: GpuLight, position: vec3f) -> LightSample {
    if light.kind == DIRECTIONAL_LIGHT { return sample_directional_light(light.vector, light.color); }
    return sample_point_light(light.vector - position, light.color, light.kind == ATTENUATED_POINT_LIGHT);
}

// Adds to `radiance` the direct light at `position`, without shadows.
fn add_unshadowed_lights(radiance: vec3f, bsdf: Bsdf, position: vec3f) -> vec3f {
    var sum = radiance;
    for (var index = 0u; index < frame.light_count; index++) {
        sum = shade_direct(sum, bsdf, sample_light(get_light(index), position), 1.0);
    }
    return sum;
}

fn get_fog_factor(position: vec3f) -> f32 {
    if frame.fog_end == 0.0 { return 0.0; }
    return compute_fog_factor(distance(position, frame.fog_center), frame.fog_start, frame.fog_end);
}

// Returns the `radiance` of `position` as the camera sees it through any fog.
fn apply_frame_fog(position: vec3f, radiance: vec3f) -> vec3f {
    return apply_fog(radiance, frame.background, get_fog_factor(position));
}
