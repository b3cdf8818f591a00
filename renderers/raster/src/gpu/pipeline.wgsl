// GPU-driven rendering with the graphics pipeline. A culling kernel lists the visible instances of each cluster, and
// one indexed indirect draw per cluster rasterises them.

import package::culling::{is_cluster_in_frustum, maximize_plane, select_clusters};
import package::dispatch::{get_workgroup_index, increment_counter};
import package::projection::PrimitiveId;
import package::resources::{
    CLUSTERS, DEPTH_CLUSTERS, DEPTH_TRIANGLES, DrawInstance, GpuViewport, SHADOW_MAP_SIZE, TRIANGLES, clusters,
    depth_atlas, draw_commands, draw_instances, first_draw_instances, instances, shadow_viewports, slice, uniforms,
    visibility_texture, work_items
};

// Returns the scale and bias that map reversed depth to the hardware depth range from 0 to 1.
fn get_depth_scale_bias(viewport: GpuViewport) -> vec2f {
    let scene_radius = length(uniforms.scene.half_extent);
    if viewport.is_orthographic == 0u {
        return vec2f(max(1.0 / viewport.back_face_near_depth, 1e-7 * scene_radius), 0.0);
    }
    let center = uniforms.scene.center - viewport.origin;
    let half_extent = uniforms.scene.half_extent + 0.01 * scene_radius;
    let min_depth = max(-maximize_plane(-viewport.projection[2], center, half_extent), viewport.far_depth);
    let max_depth = min(maximize_plane(viewport.projection[2], center, half_extent), viewport.near_depth);
    return vec2f(1.0, -min_depth) / max(max_depth - min_depth, 1e-30);
}

@compute @workgroup_size(64)
fn reset_draw_commands(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = get_workgroup_index(group) * 64u + lane;
    if index >= uniforms.scene.cluster_count { return; }
    draw_commands[index].index_count = 3u * clusters[index].triangle_count;
    atomicStore(&draw_commands[index].instance_count, 0u);
    draw_commands[index].first_index = 3u * clusters[index].first_triangle;
    draw_commands[index].base_vertex = 0u;
    draw_commands[index].first_instance = first_draw_instances[index];
}

// Appends a `DrawInstance` for each visible cluster of a work item. `size` is that of the hardware viewport.
fn cull_work_item(item_index: u32, viewport: GpuViewport, size: vec2u, is_shadow_pass: bool) {
    if item_index >= uniforms.scene.work_item_count { return; }
    let item = work_items[item_index];
    let range = select_clusters(item, viewport);
    let object_to_world = instances[item.instance].object_to_world;
    let object_to_relative = mat4x4f(
        object_to_world[0] - vec4f(vec3f(), viewport.origin.x),
        object_to_world[1] - vec4f(vec3f(), viewport.origin.y),
        object_to_world[2] - vec4f(vec3f(), viewport.origin.z),
        vec4f(0.0, 0.0, 0.0, 1.0),
    );
    let rows = viewport.projection;
    let scale_bias = get_depth_scale_bias(viewport);
    let relative_to_clip = mat4x4f(
        (2.0 * rows[0] + rows[3]) / f32(size.x) - rows[3],
        rows[3] - (2.0 * rows[1] + rows[3]) / f32(size.y),
        rows[2] * scale_bias.x + rows[3] * scale_bias.y,
        rows[3],
    );
    for (var index = range.start; index < range.end; index += range.stride) {
        let cluster = clusters[index];
        if is_cluster_in_frustum(viewport, item.instance, cluster) {
            let to_clip = object_to_relative * relative_to_clip;
            let id = vec4u(item.instance + 1u, cluster.first_triangle, 0u, 0u);
            let slot = first_draw_instances[index] + atomicAdd(&draw_commands[index].instance_count, 1u);
            draw_instances[slot] = DrawInstance(array(to_clip[0], to_clip[1], to_clip[2], to_clip[3]), id);
            increment_counter(select(CLUSTERS, DEPTH_CLUSTERS, is_shadow_pass), 1u);
            increment_counter(select(TRIANGLES, DEPTH_TRIANGLES, is_shadow_pass), cluster.triangle_count);
        }
    }
}

// The dispatch argument of both culling kernels is a viewport index.
@compute @workgroup_size(64)
fn cull_for_visibility(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let viewport = uniforms.viewports[slice.argument];
    cull_work_item(get_workgroup_index(group) * 64u + lane, viewport, viewport.size, false);
}

@compute @workgroup_size(64)
fn cull_for_shadows(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let viewport = shadow_viewports[slice.argument];
    cull_work_item(get_workgroup_index(group) * 64u + lane, viewport, vec2u(SHADOW_MAP_SIZE), true);
}

// The clear value 0 wraps to `NO_INSTANCE`.
fn load_primitive_id(pixel: vec2u) -> PrimitiveId {
    let texel = textureLoad(visibility_texture, pixel, 0);
    return PrimitiveId(texel.x - 1u, texel.y);
}

// Returns the reversed depth of a shadow map texel, or `viewport.far_depth` if it is empty.
fn load_shadow_depth(map: u32, viewport: GpuViewport, texel: vec2u) -> f32 {
    let depth = textureLoad(depth_atlas, vec2u(map % 3u, map / 3u) * SHADOW_MAP_SIZE + texel, 0);
    let scale_bias = get_depth_scale_bias(viewport);
    return select((depth - scale_bias.y) / scale_bias.x, viewport.far_depth, depth == 0.0);
}
