// Sample distribution shadow maps (Lauritzen, Salvi and Lefohn, 2011). A directional light has cascades that partition
// the visible depth range, and a point light has six cube faces. Each map covers only its receivers, with texels about
// the size of a pixel footprint, up to `SHADOW_MAP_SIZE`.

import package::backend::load_shadow_depth;
import package::dispatch::get_pixel;
import package::lighting::{get_light, sample_light};
import package::math::{copysign, infinity, max_element, transform_normal};
import package::projection::{
    decode_ordered, encode_ordered, get_footprint, get_pixel_viewport, get_target_index, is_in_target, linearize_depth,
    project_point
};
import package::resolve::{Fragment, get_fragment_bsdf, resolve_fragment};
import package::resources::{
    DIRECTIONAL_LIGHT, GpuLight, GpuViewport, HAS_SHADOWS, HAS_SOFT_SHADOWS, MAX_PENUMBRA_RADIUS, PLANES,
    RELATIVE_POSITION_ERROR, SHADOW_MAP_COUNT, SHADOW_MAP_SIZE, SLOPE_BIAS, TAP_COUNT, TEXELS_PER_PIXEL, depth_buffer,
    direct_radiance, filter_taps, frame, planes, receiver_bounds, search_taps, shadow_viewports, slice, uniforms
};
import package::shading::{clamp_away_from_zero, intersect_box, major_axis, safe_reciprocal, shade_direct};

// `receiver_bounds` holds maxima as `encode_ordered` keys. Each map has six entries: x, y, -x, -y, the negated
// reversed depth and the negated pixel footprint. The two entries at `DEPTH_RANGE_INDEX` are the cascade coordinate and
// its negation.
const BOUNDS_PER_MAP = 6u;
const DEPTH_RANGE_INDEX = SHADOW_MAP_COUNT * BOUNDS_PER_MAP;

// Each workgroup reduces locally first, to limit contention on `receiver_bounds`.
var<workgroup> workgroup_bounds: array<atomic<u32>, 64>;

fn begin_reduction(lane: u32) {
    atomicStore(&workgroup_bounds[lane], 0u);
    workgroupBarrier();
}

fn extend_bound(index: u32, value: f32) { atomicMax(&workgroup_bounds[index], encode_ordered(value)); }
fn load_bound(index: u32) -> f32 { return decode_ordered(atomicLoad(&receiver_bounds[index])); }

fn end_reduction(lane: u32) {
    workgroupBarrier();
    let key = atomicLoad(&workgroup_bounds[lane]);
    if key != 0u { atomicMax(&receiver_bounds[lane], key); }
}

fn load_direct_radiance(pixel: vec2u) -> vec3f {
    let index = 3u * get_target_index(pixel);
    return vec3f(direct_radiance[index], direct_radiance[index + 1u], direct_radiance[index + 2u]);
}

fn store_direct_radiance(pixel: vec2u, radiance: vec3f) {
    let index = 3u * get_target_index(pixel);
    for (var channel = 0u; channel < 3u; channel++) { direct_radiance[index + channel] = radiance[channel]; }
}

// Maps depth to a coordinate in which a cascade spans about one unit. It is logarithmic in perspective.
fn get_cascade_coordinate(viewport: GpuViewport, reversed_depth: f32) -> f32 {
    let view_depth = linearize_depth(viewport, reversed_depth);
    if viewport.is_orthographic != 0u {
        return view_depth / (get_footprint(viewport, view_depth) * f32(viewport.size.x));
    }
    return 2.0 * log(view_depth);
}

// Fills `depth_buffer`. With shadows, also clears `direct_radiance` and reduces the depth range of the receivers.
@compute @workgroup_size(8, 8)
fn resolve_depth(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) lane: u32) {
    let pixel = get_pixel(thread);
    begin_reduction(lane);
    if is_in_target(pixel) {
        let fragment = resolve_fragment(pixel);
        depth_buffer[get_target_index(pixel)] = fragment.reversed_depth;
        if HAS_SHADOWS {
            store_direct_radiance(pixel, vec3f());
            // Receivers far from all occluders are excluded, as they would only lower the resolution.
            let max_distance = 1.5 * length(uniforms.scene.half_extent);
            if fragment.is_covered && distance(fragment.position, uniforms.scene.center) < max_distance {
                let coordinate = get_cascade_coordinate(get_pixel_viewport(pixel), fragment.reversed_depth);
                extend_bound(DEPTH_RANGE_INDEX, coordinate);
                extend_bound(DEPTH_RANGE_INDEX + 1u, -coordinate);
            }
        }
    }
    end_reduction(lane);
}

