//! Materials and their textures.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::path::resolve_path;
use crate::validation::{ValidationError, WithPath, ensure, try_map_indexed};
use crate::{file, import};
use renderbench_model::{Image, Mapping, Material, Texture};

pub fn compile_material(source: &file::Material, directory: &Path) -> Result<Material, ValidationError> {
    let texture = source
        .texture
        .as_ref()
        .map(|source| compile_texture(source, directory))
        .transpose()
        .with_path("texture")?;
    let defaults = Material::default();
    let [reflect, transmit] =
        [source.reflect, source.transmit].map(|weight| weight.map_or(0.0, |weight| weight.0));
    ensure(reflect + transmit <= 1.0 + 1e-9, || {
        format!("`reflect` {reflect} and `transmit` {transmit} add up to more than 1")
    })?;
    let color = source.color.map_or(if texture.is_some() { DVec3::ONE } else { defaults.color }, DVec3::from);
    Ok(Material { color, reflect, transmit, ior: source.ior.map_or(defaults.ior, |ior| ior.0), texture })
}

/// The mapping is always projected here. Flattening changes it to UV mapping on meshes that have `uvs`.
fn compile_texture(source: &file::Texture, directory: &Path) -> Result<Texture, ValidationError> {
    let (image, size) = match source {
        file::Texture::Checker { colors, size } => {
            (Image::from_fn(2, 2, |x, y| colors[(x ^ y) as usize].into()), size)
        }
        file::Texture::Image { path, size } => (
            import::texture(&resolve_path(directory, path))
                .map_err(ValidationError::new)
                .with_path("path")
                .with_path("image")?,
            size,
        ),
        file::Texture::Pixels { rows, palette, size } => {
            (compile_inline_image(rows, palette).with_path("rows").with_path("pixels")?, size)
        }
    };
    let projection = DAffine3::from_scale(size.map_or(DVec3::ONE, DVec3::from).recip());
    Ok(Texture { image: Arc::new(image), mapping: Mapping::Projected(projection) })
}

fn compile_inline_image(
    rows: &[String],
    palette: &BTreeMap<char, file::Color>,
) -> Result<Image, ValidationError> {
    let width = rows.first().map_or(0, |row| row.chars().count());
    ensure(width > 0, || "expected at least one pixel")?;
    let find_color = |character| {
        palette
            .get(&character)
            .ok_or_else(|| ValidationError::new(format!("{character:?} is not in the palette")))
    };
    let colors = try_map_indexed(rows, |row| {
        let colors = row.chars().map(find_color).collect::<Result<Vec<_>, _>>()?;
        ensure(colors.len() == width, || {
            format!("expected {width} pixels, as in the first row, not {}", colors.len())
        })?;
        Ok(colors)
    })?;
    Ok(Image::from_fn(width as u32, rows.len() as u32, |x, y| (*colors[y as usize][x as usize]).into()))
}
