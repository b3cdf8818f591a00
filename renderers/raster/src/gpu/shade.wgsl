// Deferred shading of the visibility buffer.

import package::dispatch::get_pixel;
import package::film::{is_in_image, pack_srgb, store_pixel};
import package::lighting::{add_unshadowed_lights, apply_frame_fog};
import package::projection::{get_target_index, is_cube_map_pass, is_in_target};
import package::reflections::{get_cube_atlas_index, shade_specular};
import package::resolve::{Fragment, get_fragment_bsdf, is_planar, resolve_fragment};
import package::resources::{HAS_REFLECTIONS, HAS_SHADOWS, HAS_SSAO, cube_atlas, frame, receiver_bounds, ssr_color};
import package::screen_space::compute_ssao_visibility;
import package::shading::shade_ambient;
import package::shadow::{DEPTH_RANGE_INDEX, load_direct_radiance};

fn shade_fragment(pixel: vec2u, fragment: Fragment, uses_ssr: bool) -> vec3f {
    if !fragment.is_covered { return frame.background; }
    var ambient = frame.ambient;
    if HAS_SSAO && !is_cube_map_pass() { ambient *= compute_ssao_visibility(fragment); }
    let bsdf = get_fragment_bsdf(fragment);
    var radiance = shade_ambient(bsdf, ambient);
    if HAS_SHADOWS {
        radiance += load_direct_radiance(pixel);
    } else {
        radiance = add_unshadowed_lights(radiance, bsdf, fragment.position);
    }
    if HAS_REFLECTIONS { radiance = shade_specular(fragment, radiance, uses_ssr); }
    return apply_frame_fog(fragment.position, radiance);
}

@compute @workgroup_size(8, 8)
fn shade_pixels(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = get_pixel(thread);
    if !is_in_target(pixel) { return; }
    let radiance = shade_fragment(pixel, resolve_fragment(pixel), false);
    if is_cube_map_pass() {
        cube_atlas[get_cube_atlas_index(pixel)] = pack_srgb(radiance);
    } else {
        store_pixel(pixel, radiance);
        if HAS_REFLECTIONS { ssr_color[get_target_index(pixel)] = pack_srgb(radiance); }
    }
    // Resets the depth range for the next pass.
    if HAS_SHADOWS && all(pixel == vec2u()) {
        atomicStore(&receiver_bounds[DEPTH_RANGE_INDEX], 0u);
        atomicStore(&receiver_bounds[DEPTH_RANGE_INDEX + 1u], 0u);
    }
}

@compute @workgroup_size(8, 8)
fn shade_planar_mirrors(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = get_pixel(thread);
    if !is_in_image(pixel) { return; }
    let fragment = resolve_fragment(pixel);
    if fragment.is_covered && is_planar(fragment) && fragment.material.reflect > 0.0 {
        store_pixel(pixel, shade_fragment(pixel, fragment, true));
    }
}
