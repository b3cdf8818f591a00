//! The fixed-step and bisection loops on the CPU.

use renderbench_model::World;
use renderbench_render::RenderSettings;
use renderbench_render::debug::TraversalEvent;
use renderbench_sdf::{
    ConeRadius, MarchSegment, MarchState, SdfInstance, Stepper, VoxelSdf, compute_scene_diagonal,
};
use renderbench_simd::{Lanes, Mask, Simd, SoaF32, dispatch};

use crate::inside_test::{BatchDistances, InsideTest, SignTest};
use crate::parameters::{BISECTIONS, STEP};
use crate::step_rules::{
    SampleGrid, compute_bisection_tolerance, compute_midpoint, compute_position_error, compute_voxel_step,
};

pub struct FixedStepper {
    /// The parameter `step`, unless it is 0.
    pub explicit_step: Option<f32>,
    /// The default step in unbounded solids, which have no feature size.
    pub unbounded_step: f32,
    pub max_bisections: u32,
}

#[derive(Default)]
pub struct StepScratch {
    distances: BatchDistances,
    /// The length of the interval after each hit that contains the surface.
    bracket_widths: SoaF32,
}

/// Marches the rays through `segment`, and reports a hit at the last sample before the surface.
#[inline(always)]
fn march_fixed_steps<F: Lanes, T: InsideTest>(
    test: &T,
    march: &mut MarchState,
    segment: &MarchSegment,
    step: f32,
    distances: &mut BatchDistances,
) {
    let grid = SampleGrid::new(F::splat(step));
    march.start_segment::<F>(segment);
    march.classify_origins::<F>(segment);
    march.iterate_while_active::<F, _>(
        distances,
        #[inline(always)]
        |march, distances, offsets| {
            test.evaluate_batch::<F>(
                march,
                distances,
                offsets,
                T::BATCH_SIZE,
                #[inline(always)]
                |march, offset, index| {
                    grid.get_sample_after(march.t_safe(offset), index, march.t_max(offset))
                },
            );
        },
        #[inline(always)]
        |march, distances, offset, mut active| {
            let (t_start, t_end, t_max) =
                (march.t_safe::<F>(offset), march.t_end(offset), march.t_max(offset));
            let t_center = grid.get_sample_after(t_start, 0, t_max) + 0.5 * step * (T::BATCH_SIZE - 1) as f32;
            let has_crossed = test.create_predicate(march, offset, t_center);
            let mut t_safe = t_start;
            let mut hit = F::Mask::splat(false);
            for index in 0..T::BATCH_SIZE {
                let t = grid.get_sample_after(t_start, index, t_max);
                let crossed = has_crossed(distances, index, t);
                if index > 0 {
                    march.count_step::<F>(offset, active);
                }
                march.record_event::<F>(offset, active, || TraversalEvent::InsideTest { t: t.first_lane() });
                hit = hit | active & crossed;
                t_safe = F::select(active & !crossed, t, t_safe);
                active = active & !crossed & t.lt(t_end);
            }
            march.set_t_safe(offset, t_safe);
            march.report_hits(offset, hit, t_safe);
        },
    );
}

impl FixedStepper {
    pub fn new(world: &World, settings: &RenderSettings) -> Self {
        Self {
            explicit_step: Some(settings.get_parameter(&STEP) as f32).filter(|&step| step > 0.0),
            unbounded_step: compute_scene_diagonal(world) as f32 / 256.0,
            max_bisections: settings.get_parameter(&BISECTIONS) as u32,
        }
    }

    fn get_step(&self, instance: &SdfInstance, march: &MarchState) -> f32 {
        self.explicit_step.unwrap_or_else(|| match instance.feature_size() {
            Some(size) if instance.as_voxels().is_some() => {
                compute_voxel_step(march.max_pixel_width().base, size)
            }
            size => size.unwrap_or(self.unbounded_step),
        })
    }

