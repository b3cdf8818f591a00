// Specular reflection and transmission from cube maps and SSR, as in `reflections.rs`.

import package::film::{is_in_image, unpack_srgb};
import package::math::{infinity, max_element};
import package::projection::{get_target_index, is_cube_map_pass};
import package::resolve::{Fragment, is_planar};
import package::resources::{CUBE_FACE_SIZE, PARALLAX_RADIUS, cube_atlas, frame, ssr_color, uniforms};
import package::screen_space::march_reflection;
import package::shading::{
    clamp_away_from_zero, get_local_weight, major_axis, reflect_direction, refract_direction, to_specular_bsdf
};

// The distance from a probe's AABB, relative to its radius, within which a position belongs to the probe's instance.
const CONTAINMENT_TOLERANCE = 0.01;

fn get_cube_atlas_index(texel: vec2u) -> u32 { return texel.y * 6u * CUBE_FACE_SIZE + texel.x; }

// Samples the cube map of the nearest probe. A planar surface uses only a probe that contains it.
fn sample_environment(fragment: Fragment, direction: vec3f) -> vec3f {
    if is_cube_map_pass() || uniforms.probe_count == 0u { return frame.background; }
    var min_distance = infinity();
    var nearest_probe = 0u;
    var lookup = direction;
    for (var index = 0u; index < uniforms.probe_count; index++) {
        let probe = uniforms.probes[index];
        let offset = fragment.position - probe.center;
        let radius = length(probe.half_extent);
        let probe_distance = max_element(abs(offset) - probe.half_extent) / radius;
        if probe_distance < min_distance {
            min_distance = probe_distance;
            nearest_probe = index;
            let is_contained = probe_distance < CONTAINMENT_TOLERANCE;
            lookup = direction + select(vec3f(), offset / (PARALLAX_RADIUS * radius), is_contained);
        }
    }
    if is_planar(fragment) && min_distance > CONTAINMENT_TOLERANCE { return frame.background; }
    let axis = major_axis(abs(lookup));
    let major_component = dot(lookup, axis);
    let uv = vec2f(dot(lookup.yzx, axis), dot(lookup.zxy, axis)) / clamp_away_from_zero(abs(major_component));
    let face_texel = min(vec2u((uv + 1.0) * f32(CUBE_FACE_SIZE / 2u)), vec2u(CUBE_FACE_SIZE - 1u));
    let face = u32(2.0 * axis.y + 4.0 * axis.z) + u32(major_component < 0.0);
    return unpack_srgb(cube_atlas[get_cube_atlas_index(vec2u(face, nearest_probe) * CUBE_FACE_SIZE + face_texel)]);
}

// Returns the weighted sum of `local_radiance` and the reflected and transmitted radiance.
fn shade_specular(fragment: Fragment, local_radiance: vec3f, uses_ssr: bool) -> vec3f {
    let material = fragment.material;
    let incident = fragment.view_direction;
    var radiance = local_radiance * get_local_weight(to_specular_bsdf(material, true));
    if material.reflect > 0.0 {
        let direction = reflect_direction(incident, fragment.shading_normal);
        var reflected = sample_environment(fragment, direction);
        if uses_ssr {
            let pixel = march_reflection(fragment.position, direction);
            if is_in_image(pixel) { reflected = unpack_srgb(ssr_color[get_target_index(pixel)]); }
        }
        radiance += reflected * material.reflect;
    }
    if material.transmit > 0.0 {
        // A sphere deflects a ray equally at entry and exit. A slab restores its direction.
        let refracted = refract_direction(incident, fragment.shading_normal, 1.0 / material.ior);
        let direction = select(-reflect_direction(incident, refracted), incident, is_planar(fragment));
        radiance += sample_environment(fragment, direction) * material.transmit;
    }
    return radiance;
}
