// The SDF of a heightfield, as in `terrain.rs`.

import package::march::HitAttributes;
import package::math::max_element;
import package::primitives::box_distance;
import package::resources::{NO_SAMPLES, TerrainShape, sdf_samples, terrain_shapes};
import package::shading::major_axis;

// The triangle below a point: three sample indices, the point's coordinates along the two edges between them, and
// whether the first edge is parallel to x.
struct CellTriangle { vertices: vec3u, edge_fractions: vec2f, is_x_first: bool }

fn find_cell_triangle(terrain: TerrainShape, point: vec3f) -> CellTriangle {
    let coordinates = point.xz / terrain.scale.xz;
    let cell = clamp(floor(coordinates), vec2f(), terrain.max_cell);
    let fraction = saturate(coordinates - cell);
    let first = u32(cell.y) * terrain.column_count + u32(cell.x);
    let is_x_first = fraction.x >= fraction.y;
    let vertices = first + vec3u(0u, select(terrain.column_count, 1u, is_x_first), terrain.column_count + 1u);
    return CellTriangle(vertices, select(fraction.yx, fraction, is_x_first), is_x_first);
}

// Returns the interpolated value of the array at `offset`, and its difference along each of the two edges.
fn interpolate_scalar(triangle: CellTriangle, offset: u32) -> vec3f {
    let indices = offset + triangle.vertices;
    let values = bitcast<vec3f>(vec3u(sdf_samples[indices.x], sdf_samples[indices.y], sdf_samples[indices.z]));
    let deltas = values.yz - values.xy;
    return vec3f(values.x + dot(deltas, triangle.edge_fractions), deltas);
}

fn interpolate_vector(triangle: CellTriangle, offset: u32, stride: u32) -> vec3f {
    return vec3f(
        interpolate_scalar(triangle, offset).x,
        interpolate_scalar(triangle, offset + stride).x,
        interpolate_scalar(triangle, offset + 2u * stride).x,
    );
}

// The arguments of `box_distance` for the terrain's sides and base. The point's y is clamped to the box's centre, so
// that the top is never the nearest face.
struct SideBox { offset: vec3f, half_extent: vec3f }

fn get_side_box(terrain: TerrainShape, point: vec3f) -> SideBox {
    let half_extent = vec3f(terrain.half_extent.x, max_element(terrain.half_extent), terrain.half_extent.z);
    return SideBox(vec3f(point.x, min(point.y, half_extent.y), point.z) - half_extent, half_extent);
}

fn compute_terrain_distance(index: u32, point: vec3f, is_estimate: bool) -> f32 {
    let terrain = terrain_shapes[index];
    let triangle = find_cell_triangle(terrain, point);
    let height = interpolate_scalar(triangle, terrain.heights_offset);
    var factor = bitcast<f32>(sdf_samples[terrain.distance_factors_offset + triangle.vertices.x]);
    if is_estimate {
        factor = 1.0 / length(vec3f(select(height.zy, height.yz, triangle.is_x_first) / terrain.scale.xz, 1.0));
    }
    let sides = get_side_box(terrain, point);
    return max((point.y - height.x) * factor, box_distance(sides.offset, sides.half_extent));
}

fn interpolate_terrain_attributes(index: u32, point: vec3f) -> HitAttributes {
    let terrain = terrain_shapes[index];
    let triangle = find_cell_triangle(terrain, point);
    let sides = get_side_box(terrain, point);
    let side_distance = box_distance(sides.offset, sides.half_extent);
    let altitude = point.y - interpolate_scalar(triangle, terrain.heights_offset).x;
    var attributes =
        HitAttributes(interpolate_vector(triangle, terrain.normals_offset, terrain.sample_count), vec3f(1.0), 0u, 0.0);
    if side_distance > altitude && side_distance > -0.01 * min(terrain.scale.x, terrain.scale.z) {
        attributes.normal = major_axis(abs(sides.offset) - sides.half_extent) * sign(sides.offset);
    }
    if terrain.colors_offset != NO_SAMPLES {
        attributes.vertex_color = interpolate_vector(triangle, terrain.colors_offset, terrain.sample_count);
    }
    return attributes;
}
