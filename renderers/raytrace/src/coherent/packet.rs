//! The state of a frustum packet, and its culling tests.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use renderbench_bvh::{ROUNDING_ERROR, WIDTH};
use renderbench_render::rays::{block_vectors, vectors};
use renderbench_simd::{Lanes, Mask, SoaF32, Triple, iter_set_bits};

use super::reduce::{MAX, reduce_blocks};
use super::sphere_queue::SphereHitQueue;
use crate::aabb::{Aabb16, SimdAabb};
use crate::hit::HitBuffer;
use crate::query::Query;
use crate::soa::{F32x16, store};
use crate::traversal::ActiveMask;

/// A transform from world or object space to packet space.
#[derive(Clone, Copy, Default)]
pub(super) struct PacketTransform {
    pub point_transform: Affine3A,
    /// Maps the half extent of an AABB to that of its transformed bounds. The translation is the rounding error.
    pub half_extent_transform: Affine3A,
}

impl PacketTransform {
    /// The translation of `point_transform` was computed from `matrix` × `offset`. The rounding error of that product
    /// is added to `prior_error`.
    #[inline(always)]
    pub fn new(point_transform: Affine3A, matrix: Mat3A, offset: Vec3A, prior_error: Vec3A) -> Self {
        let error = prior_error + matrix.abs() * Vec3A::splat(offset.abs().max_element() * ROUNDING_ERROR);
        Self {
            point_transform,
            half_extent_transform: Affine3A { matrix3: point_transform.matrix3.abs(), translation: error },
        }
    }

    #[inline(always)]
    pub fn rounding_error(&self) -> Vec3A {
        self.half_extent_transform.translation
    }
}

/// A tile of coherent rays. Its elements are the 16 blocks of 4×4 rays.
#[derive(Default)]
#[repr(C, align(64))]
pub struct FrustumPacket {
    /// Each ray's u and v. Unspecified if `is_pixel_grid`, as is `origin_z`.
    pub(super) ray_uv: [SoaF32; 2],
    pub(super) origin_z: SoaF32,
    /// The frustum-space bounds of each block's active rays, up to their current hits.
    pub(super) block_bounds: Aabb16,
    /// Per block, the maximum of `origin_z`.
    pub(super) max_origin_z: F32x16,
    /// Per block, an upper bound on dz/dt.
    pub(super) max_dz_dt: F32x16,
    /// The union of `block_bounds`.
    pub(super) tile_min: Vec3,
    pub(super) tile_max: Vec3,
    /// The blocks with a ray that has not terminated.
    pub(super) active_blocks: ActiveMask,
    /// The blocks whose frustum is much wider than the ray spacing, as for shadow rays across a depth discontinuity.
    pub(super) sparse_blocks: ActiveMask,
    /// Whether these are primary rays, whose u and v are their pixel centres within the tile.
    pub(super) is_pixel_grid: bool,
    /// w(z) = `w_intercept` + `w_slope` · z.
    pub(super) w_intercept: f32,
    pub(super) w_slope: f32,
    pub(super) world_to_packet: PacketTransform,
    /// The transform from the object space of the BVH that is being traversed.
    pub(super) object_to_packet: PacketTransform,
    pub(super) sphere_hits: SphereHitQueue,
}

/// A primitive of a leaf, and the blocks whose frusta overlap its bounds.
#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    pub slot: u32,
    pub blocks: ActiveMask,
}

/// The primitives of a leaf that pass frustum culling.
#[derive(Default)]
pub(super) struct CandidateList {
    entries: [Candidate; WIDTH],
    count: usize,
    /// The union of the candidates' blocks.
    pub blocks: ActiveMask,
}

impl CandidateList {
    #[inline(always)]
    pub fn as_slice(&self) -> &[Candidate] {
        &self.entries[..self.count]
    }
}

impl FrustumPacket {
    #[inline(always)]
    pub(super) fn tile_bounds<F: Lanes>(&self) -> SimdAabb<F> {
        SimdAabb { min: Triple::splat(self.tile_min), max: Triple::splat(self.tile_max) }
    }

    #[inline(always)]
    pub(super) fn compute_w<F: Lanes>(&self, z: F) -> F {
        z.mul_add(F::splat(self.w_slope), F::splat(self.w_intercept))
    }

