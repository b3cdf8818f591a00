// Visibility-buffer resolve: reconstructs the surface at a pixel from its primitive id and the infinite planes.

import package::backend::load_primitive_id;
import package::materials::evaluate_material;
import package::math::{copysign, infinity, transform_vector};
import package::meshes::interpolate_attributes;
import package::projection::{
    NO_INSTANCE, evaluate_edges, get_pixel_viewport, load_world_vertices, project_point, project_triangle
};
import package::resources::{PLANES, instances, planes};
import package::shading::normalize_or_zero;
import package::types::{Bsdf, MaterialSample, create_interaction};

struct Fragment {
    is_covered: bool,
    reversed_depth: f32,
    position: vec3f,
    // The unit direction from the viewer.
    view_direction: vec3f,
    // Both normals face the viewer.
    geometric_normal: vec3f,
    shading_normal: vec3f,
    material: MaterialSample,
}

fn resolve_fragment(pixel: vec2u) -> Fragment {
    let viewport = get_pixel_viewport(pixel);
    let sample = vec2f(pixel - viewport.offset);
    let is_orthographic = viewport.is_orthographic != 0u;
    let unproject = viewport.inverse_projection;
    let origin = viewport.origin + transform_vector(vec3f(select(vec2f(), sample, is_orthographic), 0.0), unproject);
    // The world-space step for one unit of view depth.
    let depth_axis = transform_vector(vec3f(select(sample, vec2f(), is_orthographic), 1.0), unproject);
    let view_direction = normalize(depth_axis);
    var nearest = Fragment(false, viewport.far_depth, vec3f(), view_direction, vec3f(), vec3f(), MaterialSample());

    let id = load_primitive_id(pixel);
    if id.instance != NO_INSTANCE {
        let vertices = load_world_vertices(id);
        let weights = evaluate_edges(project_triangle(viewport, vertices), sample).weights;
        // The graphics pipeline snaps vertices to a subpixel grid, so a covered sample may be just outside.
        let clamped = max(weights * copysign(1.0, weights.x + weights.y + weights.z), vec3f(1e-30));
        let barycentrics = clamped / (clamped.x + clamped.y + clamped.z);
        let edges = mat2x3f(vertices[1] - vertices[0], vertices[2] - vertices[0]);
        let position = vertices[0] + edges * barycentrics.yz;
        let depth = project_point(viewport, position).z;
        if depth > viewport.far_depth {
            let winding_normal = normalize_or_zero(cross(normalize_or_zero(edges[0]), edges[1]));
            let normal = winding_normal * -copysign(1.0, dot(winding_normal, depth_axis));
            let to_object = instances[id.instance].world_to_object;
            let first_slot = instances[id.instance].first_material_slot;
            let surface = interpolate_attributes(id.triangle, barycentrics, position, normal, to_object, first_slot);
            let material = evaluate_material(surface);
            nearest = Fragment(true, depth, position, view_direction, normal, surface.shading_normal, material);
        }
    }
    for (var index = 0u; index < PLANES; index++) {
        let plane = planes[index];
        let denominator = dot(plane.normal, depth_axis);
        let view_depth = (plane.offset - dot(plane.normal, origin)) / denominator;
        let depth = select(1.0 / view_depth, -view_depth, is_orthographic);
        if depth > nearest.reversed_depth && depth <= viewport.near_depth && abs(view_depth) < infinity() {
            let position = origin + depth_axis * view_depth;
            let normal = plane.normal * -copysign(1.0, denominator);
            let material = evaluate_material(create_interaction(position, normal, plane.material));
            nearest = Fragment(true, depth, position, view_direction, normal, normal, material);
        }
    }
    return nearest;
}

fn get_fragment_bsdf(fragment: Fragment) -> Bsdf { return Bsdf(fragment.material.albedo, fragment.shading_normal); }
fn is_planar(fragment: Fragment) -> bool { return distance(fragment.shading_normal, fragment.geometric_normal) < 1e-6; }
