//! The GPU backend: each thread traverses a two-level binary BVH with one ray.

mod csg;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;
use renderbench_bvh::{Aabb, BuildNode, BuildOptions, PrimitiveRef, ROUNDING_ERROR};
use renderbench_geometry::triangles::{RESOLUTION, TriangleMesh, TriangleScene};
use renderbench_gpu::{
    GpuBackend, GpuBvh2, GpuPrepare, MaterialSlotTable, Prepared, Program, SubtreeRef, TracerHooks,
    Transform, add_meshes, shader_struct,
};
use renderbench_model::{Aabb64, World};
use renderbench_render::rays::SAMPLE_COUNT;
use renderbench_render::{Declined, RenderSettings};

use crate::blas::create_triangle_refs;
use crate::ground_sphere::GroundSphere;
use crate::plan::{iter_solid_instances, iter_triangle_parts};
use crate::sphere::Sphere;
use csg::CsgEncoder;

pub const BACKEND: GpuBackend =
    GpuBackend { parameters: &[SAMPLE_COUNT, RESOLUTION], prepare: GpuPrepare::Blind(prepare) };

/// The maximum triangle count of a leaf. `intersect_mesh` in `tracer.wgsl` loads both triangles together.
const MAX_LEAF_SIZE: usize = 2;
/// The minimum stack depth, so that the changing BVH depth of an animation rarely changes the shader source.
const MIN_STACK_DEPTH: u32 = 30;
/// Primitives above this fraction of the root's surface area, such as a floor, get their own subtree.
const LARGE_AREA_FRACTION: f32 = 1.0 / 16.0;

#[derive(Clone, Copy)]
enum ObjectKind {
    Mesh,
    Sphere,
    GroundSphere,
    Csg,
}

shader_struct! {
    struct GpuObject {
        /// For a sphere, the first row holds its centre and radius instead. For a ground sphere, the first row holds
        /// its normal and altitude, and the second its curvature.
        to_object: Transform,
        /// An `ObjectKind`.
        kind: u32,
        /// The BLAS root of a mesh, or the first instruction of a CSG program.
        root: u32,
        /// The offset of its materials in `slot_materials`. For a sphere, the material id.
        material_offset: u32,
        /// The rounding error of the transform.
        position_error: f32,
    }
}

impl GpuObject {
    fn new(kind: ObjectKind, to_object: Transform, root: u32, material_offset: u32) -> Self {
        Self { to_object, kind: kind as u32, root, material_offset, position_error: 0.0 }
    }
}

#[derive(Default)]
struct ObjectTable {
    objects: Vec<GpuObject>,
    /// The TLAS references of the bounded objects.
    bounded_refs: Vec<PrimitiveRef>,
    unbounded_indices: Vec<u32>,
    material_slots: MaterialSlotTable,
}

impl ObjectTable {
    fn add_object(&mut self, object: GpuObject, bounds: Aabb64) {
        if bounds.is_finite() {
            self.bounded_refs.push(PrimitiveRef::new(self.objects.len(), bounds));
        } else if !bounds.is_empty() {
            self.unbounded_indices.push(self.objects.len() as u32);
        }
        self.objects.push(object);
    }

    /// Adds the analytic solids of `world`, and returns their CSG programs.
    fn add_solids(&mut self, world: &World) -> Result<CsgEncoder, Declined> {
        let mut encoder = CsgEncoder::default();
        for instance in iter_solid_instances(world)? {
            let object = if let Some(ground) = GroundSphere::from_instance(&instance, world) {
                let rows = [ground.normal.extend(ground.altitude), Vec4::splat(ground.curvature), Vec4::ZERO];
                GpuObject::new(ObjectKind::GroundSphere, Transform(rows), 0, ground.material)
            } else if let Some(Sphere { center, radius, material }) = Sphere::from_instance(&instance) {
                GpuObject::new(ObjectKind::Sphere, Transform([center.extend(radius); 3]), 0, material)
            } else {
                GpuObject::new(
                    ObjectKind::Csg,
                    instance.to_world.inverse().as_affine3a().into(),
                    encoder.encode_solid(instance.solid)?,
                    self.material_slots.insert(&instance.part.materials),
                )
            };
            self.add_object(object, instance.solid.bounds(&instance.to_world));
        }
        Ok(encoder)
    }

    fn add_to(self, program: &mut Program) {
        for (name, kind) in [
            ("MESH", ObjectKind::Mesh),
            ("SPHERE", ObjectKind::Sphere),
            ("GROUND", ObjectKind::GroundSphere),
            ("CSG", ObjectKind::Csg),
        ] {
            let is_used = self.objects.iter().any(|object| object.kind == kind as u32);
            program.add_constant(&format!("{name}_OBJECT"), kind as u32);
            program.add_constant(&format!("HAS_{name}_OBJECTS"), is_used);
        }
        program.add_constant("UNBOUNDED_OBJECT_COUNT", self.unbounded_indices.len() as u32);
        program.add_storage_buffer("unbounded_objects", self.unbounded_indices);
        program.add_uniform_array("objects", self.objects);
        self.material_slots.add_to(program);
    }
}

