//! Soft shadows, glow and ambient occlusion from SDF evaluations, with one ray per pixel.

use std::cell::RefCell;

use renderbench_render::rays::{RAYS, RayPacket, vectors};
use renderbench_shading::LightData;
use renderbench_simd::{Lanes, SoaF32};

use crate::ambient_occlusion::AoSamples;
use crate::cone_radius::ConeRadius;
use crate::cone_trace::{
    ConeSample, MIN_CLEARANCE, advance_cone, compute_light_visibility, compute_penumbra_slope, sample_glow,
    sample_penumbra,
};
use crate::march::candidate::InstanceCandidate;
use crate::march::segment::{MarchSegment, SubdivisionCriteria};
use crate::march::segmenter::{Segmenter, find_nearby_children};
use crate::march::state::MarchState;
use crate::scene::{SdfScene, TraversalQuery, TraversalScratch};
use crate::shapes::shape::{DistanceQuery, ShapeKind};

/// The per-thread scratch memory of traversal, segmentation, marching and effects.
#[derive(Default)]
pub struct EngineScratch {
    pub traversal: TraversalScratch,
    pub march: MarchState,
    pub segmenter: Segmenter,
    ao_samples: RefCell<AoSamples>,
    ao_children: Vec<u32>,
}

/// The shape of the cone around each ray.
trait ConeProfile {
    fn sample_cone<F: Lanes>(
        &self,
        segment: &MarchSegment,
        offset: usize,
        t: F,
        pixel_width: F,
        distance: F,
    ) -> ConeSample<F>;
}

/// The cones from points to a light.
struct PenumbraProfile {
    slopes: SoaF32,
}

impl ConeProfile for PenumbraProfile {
    #[inline(always)]
    fn sample_cone<F: Lanes>(
        &self,
        segment: &MarchSegment,
        offset: usize,
        t: F,
        pixel_width: F,
        distance: F,
    ) -> ConeSample<F> {
        let interior_depth = F::splat(segment.instance.shape.interior_depth * segment.instance.min_scale);
        sample_penumbra(t, distance, self.slopes.get(offset), interior_depth, pixel_width)
    }
}

/// A cylinder around each ray.
struct GlowProfile {
    radius: f32,
}

impl ConeProfile for GlowProfile {
    #[inline(always)]
    fn sample_cone<F: Lanes>(&self, _: &MarchSegment, _: usize, _: F, _: F, distance: F) -> ConeSample<F> {
        sample_glow(distance, F::splat(self.radius))
    }
}

/// Stores the visible fraction of `light` along each shadow ray.
pub fn compute_soft_shadow<F: Lanes>(
    scene: &SdfScene,
    light: &LightData,
    rays: &RayPacket,
    visibility: &mut SoaF32,
    scratch: &mut EngineScratch,
) {
    F::vectorized(
        #[inline(always)]
        || {
            let mut profile = PenumbraProfile { slopes: SoaF32::default() };
            let mut max_slope = F::zero();
            for offset in vectors::<F>(0..RAYS) {
                let t_max = rays.t_max.get::<F>(offset);
                let slope = compute_penumbra_slope(F::splat(light.radius), light.is_directional, t_max)
                    .only(t_max.is_positive());
                profile.slopes.set(offset, slope);
                max_slope = max_slope.max(slope);
            }
            let margin = ConeRadius { base: 0.0, slope: max_slope.reduce_max() };
            trace_cones::<F>(scene, rays, &profile, margin, visibility, scratch);
            for offset in vectors::<F>(0..RAYS) {
                visibility.set(offset, compute_light_visibility(visibility.get::<F>(offset)));
            }
        },
    );
}

/// Stores the minimum distance from each ray to any surface, limited to `radius`.
pub fn compute_min_distance<F: Lanes>(
    scene: &SdfScene,
    rays: &RayPacket,
    radius: f32,
    min_distances: &mut SoaF32,
    scratch: &mut EngineScratch,
) {
    trace_cones::<F>(
        scene,
        rays,
        &GlowProfile { radius },
        ConeRadius::constant(radius),
        min_distances,
        scratch,
    );
    min_distances.0.iter_mut().for_each(|clearance| *clearance = clearance.max(0.0) * radius);
}

