//! The bottom-level acceleration structure (BLAS) of a triangle mesh.

use rayon::prelude::*;
use renderbench_bvh::{BuildOptions, Bvh16, PrimitiveRef, WIDTH};
use renderbench_geometry::triangles::TriangleMesh;
use renderbench_model::Aabb64;

use crate::triangle::{TriangleLeaf, TrianglePlanes};

/// A mesh's BVH and vertex attributes, in object space.
pub struct Blas {
    pub bvh: Bvh16<TriangleLeaf>,
    /// Indexed like `bvh.leaves`.
    planes: Vec<TrianglePlanes>,
    /// The mesh without its positions, if it has normals, UVs or vertex colours.
    pub attributes: Option<TriangleMesh>,
    pub bounds: Aabb64,
}

impl Blas {
    /// Discards the UVs of `mesh` unless the scene `has_textures`.
    pub fn build(mut mesh: TriangleMesh, has_textures: bool, use_sah: bool) -> Self {
        if !has_textures {
            mesh.uvs = Vec::new();
        }
        // To limit peak memory, the primitive references are freed before the leaves are allocated, and the
        // positions before the planes.
        let collect_ids = |primitives: &[PrimitiveRef]| {
            std::array::from_fn(|slot| primitives.get(slot).map_or(0, |primitive| primitive.id + 1))
        };
        let bvh = Bvh16::build(create_triangle_refs(&mesh), BuildOptions::new(WIDTH, use_sah), collect_ids)
            .map_leaves(|one_based_ids| TriangleLeaf::new(one_based_ids, &mesh));
        mesh.positions = Vec::new();
        let attributes = Some(mesh).filter(TriangleMesh::has_attributes);
        let planes = bvh.leaves.par_iter().with_min_len(64).map(TrianglePlanes::new).collect();
        Self { bounds: bvh.bounds(), bvh, planes, attributes }
    }

    #[inline(always)]
    pub fn get_planes(&self, leaf: &TriangleLeaf) -> &TrianglePlanes {
        &self.planes[self.bvh.leaves.element_offset(leaf).expect("`leaf` belongs to this BLAS")]
    }
}

/// Returns a reference to each triangle of `mesh`, with the triangle's index as its id.
pub fn create_triangle_refs(mesh: &TriangleMesh) -> Vec<PrimitiveRef> {
    let primitives = (0..mesh.triangles.len()).into_par_iter().with_min_len(1 << 14).map(|id| {
        let [a, b, c] = mesh.triangle_positions(id);
        PrimitiveRef { min: a.min(b).min(c), id: id as u32, max: a.max(b).max(c) }
    });
    primitives.collect()
}
