//! The per-ray state of a packet while it marches through one instance.

use glam::{Affine3A, Vec3, Vec3A};
use renderbench_geometry::field::DistanceQueryBatch;
use renderbench_geometry::shapes::{RayInterval, intersect_box};
use renderbench_model::Aabb64;
use renderbench_render::Counters;
use renderbench_render::debug::{EventRecorder, StepCounts, TraversalEvent, map_unit_cube};
use renderbench_render::rays::{BLOCK_RAYS, RAYS, RayPacket, vectors};
use renderbench_simd::{Lanes, Mask, Simd, SoaF32, SoaVec3, Triple, compact_indices};

use super::candidate::InstanceCandidate;
use super::segment::MarchSegment;
use crate::beams::{
    BEAM_COUNT, BeamMask, intersect_half_spaces, iter_offsets, reduce_max_per_beam, to_beam_mask,
};
use crate::cone_radius::ConeRadius;
use crate::parameters::MarchOptions;
use crate::shapes::shape::{DistanceQuery, ShapeKind};

/// Rays in the local coordinates of an instance. The parameter `t` remains a world-space length.
#[derive(Default)]
pub struct LocalRays {
    /// The ray origins.
    pub origin: SoaVec3,
    /// The ray directions, not normalized.
    pub direction: SoaVec3,
    /// The componentwise reciprocals of `direction`.
    pub inverse_direction: SoaVec3,
}

impl LocalRays {
    /// Returns the points at `t` on the rays at `offset`.
    #[inline(always)]
    pub fn get_position<F: Lanes>(&self, offset: usize, t: F) -> Triple<F> {
        self.origin.get(offset).along(self.direction.get(offset), t)
    }
}

/// The march state of a 256-ray packet. An `offset` selects the SIMD vector that starts at that ray. Lengths are in
/// world units, and every closure argument must be `#[inline(always)]`.
#[derive(Default)]
pub struct MarchState {
    // Per packet.
    t_max: SoaF32,
    beam_t_max: SoaF32<BEAM_COUNT>,
    active_beams: BeamMask,
    cone_width: SoaF32,
    max_pixel_width: ConeRadius,

    // Per instance, and valid only for the beams that entered it.
    local_rays: LocalRays,
    to_local: Affine3A,
    axial_offsets: SoaF32<BEAM_COUNT>,
    t_safe: SoaF32,
    t_exit: SoaF32,
    /// Infinite until the ray hits.
    t_hit: SoaF32,
    position_error: SoaF32,
    /// 1 if the ray starts outside the surface, -1 if inside, and 0 until that is known.
    origin_sign: SoaF32,
    hit_beams: BeamMask,

    // Per segment.
    t_end: SoaF32,
    active_offsets: Vec<usize>,
    iteration_count: u32,
    queries: DistanceQueryBatch,

    step_counts: StepCounts,
    primitive_evaluation_count: u64,
    events: EventRecorder<TraversalEvent>,
}

/// The interface for steppers.
impl MarchState {
    /// Advances the rays to the start of `segment`, and lists the vectors that have active rays in it.
    #[inline(always)]
    pub fn start_segment<F: Lanes>(&mut self, segment: &MarchSegment) {
        let mut offsets = std::mem::take(&mut self.active_offsets);
        offsets.clear();
        for offset in iter_offsets::<F>(segment.beams) {
            let axial_offset = self.broadcast_axial_offset::<F>(offset);
            self.t_safe.set(offset, self.t_safe::<F>(offset).max(F::splat(segment.start) - axial_offset));
            self.t_end.set(offset, self.t_exit::<F>(offset).min(F::splat(segment.end) - axial_offset));
            offsets.push(offset);
        }
        let active_count = compact_indices(
            &mut offsets,
            #[inline(always)]
            |offset| self.is_active::<F>(offset).any(),
        );
        offsets.truncate(active_count);
        self.active_offsets = offsets;
        self.iteration_count = 0;
    }

