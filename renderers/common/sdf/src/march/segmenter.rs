//! Divides a packet's interval in an instance into march segments.
//!
//! The packet's bounding cone is covered with 16 [`BoundingSpheres`]. Empty spheres are skipped, and the others keep
//! only the CSG children that can affect the SDF in them. Intervals that are long relative to the cone's radius are
//! subdivided recursively, and a cone that is wide relative to the child spacing is split into quadrants.

use glam::Vec3;
use renderbench_geometry::field::{PRUNING_SPHERE_COUNT, collect_relevant_children};
use renderbench_simd::Lanes;

use super::bounding_cone::{BoundingCone, compute_axial_offsets};
use super::bounding_spheres::BoundingSpheres;
use super::candidate::InstanceCandidate;
use super::cone_march::march_cones;
use super::segment::{MarchSegment, SubdivisionCriteria};
use super::state::MarchState;
use crate::beams::{BeamBounds, BeamFrusta, QUADRANTS};
use crate::cone_radius::ConeRadius;
use crate::shapes::shape::ShapeKind;

/// The recursion limit, which suffices to subdivide the distance to the horizon down to a pixel.
const MAX_DEPTH: usize = 6;
/// With at most this many children, further subdivision for pruning costs more than it saves.
const SMALL_CHILD_COUNT: usize = 5;
/// The length of a segment with more than [`SMALL_CHILD_COUNT`] children, in cone radii.
const PRUNED_SEGMENT_ASPECT_RATIO: f32 = 12.0;
/// The ratio of cone radius to child spacing above which a cone is split into quadrants.
const MAX_RELATIVE_CONE_RADIUS: f32 = 0.04;

type SegmentVisitor<'a> = dyn FnMut(&mut MarchState, &MarchSegment) + 'a;

/// The scratch memory of segmentation.
#[derive(Default)]
pub struct Segmenter {
    nearby_children: Vec<u32>,
    levels: [LevelScratch; MAX_DEPTH],
}

#[derive(Default)]
struct LevelScratch {
    /// For each child, the spheres in which it may affect the SDF.
    child_masks: Vec<u16>,
    children: Vec<u32>,
}

/// The operation to apply to a contiguous range of bounding spheres.
enum SegmentAction {
    Subdivide,
    SplitQuadrants,
    March,
}

/// The arguments that are constant during the recursion.
struct Subdivision<'a, 'b> {
    criteria: SubdivisionCriteria,
    max_aspect_ratio: f32,
    beam_bounds: &'a BeamBounds,
    march: &'a mut MarchState,
    visit: &'a mut SegmentVisitor<'b>,
}

impl Segmenter {
    /// Calls `visit` for every segment in which the surface may be within `criteria.margin` of a ray, in front-to-back
    /// order for each ray. [`MarchState::enter_instance`] must have been called for `candidate`.
    #[inline(always)]
    pub fn visit_segments<F: Lanes>(
        &mut self,
        candidate: &InstanceCandidate,
        march: &mut MarchState,
        criteria: SubdivisionCriteria,
        visit: &mut SegmentVisitor,
    ) {
        let &InstanceCandidate { instance, beams, .. } = candidate;
        let options = criteria.options;
        let is_enabled = options.use_skipping || options.use_pruning && instance.is_prunable();
        let (Some(max_aspect_ratio), Some(beam_bounds), true) =
            (criteria.max_aspect_ratio, candidate.beam_bounds, is_enabled)
        else {
            return visit(march, &MarchSegment::unbounded(instance, instance.shape.children(), beams));
        };
        let children = find_nearby_children::<F>(
            candidate,
            march,
            criteria.margin,
            options.use_pruning,
            &mut self.nearby_children,
        );
        if !children.is_empty() {
            *march.axial_offsets() = compute_axial_offsets::<F>(beam_bounds, beams);
            Subdivision { criteria, max_aspect_ratio, beam_bounds, march, visit }
                .fit_cone_and_subdivide::<F>(
                    MarchSegment::unbounded(instance, children, beams),
                    &mut self.levels,
                );
        }
    }
}

/// Returns the children that may affect the SDF within `margin` of the rays: all of them, unless the shape has a BVH.
#[inline(always)]
pub fn find_nearby_children<'a, F: Lanes>(
    candidate: &InstanceCandidate<'a>,
    march: &MarchState,
    margin: ConeRadius,
    use_pruning: bool,
    children: &'a mut Vec<u32>,
) -> &'a [u32] {
    let instance = candidate.instance;
    let (ShapeKind::Csg(_, Some(bvh)), Some(beam_bounds), true) =
        (&instance.shape.kind, candidate.beam_bounds, use_pruning)
    else {
        return instance.shape.children();
    };
    let mut frusta = BeamFrusta::default();
    frusta.fit::<F>(
        &beam_bounds.transformed::<F>(march.world_to_local()),
        margin.scaled(instance.inverse_scale()),
    );
    let mut traversal = bvh.start_traversal(Vec3::ONE, candidate.beams);
    children.clear();
    while let Some((child, _)) = traversal.find_next_leaf(
        #[inline(always)]
        |aabb, beams| frusta.intersect_aabb::<F>(aabb, march.beam_t_max()) & beams,
    ) {
        children.push(child as u32);
    }
    children.sort_unstable();
    children
}

