// Ray queries: a ray visits the instances front to back, clipped to their AABBs. The module `stepper` defines
//
//     fn march_instance(ray: Ray, local_ray: LocalRay) -> MarchHit
//     fn refine_hit(ray: Ray, local_ray: LocalRay, hit: MarchHit) -> MarchHit
//
// `refine_hit` moves a hit to its final position, on the side of the ray's origin, and sets its position error.

import package::bvh::{find_next_leaf, start_traversal};
import package::csg::{MaterialQuery, evaluate_csg_material};
import package::instance::{compute_hit_attributes, enter_instance};
import package::march::{
    LocalRay, MarchHit, flush_counters, get_local_position, is_ground_sphere, is_triangle, is_voxels
};
import package::materials::evaluate_material;
import package::math::{infinity, transform_normal};
import package::resources::{
    CSG, GRID, GROUND_SPHERE, HAS_CSG_SHAPES, HAS_GRID_SHAPES, HAS_PRIMITIVE_SHAPES, HAS_TERRAIN_SHAPES, INVALID_INDEX,
    PRIMITIVE, ROOT, TERRAIN, TRIANGLE, VOXELS, slot_materials
};
import package::shading::normalize_or_zero;
import package::stepper::{march_instance, refine_hit};
import package::triangle::interpolate_uv;
import package::types::{MaterialSample, Ray, SurfaceHit, SurfaceInteraction, create_interaction, create_miss};

// A constant `kind` specializes the march loop, so that its steps do not branch on the kind of shape.
fn intersect_specialized(ray: Ray, generic_ray: LocalRay, kind: u32, any_hit: bool) -> MarchHit {
    var local_ray = generic_ray;
    local_ray.shape.kind = kind;
    local_ray.shape.is_convex &= u32(kind == PRIMITIVE || kind == TRIANGLE || kind == GROUND_SPHERE);
    let hit = march_instance(ray, local_ray);
    if any_hit || !(hit.t < ray.t_max) { return hit; }
    return refine_hit(ray, local_ray, hit);
}

fn intersect_instance(ray: Ray, local_ray: LocalRay, any_hit: bool) -> MarchHit {
    let kind = local_ray.shape.kind;
    if HAS_CSG_SHAPES && kind == CSG { return intersect_specialized(ray, local_ray, CSG, any_hit); }
    if HAS_PRIMITIVE_SHAPES && kind == PRIMITIVE { return intersect_specialized(ray, local_ray, PRIMITIVE, any_hit); }
    if is_voxels(local_ray) { return intersect_specialized(ray, local_ray, VOXELS, any_hit); }
    if HAS_TERRAIN_SHAPES && kind == TERRAIN { return intersect_specialized(ray, local_ray, TERRAIN, any_hit); }
    if is_triangle(local_ray) { return intersect_specialized(ray, local_ray, TRIANGLE, any_hit); }
    if is_ground_sphere(local_ray) { return intersect_specialized(ray, local_ray, GROUND_SPHERE, any_hit); }
    if HAS_GRID_SHAPES { return intersect_specialized(ray, local_ray, GRID, any_hit); }
    return MarchHit(infinity(), 0.0, 0.0);
}

// `instance_index` is `INVALID_INDEX` for a miss.
struct InstanceHit { instance_index: u32, hit: MarchHit }

fn intersect_scene(query_ray: Ray, any_hit: bool) -> InstanceHit {
    var ray = query_ray;
    var closest = InstanceHit(INVALID_INDEX, MarchHit());
    var traversal = start_traversal(ROOT, ray.origin, ray.direction, 0u);
    loop {
        let instance_index = find_next_leaf(&traversal, ray.t_max, vec2f());
        if instance_index == INVALID_INDEX { break; }
        let local_ray = enter_instance(ray, instance_index, vec2f());
        if !(local_ray.t_enter < local_ray.t_exit) { continue; }
        let hit = intersect_instance(ray, local_ray, any_hit);
        if !(hit.t < ray.t_max) { continue; }
        closest = InstanceHit(instance_index, hit);
        if any_hit { break; }
        ray.t_max = hit.t;
    }
    flush_counters(traversal.node_visits);
    return closest;
}

fn test_occlusion(ray: Ray) -> bool { return intersect_scene(ray, true).instance_index != INVALID_INDEX; }

// The CSG root of the last closest hit, or `INVALID_INDEX`, with the hit's local position.
struct CsgHit { root_index: u32, position: vec3f, first_slot: u32 }
var<private> last_csg_hit: CsgHit;

fn intersect_closest(ray: Ray) -> SurfaceHit {
    let closest = intersect_scene(ray, false);
    if closest.instance_index == INVALID_INDEX { return create_miss(); }
    let local_ray = enter_instance(ray, closest.instance_index, vec2f());
    let attributes = compute_hit_attributes(ray, local_ray, closest.hit);
    let instance = local_ray.instance;
    let t = closest.hit.t + attributes.t_offset;
    let normal = normalize_or_zero(transform_normal(attributes.normal, instance.to_local) * instance.min_scale);
    var surface = create_interaction(ray.origin + ray.direction * t, normal, 0u);
    last_csg_hit = CsgHit(INVALID_INDEX, vec3f(), instance.first_slot);
    if HAS_CSG_SHAPES && local_ray.shape.kind == CSG {
        last_csg_hit = CsgHit(local_ray.shape.index, get_local_position(local_ray, t), instance.first_slot);
    } else {
        surface.material = slot_materials[instance.first_slot + attributes.slot];
        surface.uv = interpolate_uv(local_ray, t);
        surface.vertex_color = attributes.vertex_color;
    }
    return SurfaceHit(t, closest.hit.position_error, closest.hit.origin_sign > 0.0, surface);
}

fn evaluate_blended_material(surface: SurfaceInteraction) -> MaterialSample {
    if !HAS_CSG_SHAPES || last_csg_hit.root_index == INVALID_INDEX { return evaluate_material(surface); }
    let query = MaterialQuery(surface.position, surface.shading_normal, last_csg_hit.first_slot);
    return evaluate_csg_material(last_csg_hit.root_index, last_csg_hit.position, query);
}
