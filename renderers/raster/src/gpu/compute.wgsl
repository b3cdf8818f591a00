// Scan conversion in compute kernels. A thread sets up one triangle, and fills it if it is small. A large triangle is
// queued as several jobs, each of which one workgroup fills. The depth test is an atomic maximum of the reversed depth,
// whose low bits hold the primitive id except in a shadow map.

import package::culling::{is_cluster_in_frustum, select_clusters};
import package::dispatch::{get_pixel, get_workgroup_index, increment_counter};
import package::math::{copysign, max_element, min_element};
import package::projection::{
    NO_INSTANCE, PrimitiveId, decode_ordered, encode_ordered, evaluate_edges, get_target_index, is_cube_map_pass,
    is_in_target, load_world_vertices, project_triangle
};
import package::resources::{
    CLUSTERS, DEPTH_CLUSTERS, DEPTH_TRIANGLES, GpuViewport, PERSISTENT_WORKGROUP_COUNT, SHADOW_MAP_SIZE, TARGET_WIDTH,
    TRIANGLES, atomic_shadow_depths, atomic_visibility, clusters, instances, job_count, jobs, shadow_depths,
    shadow_viewports, uniforms, visibility_buffer, work_items
};
import package::shading::safe_reciprocal;

// The maximum number of samples in the bounding box of a small triangle.
const MAX_SMALL_SAMPLE_COUNT = 256u;
// The approximate number of samples in a job.
const SAMPLES_PER_JOB = 2048u;
const JOB_WORKGROUP_SIZE = vec2u(8u, 4u);

struct ProjectedTriangle {
    vertices: mat3x4f,
    // The bounding box in samples. Its size is zero if the triangle is culled.
    bounds_min: vec2u,
    bounds_size: vec2u,
    // The buffer index of sample (0, 0) of the viewport, and the stride between rows.
    base_index: u32,
    row_stride: u32,
    far_depth: f32,
    near_depth: f32,
    packed_id: u64,
}

fn get_viewport(index: u32, is_shadow_pass: bool) -> GpuViewport {
    if is_shadow_pass { return shadow_viewports[index]; }
    return uniforms.viewports[select(0u, 1u + index, is_cube_map_pass())];
}

// Returns -1 if the transform of `instance` reverses the winding order, else 1.
fn get_handedness(instance: u32) -> f32 {
    let rows = instances[instance].object_to_world;
    return copysign(1.0, dot(cross(rows[0].xyz, rows[1].xyz), rows[2].xyz));
}

fn set_up_triangle(id: PrimitiveId, viewport_index: u32, is_shadow_pass: bool) -> ProjectedTriangle {
    let viewport = get_viewport(viewport_index, is_shadow_pass);
    let world_vertices = load_world_vertices(id);
    let vertices = project_triangle(viewport, world_vertices);
    let rows = transpose(vertices);
    var bounds_min = vec2f();
    var bounds_max = vec2f(viewport.size) - 1.0;
    if min_element(rows[3]) > 0.0 {
        let x = rows[0] / rows[3];
        let y = rows[1] / rows[3];
        // The margin covers the rounding of the division. The edge functions decide coverage.
        bounds_min = max(bounds_min, ceil(vec2f(min_element(x), min_element(y)) - 0.01));
        bounds_max = min(bounds_max, floor(vec2f(max_element(x), max_element(y)) + 0.01));
    }
    var is_visible = all(bounds_min <= bounds_max) && max_element(rows[3]) > 0.0;
    if is_cube_map_pass() && !is_shadow_pass && min_element(rows[3]) * viewport.back_face_near_depth < 1.0 {
        let normal = cross(world_vertices[1] - world_vertices[0], world_vertices[2] - world_vertices[0]);
        is_visible &= dot(normal * get_handedness(id.instance), world_vertices[0] - viewport.origin) <= 0.0;
    }
    let local_triangle = id.triangle - instances[id.instance].first_triangle;
    return ProjectedTriangle(
        vertices,
        vec2u(bounds_min),
        select(vec2u(), vec2u(bounds_max - bounds_min) + 1u, is_visible),
        select(get_target_index(viewport.offset), viewport_index * SHADOW_MAP_SIZE * SHADOW_MAP_SIZE, is_shadow_pass),
        select(TARGET_WIDTH, viewport.size.x, is_shadow_pass),
        viewport.far_depth,
        viewport.near_depth,
        (u64(id.instance) << uniforms.scene.triangle_bits) | u64(local_triangle),
    );
}