fn get_current_light() -> GpuLight { return get_light(slice.argument / 2u); }
fn is_directional(light: GpuLight) -> bool { return light.kind == DIRECTIONAL_LIGHT; }
fn has_penumbra(light: GpuLight) -> bool { return HAS_SOFT_SHADOWS && light.radius > 0.0; }

// Returns the index of the cube face or cascade of `fragment`.
fn select_shadow_map(light: GpuLight, camera: GpuViewport, fragment: Fragment) -> u32 {
    if !is_directional(light) {
        let offset = fragment.position - light.vector;
        let axis = major_axis(abs(offset));
        return u32(2.0 * axis.y + 4.0 * axis.z) + u32(dot(offset, axis) < 0.0);
    }
    if atomicLoad(&receiver_bounds[DEPTH_RANGE_INDEX]) == 0u { return 0u; }
    let min_coordinate = -load_bound(DEPTH_RANGE_INDEX + 1u);
    let range = max(load_bound(DEPTH_RANGE_INDEX) - min_coordinate, 1e-6);
    let cascade_count = min(ceil(range), f32(SHADOW_MAP_COUNT));
    let fraction = (get_cascade_coordinate(camera, fragment.reversed_depth) - min_coordinate) / range;
    return u32(clamp(fraction * cascade_count, 0.0, cascade_count - 1.0));
}

// Returns the x, y and depth axes of a map. For a directional light, y follows the view direction.
fn get_light_basis(light: GpuLight, map: u32) -> mat3x3f {
    if !is_directional(light) {
        let axis = vec3f(vec3(map / 2u) == vec3u(0u, 1u, 2u));
        return mat3x3f(axis.zxy, axis.yzx, select(axis, -axis, map % 2u == 1u));
    }
    let forward = -light.vector;
    let up = select(frame.forward, frame.pixel_step_y / frame.pixel_size, abs(dot(frame.forward, forward)) > 0.999);
    let x_axis = normalize(cross(up, forward));
    return mat3x3f(x_axis, cross(forward, x_axis), forward);
}

fn get_light_origin(light: GpuLight) -> vec3f {
    return select(light.vector, uniforms.scene.center, is_directional(light));
}

const UNLIT = 0u;
const UNOCCLUDED = 1u;
const NEEDS_SHADOW_MAP = 2u;

// A receiver is unlit if it faces away from `light` or is behind an infinite plane. It is unoccluded if the segment to
// `light` misses the AABB of the instances.
fn classify_receiver(light: GpuLight, camera: GpuViewport, fragment: Fragment) -> u32 {
    let position = fragment.position;
    let light_sample = sample_light(light, position);
    if !fragment.is_covered || dot(light_sample.wi, fragment.shading_normal) <= 0.0 { return UNLIT; }
    let view_depth = linearize_depth(camera, fragment.reversed_depth);
    let position_error = (max_element(abs(position)) + abs(view_depth)) * RELATIVE_POSITION_ERROR;
    for (var index = 0u; index < PLANES; index++) {
        let plane = planes[index];
        let light_side =
            copysign(1.0, dot(plane.normal, light.vector) - select(plane.offset, 0.0, is_directional(light)));
        if (dot(plane.normal, position) - plane.offset) * light_side + position_error < 0.0 { return UNLIT; }
    }
    let offset = position - uniforms.scene.center;
    let half_extent = uniforms.scene.half_extent;
    let radius_scale = select(1.0, length(offset) + length(half_extent), is_directional(light));
    let penumbra_margin = select(0.0, light.radius * radius_scale, has_penumbra(light));
    let interval =
        intersect_box(offset, safe_reciprocal(light_sample.wi), half_extent + penumbra_margin + position_error);
    return select(UNOCCLUDED, NEEDS_SHADOW_MAP, max(interval.x, 0.0) <= min(interval.y, light_sample.distance));
}

