//! Wavefront MTL: the material libraries of an OBJ file.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::{Affine2, DVec3, Mat2, Vec2};
use renderbench_model::{Mapping, Material, Texture};

use super::context::ImportContext;
use super::error::Result;
use super::files::{read_file, resolve_path};
use super::text::{self, read_number, read_vector, split_first_token, tokenize};

/// The union of the libraries that a model references.
#[derive(Default)]
pub(super) struct MaterialLibrary {
    definitions: HashMap<String, MaterialDefinition>,
    /// Whether a library failed to load. If so, undefined materials get no warning of their own.
    has_missing_file: bool,
}

/// A converted material, with the MTL properties that [`Material`] lacks.
#[derive(Default)]
pub(super) struct MtlMaterial {
    pub material: Material,
    pub emission: DVec3,
    /// Applies to OBJ texture coordinates, whose v axis points up.
    pub uv_transform: Affine2,
}

/// The statements of one `newmtl` block.
#[derive(Default)]
struct MaterialDefinition {
    diffuse: Option<DVec3>,
    specular: DVec3,
    emission: DVec3,
    opacity: Option<f64>,
    ior: Option<f64>,
    illumination_model: f64,
    texture_path: Option<PathBuf>,
    /// From the texture options `-s` and `-o`.
    uv_transform: Affine2,
    has_alpha_map: bool,
}

impl MaterialLibrary {
    /// Loads the libraries named by the arguments of each `mtllib` statement.
    pub fn load(mtllib_arguments: &[String], context: &mut ImportContext) -> Result<Self> {
        let mut library = Self::default();
        let mut visited = HashSet::new();
        let model_path = context.model_path().to_owned();
        let paths =
            mtllib_arguments.iter().flat_map(|arguments| resolve_library_paths(&model_path, arguments));
        for path in paths.filter(|path| visited.insert(path.clone())) {
            match read_file(&path) {
                Ok(bytes) => library.parse_file(&bytes, &path).map_err(|error| error.with_path(&path))?,
                Err(error) => {
                    library.has_missing_file = true;
                    context.warn(format!(
                        "the materials of {} are replaced by the default material: {}",
                        path.display(),
                        error.cause()
                    ));
                }
            }
        }
        Ok(library)
    }

    /// Adds the definitions of one file. The first definition of a name takes precedence.
    fn parse_file(&mut self, bytes: &[u8], path: &Path) -> Result<()> {
        let mut definitions: Vec<(String, MaterialDefinition)> = Vec::new();
        text::for_each_statement(&text::decode(bytes), |keyword, arguments| {
            match (keyword.to_ascii_lowercase().as_str(), definitions.last_mut()) {
                ("newmtl", _) => {
                    definitions.push((text::parse_name(arguments).to_owned(), Default::default()))
                }
                (keyword, Some((_, definition))) => definition.parse_statement(keyword, arguments, path)?,
                _ => {}
            }
            Ok(())
        })?;
        for (name, definition) in definitions {
            self.definitions.entry(name).or_insert(definition);
        }
        Ok(())
    }

    /// Converts the material called `name`. It is textured only if the mesh `has_uvs`.
    pub fn get_material(
        &self,
        name: &str,
        has_uvs: bool,
        context: &mut ImportContext,
    ) -> Option<MtlMaterial> {
        let definition = self.definitions.get(name);
        if definition.is_none() && !self.has_missing_file && !["", "(null)", "None"].contains(&name) {
            context
                .warn(format!("material `{name}` is not defined in any library; using the default material"));
        }
        definition.map(|definition| MtlMaterial {
            material: definition.to_material(has_uvs, context),
            emission: definition.emission,
            uv_transform: definition.uv_transform,
        })
    }
}

/// Resolves `arguments` as one file name that contains spaces or, as the specification defines, as several
/// names.
fn resolve_library_paths(model_path: &Path, arguments: &str) -> Vec<PathBuf> {
    let is_list = tokenize(arguments).all(|name| name.to_ascii_lowercase().ends_with(".mtl"));
    let single_path = resolve_file_argument(model_path, arguments);
    if is_list && !single_path.exists() {
        tokenize(arguments).map(|name| resolve_path(model_path, name)).collect()
    } else {
        vec![single_path]
    }
}

