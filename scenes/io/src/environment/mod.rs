//! Evaluation of a document's camera, lights and fog to the [`SceneEnvironment`] at one animation time.

mod camera;

use glam::DVec3;

use self::camera::check_direction;
use crate::file::{
    Animated, Color, DEFAULT_SUN_ANGLE, Document, NonNegative, Positive, SunAngle, get_end_time,
};
use crate::validation::{ValidationError, WithPath, ensure, try_map_indexed};
use crate::{file, framing};
use renderbench_model::{Aabb64, Camera, Fog, Glow, Light, LightKind, SceneEnvironment};

const DEFAULT_BACKGROUND: DVec3 = DVec3::new(0.1, 0.15, 0.25);
const DEFAULT_AMBIENT: DVec3 = DVec3::splat(0.2);
const DEFAULT_GLOW_COLOR: DVec3 = DVec3::new(0.4, 0.6, 1.0);

/// A scene's keyframed camera and lights, with its constant environment settings.
#[derive(Debug)]
pub struct AnimatedEnvironment {
    /// The constant settings. `evaluate` replaces the camera and lights.
    base: SceneEnvironment,
    camera: file::Camera,
    /// `None` if the scene is lit automatically.
    lights: Option<Vec<file::Light>>,
    /// The AABB of the geometry.
    scene_bounds: Aabb64,
    /// The factor from document units to world units.
    scale: f64,
    /// The extent of the visible geometry. Default radii are fractions of it.
    view_extent: f64,
}

impl AnimatedEnvironment {
    /// `camera` and `scene_bounds` are already multiplied by `scale`.
    pub fn new(document: &Document, camera: file::Camera, scene_bounds: Aabb64, scale: f64) -> Self {
        let view_extent = compute_view_extent(&camera.evaluate(0.0), scene_bounds);
        let resolve_radius = |radius: Option<Positive>, default_fraction: f64| {
            radius.map_or(view_extent * default_fraction, |length| length.0 * scale)
        };
        let glow = document.glow.unwrap_or_default();
        let base = SceneEnvironment {
            camera: camera.evaluate(0.0),
            lights: Vec::new(),
            background: document.background.map_or(DEFAULT_BACKGROUND, DVec3::from),
            ambient: document.ambient.map_or(DEFAULT_AMBIENT, DVec3::from),
            fog: document.fog.map(|fog| Fog {
                start: fog.start.map_or(0.0, |start| start.0 * scale),
                distance: fog.distance.0 * scale,
            }),
            occlusion_radius: resolve_radius(
                document.occlusion.map(|occlusion| occlusion.radius),
                1.0 / 16.0,
            ),
            glow: Glow {
                color: glow.color.map_or(DEFAULT_GLOW_COLOR, DVec3::from),
                radius: resolve_radius(glow.radius, 1.0 / 32.0),
            },
        };
        Self { base, camera, lights: document.lights.clone(), scene_bounds, scale, view_extent }
    }

    pub fn evaluate(&self, time: f64) -> SceneEnvironment {
        let camera = self.camera.evaluate(time);
        let lights = match &self.lights {
            Some(lights) => lights.iter().map(|light| self.evaluate_light(light, time)).collect(),
            None => framing::create_default_lights(&camera, self.scene_bounds),
        };
        SceneEnvironment { camera, lights, ..self.base }
    }

    fn evaluate_light(&self, light: &file::Light, time: f64) -> Light {
        let evaluate_color =
            |color: &Option<Animated<Color>>| color.as_ref().map_or(DVec3::ONE, |color| color.evaluate(time));
        match light {
            file::Light::Sun { to_light, color, angle } => {
                let spread = angle.map_or(DEFAULT_SUN_ANGLE, |angle| angle.0).to_radians().tan();
                Light {
                    kind: LightKind::Directional {
                        to_light: to_light.evaluate(time).normalize_or(DVec3::Y),
                        spread,
                    },
                    color: evaluate_color(color),
                }
            }
            file::Light::Point { position, color, radius, falloff } => {
                let radius = radius.map_or(self.view_extent / 64.0, |radius| radius.0 * self.scale);
                let falloff = falloff.unwrap_or(true);
                Light {
                    kind: LightKind::Point {
                        position: position.evaluate(time) * self.scale,
                        radius,
                        falloff,
                    },
                    color: evaluate_color(color) * if falloff { self.scale * self.scale } else { 1.0 },
                }
            }
        }
    }
}

/// Returns the diagonal of `scene_bounds`, or the extent of the camera's view if that is less.
fn compute_view_extent(camera: &Camera, scene_bounds: Aabb64) -> f64 {
    let camera_extent = match *camera {
        Camera::Perspective { position, look_at, .. } => 2.0 * position.distance(look_at),
        Camera::Orthographic { height, .. } => 2.0 * height,
        Camera::Isometric { cells_across, .. } => cells_across,
    };
    let diagonal = scene_bounds.size().length();
    if diagonal > 0.0 { diagonal.min(camera_extent) } else { camera_extent }
}

/// Validates the constraints between values. Returns the time of the lights' last keyframe.
pub fn validate_environment(document: &Document) -> Result<f64, ValidationError> {
    if let Some(camera) = &document.camera {
        camera.validate().with_path(&*camera.kind().to_string()).with_path("camera")?;
    }
    if let Some(file::Fog { start: Some(start), distance }) = document.fog {
        ensure(start.0 < distance.0, || {
            format!("fog must start before its `distance` of {}, not at {}", distance.0, start.0)
        })
        .with_path("start")
        .with_path("fog")?;
    }
    let end_times = try_map_indexed(document.lights.as_deref().unwrap_or_default(), |light| {
        let (file::Light::Sun { to_light: track, color, .. }
        | file::Light::Point { position: track, color, .. }) = light;
        if let file::Light::Sun { to_light, .. } = light {
            check_direction(to_light).with_path("toward").with_path("sun")?;
        }
        Ok(track.end_time().max(get_end_time(color)))
    });
    Ok(end_times.with_path("lights")?.into_iter().fold(0.0, f64::max))
}

impl file::Light {
    /// Converts an imported light, applying the model's rotation `rotate`.
    pub fn from_model(light: Light, rotate: impl Fn(DVec3) -> DVec3) -> Self {
        let color = Some(Animated::Constant(light.color.into()));
        match light.kind {
            LightKind::Directional { to_light, spread } => Self::Sun {
                to_light: Animated::Constant(rotate(to_light).into()),
                color,
                angle: Some(SunAngle(spread.atan().to_degrees())),
            },
            LightKind::Point { position, radius, falloff } => Self::Point {
                position: Animated::Constant(rotate(position).into()),
                color,
                radius: Some(NonNegative(radius)),
                falloff: Some(falloff),
            },
        }
    }
}
