//! The top-level BVH over the SDF instances, and its traversal by a ray packet.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;
use renderbench_geometry::shapes::intersect_box;
use renderbench_render::rays::{RayPacket, vectors};
use renderbench_simd::{Lanes, Mask, SoaVec3, Triple};

use crate::aabb::{CenteredAabb, UNBOUNDED_EXTENT};
use crate::ambient_occlusion::AoSamples;
use crate::beams::{BEAM_COUNT, BeamAxis, BeamBounds, BeamFrusta, BeamMask, iter_offsets, to_beam_mask};
use crate::bvh::Bvh;
use crate::cone_radius::ConeRadius;
use crate::domain_repetition::{DomainRepetition, RepetitionGrid};
use crate::instance::SdfInstance;
use crate::march::candidate::InstanceCandidate;
use crate::march::state::MarchState;
use crate::parameters::MarchOptions;
use crate::repetition::Lattice;

/// A beam is incoherent if its origins span more pixel widths than this, or its directions have a larger spread.
const MAX_COHERENT_WIDTH_PIXELS: f32 = 16.0;
const MAX_COHERENT_SPREAD: f32 = 0.05;
/// Domain repetition applies where the lattice spacing is smaller than this many pixel widths.
const MAX_REPETITION_SPACING_PIXELS: f32 = 24.0;

pub struct SdfScene {
    pub instances: Vec<SdfInstance>,
    pub options: MarchOptions,
    /// A leaf id is the index of an instance without a lattice, or `instances.len()` plus the index of a group.
    bvh: Bvh,
    groups: Vec<RepetitionGroup>,
}

/// Instances that share one lattice.
struct RepetitionGroup {
    lattice: Lattice,
    instance_indices: Vec<usize>,
    /// The BVH and AABB of the base copy of the instances.
    bvh: Bvh,
    aabb: CenteredAabb,
    allows_domain_repetition: bool,
}

/// Processes a candidate, and returns whether it reduced any `t_max`.
type CandidateVisitor<'a> = dyn FnMut(&mut MarchState, &InstanceCandidate) -> bool + 'a;

/// Selects the instances that a traversal visits.
#[derive(Clone, Copy)]
pub struct TraversalQuery<'a> {
    pub rays: &'a RayPacket,
    /// Instances within this distance of a ray are candidates.
    pub margin: ConeRadius,
    /// Culls the instances that cannot affect these samples, which the visitor updates.
    pub ao_samples: Option<&'a RefCell<AoSamples>>,
}

#[derive(Default)]
pub struct TraversalScratch {
    beam_bounds: BeamBounds,
    frusta: BeamFrusta,
    /// The beams whose bounds are so loose that their rays are tested individually.
    incoherent_beams: BeamMask,
    /// Valid only for `incoherent_beams`.
    inverse_direction: SoaVec3,
    repetition: DomainRepetition,
}

struct Traversal<'a, 'b> {
    scene: &'a SdfScene,
    query: TraversalQuery<'a>,
    /// A representative ray, which determines the traversal order.
    axis: BeamAxis,
    scratch: &'a mut TraversalScratch,
    march: &'a mut MarchState,
    visit: &'a mut CandidateVisitor<'b>,
}

impl SdfScene {
    pub fn new(mut instances: Vec<SdfInstance>, options: MarchOptions) -> Self {
        instances.retain(|instance| !instance.bounds.is_empty());
        let mut group_indices = HashMap::new();
        let mut groups = Vec::new();
        let mut leaves = Vec::new();
        for (index, instance) in instances.iter().enumerate() {
            let Some(lattice) = &instance.lattice else {
                leaves.push((index, instance.bounds));
                continue;
            };
            let group_index = *group_indices.entry(Arc::as_ptr(lattice)).or_insert_with(|| {
                groups.push((**lattice, Vec::new()));
                groups.len() - 1
            });
            groups[group_index].1.push(index);
        }
        let groups = groups.into_iter().enumerate().map(|(group_index, (lattice, instance_indices))| {
            let group_leaves = instance_indices.iter().map(|&index| (index, instances[index].bounds));
            let bounds = group_leaves.clone().map(|(_, bounds)| bounds).collect();
            leaves.push((instances.len() + group_index, lattice.repeat_bounds(bounds)));
            let fits_cell = |&index: &usize| {
                lattice.fits_cell(instances[index].shape.aabb, instances[index].to_local.matrix3)
            };
            RepetitionGroup {
                lattice,
                bvh: Bvh::new(group_leaves),
                aabb: CenteredAabb::from_bounds(bounds),
                allows_domain_repetition: options.use_domain_repetition
                    && instance_indices.iter().all(fits_cell),
                instance_indices,
            }
        });
        let groups = groups.collect();
        Self { bvh: Bvh::new(leaves.into_iter()), instances, groups, options }
    }

