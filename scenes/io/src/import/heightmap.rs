//! Heightmap importer: the first channel of an image is the terrain height.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use image::DynamicImage;
use renderbench_model::{Geometry, Heightfield, Material};

use super::context::ImportContext;
use super::error::{Result, ensure};
use super::limits;
use super::parts::create_model;
use super::raster_image::decode_image;
use crate::{ImportStatistics, Model};

/// An image has no vertical unit, so its sample range is scaled to this fraction of its longer side.
const RELIEF_FRACTION: f32 = 0.15;
/// The height of the lowest sample, as a fraction of the longer side.
const BASE_FRACTION: f32 = 0.01;
/// Hypsometric colours, from the lowest to the highest elevation.
const COLOR_RAMP: [[f32; 3]; 4] =
    [[0.13, 0.27, 0.1], [0.45, 0.4, 0.18], [0.4, 0.27, 0.18], [0.85, 0.85, 0.85]];

pub(super) fn parse(bytes: &[u8], _: &mut ImportContext) -> Result<Model> {
    let image = decode_image(bytes, limits::SAMPLES)?;
    let mut heightfield = to_heightfield(&image)?;
    let min_height = heightfield.heights.iter().copied().fold(1.0, f32::min);
    let max_height = heightfield.max_height();
    let to_sample_space = |column: u32, row: u32, height: f32| {
        vec![column.into(), row.into(), (height * get_max_code_value(&image)).round().into()]
    };
    let statistics = ImportStatistics {
        samples: Some(heightfield.heights.len() as u64),
        bounds: Some([
            to_sample_space(0, 0, min_height),
            to_sample_space(heightfield.column_count - 1, heightfield.row_count - 1, max_height),
        ]),
        ..ImportStatistics::default()
    };

    let side = heightfield.column_count.max(heightfield.row_count) as f32;
    let range = max_height - min_height;
    let normalize = |height: f32| if range > 0.0 { (height - min_height) / range } else { 0.0 };
    heightfield.colors =
        heightfield.heights.iter().map(|&height| sample_color_ramp(normalize(height))).collect();
    for height in &mut heightfield.heights {
        *height = side * (BASE_FRACTION + RELIEF_FRACTION * normalize(*height));
    }
    let geometry = Geometry::Heightfield(Arc::new(heightfield));
    let model = create_model(geometry, DAffine3::IDENTITY, vec![Material::diffuse(DVec3::ONE)]);
    Ok(Model { up: Some(DVec3::Y), statistics, ..model })
}

/// Normalises the first channel of `image` to `0..=1`, without sRGB decoding.
pub(super) fn to_heightfield(image: &DynamicImage) -> Result<Heightfield> {
    let (width, height) = (image.width(), image.height());
    ensure!(width > 1 && height > 1, "a heightmap requires at least 2x2 pixels, not {width}x{height}");
    let stride = image.color().channel_count().into();
    let max_value = get_max_code_value(image);
    let heights = match image.as_flat_samples_u16() {
        Some(flat) => {
            flat.samples.iter().step_by(stride).map(|&value| f32::from(value) / max_value).collect()
        }
        None => image.as_bytes().iter().step_by(stride).map(|&value| f32::from(value) / max_value).collect(),
    };
    Ok(Heightfield { column_count: width, row_count: height, heights, colors: Vec::new() })
}

fn get_max_code_value(image: &DynamicImage) -> f32 {
    if image.as_flat_samples_u16().is_some() { u16::MAX.into() } else { u8::MAX.into() }
}

fn sample_color_ramp(fraction: f32) -> Vec3 {
    let position = fraction * (COLOR_RAMP.len() - 1) as f32;
    let index = (position as usize).min(COLOR_RAMP.len() - 2);
    Vec3::from(COLOR_RAMP[index]).lerp(COLOR_RAMP[index + 1].into(), position - index as f32)
}
