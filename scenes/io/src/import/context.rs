//! The state of one import: the model's path, its warnings and its texture cache.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::RgbaImage;
use renderbench_model::Image;

use super::error::{Result, ensure, sanitize_message};
use super::files::read_file;
use super::{limits, raster_image};
use crate::Model;

#[derive(Default)]
pub(super) struct ImportContext {
    model_path: PathBuf,
    /// In order of first occurrence.
    warnings: Vec<String>,
    unique_warnings: HashSet<String>,
    /// `None` for a file that failed to load.
    textures: HashMap<PathBuf, Option<Arc<Image>>>,
}

impl ImportContext {
    pub fn new(model_path: &Path) -> Self {
        Self { model_path: model_path.to_owned(), ..Self::default() }
    }

    pub fn model_path(&self) -> &Path {
        &self.model_path
    }

    /// Records `warning`, ignoring duplicates.
    pub fn warn(&mut self, warning: impl AsRef<str>) {
        let warning = sanitize_message(warning.as_ref());
        if self.unique_warnings.insert(warning.clone()) {
            self.warnings.push(warning);
        }
    }

    /// Warns that `count` unsupported `elements` were skipped, unless `count` is 0.
    pub fn warn_skipped(&mut self, count: usize, elements: &str) {
        if count > 0 {
            self.warn(format!("{elements} are not supported; skipped {count}"));
        }
    }

    /// Loads a texture through the cache. On failure, warns and returns `None`.
    pub fn load_texture(&mut self, path: &Path) -> Option<Arc<Image>> {
        if !self.textures.contains_key(path) {
            let image = self.decode_image(path.display(), read_file(path));
            self.textures
                .insert(path.to_owned(), image.map(|image| Arc::new(raster_image::to_texture(&image))));
        }
        self.textures[path].clone()
    }

    /// Decodes the image called `name`. On failure, warns and returns `None`.
    pub fn decode_image(&mut self, name: impl Display, bytes: Result<Vec<u8>>) -> Option<RgbaImage> {
        let image =
            bytes.and_then(|bytes| raster_image::decode_image(&bytes, limits::PIXELS)).inspect_err(|error| {
                self.warn(format!("image {name} is replaced by a constant colour: {}", error.cause()));
            });
        Some(image.ok()?.into_rgba8())
    }

    /// Moves the warnings into `model`. Fails if it has no geometry.
    pub fn finish(self, model: Model) -> Result<Model> {
        let join_warnings = || self.warnings.iter().flat_map(|warning| ["; ", warning]).collect::<String>();
        ensure!(!model.parts.is_empty(), "the file has no renderable geometry{}", join_warnings());
        let warnings =
            self.warnings.iter().map(|warning| format!("{}: {warning}", self.model_path.display()));
        Ok(Model { warnings: warnings.collect(), ..model })
    }
}