    /// Loads the rays into `march`, and calls `visit` for every copy of an instance that `query` selects, approximately
    /// front to back.
    pub fn visit_candidates<F: Lanes>(
        &self,
        query: TraversalQuery,
        scratch: &mut TraversalScratch,
        march: &mut MarchState,
        visit: &mut CandidateVisitor,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                march.load_rays::<F>(query.rays);
                if march.active_beams() == 0 {
                    return;
                }
                scratch.fit_beams::<F>(query.rays, query.margin, march.max_pixel_width().base);
                let axis = scratch.beam_bounds.get_first_axis(march.active_beams());
                Traversal { scene: self, query, axis, scratch, march, visit }.traverse_bvh::<F>(
                    &self.bvh,
                    Vec3::ZERO,
                    BeamMask::MAX,
                );
            },
        );
    }
}

impl TraversalScratch {
    #[inline(always)]
    fn fit_beams<F: Lanes>(&mut self, rays: &RayPacket, margin: ConeRadius, pixel_width: f32) {
        self.beam_bounds.fit::<F>(rays);
        self.frusta.fit::<F>(&self.beam_bounds, margin);
        self.incoherent_beams = 0;
        for beam in vectors::<F>(0..BEAM_COUNT) {
            let cones = self.beam_bounds.get_cones::<F>(beam);
            let is_wide = cones.radius.gt(F::splat(MAX_COHERENT_WIDTH_PIXELS / 2.0 * pixel_width));
            self.incoherent_beams |=
                ((is_wide | cones.spread.gt(F::splat(MAX_COHERENT_SPREAD))).bits() << beam) as BeamMask;
        }
        for offset in iter_offsets::<F>(self.incoherent_beams) {
            self.inverse_direction.set(offset, rays.direction.get::<F>(offset).recip());
        }
    }
}

impl Traversal<'_, '_> {
    /// Returns the subset of `beams` that may pass within the margin of `aabb`.
    #[inline(always)]
    fn intersect_aabb<F: Lanes>(&self, aabb: CenteredAabb, beams: BeamMask) -> BeamMask {
        let Self { scratch, march, query: TraversalQuery { rays, margin, ao_samples }, .. } = self;
        if !self.scene.options.use_aabbs {
            return march.active_beams();
        }
        let frustum_hits =
            scratch.frusta.intersect_aabb::<F>(aabb, march.beam_t_max()) & beams & march.active_beams();
        let mut hits = frustum_hits & !scratch.incoherent_beams;
        for offset in iter_offsets::<F>(frustum_hits & scratch.incoherent_beams) {
            let origin = rays.origin.get::<F>(offset) - Triple::splat(aabb.center);
            let t_max = march.t_max::<F>(offset);
            let mut half_extent = Triple::splat(aabb.half_extent + margin.base);
            if margin.slope > 0.0 {
                let expansion = (origin.abs() + half_extent).length().min(t_max) * margin.slope;
                half_extent =
                    half_extent.along(Triple::from_scalar(1.0), expansion.min(F::splat(UNBOUNDED_EXTENT)));
            }
            let interval = intersect_box(origin, scratch.inverse_direction.get(offset), half_extent);
            let intersects = interval.is_nonempty()
                & interval.t_exit.is_positive()
                & interval.t_enter.max(F::zero()).lt(t_max);
            hits |= to_beam_mask::<F>(offset, intersects);
        }
        match ao_samples {
            Some(samples) => samples.borrow().cull_aabb::<F>(rays, aabb, hits),
            None => hits,
        }
    }

