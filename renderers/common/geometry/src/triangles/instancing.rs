//! Groups parts into distinct shapes, each with its instances.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use renderbench_model::{
    CsgOperator, Geometry, Heightfield, Material, MaterialId, Mesh, Part, Primitive, Solid, Voxels, World,
};
use renderbench_render::RenderSettings;
use renderbench_simd::Simd;

use super::extract::extract_surface;
use super::greedy_meshing::build_voxel_mesh;
use super::mesh::compute_normal_matrix;
use super::parameters::{RESOLUTION, SEGMENTS};
use super::tessellate::{CanonicalPrimitive, Lod};

/// Up to this many distinct curved primitives get the full segment count. Beyond it, the total triangle count
/// stays constant.
const MAX_FULL_DETAIL_CURVED: f64 = 128.0;
/// The corresponding limit for extracted solids and their resolution.
const MAX_FULL_DETAIL_EXTRACTED: f64 = 16.0;

/// Sharp unions are extracted while their total child count in the world is at most this.
const MAX_EXTRACTED_UNION_CHILDREN: u64 = 32;

/// Returns whether sharp unions of opaque solids are meshed child by child. This is exact from outside and
/// avoids the resolution limit of extraction, but interior faces are visible from inside the union.
pub(super) fn should_split_unions(parts: &[&Part]) -> bool {
    let count_union_children = |part: &&Part| match &part.geometry {
        Geometry::Solid(solid)
            if let Solid::Csg { operator: CsgOperator::Union, blend: 0.0, children } = &**solid =>
        {
            children.len() as u64 * part.instance_count()
        }
        _ => 0,
    };
    parts.iter().map(count_union_children).sum::<u64>() > MAX_EXTRACTED_UNION_CHILDREN
}

/// The infinite plane of the points p with `normal` · p = `offset`.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    /// The outward unit normal.
    pub normal: DVec3,
    /// The signed distance from [`World::origin`] along `normal`.
    pub offset: f64,
    /// The material id.
    pub material: MaterialId,
}

/// The source geometry of one mesh.
pub(super) enum Shape<'a> {
    Primitive(CanonicalPrimitive),
    /// A solid for isosurface extraction, with the colour of each slot if it blends different colours.
    Extracted(&'a Solid, Option<Vec<Vec3>>),
    Mesh(&'a Arc<Mesh>),
    Voxels(&'a Voxels),
    Heightfield(&'a Heightfield),
}

/// The effective tessellation rate and extraction resolution.
pub(super) struct MeshingSettings {
    segments: f64,
    resolution: f64,
    simd: Simd,
}

impl MeshingSettings {
    pub(super) fn new(groups: &[Group], settings: &RenderSettings) -> Self {
        let iter_shapes = || groups.iter().map(|group| &group.shape);
        let curved_count = iter_shapes().filter(|shape| shape.is_curved()).count() as f64;
        let extracted_count =
            iter_shapes().filter(|shape| matches!(shape, Shape::Extracted(..))).count() as f64;
        let [segments, resolution] = [
            (&SEGMENTS, MAX_FULL_DETAIL_CURVED / curved_count),
            (&RESOLUTION, MAX_FULL_DETAIL_EXTRACTED / extracted_count),
        ]
        .map(|(parameter, fraction)| {
            (settings.get_parameter(parameter) * fraction.min(1.0).sqrt()).max(parameter.range[0])
        });
        Self { segments, resolution, simd: settings.simd }
    }

    pub(super) fn get_labels(&self) -> Labels {
        let (segments, resolution) = (self.segments as u32, self.resolution.round());
        Labels {
            curved: format!("curved primitives to triangles at up to {segments} segments"),
            extracted: format!("solids to extracted triangles at {resolution} cells across"),
        }
    }
}

/// The labels of the conversions that have a resolution.
pub(super) struct Labels {
    pub curved: String,
    pub extracted: String,
}

impl Shape<'_> {
    pub(super) fn is_curved(&self) -> bool {
        matches!(self, Self::Primitive(canonical) if canonical.is_curved())
    }

    /// Returns the LODs, finest first.
    pub(super) fn build_lods(&self, meshing: &MeshingSettings) -> Vec<Lod> {
        let mesh = match self {
            Self::Primitive(canonical) => return canonical.build_lods(meshing.segments as u32),
            Self::Extracted(solid, colors) => {
                extract_surface(solid, meshing.resolution, colors.as_deref(), meshing.simd).into()
            }
            Self::Mesh(mesh) => Arc::clone(mesh),
            Self::Voxels(voxels) => build_voxel_mesh(voxels).into(),
            Self::Heightfield(field) => field.to_mesh().into(),
        };
        vec![Lod { mesh, deviation: Vec3::ZERO }]
    }
}

pub(super) struct ShapeInstance {
    /// The object-to-world transform, relative to [`World::origin`].
    pub transform: DAffine3,
    pub materials: Arc<[MaterialId]>,
}

/// A shape and its instances.
pub(super) struct Group<'a> {
    pub shape: Shape<'a>,
    pub instances: Vec<ShapeInstance>,
}

pub(super) struct InstanceGroups<'a> {
    /// In order of first occurrence.
    pub groups: Vec<Group<'a>>,
    pub planes: Vec<Plane>,
    /// The world's materials, followed by white copies of those whose colour is stored in vertices.
    pub materials: Vec<Material>,
}

