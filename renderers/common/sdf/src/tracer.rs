//! The [`Tracer`] that answers ray queries with a [`Stepper`].

use glam::Vec3;
use renderbench_model::World;
use renderbench_render::debug::{EventRecorder, StepCounts, TraversalEvent};
use renderbench_render::rays::{HitRecorder, RAYS, RayMask, RayPacket, TileRenderer, Tracer, vectors};
use renderbench_render::{Counters, Prepared, RenderSettings};
use renderbench_shading::LightData;
use renderbench_simd::{Lanes, Mask, Simd, SoaF32};

use crate::beams::{BeamMask, QUADRANTS, iter_offsets};
use crate::cone_radius::ConeRadius;
use crate::convert::instances::create_instances;
use crate::debug::sample_distances;
use crate::effects::{self, EngineScratch};
use crate::instance::SdfInstance;
use crate::march::candidate::InstanceCandidate;
use crate::march::segment::{MarchSegment, SubdivisionCriteria};
use crate::march::segmenter::Segmenter;
use crate::march::state::MarchState;
use crate::parameters::MarchOptions;
use crate::scene::{SdfScene, TraversalQuery};
use crate::stepper::{DynStepper, ErasedState, Stepper, StepperAdapter};
use crate::surface::HitAttributes;

/// Converts `world` to SDF instances, and returns a CPU renderer that marches them with `stepper`.
pub fn prepare_renderer(world: &World, settings: &RenderSettings, stepper: impl Stepper) -> Prepared {
    prepare_erased(world, settings, Box::new(StepperAdapter(stepper)))
}

/// Not generic, so that the engine is instantiated in this crate only.
fn prepare_erased(world: &World, settings: &RenderSettings, stepper: Box<DynStepper>) -> Prepared {
    let (instances, materials) = create_instances(world, settings)?;
    let tracer = SdfTracer { scene: SdfScene::new(instances, MarchOptions::new(world, settings)), stepper };
    Ok(Box::new(TileRenderer::with_materials(tracer, &materials, world, settings)))
}

struct SdfTracer {
    scene: SdfScene,
    stepper: Box<DynStepper>,
}

#[derive(Default)]
struct TracerScratch {
    engine: EngineScratch,
    instance: InstanceScratch,
}

/// The memory for marching one instance and resolving its hits.
#[derive(Default)]
struct InstanceScratch {
    stepper_state: ErasedState,
    /// For each quadrant of the tile, the children of the segments in which its rays hit.
    hit_children: [Vec<u32>; 4],
    hit_offsets: Vec<usize>,
    attributes: HitAttributes,
}

impl SdfTracer {
    /// Finds the closest hits if there is a `recorder`. Otherwise sets `t_max` to 0 for rays with any hit.
    fn trace_packet<F: Lanes>(
        &self,
        rays: &RayPacket,
        mut recorder: Option<&mut HitRecorder>,
        scratch: &mut TracerScratch,
    ) {
        let TracerScratch { engine: EngineScratch { traversal, march, segmenter, .. }, instance: scratch } =
            scratch;
        let query = TraversalQuery { rays, margin: ConeRadius::ZERO, ao_samples: None };
        self.scene.visit_candidates::<F>(query, traversal, march, &mut |march, candidate| {
            F::vectorized(
                #[inline(always)]
                || {
                    let beams = march.enter_instance::<F>(candidate, ConeRadius::ZERO, self.scene.options);
                    march.record_instance_entry::<F>(rays, candidate);
                    if beams == 0 {
                        return false;
                    }
                    let hit_beams = self.march_instance::<F>(
                        &InstanceCandidate { beams, ..*candidate },
                        march,
                        segmenter,
                        scratch,
                    );
                    if hit_beams == 0 {
                        return false;
                    }
                    if let Some(recorder) = &mut recorder {
                        self.record_hits::<F>(candidate.instance, hit_beams, march, scratch, rays, recorder);
                    }
                    for offset in iter_offsets::<F>(hit_beams) {
                        let t_max = if recorder.is_some() { march.t_hit(offset) } else { F::zero() };
                        march.shorten_rays(offset, march.has_hit::<F>(offset), t_max);
                    }
                    true
                },
            )
        });
    }

