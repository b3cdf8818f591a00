//! Assembly of merged and instanced meshes into a scene.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, Mat3A};
use rayon::prelude::*;
use renderbench_model::{Aabb64, CsgOperator, Geometry, Material, MaterialId, Part, Primitive, Solid, World};
use renderbench_render::{Conversion, Declined, RenderSettings};

use super::instancing::{
    Group, InstanceGroups, Labels, MeshingSettings, Plane, ShapeInstance, should_split_unions,
};
use super::mesh::{NextLod, TriangleMesh, compute_normal_matrix};
use super::tessellate::{CanonicalPrimitive, Lod};

/// The instance limit of a world.
const MAX_INSTANCE_COUNT: u64 = 1 << 23;
/// The maximum number of triangles that merging may add by duplicating instanced shapes.
const MERGE_TRIANGLE_BUDGET: usize = 1 << 20;

/// Parts of a world as triangles, relative to [`World::origin`].
#[derive(Clone, Debug, Default)]
pub struct TriangleScene {
    /// The meshes that instances refer to, and their coarser LODs.
    pub meshes: Vec<TriangleMesh>,
    /// The instances to draw. All merged geometry forms one instance with an identity transform.
    pub instances: Vec<Instance>,
    /// The infinite planes.
    pub planes: Vec<Plane>,
    /// The world's materials at their original ids, followed by those that the conversion added.
    pub materials: Vec<Material>,
}

/// A mesh with a transform and a material assignment.
#[derive(Clone, Debug)]
pub struct Instance {
    /// An index into [`TriangleScene::meshes`]. That mesh has at least one triangle.
    pub mesh: usize,
    /// The object-to-world transform, relative to [`World::origin`].
    pub transform: Affine3A,
    /// The material of each of the mesh's slots.
    pub materials: Arc<[MaterialId]>,
}

impl Instance {
    /// Returns the object-to-world normal matrix. It preserves orientation under mirroring, but not length.
    pub fn normal_matrix(&self) -> Mat3A {
        compute_normal_matrix(&self.transform.matrix3.as_dmat3()).as_mat3().into()
    }
}

/// Lists the conversions that [`TriangleScene::new`] would apply to `parts`, without meshing them.
pub fn list_conversions<'a>(
    world: &World,
    parts: impl IntoIterator<Item = &'a Part>,
    settings: &RenderSettings,
) -> Vec<Conversion> {
    let parts: Vec<_> = parts.into_iter().collect();
    // The resolutions depend on the count of distinct shapes, so one instance of each solid suffices.
    let solids = parts.iter().copied().filter(|part| matches!(part.geometry, Geometry::Solid(_)));
    let labels =
        MeshingSettings::new(&InstanceGroups::new(world, solids.collect(), 1).groups, settings).get_labels();
    let splits_unions = should_split_unions(&parts);
    let mut conversions = Vec::new();
    let mut add_conversion = |name: &str, lossless| {
        let conversion = Conversion { name: name.to_owned().into(), lossless };
        if !conversions.contains(&conversion) {
            conversions.push(conversion);
        }
    };
    for part in parts {
        match &part.geometry {
            Geometry::Mesh(_) => {}
            Geometry::Voxels(_) => add_conversion("voxels to triangles", true),
            Geometry::Heightfield(_) => add_conversion("heightfields to triangles", true),
            Geometry::Solid(solid) => {
                list_solid_conversions(solid, splits_unions, &labels, &mut add_conversion)
            }
        }
    }
    conversions
}

fn list_solid_conversions(
    solid: &Solid,
    splits_unions: bool,
    labels: &Labels,
    add_conversion: &mut impl FnMut(&str, bool),
) {
    match (solid, CanonicalPrimitive::from_solid(solid)) {
        (Solid::Primitive { primitive: Primitive::Plane, .. }, _) => {}
        (_, Some((canonical, _))) if canonical.is_curved() => add_conversion(&labels.curved, false),
        (_, Some(_)) => add_conversion("flat primitives to triangles", true),
        (Solid::Csg { operator: CsgOperator::Union, blend: 0.0, children }, _) if splits_unions => {
            add_conversion("unions to triangles", false);
            children
                .iter()
                .for_each(|child| list_solid_conversions(&child.solid, true, labels, add_conversion));
        }
        _ => add_conversion(&labels.extracted, false),
    }
}

