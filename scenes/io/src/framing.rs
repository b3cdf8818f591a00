//! The automatic camera and lights of a scene that defines none.

use glam::{DQuat, DVec2, DVec3};

use crate::file::{Animated, DEFAULT_SUN_ANGLE, FieldOfView, Keyframes, NonNegative, Positive};
use crate::hull::visit_hull_points;
use crate::room::Room;

use crate::{CameraKind, file};
use renderbench_model::{Aabb64, Camera, Geometry, IsometricTiling, Light, LightKind, Size, World};

/// The image size that scenes are framed for. The vertical field of view is fixed, so a narrower image is cropped.
const FRAMING_SIZE: Size = Size { width: 1280, height: 720 };
const ASPECT_RATIO: f64 = FRAMING_SIZE.width as f64 / FRAMING_SIZE.height as f64;
/// The maximum fraction of the image width and height that the geometry covers.
const FILL_FRACTION: f64 = 0.9;
const EXTERIOR_FOV: f64 = 35.0;
const INTERIOR_FOV: f64 = 60.0;
/// The number of keyframe intervals in a camera path.
const SEGMENT_COUNT: u32 = 8;

/// The geometry to frame, decimated to a few thousand points.
pub struct FramingTarget {
    /// Relative to the centre of `bounds`.
    points: Vec<DVec3>,
    bounds: Aabb64,
    has_voxels: bool,
}

/// The path of an automatic camera.
#[derive(Clone, Copy)]
pub enum CameraPath {
    /// One orbit at 25° elevation.
    Orbit,
    /// A ±15° arc around +Z, for geometry that encloses its lights.
    Front,
    /// One orbit around the centre of a room. An orthographic camera orbits outside it.
    Interior(Room),
}

impl FramingTarget {
    /// Keeps one hull point of `worlds` in each cell of a uniform grid.
    pub fn new(worlds: &[&World]) -> Self {
        const GRID_RESOLUTION: usize = 40;
        let world_bounds: Aabb64 = worlds.iter().map(|world| world.bounds()).collect();
        let cells_per_unit = GRID_RESOLUTION as f64 / world_bounds.size();
        let (mut grid, mut bounds) = (vec![None; GRID_RESOLUTION.pow(3)], Aabb64::EMPTY);
        for part in worlds.iter().flat_map(|world| world.parts()) {
            visit_hull_points(part, &mut |point| {
                let [x, y, z] = ((point - world_bounds.min) * cells_per_unit)
                    .to_array()
                    .map(|cell| (cell as usize).min(GRID_RESOLUTION - 1));
                grid[(z * GRID_RESOLUTION + y) * GRID_RESOLUTION + x] = Some(point);
                bounds = bounds.union(Aabb64::from_points([point]));
            });
        }
        let has_voxels = worlds
            .iter()
            .flat_map(|world| world.parts())
            .any(|part| matches!(part.geometry, Geometry::Voxels(_)));
        if bounds.is_empty() || bounds.min == bounds.max {
            let origin = worlds.first().map_or(DVec3::ZERO, |world| world.origin());
            let cube = Aabb64::from_half_extent(DVec3::ONE);
            return Self { points: cube.corners().into(), bounds: cube.translated(origin), has_voxels };
        }
        // A small cube at the centre prevents a zero projected size for a line that is parallel to the view
        // direction.
        let padding = Aabb64::from_half_extent(DVec3::splat(bounds.size().length() / 64.0)).corners();
        Self {
            points: grid.into_iter().flatten().map(|point| point - bounds.center()).chain(padding).collect(),
            bounds,
            has_voxels,
        }
    }

    pub fn bounds(&self) -> Aabb64 {
        self.bounds
    }

    /// Returns a camera that frames the geometry for `duration` seconds, and the scale factor that the scene needs.
    pub fn create_camera(&self, kind: CameraKind, path: CameraPath, duration: f64) -> (file::Camera, f64) {
        let center = self.bounds.center();
        let camera = match (kind, path) {
            (CameraKind::Isometric, _) => return self.create_isometric_camera(),
            (CameraKind::Perspective, CameraPath::Interior(Room { center, clearance })) => {
                file::Camera::Perspective {
                    position: path.create_track(duration, |rotation| {
                        (center + rotation * DVec3::Z * clearance * 0.8).into()
                    }),
                    look_at: Animated::Constant(center.into()),
                    up: None,
                    fov: Some(Animated::Constant(FieldOfView(INTERIOR_FOV))),
                }
            }
            (CameraKind::Perspective, _) => file::Camera::Perspective {
                position: path.create_track(duration, |rotation| {
                    (center + rotation * self.fit_perspective_position(rotation)).into()
                }),
                look_at: path.create_track(duration, |rotation| {
                    (center + rotation * self.fit_perspective_position(rotation).with_z(0.0)).into()
                }),
                up: None,
                fov: Some(Animated::Constant(FieldOfView(EXTERIOR_FOV))),
            },
            (CameraKind::Orthographic, _) => file::Camera::Orthographic {
                position: path.create_track(duration, |rotation| {
                    (center + rotation * DVec3::Z * self.bounds.size().length() * 2.0).into()
                }),
                look_at: Animated::Constant(center.into()),
                up: None,
                height: path.create_track(duration, |rotation| {
                    Positive(
                        2.0 / FILL_FRACTION
                            * self.compute_max(rotation, |point| {
                                (point.x.abs() / ASPECT_RATIO).max(point.y.abs())
                            }),
                    )
                }),
            },
        };
        (camera, 1.0)
    }