/// Resolves a file name that may be quoted or followed by a comment.
fn resolve_file_argument(referrer: &Path, argument: &str) -> PathBuf {
    let literal_path = resolve_path(referrer, argument.trim_matches('"'));
    let uncommented = argument.split(" #").next().unwrap_or(argument).trim_ascii_end();
    if literal_path.exists() { literal_path } else { resolve_path(referrer, uncommented.trim_matches('"')) }
}

impl MaterialDefinition {
    fn parse_statement(&mut self, keyword: &str, arguments: &str, library_path: &Path) -> Result<()> {
        let parse_scalar = || read_number(&mut tokenize(arguments).filter(|&token| token != "-halo"));
        match keyword {
            "kd" => self.diffuse = parse_color(arguments)?,
            "ks" => self.specular = parse_color(arguments)?.unwrap_or_default(),
            "ke" => self.emission = parse_color(arguments)?.unwrap_or_default(),
            "d" => self.opacity = Some(parse_scalar()?),
            "tr" => self.opacity = self.opacity.or(Some(1.0 - parse_scalar()?)),
            "ni" => self.ior = Some(parse_scalar()?),
            "illum" => self.illumination_model = parse_scalar()?,
            "map_kd" if !arguments.is_empty() => {
                let file_name = self.parse_texture_options(arguments);
                self.texture_path = Some(resolve_file_argument(library_path, file_name));
            }
            "map_d" => self.has_alpha_map = true,
            _ => {}
        }
        Ok(())
    }

    /// Consumes the options of a texture statement and returns the file name that follows them.
    fn parse_texture_options<'a>(&mut self, mut arguments: &'a str) -> &'a str {
        loop {
            let (option, mut tail) = split_first_token(arguments);
            match option {
                "-o" | "-s" | "-t" | "-mm" => {
                    let mut values = Vec::new();
                    while let Ok(value) = text::parse_number(split_first_token(tail).0) {
                        values.push(value as f32);
                        tail = split_first_token(tail).1;
                    }
                    let to_vec2 =
                        |default| Vec2::from([0, 1].map(|axis| values.get(axis).copied().unwrap_or(default)));
                    match option {
                        "-o" => self.uv_transform.translation = to_vec2(0.0),
                        "-s" => self.uv_transform.matrix2 = Mat2::from_diagonal(to_vec2(1.0)),
                        _ => {}
                    }
                }
                "-blendu" | "-blendv" | "-bm" | "-boost" | "-cc" | "-clamp" | "-colorspace" | "-imfchan"
                | "-texres" | "-type" => tail = split_first_token(tail).1,
                _ => return arguments,
            }
            arguments = tail;
        }
    }

    fn to_material(&self, has_uvs: bool, context: &mut ImportContext) -> Material {
        let image = self.texture_path.as_ref().and_then(|path| context.load_texture(path));
        if image.is_some() && !has_uvs {
            context.warn("the mesh has no texture coordinates, so its textures are ignored");
        }
        if self.has_alpha_map {
            context.warn("alpha maps (`map_d`) are not supported; those surfaces have full coverage");
        }
        let texture = image.filter(|_| has_uvs).map(|image| Texture { image, mapping: Mapping::Uv });
        // Maya writes `Kd 0 0 0` for a textured material, meaning that the texture alone is the albedo.
        let diffuse = self.diffuse.filter(|&color| self.texture_path.is_none() || color != DVec3::ZERO);
        let color = diffuse.unwrap_or(if texture.is_some() { DVec3::ONE } else { Material::default().color });
        let transmit = 1.0 - self.opacity.unwrap_or(1.0).clamp(0.0, 1.0);
        let is_reflective = (3.0..=7.0).contains(&self.illumination_model);
        let reflect =
            if is_reflective { (self.specular.element_sum() / 3.0).min(1.0 - transmit) } else { 0.0 };
        Material { color, reflect, transmit, ior: self.ior.filter(|&ior| ior > 0.0).unwrap_or(1.0), texture }
    }
}

/// Parses a grey value or an RGB triple. Returns `None` for spectral and CIE XYZ colours.
fn parse_color(arguments: &str) -> Result<Option<DVec3>> {
    let tokens = &mut tokenize(arguments);
    let color = match (split_first_token(arguments).0, tokens.clone().count()) {
        ("spectral" | "xyz", _) => return Ok(None),
        (_, 1) => DVec3::splat(read_number(tokens)?),
        _ => read_vector(tokens)?,
    };
    Ok(Some(color.max(DVec3::ZERO)))
}
