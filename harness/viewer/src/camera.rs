//! Fly-camera controls.

use std::f64::consts::PI;

use glam::{DQuat, DVec2, DVec3};
use renderbench_model::Camera;
use serde_json::{Value, json};

/// The minimum angle, in radians, between the view direction and the up axis. Crossing a pole would flip the view.
const MIN_POLAR_ANGLE: f64 = 0.02;

/// Rotates `camera` by `rotation` (yaw right and pitch up, in radians), then translates it by `movement` (right, up
/// and forward) times `speed`. A parallel projection zooms instead of moving forward, and its extent replaces `speed`.
pub fn move_camera(camera: Camera, rotation: DVec2, movement: DVec3, speed: f64) -> Camera {
    let zoom = |extent: f64| (extent * (-movement.z).exp()).clamp(1e-9, 1e12);
    match camera {
        Camera::Perspective { position, look_at, up, fov } => {
            let pose = Pose { position, look_at }.transform(up, rotation, movement * speed);
            Camera::Perspective { position: pose.position, look_at: pose.look_at, up, fov }
        }
        Camera::Orthographic { position, look_at, up, height } => {
            let pose = Pose { position, look_at }.transform(up, rotation, movement.with_z(0.0) * height);
            Camera::Orthographic { position: pose.position, look_at: pose.look_at, up, height: zoom(height) }
        }
        Camera::Isometric { look_at, cells_across } => {
            let pan = DVec3::new(movement.x - movement.y, 0.0, -movement.x - movement.y) * cells_across / 2.0;
            Camera::Isometric { look_at: look_at + pan, cells_across: zoom(cells_across) }
        }
    }
}

struct Pose {
    position: DVec3,
    look_at: DVec3,
}

impl Pose {
    fn transform(self, up: DVec3, rotation: DVec2, translation: DVec3) -> Self {
        let up = up.normalize_or(DVec3::Y);
        let forward = self.look_at - self.position;
        // The projection uses the same fallbacks where `forward` is parallel to `up`.
        let right = [up, DVec3::Y, DVec3::NEG_Z].into_iter().find_map(|up| forward.cross(up).try_normalize());
        let right = right.unwrap_or(DVec3::X);
        let polar_angle = forward.angle_between(up);
        let max_pitch = (polar_angle - MIN_POLAR_ANGLE).max(0.0);
        let min_pitch = (polar_angle + MIN_POLAR_ANGLE - PI).min(0.0);
        let pitch = rotation.y.min(max_pitch).max(min_pitch);
        let forward =
            DQuat::from_axis_angle(up, -rotation.x) * DQuat::from_axis_angle(right, pitch) * forward;
        let position =
            self.position + right * translation.x + up * translation.y + forward.normalize() * translation.z;
        Self { position, look_at: position + forward }
    }
}

/// Sets the pitch and roll of a perspective camera to zero, as `dda-columns` requires.
pub fn level_camera(camera: Camera) -> Camera {
    let Camera::Perspective { position, look_at, fov, .. } = camera else { return camera };
    let forward = look_at - position;
    let look_at = position + forward.with_y(0.0).normalize_or(DVec3::NEG_Z) * forward.length();
    Camera::Perspective { position, look_at, up: DVec3::Y, fov }
}

/// Returns a scene file that contains only `camera`.
pub fn serialize_camera(camera: Camera) -> Value {
    let camera = match camera {
        Camera::Perspective { position, look_at, up, fov } => {
            let [position, look_at, up] = [position, look_at, up].map(<[f64; 3]>::from);
            json!({"perspective": {"position": position, "look_at": look_at, "up": up, "fov": fov}})
        }
        Camera::Orthographic { position, look_at, up, height } => {
            let [position, look_at, up] = [position, look_at, up].map(<[f64; 3]>::from);
            json!({"orthographic": {"position": position, "look_at": look_at, "up": up, "height": height}})
        }
        Camera::Isometric { look_at, cells_across } => {
            json!({"isometric": {"look_at": look_at.to_array(), "cells_across": cells_across}})
        }
    };
    json!({"camera": camera})
}

#[cfg(test)]
mod tests {
    use renderbench_io::Scene;
    use renderbench_model::{Aabb64, CameraProjection, Size};

    use super::*;

    const CAMERAS: [Camera; 3] = [
        Camera::Perspective { position: DVec3::ONE, look_at: DVec3::ZERO, up: DVec3::Y, fov: 50.0 },
        Camera::Orthographic { position: DVec3::Y, look_at: DVec3::ZERO, up: DVec3::Y, height: 3.0 },
        Camera::Isometric { look_at: DVec3::X, cells_across: 9.0 },
    ];

    fn create_projection(camera: Camera) -> CameraProjection {
        camera.create_projection(Size { width: 64, height: 36 }, Aabb64::EMPTY)
    }

    #[test]
    fn moved_camera_round_trips_through_a_scene_file() {
        for camera in CAMERAS {
            let expected = move_camera(camera, DVec2::new(0.3, 9.0), DVec3::new(0.1, 0.2, 0.3), 2.0);
            let scene = Scene::from_json("moved", &serialize_camera(expected).to_string()).unwrap();
            assert_eq!(scene.environment(0.0).camera, expected);
        }
    }

    #[test]
    fn positive_x_movement_follows_the_image_x_axis() {
        for camera in CAMERAS {
            let before = create_projection(camera);
            let after = create_projection(move_camera(camera, DVec2::ZERO, DVec3::X, 1.0));
            let direction = (after.fog_center - before.fog_center).normalize();
            assert!(direction.abs_diff_eq(before.pixel_step_x.normalize(), 1e-9), "{camera:?}");
        }
    }

    #[test]
    fn positive_rotation_turns_right_and_up() {
        let before = create_projection(CAMERAS[0]);
        let after = create_projection(move_camera(CAMERAS[0], DVec2::splat(0.1), DVec3::ZERO, 1.0));
        assert!(after.forward.dot(before.pixel_step_x) > 0.0);
        assert!(after.forward.dot(before.pixel_step_y) < 0.0);
    }
}
