//! The scene buffers: instances, levels of detail, triangle clusters, and the work items that cull them.

use glam::{UVec4, Vec3, Vec4};
use rayon::prelude::*;
use renderbench_bvh::Aabb;
use renderbench_geometry::triangles::{TriangleMesh, TriangleScene};
use renderbench_gpu::{MaterialSlotTable, Program, Transform, add_meshes, shader_struct};
use renderbench_render::Declined;

use crate::bvh::{bound_points, to_padded_center_half_extent};
use crate::scene::sort_triangles;

/// The approximate maximum work item count. To stay below it, a work item processes several clusters of its instance.
const TARGET_WORK_ITEM_COUNT: usize = 1 << 17;
/// The compute back end packs a primitive id and a depth into 64 bits. This leaves 24 for the depth.
const MAX_PRIMITIVE_ID_BITS: u32 = 40;

/// Selects scan conversion in compute kernels or in the graphics pipeline.
#[derive(Clone, Copy, PartialEq)]
pub enum RasterBackend {
    Compute,
    Pipeline,
}

impl RasterBackend {
    /// The triangles per cluster: one per thread of a workgroup, or enough to amortise a draw command.
    fn cluster_size(self) -> usize {
        match self {
            Self::Compute => 128,
            Self::Pipeline => 1 << 14,
        }
    }
}

shader_struct! {
    pub struct SceneUniforms {
        /// With `half_extent`, the AABB of all instances.
        center: Vec3,
        pub work_item_count: u32,
        half_extent: Vec3,
        pub cluster_count: u32,
        /// The number of low bits of a packed primitive id that hold the triangle index within the instance. The
        /// higher bits hold the instance index.
        triangle_bits: u32,
        primitive_id_bits: u32,
    }

    struct Instance {
        object_to_world: Transform,
        world_to_object: Transform,
        center: Vec3,
        finest_lod: u32,
        half_extent: Vec3,
        first_material_slot: u32,
        /// The scale factor of each object-space axis.
        scale: Vec3,
        first_triangle: u32,
    }

    struct Lod {
        /// The object-space error of the next element, or negative if that is not a coarser level of this mesh.
        next_error: Vec3,
        first_cluster: u32,
        cluster_count: u32,
    }

    struct Cluster {
        center: Vec3,
        first_triangle: u32,
        half_extent: Vec3,
        triangle_count: u32,
    }

    /// Every `cluster_stride`th cluster of an instance, from `cluster_offset`.
    struct WorkItem {
        instance: u32,
        cluster_offset: u32,
        cluster_stride: u32,
    }

    /// The per-instance vertex attributes of the graphics pipeline.
    struct DrawInstance {
        /// The rows of the object-to-clip matrix.
        object_to_clip: [Vec4; 4],
        /// The instance index plus 1, and the first triangle of the cluster.
        primitive_id: UVec4,
    }
}

