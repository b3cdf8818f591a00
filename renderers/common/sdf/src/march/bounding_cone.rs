//! One cone that bounds several beams.

use glam::Vec3;
use renderbench_render::rays::vectors;
use renderbench_simd::{Lanes, MaskedAabb, SoaF32, Triple};

use crate::beams::{BEAM_COUNT, BeamBounds, BeamMask, to_lane_mask};
use crate::cone_radius::ConeRadius;

/// At the axial coordinate `u`, every ray is within `radius` of `origin + direction * u`. A ray's `u` is its `t` plus
/// the axial offset of its beam.
#[derive(Clone, Copy)]
pub struct BoundingCone {
    pub origin: Vec3,
    pub direction: Vec3,
    pub radius: ConeRadius,
    /// A bound on the component of `radius` that is parallel to the axis.
    pub axial_radius: ConeRadius,
}

/// Returns, for each of `beams`, the offset of its origin along the cone axis from the rearmost origin. Offsets are
/// nonzero for shadow rays, whose origins differ.
#[inline(always)]
pub fn compute_axial_offsets<F: Lanes>(bounds: &BeamBounds, beams: BeamMask) -> SoaF32<BEAM_COUNT> {
    let axis = bounds.get_first_axis(beams);
    let mut offsets = SoaF32::default();
    let mut min_offset = F::zero();
    for beam in vectors::<F>(0..BEAM_COUNT) {
        let offset = (bounds.origins.center.get::<F>(beam) - Triple::splat(axis.origin))
            .dot(Triple::splat(axis.direction));
        offsets.set(beam, offset.only(to_lane_mask::<F>(beams, beam)));
        min_offset = min_offset.min(offsets.get(beam));
    }
    let min_offset = min_offset.reduce_min();
    for beam in vectors::<F>(0..BEAM_COUNT) {
        offsets.set(beam, offsets.get::<F>(beam) - min_offset);
    }
    offsets
}

impl BoundingCone {
    /// Bounds `beams`, which must not be empty.
    #[inline(always)]
    pub fn from_beams<F: Lanes>(
        bounds: &BeamBounds,
        beams: BeamMask,
        axial_offsets: &SoaF32<BEAM_COUNT>,
    ) -> Self {
        let BeamBounds { origins, directions } = bounds;
        let [mut origin_aabb, mut direction_aabb] = [MaskedAabb::<F>::empty(); 2];
        for beam in vectors::<F>(0..BEAM_COUNT) {
            let mask = to_lane_mask::<F>(beams, beam);
            let direction = directions.center.get::<F>(beam);
            let origin = origins.center.get::<F>(beam).along(direction, -axial_offsets.get::<F>(beam));
            let (origin_extent, direction_extent) =
                (origins.half_extent.get(beam), directions.half_extent.get(beam));
            origin_aabb.include(mask, origin - origin_extent, origin + origin_extent);
            direction_aabb.include(mask, direction - direction_extent, direction + direction_extent);
        }
        let [origin, direction] =
            [origin_aabb.reduce(), direction_aabb.reduce()].map(|[min, max]| (min + max) / 2.0);
        let axis = Triple::splat(direction.normalize_or(Vec3::X));
        let [mut base, mut slope, mut axial_base, mut axial_slope] = [F::zero(); 4];
        for beam in vectors::<F>(0..BEAM_COUNT) {
            let mask = to_lane_mask::<F>(beams, beam);
            let beam_direction = directions.center.get::<F>(beam);
            let beam_origin =
                origins.center.get::<F>(beam).along(beam_direction, -axial_offsets.get::<F>(beam));
            let (origin_extent, direction_extent) =
                (origins.half_extent.get::<F>(beam), directions.half_extent.get::<F>(beam));
            let origin_delta = beam_origin - Triple::splat(origin);
            let direction_delta = beam_direction - Triple::splat(direction);
            base = base.max((origin_delta.abs() + origin_extent).length().only(mask));
            slope = slope.max((direction_delta.abs() + direction_extent).length().only(mask));
            axial_base =
                axial_base.max((origin_delta.dot(axis).abs() + origin_extent.dot(axis.abs())).only(mask));
            axial_slope = axial_slope
                .max((direction_delta.dot(axis).abs() + direction_extent.dot(axis.abs())).only(mask));
        }
        Self {
            origin,
            direction,
            radius: ConeRadius { base: base.reduce_max(), slope: slope.reduce_max() },
            axial_radius: ConeRadius { base: axial_base.reduce_max(), slope: axial_slope.reduce_max() },
        }
    }
}
