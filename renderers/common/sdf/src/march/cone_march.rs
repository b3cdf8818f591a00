//! The cone-marching pre-pass. With one cone per beam, 16 SDF evaluations advance all 256 rays.

use renderbench_render::rays::{BLOCK_RAYS, vectors};
use renderbench_simd::{Lanes, Mask, SoaF32};

use super::segment::MarchSegment;
use super::state::MarchState;
use crate::beams::{BEAM_COUNT, BeamBounds, iter_offsets, reduce_max_per_beam, to_lane_mask};
use crate::cone_radius::ConeRadius;

/// The pre-pass continues while at least this many cones advance by more than their radius.
const MIN_ADVANCING_BEAMS: u32 = 5;

/// Advances the rays as far through `segment` as their cones, expanded by `margin`, are empty.
#[inline(always)]
pub fn march_cones<F: Lanes>(
    bounds: &BeamBounds,
    segment: &MarchSegment,
    margin: ConeRadius,
    march: &mut MarchState,
) {
    if segment.beams.count_ones() < MIN_ADVANCING_BEAMS {
        return;
    }
    let [mut beam_t, beam_t_end] = compute_beam_intervals::<F>(segment, march);
    let mut advancing_count = MIN_ADVANCING_BEAMS;
    while advancing_count >= MIN_ADVANCING_BEAMS {
        for beam in vectors::<F>(0..BEAM_COUNT) {
            let cones = bounds.get_cones::<F>(beam);
            let center =
                cones.origin.along(cones.direction, beam_t.get(beam)).transformed(march.world_to_local());
            march.queries().points.set(beam, center);
        }
        march.evaluate_first_queries::<F, BEAM_COUNT>(segment);
        advancing_count = 0;
        for beam in vectors::<F>(0..BEAM_COUNT) {
            let cones = bounds.get_cones::<F>(beam);
            let (t, t_end) = (beam_t.get::<F>(beam), beam_t_end.get::<F>(beam));
            let radius = (cones.spread + 1e-6).mul_add(t, cones.radius) + margin.evaluate(t);
            let clearance =
                march.queries().distances.get::<F>(beam).abs() * segment.instance.min_scale - radius;
            let t_next = (t + clearance.max(F::zero()) / (cones.spread + (1.0 + margin.slope))).min(t_end);
            beam_t.set(beam, t_next);
            let min_step = radius.max(march.max_pixel_width().evaluate(t));
            advancing_count += ((t_next - t).gt(min_step) & t_next.lt(t_end)).count() as u32;
        }
    }
    for offset in iter_offsets::<F>(segment.beams) {
        march.set_t_safe(offset, march.t_safe::<F>(offset).max(beam_t.broadcast(offset / BLOCK_RAYS)));
    }
}

/// Returns each beam's minimum `t_safe` within `segment`, and its end. Both are 0 for beams outside the segment.
#[inline(always)]
fn compute_beam_intervals<F: Lanes>(
    segment: &MarchSegment,
    march: &mut MarchState,
) -> [SoaF32<BEAM_COUNT>; 2] {
    let [mut starts, mut ends] = [SoaF32::default(); 2];
    for beam in vectors::<F>(0..BEAM_COUNT) {
        let min_t_safe = -reduce_max_per_beam(
            beam,
            #[inline(always)]
            |offset| {
                let t_safe = march.t_safe::<F>(offset);
                F::select(t_safe.lt(march.t_exit(offset)), -t_safe, -F::infinity())
            },
        );
        let axial_offset = march.axial_offsets().get::<F>(beam);
        let mask = to_lane_mask::<F>(segment.beams, beam);
        let t_end = F::splat(segment.end) - axial_offset;
        starts.set(beam, min_t_safe.max(F::splat(segment.start) - axial_offset).min(t_end).only(mask));
        ends.set(beam, t_end.only(mask));
    }
    [starts, ends]
}
