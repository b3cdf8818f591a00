//! The ray queries of the shared Whitted integrator, over all grids and planes.

use glam::Vec3;
use renderbench_geometry::voxels::compute_face_ao;
use renderbench_render::Counters;
use renderbench_render::debug::{EventRecorder, StepCounts, TraversalEvent};
use renderbench_render::rays::{
    HitRecorder, RAYS, RayCoherence, RayMask, RayPacket, SurfaceHit, Tracer, vectors,
};
use renderbench_simd::{Lanes, Mask, SimdInt, SoaF32, Triple};

use crate::beam::trace_beam;
use crate::debug::sample_occupancy_field;
use crate::faces::FaceIndex;
use crate::grid::{Grid, is_filled};
use crate::packet::GridPacket;
use crate::scene::{GridPlane, TIE_TOLERANCE};

pub(crate) struct GridTracer {
    instances: Vec<GridInstance>,
    planes: Vec<GridPlane>,
}

struct GridInstance {
    grid: Grid,
    /// `None` if beams are disabled.
    faces: Option<FaceIndex>,
    /// The index in the material table of this grid's material 0.
    first_material: u32,
}

#[derive(Default)]
pub(crate) struct TraversalScratch {
    packet: GridPacket,
    /// Each ray's `t_max`, shortened by its hits so far.
    t_max: SoaF32,
}

impl GridTracer {
    pub(crate) fn new(grids: Vec<(Grid, u32)>, planes: Vec<GridPlane>, use_beams: bool) -> Self {
        let instances = grids.into_iter().map(|(grid, first_material)| {
            let faces = use_beams.then(|| FaceIndex::new(&grid));
            GridInstance { grid, faces, first_material }
        });
        Self { instances: instances.collect(), planes }
    }

    /// Records the closest hits on planes, and shortens `t_max` to just beyond them.
    #[inline(always)]
    fn intersect_planes<F: Lanes>(&self, rays: &RayPacket, t_max: &mut SoaF32, recorder: &mut HitRecorder) {
        for plane in &self.planes {
            let normal = Triple::splat(plane.normal);
            let material = F::Int::splat(plane.material as i32);
            for offset in vectors::<F>(0..RAYS) {
                let direction = rays.direction.get::<F>(offset);
                let (t, mask) = plane.intersect(rays.origin.get(offset), direction, t_max.get(offset));
                if mask.any() {
                    let hit = SurfaceHit::new(rays, offset, mask, t, normal, material);
                    recorder.record(
                        offset,
                        &SurfaceHit { position_error: F::splat(plane.position_error), ..hit },
                    );
                    t_max.set_where(offset, mask, t * (1.0 + TIE_TOLERANCE));
                }
            }
        }
    }
}

impl GridInstance {
    /// Transforms `rays` to grid space. Directions are not normalised, so `t` is preserved.
    #[inline(always)]
    fn load_rays<F: Lanes>(&self, rays: &RayPacket, t_max: &SoaF32, packet: &mut GridPacket) {
        let from_world = &self.grid.from_world;
        packet.coherence = rays.coherence;
        // Each call inlines to a loop from which the shared origin or direction is hoisted.
        match rays.coherence {
            RayCoherence::CommonDirection(direction) => {
                packet.load_rays::<F>(rays, t_max, from_world, None, Some(direction))
            }
            RayCoherence::CommonOrigin(origin) => {
                packet.load_rays::<F>(rays, t_max, from_world, Some(origin), None)
            }
            _ => packet.load_rays::<F>(rays, t_max, from_world, None, None),
        }
    }

    #[inline(always)]
    fn intersect_closest<F: Lanes>(&self, rays: &RayPacket, t_max: &SoaF32, packet: &mut GridPacket) {
        self.load_rays::<F>(rays, t_max, packet);
        packet.may_start_inside = self.has_origin_inside::<F>(rays, packet);
        self.trace_packet::<F, false>(packet);
    }

    /// Returns the unoccluded fraction of the hemisphere, from the cells around each ray's origin.
    #[inline(always)]
    fn compute_ambient_occlusion<F: Lanes>(&self, rays: &RayPacket, offset: usize) -> F {
        let point = rays.origin.get::<F>(offset).transformed(&self.grid.from_world);
        let normal = rays.direction.get::<F>(offset).turned(&self.grid.from_world.matrix3);
        let axis = normal.abs().major_axis();
        let cell = point.floor();
        let tangent = Triple::new(axis.z, axis.x, axis.y);
        let bitangent = Triple::new(axis.y, axis.z, axis.x);
        compute_face_ao(
            [tangent.dot(point - cell), bitangent.dot(point - cell)],
            rays.t_max.get::<F>(offset) * normal.length(),
            #[inline(always)]
            |[u, v]| {
                let neighbor = cell.along(tangent, F::splat(u as f32)).along(bitangent, F::splat(v as f32));
                is_filled(self.grid.gather_codes(self.grid.find_cell(neighbor)))
            },
        )
    }

    #[inline(always)]
    fn trace_packet<F: Lanes, const ANY_HIT: bool>(&self, packet: &mut GridPacket) {
        match &self.faces {
            Some(faces) => trace_beam::<F, ANY_HIT>(packet, &self.grid, faces, 0..RAYS, None),
            None => packet.trace_single_rays::<F>(&self.grid, 0..RAYS),
        }
    }

