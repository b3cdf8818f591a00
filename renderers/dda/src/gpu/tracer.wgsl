// The closest-hit and any-hit queries over all grids and planes. Directions are not normalised in grid space, so `t`
// is preserved.

import package::math::{infinity, transform_point, transform_vector};
import package::resources::{GRID_COUNT, GridPlane, PLANE_COUNT, TIE_TOLERANCE, grids, planes};
import package::traversal::{GridHit, get_world_normal, traverse_grid};
import package::types::{Ray, SurfaceHit, create_hit, create_miss};

fn intersect_grid(grid: u32, ray: Ray, t_max: f32) -> GridHit {
    let from_world = grids[grid].from_world;
    let origin = transform_point(ray.origin, from_world);
    return traverse_grid(grid, origin, transform_vector(ray.direction, from_world), t_max);
}

// Returns `t`, or infinity for a miss.
fn intersect_plane(plane: GridPlane, ray: Ray) -> f32 {
    let depth = plane.offset - dot(ray.origin, plane.normal);
    let slope = dot(ray.direction, plane.normal);
    return select(infinity(), depth / slope, sign(depth) * sign(slope) > 0.0);
}

fn intersect_closest(ray: Ray) -> SurfaceHit {
    var t_hit = infinity();
    var position_error = 0.0;
    var normal = vec3f();
    var material = 0u;
    var t_max = ray.t_max;
    for (var index = 0u; index < PLANE_COUNT; index++) {
        let plane = planes[index];
        let t = intersect_plane(plane, ray);
        if t < t_max {
            t_hit = t;
            position_error = plane.position_error;
            normal = plane.normal;
            material = plane.material;
            t_max = t * (1.0 + TIE_TOLERANCE);
        }
    }
    for (var grid = 0u; grid < GRID_COUNT; grid++) {
        let hit = intersect_grid(grid, ray, t_max);
        if hit.t < t_max {
            t_hit = hit.t;
            position_error = grids[grid].position_error;
            normal = get_world_normal(grid, hit.normal);
            material = grids[grid].first_material + hit.material;
            t_max = hit.t * (1.0 - TIE_TOLERANCE);
        }
    }
    if !(t_hit < ray.t_max) { return create_miss(); }
    return create_hit(ray, t_hit, position_error, normal, material);
}

fn test_occlusion(ray: Ray) -> bool {
    for (var index = 0u; index < PLANE_COUNT; index++) {
        if intersect_plane(planes[index], ray) < ray.t_max { return true; }
    }
    for (var grid = 0u; grid < GRID_COUNT; grid++) {
        if intersect_grid(grid, ray, ray.t_max).t < ray.t_max { return true; }
    }
    return false;
}