impl Subdivision<'_, '_> {
    #[inline(always)]
    fn fit_cone_and_subdivide<F: Lanes>(&mut self, segment: MarchSegment, levels: &mut [LevelScratch]) {
        let (beams, [start, end]) = self.march.find_remaining_interval::<F>(segment.beams);
        let (start, end) = (start.max(segment.start), end.min(segment.end));
        if beams != 0 && start <= end {
            let cone = BoundingCone::from_beams::<F>(self.beam_bounds, beams, self.march.axial_offsets());
            self.subdivide::<F>(MarchSegment { beams, start, end, ..segment }, &cone, levels);
        }
    }

    fn subdivide<F: Lanes>(
        &mut self,
        mut segment: MarchSegment,
        cone: &BoundingCone,
        levels: &mut [LevelScratch],
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                let (LevelScratch { child_masks, children }, deeper_levels) =
                    levels.split_first_mut().expect("the recursion depth is at most MAX_DEPTH");
                let BoundingSpheres { start, spacing, mut occupied_mask, empty_prefix_end } =
                    BoundingSpheres::classify::<F>(&segment, cone, self.criteria, self.march, child_masks);
                while occupied_mask != 0 {
                    let first = occupied_mask.trailing_zeros();
                    let run_start = start + first as f32 * spacing;
                    let (count, action) = self.select_run(
                        &segment,
                        cone,
                        run_start,
                        spacing,
                        occupied_mask >> first,
                        !deeper_levels.is_empty(),
                    );
                    let run_mask = ((1u32 << count) - 1) << first;
                    let run = MarchSegment {
                        children: collect_relevant_children(
                            segment.children,
                            child_masks,
                            run_mask as u16,
                            children,
                        ),
                        start: empty_prefix_end.max(run_start),
                        end: start + (first + count) as f32 * spacing,
                        ..segment
                    };
                    match action {
                        SegmentAction::Subdivide => self.subdivide::<F>(run, cone, deeper_levels),
                        SegmentAction::SplitQuadrants if run.children.len() > SMALL_CHILD_COUNT => {
                            for quadrant in QUADRANTS {
                                self.fit_cone_and_subdivide::<F>(
                                    MarchSegment { beams: segment.beams & quadrant, ..run },
                                    deeper_levels,
                                );
                            }
                        }
                        SegmentAction::SplitQuadrants | SegmentAction::March => {
                            if self.criteria.options.use_skipping {
                                march_cones::<F>(self.beam_bounds, &run, self.criteria.margin, self.march);
                            }
                            (self.visit)(self.march, &run);
                        }
                    }
                    // Clears the spheres before `remaining_start`, which is infinite if every ray has terminated.
                    occupied_mask &= !run_mask;
                    if occupied_mask != 0 {
                        let (beams, [remaining_start, _]) =
                            self.march.find_remaining_interval::<F>(segment.beams);
                        segment.beams = beams;
                        occupied_mask &= u32::MAX
                            << (((remaining_start - start) / spacing) as u32)
                                .min(PRUNING_SPHERE_COUNT as u32);
                    }
                }
            },
        );
    }

    /// Returns the sphere count of the next run, and its action. Bit 0 of `occupied_mask` is the sphere at `start`.
    #[inline(always)]
    fn select_run(
        &self,
        segment: &MarchSegment,
        cone: &BoundingCone,
        start: f32,
        spacing: f32,
        occupied_mask: u32,
        can_recurse: bool,
    ) -> (u32, SegmentAction) {
        // The lower limit stops subdivision at the size of a pixel, however few rays remain.
        let radius = (cone.radius.evaluate(start) + self.criteria.margin.evaluate(start))
            .max(self.march.max_pixel_width().evaluate(start));
        let run_length = occupied_mask.trailing_ones();
        let is_wide = radius * segment.instance.inverse_scale()
            > MAX_RELATIVE_CONE_RADIUS * segment.instance.shape.child_spacing;
        if can_recurse && spacing > self.max_aspect_ratio * radius {
            (run_length.min(2), SegmentAction::Subdivide)
        } else if !self.criteria.options.use_pruning || segment.children.len() <= SMALL_CHILD_COUNT {
            (run_length, SegmentAction::March)
        } else if can_recurse && is_wide && QUADRANTS.iter().all(|quadrant| segment.beams & !quadrant != 0) {
            (occupied_mask.ilog2() + 1, SegmentAction::SplitQuadrants)
        } else {
            (
                run_length.min((PRUNED_SEGMENT_ASPECT_RATIO * radius / spacing) as u32).max(1),
                SegmentAction::March,
            )
        }
    }
}
