//! Mesh instances, and the interpolation of vertex attributes at their hits.

use std::sync::Arc;

use glam::Affine3A;
use renderbench_bvh::{ROUNDING_ERROR, WIDTH};
use renderbench_geometry::triangles::{Instance, TriangleMesh, VertexAttributes};
use renderbench_model::{Aabb64, MaterialId};
use renderbench_render::rays::vectors;
use renderbench_shading::SurfaceInteraction;
use renderbench_simd::{Lanes, Mask, SimdInt, Triple};

use crate::blas::Blas;
use crate::hit::{Hit, NO_INSTANCE};
use crate::soa::{broadcast, load, store};
use crate::triangle::{SplatTriangle, TriangleLeaf, TrianglePlanes};

/// Up to this many distinct triangles per SIMD vector are broadcast one at a time, which is faster than a gather.
const MAX_BROADCAST_TRIANGLES: usize = 6;

/// A BLAS with a transform and materials.
pub struct MeshInstance {
    pub blas: Arc<Blas>,
    pub to_world: Affine3A,
    pub to_object: Affine3A,
    /// Maps the mesh's material slots to material ids. `None` for the identity mapping.
    materials: Option<Arc<[MaterialId]>>,
    /// The `instance_id` of its hits: [`NO_INSTANCE`] if it has neither `materials` nor vertex attributes.
    pub instance_id: i32,
    /// Whether `to_world` differs from the identity.
    pub is_transformed: bool,
    /// The rounding error of the transform.
    position_error: f32,
}

impl MeshInstance {
    pub fn new(instance: Instance, blas: Arc<Blas>, object_index: usize) -> Self {
        let to_world = instance.transform;
        let maps_materials = (0..).zip(instance.materials.iter()).any(|(slot, &material)| slot != material);
        let needs_resolve = maps_materials || blas.attributes.is_some();
        Self {
            blas,
            to_world,
            to_object: to_world.as_daffine3().inverse().as_affine3a(),
            materials: maps_materials.then_some(instance.materials),
            instance_id: if needs_resolve { object_index as i32 } else { NO_INSTANCE },
            is_transformed: to_world != Affine3A::IDENTITY,
            position_error: to_world.translation.abs().max_element() * ROUNDING_ERROR,
        }
    }

    pub fn compute_bounds(&self) -> Aabb64 {
        self.blas.bounds.transformed(&self.to_world.as_daffine3())
    }

    /// Returns the triangles of `leaf` with world-space planes. `storage` receives any transformed planes.
    #[inline(always)]
    pub fn transform_leaf<'a, F: Lanes>(
        &'a self,
        leaf: &'a TriangleLeaf,
        storage: &'a mut Option<TrianglePlanes>,
    ) -> InstancedLeaf<'a> {
        let object_planes = self.blas.get_planes(leaf);
        if !self.is_transformed {
            return InstancedLeaf { leaf, planes: object_planes, instance: self };
        }
        let planes = storage.insert(TrianglePlanes::default());
        for offset in vectors::<F>(0..WIDTH) {
            let normal = load::<F>(&object_planes.normal, offset).turned_back(&self.to_object.matrix3);
            let distance = F::load(&object_planes.distance[offset..])
                + normal.dot(Triple::splat(self.to_world.translation));
            let inverse_length = normal.length().clamp_away_from_zero().recip();
            store(normal * inverse_length, &mut planes.normal, offset);
            (distance * inverse_length).store(&mut planes.distance[offset..]);
        }
        InstancedLeaf { leaf, planes, instance: self }
    }

    /// Sets the vertex attributes and material ids of the `mask` lanes of `surface`, which was converted from `hit`.
    #[inline(always)]
    pub fn resolve_surface<F: Lanes>(
        &self,
        hit: &Hit<F>,
        mask: F::Mask,
        surface: &mut SurfaceInteraction<F>,
    ) {
        if let Some(mesh) = &self.blas.attributes {
            self.interpolate_attributes(mesh, hit.barycentrics, mask, surface);
        }
        if let Some(materials) = &self.materials {
            let material = match **materials {
                [material] => F::Int::splat(material as i32),
                _ => F::Int::gather_coherent(materials, surface.material),
            };
            surface.material = F::Int::select(mask, material, surface.material);
        }
    }

    /// In the `remaining` lanes, `surface.material` holds the primitive id on entry and the material slot on exit.
    #[inline(always)]
    fn interpolate_attributes<F: Lanes>(
        &self,
        mesh: &TriangleMesh,
        barycentrics: [F; 2],
        mut remaining: F::Mask,
        surface: &mut SurfaceInteraction<F>,
    ) {
        let primitive_ids = surface.material;
        for _ in 0..MAX_BROADCAST_TRIANGLES {
            let primitive_id = primitive_ids.lane(remaining.bits().trailing_zeros() as usize);
            let matching = remaining & primitive_ids.eq(F::Int::splat(primitive_id));
            let slot = F::Int::splat(mesh.slots[primitive_id as usize] as i32);
            surface.material = F::Int::select(matching, slot, surface.material);
            self.apply_attributes(
                mesh.interpolate_uniform(primitive_id as usize, barycentrics),
                matching,
                surface,
            );
            remaining = remaining & !matching;
            if !remaining.any() {
                return;
            }
        }
        let slots = F::Int::gather(&mesh.slots, primitive_ids);
        surface.material = F::Int::select(remaining, slots, surface.material);
        self.apply_attributes(mesh.interpolate(primitive_ids, barycentrics), remaining, surface);
    }

    #[inline(always)]
    fn apply_attributes<F: Lanes>(
        &self,
        attributes: VertexAttributes<F>,
        mask: F::Mask,
        surface: &mut SurfaceInteraction<F>,
    ) {
        if let Some(normal) = attributes.normal {
            let normal = normal.turned_back(&self.to_object.matrix3);
            let outward = normal.unit() * F::splat(1.0).copysign(normal.dot(surface.geometric_normal));
            surface.shading_normal =
                Triple::select(mask & normal.dot(normal).is_positive(), outward, surface.shading_normal);
        }
        if let Some([u, v]) = attributes.uv {
            surface.uv = [F::select(mask, u, surface.uv[0]), F::select(mask, v, surface.uv[1])];
        }
        if let Some(color) = attributes.color {
            surface.vertex_color = Triple::select(mask, color, surface.vertex_color);
        }
    }
}

/// A BLAS leaf of one instance, with its planes in world space.
pub struct InstancedLeaf<'a> {
    leaf: &'a TriangleLeaf,
    planes: &'a TrianglePlanes,
    instance: &'a MeshInstance,
}

impl InstancedLeaf<'_> {
    #[inline(always)]
    pub fn broadcast<F: Lanes>(&self, slot: usize) -> SplatTriangle<F> {
        let slot = slot % WIDTH;
        SplatTriangle {
            normal: broadcast(&self.planes.normal, slot),
            plane_distance: F::splat(self.planes.distance[slot]),
            primitive_id: F::Int::splat(self.leaf.get_primitive_id(slot)),
            instance_id: self.instance.instance_id,
            position_error: F::splat(self.instance.position_error),
        }
    }
}
