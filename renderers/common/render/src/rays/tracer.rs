//! The ray queries that a technique implements.

use glam::Vec3;
use renderbench_model::Effect;
use renderbench_shading::LightData;
use renderbench_simd::{Lanes, SoaF32};

use super::hit::HitRecorder;
use super::packet::{RayMask, RayPacket};
use super::sampled::{trace_ao_samples, trace_light_samples};
use crate::counters::Counters;
use crate::debug::{StepCounts, TraversalEvent};

/// The effects that the two required queries of a [`Tracer`] suffice for.
pub const TRACER_EFFECTS: &[Effect] =
    &[Effect::Shadows, Effect::SoftShadows, Effect::Occlusion, Effect::Reflections];

/// An intersector for ray packets. It returns geometry and material indices, and never evaluates a material.
///
/// Methods are called with the instruction set of `F` enabled. They keep it only if they are `#[inline(always)]` or,
/// which compiles faster, wrap their body in [`Lanes::vectorized`].
pub trait Tracer: Send + Sync + Sized + 'static {
    /// Per-thread buffers and counters.
    type Scratch: Default + Send;

    /// Records in `hits` the closest intersection before `t_max` of each active ray.
    fn intersect_closest<F: Lanes>(
        &self,
        rays: &RayPacket,
        hits: &mut HitRecorder,
        scratch: &mut Self::Scratch,
    );

    /// Stores in `occluded` whether each active ray has any intersection before `t_max`. The flags of inactive rays
    /// are unspecified.
    fn test_occlusion<F: Lanes>(&self, rays: &RayPacket, occluded: &mut RayMask, scratch: &mut Self::Scratch);

    /// Moves the technique's own work counters from `scratch` to `counters`.
    fn take_counts(scratch: &mut Self::Scratch, counters: &mut Counters);

    /// Computes the visible fraction of an area light from each active ray's origin. `rays` point at the light's
    /// centre and may be modified. The default traces a shadow ray to each of `light_samples`.
    #[inline(always)]
    fn compute_soft_shadow<F: Lanes>(
        &self,
        _light: &LightData,
        light_samples: &[LightData],
        rays: &mut RayPacket,
        visibility: &mut SoaF32,
        scratch: &mut Self::Scratch,
    ) {
        trace_light_samples::<F>(light_samples, rays, visibility, &mut |rays, occluded| {
            F::vectorized(
                #[inline(always)]
                || self.test_occlusion::<F>(rays, occluded, scratch),
            );
        });
    }

    /// Computes the cosine-weighted unoccluded fraction of the hemisphere at each active ray's origin. `rays` point
    /// along the normal, have the AO radius as `t_max`, and may be modified. The default traces `directions`.
    #[inline(always)]
    fn compute_ambient_occlusion<F: Lanes>(
        &self,
        directions: &[Vec3],
        rays: &mut RayPacket,
        ao_visibility: &mut SoaF32,
        scratch: &mut Self::Scratch,
    ) {
        trace_ao_samples::<F>(directions, rays, ao_visibility, &mut |rays, occluded| {
            F::vectorized(
                #[inline(always)]
                || self.test_occlusion::<F>(rays, occluded, scratch),
            );
        });
    }

    /// Reduces `min_distance`, which starts at `radius`, to the minimum distance between each active ray and any
    /// surface. Only a technique that supports [`Effect::Glow`] implements it.
    fn compute_min_distance<F: Lanes>(
        &self,
        _rays: &RayPacket,
        _radius: f32,
        _min_distance: &mut SoaF32,
        _scratch: &mut Self::Scratch,
    ) {
        unreachable!("the technique declares the effect `glow` but does not implement `compute_min_distance`")
    }

    /// Returns each ray's step count since the last [`take_counts`](Self::take_counts), if work is attributable to
    /// single rays. Otherwise the cost map shows the sum of the counters per tile.
    fn step_counts<'a>(&self, _scratch: &'a Self::Scratch) -> Option<&'a StepCounts> {
        None
    }

    /// Returns the events of [`intersect_closest`](Self::intersect_closest) for the ray `ray_index`. Whatever it
    /// records in `hits` is discarded.
    fn record_traversal(
        &self,
        _rays: &RayPacket,
        _ray_index: usize,
        _hits: &mut HitRecorder,
    ) -> Option<Vec<TraversalEvent>> {
        None
    }

    /// See [`Introspect::sample_field`](crate::debug::Introspect::sample_field).
    fn sample_field(&self, _points: &[Vec3]) -> Option<Vec<f32>> {
        None
    }
}
