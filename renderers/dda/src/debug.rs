//! Traversal events and occupancy samples for the debug outputs.

use glam::{IVec3, Vec3};
use renderbench_render::debug::{TraversalEvent, map_unit_cube};
use renderbench_simd::{Lanes, Triple};

use crate::grid::{FIRST_FILLED_CODE, Grid};

/// Creates the event for the brick in the first lane.
#[inline(always)]
pub(crate) fn create_cell_visit<F: Lanes>(min_corner: Triple<F>, size: F) -> TraversalEvent {
    let min = Vec3::new(min_corner.x.first_lane(), min_corner.y.first_lane(), min_corner.z.first_lane());
    TraversalEvent::CellVisit(map_unit_cube(min, min + size.first_lane()))
}

/// Creates the event for a face with the given minimum and maximum on each axis.
pub(crate) fn create_face_test(ranges: [[f32; 2]; 3]) -> TraversalEvent {
    let [min, max] = [0, 1].map(|bound| Vec3::from(ranges.map(|range| range[bound])));
    TraversalEvent::FaceTest(map_unit_cube(min, max))
}

impl Grid {
    /// Transforms `events` from grid space to world space.
    pub(crate) fn transform_events(&self, mut events: Vec<TraversalEvent>) -> Vec<TraversalEvent> {
        let to_world = self.from_world.inverse();
        for event in &mut events {
            if let TraversalEvent::CellVisit(transform)
            | TraversalEvent::SlabVisit(transform)
            | TraversalEvent::FaceTest(transform) = event
            {
                *transform = to_world * *transform;
            }
        }
        events
    }

    /// Whether the world-space `point` is in a filled cell.
    pub(crate) fn contains_point(&self, point: Vec3) -> bool {
        let cell = self.from_world.transform_point3(point).as_ivec3().clamp(IVec3::ZERO, self.size - 1);
        self.get_code(cell) >= FIRST_FILLED_CODE
    }
}

/// A grid stores no distances, so its field is `f32::MIN` inside geometry and `f32::MAX` elsewhere.
pub(crate) fn sample_occupancy_field(points: &[Vec3], is_inside: impl Fn(Vec3) -> bool) -> Vec<f32> {
    points.iter().map(|&point| if is_inside(point) { f32::MIN } else { f32::MAX }).collect()
}
