//! Chooses the packet space of a tile of rays, and computes the frusta of its blocks.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use renderbench_bvh::WIDTH;
use renderbench_render::rays::{
    RAYS, RayCoherence, RayPacket, TileProjection, compute_block_positions, vectors,
};
use renderbench_simd::{Lanes, Mask, SoaF32, iter_set_bits};

use super::packet::{FrustumPacket, PacketTransform};
use super::reduce::{MAX, MIN, reduce_blocks};
use crate::aabb::SimdAabb;
use crate::hit::HitBuffer;
use crate::query::{Query, QueryContext};
use crate::soa::{F32x16, mask_greater_than};
use crate::traversal::ActiveMask;

/// The minimum cosine between a ray and the z axis. Wider frusta make culling ineffective.
const MIN_AXIS_COSINE: f32 = 0.3;
/// A block is sparse if the sum of its extents in u and v exceeds this many ray cone widths.
const SPARSE_BLOCK_EXTENT: f32 = 16.0;
/// A block is divergent if its extents in u and v both exceed this many ray cone widths.
const DIVERGENT_BLOCK_EXTENT: f32 = 30.0;

impl FrustumPacket {
    /// Initialises the packet and returns its active blocks, or `None` if the rays diverge too much.
    #[inline(always)]
    pub fn load_rays<F: Lanes, Q: Query>(&mut self, context: &QueryContext<Q>) -> Option<ActiveMask> {
        let QueryContext { query, rays, ref hits } = *context;
        self.is_pixel_grid = !Q::IS_ANY_HIT && rays.tile_projection.is_some();
        if !Q::IS_ANY_HIT
            && let Some(projection) = &rays.tile_projection
        {
            self.load_pixel_grid(projection, rays);
        } else if let Some(ray_index) = find_first_active_ray::<F>(hits) {
            self.choose_packet_space(query, rays, ray_index);
            let all_active = self.project_rays::<F, Q>(context)?;
            let cone_width = rays.cone_width.0[ray_index];
            self.compute_block_bounds::<F, Q>((!all_active).then_some(hits), cone_width);
            if Q::IS_ANY_HIT && self.is_divergent::<F>(cone_width) {
                return None;
            }
        } else {
            return Some(0);
        }
        self.object_to_packet = self.world_to_packet;
        if !Q::IS_ANY_HIT {
            self.update_far_planes::<F>(hits);
        }
        self.active_blocks = mask_greater_than::<F>(&self.block_bounds.max[2], f32::NEG_INFINITY);
        Some(self.active_blocks)
    }

    /// Returns whether more than 1/8 of the active blocks are divergent, as for shadow rays from surfaces seen through
    /// curved glass. Few such rays share a leaf. Always `false` if `cone_width` is 0.
    #[inline(always)]
    fn is_divergent<F: Lanes>(&self, cone_width: f32) -> bool {
        let mut divergent_count = 0;
        let mut active_count = 0;
        for offset in vectors::<F>(0..WIDTH) {
            let size = self.block_bounds.load::<F>(offset).size();
            divergent_count += size.x.min(size.y).gt(F::splat(DIVERGENT_BLOCK_EXTENT * cone_width)).count();
            active_count += size.x.ge(F::zero()).count();
        }
        cone_width > 0.0 && 8 * divergent_count > active_count
    }

    /// For primary rays, u and v are pixel coordinates within the tile, so the bounds in u and v are constants.
    #[inline(always)]
    fn load_pixel_grid(&mut self, projection: &TileProjection, rays: &RayPacket) {
        let TileProjection { world_to_tile, max_depth_rates } = *projection;
        (self.w_intercept, self.w_slope) =
            if let RayCoherence::CommonOrigin(_) = rays.coherence { (0.0, 1.0) } else { (1.0, 0.0) };
        let origin = Vec3::from(rays.origin.get(0)).into();
        self.world_to_packet =
            PacketTransform::new(world_to_tile, world_to_tile.matrix3, origin, Vec3A::ZERO);
        // The pixel centres, with a margin of 0.01 pixels for rounding.
        let [min, max] = const { [compute_block_positions(0.49), compute_block_positions(3.51)] };
        self.block_bounds.min = [min[0].0, min[1].0, [0.0; WIDTH]];
        self.block_bounds.max[..2].copy_from_slice(&[max[0].0, max[1].0]);
        self.tile_min = Vec3::new(0.49, 0.49, 0.0);
        self.tile_max = Vec3::new(15.51, 15.51, 0.0);
        self.max_origin_z = [0.0; WIDTH];
        self.max_dz_dt = max_depth_rates.0;
        self.sparse_blocks = 0;
    }

    /// Aligns z with the ray `ray_index`, and x perpendicular to the parent rays. The origins of shadow rays spread
    /// mostly along their parent rays, so this keeps the frusta thin.
    #[inline(always)]
    fn choose_packet_space(&mut self, query: impl Query, rays: &RayPacket, ray_index: usize) {
        let origin = Vec3::from(query.get_origin(rays, ray_index));
        let z_axis = Vec3::from(query.get_direction(rays, ray_index));
        (self.w_intercept, self.w_slope) = match rays.coherence {
            RayCoherence::CommonOrigin(_) => (0.0, 1.0),
            RayCoherence::CommonTarget(target) => (1.0, -target.distance(origin).recip()),
            _ => (1.0, 0.0),
        };
        let x_axis = z_axis
            .cross(rays.parent_direction)
            .try_normalize()
            .filter(|x_axis| x_axis.dot(z_axis).abs() < 1e-6)
            .unwrap_or_else(|| z_axis.any_orthonormal_vector());
        let matrix3 = Mat3A::from_cols(x_axis.into(), z_axis.cross(x_axis).into(), z_axis.into()).transpose();
        let point_transform = Affine3A { matrix3, translation: -(matrix3 * Vec3A::from(origin)) };
        self.world_to_packet = PacketTransform::new(point_transform, matrix3, origin.into(), Vec3A::ZERO);
    }

