//! Divides a world into analytic solids and geometry that is rendered as triangles.

use glam::DAffine3;
use renderbench_geometry::triangles::list_conversions;
use renderbench_model::{Geometry, Part, Primitive, Solid, View, World};
use renderbench_render::rays::sampled_approximations;
use renderbench_render::{Declined, Plan, RenderSettings};

const MAX_SOLID_INSTANCES: u64 = 1 << 23;

/// Lists the conversions and approximations that rendering `world` requires.
pub fn create_plan(world: &World, _: &View, settings: &RenderSettings) -> Result<Plan, Declined> {
    Ok(Plan {
        conversions: list_conversions(world, iter_triangle_parts(world), settings),
        approximations: sampled_approximations(settings.effects),
    })
}

/// Returns the solid of `part` if it has a closed-form intersection and is not a single infinite plane.
fn get_analytic_solid(part: &Part) -> Option<&Solid> {
    let Geometry::Solid(solid) = &part.geometry else { return None };
    let is_plane = matches!(**solid, Solid::Primitive { primitive: Primitive::Plane, .. });
    (solid.is_analytic() && !is_plane).then_some(solid)
}

/// Iterates over the parts that form the `TriangleScene`, which keeps infinite planes unconverted.
pub fn iter_triangle_parts(world: &World) -> impl Iterator<Item = &Part> + Clone {
    world.parts().iter().filter(|part| get_analytic_solid(part).is_none())
}

/// One instance of an analytic solid.
pub struct SolidInstance<'a> {
    pub part: &'a Part,
    pub solid: &'a Solid,
    /// Relative to [`World::origin`].
    pub to_world: DAffine3,
}

/// Iterates over the instances of all analytic solids. Fails if they exceed `MAX_SOLID_INSTANCES`.
pub fn iter_solid_instances(world: &World) -> Result<impl Iterator<Item = SolidInstance<'_>>, Declined> {
    let parts = world.parts().iter().filter_map(|part| Some((part, get_analytic_solid(part)?)));
    let instance_count: u64 = parts.clone().map(|(part, _)| part.instance_count()).sum();
    if instance_count > MAX_SOLID_INSTANCES {
        return Err(Declined(format!(
            "solid instance count {instance_count} exceeds the limit of {MAX_SOLID_INSTANCES}"
        )));
    }
    Ok(parts.flat_map(move |(part, solid)| {
        part.instance_transforms().map(move |transform| {
            let to_world = DAffine3 { translation: transform.translation - world.origin(), ..transform };
            SolidInstance { part, solid, to_world }
        })
    }))
}