@compute @workgroup_size(8, 8)
fn bound_receivers(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) lane: u32) {
    let pixel = get_pixel(thread);
    begin_reduction(lane);
    if is_in_target(pixel) {
        let light = get_current_light();
        let camera = get_pixel_viewport(pixel);
        let fragment = resolve_fragment(pixel);
        if classify_receiver(light, camera, fragment) == NEEDS_SHADOW_MAP {
            let map = select_shadow_map(light, camera, fragment);
            let position = (fragment.position - get_light_origin(light)) * get_light_basis(light, map);
            let inverse_w = select(1.0 / position.z, 1.0, is_directional(light));
            let base = map * BOUNDS_PER_MAP;
            extend_bound(base, position.x * inverse_w);
            extend_bound(base + 1u, position.y * inverse_w);
            extend_bound(base + 2u, -position.x * inverse_w);
            extend_bound(base + 3u, -position.y * inverse_w);
            extend_bound(base + 4u, select(-inverse_w, position.z, is_directional(light)));
            let footprint = get_footprint(camera, linearize_depth(camera, fragment.reversed_depth));
            extend_bound(base + 5u, -footprint * inverse_w);
        }
    }
    end_reduction(lane);
}

// Fills `shadow_viewports`, and resets the bounds for the next light.
@compute @workgroup_size(SHADOW_MAP_COUNT)
fn fit_shadow_maps(@builtin(local_invocation_index) map: u32) {
    let base = map * BOUNDS_PER_MAP;
    var viewport = GpuViewport();
    if atomicLoad(&receiver_bounds[base]) != 0u {
        let bounds_max = vec2f(load_bound(base), load_bound(base + 1u));
        let bounds_min = -vec3f(load_bound(base + 2u), load_bound(base + 3u), load_bound(base + 4u));
        viewport = fit_viewport(get_current_light(), map, bounds_min, bounds_max, -load_bound(base + 5u));
    }
    shadow_viewports[map] = viewport;
    for (var index = base; index < base + BOUNDS_PER_MAP; index++) { atomicStore(&receiver_bounds[index], 0u); }
}

// `bounds_min.z` is the minimum reversed depth of the receivers, and `footprint` their minimum pixel footprint.
fn fit_viewport(light: GpuLight, map: u32, bounds_min: vec3f, bounds_max: vec2f, footprint: f32) -> GpuViewport {
    let axes = get_light_basis(light, map);
    let is_orthographic = is_directional(light);
    var search_radius = 0.0;
    if has_penumbra(light) {
        let max_radius = footprint * f32(frame.size.y) * MAX_PENUMBRA_RADIUS;
        let max_blocker_distance = dot(abs(axes[2]), uniforms.scene.half_extent) - bounds_min.z;
        search_radius =
            select(max_radius, clamp(light.radius * max_blocker_distance, 0.0, max_radius), is_orthographic);
    }
    let first_sample = bounds_min.xy - search_radius;
    let extent = bounds_max + search_radius - first_sample;
    let texel_size = max(extent / f32(SHADOW_MAP_SIZE - 2u), vec2f(max(footprint / TEXELS_PER_PIXEL, 1e-30)));

    // An orthographic map is translated to its first sample, and a perspective one is sheared.
    var viewport = GpuViewport();
    let depth_row = vec4f(axes[2], 0.0);
    let shear = select(first_sample, vec2f(), is_orthographic);
    viewport.projection[0] = vec4f((axes[0] - axes[2] * shear.x) / texel_size.x, 0.0);
    viewport.projection[1] = vec4f((axes[1] - axes[2] * shear.y) / texel_size.y, 0.0);
    viewport.projection[2] = select(vec4f(0.0, 0.0, 0.0, 1.0), -depth_row, is_orthographic);
    viewport.projection[3] = select(depth_row, vec4f(0.0, 0.0, 0.0, 1.0), is_orthographic);
    let rows = transpose(mat3x3f(axes[0] * texel_size.x, axes[1] * texel_size.y, axes * vec3f(shear, 1.0)));
    viewport.inverse_projection = mat3x4f(vec4f(rows[0], 0.0), vec4f(rows[1], 0.0), vec4f(rows[2], 0.0));
    viewport.origin = get_light_origin(light) + axes * vec3f(first_sample - shear, 0.0);
    viewport.is_orthographic = u32(is_orthographic);
    viewport.size = min(vec2u(extent / texel_size) + 2u, vec2u(SHADOW_MAP_SIZE));
    viewport.far_depth = bounds_min.z;
    viewport.near_depth = infinity();
    viewport.back_face_near_depth = infinity();
    viewport.search_radius = search_radius;
    viewport.texel_size = texel_size;
    return viewport;
}

