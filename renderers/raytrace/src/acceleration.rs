//! The two-level acceleration structure of a world, and the conversion of its hits to surface hits.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use renderbench_bvh::{BuildOptions, Bvh16, PrimitiveRef};
use renderbench_geometry::triangles::TriangleScene;
use renderbench_model::{Aabb64, Material, World};
use renderbench_render::rays::{RayPacket, SurfaceHit};
use renderbench_render::{Declined, RenderSettings};
use renderbench_shading::MaterialFeatures;
use renderbench_simd::{Lanes, Mask, SimdInt};

use crate::blas::Blas;
use crate::csg::{CsgInstance, CsgProgram};
use crate::ground_sphere::GroundSphere;
use crate::hit::{HitBuffer, NO_INSTANCE};
use crate::instance::MeshInstance;
use crate::parameters::AccelerationOptions;
use crate::plan::{SolidInstance, iter_solid_instances, iter_triangle_parts};
use crate::plane::Plane;
use crate::sphere::{Sphere, SphereLeaf, build_sphere_bvh};

/// All geometry of a world, relative to [`World::origin`].
pub struct AccelerationStructure {
    pub objects: Vec<Object>,
    /// The top-level BVH. A leaf is an index into `objects`.
    pub tlas: Bvh16<u32>,
    pub planes: Vec<Plane>,
    pub ground_spheres: Vec<GroundSphere>,
    pub unbounded_solids: Vec<CsgInstance>,
    /// Whether a hit can have an `instance_id` other than [`NO_INSTANCE`].
    pub has_instance_ids: bool,
    pub accelerations: AccelerationOptions,
}

/// The contents of a TLAS leaf.
pub enum Object {
    Mesh(MeshInstance),
    Spheres(Bvh16<SphereLeaf>),
    Csg(CsgInstance),
}

impl AccelerationStructure {
    /// Returns the structure, and the materials that its material ids index.
    pub fn build(world: &World, settings: &RenderSettings) -> Result<(Self, Vec<Material>), Declined> {
        let TriangleScene { meshes, instances, planes, materials } =
            TriangleScene::new(world, iter_triangle_parts(world), settings)?;
        let mut structure = Self {
            objects: Vec::new(),
            tlas: Bvh16::default(),
            planes: planes.into_iter().map(Plane::from).collect(),
            ground_spheres: Vec::new(),
            unbounded_solids: Vec::new(),
            has_instance_ids: false,
            accelerations: AccelerationOptions::new(settings),
        };
        let mut object_refs = structure.add_solids(world)?;

        // Meshes without an instance are coarser levels of detail, and need no BLAS.
        let mut is_instanced = vec![false; meshes.len()];
        instances.iter().for_each(|instance| is_instanced[instance.mesh] = true);
        let has_textures = MaterialFeatures::new(&materials).has_textures;
        let use_sah = structure.accelerations.use_sah;
        let blas_by_mesh: Vec<_> = meshes
            .into_par_iter()
            .zip(is_instanced)
            .map(|(mesh, is_instanced)| {
                is_instanced.then(|| Arc::new(Blas::build(mesh, has_textures, use_sah)))
            })
            .collect();
        for instance in instances {
            let blas = blas_by_mesh[instance.mesh].clone().expect("an instanced mesh has a BLAS");
            let instance = MeshInstance::new(instance, blas, structure.objects.len());
            structure.has_instance_ids |= instance.instance_id != NO_INSTANCE;
            object_refs.push(structure.add_object(instance.compute_bounds(), Object::Mesh(instance)));
        }
        structure.tlas = Bvh16::build(object_refs, BuildOptions::new(1, use_sah), |leaf| leaf[0].id);
        Ok((structure, materials))
    }

    fn add_object(&mut self, bounds: Aabb64, object: Object) -> PrimitiveRef {
        self.objects.push(object);
        PrimitiveRef::new(self.objects.len() - 1, bounds)
    }

    /// Adds the analytic solids of `world`, and returns the TLAS references of the new objects.
    fn add_solids(&mut self, world: &World) -> Result<Vec<PrimitiveRef>, Declined> {
        let mut object_refs = Vec::new();
        let mut spheres = Vec::new();
        let mut programs = HashMap::new();
        for instance in iter_solid_instances(world)? {
            if let Some(ground) = GroundSphere::from_instance(&instance, world) {
                self.ground_spheres.push(ground);
                continue;
            }
            if let Some(sphere) = Sphere::from_instance(&instance) {
                spheres.push(sphere);
                continue;
            }
            let SolidInstance { part, solid, to_world } = instance;
            let program =
                programs.entry(part.geometry.address()).or_insert_with(|| Arc::new(CsgProgram::new(solid)));
            let instance = CsgInstance {
                program: program.clone(),
                to_object: to_world.inverse().as_affine3a(),
                materials: part.materials.clone(),
            };
            let bounds = solid.bounds(&to_world);
            if bounds.is_finite() {
                object_refs.push(self.add_object(bounds, Object::Csg(instance)));
            } else if !bounds.is_empty() {
                self.unbounded_solids.push(instance);
            }
        }
        if !spheres.is_empty() {
            let bvh = build_sphere_bvh(&spheres, self.accelerations.use_sah);
            object_refs.push(self.add_object(bvh.bounds(), Object::Spheres(bvh)));
        }
        Ok(object_refs)
    }

    /// Converts the `mask` lanes of the hits at `offset`, with their vertex attributes and material ids.
    #[inline(always)]
    pub fn resolve_surface<F: Lanes>(
        &self,
        offset: usize,
        mask: F::Mask,
        rays: &RayPacket,
        hits: &HitBuffer,
    ) -> SurfaceHit<F> {
        let hit = hits.get::<F>(offset);
        let mut surface_hit = hit.to_surface_hit(rays, offset, mask);
        let mut remaining = (mask & !hit.instance_id.eq(F::Int::splat(NO_INSTANCE))).bits();
        while remaining != 0 {
            let instance_id = hit.instance_id.lane(remaining.trailing_zeros() as usize);
            let matching = mask & hit.instance_id.eq(F::Int::splat(instance_id));
            if let Object::Mesh(instance) = &self.objects[instance_id as usize] {
                instance.resolve_surface(&hit, matching, &mut surface_hit.surface);
            }
            remaining &= !matching.bits();
        }
        surface_hit
    }
}