fn prepare(world: &World, settings: &RenderSettings, program: &mut Program) -> Prepared {
    let TriangleScene { meshes, instances, planes, materials } =
        TriangleScene::new(world, iter_triangle_parts(world), settings)?;

    // Meshes without an instance are coarser levels of detail, and need no BLAS.
    let mut mesh_indices: Vec<_> = instances.iter().map(|instance| instance.mesh).collect();
    mesh_indices.sort_unstable();
    mesh_indices.dedup();
    let mut nodes = GpuBvh2::default();
    let mut triangles = Vec::new();
    let mut reordered_meshes = Vec::new();
    let mut blas_list = Vec::new();
    for mesh in mesh_indices.iter().map(|&index| &meshes[index]) {
        let mut primitives = create_triangle_refs(mesh);
        let mut encode_leaf = create_triangle_leaf_encoder(triangles.len());
        blas_list.push(build_bvh(&mut primitives, MAX_LEAF_SIZE, &mut nodes, &mut encode_leaf));
        triangles.par_extend(primitives.par_iter().map(|primitive| pack_triangle(mesh, primitive.id)));
        reordered_meshes.push((mesh, primitives.iter().map(|primitive| primitive.id).collect()));
    }

    let mut table = ObjectTable::default();
    for instance in &instances {
        let blas =
            &blas_list[mesh_indices.binary_search(&instance.mesh).expect("an instanced mesh has a BLAS")];
        let to_world = instance.transform.as_daffine3();
        let to_object = to_world.inverse().as_affine3a().into();
        let material_offset = table.material_slots.insert(&instance.materials);
        let object = GpuObject {
            position_error: instance.transform.translation.abs().max_element() * ROUNDING_ERROR,
            ..GpuObject::new(ObjectKind::Mesh, to_object, blas.subtree.root, material_offset)
        };
        table.add_object(object, blas.bounds.transformed(&to_world));
    }
    let csg_encoder = table.add_solids(world)?;

    let tlas = build_bvh(&mut table.bounded_refs, 1, &mut nodes, &mut |leaf| leaf[0].id).subtree;
    let depth = tlas.depth + blas_list.iter().map(|blas| blas.subtree.depth).max().unwrap_or(0);
    nodes.add_to(program, tlas, depth.max(MIN_STACK_DEPTH).next_multiple_of(10));
    // A mesh with levels of detail is always instanced, so its transform may be the identity in only some frames.
    let is_single_mesh = table.objects.len() == 1
        && matches!(&instances[..], [instance]
            if instance.transform == Affine3A::IDENTITY && meshes[instance.mesh].next_lod.is_none());
    program.add_constant("IS_SINGLE_MESH", is_single_mesh);
    table.add_to(program);
    program.add_storage_buffer("triangles", triangles);
    add_meshes(&reordered_meshes, &planes, program);
    csg_encoder.add_to(program);
    program.add_counter("leaves_met");
    program.add_module("tracer", include_str!("tracer.wgsl"));
    Ok(program.add_whitted_integrator(&materials, world.origin(), settings, TracerHooks::default()))
}

struct FlattenedBvh {
    subtree: SubtreeRef,
    bounds: Aabb64,
}

/// Builds a BVH into `nodes`, and reorders `primitives` into leaf order.
fn build_bvh(
    primitives: &mut [PrimitiveRef],
    max_leaf_size: usize,
    nodes: &mut GpuBvh2,
    encode_leaf: &mut dyn FnMut(&[PrimitiveRef]) -> u32,
) -> FlattenedBvh {
    let bounds: Aabb = primitives.iter().map(PrimitiveRef::bounds).collect();
    let is_large =
        |primitive: &PrimitiveRef| primitive.bounds().half_area() > bounds.half_area() * LARGE_AREA_FRACTION;
    let root = BuildNode::build_partitioned(primitives, BuildOptions::new(max_leaf_size, true), is_large);
    FlattenedBvh { subtree: nodes.flatten_bvh(&root, encode_leaf), bounds: bounds.into() }
}

/// Encodes consecutive leaves as `first_triangle * MAX_LEAF_SIZE + triangle_count - 1`.
fn create_triangle_leaf_encoder(mut first_triangle: usize) -> impl FnMut(&[PrimitiveRef]) -> u32 {
    move |leaf| {
        let encoded = first_triangle * MAX_LEAF_SIZE + leaf.len() - 1;
        first_triangle += leaf.len();
        encoded as u32
    }
}

/// Returns the three vertex positions, with the outward unit normal in their w components.
fn pack_triangle(mesh: &TriangleMesh, triangle_index: u32) -> [Vec4; 3] {
    let positions = mesh.triangle_positions(triangle_index as usize);
    let [a, b, c] = positions.map(Vec3::as_dvec3);
    let normal = (b - a).cross(c - a).normalize_or_zero().as_vec3();
    [0, 1, 2].map(|i| positions[i].extend(normal[i]))
}
