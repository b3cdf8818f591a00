//! A scene: its geometry and environment as functions of time.

use std::sync::Arc;

use glam::DAffine3;

use crate::environment::AnimatedEnvironment;
use crate::fingerprint::FingerprintHasher;
use crate::graph::SceneGraph;
use crate::{ImportStatistics, Inspection};
use renderbench_model::{Camera, Effects, SceneEnvironment, World};

/// The frame count of one benchmark pass over an animated scene.
const FRAMES_PER_PASS: u32 = 8;

/// A scene that can be evaluated at any animation time.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The name in results.
    pub name: String,
    /// The default effects.
    pub effects: Effects,
    /// One message for each missing resource, unsupported feature or ignored option.
    pub warnings: Vec<String>,
    /// At time 0.
    pub(crate) world: Arc<World>,
    /// At time 0.
    pub(crate) environment: SceneEnvironment,
    /// Present if the geometry is animated.
    pub(crate) graph: Option<Arc<SceneGraph>>,
    /// Present if the camera or a light is animated.
    pub(crate) animated_environment: Option<Arc<AnimatedEnvironment>>,
    /// Overrides the environment's camera.
    pub(crate) camera: Option<Camera>,
    pub(crate) duration: f64,
    pub(crate) has_own_camera: bool,
    /// From the source's coordinates to the world's.
    pub(crate) transform: DAffine3,
    pub(crate) statistics: ImportStatistics,
}

/// Returns evenly spaced times in [0, `duration`). The end is excluded, since a loop repeats its first frame there.
pub(crate) fn compute_frame_times(duration: f64) -> Vec<f64> {
    let frame_count = if duration > 0.0 { FRAMES_PER_PASS } else { 1 };
    (0..frame_count).map(|index| duration * f64::from(index) / f64::from(frame_count)).collect()
}

impl Scene {
    /// Creates a scene without animation.
    pub fn new_static(name: &str, world: World, environment: SceneEnvironment, effects: Effects) -> Self {
        Self {
            name: name.to_owned(),
            effects,
            warnings: Vec::new(),
            world: Arc::new(world),
            environment,
            graph: None,
            animated_environment: None,
            camera: None,
            duration: 0.0,
            has_own_camera: true,
            transform: DAffine3::IDENTITY,
            statistics: ImportStatistics::default(),
        }
    }

    /// The geometry and materials at `time` seconds. Each call flattens animated geometry again.
    pub fn world(&self, time: f64) -> Arc<World> {
        self.graph.as_ref().map_or_else(|| self.world.clone(), |graph| Arc::new(graph.flatten(time)))
    }

    /// The camera and lights at `time` seconds.
    pub fn environment(&self, time: f64) -> SceneEnvironment {
        let environment = self
            .animated_environment
            .as_ref()
            .map_or_else(|| self.environment.clone(), |animated| animated.evaluate(time));
        SceneEnvironment { camera: self.camera.unwrap_or(environment.camera), ..environment }
    }

    /// Returns the scene with `camera` as an override; `None` restores its own camera.
    pub fn with_camera(&self, camera: Option<Camera>) -> Self {
        Self { camera, ..self.clone() }
    }

    /// Whether the geometry changes with time.
    pub fn has_animated_geometry(&self) -> bool {
        self.graph.is_some()
    }

    /// Whether the camera is the source's, rather than an automatic one.
    pub fn has_own_camera(&self) -> bool {
        self.has_own_camera
    }

    /// The time of the last keyframe in seconds; 0 for a static scene.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// The animation times of one benchmark pass, starting with 0.
    pub fn frame_times(&self) -> Vec<f64> {
        compute_frame_times(self.duration)
    }

    /// Computes the scene's statistics.
    pub fn inspect(&self) -> Inspection {
        Inspection::new(&self.world, self.transform.inverse(), &self.statistics)
    }

    /// Computes a hexadecimal hash of all that a benchmark pass renders. It reads the whole scene.
    pub fn fingerprint(&self) -> String {
        let mut hasher = FingerprintHasher::default();
        hasher.write_effects(self.effects);
        for time in self.frame_times() {
            hasher.write_environment(&self.environment(time));
            if time == 0.0 || self.has_animated_geometry() {
                hasher.write_world(&self.world(time));
            }
        }
        hasher.finish()
    }
}
