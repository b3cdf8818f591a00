//! Loading of a [`Scene`] from a built-in name, a scene file or a model file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Vec3Swizzles};

use crate::build::build_scene;
use crate::compile::compile_graph;
use crate::file::{Color, Document, Text};
use crate::graph::SceneGraph;
use crate::node::{Node, NodeKind, snap_rotation};
use crate::validation::{ValidationError, ensure, suggest_name};
use crate::{BUILTINS, CameraKind, LoadOptions, Model, Scene, SceneError, file, import};
use renderbench_model::Aabb64;

/// The maximum depth of nested scene files.
const MAX_INCLUDE_DEPTH: usize = 16;

impl Scene {
    /// Loads a built-in scene by its name, or a scene file or a model file by its path.
    pub fn load(source: &str, options: &LoadOptions) -> Result<Self, SceneError> {
        let path = Path::new(source);
        let builtin = BUILTINS.iter().find(|builtin| builtin.name == source);
        let mut scene = if let Some(builtin) = builtin {
            let scene = Loader::default().load_document(
                &builtin.generate_document(options)?,
                Path::new(""),
                options.camera,
            );
            scene.map_err(|error| error.into_scene_error(source))?
        } else if import::is_model(path) {
            load_model_as_scene(path, options)?
        } else if path.extension().is_none() && !path.exists() {
            let hint = suggest_name(source, BUILTINS.iter().map(|builtin| builtin.name));
            return Err(SceneError::Usage(format!(
                "`{source}` is neither a file nor a built-in scene; {hint}"
            )));
        } else {
            Loader::default().load_file(path, options.camera)?
        };
        scene.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let ignored = options.list_ignored_options(builtin.is_some(), import::is_model(path));
        scene.warnings.extend(ignored.map(|warning| format!("{source}: {warning}")));
        Ok(scene)
    }

    /// Loads a scene file from `text`. `name` is used as its path.
    pub fn from_json(name: &str, text: &str) -> Result<Self, SceneError> {
        Ok(Self { name: name.to_owned(), ..Loader::default().load_text(Path::new(name), text, None)? })
    }
}

/// Reads scene files, and caches the files that they include.
#[derive(Default)]
struct Loader {
    /// The canonical paths of the scene files being read, outermost first.
    include_stack: Vec<PathBuf>,
    models: HashMap<PathBuf, Arc<Model>>,
    warnings: Vec<String>,
}

impl Loader {
    fn load_file(&mut self, path: &Path, camera_kind: Option<CameraKind>) -> Result<Scene, SceneError> {
        let create_error = |cause: &str| Err(SceneError::Usage(format!("{} {cause}", path.display())));
        let canonical_path = canonicalize_path(path)?;
        if self.include_stack.contains(&canonical_path) {
            return create_error("includes itself");
        }
        if self.include_stack.len() == MAX_INCLUDE_DEPTH {
            return create_error(&format!("is included more than {MAX_INCLUDE_DEPTH} files deep"));
        }
        let bytes = import::read(path)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let is_json = path
            .extension()
            .is_some_and(|extension| extension.to_string_lossy().to_lowercase().starts_with("json"));
        if !is_json && !text.trim_start().starts_with(['{', '/']) {
            // This is not a scene file. The importer's error lists the supported formats.
            import::parse(path, &bytes)?;
        }
        self.include_stack.push(canonical_path);
        let scene = self.load_text(path, &text, camera_kind);
        self.include_stack.pop();
        scene
    }

    fn load_text(
        &mut self,
        path: &Path,
        text: &str,
        camera_kind: Option<CameraKind>,
    ) -> Result<Scene, SceneError> {
        let text = Text::new(text);
        let directory = path.parent().unwrap_or(path);
        let scene = text.parse().and_then(|document| self.load_document(&document, directory, camera_kind));
        scene.map_err(|error| text.locate_error(path, error))
    }

    fn load_document(
        &mut self,
        document: &Document,
        directory: &Path,
        camera_kind: Option<CameraKind>,
    ) -> Result<Scene, ValidationError> {
        let graph = compile_graph(document, directory, &mut |path| self.load_included(path))?;
        // The repetition would be clipped around the included scene's camera, and its edge would be visible.
        ensure(
            self.include_stack.len() < 2 || !graph.root.statistics.is_infinite,
            || "an included scene cannot contain an endless `repeat`",
        )?;
        let scene = build_scene(document, graph, camera_kind)?;
        Ok(Scene { warnings: self.warnings.clone(), ..scene })
    }

    /// Loads the geometry and materials of a model, or of a scene file at time 0.
    fn load_included(&mut self, path: &Path) -> Result<Arc<Model>, SceneError> {
        let canonical_path = canonicalize_path(path)?;
        if let Some(model) = self.models.get(&canonical_path) {
            return Ok(model.clone());
        }
        let model = if import::is_model(path) {
            import::load(path)?
        } else {
            let scene = self.load_file(path, None)?;
            let warning = scene
                .has_animated_geometry()
                .then(|| format!("{}: the animation of an included scene is ignored", path.display()));
            let materials = scene.world.materials().to_vec();
            let parts = scene.world.parts().to_vec();
            Model { materials, parts, warnings: Vec::from_iter(warning), ..Model::default() }
        };
        self.warnings.extend_from_slice(&model.warnings);
        Ok(self.models.entry(canonical_path).or_insert(Arc::new(model)).clone())
    }
}

/// Returns the canonical form of `path`.
pub fn canonicalize_path(path: &Path) -> Result<PathBuf, SceneError> {
    path.canonicalize().map_err(|cause| SceneError::Unreadable { file: path.to_owned(), cause })
}

/// Loads a model as a scene: rotated to Y up, with the camera, lights and settings that it defines.
pub fn load_model_as_scene(path: &Path, options: &LoadOptions) -> Result<Scene, SceneError> {
    let model = import::load(path)?;
    let up = match options.up {
        // The importer has already converted a grid from Z up, but `up` names an axis of the file.
        Some(up) if model.statistics.bounds.is_some() => DVec3::new(1.0, 1.0, -1.0) * up.direction().xzy(),
        Some(up) => up.direction(),
        None => model.up.unwrap_or(DVec3::Y),
    };
    let transform = snap_rotation(DAffine3::from_quat(DQuat::from_rotation_arc(up, DVec3::Y)));
    let rotate = |vector| transform.transform_vector3(vector);
    let lights: Vec<_> = model.lights.iter().map(|&light| file::Light::from_model(light, rotate)).collect();
    let document = Document {
        camera: model.camera.map(|camera| file::Camera::from_model(camera, rotate)),
        lights: (!lights.is_empty()).then_some(lights),
        background: model.background.map(Color::from),
        ambient: model.ambient.map(Color::from),
        effects: model.effects.map(|effects| effects.iter().collect()),
        ..Document::default()
    };
    let root = Node::from_kind(NodeKind::Parts(model.parts.into()));
    let graph = SceneGraph {
        root,
        materials: model.materials,
        named_material_count: 0,
        transform,
        repetition_bounds: Aabb64::EMPTY,
        end_time: 0.0,
    };
    let scene = build_scene(&document, graph, options.camera)
        .map_err(|error| error.into_scene_error(path.display()))?;
    Ok(Scene { warnings: model.warnings, statistics: model.statistics, ..scene })
}