    /// Determines whether the active rays start inside or outside the surface, where that is not yet known.
    #[inline(always)]
    pub fn classify_origins<F: Lanes>(&mut self, segment: &MarchSegment) {
        let offsets = std::mem::take(&mut self.active_offsets);
        let mut unknown = F::Mask::splat(false);
        for &offset in &offsets {
            unknown = unknown | self.is_active::<F>(offset) & self.is_unclassified::<F>(offset);
        }
        if unknown.any() {
            self.evaluate_on_rays::<F>(
                segment,
                DistanceQuery::Bound,
                &offsets,
                #[inline(always)]
                |march, offset| march.t_safe(offset),
            );
            for &offset in &offsets {
                self.update_origin_sign::<F>(offset, self.is_active::<F>(offset));
            }
        }
        self.active_offsets = offsets;
    }

    /// Iterates until no ray is active. Each iteration calls `prepare` with the offsets of the active vectors, and then
    /// `step` with each offset and its active mask. Both receive `context`.
    #[inline(always)]
    pub fn iterate_while_active<F: Lanes, C>(
        &mut self,
        context: &mut C,
        prepare: impl Fn(&mut Self, &mut C, &[usize]),
        step: impl Fn(&mut Self, &mut C, usize, F::Mask),
    ) {
        let mut offsets = std::mem::take(&mut self.active_offsets);
        while !offsets.is_empty() {
            prepare(self, context, &offsets);
            self.iteration_count += 1;
            let active_count = compact_indices(
                &mut offsets,
                #[inline(always)]
                |offset| {
                    let active = self.is_active::<F>(offset);
                    self.count_step::<F>(offset, active);
                    step(self, context, offset, active);
                    self.is_active::<F>(offset).any()
                },
            );
            offsets.truncate(active_count);
        }
        self.active_offsets = offsets;
    }

    /// Like [`Self::iterate_while_active`], with one SDF evaluation per iteration at the `t` that `select_t` returns.
    /// `step` also receives the [distance](Self::get_distance).
    #[inline(always)]
    pub fn sample_while_active<F: Lanes, C>(
        &mut self,
        segment: &MarchSegment,
        query: DistanceQuery,
        context: &mut C,
        select_t: impl Fn(&Self, &C, usize) -> F,
        step: impl Fn(&mut Self, &mut C, usize, F::Mask, F),
    ) {
        self.iterate_while_active::<F, C>(
            context,
            #[inline(always)]
            |march, context, offsets| {
                march.evaluate_on_rays::<F>(
                    segment,
                    query,
                    offsets,
                    #[inline(always)]
                    |march, offset| select_t(march, context, offset),
                );
            },
            #[inline(always)]
            |march, context, offset, active| {
                if march.iteration_count == 1 {
                    march.update_origin_sign::<F>(offset, active);
                }
                let distance = march.get_distance(segment, offset);
                step(march, context, offset, active, distance);
            },
        );
    }

    /// Evaluates the SDF on the rays at `offsets`, at the `t` that `select_t` returns for each.
    #[inline(always)]
    pub fn evaluate_on_rays<F: Lanes>(
        &mut self,
        segment: &MarchSegment,
        query: DistanceQuery,
        offsets: &[usize],
        select_t: impl Fn(&Self, usize) -> F,
    ) {
        for &offset in offsets {
            self.queries.points.set(offset, self.local_rays.get_position(offset, select_t(self, offset)));
        }
        self.evaluate_queries::<F>(segment, query, offsets);
    }

    /// Returns the result of the last evaluation in world units, positive on the side of the ray's origin.
    #[inline(always)]
    pub fn get_distance<F: Lanes>(&self, segment: &MarchSegment, offset: usize) -> F {
        self.queries.distances.get::<F>(offset)
            * self.origin_sign.get::<F>(offset)
            * segment.instance.min_scale
    }

