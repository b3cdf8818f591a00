//! Converts PBR materials to an albedo, a texture, and reflection and transmission weights.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine2, DVec3, Vec2, Vec3};
use gltf_json::material::AlphaMode;
use gltf_json::texture::{Info, WrappingMode};
use gltf_json::validation::Checked::Valid;
use gltf_json::{self as json, Index};
use renderbench_model::{Image, Mapping, Material, MaterialId, Texture};

use super::accessor::{Asset, load_uri};
use super::document::get_element;
use crate::import::context::ImportContext;
use crate::import::error::Result;
use crate::import::limits::validate_number;
use crate::import::raster_image::to_texture;

/// The texture coordinates and wrap modes of a material's albedo texture.
#[derive(Clone, Copy)]
pub(super) struct UvMapping {
    /// The n of the attribute `TEXCOORD_n`.
    pub set_index: u32,
    pub transform: Affine2,
    /// Whether the wrap mode in u and in v is `REPEAT`, the only one that the renderers implement.
    pub is_repeating: [bool; 2],
}

/// Converts each material and decodes each image on first use.
#[derive(Default)]
pub(super) struct MaterialCache {
    pub materials: Vec<Material>,
    /// The emitted radiance of each of `materials`.
    pub emissions: Vec<DVec3>,
    /// Keyed by the glTF material index and by whether the primitive has texture coordinates.
    ids: HashMap<(Option<usize>, bool), MaterialId>,
    images: HashMap<usize, Option<Arc<Image>>>,
}

/// Returns the diffuse or base colour texture, or else the emissive one, the only one in scenes with baked lighting.
fn find_albedo_texture(material: &json::Material) -> Option<&Info> {
    let specular_glossiness =
        material.extensions.as_ref().and_then(|extensions| extensions.pbr_specular_glossiness.as_ref());
    specular_glossiness
        .and_then(|pbr| pbr.diffuse_texture.as_ref())
        .or(material.pbr_metallic_roughness.base_color_texture.as_ref())
        .or(material.emissive_texture.as_ref())
}

/// Returns `None` if the material has no albedo texture.
pub(super) fn get_uv_mapping(
    asset: &Asset,
    index: Option<Index<json::Material>>,
) -> Result<Option<UvMapping>> {
    let material =
        index.map(|index| get_element(&asset.document.materials, index, "material")).transpose()?;
    let Some(info) = material.and_then(find_albedo_texture) else { return Ok(None) };
    let mut mapping =
        UvMapping { set_index: info.tex_coord, transform: Affine2::IDENTITY, is_repeating: [true; 2] };
    if let Some(sampler) = get_element(&asset.document.textures, info.index, "texture")?.sampler {
        let sampler = get_element(&asset.document.samplers, sampler, "sampler")?;
        mapping.is_repeating =
            [sampler.wrap_s, sampler.wrap_t].map(|mode| mode == Valid(WrappingMode::Repeat));
    }
    if let Some(transform) =
        info.extensions.as_ref().and_then(|extensions| extensions.texture_transform.as_ref())
    {
        mapping.set_index = transform.tex_coord.unwrap_or(mapping.set_index);
        mapping.transform = Affine2::from_scale_angle_translation(
            Vec2::from(transform.scale.0),
            -transform.rotation.0,
            Vec2::from(transform.offset.0),
        );
    }
    Ok(Some(mapping))
}

impl MaterialCache {
    /// Returns the id of glTF material `index`, or of the default material for `None`.
    pub fn get_or_convert(
        &mut self,
        asset: &Asset,
        index: Option<Index<json::Material>>,
        has_uvs: bool,
        context: &mut ImportContext,
    ) -> Result<MaterialId> {
        let key = (index.map(|index| index.value()), has_uvs);
        if !self.ids.contains_key(&key) {
            let (material, emission) = match index {
                Some(index) => {
                    let source = get_element(&asset.document.materials, index, "material")?;
                    self.convert_material(asset, source, has_uvs, context)?
                }
                None => (Material::default(), DVec3::ZERO),
            };
            self.ids.insert(key, self.materials.len() as MaterialId);
            self.materials.push(material);
            self.emissions.push(emission);
        }
        Ok(self.ids[&key])
    }

