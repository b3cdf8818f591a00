//! Creates the SDF instances of a world.

use std::collections::hash_map::{Entry, HashMap};

use glam::DAffine3;
use renderbench_model::{Material, World, compute_scale_range};
use renderbench_render::{Declined, RenderSettings};

use super::materials::MaterialTable;
use super::partition::partition_meshes;
use super::resolution::compute_grid_resolutions;
use super::shape::{ConvertedShape, convert_geometry};
use super::shape_key::ShapeKey;
use crate::instance::SdfInstance;
use crate::repetition::LatticeCache;
use crate::shapes::ground_sphere::GroundSphere;
use crate::shapes::shape::ShapeKind;

/// Returns an instance for each part or piece of a mesh, and the materials that they index.
pub fn create_instances(
    world: &World,
    settings: &RenderSettings,
) -> Result<(Vec<SdfInstance>, Vec<Material>), Declined> {
    let parts = partition_meshes(world);
    let resolutions = compute_grid_resolutions(&parts, settings);
    let mut table = MaterialTable::new(world.materials());
    let mut shapes = HashMap::new();
    let mut lattices = LatticeCache::default();
    let mut instances = Vec::new();
    for part in parts.iter() {
        let ground = GroundSphere::detect(part, world.origin());
        let ConvertedShape { shape, to_geometry, bounds } = match shapes.entry(ShapeKey::new(part, ground)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let resolution = resolutions.get(entry.key()).copied().unwrap_or(0);
                entry.insert(convert_geometry(part, world, resolution, ground)?)
            }
        };
        let mut to_world = DAffine3::from_translation(-world.origin()) * part.transform * *to_geometry;
        let lattice = part.lattice.map(|grid| {
            let (lattice, translation) = lattices.get_or_insert(grid, to_world.translation);
            to_world.translation += translation;
            lattice
        });
        instances.push(SdfInstance {
            shape: shape.clone(),
            to_local: to_world.inverse().as_affine3a(),
            min_scale: compute_scale_range(&to_world.matrix3).0 as f32,
            materials: match shape.kind {
                ShapeKind::Triangle(_) => table.restore_textures(&part.materials),
                _ => part.materials.clone(),
            },
            bounds: bounds.transformed(&to_world),
            lattice,
        });
    }
    Ok((instances, table.materials))
}
