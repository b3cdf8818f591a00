//! Materials and textures as GPU buffers.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, UVec2, Vec3};
use renderbench_model::{Image, Mapping, Material, MaterialId, Texture};
use renderbench_shading::TextureProjection;

use crate::layout::Transform;
use crate::program::Program;
use crate::shader_struct;

const NO_TEXTURE: u32 = u32::MAX;

shader_struct! {
    struct GpuMaterial {
        albedo: Vec3,
        /// An index into `textures`, or [`NO_TEXTURE`].
        texture: u32,
        reflect: f32,
        transmit: f32,
        ior: f32,
    }

    struct GpuTexture {
        point_transform: Transform,
        normal_transform: Transform,
        size: UVec2,
        first_texel: u32,
        is_projected: u32,
    }
}

#[derive(Default)]
struct TextureTable {
    textures: Vec<GpuTexture>,
    texels: Vec<u32>,
    /// The offset in `texels` of each distinct image.
    image_offsets: HashMap<*const Image, u32>,
}

impl TextureTable {
    fn insert(&mut self, Texture { image, mapping }: &Texture, origin: DVec3) -> u32 {
        let first_texel = *self.image_offsets.entry(Arc::as_ptr(image)).or_insert_with(|| {
            self.texels.extend(&image.texels);
            (self.texels.len() - image.texels.len()) as u32
        });
        let projection = match *mapping {
            Mapping::Projected(transform) => Some(TextureProjection::new(transform, origin)),
            Mapping::Uv => None,
        };
        self.textures.push(GpuTexture {
            point_transform: projection
                .as_ref()
                .map(|projection| projection.points.into())
                .unwrap_or_default(),
            normal_transform: projection
                .as_ref()
                .map(|projection| projection.normals.into())
                .unwrap_or_default(),
            size: UVec2::new(image.width, image.height),
            first_texel,
            is_projected: projection.is_some().into(),
        });
        self.textures.len() as u32 - 1
    }
}

impl Program {
    /// Adds the module `materials` and its buffers, for positions relative to `origin`.
    pub fn add_materials(&mut self, materials: &[Material], origin: DVec3) {
        let mut table = TextureTable::default();
        let convert = |material: &Material| GpuMaterial {
            albedo: material.color.as_vec3(),
            texture: material.texture.as_ref().map_or(NO_TEXTURE, |texture| table.insert(texture, origin)),
            reflect: material.reflect as f32,
            transmit: material.transmit as f32,
            ior: material.ior as f32,
        };
        self.add_storage_buffer("materials", materials.iter().map(convert).collect());
        self.add_constant("HAS_TEXTURES", !table.textures.is_empty());
        self.add_constant("NO_TEXTURE", NO_TEXTURE);
        self.add_constant("TEXEL_BIAS", Image::TEXEL_BIAS as f32);
        self.add_storage_buffer("textures", table.textures);
        self.add_storage_buffer("texels", table.texels);
        self.add_module("materials", include_str!("shaders/materials.wgsl"));
    }
}

/// The material of each slot of each instance. Equal lists are stored once.
#[derive(Default)]
pub struct MaterialSlotTable {
    offsets: HashMap<Arc<[MaterialId]>, u32>,
    materials: Vec<MaterialId>,
}

impl MaterialSlotTable {
    /// Returns the offset of `list` in the buffer `slot_materials`.
    pub fn insert(&mut self, list: &Arc<[MaterialId]>) -> u32 {
        *self.offsets.entry(list.clone()).or_insert_with(|| {
            self.materials.extend(list.iter());
            (self.materials.len() - list.len()) as u32
        })
    }

    /// Adds the buffer `slot_materials` to `program`.
    pub fn add_to(self, program: &mut Program) {
        program.add_storage_buffer("slot_materials", self.materials);
    }
}