    /// Bisects the interval from each hit to its next sample, keeping the hit on the near side of the surface.
    #[inline(always)]
    fn bisect_hits<F: Lanes>(
        &self,
        test: &impl InsideTest,
        march: &mut MarchState,
        instance: &SdfInstance,
        offsets: &[usize],
        StepScratch { distances, bracket_widths }: &mut StepScratch,
    ) {
        let step = self.get_step(instance, march);
        let grid = SampleGrid::new(F::splat(step));
        let is_voxels = instance.as_voxels().is_some();
        let mut min_pixel_width = F::infinity();
        for &offset in offsets {
            let t = march.t_hit::<F>(offset);
            bracket_widths.set(offset, grid.get_sample_after(t, 0, march.t_max(offset)) - t);
            min_pixel_width = min_pixel_width.min(F::select(
                march.has_hit::<F>(offset),
                march.get_pixel_width(offset, t),
                F::infinity(),
            ));
        }
        let feature_size = instance.feature_size().unwrap_or(f32::MAX);
        let tolerance = compute_bisection_tolerance(min_pixel_width.reduce_min(), feature_size, is_voxels);
        for _ in (0..self.max_bisections).take_while(|&iteration| step > tolerance * (1 << iteration) as f32)
        {
            test.evaluate_batch::<F>(
                march,
                distances,
                offsets,
                1,
                #[inline(always)]
                |march, offset, _| compute_midpoint(march.t_hit(offset), bracket_widths.get(offset)),
            );
            for &offset in offsets {
                let t = compute_midpoint::<F>(march.t_hit(offset), bracket_widths.get(offset));
                let crossed = test.create_predicate(march, offset, t)(distances, 0, t);
                let has_hit = march.has_hit::<F>(offset);
                march.record_event::<F>(offset, has_hit, || TraversalEvent::Bisection { t: t.first_lane() });
                march.move_hits(offset, has_hit & !crossed, t);
                bracket_widths.set(offset, bracket_widths.get::<F>(offset) * 0.5);
            }
        }
        let rounding_error = F::splat(instance.rounding_error());
        for &offset in offsets {
            march.set_position_error(
                offset,
                compute_position_error(bracket_widths.get(offset), rounding_error, is_voxels),
            );
        }
    }
}

impl Stepper for FixedStepper {
    type State = StepScratch;

    fn get_max_segment_aspect_ratio(&self, instance: &SdfInstance) -> Option<f32> {
        (!instance.is_triangle()).then_some(3.0)
    }

    fn get_margin(&self, instance: &SdfInstance, march: &MarchState) -> ConeRadius {
        // The last sample of a segment lies beyond its end, where the pruned children must still be valid.
        ConeRadius::constant(if instance.is_prunable() { self.get_step(instance, march) } else { 0.0 })
    }

    fn get_pruning_tolerance_pixels(&self) -> f32 {
        0.0
    }

    fn march_segment(
        &self,
        simd: Simd,
        march: &mut MarchState,
        segment: &MarchSegment,
        scratch: &mut StepScratch,
    ) {
        let step = self.get_step(segment.instance, march);
        let distances = &mut scratch.distances;
        let batch_fits_cell = step * segment.instance.inverse_scale() * VoxelSdf::BATCH_SIZE as f32 <= 1.0;
        match segment.instance.as_voxels().filter(|_| batch_fits_cell) {
            Some(voxels) => {
                dispatch!(simd, F => march_fixed_steps::<F, _>(voxels, march, segment, step, distances))
            }
            None => {
                dispatch!(simd, F => march_fixed_steps::<F, _>(&SignTest(segment), march, segment, step, distances))
            }
        }
    }

    fn refine_hits(
        &self,
        simd: Simd,
        march: &mut MarchState,
        segment: &MarchSegment,
        offsets: &[usize],
        scratch: &mut StepScratch,
    ) {
        let instance = segment.instance;
        match instance.as_voxels() {
            Some(voxels) => {
                dispatch!(simd, F => self.bisect_hits::<F>(voxels, march, instance, offsets, scratch))
            }
            None => {
                dispatch!(simd, F => self.bisect_hits::<F>(&SignTest(segment), march, instance, offsets, scratch))
            }
        }
    }
}
