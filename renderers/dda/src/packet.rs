//! A ray packet in grid space, with its closest hits so far.

use std::ops::Range;

use glam::{Affine3A, Vec3};
use renderbench_render::debug::{EventRecorder, StepCounts, TraversalEvent};
use renderbench_render::rays::{
    BLOCK_RAYS, BlockMask, RAYS, RayCoherence, RayPacket, block_vectors, vectors,
};
use renderbench_simd::{Lanes, Mask, SimdInt, SoaF32, SoaVec3, Triple, iter_set_bits};

use crate::debug::{create_cell_visit, create_face_test};
use crate::faces::Quad;
use crate::grid::Grid;
use crate::traversal::{GridHit, NO_FACE, traverse_grid};

#[derive(Default)]
pub(crate) struct GridPacket {
    pub(crate) origin: SoaVec3,
    pub(crate) direction: SoaVec3,
    pub(crate) inverse_direction: SoaVec3,
    /// A ray reaches coordinate c of an axis at t = c × `inverse_direction` + `t_bias`.
    t_bias: SoaVec3,
    /// The `t` of the closest hit so far; 0 for an inactive ray.
    pub(crate) t_max: SoaF32,
    /// [`GridHit::face`], bit-cast to `f32`.
    face: SoaF32,
    /// Whether a ray may start in a filled cell, which disables back-face culling.
    pub(crate) may_start_inside: bool,
    /// The common origin or direction of the rays, if any, in world space.
    pub(crate) coherence: RayCoherence,
    pub(crate) counters: TraversalCounters,
    pub(crate) event_recorder: EventRecorder<TraversalEvent>,
}

#[derive(Default)]
pub(crate) struct TraversalCounters {
    pub(crate) cell_steps: StepCounts,
    pub(crate) beam_steps: u64,
    pub(crate) face_tests: u64,
}

impl GridPacket {
    /// Loads `rays`, transformed by `from_world`, with no hits. A shared origin or direction replaces each ray's.
    #[inline(always)]
    pub(crate) fn load_rays<F: Lanes>(
        &mut self,
        rays: &RayPacket,
        t_max: &SoaF32,
        from_world: &Affine3A,
        shared_origin: Option<Vec3>,
        shared_direction: Option<Vec3>,
    ) {
        let common_origin = Triple::<F>::splat(shared_origin.unwrap_or_default()).transformed(from_world);
        let common_direction =
            Triple::<F>::splat(from_world.transform_vector3(shared_direction.unwrap_or_default()));
        for offset in vectors::<F>(0..RAYS) {
            let origin = match shared_origin {
                Some(_) => common_origin,
                None => rays.origin.get(offset).transformed(from_world),
            };
            let direction = match shared_direction {
                Some(_) => common_direction,
                None => rays.direction.get(offset).turned(&from_world.matrix3),
            };
            let inverse_direction = direction.recip();
            self.origin.set(offset, origin);
            self.direction.set(offset, direction);
            self.inverse_direction.set(offset, inverse_direction);
            self.t_bias.set(offset, -origin * inverse_direction);
            self.t_max.set::<F>(offset, t_max.get(offset));
            self.face.set::<F>(offset, F::Int::splat(NO_FACE).float_from_bits());
        }
    }

    #[inline(always)]
    pub(crate) fn get_hit<F: Lanes>(&self, offset: usize) -> GridHit<F> {
        GridHit { t: self.t_max.get(offset), face: self.face.get_int::<F>(offset) }
    }

    /// Traverses `grid` independently for each ray in `ray_range`.
    pub(crate) fn trace_single_rays<F: Lanes>(&mut self, grid: &Grid, ray_range: Range<usize>) {
        F::vectorized(
            #[inline(always)]
            || {
                for offset in vectors::<F>(ray_range) {
                    let hit = traverse_grid(
                        grid,
                        self.origin.get::<F>(offset),
                        self.direction.get(offset),
                        self.t_max.get(offset),
                        #[inline(always)]
                        |active, min_corner, size| {
                            self.counters.cell_steps.increment::<F>(offset, active);
                            self.event_recorder.record::<F>(|ray| {
                                (ray == offset).then(|| create_cell_visit(min_corner, size))
                            });
                        },
                    );
                    self.t_max.set(offset, hit.t);
                    self.face.set_int_where::<F>(offset, hit.mask(), hit.face);
                }
            },
        );
    }

