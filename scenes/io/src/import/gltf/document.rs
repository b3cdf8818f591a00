//! The JSON document of a glTF file, and the GLB container.
//!
//! `gltf_json` supplies most types. [`Node`] is declared here to keep its transform in `f64`.

use std::collections::HashMap;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use gltf_json::extensions::scene::khr_lights_punctual::Light;
use gltf_json::validation::Checked;
use gltf_json::{Accessor, Buffer, Camera, Image, Index, Material, Mesh, Texture, buffer, texture};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::import::error::{ParseError, Result, bail, ensure};
use crate::import::text;

/// Required extensions that are implemented or do not affect geometry. All `KHR_materials_*` are accepted
/// too.
const ACCEPTED_EXTENSIONS: [&str; 7] = [
    "EXT_mesh_gpu_instancing",
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "KHR_texture_basisu",
    "EXT_texture_webp",
    "EXT_texture_avif",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub accessors: Vec<Accessor>,
    pub animations: Vec<IgnoredAny>,
    pub buffers: Vec<Buffer>,
    pub buffer_views: Vec<buffer::View>,
    pub cameras: Vec<Camera>,
    pub extensions: DocumentExtensions,
    pub images: Vec<Image>,
    pub materials: Vec<Material>,
    pub meshes: Vec<Mesh>,
    pub nodes: Vec<Node>,
    pub samplers: Vec<texture::Sampler>,
    pub scene: Option<Index<Scene>>,
    pub scenes: Vec<Scene>,
    pub skins: Vec<IgnoredAny>,
    pub textures: Vec<Texture>,
}

/// The keys that are checked for compatibility before the remainder is deserialised.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Requirements {
    asset: AssetMetadata,
    #[serde(default)]
    extensions_required: Vec<String>,
}

#[derive(Deserialize)]
struct AssetMetadata {
    version: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct DocumentExtensions {
    #[serde(rename = "KHR_lights_punctual")]
    pub lights_punctual: PunctualLights,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PunctualLights {
    pub lights: Vec<Light>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub nodes: Vec<Index<Node>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub children: Vec<Index<Node>>,
    pub mesh: Option<Index<Mesh>>,
    pub camera: Option<Index<Camera>>,
    pub extensions: NodeExtensions,
    matrix: Option<[f64; 16]>,
    translation: [f64; 3],
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

#[derive(Default, Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "KHR_lights_punctual")]
    pub lights_punctual: Option<LightReference>,
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
}

#[derive(Deserialize)]
pub(super) struct LightReference {
    pub light: Index<Light>,
}

#[derive(Deserialize)]
pub(super) struct Instancing {
    pub attributes: HashMap<String, Index<Accessor>>,
}

impl Document {
    /// Returns the document and, for a GLB file, its BIN chunk.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Option<&[u8]>)> {
        let (json, binary_chunk) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
        let mut json = parse_json(text::decode(json).trim_end_matches('\0'))?;
        normalize_integers(&mut json);
        let Requirements { asset, extensions_required } = serde_path_to_error::deserialize(&json)?;
        ensure!(
            asset.version.starts_with('2'),
            "glTF {} is not supported; expected version 2",
            asset.version
        );
        for name in extensions_required {
            let is_accepted =
                ACCEPTED_EXTENSIONS.contains(&name.as_str()) || name.starts_with("KHR_materials_");
            ensure!(
                is_accepted,
                "the required extension {name} is not supported; export the model without it"
            );
        }
        Ok((serde_path_to_error::deserialize(json)?, binary_chunk))
    }
}

/// Converts integral floats to integers: the specification allows an index to be written as `1.0`.
fn normalize_integers(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(normalize_integers),
        Value::Object(fields) => fields.values_mut().for_each(normalize_integers),
        _ => {
            if let Some(integer) = json.as_f64().filter(|&number| f64::from(number as u32) == number) {
                *json = (integer as u32).into();
            }
        }
    }
}

fn parse_json(json: &str) -> Result<Value> {
    serde_json::from_str(json).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let category = if error.is_eof() { "truncated" } else { "invalid JSON" };
        ParseError::from(format!("{category}: {cause} at column {}", error.column())).with_line(error.line())
    })
}

/// Returns the JSON chunk and the BIN chunk of a GLB file.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let header = bytes.first_chunk::<12>().ok_or("truncated: the 12-byte header is incomplete")?;
    let [version, length] = [1, 2].map(|field| u32::from_le_bytes(header.as_chunks().0[field]));
    ensure!(version == 2, "GLB {version} is not supported; expected version 2");
    let mut remaining = bytes.get(12..length as usize).ok_or_else(|| {
        format!("truncated: the header declares {length} bytes, but the file has {}", bytes.len())
    })?;
    let mut chunks = HashMap::new();
    while let Some((&[a, b, c, d, ref chunk_type @ ..], tail)) = remaining.split_first_chunk::<8>() {
        let chunk_length = u32::from_le_bytes([a, b, c, d]) as usize;
        let (content, tail) = tail
            .split_at_checked(chunk_length)
            .ok_or("truncated: a chunk extends past the end of the file")?;
        chunks.entry(chunk_type).or_insert(content);
        remaining = tail;
    }
    Ok((chunks.remove(b"JSON").ok_or("the file has no JSON chunk")?, chunks.remove(b"BIN\0")))
}

impl Node {
    /// The transform from the node's space to its parent's.
    pub fn local_transform(&self) -> DAffine3 {
        match self.matrix {
            Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(&matrix)),
            None => compose_trs(self.translation, self.rotation, self.scale),
        }
    }
}

/// Composes a translation, a rotation quaternion and a scale.
pub(super) fn compose_trs(
    translation: [f64; 3],
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> DAffine3 {
    let rotation = rotation.and_then(|quaternion| DVec4::from(quaternion).try_normalize());
    DAffine3::from_scale_rotation_translation(
        scale.map_or(DVec3::ONE, DVec3::from),
        rotation.map_or(DQuat::IDENTITY, DQuat::from_vec4),
        translation.into(),
    )
}

/// Returns `array[index]`, or an error that names `type_name`.
pub(super) fn get_element<'a, T>(array: &'a [T], index: Index<T>, type_name: &str) -> Result<&'a T> {
    let describe_error = || format!("{type_name} index {index} is out of range; there are {}", array.len());
    Ok(array.get(index.value()).ok_or_else(describe_error)?)
}

/// Returns the value of an enumeration, or an error that names `key`.
pub(super) fn unwrap_enum<T>(value: Checked<T>, key: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => bail!("`{key}` has an unknown value"),
    }
}
