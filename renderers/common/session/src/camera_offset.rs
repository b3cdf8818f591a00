//! Moves a camera off any surface that it lies on.
//!
//! For a ray that starts on a surface, rounding decides whether t = 0 is a hit, and each technique rounds
//! differently. Every renderer gets its [`View`] from one function, which applies this offset, so no
//! renderer needs a rule of its own.

use glam::{DAffine3, DVec3, Vec3Swizzles};
use renderbench_model::{
    Aabb64, Camera, CameraProjection, Geometry, Heightfield, LightKind, Part, Primitive, Solid, Voxels,
    World, compute_scale_range,
};

use renderbench_geometry::shapes;
use renderbench_model::View;
use renderbench_simd::ScalarF64;

/// The distance within which a camera is on a surface, as a fraction of the view scale.
const CONTACT_TOLERANCE: f64 = 1e-6;
/// The offset from a flat surface, as a fraction of the view scale. It is far above `f32` rounding.
const FLAT_OFFSET: f64 = 1.0 / 4096.0;
/// The offset from a curved surface, as a fraction of the view scale. It exceeds the tessellation error.
const CURVED_OFFSET: f64 = 1.0 / 256.0;
/// The minimum offset as a fraction of the camera's distance from [`World::origin`], which `f32` rounding grows with.
const ROUNDING_OFFSET: f64 = 3e-5;
/// Candidate directions as (forward, up, right) weights, in order of preference. The weights differ, so that no
/// direction lies in a diagonal plane of the camera's axes.
const DIRECTIONS: [[f64; 3]; 4] =
    [[1.0, 0.8, 0.45], [1.0, 0.8, -0.45], [1.0, -0.8, 0.45], [1.0, -0.8, -0.45]];

/// Offsets `view` if its camera is on a surface of `world`. A point light at the camera moves with it.
pub fn apply_camera_offset(view: &mut View, world: &World) {
    let View { camera, environment } = view;
    let view_scale = match environment.camera {
        Camera::Perspective { position, look_at, .. } => position.distance(look_at),
        Camera::Orthographic { height, .. } => height,
        // Its rays start outside the scene.
        Camera::Isometric { .. } => return,
    };
    // Empty bounds have an infinite diagonal.
    let view_scale = view_scale.min(world.bounds().size().length());
    let offset = world.get_camera_offset(&environment.camera, || compute_offset(world, camera, view_scale));
    for light in &mut environment.lights {
        if let LightKind::Point { position, .. } = &mut light.kind
            && *position == camera.position
        {
            *position += offset;
        }
    }
    camera.position += offset;
    camera.fog_center += offset;
    if camera.is_parallel {
        // A face may lie in the plane of the ray origins and not contain `camera.position`. No pixel moves.
        let magnitude = view_scale.max(camera.position.distance(world.origin()) / 16.0);
        camera.position += camera.forward * (ROUNDING_OFFSET * magnitude);
    }
}

fn compute_offset(world: &World, camera: &CameraProjection, view_scale: f64) -> DVec3 {
    let tolerance = CONTACT_TOLERANCE * view_scale + 2.0 * f64::EPSILON * camera.position.length();
    let contacts: Vec<_> =
        (world.get_parts_near(camera.position, tolerance).flat_map(Instance::iter_from_part))
            .filter(|instance| instance.compute_distance(camera.position, tolerance).abs() < tolerance)
            .collect();
    let Some(length) = contacts.iter().map(|contact| contact.get_offset_length(view_scale)).reduce(f64::max)
    else {
        return DVec3::ZERO;
    };
    let rounding_length =
        (ROUNDING_OFFSET * camera.position.distance(world.origin())).min(CURVED_OFFSET * view_scale);
    let length = length.max(rounding_length).max(4.0 * tolerance);

    // Minimises the count of surfaces within `margin`, and then that of solids that contain the position.
    let margin = length / 8.0;
    let count_conflicts = |offset: &DVec3| {
        let distances =
            contacts.iter().map(|contact| contact.compute_distance(camera.position + offset, margin));
        distances.fold((0, 0), |(near_count, inside_count), distance| {
            (near_count + u32::from(distance.abs() < margin), inside_count + u32::from(distance < 0.0))
        })
    };
    let (up, right) = (-camera.pixel_step_y.normalize(), camera.pixel_step_x.normalize());
    let offsets = DIRECTIONS.map(|[a, b, c]| (camera.forward * a + up * b + right * c) * length);
    offsets.into_iter().min_by_key(count_conflicts).unwrap_or_default()
}