    /// Returns the nearest position, in view space, from which the frustum contains every point. Each side plane is
    /// made tangent to the points, and opposite planes intersect at the camera.
    fn fit_perspective_position(&self, rotation: DQuat) -> DVec3 {
        let slopes = DVec2::new(ASPECT_RATIO, 1.0) * FILL_FRACTION * (EXTERIOR_FOV.to_radians() / 2.0).tan();
        let [horizontal, vertical] = [0, 1].map(|axis| {
            let [low, high] = [-1.0, 1.0]
                .map(|side| self.compute_max(rotation, |point| point.z + side * point[axis] / slopes[axis]));
            DVec2::new((high - low) * slopes[axis], high + low) / 2.0
        });
        DVec3::new(horizontal.x, vertical.x, horizontal.y.max(vertical.y))
    }

    /// Returns the maximum of `objective` over the points, in the view space of `rotation`.
    fn compute_max(&self, rotation: DQuat, objective: impl Fn(DVec3) -> f64) -> f64 {
        self.points.iter().map(|&point| objective(rotation.inverse() * point)).fold(0.0, f64::max)
    }

    fn create_isometric_camera(&self) -> (file::Camera, f64) {
        let unit_tiling = IsometricTiling { tile_width: 1, origin: DVec2::ZERO };
        let projected_bounds =
            Aabb64::from_points(self.points.iter().map(|&point| unit_tiling.project(point).extend(0.0)));
        let tile_width = FILL_FRACTION * f64::from(FRAMING_SIZE.width)
            / projected_bounds.size().x.max(projected_bounds.size().y * ASPECT_RATIO);
        // The minimum tile width is 4 pixels, so a large scene is scaled down by a power of two. Voxel scenes are
        // scaled only when necessary; others get tiles that are wide enough for small images too.
        let min_tile_width = if self.has_voxels { 4.0 * FILL_FRACTION } else { 32.0 };
        let scale = (tile_width / min_tile_width).log2().floor().min(0.0).exp2();
        // Round the tile width down to a multiple of 4. The factor 1.001 makes other image widths round down too.
        let tile_width = 4.0 * (tile_width / scale / 4.0).floor().max(1.0);
        let cells_across = Animated::Constant(Positive(1.001 * f64::from(FRAMING_SIZE.width) / tile_width));
        let projected_center = projected_bounds.center();
        let look_at = self.bounds.center()
            + DVec3::new(1.0, 0.0, -1.0) * projected_center.x
            + DVec3::new(1.0, -2.0, 1.0) * projected_center.y / 1.5;
        (
            file::Camera::Isometric { look_at: Animated::Constant((look_at * scale).into()), cells_across },
            scale,
        )
    }
}

impl CameraPath {
    /// Creates a looping track from `get_value`, which receives the rotation from view space to world space.
    fn create_track<T>(self, duration: f64, get_value: impl Fn(DQuat) -> T) -> Animated<T> {
        let create_keyframe = |index: u32| {
            let phase_degrees = f64::from(index % SEGMENT_COUNT) / f64::from(SEGMENT_COUNT) * 360.0;
            let (azimuth, elevation): (f64, f64) = match self {
                Self::Orbit => (30.0 + phase_degrees, 25.0),
                Self::Interior(_) => (30.0 + phase_degrees, 8.0),
                Self::Front => (15.0 * phase_degrees.to_radians().sin(), 2.0),
            };
            let rotation = DQuat::from_rotation_y(azimuth.to_radians())
                * DQuat::from_rotation_x(-elevation.to_radians());
            (NonNegative(duration * f64::from(index) / f64::from(SEGMENT_COUNT)), get_value(rotation))
        };
        Animated::Keyframed(Keyframes::Smooth((0..=SEGMENT_COUNT).map(create_keyframe).collect()))
    }
}

/// Returns a directional key light above, behind and left of `camera`. Adds a headlight if the camera is inside
/// `scene_bounds`, where the key light may be occluded.
pub fn create_default_lights(camera: &Camera, scene_bounds: Aabb64) -> Vec<Light> {
    let projection = camera.create_projection(FRAMING_SIZE, scene_bounds);
    let right = projection.pixel_step_x.normalize();
    let up = match *camera {
        Camera::Perspective { up, .. } | Camera::Orthographic { up, .. } => up.normalize_or(DVec3::Y),
        Camera::Isometric { .. } => DVec3::Y,
    };
    let height = if projection.forward.dot(up) > 0.5 { -0.72 } else { 0.72 };
    let to_light = (right.cross(up) * 0.56 - right * 0.42 + up * height).normalize();
    let key_light = LightKind::Directional { to_light, spread: DEFAULT_SUN_ANGLE.to_radians().tan() };
    if projection.is_parallel || !scene_bounds.contains(projection.position) {
        return vec![Light { kind: key_light, color: DVec3::new(0.88, 0.85, 0.8) }];
    }
    let headlight = LightKind::Point { position: projection.position, radius: 0.0, falloff: false };
    [(key_light, 0.4), (headlight, 0.65)]
        .map(|(kind, intensity)| Light { kind, color: DVec3::splat(intensity) })
        .into()
}