    /// Sets [`Self::t_safe`] in the lanes of `mask`.
    #[inline(always)]
    pub fn advance_rays<F: Lanes>(&mut self, offset: usize, mask: F::Mask, t: F) {
        self.t_safe.set_where(offset, mask, t);
    }

    /// Sets [`Self::t_safe`] in all lanes.
    #[inline(always)]
    pub fn set_t_safe<F: Lanes>(&mut self, offset: usize, t: F) {
        self.t_safe.set(offset, t);
    }

    /// Terminates the rays in `mask` with a hit at `t`.
    #[inline(always)]
    pub fn report_hits<F: Lanes>(&mut self, offset: usize, mask: F::Mask, t: F) {
        self.t_hit.set_where(offset, mask, t);
        self.t_exit.set_where(offset, mask, F::splat(-1.0));
        self.t_end.set_where(offset, mask, F::splat(-1.0));
        self.hit_beams |= to_beam_mask::<F>(offset, mask);
    }

    /// Moves the hits in `mask` to `t`.
    #[inline(always)]
    pub fn move_hits<F: Lanes>(&mut self, offset: usize, mask: F::Mask, t: F) {
        self.t_hit.set_where(offset, mask, t);
    }

    /// Sets the bound on the distance from each hit to the surface.
    #[inline(always)]
    pub fn set_position_error<F: Lanes>(&mut self, offset: usize, error: F) {
        self.position_error.set(offset, error);
    }

    /// Adds one to the step count of the `active` rays. Each iteration already counts one step.
    #[inline(always)]
    pub fn count_step<F: Lanes>(&mut self, offset: usize, active: F::Mask) {
        self.step_counts.increment::<F>(offset, active);
    }

    /// Records an event if the debugged ray is `active`. Compiles to nothing for vector types.
    #[inline(always)]
    pub fn record_event<F: Lanes>(
        &mut self,
        offset: usize,
        active: F::Mask,
        create_event: impl FnOnce() -> TraversalEvent,
    ) {
        self.events.record::<F>(|ray| (ray == offset && active.any()).then(create_event));
    }

    /// The rays in the instance's coordinates.
    #[inline(always)]
    pub fn local_rays(&self) -> &LocalRays {
        &self.local_rays
    }

    /// The offsets of the vectors that have active rays in the current segment.
    #[inline(always)]
    pub fn active_offsets(&self) -> &[usize] {
        &self.active_offsets
    }

    /// The number of iterations in the current segment.
    #[inline(always)]
    pub fn iteration_count(&self) -> u32 {
        self.iteration_count
    }

    /// The distance up to which the rays are proven not to cross the surface.
    #[inline(always)]
    pub fn t_safe<F: Lanes>(&self, offset: usize) -> F {
        self.t_safe.get(offset)
    }

    /// The end of the current segment; negative after a hit.
    #[inline(always)]
    pub fn t_end<F: Lanes>(&self, offset: usize) -> F {
        self.t_end.get(offset)
    }

    /// The exit from the instance's AABB, limited to `t_max`; negative after a hit or if the ray misses the AABB.
    #[inline(always)]
    pub fn t_exit<F: Lanes>(&self, offset: usize) -> F {
        self.t_exit.get(offset)
    }

    /// The maximum ray distance, which hits in earlier instances reduce.
    #[inline(always)]
    pub fn t_max<F: Lanes>(&self, offset: usize) -> F {
        self.t_max.get(offset)
    }

    /// The hit distance, or 0 for rays without a hit.
    #[inline(always)]
    pub fn t_hit<F: Lanes>(&self, offset: usize) -> F {
        self.t_hit.get::<F>(offset).only(self.has_hit::<F>(offset))
    }

    /// Whether the rays have hit the current instance.
    #[inline(always)]
    pub fn has_hit<F: Lanes>(&self, offset: usize) -> F::Mask {
        self.t_hit.get::<F>(offset).lt(F::infinity())
    }

