//! Tilesets, and the resampling of their tiles to square top-down textures.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use glam::{DVec2, DVec3, DVec4, UVec2};
use image::RgbaImage;
use renderbench_model::{Image, Material};

use super::xml::Element;
use crate::import::context::ImportContext;
use crate::import::error::{Result, ensure};
use crate::import::files::{read_file, resolve_path};
use crate::import::raster_image::decode_srgb8;

const FLIP_HORIZONTAL: u32 = 1 << 31;
const FLIP_VERTICAL: u32 = 1 << 30;
const FLIP_DIAGONAL: u32 = 1 << 29;
/// Clears the four flag bits of a global tile id (GID).
pub(super) const TILE_ID_MASK: u32 = (1 << 28) - 1;
/// The maximum side of a resampled tile, in texels.
const MAX_TILE_RESOLUTION: u32 = 128;

/// `None` for a file that failed to load.
type ImageCache = HashMap<PathBuf, Option<Rc<RgbaImage>>>;

struct Tileset {
    first_gid: u32,
    /// The file that defines the tileset, and the base of its image paths.
    path: PathBuf,
    /// `None` if the file failed to load.
    element: Option<Element>,
    /// Maps a local tile id to the index of its `<tile>` in `element.children`.
    child_indices: HashMap<u32, usize>,
}

/// All tilesets of a map.
pub(super) struct Tilesets {
    /// Sorted by `first_gid`.
    tilesets: Vec<Tileset>,
    images: ImageCache,
    /// The size of a cell's diamond in pixels, if the map is isometric.
    isometric_cell_size: Option<DVec2>,
}

struct PixelRect {
    origin: UVec2,
    size: UVec2,
}

/// The source pixels of one tile.
struct Sprite {
    image: Rc<RgbaImage>,
    rect: PixelRect,
    /// The tileset's `<tileoffset>`, in pixels.
    offset: DVec2,
    color_key: Option<[u8; 3]>,
}

/// A square top-down view of a tile, in linear RGB with straight alpha.
pub(super) struct TileImage {
    resolution: u32,
    texels: Vec<DVec4>,
}

impl Tilesets {
    /// Removes the `<tileset>` elements from `map` and loads those that reference a file.
    pub fn load(
        map: &mut Element,
        isometric_cell_size: Option<DVec2>,
        context: &mut ImportContext,
    ) -> Result<Self> {
        let elements = map.children.extract_if(.., |child| child.name == "tileset");
        let mut tilesets =
            elements.map(|element| Tileset::load(element, context)).collect::<Result<Vec<_>>>()?;
        tilesets.sort_by_key(|tileset| tileset.first_gid);
        Ok(Self { tilesets, images: HashMap::new(), isometric_cell_size })
    }

    /// Resamples tile `gid`, applying its flip flags. The result is the default grey if its image is missing.
    pub fn resample_tile(&mut self, gid: u32, context: &mut ImportContext) -> Result<TileImage> {
        let Some(sprite) = self.load_sprite(gid & TILE_ID_MASK, context)? else {
            return Ok(TileImage { resolution: 1, texels: vec![Material::default().color.extend(1.0)] });
        };
        let sprite_size = sprite.rect.size.as_dvec2();
        let resolution =
            self.isometric_cell_size.map_or(sprite_size.max_element(), |size| size.max_element() * 0.75);
        let resolution = (resolution as u32).clamp(1, MAX_TILE_RESOLUTION);
        let texel_centers = (0..resolution * resolution).map(|index| {
            (UVec2::new(index % resolution, index / resolution).as_dvec2() + 0.5) / f64::from(resolution)
        });
        let sample_cell = |cell_uv: DVec2| {
            let sprite_uv = self.isometric_cell_size.map_or(cell_uv, |cell_size| {
                // The sprite is aligned with the bottom left corner of the diamond's bounding rectangle.
                let pixel = DVec2::new(cell_uv.x - cell_uv.y + 1.0, cell_uv.x + cell_uv.y) / 2.0 * cell_size;
                (pixel + DVec2::new(0.0, sprite_size.y - cell_size.y) - sprite.offset) / sprite_size
            });
            sprite.sample(invert_flips(sprite_uv, gid))
        };
        let mut texels: Vec<_> = texel_centers.clone().map(sample_cell).collect();
        if self.isometric_cell_size.is_some() && texels.iter().all(|texel| texel.w == 0.0) {
            // The diamond is fully transparent, as for some wall sprites, so use the entire sprite.
            texels = texel_centers.map(|uv| sprite.sample(uv)).collect();
        }
        Ok(TileImage { resolution, texels })
    }