    /// Returns those `blocks` with an active ray, which must extend beyond `plane` = (axis, coordinate) if given.
    #[inline(always)]
    pub(crate) fn find_active_blocks<F: Lanes>(
        &self,
        blocks: BlockMask,
        plane: Option<(usize, f32)>,
    ) -> BlockMask {
        let mut active_blocks = 0;
        for block in iter_set_bits(blocks) {
            let mut active = F::Mask::splat(false);
            for offset in block_vectors::<F>(block) {
                let t_min = match plane {
                    Some((axis, coordinate)) => {
                        self.intersect_plane::<F>(offset, axis, coordinate).max(F::zero())
                    }
                    None => F::zero(),
                };
                active = active | self.t_max.get::<F>(offset).gt(t_min);
            }
            active_blocks |= BlockMask::from(active.any()) << block;
        }
        active_blocks
    }

    /// Intersects the rays of `blocks` with `quad` of the brick at `brick_origin`. With `ANY_HIT`, a hit deactivates
    /// the ray. The test is watertight, because adjacent quads compute the same `t` for a shared plane.
    #[inline(always)]
    pub(crate) fn intersect_quad<F: Lanes, const ANY_HIT: bool>(
        &mut self,
        blocks: BlockMask,
        quad: Quad<<f32 as Lanes>::Int>,
        brick_origin: Vec3,
    ) {
        self.counters.face_tests += u64::from(blocks.count_ones()) * BLOCK_RAYS as u64;
        let face = quad.face.lane(0);
        let brick_origin = brick_origin.to_array();
        self.record_event::<F>(blocks, || {
            create_face_test([0, 1, 2].map(|axis| quad.get_grid_range(brick_origin, axis)))
        });
        let [normal_axis, u_axis, v_axis] = [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0; 3]][face as usize / 2 % 4];
        let [plane, _] = quad.get_grid_range(brick_origin, normal_axis);
        let slabs = [
            (u_axis, quad.get_grid_range(brick_origin, u_axis)),
            (v_axis, quad.get_grid_range(brick_origin, v_axis)),
        ];
        for block in iter_set_bits(blocks) {
            for offset in block_vectors::<F>(block) {
                let t = self.intersect_plane::<F>(offset, normal_axis, plane);
                let mut is_hit = t.is_positive() & t.lt(self.t_max.get(offset));
                for (axis, [min, max]) in slabs {
                    let t_lower = self.intersect_plane::<F>(offset, axis, min);
                    let t_upper = self.intersect_plane(offset, axis, max);
                    is_hit = is_hit & t_lower.min(t_upper).le(t) & t.le(t_lower.max(t_upper));
                }
                self.t_max.set_where(offset, is_hit, if ANY_HIT { F::zero() } else { t });
                if !ANY_HIT {
                    self.face.set_int_where::<F>(offset, is_hit, F::Int::splat(face));
                }
            }
        }
    }

    /// Records an event if the ray that is being debugged is in one of `blocks`.
    #[inline(always)]
    pub(crate) fn record_event<F: Lanes>(
        &mut self,
        blocks: BlockMask,
        create_event: impl FnOnce() -> TraversalEvent,
    ) {
        self.event_recorder.record::<F>(|ray| (blocks >> (ray / BLOCK_RAYS) & 1 != 0).then(create_event));
    }

    #[inline(always)]
    fn intersect_plane<F: Lanes>(&self, offset: usize, axis: usize, coordinate: f32) -> F {
        F::splat(coordinate)
            .mul_add(self.inverse_direction.0[axis].get(offset), self.t_bias.0[axis].get(offset))
    }
}
