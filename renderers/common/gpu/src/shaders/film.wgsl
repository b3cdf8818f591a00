// The render target: RGBA8 pixels, or three linear `f32` words per sample when supersampling.

import package::dispatch::get_pixel;
import package::resources::{SAMPLES_PER_AXIS, film, frame, resolved};
import package::shading::{decode_srgb, encode_srgb};

fn is_in_image(pixel: vec2u) -> bool { return all(pixel < frame.size); }
fn get_pixel_index(pixel: vec2u) -> u32 { return pixel.y * frame.size.x + pixel.x; }

// The output transform.
fn pack_srgb(radiance: vec3f) -> u32 {
    let code = vec3u(vec3f(encode_srgb(radiance.r), encode_srgb(radiance.g), encode_srgb(radiance.b)));
    return code.r | (code.g << 8u) | (code.b << 16u) | (255u << 24u);
}

fn unpack_srgb(rgba: u32) -> vec3f {
    let code = vec3f(vec3u(rgba, rgba >> 8u, rgba >> 16u) & vec3u(255u));
    return vec3f(decode_srgb(code.r), decode_srgb(code.g), decode_srgb(code.b));
}

fn store_pixel(pixel: vec2u, radiance: vec3f) {
    let index = get_pixel_index(pixel);
    if SAMPLES_PER_AXIS > 1u {
        film[3u * index] = bitcast<u32>(radiance.r);
        film[3u * index + 1u] = bitcast<u32>(radiance.g);
        film[3u * index + 2u] = bitcast<u32>(radiance.b);
    } else {
        film[index] = pack_srgb(radiance);
    }
}

// Stores a pixel that has been through the output transform already, such as that of a sprite.
fn store_encoded_pixel(pixel: vec2u, rgba: u32) {
    if SAMPLES_PER_AXIS > 1u { store_pixel(pixel, unpack_srgb(rgba)); } else { film[get_pixel_index(pixel)] = rgba; }
}

// Averages the samples of each pixel with a box filter.
@compute @workgroup_size(8, 8)
fn resolve_samples(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = get_pixel(thread);
    if !is_in_image(pixel * SAMPLES_PER_AXIS) { return; }
    let sample_count = SAMPLES_PER_AXIS * SAMPLES_PER_AXIS;
    var sum = vec3f();
    for (var sample = 0u; sample < sample_count; sample++) {
        let offset = vec2u(sample % SAMPLES_PER_AXIS, sample / SAMPLES_PER_AXIS);
        let red = 3u * get_pixel_index(pixel * SAMPLES_PER_AXIS + offset);
        sum += bitcast<vec3f>(vec3u(film[red], film[red + 1u], film[red + 2u]));
    }
    resolved[pixel.y * (frame.size.x / SAMPLES_PER_AXIS) + pixel.x] = pack_srgb(sum / f32(sample_count));
}
