//! The sphere-tracing loop on the CPU.

use renderbench_render::RenderSettings;
use renderbench_render::debug::TraversalEvent;
use renderbench_sdf::{ConeRadius, DistanceQuery, MarchSegment, MarchState, SdfInstance, Stepper, VoxelSdf};
use renderbench_simd::{Lanes, Mask, Real, Simd, SoaF32, dispatch};

use crate::parameters::{RELAXATION, SECANTS, STEPS, THRESHOLD};
use crate::step_rules::{
    SdfSample, advance_in_voxels, compute_overstep, compute_position_error, compute_sample_t,
    compute_secant_step, compute_step, compute_tolerance, compute_voxel_hit, is_hit, is_sample_valid,
    scale_threshold,
};

pub struct SphereTracer {
    pub threshold: f32,
    pub max_steps: u32,
    pub relaxation: f32,
    pub use_secants: bool,
}

/// The last valid sample of each ray, and how far beyond `t_safe` its next sample lies.
#[derive(Default)]
pub struct SampleHistory {
    t: SoaF32,
    distance: SoaF32,
    overstep: SoaF32,
}

impl SampleHistory {
    #[inline(always)]
    fn reset<F: Lanes>(&mut self, offsets: &[usize]) {
        for &offset in offsets {
            self.t.set(offset, F::zero());
            self.distance.set(offset, F::zero());
            self.overstep.set(offset, F::zero());
        }
    }

    #[inline(always)]
    fn get_sample_t<F: Lanes>(&self, march: &MarchState, offset: usize) -> F {
        compute_sample_t(march.t_safe(offset), self.overstep.get(offset), march.t_end(offset))
    }
}

impl SphereTracer {
    pub fn new(settings: &RenderSettings) -> Self {
        Self {
            threshold: settings.get_parameter(&THRESHOLD) as f32,
            max_steps: settings.get_parameter(&STEPS) as u32,
            relaxation: settings.get_parameter(&RELAXATION) as f32,
            use_secants: settings.get_parameter(&SECANTS) > 0.0,
        }
    }

    #[inline(always)]
    fn trace_spheres<F: Lanes>(
        &self,
        march: &mut MarchState,
        segment: &MarchSegment,
        history: &mut SampleHistory,
    ) {
        let threshold = F::splat(scale_threshold(self.threshold, segment.instance.is_convex()));
        let rounding_error = F::splat(segment.instance.rounding_error());
        let use_secants = self.use_secants && segment.is_convex();
        let is_pruned = segment.is_pruned();
        march.start_segment::<F>(segment);
        history.reset::<F>(march.active_offsets());
        march.sample_while_active::<F, _>(
            segment,
            DistanceQuery::Bound,
            history,
            #[inline(always)]
            |march, history, offset| history.get_sample_t(march, offset),
            #[inline(always)]
            |march, history, offset, active, distance| {
                let t = history.get_sample_t::<F>(march, offset);
                let t_end = march.t_end(offset);
                let sample = SdfSample { t, distance };
                let previous = SdfSample { t: history.t.get(offset), distance: history.distance.get(offset) };
                let tolerance = compute_tolerance(t, march.get_pixel_width(offset, t), threshold);
                march.record_event::<F>(offset, active, || TraversalEvent::SdfEvaluation {
                    t: t.first_lane(),
                    radius: distance.first_lane(),
                });

                let valid = active & is_sample_valid(sample, march.t_safe(offset));
                let exceeds_max_steps = active & F::Mask::splat(march.iteration_count() >= self.max_steps);
                march.report_hits(
                    offset,
                    valid & is_hit(sample, previous, tolerance, march.t_max(offset)) | exceeds_max_steps,
                    t,
                );

                let mut step = compute_step(distance, tolerance);
                let mut overstep = F::zero();
                if use_secants {
                    step = compute_secant_step(
                        sample,
                        previous,
                        step,
                        rounding_error,
                        !march.is_inside::<F>(offset),
                    );
                } else {
                    overstep =
                        compute_overstep(sample, previous, step, F::splat(self.relaxation)).only(valid);
                }
                march.advance_rays(offset, valid, if is_pruned { (t + step).min(t_end) } else { t + step });
                history.t.set_where(offset, valid, t);
                history.distance.set_where(offset, valid, distance);
                history.overstep.set_where(offset, active, overstep);
            },
        );
    }
}

/// Steps by the stored bounds, and intersects the faces around the nearest corner exactly.
#[inline(always)]
fn march_voxels<F: Lanes>(voxels: &VoxelSdf, march: &mut MarchState, segment: &MarchSegment) {
    march.start_segment::<F>(segment);
    march.classify_origins::<F>(segment);
    march.iterate_while_active::<F, _>(
        &mut (),
        #[inline(always)]
        |_, _, _| {},
        #[inline(always)]
        |march, _, offset, active| {
            let t = march.t_safe::<F>(offset);
            let rays = march.local_rays();
            let (step, is_face) = voxels.compute_safe_step(
                rays.get_position(offset, t),
                rays.inverse_direction.get(offset),
                march.is_inside::<F>(offset),
            );
            march.record_event::<F>(offset, active, || TraversalEvent::GridStep {
                t: t.first_lane(),
                length: step.first_lane(),
            });
            march.advance_rays(offset, active, advance_in_voxels(t, step));
            march.report_hits(
                offset,
                active & is_face & (t + step).lt(march.t_exit(offset)),
                compute_voxel_hit(t + step),
            );
        },
    );
}

impl Stepper for SphereTracer {
    type State = SampleHistory;

    fn get_max_segment_aspect_ratio(&self, instance: &SdfInstance) -> Option<f32> {
        (!instance.is_convex()).then_some(if instance.is_prunable() { 3.0 } else { 5.0 })
    }

    fn get_margin(&self, _: &SdfInstance, march: &MarchState) -> ConeRadius {
        march.max_pixel_width().scaled(self.threshold)
    }

    fn get_pruning_tolerance_pixels(&self) -> f32 {
        self.threshold / 5.0
    }

    fn march_segment(
        &self,
        simd: Simd,
        march: &mut MarchState,
        segment: &MarchSegment,
        history: &mut SampleHistory,
    ) {
        match segment.instance.as_voxels() {
            Some(voxels) => dispatch!(simd, F => march_voxels::<F>(voxels, march, segment)),
            None => dispatch!(simd, F => self.trace_spheres::<F>(march, segment, history)),
        }
    }

    fn refine_hits(
        &self,
        simd: Simd,
        march: &mut MarchState,
        segment: &MarchSegment,
        offsets: &[usize],
        _: &mut SampleHistory,
    ) {
        let threshold = scale_threshold(self.threshold, segment.instance.is_convex());
        let rounding_error = segment.instance.rounding_error();
        let is_voxels = segment.instance.as_voxels().is_some();
        dispatch!(simd, F => for &offset in offsets {
            let t = march.t_hit::<F>(offset);
            let tolerance = compute_tolerance(t, march.get_pixel_width(offset, t), F::splat(threshold));
            march.set_position_error(offset, compute_position_error(tolerance, F::splat(rounding_error), is_voxels));
        });
    }
}