    fn traverse_bvh<F: Lanes>(&mut self, bvh: &Bvh, translation: Vec3, beams: BeamMask) {
        F::vectorized(
            #[inline(always)]
            || {
                let SdfScene { instances, groups, .. } = self.scene;
                let mut traversal = bvh.start_traversal(self.axis.direction, beams);
                while let Some((id, beams)) = traversal.find_next_leaf(
                    #[inline(always)]
                    |aabb, beams| self.intersect_aabb::<F>(aabb.translated(translation), beams),
                ) {
                    let Some(instance) = instances.get(id) else {
                        let group = &groups[id - instances.len()];
                        self.traverse_lattice::<F>(group, group.lattice, beams);
                        continue;
                    };
                    let beam_bounds = Some(&self.scratch.beam_bounds);
                    let candidate = InstanceCandidate {
                        instance,
                        translation,
                        rays: self.query.rays,
                        beam_bounds,
                        beams,
                    };
                    if (self.visit)(self.march, &candidate) {
                        self.march.update_beam_t_max::<F>();
                    }
                }
            },
        );
    }

    /// Traverses the copies of `group` in `lattice` as an implicit BVH, by recursive bisection.
    fn traverse_lattice<F: Lanes>(&mut self, group: &RepetitionGroup, lattice: Lattice, beams: BeamMask) {
        F::vectorized(
            #[inline(always)]
            || match lattice.split(self.axis.direction) {
                None => {
                    self.traverse_bvh::<F>(&group.bvh, lattice.basis * lattice.min_index.as_vec3(), beams)
                }
                Some(_) if self.should_repeat_domain(group, lattice) => {
                    self.traverse_repeated_domain::<F>(group, lattice, beams)
                }
                Some(halves) => {
                    for half in halves {
                        let beams = self.intersect_aabb::<F>(half.repeat_aabb(group.aabb), beams);
                        if beams != 0 {
                            self.traverse_lattice::<F>(group, half, beams);
                        }
                    }
                }
            },
        );
    }

    /// Whether the packet covers several copies even at the nearest point of `lattice`. Domain repetition visits only
    /// the cells that a ray crosses, so it cannot support a margin.
    fn should_repeat_domain(&self, group: &RepetitionGroup, lattice: Lattice) -> bool {
        let CenteredAabb { center, half_extent } = lattice.repeat_aabb(group.aabb);
        let distance = ((self.axis.origin - center).abs() - half_extent).max(Vec3::ZERO).length();
        group.allows_domain_repetition
            && self.query.margin == ConeRadius::ZERO
            && lattice.spacing().max_element()
                < MAX_REPETITION_SPACING_PIXELS * self.march.max_pixel_width().evaluate(distance)
    }

    fn traverse_repeated_domain<F: Lanes>(
        &mut self,
        group: &RepetitionGroup,
        lattice: Lattice,
        beams: BeamMask,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                let repetition = &mut self.scratch.repetition;
                for &index in &group.instance_indices {
                    let instance = &self.scene.instances[index];
                    let grid = RepetitionGrid::new(lattice, instance.bounds);
                    let mut beams = beams;
                    repetition.enter_grid::<F>(&grid, self.query.rays, beams);
                    loop {
                        beams = repetition.find_next_copy::<F>(
                            &grid,
                            self.query.rays,
                            self.march.ray_t_max(),
                            beams,
                        );
                        if beams == 0 {
                            break;
                        }
                        let rays = &repetition.rays;
                        (self.visit)(
                            self.march,
                            &InstanceCandidate {
                                instance,
                                translation: Vec3::ZERO,
                                rays,
                                beam_bounds: None,
                                beams,
                            },
                        );
                    }
                }
                self.march.update_beam_t_max::<F>();
            },
        );
    }
}