    /// Returns the material and its emitted radiance.
    fn convert_material(
        &mut self,
        asset: &Asset,
        source: &json::Material,
        has_uvs: bool,
        context: &mut ImportContext,
    ) -> Result<(Material, DVec3)> {
        let saturate = |value: f32| f64::from(value).clamp(0.0, 1.0);
        let pbr = &source.pbr_metallic_roughness;
        let extensions = source.extensions.clone().unwrap_or_default();
        let specular_glossiness = extensions.pbr_specular_glossiness.as_ref();
        let [red, green, blue, alpha] =
            specular_glossiness.map_or(pbr.base_color_factor.0, |pbr| pbr.diffuse_factor.0).map(saturate);
        let base_color = DVec3::new(red, green, blue);
        let albedo_texture = find_albedo_texture(source);
        let image = match albedo_texture {
            Some(info) if has_uvs => self.load_image(asset, info, context)?,
            _ => None,
        };
        if image.is_some() && matches!(source.alpha_mode, Valid(AlphaMode::Blend | AlphaMode::Mask)) {
            context.warn("texture alpha is not supported; those surfaces have full coverage");
        }

        let transmission =
            extensions.transmission.map_or(0.0, |extension| saturate(extension.transmission_factor.0));
        let transmit =
            transmission.max(if source.alpha_mode == Valid(AlphaMode::Blend) { 1.0 - alpha } else { 0.0 });
        // Alpha blending alone does not refract.
        let ior = if transmission > 0.0 {
            extensions.ior.map_or(1.5, |extension| f64::from(extension.ior.0).clamp(1.0, 100.0))
        } else {
            1.0
        };
        let mirror_weight =
            saturate(pbr.metallic_factor.0) * (1.0 - saturate(pbr.roughness_factor.0)).powi(2);
        let has_constant_metallic_roughness =
            pbr.metallic_roughness_texture.is_none() && specular_glossiness.is_none();
        let reflect = if has_constant_metallic_roughness { mirror_weight * (1.0 - transmit) } else { 0.0 };

        let strength =
            extensions.emissive_strength.map_or(1.0, |extension| extension.emissive_strength.0.max(0.0));
        let emissive_factor = Vec3::from(source.emissive_factor.0).as_dvec3().clamp(DVec3::ZERO, DVec3::ONE);
        let emission = emissive_factor * validate_number(strength.into())?;
        let (color, emission) = match (&source.emissive_texture, albedo_texture) {
            (Some(emissive), Some(albedo)) if emissive.index == albedo.index => {
                (emission.min(DVec3::ONE).max(base_color), DVec3::ZERO)
            }
            (Some(_), _) => (base_color, DVec3::ZERO),
            (None, _) => (base_color, emission),
        };
        let texture = image.map(|image| Texture { image, mapping: Mapping::Uv });
        Ok((Material { color, reflect, transmit, ior, texture }, emission))
    }

    fn load_image(
        &mut self,
        asset: &Asset,
        info: &Info,
        context: &mut ImportContext,
    ) -> Result<Option<Arc<Image>>> {
        let index = get_element(&asset.document.textures, info.index, "texture")?.source;
        // `gltf_json` represents an absent `source` as `u32::MAX`.
        if index.value() == u32::MAX as usize {
            context.warn(
                "KTX2, WebP and AVIF textures are not supported; they are replaced by a constant colour",
            );
            return Ok(None);
        }
        let image = get_element(&asset.document.images, index, "image")?;
        let cached = self.images.entry(index.value()).or_insert_with(|| {
            let bytes = match (&image.uri, image.buffer_view) {
                (Some(uri), _) => load_uri(uri, context.model_path()),
                (None, Some(view)) => asset.get_buffer_view(view).map(<[u8]>::to_vec),
                (None, None) => Err("there is neither a `uri` nor a `bufferView`".into()),
            };
            context.decode_image(index, bytes).map(|image| Arc::new(to_texture(&image)))
        });
        Ok(cached.clone())
    }
}
