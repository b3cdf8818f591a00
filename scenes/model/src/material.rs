//! Materials, textures and the sRGB transfer function.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

/// An index into [`World::materials`](crate::World::materials).
pub type MaterialId = u32;

/// The scattering parameters of a surface.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The diffuse albedo. The texture and a mesh's vertex colours multiply it.
    pub color: DVec3,
    /// The weight of specular reflection, from 0 to 1.
    pub reflect: f64,
    /// The weight of specular transmission, from 0 to 1.
    pub transmit: f64,
    /// The interior index of refraction.
    pub ior: f64,
    /// The albedo texture.
    pub texture: Option<Texture>,
}

impl Material {
    /// Creates an untextured Lambertian material.
    pub fn diffuse(color: DVec3) -> Self {
        Self { color, reflect: 0.0, transmit: 0.0, ior: 1.5, texture: None }
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::diffuse(DVec3::splat(0.8))
    }
}

/// An image texture with repeat wrapping and nearest filtering.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// The image. UV (0, 0) is its top left corner and (1, 1) its bottom right.
    pub image: Arc<Image>,
    /// The source of the texture coordinates.
    pub mapping: Mapping,
}

/// The mapping from a surface point to texture coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mapping {
    /// The mesh's interpolated UVs.
    Uv,
    /// Box projection. The transform maps the point and its normal from world space to texture space. The UV is (z,
    /// -y), (x, z) or (x, -y) where the normal's major axis is x, y or z.
    Projected(DAffine3),
}

/// A texture image in row-major order, from the top row.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The column count; at least 1.
    pub width: u32,
    /// The row count; at least 1.
    pub height: u32,
    /// 10 bits per channel, with red in the lowest. Each stores 1023 times the square root of the linear value,
    /// which is more precise than 8-bit sRGB and decodes with one multiplication.
    pub texels: Vec<u32>,
}

impl Image {
    /// The offset of every lookup, in texels. Pixel centres often lie exactly on a texel boundary, where rounding
    /// error would otherwise select the texel.
    pub const TEXEL_BIAS: f64 = 1.0 / 293.0;

    /// Creates an image from `get_color`, which returns the linear colour at (column, row).
    pub fn from_fn(width: u32, height: u32, mut get_color: impl FnMut(u32, u32) -> DVec3) -> Self {
        let coordinates = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        let texels = coordinates.map(|(x, y)| {
            let [r, g, b] = get_color(x, y)
                .to_array()
                .map(|channel| (channel.clamp(0.0, 1.0).sqrt() * 1023.0).round() as u32);
            r | g << 10 | b << 20
        });
        Self { width, height, texels: texels.collect() }
    }

    /// Returns the linear colour of the texel nearest to (`u`, `v`).
    pub fn sample(&self, u: f64, v: f64) -> DVec3 {
        let get_index = |coordinate: f64, texel_count: u32| {
            let coordinate = coordinate + Self::TEXEL_BIAS / f64::from(texel_count);
            (((coordinate - coordinate.floor()) * f64::from(texel_count)) as u32).min(texel_count - 1)
        };
        let texel = self.texels[(get_index(v, self.height) * self.width + get_index(u, self.width)) as usize];
        let encoded = DVec3::from([0, 10, 20].map(|shift| f64::from(texel >> shift & 1023))) / 1023.0;
        encoded * encoded
    }
}

/// Decodes an sRGB value in [0, 1] to linear.
pub fn decode_srgb(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Clamps `linear` to [0, 1] and encodes it as an 8-bit sRGB code value.
pub fn encode_srgb(linear: f64) -> u8 {
    let encoded = if linear <= 0.0031308 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (encoded * 255.0).round() as u8
}