    fn load_sprite(&mut self, gid: u32, context: &mut ImportContext) -> Result<Option<Sprite>> {
        let out_of_range = || format!("tile index {gid} is out of range of every tileset");
        let end = self.tilesets.partition_point(|tileset| tileset.first_gid <= gid);
        let tileset = self.tilesets[..end].last().ok_or_else(out_of_range)?;
        let Some(element) = &tileset.element else { return Ok(None) };
        let local_id = gid - tileset.first_gid;
        // In an image collection each `<tile>` has its own image; otherwise the tileset has one atlas.
        let tile = tileset.child_indices.get(&local_id).map(|&index| &element.children[index]);
        let collection_tile = tile.filter(|tile| tile.find_child("image").is_some());
        let image_element =
            collection_tile.unwrap_or(element).find_child("image").ok_or_else(out_of_range)?;
        let Some(image) = load_image(&mut self.images, &tileset.path, image_element, context) else {
            return Ok(None);
        };

        let image_size = UVec2::from(image.dimensions());
        let rect = match collection_tile {
            Some(tile) => parse_collection_rect(tile, image_size).map(Some),
            None => compute_atlas_rect(element, local_id, image_size),
        };
        let rect = rect.map_err(|error| error.with_path(&tileset.path))?.ok_or_else(out_of_range)?;
        let offset = parse_tile_offset(element).map_err(|error| error.with_path(&tileset.path))?;
        let color_key = image_element.get_attribute("trans").and_then(parse_hex_color);
        Ok(Some(Sprite { image, rect, offset, color_key }))
    }
}

fn load_image(
    cache: &mut ImageCache,
    tileset_path: &Path,
    element: &Element,
    context: &mut ImportContext,
) -> Option<Rc<RgbaImage>> {
    let Some(reference) = element.get_attribute("source") else {
        context.warn("an image embedded in a tileset is replaced by a constant colour");
        return None;
    };
    let entry = cache.entry(resolve_path(tileset_path, reference));
    entry
        .or_insert_with_key(|path| context.decode_image(path.display(), read_file(path)).map(Rc::new))
        .clone()
}

fn parse_tile_offset(tileset: &Element) -> Result<DVec2> {
    let Some(offset) = tileset.find_child("tileoffset") else { return Ok(DVec2::ZERO) };
    Ok(DVec2::new(offset.parse_attribute_or("x", 0)?.into(), offset.parse_attribute_or("y", 0)?.into()))
}

fn parse_hex_color(hex: &str) -> Option<[u8; 3]> {
    let [_, rgb @ ..] = u32::from_str_radix(hex.trim_start_matches('#'), 16).ok()?.to_be_bytes();
    Some(rgb)
}

fn parse_collection_rect(tile: &Element, image_size: UVec2) -> Result<PixelRect> {
    Ok(PixelRect {
        origin: UVec2::new(tile.parse_attribute_or("x", 0)?, tile.parse_attribute_or("y", 0)?),
        size: UVec2::new(
            tile.parse_attribute_or("width", image_size.x)?,
            tile.parse_attribute_or("height", image_size.y)?,
        ),
    })
}

/// Returns `None` if the atlas has no tile `local_id`.
fn compute_atlas_rect(tileset: &Element, local_id: u32, atlas_size: UVec2) -> Result<Option<PixelRect>> {
    let size = UVec2::new(tileset.parse_attribute("tilewidth")?, tileset.parse_attribute("tileheight")?);
    ensure!(size.min_element() > 0, "`tilewidth` and `tileheight` must be positive, not {size}");
    let margin = UVec2::splat(tileset.parse_attribute_or("margin", 0)?);
    let spacing = UVec2::splat(tileset.parse_attribute_or("spacing", 0)?);
    let stride = size.saturating_add(spacing);
    let [column_count, row_count] =
        (atlas_size.saturating_add(spacing).saturating_sub(margin) / stride).to_array();
    let is_in_atlas = column_count > 0 && local_id / column_count < row_count;
    Ok(is_in_atlas.then(|| PixelRect {
        origin: margin + stride * UVec2::new(local_id % column_count, local_id / column_count),
        size,
    }))
}

