//! SDF ambient occlusion (Evans, 2006). At height h along the normal of an unoccluded point the SDF equals h, so a
//! smaller value indicates an occluder.

use renderbench_render::rays::{RAYS, RayPacket, vectors};
use renderbench_simd::{Lanes, SoaF32, Triple};

use crate::aabb::CenteredAabb;
use crate::beams::{BeamMask, iter_offsets, to_beam_mask};
use crate::march::segment::MarchSegment;
use crate::march::state::MarchState;
use crate::shapes::shape::DistanceQuery;

/// The height of each sample along the normal, as a fraction of the AO radius, and its weight. With these weights an
/// adjacent wall occludes approximately its true fraction of the hemisphere.
pub const AO_SAMPLES: [(f32, f32); 4] = [(0.25, 0.05), (0.5, 0.1), (0.75, 0.15), (1.0, 0.2)];

/// The AO samples of a packet whose rays follow the surface normals.
#[derive(Default)]
pub struct AoSamples {
    radius: f32,
    /// For each sample, the minimum distance so far, limited to its height.
    min_distances: [SoaF32; AO_SAMPLES.len()],
    offsets: Vec<usize>,
}

impl AoSamples {
    pub fn reset(&mut self, radius: f32) {
        self.radius = radius;
        self.min_distances = AO_SAMPLES.map(|(height, _)| SoaF32([height * radius; RAYS]));
    }

    /// Returns the subset of `beams` in which a ray starts in `aabb`, or has a sample that is nearer to `aabb` than its
    /// minimum distance.
    #[inline(always)]
    pub fn cull_aabb<F: Lanes>(&self, rays: &RayPacket, aabb: CenteredAabb, beams: BeamMask) -> BeamMask {
        // The test rarely culls an AABB that is larger than the AO radius.
        if aabb.half_extent.max_element() >= self.radius / 2.0 {
            return beams;
        }
        let half_extent = Triple::<F>::splat(aabb.half_extent);
        let mut nearby_beams = 0;
        for offset in iter_offsets::<F>(beams) {
            let origin = rays.origin.get::<F>(offset) - Triple::splat(aabb.center);
            let t_max = rays.t_max.get::<F>(offset);
            let mut is_near = (origin.abs() - half_extent).max_element().le(F::zero());
            for (min_distances, (height, _)) in self.min_distances.iter().zip(AO_SAMPLES) {
                let position = origin.along(rays.direction.get(offset), t_max * height);
                let to_aabb = (position.abs() - half_extent).max(Triple::from_scalar(0.0));
                let min_distance = min_distances.get::<F>(offset).max(F::zero());
                is_near = is_near | to_aabb.dot(to_aabb).le(min_distance * min_distance);
            }
            nearby_beams |= to_beam_mask::<F>(offset, is_near & t_max.is_positive());
        }
        nearby_beams
    }

    /// Updates the minimum distances with the SDF of `segment`.
    #[inline(always)]
    pub fn sample_segment<F: Lanes>(&mut self, march: &mut MarchState, segment: &MarchSegment) {
        march.start_segment::<F>(segment);
        march.classify_origins::<F>(segment);
        march.active_offsets().clone_into(&mut self.offsets);
        for (min_distances, (height, _)) in self.min_distances.iter_mut().zip(AO_SAMPLES) {
            let t = F::splat(height * self.radius);
            march.evaluate_on_rays::<F>(
                segment,
                DistanceQuery::Estimate,
                &self.offsets,
                #[inline(always)]
                |_, _| t,
            );
            for &offset in &self.offsets {
                let min_distance = min_distances.get::<F>(offset).min(march.get_distance(segment, offset));
                min_distances.set_where(offset, march.t_exit::<F>(offset).is_positive(), min_distance);
            }
        }
    }

    /// Stores the unoccluded fraction of each ray's hemisphere.
    #[inline(always)]
    pub fn resolve_visibility<F: Lanes>(&self, visibility: &mut SoaF32) {
        for offset in vectors::<F>(0..RAYS) {
            let mut sum = F::splat(1.0);
            for (min_distances, (height, weight)) in self.min_distances.iter().zip(AO_SAMPLES) {
                let ratio =
                    min_distances.get::<F>(offset) * (height * self.radius).max(f32::MIN_POSITIVE).recip();
                sum += (ratio.max(F::splat(-1.0)).min(F::splat(1.0)) - 1.0) * weight;
            }
            visibility.set(offset, sum);
        }
    }
}