fn rasterize_sample(triangle: ProjectedTriangle, sample: vec2u, is_shadow_pass: bool) {
    let edges = evaluate_edges(triangle.vertices, vec2f(sample));
    if !edges.inside { return; }
    let homogeneous = triangle.vertices * abs(edges.weights);
    let depth = homogeneous.z / homogeneous.w;
    if !(homogeneous.w > 0.0 && depth > triangle.far_depth && depth <= triangle.near_depth) { return; }
    let index = triangle.base_index + sample.y * triangle.row_stride + sample.x;
    if is_shadow_pass {
        atomicMax(&atomic_shadow_depths[index], encode_ordered(depth));
    } else {
        let id_bits = uniforms.scene.primitive_id_bits;
        let depth_key = u64(encode_ordered(depth) >> (id_bits - 32u));
        atomicMax(&atomic_visibility[index], (depth_key << id_bits) | triangle.packed_id);
    }
}

// Returns a conservative, half-open range of the columns that `triangle` covers in `row`.
fn compute_row_span(triangle: ProjectedTriangle, row: u32) -> vec2u {
    let rows = transpose(triangle.vertices);
    let x = fma(vec3f(-f32(triangle.bounds_min.x)), rows[3], rows[0]);
    let y = fma(vec3f(-f32(row)), rows[3], rows[1]);
    let winding = copysign(1.0, dot(cross(x, y), rows[3]));
    let inverse_slopes = safe_reciprocal(cross(y, rows[3]) * winding);
    let width = f32(triangle.bounds_size.x);
    let max_x = abs(x) + abs(rows[3]) * width;
    let intercepts = cross(x, y) * winding + (max_x.yzx * abs(y.zxy) + max_x.zxy * abs(y.yzx)) * 1e-6;
    let roots = -intercepts * inverse_slopes;
    let is_left_edge = inverse_slopes > vec3f();
    let start = max_element(select(vec3f(), floor(roots), is_left_edge));
    let end = min_element(select(ceil(roots) + 1.0, vec3f(width), is_left_edge));
    return triangle.bounds_min.x + vec2u(clamp(vec2f(start, end), vec2f(), vec2f(width)));
}

// Rasterises every `stride`th sample of the bounding box, from `offset`.
fn fill_triangle(triangle: ProjectedTriangle, offset: vec2u, stride: vec2u, is_shadow_pass: bool) {
    let end_row = triangle.bounds_min.y + triangle.bounds_size.y;
    for (var row = triangle.bounds_min.y + offset.y; row < end_row; row += stride.y) {
        let span = compute_row_span(triangle, row);
        for (var column = span.x + offset.x; column < span.y; column += stride.x) {
            rasterize_sample(triangle, vec2u(column, row), is_shadow_pass);
        }
    }
}

// A job is (instance, triangle, viewport index + 256 * job index, job count). A job count of 0 cancels it.
fn fill_or_enqueue(id: PrimitiveId, viewport_index: u32, is_shadow_pass: bool) {
    let triangle = set_up_triangle(id, viewport_index, is_shadow_pass);
    let sample_count = triangle.bounds_size.x * triangle.bounds_size.y;
    if sample_count == 0u { return; }
    increment_counter(select(TRIANGLES, DEPTH_TRIANGLES, is_shadow_pass), 1u);
    if sample_count <= MAX_SMALL_SAMPLE_COUNT {
        var sample = triangle.bounds_min;
        for (var index = 0u; index < sample_count; index++) {
            rasterize_sample(triangle, sample, is_shadow_pass);
            sample.x++;
            if sample.x == triangle.bounds_min.x + triangle.bounds_size.x {
                sample = vec2u(triangle.bounds_min.x, sample.y + 1u);
            }
        }
        return;
    }
    let split_count = min(sample_count / SAMPLES_PER_JOB, triangle.bounds_size.y / JOB_WORKGROUP_SIZE.y) + 1u;
    let first_job = atomicAdd(&job_count, split_count);
    let fits_queue = first_job + split_count <= arrayLength(&jobs);
    for (var index = 0u; index < split_count && first_job + index < arrayLength(&jobs); index++) {
        jobs[first_job + index] =
            vec4u(id.instance, id.triangle, viewport_index | (index << 8u), select(0u, split_count, fits_queue));
    }
    if !fits_queue {
        // Clamping prevents `job_count` from overflowing.
        atomicMin(&job_count, arrayLength(&jobs));
        fill_triangle(triangle, vec2u(), vec2u(1u), is_shadow_pass);
    }
}

