//! The [`Stepper`] trait, which each marching technique implements.

use std::any::Any;

use renderbench_simd::Simd;

use crate::cone_radius::ConeRadius;
use crate::instance::SdfInstance;
use crate::march::segment::MarchSegment;
use crate::march::state::MarchState;

/// A rule for stepping along rays.
pub trait Stepper: Send + Sync + 'static {
    /// Per-thread scratch memory, such as the previous sample of each ray.
    type State: Default + Send + 'static;

    /// Returns the ratio of length to cone radius above which a segment in `instance` is subdivided, or `None` if
    /// marching costs less than culling.
    fn get_max_segment_aspect_ratio(&self, instance: &SdfInstance) -> Option<f32>;

    /// Returns the distance from a ray's segment within which the stepper may evaluate the SDF or accept a hit.
    fn get_margin(&self, instance: &SdfInstance, march: &MarchState) -> ConeRadius;

    /// Returns the surface displacement that pruning a smooth union may cause, in pixel widths.
    fn get_pruning_tolerance_pixels(&self) -> f32;

    /// Marches the rays through `segment`, and calls [`MarchState::report_hits`] for those that hit.
    fn march_segment(
        &self,
        simd: Simd,
        march: &mut MarchState,
        segment: &MarchSegment,
        state: &mut Self::State,
    );

    /// Moves the hits of the vectors at `offsets` to their final position, on the side of the ray's origin, and sets
    /// their position error. The children of `segment` are valid for all of them.
    fn refine_hits(
        &self,
        simd: Simd,
        march: &mut MarchState,
        segment: &MarchSegment,
        offsets: &[usize],
        state: &mut Self::State,
    );
}

/// A type-erased [`Stepper::State`], created on first use.
#[derive(Default)]
pub struct ErasedState(Option<Box<dyn Any + Send>>);

impl ErasedState {
    #[inline]
    fn get_or_create<T: Default + Send + 'static>(&mut self) -> &mut T {
        self.0
            .get_or_insert_with(|| Box::<T>::default())
            .downcast_mut()
            .expect("a scratch belongs to one stepper")
    }
}

/// A stepper with [`ErasedState`], so that the engine is compiled once for all steppers.
pub type DynStepper = dyn Stepper<State = ErasedState>;

/// Erases the state type of a stepper.
pub struct StepperAdapter<S>(pub S);

impl<S: Stepper> Stepper for StepperAdapter<S> {
    type State = ErasedState;

    fn get_max_segment_aspect_ratio(&self, instance: &SdfInstance) -> Option<f32> {
        self.0.get_max_segment_aspect_ratio(instance)
    }

    fn get_margin(&self, instance: &SdfInstance, march: &MarchState) -> ConeRadius {
        self.0.get_margin(instance, march)
    }

    fn get_pruning_tolerance_pixels(&self) -> f32 {
        self.0.get_pruning_tolerance_pixels()
    }

    fn march_segment(
        &self,
        simd: Simd,
        march: &mut MarchState,
        segment: &MarchSegment,
        state: &mut ErasedState,
    ) {
        self.0.march_segment(simd, march, segment, state.get_or_create());
    }

    fn refine_hits(
        &self,
        simd: Simd,
        march: &mut MarchState,
        segment: &MarchSegment,
        offsets: &[usize],
        state: &mut ErasedState,
    ) {
        self.0.refine_hits(simd, march, segment, offsets, state.get_or_create());
    }
}
