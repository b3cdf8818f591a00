//! Separates the objects within one part, so that they can be assigned to different grids.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use renderbench_model::{Aabb64, CsgOperator, Geometry, Part, Solid, World};

use crate::mesh_splitting::split_mesh;

/// Returns the parts of `world`, with the submeshes of each split mesh and the operands of each separable union in
/// place of their part.
pub(super) fn separate_parts(world: &World) -> Cow<'_, [Part]> {
    let mut submeshes = HashMap::new();
    let mut replacements = HashMap::new();
    for (index, part) in world.parts().iter().enumerate() {
        let replacement = match &part.geometry {
            Geometry::Mesh(mesh) => {
                let to_part = |submesh| Part { geometry: Geometry::Mesh(submesh), ..part.clone() };
                let submeshes = submeshes.entry(part.geometry.address()).or_insert_with(|| split_mesh(mesh));
                submeshes.clone().map(|submeshes| submeshes.into_iter().map(to_part).collect())
            }
            _ => separate_union(world, part),
        };
        replacements.extend(replacement.map(|parts| (index, parts)));
    }
    if replacements.is_empty() {
        return world.parts().into();
    }
    let parts = world.parts().iter().enumerate();
    parts
        .flat_map(|(index, part)| replacements.remove(&index).unwrap_or_else(|| vec![part.clone()]))
        .collect()
}

/// Returns the operands of an opaque hard union of planes and bounded solids, whose planes then need no grid. The
/// interior faces that this adds are not visible from outside.
fn separate_union(world: &World, part: &Part) -> Option<Vec<Part>> {
    let Geometry::Solid(solid) = &part.geometry else { return None };
    let Solid::Csg { operator: CsgOperator::Union, blend: 0.0, children } = &**solid else { return None };
    let is_opaque = |&material: &u32| world.materials()[material as usize].transmit == 0.0;
    let is_separable = part.bounds() == Aabb64::UNBOUNDED
        && part.materials.iter().all(is_opaque)
        && !part.collect_finite_bounds().is_empty();
    let operands = children.iter().flat_map(|child| {
        let operand = Part {
            geometry: Geometry::Solid(Arc::new(child.solid.clone())),
            transform: part.transform * child.transform,
            ..part.clone()
        };
        separate_union(world, &operand).unwrap_or_else(|| vec![operand])
    });
    is_separable.then(|| operands.collect())
}