    /// Marches rays through an instance that they have entered, and returns the beams with hits.
    #[inline(always)]
    fn march_instance<F: Lanes>(
        &self,
        candidate: &InstanceCandidate,
        march: &mut MarchState,
        segmenter: &mut Segmenter,
        scratch: &mut InstanceScratch,
    ) -> BeamMask {
        let instance = candidate.instance;
        let criteria = SubdivisionCriteria {
            margin: self.stepper.get_margin(instance, march),
            max_aspect_ratio: self.stepper.get_max_segment_aspect_ratio(instance),
            pruning_tolerance_pixels: Some(self.stepper.get_pruning_tolerance_pixels()),
            options: self.scene.options,
        };
        let mut hit_beams = 0;
        scratch.hit_children.iter_mut().for_each(Vec::clear);
        segmenter.visit_segments::<F>(candidate, march, criteria, &mut |march, segment| {
            self.stepper.march_segment(Simd::of::<F>(), march, segment, &mut scratch.stepper_state);
            let beams = march.take_hit_beams();
            hit_beams |= beams;
            for (children, quadrant) in scratch.hit_children.iter_mut().zip(QUADRANTS) {
                if instance.is_prunable() && beams & quadrant != 0 {
                    children.extend(segment.children);
                }
            }
        });
        hit_beams
    }

    /// Refines the hits in `instance`, and records their surface interactions.
    #[inline(always)]
    fn record_hits<F: Lanes>(
        &self,
        instance: &SdfInstance,
        hit_beams: BeamMask,
        march: &mut MarchState,
        scratch: &mut InstanceScratch,
        rays: &RayPacket,
        recorder: &mut HitRecorder,
    ) {
        let InstanceScratch { stepper_state, hit_children, hit_offsets, attributes } = scratch;
        let groups: &[BeamMask] = if instance.is_prunable() { &QUADRANTS } else { &[BeamMask::MAX] };
        for (group, children) in groups.iter().zip(hit_children) {
            let beams = hit_beams & group;
            if beams == 0 {
                continue;
            }
            hit_offsets.clear();
            for offset in iter_offsets::<F>(beams) {
                if march.has_hit::<F>(offset).any() {
                    hit_offsets.push(offset);
                }
            }
            children.sort_unstable();
            children.dedup();
            let children = if instance.is_prunable() { children } else { instance.shape.children() };
            let segment = MarchSegment::unbounded(instance, children, beams);
            self.stepper.refine_hits(Simd::of::<F>(), march, &segment, hit_offsets, stepper_state);
            attributes.compute::<F>(march, &segment, hit_offsets);
            attributes.resolve_surfaces::<F>(march, &segment, hit_offsets, rays, recorder);
        }
    }
}

impl Tracer for SdfTracer {
    type Scratch = TracerScratch;

    fn intersect_closest<F: Lanes>(
        &self,
        rays: &RayPacket,
        recorder: &mut HitRecorder,
        scratch: &mut TracerScratch,
    ) {
        self.trace_packet::<F>(rays, Some(recorder), scratch);
    }

    #[inline(always)]
    fn test_occlusion<F: Lanes>(
        &self,
        rays: &RayPacket,
        occluded: &mut RayMask,
        scratch: &mut TracerScratch,
    ) {
        self.trace_packet::<F>(rays, None, scratch);
        for offset in vectors::<F>(0..RAYS) {
            occluded.set::<F>(offset, !scratch.engine.march.t_max::<F>(offset).is_positive());
        }
    }

    fn take_counts(scratch: &mut TracerScratch, counters: &mut Counters) {
        scratch.engine.march.take_counts(counters);
    }

    fn step_counts<'a>(&self, scratch: &'a TracerScratch) -> Option<&'a StepCounts> {
        Some(scratch.engine.march.step_counts())
    }

    fn record_traversal(
        &self,
        rays: &RayPacket,
        ray: usize,
        recorder: &mut HitRecorder,
    ) -> Option<Vec<TraversalEvent>> {
        let mut scratch = Box::<TracerScratch>::default();
        *scratch.engine.march.event_recorder() = EventRecorder::for_ray(ray);
        self.intersect_closest::<f32>(rays, recorder, &mut scratch);
        Some(std::mem::take(&mut scratch.engine.march.event_recorder().events))
    }

    fn sample_field(&self, points: &[Vec3]) -> Option<Vec<f32>> {
        Some(sample_distances(&self.scene.instances, points))
    }

    fn compute_soft_shadow<F: Lanes>(
        &self,
        light: &LightData,
        _: &[LightData],
        rays: &mut RayPacket,
        visibility: &mut SoaF32,
        scratch: &mut TracerScratch,
    ) {
        effects::compute_soft_shadow::<F>(&self.scene, light, rays, visibility, &mut scratch.engine);
    }

    fn compute_ambient_occlusion<F: Lanes>(
        &self,
        _: &[Vec3],
        rays: &mut RayPacket,
        visibility: &mut SoaF32,
        scratch: &mut TracerScratch,
    ) {
        effects::sample_ambient_occlusion::<F>(&self.scene, rays, visibility, &mut scratch.engine);
    }

    fn compute_min_distance<F: Lanes>(
        &self,
        rays: &RayPacket,
        radius: f32,
        min_distances: &mut SoaF32,
        scratch: &mut TracerScratch,
    ) {
        effects::compute_min_distance::<F>(&self.scene, rays, radius, min_distances, &mut scratch.engine);
    }
}