    /// Whether the rays start inside the surface.
    #[inline(always)]
    pub fn is_inside<F: Lanes>(&self, offset: usize) -> F::Mask {
        self.origin_sign.get::<F>(offset).lt(F::zero())
    }

    /// Returns the width of each ray's pixel footprint at `t`.
    #[inline(always)]
    pub fn get_pixel_width<F: Lanes>(&self, offset: usize, t: F) -> F {
        t.mul_add(F::splat(self.max_pixel_width.slope), self.cone_width.get(offset))
    }

    /// The maximum pixel footprint over the packet.
    #[inline]
    pub fn max_pixel_width(&self) -> ConeRadius {
        self.max_pixel_width
    }

    #[inline(always)]
    fn is_active<F: Lanes>(&self, offset: usize) -> F::Mask {
        self.t_safe::<F>(offset).lt(self.t_end(offset))
    }

    #[inline(always)]
    fn is_unclassified<F: Lanes>(&self, offset: usize) -> F::Mask {
        !self.origin_sign.get::<F>(offset).abs().is_positive()
    }

    /// Takes the sign of unclassified `active` rays from the last evaluation.
    #[inline(always)]
    fn update_origin_sign<F: Lanes>(&mut self, offset: usize, active: F::Mask) {
        let sign = F::splat(1.0).copysign(self.queries.distances.get(offset));
        self.origin_sign.set_where(offset, active & self.is_unclassified::<F>(offset), sign);
    }

    #[inline(always)]
    fn broadcast_axial_offset<F: Lanes>(&self, offset: usize) -> F {
        self.axial_offsets.broadcast(offset / BLOCK_RAYS)
    }
}

/// The interface for traversal and segmentation.
impl MarchState {
    #[inline(always)]
    pub(crate) fn load_rays<F: Lanes>(&mut self, rays: &RayPacket) {
        let mut max_width = F::zero();
        for offset in vectors::<F>(0..RAYS) {
            let t_max = rays.t_max.get::<F>(offset);
            let width = rays.cone_width.get::<F>(offset);
            self.t_max.set(offset, t_max);
            self.cone_width.set(offset, width);
            max_width = max_width.max(width.only(t_max.is_positive()));
        }
        self.max_pixel_width = ConeRadius { base: max_width.reduce_max(), slope: rays.cone_spread };
        self.update_beam_t_max::<F>();
    }

    /// Sets `t_max` in the lanes of `mask`. [`Self::update_beam_t_max`] propagates it to the beams.
    #[inline(always)]
    pub(crate) fn shorten_rays<F: Lanes>(&mut self, offset: usize, mask: F::Mask, t_max: F) {
        self.t_max.set_where(offset, mask, t_max);
    }

    #[inline(always)]
    pub(crate) fn update_beam_t_max<F: Lanes>(&mut self) {
        self.active_beams = 0;
        for beam in vectors::<F>(0..BEAM_COUNT) {
            let t_max = reduce_max_per_beam(
                beam,
                #[inline(always)]
                |offset| self.t_max::<F>(offset),
            );
            self.beam_t_max.set(beam, t_max);
            self.active_beams |= (t_max.is_positive().bits() << beam) as BeamMask;
        }
    }