/// One instance of a part, with its transforms.
struct Instance<'a> {
    geometry: &'a Geometry,
    to_world: DAffine3,
    to_local: DAffine3,
    min_scale: f64,
}

impl<'a> Instance<'a> {
    fn iter_from_part(part: &'a Part) -> impl Iterator<Item = Self> {
        let (inverse, min_scale) =
            (part.transform.matrix3.inverse(), compute_scale_range(&part.transform.matrix3).0);
        part.instance_transforms().map(move |to_world| Self {
            geometry: &part.geometry,
            to_world,
            to_local: DAffine3::from_mat3_translation(inverse, -(inverse * to_world.translation)),
            min_scale,
        })
    }

    fn get_offset_length(&self, view_scale: f64) -> f64 {
        match self.geometry {
            Geometry::Solid(solid) if is_curved(solid) => {
                CURVED_OFFSET * view_scale.min(solid.bounds(&self.to_world).size().length())
            }
            _ => FLAT_OFFSET * view_scale,
        }
    }

    /// Returns a lower bound on the distance from `point` to the surface if that is below `radius`, and otherwise
    /// any value of at least `radius`. It is negative inside a solid, a voxel or a heightfield.
    fn compute_distance(&self, point: DVec3, radius: f64) -> f64 {
        let (point, radius) = (self.to_local.transform_point3(point), radius / self.min_scale);
        let distance = match self.geometry {
            Geometry::Solid(solid) => compute_solid_distance(solid, point),
            Geometry::Voxels(voxels) => compute_voxel_distance(voxels, point),
            Geometry::Heightfield(field) => compute_heightfield_distance(field, point),
            Geometry::Mesh(mesh) => (0..mesh.triangles.len())
                .map(|triangle| mesh.triangle_positions(triangle))
                .filter(|&corners| Aabb64::from_points(corners).expanded(radius).contains(point))
                .map(|corners| compute_triangle_distance(corners, point))
                .fold(f64::INFINITY, f64::min),
        };
        distance * self.min_scale
    }
}

fn is_curved(solid: &Solid) -> bool {
    use Primitive::{Box, Menger, Octahedron, Plane};
    match solid {
        Solid::Primitive { primitive, rounding, .. } => {
            *rounding > 0.0 || !matches!(primitive, Plane | Box { .. } | Octahedron { .. } | Menger { .. })
        }
        // Surface extraction approximates even flat CSG faces.
        Solid::Csg { .. } => true,
    }
}

fn compute_solid_distance(solid: &Solid, point: DVec3) -> f64 {
    match solid {
        Solid::Primitive { primitive, rounding, .. } => {
            shapes::distance(primitive.map(ScalarF64), point.into()).0 - rounding
        }
        Solid::Csg { operator, blend, children } => {
            let distances = children.iter().enumerate().map(|(index, child)| {
                let distance =
                    compute_solid_distance(&child.solid, child.transform.inverse().transform_point3(point));
                ScalarF64(
                    distance * compute_scale_range(&child.transform.matrix3).0 * operator.child_sign(index),
                )
            });
            let union = distances.reduce(|a, b| shapes::smooth_min(a, b, ScalarF64(*blend)));
            union.map_or(f64::INFINITY, |distance| distance.0 * operator.outer_sign())
        }
    }
}

/// Returns the signed distance to the nearest face in the 3×3×3 cells around `point`, or infinity.
fn compute_voxel_distance(voxels: &Voxels, point: DVec3) -> f64 {
    let is_filled = |cell: DVec3| voxels.slot(cell.as_ivec3()).is_some();
    let is_inside = is_filled(point.floor());
    let distance = (0..27)
        .map(|index| point.floor() + DVec3::from([index % 3, index / 3 % 3, index / 9].map(f64::from)) - 1.0)
        .filter(|&cell| is_filled(cell) != is_inside)
        .map(|cell| point.distance(point.clamp(cell, cell + 1.0)))
        .fold(f64::INFINITY, f64::min);
    if is_inside { -distance } else { distance }
}