    /// Computes `ray_uv`, `origin_z` and `tile_max.z`. Returns whether all rays are active, or `None` if an active
    /// ray violates `MIN_AXIS_COSINE`.
    #[inline(always)]
    fn project_rays<F: Lanes, Q: Query>(&mut self, context: &QueryContext<Q>) -> Option<bool> {
        let QueryContext { query, rays, ref hits } = *context;
        let transform = self.world_to_packet.point_transform;
        let has_common_origin = matches!(rays.coherence, RayCoherence::CommonOrigin(_));
        let is_perspective = self.w_slope != 0.0;
        let mut is_off_axis = F::Mask::splat(false);
        let mut all_active = F::Mask::splat(true);
        let mut far_z = -F::infinity();
        for offset in vectors::<F>(0..RAYS) {
            let direction = query.get_direction::<F>(rays, offset).turned(&transform.matrix3);
            let t_max = hits.t.get::<F>(offset);
            // A point on the ray at which w is not 0.
            let mut point = direction;
            let mut origin_z = F::zero();
            if !has_common_origin {
                point = query.get_origin::<F>(rays, offset).transformed(&transform);
                origin_z = point.z;
            }
            if is_perspective {
                point = point * self.compute_inverse_w(point.z);
                is_off_axis = is_off_axis | t_max.is_positive() & direction.z.lt(F::splat(MIN_AXIS_COSINE));
            }
            self.ray_uv[0].set(offset, point.x);
            self.ray_uv[1].set(offset, point.y);
            self.origin_z.set(offset, origin_z);
            far_z = far_z.max(F::select(
                t_max.is_positive(),
                t_max.mul_add(direction.z, origin_z),
                -F::infinity(),
            ));
            all_active = all_active & t_max.is_positive();
        }
        self.tile_max.z = far_z.reduce_max();
        (!is_off_axis.any()).then_some(all_active.all())
    }

    /// Computes the frusta of the blocks and of the tile. `hits` is `None` if all rays are active.
    #[inline(always)]
    fn compute_block_bounds<F: Lanes, Q: Query>(&mut self, hits: Option<&HitBuffer>, cone_width: f32) {
        let Self { block_bounds, ray_uv: [u, v], origin_z, .. } = self;
        reduce_active_rays::<F, MIN>(u, hits, &mut block_bounds.min[0]);
        reduce_active_rays::<F, MIN>(v, hits, &mut block_bounds.min[1]);
        reduce_active_rays::<F, MIN>(origin_z, hits, &mut block_bounds.min[2]);
        reduce_active_rays::<F, MAX>(u, hits, &mut block_bounds.max[0]);
        reduce_active_rays::<F, MAX>(v, hits, &mut block_bounds.max[1]);
        if !Q::IS_ANY_HIT {
            reduce_active_rays::<F, MAX>(origin_z, hits, &mut self.max_origin_z);
            self.max_dz_dt = [1.0; WIDTH];
        }
        let far_z = self.tile_max.z;
        let mut tile = SimdAabb::<F>::empty();
        let mut sparse_blocks = 0;
        for offset in vectors::<F>(0..WIDTH) {
            let SimdAabb { min, max } = block_bounds.load::<F>(offset);
            F::select(min.x.le(max.x), F::splat(far_z), -F::infinity())
                .store(&mut block_bounds.max[2][offset..]);
            let extent = max.x - min.x + (max.y - min.y);
            sparse_blocks |= extent.gt(F::splat(SPARSE_BLOCK_EXTENT * cone_width)).bits() << offset;
            tile = SimdAabb { min: tile.min.min(min), max: tile.max.max(max) };
        }
        self.sparse_blocks = if Q::IS_ANY_HIT { sparse_blocks } else { 0 };
        self.tile_min = Vec3::new(tile.min.x.reduce_min(), tile.min.y.reduce_min(), tile.min.z.reduce_min());
        self.tile_max = Vec3::new(tile.max.x.reduce_max(), tile.max.y.reduce_max(), far_z);
    }
}

/// Reduces `values` over each block's active rays. `hits` is `None` if all rays are active.
#[inline(always)]
fn reduce_active_rays<F: Lanes, const IS_MIN: bool>(
    values: &SoaF32,
    hits: Option<&HitBuffer>,
    output: &mut F32x16,
) {
    let Some(hits) = hits else {
        return reduce_blocks::<F, IS_MIN>(
            output,
            #[inline(always)]
            |offset| values.get(offset),
        );
    };
    let identity = if IS_MIN { F::infinity() } else { -F::infinity() };
    reduce_blocks::<F, IS_MIN>(
        output,
        #[inline(always)]
        |offset| F::select(hits.get_active_mask::<F>(offset), values.get(offset), identity),
    );
}

#[inline(always)]
fn find_first_active_ray<F: Lanes>(hits: &HitBuffer) -> Option<usize> {
    for offset in vectors::<F>(0..RAYS) {
        if let Some(lane) = iter_set_bits(hits.get_active_mask::<F>(offset).bits()).next() {
            return Some(offset + lane);
        }
    }
    None
}