/// Adds the buffers of `scene` to `program`.
pub fn add_scene(
    scene: &TriangleScene,
    backend: RasterBackend,
    program: &mut Program,
) -> Result<SceneUniforms, Declined> {
    let TriangleScene { meshes, instances, planes, .. } = scene;
    let sorted_meshes: Vec<_> = meshes.par_iter().map(|mesh| (mesh, sort_triangles(mesh))).collect();
    add_meshes(&sorted_meshes, planes, program);
    let (lods, clusters) = build_clusters(&sorted_meshes, backend.cluster_size());
    let get_clusters = |lod: &Lod| &clusters[lod.first_cluster as usize..][..lod.cluster_count as usize];
    let lod_bounds: Vec<Aabb> = lods
        .iter()
        .map(|lod| {
            get_clusters(lod).iter().map(|cluster| to_aabb(cluster.center, cluster.half_extent)).collect()
        })
        .collect();
    let get_lod_chain =
        |finest: usize| std::iter::successors(Some(finest), |&lod| Some(meshes[lod].next_lod?.mesh));

    let mut material_slots = MaterialSlotTable::default();
    let mut instance_counts = vec![0; lods.len()];
    let mut max_triangle_count = 1;
    let mut gpu_instances = Vec::new();
    let mut work_items = Vec::new();
    for (instance, source) in (0..).zip(instances) {
        let transform = source.transform;
        let (center, half_extent) = to_padded_center_half_extent(lod_bounds[source.mesh]);
        gpu_instances.push(Instance {
            object_to_world: transform.into(),
            world_to_object: transform.as_daffine3().inverse().as_affine3a().into(),
            center: transform.transform_point3(center),
            finest_lod: source.mesh as u32,
            half_extent: transform.matrix3.abs() * half_extent,
            first_material_slot: material_slots.insert(&source.materials),
            scale: [0, 1, 2].map(|axis| transform.matrix3.col(axis).length()).into(),
            first_triangle: get_clusters(&lods[source.mesh])[0].first_triangle,
        });
        let cluster_stride =
            lods[source.mesh].cluster_count.min((TARGET_WORK_ITEM_COUNT / instances.len()).max(1) as u32);
        work_items.extend((0..cluster_stride).map(|cluster_offset| WorkItem {
            instance,
            cluster_offset,
            cluster_stride,
        }));
        get_lod_chain(source.mesh).for_each(|lod| instance_counts[lod] += 1);
        let triangle_count = get_lod_chain(source.mesh).map(|lod| meshes[lod].triangles.len()).sum();
        max_triangle_count = max_triangle_count.max(triangle_count);
    }

    let [instance_bits, triangle_bits] =
        [instances.len(), max_triangle_count].map(|count| count.next_power_of_two().ilog2());
    let primitive_id_bits = (instance_bits + triangle_bits).max(32);
    match backend {
        RasterBackend::Compute if primitive_id_bits > MAX_PRIMITIVE_ID_BITS => {
            return Err(Declined(format!(
                "{} instances of up to {max_triangle_count} triangles need {primitive_id_bits}-bit primitive ids; \
                 the limit is {MAX_PRIMITIVE_ID_BITS} bits",
                instances.len()
            )));
        }
        RasterBackend::Compute => {}
        RasterBackend::Pipeline => add_draw_buffers(&lods, &instance_counts, program),
    }
    let (center, half_extent) = if gpu_instances.is_empty() {
        (Vec3::ZERO, Vec3::ZERO)
    } else {
        to_padded_center_half_extent(
            gpu_instances.iter().map(|instance| to_aabb(instance.center, instance.half_extent)).collect(),
        )
    };
    let uniforms = SceneUniforms {
        center,
        work_item_count: work_items.len() as u32,
        half_extent,
        cluster_count: clusters.len() as u32,
        triangle_bits,
        primitive_id_bits,
    };
    material_slots.add_to(program);
    program.add_storage_buffer("instances", gpu_instances);
    program.add_storage_buffer("lods", lods);
    program.add_storage_buffer("clusters", clusters);
    program.add_storage_buffer("work_items", work_items);
    Ok(uniforms)
}

/// Returns one [`Lod`] for each mesh, and the clusters of all of them.
fn build_clusters(
    sorted_meshes: &[(&TriangleMesh, Vec<u32>)],
    cluster_size: usize,
) -> (Vec<Lod>, Vec<Cluster>) {
    let mut lods = Vec::new();
    let mut clusters = Vec::new();
    let mut first_triangle = 0;
    for (mesh, order) in sorted_meshes {
        lods.push(Lod {
            next_error: mesh.next_lod.map_or(Vec3::NEG_ONE, |next_lod| next_lod.deviation),
            first_cluster: clusters.len() as u32,
            cluster_count: order.len().div_ceil(cluster_size) as u32,
        });
        clusters.par_extend(order.par_chunks(cluster_size).enumerate().map(|(index, triangles)| {
            let positions = triangles.iter().flat_map(|&triangle| mesh.triangle_positions(triangle as usize));
            let (center, half_extent) = to_padded_center_half_extent(bound_points(positions));
            Cluster {
                center,
                first_triangle: (first_triangle + index * cluster_size) as u32,
                half_extent,
                triangle_count: triangles.len() as u32,
            }
        }));
        first_triangle += order.len();
    }
    (lods, clusters)
}

/// Adds an indirect draw command for each cluster, with capacity for all `instance_counts` of its level of detail.
fn add_draw_buffers(lods: &[Lod], instance_counts: &[usize], program: &mut Program) {
    let mut capacity = 0;
    let mut first_instances = Vec::new();
    for (lod, instance_count) in lods.iter().zip(instance_counts) {
        for _ in 0..lod.cluster_count {
            first_instances.push(capacity as u32);
            capacity += instance_count;
        }
    }
    let command_size = size_of::<[u32; 5]>();
    program.add_raw_scratch_buffer(
        "draw_commands",
        "array<package::indirect::DrawCommand>",
        command_size * first_instances.len().max(1),
    );
    program.add_scratch_buffer::<DrawInstance>("draw_instances", capacity);
    program.add_module("indirect", include_str!("indirect.wgsl"));
    program.add_storage_buffer("first_draw_instances", first_instances);
}

fn to_aabb(center: Vec3, half_extent: Vec3) -> Aabb {
    Aabb { min: (center - half_extent).into(), max: (center + half_extent).into() }
}
