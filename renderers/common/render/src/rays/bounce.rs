//! The rays and hits of one bounce, and the secondary rays that they spawn.

use renderbench_shading::{Bsdf, LightData, compute_ray_offset};
use renderbench_simd::{Lanes, Mask, SoaF32, Triple, iter_set_bits};

use super::hit::SurfaceBuffer;
use super::packet::{BLOCK_RAYS, BlockMask, RAYS, RayCoherence, RayPacket, block_vectors, vectors};

/// The specular lobe that a secondary ray follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lobe {
    Reflection,
    Transmission,
}

#[derive(Default)]
pub(super) struct BounceState {
    pub rays: RayPacket,
    pub surfaces: SurfaceBuffer,
    /// The weight of each ray's radiance in its pixel. For primary rays it is set during shading.
    pub throughput: SoaF32,
}

impl BounceState {
    #[inline(always)]
    pub fn get_hit_mask<F: Lanes>(&self, offset: usize) -> F::Mask {
        self.surfaces.t.get::<F>(offset).lt(F::infinity())
    }

    /// Returns the blocks that contain a hit, and the number of hits.
    #[inline(always)]
    pub fn count_hits<F: Lanes>(&self) -> (BlockMask, u64) {
        let mut blocks = 0;
        let mut hit_count = 0;
        for offset in vectors::<F>(0..RAYS) {
            let count = self.get_hit_mask::<F>(offset).count();
            blocks |= BlockMask::from(count > 0) << (offset / BLOCK_RAYS);
            hit_count += count;
        }
        (blocks, hit_count)
    }

    /// Returns the hit distance, or zero for a miss.
    #[inline(always)]
    fn get_finite_t<F: Lanes>(&self, offset: usize) -> F {
        self.surfaces.t.get::<F>(offset).only(self.get_hit_mask::<F>(offset))
    }

    #[inline(always)]
    pub fn get_hit_position<F: Lanes>(&self, offset: usize) -> Triple<F> {
        // The arrays of a tile exceed the L1 cache, so constant ones are not loaded.
        let origin = match self.rays.coherence {
            RayCoherence::CommonOrigin(origin) => Triple::splat(origin),
            _ => self.rays.origin.get(offset),
        };
        origin.along(self.rays.direction.get(offset), self.get_finite_t(offset))
    }

    #[inline(always)]
    pub fn get_bsdf<F: Lanes>(&self, offset: usize) -> Bsdf<F> {
        Bsdf { albedo: self.surfaces.albedo.get(offset), normal: self.surfaces.normal.get(offset) }
    }

    /// Sets the origins and cone widths of `rays` in `blocks`, and deactivates all rays. The origins are offset to
    /// the incident side if `side` is 1, and to the far side if it is -1.
    #[inline(always)]
    pub fn spawn_rays<F: Lanes>(&self, blocks: BlockMask, side: f32, rays: &mut RayPacket) {
        let cone_spread = F::splat(self.rays.cone_spread);
        for block in iter_set_bits(blocks) {
            for offset in block_vectors::<F>(block) {
                let position = self.get_hit_position::<F>(offset);
                let t = self.get_finite_t::<F>(offset);
                let bias = compute_ray_offset(position, t, self.surfaces.position_error.get(offset)) * side;
                let bias = bias.only(self.get_hit_mask::<F>(offset));
                rays.origin.set(offset, position.along(self.surfaces.normal.get(offset), bias));
                rays.cone_width.set(offset, t.mul_add(cone_spread, self.rays.cone_width.get(offset)));
            }
        }
        rays.t_max.fill(0.0);
        rays.parent_direction =
            self.rays.direction.get::<f32>(blocks.trailing_zeros() as usize * BLOCK_RAYS).into();
    }

    /// Directs spawned `rays` at `light` where it is above the surface, and returns their count.
    #[inline(always)]
    pub fn generate_shadow_rays<F: Lanes>(
        &self,
        blocks: BlockMask,
        light: LightData,
        rays: &mut RayPacket,
    ) -> u64 {
        let mut ray_count = 0;
        rays.set_shadow_coherence(&light);
        for block in iter_set_bits(blocks) {
            for offset in block_vectors::<F>(block) {
                let sample = light.sample(rays.origin.get::<F>(offset));
                let faces_light = sample.wi.dot(self.surfaces.normal.get(offset)).is_positive();
                let active = self.get_hit_mask::<F>(offset) & faces_light;
                if !light.is_directional {
                    rays.direction.set(offset, sample.wi);
                }
                rays.t_max.set(offset, sample.shadow_t_max().only(active));
                ray_count += active.count();
            }
        }
        ray_count
    }

    /// Generates in `next` the rays that follow `lobe` from the hits in `blocks`, and returns their count.
    #[inline(always)]
    pub fn generate_specular_rays<F: Lanes>(&self, blocks: BlockMask, lobe: Lobe, next: &mut Self) -> u64 {
        let mut ray_count = 0;
        self.spawn_rays::<F>(blocks, if lobe == Lobe::Reflection { 1.0 } else { -1.0 }, &mut next.rays);
        next.rays.coherence = RayCoherence::Incoherent;
        next.rays.cone_spread = self.rays.cone_spread;
        for block in iter_set_bits(blocks) {
            for offset in block_vectors::<F>(block) {
                let direction = self.rays.direction.get::<F>(offset);
                let normal = self.surfaces.normal.get::<F>(offset);
                let bsdf = self.surfaces.get_specular_bsdf::<F>(offset);
                let sample = match lobe {
                    Lobe::Reflection => bsdf.sample_reflection(direction, normal),
                    Lobe::Transmission => bsdf.sample_transmission(direction, normal),
                };
                let throughput =
                    (self.throughput.get::<F>(offset) * sample.weight).only(self.get_hit_mask::<F>(offset));
                let active = throughput.is_positive();
                next.rays.direction.set(offset, Triple::select(active, sample.direction, direction));
                next.rays.t_max.set(offset, F::infinity().only(active));
                next.throughput.set(offset, throughput);
                ray_count += active.count();
            }
        }
        ray_count
    }
}
