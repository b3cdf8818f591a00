//! Structure-of-arrays (SoA) groups of 16 elements, which a kernel processes one SIMD vector at a time.

use renderbench_simd::{Lanes, SoaF32, SoaVec3};

/// The number of children of a BVH node, and of triangles in a cluster.
pub const SOA_WIDTH: usize = 16;

pub type FloatX16 = SoaF32<SOA_WIDTH>;
pub type Vec3X16 = SoaVec3<SOA_WIDTH>;

/// Returns the index of the first lane of each SIMD vector in a group.
#[inline(always)]
pub fn lane_offsets<F: Lanes>() -> impl Iterator<Item = usize> {
    (0..SOA_WIDTH / F::LEN).map(|vector_index| vector_index * F::LEN)
}