    /// Clamps w to a tiny positive value at and beyond the common point.
    #[inline(always)]
    pub(super) fn compute_inverse_w<F: Lanes>(&self, z: F) -> F {
        self.compute_w(z).max(F::splat(1e-20)).recip()
    }

    /// Projects packet-space AABBs to frustum space, and stores them at `offset` of `output`. Returns the bit mask
    /// of those slots that overlap the tile's frustum.
    #[inline(always)]
    pub(super) fn project_bounds<F: Lanes>(
        &self,
        SimdAabb { mut min, mut max }: SimdAabb<F>,
        output: &mut Aabb16,
        offset: usize,
    ) -> u32 {
        if self.w_slope != 0.0 {
            let near_scale = self.compute_inverse_w(min.z);
            let far_scale = self.compute_inverse_w(max.z);
            min.x = (min.x * near_scale).min(min.x * far_scale);
            min.y = (min.y * near_scale).min(min.y * far_scale);
            max.x = (max.x * near_scale).max(max.x * far_scale);
            max.y = (max.y * near_scale).max(max.y * far_scale);
        }
        store(min, &mut output.min, offset);
        store(max, &mut output.max, offset);
        SimdAabb { min, max }.overlaps(self.tile_bounds()).bits() << offset
    }

    /// Lists the primitives in `slot_mask` whose frustum-space `bounds` overlap an `active` block.
    #[inline(always)]
    pub(super) fn find_candidates<F: Lanes>(
        &self,
        bounds: &Aabb16,
        slot_mask: u32,
        active: ActiveMask,
    ) -> CandidateList {
        let mut list = CandidateList::default();
        for slot in iter_set_bits(slot_mask) {
            let blocks = active & self.block_bounds.find_overlaps::<F>(bounds.broadcast(slot));
            list.entries[list.count % WIDTH] = Candidate { slot: slot as u32, blocks };
            list.count += usize::from(blocks != 0);
            list.blocks |= blocks;
        }
        list
    }

    /// Tests each active ray of `block`, instead of the block's frustum, against frustum-space `bounds`.
    #[inline(always)]
    pub(super) fn intersects_any_ray<F: Lanes>(
        &self,
        block: usize,
        SimdAabb { min, max }: SimdAabb<F>,
        hits: &HitBuffer,
    ) -> bool {
        let mut mask = F::Mask::splat(false);
        for offset in block_vectors::<F>(block) {
            let u = self.ray_uv[0].get::<F>(offset);
            let v = self.ray_uv[1].get::<F>(offset);
            let uv_separation = (min.x - u).max(u - max.x).max((min.y - v).max(v - max.y));
            let separation = uv_separation.max(self.origin_z.get::<F>(offset) - max.z);
            mask = mask | hits.get_active_mask::<F>(offset) & separation.le(F::zero());
        }
        mask.any()
    }

    /// Moves the far plane of each block's frustum to its farthest current hit.
    #[inline(always)]
    pub(super) fn update_far_planes<F: Lanes>(&mut self, hits: &HitBuffer) {
        let mut max_t = [0.0; WIDTH];
        reduce_blocks::<F, MAX>(
            &mut max_t,
            #[inline(always)]
            |offset| hits.t.get(offset),
        );
        let mut tile_far_z = -F::infinity();
        for offset in vectors::<F>(0..WIDTH) {
            let t = F::load(&max_t[offset..]);
            let far_z = t.mul_add(F::load(&self.max_dz_dt[offset..]), F::load(&self.max_origin_z[offset..]));
            let far_z = F::select(t.is_positive(), far_z, -F::infinity());
            far_z.store(&mut self.block_bounds.max[2][offset..]);
            tile_far_z = tile_far_z.max(far_z);
        }
        self.tile_max.z = tile_far_z.reduce_max();
    }

    /// Updates the culling state after the hits of `blocks` may have changed.
    #[inline(always)]
    pub(super) fn update_blocks<F: Lanes, Q: Query>(&mut self, blocks: ActiveMask, hits: &HitBuffer) {
        if !Q::IS_ANY_HIT {
            return self.update_far_planes::<F>(hits);
        }
        let mut active = 0;
        for block in iter_set_bits(blocks) {
            for offset in block_vectors::<F>(block) {
                active |= ActiveMask::from(hits.get_active_mask::<F>(offset).any()) << block;
            }
        }
        self.active_blocks &= active | !blocks;
    }
}