// A receiver in the screen space of a map, with its biased reversed depth and the derivatives of that in x and y.
struct Receiver { map: u32, viewport: GpuViewport, position: vec3f, depth_gradient: vec2f }

// Returns the map's reversed depth minus that of the receiver's plane at `offset` texels, or 0 at an empty texel.
fn sample_blocker_distance(receiver: Receiver, offset: vec2f) -> f32 {
    let texel = clamp(round(receiver.position.xy + offset), vec2f(), vec2f(receiver.viewport.size) - 1.0);
    let map_depth = load_shadow_depth(receiver.map, receiver.viewport, vec2u(texel));
    let plane_depth = receiver.position.z + dot(receiver.depth_gradient, texel - receiver.position.xy);
    return select(0.0, map_depth - plane_depth, map_depth > receiver.viewport.far_depth);
}

// Returns the unoccluded fraction of `light`.
fn sample_shadow_map(light: GpuLight, camera: GpuViewport, fragment: Fragment) -> f32 {
    let map = select_shadow_map(light, camera, fragment);
    let viewport = shadow_viewports[map];
    if viewport.size.x == 0u { return 1.0; }
    let view_depth = linearize_depth(camera, fragment.reversed_depth);
    let offset = fragment.position - viewport.origin;
    let magnitude = max_element(abs(fragment.position)) + abs(view_depth) + max_element(abs(offset));
    var normal_offset =
        get_footprint(camera, view_depth) / TEXELS_PER_PIXEL / 4.0 + magnitude * RELATIVE_POSITION_ERROR;
    var position = project_point(viewport, fragment.position);
    let map_normal = transform_normal(fragment.geometric_normal, viewport.inverse_projection);
    var denominator = map_normal.z;
    if viewport.is_orthographic == 0u {
        denominator = dot(fragment.geometric_normal, offset);
        normal_offset *= position.z;
    }
    denominator = clamp_away_from_zero(denominator);
    // The receiver's plane is extrapolated to the texel center. The slope bias covers curvature over that distance.
    position.z += ((abs(map_normal.x) + abs(map_normal.y)) * SLOPE_BIAS + normal_offset) / abs(denominator);
    let receiver = Receiver(map, viewport, position, map_normal.xy / denominator);
    if has_penumbra(light) { return filter_pcss(receiver, light.radius); }
    return f32(!(sample_blocker_distance(receiver, vec2f()) > 0.0));
}

// Percentage-closer soft shadows: the penumbra radius is `light_radius` times the mean blocker distance.
fn filter_pcss(receiver: Receiver, light_radius: f32) -> f32 {
    let search_radius = receiver.viewport.search_radius;
    let texel_size = receiver.viewport.texel_size;
    var distance_sum = max(sample_blocker_distance(receiver, vec2f()), 0.0);
    var blocker_count = f32(distance_sum > 0.0);
    for (var tap = 0u; tap < TAP_COUNT; tap++) {
        let blocker_distance = sample_blocker_distance(receiver, search_taps[tap] * search_radius / texel_size);
        if blocker_distance > length(search_taps[tap]) * search_radius / light_radius / 2.0 {
            distance_sum += blocker_distance;
            blocker_count += 1.0;
        }
    }
    if blocker_count == 0.0 { return 1.0; }
    let penumbra_radius = min(distance_sum * light_radius / blocker_count, search_radius);
    var occluded_count = 0u;
    for (var tap = 0u; tap < TAP_COUNT; tap++) {
        occluded_count += u32(sample_blocker_distance(receiver, filter_taps[tap] * penumbra_radius / texel_size) > 0.0);
    }
    return 1.0 - f32(occluded_count) / f32(TAP_COUNT);
}

// Adds the contribution of the current light to `direct_radiance`.
@compute @workgroup_size(8, 8)
fn accumulate_light(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = get_pixel(thread);
    if !is_in_target(pixel) { return; }
    let light = get_current_light();
    let camera = get_pixel_viewport(pixel);
    let fragment = resolve_fragment(pixel);
    let receiver_class = classify_receiver(light, camera, fragment);
    if receiver_class == UNLIT { return; }
    var visibility = 1.0;
    if receiver_class == NEEDS_SHADOW_MAP { visibility = sample_shadow_map(light, camera, fragment); }
    let light_sample = sample_light(light, fragment.position);
    let radiance = shade_direct(load_direct_radiance(pixel), get_fragment_bsdf(fragment), light_sample, visibility);
    store_direct_radiance(pixel, radiance);
}
