//! Image decoding, and conversion from 8-bit sRGB to linear RGB.

use std::io::Cursor;
use std::sync::LazyLock;

use glam::DVec3;
use image::{DynamicImage, ImageDecoder, ImageReader, RgbaImage};
use renderbench_model::{Image, decode_srgb};

use super::error::{Result, ensure};
use super::limits::Limit;

/// Decodes an image in the format that its signature identifies, after checking its header against
/// `pixel_limit`.
pub(super) fn decode_image(bytes: &[u8], pixel_limit: Limit) -> Result<DynamicImage> {
    let decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    pixel_limit.check(u64::from(width) * u64::from(height))?;
    ensure!(width > 0 && height > 0, "the image is empty: {width}x{height} pixels");
    Ok(DynamicImage::from_decoder(decoder)?)
}

/// Converts 8-bit sRGB code values to linear RGB.
pub(super) fn decode_srgb8(code_values: [u8; 3]) -> DVec3 {
    static TABLE: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|value| decode_srgb(value as f64 / 255.0)));
    code_values.map(|value| TABLE[usize::from(value)]).into()
}

/// Converts `image` to a linear RGB texture, discarding alpha.
pub(super) fn to_texture(image: &RgbaImage) -> Image {
    Image::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, _] = image.get_pixel(x, y).0;
        decode_srgb8([red, green, blue])
    })
}
