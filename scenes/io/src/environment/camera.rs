//! Validation and evaluation of a document's keyframed camera.

use glam::DVec3;

use crate::file::{Animated, FieldOfView, Positive, Vector, get_end_time};
use crate::validation::{ValidationError, WithPath, ensure};
use crate::{CameraKind, file};
use renderbench_model::{Aabb64, Camera};

const DEFAULT_FOV: f64 = 45.0;

impl file::Camera {
    pub fn kind(&self) -> CameraKind {
        match self {
            Self::Perspective { .. } => CameraKind::Perspective,
            Self::Orthographic { .. } => CameraKind::Orthographic,
            Self::Isometric { .. } => CameraKind::Isometric,
        }
    }

    /// The time of the last keyframe.
    pub fn end_time(&self) -> f64 {
        match self {
            Self::Perspective { position, look_at, up, fov } => {
                position.end_time().max(look_at.end_time()).max(get_end_time(up)).max(get_end_time(fov))
            }
            Self::Orthographic { position, look_at, up, height } => {
                position.end_time().max(look_at.end_time()).max(get_end_time(up)).max(height.end_time())
            }
            Self::Isometric { look_at, cells_across } => look_at.end_time().max(cells_across.end_time()),
        }
    }

    /// Computes an AABB that contains the fog centre at all times.
    pub fn compute_path_bounds(&self) -> Aabb64 {
        let (Self::Perspective { position: fog_center, .. }
        | Self::Orthographic { position: fog_center, .. }
        | Self::Isometric { look_at: fog_center, .. }) = self;
        Aabb64::from_points(fog_center.keyframes().map(|(_, point)| point))
    }

    pub(super) fn validate(&self) -> Result<(), ValidationError> {
        let (Self::Perspective { position, look_at, up, .. }
        | Self::Orthographic { position, look_at, up, .. }) = self
        else {
            return Ok(());
        };
        let is_valid = position
            .keyframes()
            .chain(look_at.keyframes())
            .all(|(time, _)| has_direction(position.evaluate(time), look_at.evaluate(time)));
        ensure(is_valid, || "`look_at` must differ from `position`").with_path("look_at")?;
        up.iter().try_for_each(check_direction).with_path("up")
    }

    pub(super) fn evaluate(&self, time: f64) -> Camera {
        let evaluate_pose =
            |position: &Animated<Vector>, look_at: &Animated<Vector>, up: &Option<Animated<Vector>>| {
                let (from, to) = (position.evaluate(time), look_at.evaluate(time));
                // Between keyframes `position` may coincide with `look_at`; the direction at time 0 is used there.
                let to = if has_direction(from, to) {
                    to
                } else {
                    from + (look_at.evaluate(0.0) - position.evaluate(0.0))
                };
                (from, to, up.as_ref().map_or(DVec3::Y, |up| up.evaluate(time)))
            };
        match self {
            Self::Perspective { position, look_at, up, fov } => {
                let (position, look_at, up) = evaluate_pose(position, look_at, up);
                Camera::Perspective {
                    position,
                    look_at,
                    up,
                    fov: fov.as_ref().map_or(DEFAULT_FOV, |fov| fov.evaluate_scalar(time)),
                }
            }
            Self::Orthographic { position, look_at, up, height } => {
                let (position, look_at, up) = evaluate_pose(position, look_at, up);
                Camera::Orthographic { position, look_at, up, height: height.evaluate_scalar(time) }
            }
            Self::Isometric { look_at, cells_across } => Camera::Isometric {
                look_at: look_at.evaluate(time),
                cells_across: cells_across.evaluate_scalar(time),
            },
        }
    }

    /// Converts an imported camera, applying the model's rotation `rotate`.
    pub fn from_model(camera: Camera, rotate: impl Fn(DVec3) -> DVec3) -> Self {
        let convert_vector = |vector: DVec3| Animated::Constant(rotate(vector).into());
        match camera {
            Camera::Perspective { position, look_at, up, fov } => Self::Perspective {
                position: convert_vector(position),
                look_at: convert_vector(look_at),
                up: Some(convert_vector(up)),
                fov: Some(Animated::Constant(FieldOfView(fov))),
            },
            Camera::Orthographic { position, look_at, up, height } => Self::Orthographic {
                position: convert_vector(position),
                look_at: convert_vector(look_at),
                up: Some(convert_vector(up)),
                height: Animated::Constant(Positive(height)),
            },
            Camera::Isometric { look_at, cells_across } => Self::Isometric {
                look_at: convert_vector(look_at),
                cells_across: Animated::Constant(Positive(cells_across)),
            },
        }
    }
}

pub fn check_direction(direction: &Animated<Vector>) -> Result<(), ValidationError> {
    let is_nonzero = direction.keyframes().all(|(_, vector)| vector.try_normalize().is_some());
    ensure(is_nonzero, || "a direction must not be [0, 0, 0]")
}

fn has_direction(from: DVec3, to: DVec3) -> bool {
    (to - from).try_normalize().is_some()
}