/// The identity of a shape, for deduplication.
#[derive(PartialEq, Eq, Hash)]
enum ShapeKey {
    Primitive(CanonicalPrimitive),
    Address(usize),
    Blended(usize, Arc<[MaterialId]>),
}

struct GroupBuilder<'a> {
    output: InstanceGroups<'a>,
    group_indices: HashMap<ShapeKey, usize>,
    untinted_ids: HashMap<MaterialId, MaterialId>,
    splits_unions: bool,
}

impl<'a> InstanceGroups<'a> {
    /// Groups the first `max_instance_count` instances of each part.
    pub(super) fn new(world: &World, parts: Vec<&'a Part>, max_instance_count: usize) -> Self {
        let output = Self { groups: Vec::new(), planes: Vec::new(), materials: world.materials().to_vec() };
        let mut builder = GroupBuilder {
            output,
            group_indices: HashMap::new(),
            untinted_ids: HashMap::new(),
            splits_unions: should_split_unions(&parts),
        };
        for part in parts {
            for mut transform in part.instance_transforms().take(max_instance_count) {
                transform.translation -= world.origin();
                builder.add_geometry(
                    &part.geometry,
                    ShapeInstance { transform, materials: part.materials.clone() },
                );
            }
        }
        builder.output
    }
}

impl<'a> GroupBuilder<'a> {
    fn add_geometry(&mut self, geometry: &'a Geometry, instance: ShapeInstance) {
        let shape = match geometry {
            Geometry::Solid(solid) => return self.add_solid(solid, instance),
            Geometry::Mesh(mesh) => Shape::Mesh(mesh),
            Geometry::Voxels(voxels) => Shape::Voxels(voxels),
            Geometry::Heightfield(field) => Shape::Heightfield(field),
        };
        self.add_instance(ShapeKey::Address(geometry.address()), shape, instance);
    }

    fn add_solid(&mut self, solid: &'a Solid, ShapeInstance { transform, materials }: ShapeInstance) {
        let get_material = |id: &MaterialId| &self.output.materials[*id as usize];
        let address = std::ptr::from_ref(solid).addr();
        match (solid, CanonicalPrimitive::from_solid(solid)) {
            (&Solid::Primitive { primitive: Primitive::Plane, rounding, slot }, _) => {
                let normal = (compute_normal_matrix(&transform.matrix3) * DVec3::Y).normalize();
                let offset = normal.dot(transform.transform_point3(DVec3::Y * rounding));
                self.output.planes.push(Plane { normal, offset, material: materials[slot as usize] });
            }
            (&Solid::Primitive { slot, .. }, Some((canonical, scale))) => {
                let transform = transform * DAffine3::from_scale(scale);
                let instance = ShapeInstance { transform, materials: Arc::new([materials[slot as usize]]) };
                self.add_instance(ShapeKey::Primitive(canonical), Shape::Primitive(canonical), instance);
            }
            (Solid::Csg { operator: CsgOperator::Union, blend: 0.0, children }, _)
                if self.splits_unions && materials.iter().all(|id| get_material(id).transmit == 0.0) =>
            {
                for child in children {
                    self.add_solid(
                        &child.solid,
                        ShapeInstance {
                            transform: transform * child.transform,
                            materials: materials.clone(),
                        },
                    );
                }
            }
            _ if has_blend(solid)
                && materials.iter().any(|id| get_material(id).color != get_material(&materials[0]).color) =>
            {
                let colors = materials.iter().map(|id| get_material(id).color.as_vec3()).collect();
                let instance = ShapeInstance {
                    transform,
                    materials: materials.iter().map(|&id| self.get_untinted_material(id)).collect(),
                };
                self.add_instance(
                    ShapeKey::Blended(address, materials),
                    Shape::Extracted(solid, Some(colors)),
                    instance,
                );
            }
            _ => self.add_instance(
                ShapeKey::Address(address),
                Shape::Extracted(solid, None),
                ShapeInstance { transform, materials },
            ),
        }
    }

    /// Returns the id of a white copy of material `id`, which is added on first use.
    fn get_untinted_material(&mut self, id: MaterialId) -> MaterialId {
        let materials = &mut self.output.materials;
        *self.untinted_ids.entry(id).or_insert_with(|| {
            materials.push(Material { color: DVec3::ONE, ..materials[id as usize].clone() });
            materials.len() as MaterialId - 1
        })
    }

    fn add_instance(&mut self, key: ShapeKey, shape: Shape<'a>, instance: ShapeInstance) {
        let groups = &mut self.output.groups;
        let group = *self.group_indices.entry(key).or_insert_with(|| {
            groups.push(Group { shape, instances: Vec::new() });
            groups.len() - 1
        });
        groups[group].instances.push(instance);
    }
}

fn has_blend(solid: &Solid) -> bool {
    matches!(solid, Solid::Csg { blend, children, .. }
        if *blend > 0.0 || children.iter().any(|child| has_blend(&child.solid)))
}