/// Returns the signed distance to the intersection of the footprint's prism and the half-space below the triangle
/// at `point`.
fn compute_heightfield_distance(field: &Heightfield, point: DVec3) -> f64 {
    let cell_counts = field.get_cell_counts();
    let cell = point.xz().as_uvec2().min(cell_counts - 1);
    let fraction = point.xz() - cell.as_dvec2();
    let samples = Heightfield::get_cell_triangles(cell)[usize::from(fraction.x > fraction.y)];
    let [a, b, c] = samples.map(|sample| field.get_position(sample));
    let to_top = (point - a).dot((b - a).cross(c - a).normalize());
    let to_walls = (-point.xz()).max(point.xz() - cell_counts.as_dvec2()).max_element();
    to_top.max(to_walls).max(-point.y)
}

/// Returns the maximum of the distances to the triangle's plane and beyond its edges, or infinity if it is degenerate.
fn compute_triangle_distance([a, b, c]: [DVec3; 3], point: DVec3) -> f64 {
    let Some(normal) = (b - a).cross(c - a).try_normalize() else { return f64::INFINITY };
    let to_edges = [(a, b), (b, c), (c, a)]
        .map(|(start, end)| (point - start).dot((end - start).normalize().cross(normal)));
    to_edges.into_iter().fold((point - a).dot(normal).abs(), f64::max)
}

#[cfg(test)]
mod tests {
    use renderbench_io::Scene;

    use super::*;
    use crate::Options;

    /// Shapes that contain the face y = 1 over 0 < x, z < 1, and nothing above it or at x > 1.
    const SHAPES: [&str; 5] = [
        r#"{"box": {"size": [2, 2, 2]}}"#,
        r#"{"difference": {"objects": [{"shape": {"box": {"size": [2, 2, 2]}}}, {"shape": {"sphere": {"radius": 0.5}}}]}}"#,
        r##"{"voxels": {"layers": [["#"]], "palette": {"#": "grey"}}}"##,
        r#"{"mesh": {"vertices": [[0, 1, 0], [0, 1, 1], [1, 1, 1], [1, 1, 0]], "triangles": [[0, 1, 2], [0, 2, 3]]}}"#,
        r#"{"heightfield": {"size": [2, 1, 2], "heights": {"noise": {"samples": 5, "frequency": 1e-12, "octaves": 1}}}}"#,
    ];

    fn get_offset(shape: &str, position: [f64; 3], look_at: [f64; 3]) -> DVec3 {
        let json = format!(
            r#"{{"camera": {{"perspective": {{"position": {position:?}, "look_at": {look_at:?}}}}},
                "materials": {{"grey": {{}}}}, "objects": [{{"shape": {shape}}}]}}"#
        );
        let scene = Scene::from_json("test", &json).unwrap();
        Options::default().create_view(&scene, &scene.world(0.0), 0.0).camera.position - DVec3::from(position)
    }

    #[test]
    fn a_camera_off_the_surface_does_not_move() {
        for shape in SHAPES {
            for position in [[0.5, 1.0001, 0.5], [0.5, 0.9999, 0.5], [1.5, 1.0, 0.5]] {
                assert_eq!(
                    get_offset(shape, position, [0.5, 1.0, -1.0]),
                    DVec3::ZERO,
                    "{shape} {position:?}"
                );
            }
        }
    }

    #[test]
    fn a_camera_on_the_surface_moves_to_the_side_that_it_faces() {
        for shape in SHAPES {
            for (target_y, expected_sign) in [(9.0, 1.0), (1.0, 1.0), (-9.0, -1.0)] {
                let offset = get_offset(shape, [0.5, 1.0, 0.5], [0.5, target_y, -1.0]);
                assert!((1e-4..0.02).contains(&(offset.y * expected_sign)), "{shape} {target_y}: {offset}");
            }
        }
    }

    #[test]
    fn a_camera_on_an_edge_moves_off_both_faces() {
        let offset = get_offset(r#"{"menger": {"size": 3, "level": 1}}"#, [0.5, 1.0, -0.5], [0.0, 1.0, -2.0]);
        assert!(offset.x.abs().min(offset.z.abs()) > 4e-5, "{offset}");
    }

    #[test]
    fn a_camera_that_looks_along_a_face_moves_outward() {
        assert!(get_offset(SHAPES[0], [0.0, -1.0, 0.0], [0.0, -1.0, -1.0]).y < 0.0);
        assert!(get_offset(SHAPES[0], [-1.0, 0.0, 0.0], [-1.0, 0.0, -1.0]).x < 0.0);
        assert!(get_offset(SHAPES[2], [0.0, 0.5, 0.5], [0.0, 0.5, -1.0]).x < 0.0);
    }
}