    /// Transforms the rays to the candidate's coordinates and clips them to its AABB, expanded by `margin`. Returns the
    /// beams in which any ray intersects it.
    #[inline(always)]
    pub(crate) fn enter_instance<F: Lanes>(
        &mut self,
        candidate: &InstanceCandidate,
        margin: ConeRadius,
        options: MarchOptions,
    ) -> BeamMask {
        let InstanceCandidate { instance, rays, translation, beams, .. } = *candidate;
        let aabb = instance.shape.aabb;
        let is_bounded = instance.bounds.is_finite();
        let mut to_local = instance.to_local;
        to_local.translation -= to_local.matrix3 * Vec3A::from(translation);
        let t_limit = F::splat(if is_bounded { 1e30 } else { options.unbounded_t_max });
        // Voxels store no distances outside their AABB, an unbounded solid has no finite bounding sphere, and the SDF
        // of a triangle is that of its whole plane.
        let must_clip =
            options.use_aabbs || !is_bounded || instance.as_voxels().is_some() || instance.is_triangle();
        let margin = margin.scaled(instance.inverse_scale());
        let mut entered_beams = 0;
        for offset in iter_offsets::<F>(beams) {
            let world_origin = rays.origin.get::<F>(offset);
            let t_max = self.t_max::<F>(offset).min(rays.t_max.get(offset));
            let origin = world_origin.transformed(&to_local);
            let direction = rays.direction.get::<F>(offset).turned(&to_local.matrix3);
            let from_center = origin - Triple::splat(aabb.center);
            let half_extent = Triple::splat(aabb.half_extent + margin.base);
            let interval = if !must_clip {
                let t_exit =
                    (from_center.abs() + half_extent).length() / direction.length() * (1.0 + margin.slope);
                RayInterval { t_enter: F::zero(), t_exit }
            } else if margin.slope > 0.0 {
                let slope = Triple::from_scalar(margin.slope);
                intersect_half_spaces(half_extent - from_center, (direction - slope).recip()).intersection(
                    intersect_half_spaces(half_extent + from_center, (-direction - slope).recip()),
                )
            } else {
                self.local_rays.inverse_direction.set(offset, direction.recip());
                intersect_box(from_center, self.local_rays.inverse_direction.get(offset), half_extent)
            };
            // Padded, so that rounding puts neither end on the wrong side of a face that coincides with the AABB.
            let t_enter = (interval.t_enter * (1.0 - 1e-5)).max(F::zero());
            let t_exit = (interval.t_exit * (1.0 + 1e-5))
                .min(t_max)
                .min(t_limit + world_origin.abs().max_element() * 2.0);
            let mut intersects = t_enter.lt(t_exit);
            let mut sign = F::splat(f32::from(is_bounded)).only(t_enter.is_positive());
            if let ShapeKind::Triangle(triangle) = &instance.shape.kind {
                // Only effects have a margin, and they query the unsigned distance.
                sign = F::splat(1.0);
                if margin == ConeRadius::ZERO {
                    intersects = intersects & triangle.is_crossed(origin, direction, t_max);
                    sign = sign.copysign(origin.y);
                }
            }
            self.local_rays.origin.set(offset, origin);
            self.local_rays.direction.set(offset, direction);
            self.t_safe.set(offset, t_enter.only(intersects));
            self.t_exit.set(offset, F::select(intersects, t_exit, F::splat(-1.0)));
            self.t_hit.set(offset, F::infinity());
            self.origin_sign.set(offset, sign);
            entered_beams |= to_beam_mask::<F>(offset, intersects);
        }
        self.to_local = to_local;
        self.hit_beams = 0;
        entered_beams
    }

    /// Records the AABB of `candidate` if the debugged ray of `rays` entered it.
    #[inline(always)]
    pub(crate) fn record_instance_entry<F: Lanes>(
        &mut self,
        rays: &RayPacket,
        candidate: &InstanceCandidate,
    ) {
        self.events.record::<F>(|ray| {
            let bounds = candidate.instance.bounds;
            let cell_translation = Vec3::from(rays.origin.get::<f32>(ray) - candidate.rays.origin.get(ray));
            let Aabb64 { min, max } =
                bounds.translated((candidate.translation + cell_translation).as_dvec3());
            let has_entered = candidate.beams >> (ray / BLOCK_RAYS) & 1 != 0 && self.t_exit.0[ray] > 0.0;
            (has_entered && bounds.is_finite())
                .then(|| TraversalEvent::InstanceEntry(map_unit_cube(min.as_vec3(), max.as_vec3())))
        });
    }

