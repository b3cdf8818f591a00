// Copies one pixel per thread from the sprite atlas, and applies fog.

import package::dispatch::{get_pixel, increment_counter};
import package::film::{is_in_image, pack_srgb, store_encoded_pixel, unpack_srgb};
import package::lighting::apply_frame_fog;
import package::resources::{SPRITE_PIXELS, atlas, frame, planes, sprite_offsets, uniforms};

// Each column and band overlaps an upper and a lower triangle, whose opaque pixels are disjoint.
@compute @workgroup_size(8, 8)
fn blit_sprites(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = get_pixel(thread);
    if !is_in_image(pixel) { return; }
    let spacing = vec2u(uniforms.sprite_size, uniforms.sprite_size / 2u);
    // A negative offset wraps to a value far beyond the tile map.
    let offset = bitcast<vec2u>(vec2i(pixel) - uniforms.start_pixel);
    let triangle = offset / spacing;
    if any(triangle + vec2u(0u, 1u) >= uniforms.rect_size) {
        store_encoded_pixel(pixel, pack_srgb(frame.background));
        return;
    }
    let texel = offset - triangle * spacing;
    let upper_index = triangle.y * uniforms.rect_size.x + triangle.x;
    let lower_index = upper_index + uniforms.rect_size.x;
    let upper = atlas[(spacing.y + texel.y) * uniforms.atlas_width + sprite_offsets[upper_index] + texel.x];
    var color = upper | atlas[texel.y * uniforms.atlas_width + sprite_offsets[lower_index] + texel.x];
    if frame.fog_end > 0.0 {
        let lattice_point = vec2f(uniforms.rect_start) + (vec2f(offset) + 0.5) / vec2f(spacing);
        let position = unproject_to_plane(planes[select(lower_index, upper_index, upper != 0u)], lattice_point);
        color = pack_srgb(apply_frame_fog(position, unpack_srgb(color)));
    }
    store_encoded_pixel(pixel, color);
    increment_counter(SPRITE_PIXELS, 1u);
}

// Returns the point on `plane` that projects to the lattice `point`. The view direction is (-1, -1, -1).
fn unproject_to_plane(plane: u32, point: vec2f) -> vec3f {
    let ground_point = vec3f(point.y + point.x, 0.0, point.y - point.x) / 2.0;
    return uniforms.grid_origin + (ground_point + (f32(plane >> 2u) - ground_point[plane & 3u])) * uniforms.cell_size;
}