/// Maps `uv` back to the unflipped sprite. Tiled applies the diagonal flip first, so it is inverted last.
fn invert_flips(uv: DVec2, gid: u32) -> DVec2 {
    let uv = DVec2::select([gid & FLIP_HORIZONTAL != 0, gid & FLIP_VERTICAL != 0].into(), 1.0 - uv, uv);
    if gid & FLIP_DIAGONAL != 0 { DVec2::new(uv.y, uv.x) } else { uv }
}

impl Tileset {
    fn load(map_element: Element, context: &mut ImportContext) -> Result<Self> {
        let first_gid = map_element.parse_attribute("firstgid")?;
        let external_path = map_element
            .get_attribute("source")
            .map(|reference| resolve_path(context.model_path(), reference));
        let (path, element) = match external_path {
            None => (context.model_path().to_owned(), Some(map_element)),
            Some(path)
                if path.extension().is_some_and(|extension| extension == "tsj" || extension == "json") =>
            {
                context.warn(format!(
                    "the tiles of {} are untextured: JSON tilesets are not supported",
                    path.display()
                ));
                (path, None)
            }
            Some(path) => {
                let bytes = read_file(&path).inspect_err(|error| {
                    context.warn(format!(
                        "the tiles of {} are untextured: {}",
                        path.display(),
                        error.cause()
                    ));
                });
                let element = bytes.ok().map(|bytes| Element::parse(&bytes, "tileset")).transpose();
                let element = element.map_err(|error| error.with_path(&path))?;
                (path, element)
            }
        };
        let children = element.iter().flat_map(|element| &element.children).enumerate();
        let child_indices = children
            .filter(|(_, child)| child.name == "tile")
            .map(|(index, tile)| Ok((tile.parse_attribute("id")?, index)))
            .collect::<Result<_>>()
            .map_err(|error| error.with_path(&path))?;
        Ok(Self { first_gid, path, element, child_indices })
    }
}

impl Sprite {
    /// Returns the nearest texel as linear RGBA. It is transparent outside `0..1` and where the colour key
    /// matches.
    fn sample(&self, uv: DVec2) -> DVec4 {
        let is_inside = uv.min_element() >= 0.0 && uv.max_element() < 1.0;
        let position = self.rect.origin.saturating_add((uv * self.rect.size.as_dvec2()).as_uvec2());
        match self.image.get_pixel_checked(position.x, position.y).map(|pixel| pixel.0) {
            Some([rgb @ .., alpha]) if is_inside && Some(rgb) != self.color_key => {
                decode_srgb8(rgb).extend(f64::from(alpha) / 255.0)
            }
            _ => DVec4::ZERO,
        }
    }
}

impl TileImage {
    pub fn is_opaque(&self) -> bool {
        self.texels.iter().all(|texel| texel.w == 1.0)
    }

    /// Alpha-blends the tile over `backdrop` or, without one, over its own alpha-weighted mean colour.
    pub fn composite_over(&self, backdrop: Option<&Image>, opacity: f64) -> Image {
        let sum: DVec4 = self.texels.iter().map(|texel| (texel.truncate() * texel.w).extend(texel.w)).sum();
        let mean = if sum.w > 0.0 { sum.truncate() / sum.w } else { Material::default().color };
        let to_uv = |coordinate: u32| (f64::from(coordinate) + 0.5) / f64::from(self.resolution);
        Image::from_fn(self.resolution, self.resolution, |x, y| {
            let texel = self.texels[(y * self.resolution + x) as usize];
            let background: DVec3 = backdrop.map_or(mean, |backdrop| backdrop.sample(to_uv(x), to_uv(y)));
            background.lerp(texel.truncate(), texel.w * opacity)
        })
    }
}
