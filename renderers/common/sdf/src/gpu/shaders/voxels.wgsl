// The SDF of a voxel grid, as in `voxels.rs`, which also specifies the packed corner format.

import package::march::HitAttributes;
import package::math::{infinity, max_element, min_element, to_unsigned};
import package::resources::{VoxelShape, sdf_samples, voxel_shapes};
import package::shading::major_axis;

// The eight cells around the corner that is nearest to a point, and the octant that contains the point.
struct CornerNeighborhood { index: u32, bits: u32, offset: vec3f, octant: u32 }

fn get_corner_index(voxels: VoxelShape, corner: vec3f) -> u32 {
    return voxels.corners_offset + dot(to_unsigned(corner), vec3u(1u, vec2u(voxels.strides)));
}

fn pack_axes(axes: vec3<bool>) -> u32 { return u32(axes.x) | (u32(axes.y) << 1u) | (u32(axes.z) << 2u); }

fn load_neighborhood(shape_index: u32, point: vec3f) -> CornerNeighborhood {
    let voxels = voxel_shapes[shape_index];
    let corner = clamp(floor(point + 0.5), vec3f(), voxels.size);
    let index = get_corner_index(voxels, corner);
    return CornerNeighborhood(index, sdf_samples[index], point - corner, pack_axes(point >= corner));
}

fn is_occupied(corner: CornerNeighborhood, octant: u32) -> bool { return ((corner.bits >> octant) & 1u) != 0u; }
fn unpack_bound(bits: u32) -> f32 { return f32((bits >> 8u) & 255u); }

// Returns a lower bound on the distance to any face that is not between the eight cells.
fn compute_outer_bound(corner: CornerNeighborhood) -> f32 {
    return max(unpack_bound(corner.bits), 1.0) - max_element(abs(corner.offset));
}

// Returns the ray distance to each of the three planes through the corner, or infinity if it is negative.
fn intersect_corner_planes(corner: CornerNeighborhood, inverse_direction: vec3f) -> vec3f {
    let is_ahead = (corner.offset >= vec3f()) != (inverse_direction > vec3f());
    return select(vec3f(infinity()), abs(corner.offset * inverse_direction), is_ahead);
}

fn get_octant_after(corner: CornerNeighborhood, t_planes: vec3f, t: f32) -> u32 {
    return corner.octant ^ pack_axes(t_planes <= vec3f(t));
}

// Like `intersect_corner_planes`, but infinite unless the ray enters an occupied cell, or if `is_inside` an empty one.
fn intersect_faces(corner: CornerNeighborhood, inverse_direction: vec3f, is_inside: bool) -> vec3f {
    let t = intersect_corner_planes(corner, inverse_direction);
    let enters_occupied = vec3(
        is_occupied(corner, get_octant_after(corner, t, t.x)),
        is_occupied(corner, get_octant_after(corner, t, t.y)),
        is_occupied(corner, get_octant_after(corner, t, t.z)),
    );
    return select(vec3f(infinity()), t, enters_occupied != vec3(is_inside));
}

// Returns the distance to the nearest octant whose occupancy differs from that at the point.
fn compute_face_distance(corner: CornerNeighborhood) -> f32 {
    var min_distance = infinity();
    for (var axes = 1u; axes < 8u; axes++) {
        let distance = max_element(select(vec3f(), abs(corner.offset), (vec3(axes) & vec3u(1u, 2u, 4u)) != vec3u()));
        if is_occupied(corner, corner.octant ^ axes) != is_occupied(corner, corner.octant) {
            min_distance = min(min_distance, distance);
        }
    }
    return min_distance;
}

fn compute_voxel_distance(shape_index: u32, point: vec3f, is_estimate: bool) -> f32 {
    let voxels = voxel_shapes[shape_index];
    // Cells just outside the grid are empty.
    let clamped = clamp(point, vec3f(-0.25), voxels.size + 0.25);
    let corner = load_neighborhood(shape_index, clamped);
    let grid_distance = max_element(max(-point, point - voxels.size));
    var magnitude = max(min(compute_outer_bound(corner), compute_face_distance(corner)), grid_distance);
    if is_estimate {
        let cell = clamp(floor(point), vec3f(), voxels.size - 1.0);
        let fraction = saturate(point - cell);
        var interpolated = length(point - cell - fraction);
        for (var index = 0u; index < 8u; index++) {
            let offset = vec3f(vec3u(index, index >> 1u, index >> 2u) & vec3u(1u));
            let weights = abs(1.0 - offset - fraction);
            interpolated +=
                unpack_bound(sdf_samples[get_corner_index(voxels, cell + offset)]) * weights.x * weights.y * weights.z;
        }
        magnitude = min(max(interpolated, 0.5), compute_face_distance(corner) + distance(point, clamped));
    }
    return select(magnitude, -magnitude, is_occupied(corner, corner.octant));
}

// Finds the face just ahead of a ray at `point`.
fn find_voxel_face(shape_index: u32, point: vec3f, inverse_direction: vec3f, is_inside: bool) -> HitAttributes {
    let corner = load_neighborhood(shape_index, point);
    let t_faces = intersect_faces(corner, inverse_direction, is_inside);
    let t_face = min_element(t_faces);
    // Rounding can leave a ray on the face or just past it. The nearest plane is then used.
    let is_ahead = t_face < infinity() && is_occupied(corner, corner.octant) == is_inside;
    let axis = major_axis(-select(abs(corner.offset), t_faces, is_ahead));
    let t_planes = intersect_corner_planes(corner, inverse_direction);
    let entered_octant = select(corner.octant, get_octant_after(corner, t_planes, t_face), is_ahead);
    // A cell's slot is stored at its minimum corner.
    let negative_axes =
        select(entered_octant ^ pack_axes(axis > vec3f()), entered_octant, is_occupied(corner, entered_octant)) ^ 7u;
    let strides = vec2u(voxel_shapes[shape_index].strides);
    let min_corner = corner.index - (negative_axes & 1u) - ((negative_axes >> 1u) & 1u) * strides.x
        - (negative_axes >> 2u) * strides.y;
    let normal = axis * sign(select(-inverse_direction, inverse_direction, is_inside));
    return HitAttributes(normal, vec3f(1.0), sdf_samples[min_corner] >> 16u, select(0.0, t_face, is_ahead));
}