impl TriangleScene {
    /// Converts the given parts of `world`, on the current rayon pool.
    pub fn new<'a>(
        world: &'a World,
        parts: impl IntoIterator<Item = &'a Part>,
        settings: &RenderSettings,
    ) -> Result<Self, Declined> {
        let parts: Vec<_> = parts.into_iter().collect();
        let instance_count: u64 = parts.iter().map(|part| part.instance_count()).sum();
        if instance_count > MAX_INSTANCE_COUNT {
            return Err(Declined(format!(
                "instance count {instance_count} exceeds the triangle scene limit of {MAX_INSTANCE_COUNT}"
            )));
        }
        let InstanceGroups { groups, planes, materials } = InstanceGroups::new(world, parts, usize::MAX);
        let meshing = MeshingSettings::new(&groups, settings);
        let lods: Vec<_> = groups.par_iter().map(|group| group.shape.build_lods(&meshing)).collect();

        let mut scene = Self { planes, materials, ..Self::default() };
        let mut to_merge = Vec::new();
        let mut budget = MERGE_TRIANGLE_BUDGET;
        for (Group { shape, instances }, lods) in groups.iter().zip(&lods) {
            let finest = &*lods[0].mesh;
            let duplicate_count = finest.triangles.len() * (instances.len() - 1);
            if duplicate_count <= budget && !shape.is_curved() {
                budget -= duplicate_count;
                to_merge.extend(instances.iter().map(|instance| (finest, instance)));
            } else {
                scene.add_instanced_mesh(lods, instances);
            }
        }
        let mut merged = TriangleMesh::with_capacity_for(to_merge.iter().map(|&(mesh, _)| mesh));
        for (mesh, instance) in to_merge {
            merged.append(mesh, &instance.transform, |slot| instance.materials[slot as usize]);
        }
        if !merged.triangles.is_empty() {
            let materials = (0..scene.materials.len() as MaterialId).collect();
            scene.instances.push(Instance {
                mesh: scene.meshes.len(),
                transform: Affine3A::IDENTITY,
                materials,
            });
            scene.meshes.push(merged);
        }
        Ok(scene)
    }

    /// Adds `lods`, recentred for `f32` precision, and their `instances`.
    fn add_instanced_mesh(&mut self, lods: &[Lod], instances: &[ShapeInstance]) {
        let center = Aabb64::from_points(lods[0].mesh.positions.iter().copied()).center();
        let first = self.meshes.len();
        for (i, lod) in lods.iter().enumerate() {
            let next_lod =
                lods.get(i + 1).map(|next| NextLod { mesh: first + i + 1, deviation: next.deviation });
            let mut mesh = TriangleMesh { next_lod, ..TriangleMesh::default() };
            mesh.append(&lod.mesh, &DAffine3::from_translation(-center), |slot| slot);
            self.meshes.push(mesh);
        }
        self.instances.extend(instances.iter().map(|instance| Instance {
            mesh: first,
            transform: (instance.transform * DAffine3::from_translation(center)).as_affine3a(),
            materials: instance.materials.clone(),
        }));
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;
    use renderbench_model::{Effects, Heightfield};
    use renderbench_simd::Simd;

    use super::*;

    #[test]
    fn conversion_labels_report_the_effective_resolution() {
        let get_labels = |primitives: Vec<Primitive>| {
            let parameters = [("segments".into(), 64.0), ("resolution".into(), 40.0)].into();
            let settings = RenderSettings {
                effects: Effects::NONE,
                samples_per_axis: 1,
                simd: Simd::best(),
                parameters,
            };
            let build_part = |primitive| {
                Part::new(Geometry::Solid(Solid::from_primitive(primitive).into()), DAffine3::IDENTITY, 0)
            };
            let world =
                World::new(vec![Material::default()], primitives.into_iter().map(build_part).collect());
            list_conversions(&world, world.parts(), &settings)
                .iter()
                .map(|conversion| conversion.name.to_string())
                .collect::<Vec<_>>()
        };
        let mandelbulb = Primitive::Mandelbulb { power: 8.0, iterations: 4 };
        assert_eq!(
            get_labels(vec![Primitive::Sphere { radius: 1.0 }, mandelbulb]),
            [
                "curved primitives to triangles at up to 64 segments",
                "solids to extracted triangles at 40 cells across"
            ]
        );
        assert_eq!(get_labels(vec![mandelbulb; 64]), ["solids to extracted triangles at 20 cells across"]);
    }

    #[test]
    fn mirrored_parts_keep_outward_normals_when_merged_or_instanced() {
        let settings = RenderSettings {
            effects: Effects::NONE,
            samples_per_axis: 1,
            simd: Simd::best(),
            parameters: Default::default(),
        };
        let slab =
            Heightfield { column_count: 65, row_count: 65, heights: vec![1.0; 65 * 65], colors: vec![] };
        let geometry = Geometry::Heightfield(slab.into());
        for (part_count, expected_instance_count) in [(2, 1), (200, 200)] {
            let build_mirrored = |i| {
                DAffine3::from_translation(DVec3::Y * f64::from(i))
                    * DAffine3::from_scale(DVec3::new(-1.0, 0.5, 1.0))
            };
            let parts = (0..part_count).map(|i| Part::new(geometry.clone(), build_mirrored(i), 0)).collect();
            let world = World::new(vec![Material::default()], parts);
            let triangles = TriangleScene::new(&world, world.parts(), &settings).unwrap();
            assert_eq!(triangles.instances.len(), expected_instance_count);

            let (instance, mesh) = (&triangles.instances[0], &triangles.meshes[0]);
            let [a, b, c] = mesh.triangle_positions(0);
            let interpolated = mesh.interpolate_uniform::<f32>(0, [0.3, 0.3]).normal.unwrap();
            for normal in [(b - a).cross(c - a), interpolated.into()] {
                assert!((instance.normal_matrix() * normal).normalize().y > 0.999);
            }
        }
    }
}
