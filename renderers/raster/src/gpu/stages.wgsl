// The vertex and fragment shaders of the graphics pipeline.

enable primitive_index;

struct VertexOutput {
    @builtin(position) clip_position: vec4f,
    @location(0) @interpolate(flat) first_primitive_id: vec2u,
}

// Locations 1 to 5 are a `DrawInstance`.
@vertex
fn transform_vertex(
    @location(0) position: vec3f,
    @location(1) row_x: vec4f,
    @location(2) row_y: vec4f,
    @location(3) row_z: vec4f,
    @location(4) row_w: vec4f,
    @location(5) primitive_id: vec4u,
) -> VertexOutput {
    return VertexOutput(vec4f(position, 1.0) * mat4x4f(row_x, row_y, row_z, row_w), primitive_id.xy);
}

@fragment
fn write_primitive_id(
    @location(0) @interpolate(flat) first_primitive_id: vec2u,
    @builtin(primitive_index) triangle: u32,
) -> @location(0) vec2u {
    return first_primitive_id + vec2u(0u, triangle);
}