    /// Whether any active ray starts in a filled cell.
    #[inline(always)]
    fn has_origin_inside<F: Lanes>(&self, rays: &RayPacket, packet: &GridPacket) -> bool {
        let grid = &self.grid;
        if let RayCoherence::CommonOrigin(_) = rays.coherence {
            return is_filled(grid.gather_codes(grid.find_cell(packet.origin.get::<f32>(0))));
        }
        let half_extent = Triple::<F>::splat(grid.size.as_vec3() / 2.0);
        let mut is_inside = false;
        for offset in vectors::<F>(0..RAYS) {
            let origin = packet.origin.get::<F>(offset);
            let in_bounds = rays.t_max.get::<F>(offset).is_positive()
                & (half_extent - (origin - half_extent).abs()).min_element().is_positive();
            is_inside = is_inside
                || in_bounds.any() && (in_bounds & is_filled(grid.gather_codes(origin.floor()))).any();
        }
        is_inside
    }
}

impl Tracer for GridTracer {
    type Scratch = TraversalScratch;

    fn intersect_closest<F: Lanes>(
        &self,
        rays: &RayPacket,
        recorder: &mut HitRecorder,
        scratch: &mut TraversalScratch,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                let TraversalScratch { packet, t_max } = scratch;
                let has_multiple_geometries = self.instances.len() > 1 || !self.planes.is_empty();
                if has_multiple_geometries {
                    *t_max = rays.t_max;
                    self.intersect_planes::<F>(rays, t_max, recorder);
                }
                for instance in &self.instances {
                    instance.intersect_closest::<F>(
                        rays,
                        if has_multiple_geometries { t_max } else { &rays.t_max },
                        packet,
                    );
                    for offset in vectors::<F>(0..RAYS) {
                        let hit = packet.get_hit::<F>(offset);
                        let mask = hit.mask();
                        if mask.any() {
                            let grid_normal = hit.normal();
                            let normal = instance.grid.transform_normal(grid_normal);
                            let material = hit.material() + instance.first_material as i32;
                            let surface_hit = SurfaceHit {
                                position_error: F::splat(instance.grid.position_error),
                                is_front_face: !grid_normal.dot(packet.direction.get(offset)).is_positive(),
                                ..SurfaceHit::new(rays, offset, mask, hit.t, normal, material)
                            };
                            recorder.record(offset, &surface_hit);
                            if has_multiple_geometries {
                                t_max.set_where(offset, mask, hit.t * (1.0 - TIE_TOLERANCE));
                            }
                        }
                    }
                }
            },
        );
    }

    fn test_occlusion<F: Lanes>(
        &self,
        rays: &RayPacket,
        occluded: &mut RayMask,
        scratch: &mut TraversalScratch,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                let TraversalScratch { packet, t_max } = scratch;
                *t_max = rays.t_max;
                for plane in &self.planes {
                    for offset in vectors::<F>(0..RAYS) {
                        let origin = rays.origin.get::<F>(offset);
                        let (_, mask) =
                            plane.intersect(origin, rays.direction.get(offset), t_max.get(offset));
                        t_max.set_where(offset, mask, F::zero());
                    }
                }
                for instance in &self.instances {
                    instance.load_rays::<F>(rays, t_max, packet);
                    // These rays start on the incident side of the last closest hits, so with one grid
                    // `may_start_inside` is still valid.
                    if self.instances.len() > 1 {
                        packet.may_start_inside = instance.has_origin_inside::<F>(rays, packet);
                    }
                    instance.trace_packet::<F, true>(packet);
                    for offset in vectors::<F>(0..RAYS) {
                        let hit = packet.get_hit::<F>(offset);
                        t_max.set_where(offset, hit.mask() | !hit.t.is_positive(), F::zero());
                    }
                }
                for offset in vectors::<F>(0..RAYS) {
                    occluded.set::<F>(offset, !t_max.get::<F>(offset).is_positive());
                }
            },
        );
    }

    fn compute_ambient_occlusion<F: Lanes>(
        &self,
        _directions: &[Vec3],
        rays: &mut RayPacket,
        ao_visibility: &mut SoaF32,
        _scratch: &mut TraversalScratch,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                for offset in vectors::<F>(0..RAYS) {
                    let mut visibility = F::splat(1.0);
                    for instance in &self.instances {
                        visibility = visibility.min(instance.compute_ambient_occlusion::<F>(rays, offset));
                    }
                    ao_visibility.set(offset, visibility);
                }
            },
        );
    }

    fn take_counts(scratch: &mut TraversalScratch, counters: &mut Counters) {
        let mut counts = std::mem::take(&mut scratch.packet.counters);
        counters.add("cell_steps", counts.cell_steps.take_total());
        counters.add("beam_steps", counts.beam_steps);
        counters.add("face_tests", counts.face_tests);
    }

    fn step_counts<'a>(&self, scratch: &'a TraversalScratch) -> Option<&'a StepCounts> {
        let uses_beams = self.instances.iter().any(|instance| instance.faces.is_some());
        (!uses_beams).then_some(&scratch.packet.counters.cell_steps)
    }

    fn record_traversal(
        &self,
        rays: &RayPacket,
        ray_index: usize,
        recorder: &mut HitRecorder,
    ) -> Option<Vec<TraversalEvent>> {
        let mut packet = Box::<GridPacket>::default();
        let mut t_max = rays.t_max;
        let mut events = Vec::new();
        self.intersect_planes::<f32>(rays, &mut t_max, recorder);
        for instance in &self.instances {
            packet.event_recorder = EventRecorder::for_ray(ray_index);
            instance.intersect_closest::<f32>(rays, &t_max, &mut packet);
            t_max = packet.t_max;
            events.extend(instance.grid.transform_events(std::mem::take(&mut packet.event_recorder.events)));
        }
        Some(events)
    }

    fn sample_field(&self, points: &[Vec3]) -> Option<Vec<f32>> {
        Some(sample_occupancy_field(points, |point| {
            self.planes.iter().any(|plane| plane.signed_distance(Triple::<f32>::splat(point)) < 0.0)
                || self.instances.iter().any(|instance| instance.grid.contains_point(point))
        }))
    }
}
