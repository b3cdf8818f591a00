// Frustum culling and level-of-detail selection.

import package::math::{max_element, transform_point, transform_vector};
import package::projection::get_footprint;
import package::resources::{Cluster, GpuViewport, LOD_TOLERANCE, WorkItem, instances, lods, uniforms};

// Returns the maximum of a plane equation over an AABB.
fn maximize_plane(plane: vec4f, center: vec3f, half_extent: vec3f) -> f32 {
    return dot(plane, vec4f(center, 1.0)) + dot(abs(plane.xyz), half_extent);
}

// A conservative test of an AABB against the side planes and the far plane.
fn is_in_frustum(viewport: GpuViewport, center: vec3f, half_extent: vec3f) -> bool {
    let offset = center - viewport.origin;
    let limit = vec2f(viewport.size) - 0.5;
    let rows = viewport.projection;
    let left = maximize_plane(rows[0] + 0.5 * rows[3], offset, half_extent);
    let right = maximize_plane(limit.x * rows[3] - rows[0], offset, half_extent);
    let top = maximize_plane(rows[1] + 0.5 * rows[3], offset, half_extent);
    let bottom = maximize_plane(limit.y * rows[3] - rows[1], offset, half_extent);
    return viewport.size.x > 0u && min(min(left, right), min(top, bottom)) >= 0.0
        && maximize_plane(rows[2] - viewport.far_depth * rows[3], offset, half_extent) >= 0.0;
}

// A half-open, strided range of cluster indices.
struct ClusterRange { start: u32, end: u32, stride: u32 }

// Returns the clusters of `item` in the coarsest level of detail within `LOD_TOLERANCE` pixels, or none if its instance
// is culled. The camera selects the level for every viewport, so that occluders match receivers.
fn select_clusters(item: WorkItem, viewport: GpuViewport) -> ClusterRange {
    let instance = instances[item.instance];
    if !is_in_frustum(viewport, instance.center, instance.half_extent) { return ClusterRange(0u, 0u, 1u); }
    let camera = uniforms.viewports[0];
    let camera_distance = length(max(abs(camera.origin - instance.center) - instance.half_extent, vec3f()));
    let max_error = LOD_TOLERANCE * get_footprint(camera, camera_distance);
    var lod = instance.finest_lod;
    while lods[lod].next_error.x >= 0.0 && max_element(lods[lod].next_error * instance.scale) <= max_error {
        lod++;
    }
    let first_cluster = lods[lod].first_cluster;
    return ClusterRange(
        first_cluster + item.cluster_offset, first_cluster + lods[lod].cluster_count, item.cluster_stride
    );
}

fn is_cluster_in_frustum(viewport: GpuViewport, instance: u32, cluster: Cluster) -> bool {
    let rows = instances[instance].object_to_world;
    let half_extent = transform_vector(cluster.half_extent, mat3x4f(abs(rows[0]), abs(rows[1]), abs(rows[2])));
    return is_in_frustum(viewport, transform_point(cluster.center, rows), half_extent);
}
