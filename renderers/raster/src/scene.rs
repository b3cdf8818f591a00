//! The prepared scene: clusters of 16 triangles, a BVH for each mesh, and a BVH over the instances.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use rayon::prelude::*;
use renderbench_bvh::Aabb;
use renderbench_geometry::triangles::{Instance, Plane, TriangleMesh, TriangleScene};

use crate::bvh::{ImplicitBvh, bound_points, sort_spatially};
use crate::soa::{SOA_WIDTH, Vec3X16};

/// Up to 16 spatially close triangles, one per lane. Unused lanes hold degenerate triangles.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub vertices: [Vec3X16; 3],
    pub material_slots: [u32; SOA_WIDTH],
    /// The index of each triangle in its mesh.
    pub triangle_indices: [u32; SOA_WIDTH],
}

pub struct ClusteredMesh {
    /// The source mesh, without the positions and material slots that `clusters` holds.
    pub source: TriangleMesh,
    /// The leaves of `bvh`.
    pub clusters: Vec<Cluster>,
    pub bvh: ImplicitBvh,
}

/// An instance, with the values that are derived from its transform.
pub struct RasterInstance {
    pub source: Instance,
    pub world_to_object: Affine3A,
    pub normal_matrix: Mat3A,
    /// The scale factor of each object-space axis.
    scale: Vec3,
    pub bounds: Aabb,
}

/// All geometry, relative to the world origin.
pub struct RasterScene {
    pub meshes: Vec<ClusteredMesh>,
    /// The leaves of `bvh`.
    pub instances: Vec<RasterInstance>,
    pub bvh: ImplicitBvh,
    pub planes: Vec<Plane>,
}

impl RasterScene {
    pub fn new(TriangleScene { meshes, instances, planes, .. }: TriangleScene) -> Self {
        let meshes: Vec<_> = meshes.into_par_iter().map(ClusteredMesh::new).collect();
        let order = sort_spatially(instances.len(), |index| instances[index].transform.translation.into());
        let instances: Vec<_> = order
            .iter()
            .map(|&index| RasterInstance::new(instances[index as usize].clone(), &meshes))
            .collect();
        let bvh = ImplicitBvh::new(instances.iter().map(|instance| instance.bounds).collect());
        Self { meshes, instances, bvh, planes }
    }

    /// Returns the mesh index of the coarsest level of detail whose world-space error is at most `max_error`.
    pub fn select_lod(&self, instance: &RasterInstance, max_error: f32) -> usize {
        let mut mesh_index = instance.source.mesh;
        while let Some(next_lod) = self.meshes[mesh_index].source.next_lod
            && (next_lod.deviation * instance.scale).max_element() <= max_error
        {
            mesh_index = next_lod.mesh;
        }
        mesh_index
    }
}

/// Returns the triangle indices of `mesh` in cluster order.
pub fn sort_triangles(mesh: &TriangleMesh) -> Vec<u32> {
    sort_spatially(mesh.triangles.len(), |triangle| mesh.triangle_positions(triangle).iter().sum())
}

impl ClusteredMesh {
    fn new(mut source: TriangleMesh) -> Self {
        let (clusters, aabbs) = sort_triangles(&source)
            .par_chunks(SOA_WIDTH)
            .with_min_len(64)
            .map(|triangle_indices| Cluster::with_bounds(&source, triangle_indices))
            .unzip();
        (source.positions, source.slots) = Default::default();
        Self { source, clusters, bvh: ImplicitBvh::new(aabbs) }
    }
}

impl Cluster {
    fn with_bounds(mesh: &TriangleMesh, triangle_indices: &[u32]) -> (Self, Aabb) {
        let mut cluster = Self::default();
        let mut bounds = Aabb::EMPTY;
        for (lane, &triangle) in triangle_indices.iter().enumerate() {
            let positions = mesh.triangle_positions(triangle as usize);
            for (vertex, position) in cluster.vertices.iter_mut().zip(positions) {
                let [x, y, z] = &mut vertex.0;
                [x.0[lane], y.0[lane], z.0[lane]] = position.to_array();
            }
            bounds = bounds.union(bound_points(positions));
            cluster.material_slots[lane] = mesh.slots[triangle as usize];
            cluster.triangle_indices[lane] = triangle;
        }
        (cluster, bounds)
    }
}

impl RasterInstance {
    fn new(source: Instance, meshes: &[ClusteredMesh]) -> Self {
        let transform = source.transform;
        let Aabb { min, max } = meshes[source.mesh].bvh.bounds;
        let center = transform.transform_point3a((min + max) / 2.0);
        let half_extent: Vec3A = transform.matrix3.abs() * (max - min) / 2.0;
        Self {
            world_to_object: transform.as_daffine3().inverse().as_affine3a(),
            normal_matrix: source.normal_matrix(),
            scale: [0, 1, 2].map(|axis| transform.matrix3.col(axis).length()).into(),
            bounds: Aabb { min: center - half_extent, max: center + half_extent },
            source,
        }
    }
}