/// Stores the unoccluded fraction of the hemisphere around each ray, whose `t_max` is the AO radius.
pub fn sample_ambient_occlusion<F: Lanes>(
    scene: &SdfScene,
    rays: &RayPacket,
    visibility: &mut SoaF32,
    scratch: &mut EngineScratch,
) {
    let EngineScratch { traversal, march, ao_samples, ao_children, .. } = scratch;
    let radius = rays.t_max.0.iter().fold(0.0, |radius: f32, &t_max| radius.max(t_max));
    // A sample depends only on surfaces within its height. With a slope of exactly 1, the cone would be parallel to the
    // face at its origin and intersect that face's AABB.
    let margin = ConeRadius { base: 0.0, slope: 0.999 };
    ao_samples.get_mut().reset(radius);
    let query = TraversalQuery { rays, margin, ao_samples: Some(ao_samples) };
    scene.visit_candidates::<F>(query, traversal, march, &mut |march, candidate| {
        F::vectorized(
            #[inline(always)]
            || {
                let beams = march.enter_instance::<F>(candidate, margin, scene.options);
                if beams != 0 {
                    let children = find_nearby_children::<F>(
                        candidate,
                        march,
                        ConeRadius::constant(radius),
                        scene.options.use_pruning,
                        ao_children,
                    );
                    let segment = MarchSegment::unbounded(candidate.instance, children, beams);
                    ao_samples.borrow_mut().sample_segment::<F>(march, &segment);
                }
                false
            },
        )
    });
    F::vectorized(
        #[inline(always)]
        || ao_samples.get_mut().resolve_visibility::<F>(visibility),
    );
}

/// Stores the minimum clearance of each ray's cone, which must lie within `margin`.
fn trace_cones<F: Lanes>(
    scene: &SdfScene,
    rays: &RayPacket,
    profile: &impl ConeProfile,
    margin: ConeRadius,
    min_clearances: &mut SoaF32,
    scratch: &mut EngineScratch,
) {
    let EngineScratch { traversal, march, segmenter, .. } = scratch;
    min_clearances.fill(1.0);
    let query = TraversalQuery { rays, margin, ao_samples: None };
    scene.visit_candidates::<F>(query, traversal, march, &mut |march, candidate| {
        F::vectorized(
            #[inline(always)]
            || {
                let beams = march.enter_instance::<F>(candidate, margin, scene.options);
                let criteria = SubdivisionCriteria {
                    margin,
                    max_aspect_ratio: (!candidate.instance.is_convex()).then_some(4.0),
                    pruning_tolerance_pixels: None,
                    options: scene.options,
                };
                if beams != 0 {
                    segmenter.visit_segments::<F>(
                        &InstanceCandidate { beams, ..*candidate },
                        march,
                        criteria,
                        &mut |march, segment| {
                            trace_cone_segment::<F>(profile, march, segment, min_clearances)
                        },
                    );
                }
                march.take_hit_beams() != 0
            },
        )
    });
}

/// Updates `min_clearances` over `segment`, and terminates the rays whose cone is fully occluded.
fn trace_cone_segment<F: Lanes>(
    profile: &impl ConeProfile,
    march: &mut MarchState,
    segment: &MarchSegment,
    min_clearances: &mut SoaF32,
) {
    F::vectorized(
        #[inline(always)]
        || {
            march.start_segment::<F>(segment);
            march.sample_while_active::<F, _>(
                segment,
                DistanceQuery::Estimate,
                min_clearances,
                #[inline(always)]
                |march, _, offset| march.t_safe(offset),
                #[inline(always)]
                |march, min_clearances, offset, active, distance| {
                    let t = march.t_safe::<F>(offset);
                    let pixel_width = march.get_pixel_width(offset, t);
                    let ConeSample { mut clearance, step } =
                        profile.sample_cone(segment, offset, t, pixel_width, distance);
                    if let ShapeKind::Triangle(triangle) = &segment.instance.shape.kind {
                        // A step can pass over the zero of an unsigned distance.
                        let rays = march.local_rays();
                        let is_crossed = triangle.is_crossed::<F>(
                            rays.origin.get(offset),
                            rays.direction.get(offset),
                            march.t_max(offset),
                        );
                        clearance = clearance.only(!is_crossed);
                    }
                    min_clearances.set_where(offset, active, clearance.min(min_clearances.get(offset)));
                    march.advance_rays(offset, active, advance_cone(t, step, pixel_width));
                    let is_occluded = active & clearance.le(F::splat(MIN_CLEARANCE));
                    march.report_hits(offset, is_occluded, t);
                    march.shorten_rays(offset, is_occluded, F::zero());
                },
            );
        },
    );
}