// `group.z` is the viewport index.
fn process_work_item(group: vec3u, lane: u32, is_shadow_pass: bool) {
    if get_workgroup_index(group) >= uniforms.scene.work_item_count { return; }
    let item = work_items[get_workgroup_index(group)];
    let viewport = get_viewport(group.z, is_shadow_pass);
    let range = select_clusters(item, viewport);
    for (var index = range.start; index < range.end; index += range.stride) {
        let cluster = clusters[index];
        if lane < cluster.triangle_count && is_cluster_in_frustum(viewport, item.instance, cluster) {
            increment_counter(select(CLUSTERS, DEPTH_CLUSTERS, is_shadow_pass), u32(lane == 0u));
            fill_or_enqueue(PrimitiveId(item.instance, cluster.first_triangle + lane), group.z, is_shadow_pass);
        }
    }
}

// The jobs of a triangle interleave bands of `JOB_WORKGROUP_SIZE.y` rows.
fn process_jobs(group: vec3u, local_id: vec2u, is_shadow_pass: bool) {
    let count = min(atomicLoad(&job_count), arrayLength(&jobs));
    for (var index = get_workgroup_index(group); index < count; index += PERSISTENT_WORKGROUP_COUNT) {
        let job = jobs[index];
        if job.w > 0u {
            let triangle = set_up_triangle(PrimitiveId(job.x, job.y), job.z & 255u, is_shadow_pass);
            let offset = local_id + vec2u(0u, (job.z >> 8u) * JOB_WORKGROUP_SIZE.y);
            fill_triangle(triangle, offset, JOB_WORKGROUP_SIZE * vec2u(1u, job.w), is_shadow_pass);
        }
    }
}

@compute @workgroup_size(8, 8)
fn clear_visibility(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = get_pixel(thread);
    if is_in_target(pixel) { visibility_buffer[get_target_index(pixel)] = vec2u(); }
    if all(pixel == vec2u()) { atomicStore(&job_count, 0u); }
}

@compute @workgroup_size(128)
fn draw_small_triangles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    process_work_item(group, lane, false);
}

@compute @workgroup_size(JOB_WORKGROUP_SIZE.x, JOB_WORKGROUP_SIZE.y)
fn draw_large_triangles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local_id: vec3u) {
    process_jobs(group, local_id.xy, false);
}

@compute @workgroup_size(128)
fn clear_shadow_maps(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let size = shadow_viewports[group.z].size;
    let thread_count = PERSISTENT_WORKGROUP_COUNT / 8u * 128u;
    for (var texel = get_workgroup_index(group) * 128u + lane; texel < size.x * size.y; texel += thread_count) {
        shadow_depths[group.z * SHADOW_MAP_SIZE * SHADOW_MAP_SIZE + texel] = 0u;
    }
    if get_workgroup_index(group) + lane == 0u { atomicStore(&job_count, 0u); }
}

@compute @workgroup_size(128)
fn draw_small_occluders(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    process_work_item(group, lane, true);
}

@compute @workgroup_size(JOB_WORKGROUP_SIZE.x, JOB_WORKGROUP_SIZE.y)
fn draw_large_occluders(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local_id: vec3u) {
    process_jobs(group, local_id.xy, true);
}

fn load_primitive_id(pixel: vec2u) -> PrimitiveId {
    let words = visibility_buffer[get_target_index(pixel)];
    if words.y == 0u { return PrimitiveId(NO_INSTANCE, 0u); }
    let packed_id = (u64(extractBits(words.y, 0u, uniforms.scene.primitive_id_bits - 32u)) << 32u) | u64(words.x);
    let instance = u32(packed_id >> uniforms.scene.triangle_bits);
    let local_triangle = extractBits(words.x, 0u, uniforms.scene.triangle_bits);
    return PrimitiveId(instance, instances[instance].first_triangle + local_triangle);
}

// Returns the reversed depth of a shadow map texel, or `viewport.far_depth` if it is empty.
fn load_shadow_depth(map: u32, viewport: GpuViewport, texel: vec2u) -> f32 {
    let key = shadow_depths[map * SHADOW_MAP_SIZE * SHADOW_MAP_SIZE + texel.y * viewport.size.x + texel.x];
    return select(decode_ordered(key), viewport.far_depth, key == 0u);
}
