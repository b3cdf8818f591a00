//! Detection of interior scenes, whose automatic camera belongs inside the geometry.

use std::collections::HashSet;
use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use renderbench_model::{Geometry, Part, World};

/// A mesh with fewer materials is treated as a hollow object.
const MIN_MATERIAL_COUNT: usize = 4;
/// The number of horizontal rays that test for walls.
const WALL_RAY_COUNT: u32 = 16;

/// The free space in an interior scene.
#[derive(Clone, Copy)]
pub struct Room {
    /// The point halfway between the floor and the ceiling.
    pub center: DVec3,
    /// The minimum horizontal distance from `center` to a surface.
    pub clearance: f64,
}

struct Hit {
    distance: f64,
    is_front_face: bool,
}

impl Room {
    /// Casts rays from the scene's centre. Inside an object they hit back faces; in a room they hit front faces
    /// below, above and in at least 7/8 of the horizontal directions.
    pub fn find(world: &World) -> Option<Self> {
        let material_ids: HashSet<_> =
            world.parts().iter().flat_map(|part| &*part.materials).take(1 << 16).collect();
        if material_ids.len() < MIN_MATERIAL_COUNT {
            return None;
        }
        let scene_center = world.bounds().center();
        let floor_distance = cast_to_front_face(world, scene_center, DVec3::NEG_Y)?;
        let ceiling_distance = cast_to_front_face(world, scene_center, DVec3::Y)?;
        let center = scene_center + DVec3::Y * (ceiling_distance - floor_distance) / 2.0;
        let get_direction =
            |index| DQuat::from_rotation_y(f64::from(index) / f64::from(WALL_RAY_COUNT) * TAU) * DVec3::Z;
        let wall_distances: Vec<_> = (0..WALL_RAY_COUNT)
            .filter_map(|index| cast_to_front_face(world, center, get_direction(index)))
            .collect();
        let clearance = wall_distances.iter().copied().reduce(f64::min)?;
        // Reject narrow gaps, such as that between two shelves.
        let is_tall_enough = floor_distance + ceiling_distance > world.bounds().size().y / 4.0;
        (is_tall_enough && wall_distances.len() as u32 >= WALL_RAY_COUNT * 7 / 8)
            .then_some(Self { center, clearance })
    }
}

/// Returns the distance to the closest triangle, if the ray hits its front face.
fn cast_to_front_face(world: &World, origin: DVec3, direction: DVec3) -> Option<f64> {
    let hits = world.parts().iter().filter_map(|part| intersect_part(part, origin, direction));
    hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
        .and_then(|hit| hit.is_front_face.then_some(hit.distance))
}

/// The Möller-Trumbore test on every triangle: 18 rays would not amortise a BVH build.
fn intersect_part(part: &Part, origin: DVec3, direction: DVec3) -> Option<Hit> {
    let Geometry::Mesh(mesh) = &part.geometry else { return None };
    let inverse = part.transform.inverse();
    let (origin, direction) = (inverse.transform_point3(origin), inverse.transform_vector3(direction));
    let hits = (0..mesh.triangles.len()).filter_map(|triangle| {
        let [a, b, c] = mesh.triangle_positions(triangle);
        let normal = (b - a).cross(c - a);
        let moment = (origin - a).cross(direction);
        let determinant = -direction.dot(normal);
        let [u, v, distance] =
            [(c - a).dot(moment), (a - b).dot(moment), (origin - a).dot(normal)].map(|x| x / determinant);
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0)
            .then_some(Hit { distance, is_front_face: determinant > 0.0 })
    });
    hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
}
