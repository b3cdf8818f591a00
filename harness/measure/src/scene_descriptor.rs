//! Scene metadata without geometry.

use renderbench_io::{BUILTINS, CameraKind, LoadOptions, Scene, SceneError, import};
use renderbench_model::{Camera, Effects};
use renderbench_results::ISOMETRIC_VIEW_SUFFIX;

/// The metadata of a scene that loaded successfully. Each worker loads the geometry itself.
#[derive(Clone, Debug)]
pub struct SceneDescriptor {
    /// The scene name in results.
    pub name: String,
    /// The name of a built-in scene, or a path.
    pub source: String,
    /// The options with which `source` is loaded.
    pub load: LoadOptions,
    /// A hash of the scene content.
    pub fingerprint: String,
    /// The scene's default effects.
    pub effects: Effects,
    /// The animation time of each view of one pass, in seconds.
    pub frame_times: Vec<f64>,
    /// Missing resources and unsupported features found while loading.
    pub warnings: Vec<String>,
    /// Whether it is a user's file with an automatic camera that is not isometric.
    has_isometric_variant: bool,
}

/// Whether `source` is the name of a built-in scene.
pub fn is_builtin(source: &str) -> bool {
    BUILTINS.iter().any(|builtin| builtin.name == source)
}

impl SceneDescriptor {
    /// Loads a scene and discards its geometry.
    pub fn load(source: &str, options: &LoadOptions) -> Result<Self, SceneError> {
        Ok(Self::from_scene(Scene::load(source, options)?, source, options))
    }

    /// Describes `scene`, which was loaded from `source` with `options`.
    pub fn from_scene(scene: Scene, source: &str, options: &LoadOptions) -> Self {
        let is_isometric = matches!(scene.environment(0.0).camera, Camera::Isometric { .. });
        let has_automatic_camera =
            import::is_model(source.as_ref()) || !is_builtin(source) && !scene.has_own_camera();
        Self {
            source: source.to_owned(),
            load: options.clone(),
            fingerprint: scene.fingerprint(),
            effects: scene.effects,
            frame_times: scene.frame_times(),
            has_isometric_variant: has_automatic_camera && options.camera.is_none() && !is_isometric,
            name: scene.name,
            warnings: scene.warnings,
        }
    }

    /// For a model file or a scene file without a camera, returns the scene with an isometric camera, which the
    /// technique `isometric` supports.
    pub fn create_isometric_variant(&self) -> Result<Option<Self>, SceneError> {
        if !self.has_isometric_variant {
            return Ok(None);
        }
        let options = LoadOptions { camera: Some(CameraKind::Isometric), ..self.load.clone() };
        let variant = Self::load(&self.source, &options)?;
        Ok(Some(Self { name: self.name.clone() + ISOMETRIC_VIEW_SUFFIX, warnings: Vec::new(), ..variant }))
    }

    /// Returns `frame_times`, repeated cyclically to a length of `frame_count`.
    pub fn repeat_frame_times(&self, frame_count: usize) -> Vec<f64> {
        self.frame_times.iter().copied().cycle().take(frame_count).collect()
    }
}
