//! Model importers, one module per file format.
//!
//! An importer converts bytes to a [`Model`]. It validates each count against the file size and the
//! [`limits`] before allocating, warns about unsupported content, and opens referenced files only on the
//! local file system.

mod context;
mod emission;
mod error;
mod files;
mod gltf;
mod heightmap;
pub mod limits;
mod mtl;
mod nff;
mod obj;
mod parts;
mod ply;
mod polygon;
mod raster_image;
mod stl;
mod text;
mod tmx;
mod vox;

use std::path::Path;

use image::DynamicImage;
use renderbench_model::{Heightfield, Image};

use self::context::ImportContext;
pub use self::error::ImportError;
use self::error::{ParseError, Result, ensure};
pub use self::files::list_input_files;
use crate::Model;

type Importer = fn(&[u8], &mut ImportContext) -> Result<Model>;

/// The importer of each file extension.
const IMPORTERS: &[(&str, Importer)] = &[
    ("obj", obj::parse),
    ("gltf", gltf::parse),
    ("glb", gltf::parse),
    ("ply", ply::parse),
    ("stl", stl::parse),
    ("vox", vox::parse),
    ("tmx", tmx::parse),
    ("png", heightmap::parse),
    ("nff", nff::parse),
];

fn find_importer(path: &Path) -> Option<Importer> {
    let extension = path.extension()?;
    IMPORTERS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|&(_, importer)| importer)
}

/// Returns the supported model file extensions as a comma-separated list.
pub(crate) fn format_extensions() -> String {
    IMPORTERS.iter().map(|&(extension, _)| extension).collect::<Vec<_>>().join(", ")
}

/// Returns whether `path` has the extension of a supported model format.
pub fn is_model(path: &Path) -> bool {
    find_importer(path).is_some()
}

/// Loads a model file. The extension of `path` selects the format.
pub fn load(path: &Path) -> Result<Model, ImportError> {
    parse(path, &read(path)?)
}

/// Reads a regular local file of at most [`limits::BYTES`].
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, ImportError> {
    files::read_file(path).map_err(|error| error.into_import_error(path))
}

/// Parses a model from memory. `path` selects the format and is the base for relative file references.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<Model, ImportError> {
    let import = || {
        let importer = find_importer(path)
            .ok_or_else(|| format!("unknown model format; supported extensions: {}", format_extensions()))?;
        ensure!(!bytes.is_empty(), "the file is empty");
        let mut context = ImportContext::new(path);
        let model = importer(bytes, &mut context)?;
        context.finish(model)
    };
    import().map_err(|error: ParseError| error.into_import_error(path))
}

/// Loads an image file as a linear RGB texture.
pub fn texture(path: &Path) -> Result<Image, ImportError> {
    load_image(path, limits::PIXELS, |image| Ok(raster_image::to_texture(&image.into_rgba8())))
}

/// Loads the first channel of an image file as heights in `0..=1`.
pub fn heightfield(path: &Path) -> Result<Heightfield, ImportError> {
    load_image(path, limits::SAMPLES, |image| heightmap::to_heightfield(&image))
}

fn load_image<T>(
    path: &Path,
    pixel_limit: limits::Limit,
    convert: fn(DynamicImage) -> Result<T>,
) -> Result<T, ImportError> {
    let image = raster_image::decode_image(&read(path)?, pixel_limit);
    image.and_then(convert).map_err(|error| error.into_import_error(path))
}