    /// Returns the subset of `beams` that has not exited the instance, and its remaining interval on the cone axis.
    #[inline(always)]
    pub(crate) fn find_remaining_interval<F: Lanes>(&self, beams: BeamMask) -> (BeamMask, [f32; 2]) {
        let mut remaining_beams = 0;
        let (mut start, mut end) = (F::infinity(), F::zero());
        for offset in iter_offsets::<F>(beams) {
            let (t_safe, t_exit) = (self.t_safe::<F>(offset), self.t_exit::<F>(offset));
            let axial_offset = self.broadcast_axial_offset::<F>(offset);
            let active = t_safe.lt(t_exit);
            start = start.min(F::select(active, t_safe + axial_offset, F::infinity()));
            end = end.max((t_exit + axial_offset).only(active));
            remaining_beams |= to_beam_mask::<F>(offset, active);
        }
        (remaining_beams, [start.reduce_min(), end.reduce_max()])
    }

    /// Evaluates the SDF at the query points at `offsets`.
    #[inline(always)]
    pub(crate) fn evaluate_queries<F: Lanes>(
        &mut self,
        segment: &MarchSegment,
        query: DistanceQuery,
        offsets: &[usize],
    ) {
        let shape = &segment.instance.shape;
        self.count_primitive_evaluations(offsets.len() * F::LEN * segment.children.len());
        match shape.csg_field() {
            Some(field) => field.evaluate_batch::<F>(segment.children, offsets, &mut self.queries),
            None => {
                shape.evaluate_batch(Simd::of::<F>(), segment.children, query, offsets, &mut self.queries)
            }
        }
    }

    /// Evaluates distance bounds at the first `N` query points.
    #[inline(always)]
    pub(crate) fn evaluate_first_queries<F: Lanes, const N: usize>(&mut self, segment: &MarchSegment) {
        let offsets: [usize; N] = std::array::from_fn(|index| index * F::LEN);
        self.evaluate_queries::<F>(segment, DistanceQuery::Bound, &offsets[..N / F::LEN]);
    }

    /// Query points and their distances, in local coordinates.
    #[inline(always)]
    pub(crate) fn queries(&mut self) -> &mut DistanceQueryBatch {
        &mut self.queries
    }

    #[inline(always)]
    pub(crate) fn world_to_local(&self) -> &Affine3A {
        &self.to_local
    }

    #[inline(always)]
    pub(crate) fn ray_t_max(&self) -> &SoaF32 {
        &self.t_max
    }

    #[inline(always)]
    pub(crate) fn beam_t_max(&self) -> &SoaF32<BEAM_COUNT> {
        &self.beam_t_max
    }

    /// The beams with a positive `t_max`.
    #[inline(always)]
    pub(crate) fn active_beams(&self) -> BeamMask {
        self.active_beams
    }

    /// The position of each beam's origin on the axis of the bounding cone.
    #[inline(always)]
    pub(crate) fn axial_offsets(&mut self) -> &mut SoaF32<BEAM_COUNT> {
        &mut self.axial_offsets
    }

    #[inline(always)]
    pub(crate) fn position_error<F: Lanes>(&self, offset: usize) -> F {
        self.position_error.get(offset)
    }

    /// Returns the beams that reported hits since the last call or [`Self::enter_instance`].
    #[inline(always)]
    pub(crate) fn take_hit_beams(&mut self) -> BeamMask {
        std::mem::take(&mut self.hit_beams)
    }

    #[inline(always)]
    pub(crate) fn count_primitive_evaluations(&mut self, count: usize) {
        self.primitive_evaluation_count += count as u64;
    }

    pub(crate) fn take_counts(&mut self, counters: &mut Counters) {
        counters.add("steps", self.step_counts.take_total());
        counters.add("primitive_distances", std::mem::take(&mut self.primitive_evaluation_count));
    }

    pub(crate) fn step_counts(&self) -> &StepCounts {
        &self.step_counts
    }

    pub(crate) fn event_recorder(&mut self) -> &mut EventRecorder<TraversalEvent> {
        &mut self.events
    }
}
