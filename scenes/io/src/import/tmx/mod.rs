//! Importer for Tiled maps (TMX). The tile at column c and row r of the n-th nonempty visible layer becomes
//! the voxel (c, n, r), textured with a top-down view of that tile.
//!
//! The `tiled` crate is not used: it panics on a truncated layer and does not bound decompression.

mod layers;
mod tileset;
mod xml;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3, UVec2};
use renderbench_model::{Aabb64, Geometry, Image, Mapping, Material, Texture, Voxels};

use self::layers::{TileLayer, parse_layers};
use self::tileset::Tilesets;
use self::xml::Element;
use super::context::ImportContext;
use super::error::{Result, bail, ensure};
use super::limits;
use super::parts::create_model;
use crate::{ImportStatistics, Model};

/// A voxel stores its material slot in 16 bits.
const MAX_TEXTURE_COUNT: usize = u16::MAX as usize - 1;
/// At or above this texture count, translucent tiles are not composited, since each pair of tiles needs a
/// texture.
const MAX_COMPOSITED_TEXTURE_COUNT: usize = 8192;

pub(super) fn parse(bytes: &[u8], context: &mut ImportContext) -> Result<Model> {
    let mut map = Element::parse(bytes, "map")?;
    let isometric_cell_size =
        parse_isometric_cell_size(&map).map_err(|error| error.with_line(map.line_number))?;
    let mut layers = parse_layers(&map, context)?;
    let Aabb64 { min, max } = compute_bounds(&layers);
    let statistics = ImportStatistics {
        tiles: Some(layers.iter().map(|layer| layer.tiles().count() as u64).sum()),
        bounds: Some([min, max].map(|corner| vec![corner.x, corner.z])),
        ..ImportStatistics::default()
    };

    layers.retain(|layer| layer.tiles().next().is_some());
    let hidden_count = layers.extract_if(.., |layer| !layer.is_visible).count();
    if hidden_count > 0 {
        context.warn(format!("skipped {hidden_count} hidden layers"));
    }
    if layers.is_empty() {
        return Ok(Model::default());
    }
    let mut cache = TileTextureCache::new(Tilesets::load(&mut map, isometric_cell_size, context)?);
    let bounds = compute_bounds(&layers);
    let geometry = Geometry::Voxels(Arc::new(build_grid(&layers, bounds, &mut cache, context)?));
    let materials = cache.textures.into_iter().map(create_material).collect();
    let model = create_model(geometry, DAffine3::from_translation(bounds.min), materials);
    Ok(Model { up: Some(DVec3::Y), statistics, ..model })
}

/// Returns the size in pixels of an isometric map's cell diamond, or `None` for an orthogonal map.
fn parse_isometric_cell_size(map: &Element) -> Result<Option<DVec2>> {
    match map.get_attribute("orientation").unwrap_or("orthogonal") {
        "orthogonal" => Ok(None),
        "isometric" => Ok(Some(
            UVec2::new(map.parse_attribute("tilewidth")?, map.parse_attribute("tileheight")?).as_dvec2(),
        )),
        orientation => bail!("`orientation` must be orthogonal or isometric, not {orientation}"),
    }
}

/// Returns the AABB of the nonempty cells, with one unit of height per layer.
fn compute_bounds(layers: &[TileLayer]) -> Aabb64 {
    let cells = layers
        .iter()
        .flat_map(TileLayer::tiles)
        .map(|(cell, _)| DVec3::new(cell.x as f64, 0.0, cell.y as f64));
    let Aabb64 { min, max } = Aabb64::from_points(cells);
    Aabb64 { min, max: max + DVec3::new(1.0, layers.len() as f64, 1.0) }
}

fn build_grid(
    layers: &[TileLayer],
    bounds: Aabb64,
    cache: &mut TileTextureCache,
    context: &mut ImportContext,
) -> Result<Voxels> {
    limits::CELLS.check(bounds.size().element_product() as u64)?;
    let mut grid = Voxels::empty(bounds.size().as_uvec3());
    for (layer_index, layer) in layers.iter().enumerate() {
        for (position, gid) in layer.tiles() {
            let cell = (DVec3::new(position.x as f64, layer_index as f64, position.y as f64) - bounds.min)
                .as_ivec3();
            let slot_below = (0..cell.y).rev().find_map(|y| grid.slot(cell.with_y(y)));
            let slot = cache.get_slot(gid, slot_below, layer.opacity, context);
            grid.set(cell, Some(slot.map_err(|error| error.with_line(layer.line_number))?));
        }
    }
    Ok(grid)
}

fn create_material(image: Image) -> Material {
    let texture = Texture { image: Arc::new(image), mapping: Mapping::Projected(DAffine3::IDENTITY) };
    Material { texture: Some(texture), ..Material::diffuse(DVec3::ONE) }
}

/// The texture that a translucent tile is composited over, and the opacity of the tile's layer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Backdrop {
    slot: u32,
    opacity_bits: u64,
}

/// Creates one texture for each distinct pair of GID and backdrop.
struct TileTextureCache {
    tilesets: Tilesets,
    is_opaque_by_gid: HashMap<u32, bool>,
    slots: HashMap<(u32, Option<Backdrop>), u16>,
    /// Indexed by material slot.
    textures: Vec<Image>,
    texel_count: usize,
}

impl TileTextureCache {
    fn new(tilesets: Tilesets) -> Self {
        Self {
            tilesets,
            is_opaque_by_gid: HashMap::new(),
            slots: HashMap::new(),
            textures: Vec::new(),
            texel_count: 0,
        }
    }

    fn get_slot(
        &mut self,
        gid: u32,
        slot_below: Option<u32>,
        opacity: f64,
        context: &mut ImportContext,
    ) -> Result<u16> {
        let is_opaque = match self.is_opaque_by_gid.entry(gid) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(self.tilesets.resample_tile(gid, context)?.is_opaque()),
        };
        let backdrop = slot_below
            .filter(|_| !is_opaque || opacity < 1.0)
            .map(|slot| Backdrop { slot, opacity_bits: opacity.to_bits() });
        if let Some(&slot) = self.slots.get(&(gid, backdrop)) {
            return Ok(slot);
        }
        if backdrop.is_some() && self.textures.len() >= MAX_COMPOSITED_TEXTURE_COUNT {
            return self.get_slot(gid, None, opacity, context);
        }
        ensure!(
            self.textures.len() < MAX_TEXTURE_COUNT,
            "the number of distinct tiles is over the limit of {MAX_TEXTURE_COUNT}"
        );
        let tile = self.tilesets.resample_tile(gid, context)?;
        let texture = match backdrop {
            Some(Backdrop { slot, .. }) => tile.composite_over(Some(&self.textures[slot as usize]), opacity),
            None => tile.composite_over(None, 1.0),
        };
        self.texel_count += texture.texels.len();
        limits::PIXELS.check(self.texel_count)?;
        self.textures.push(texture);
        Ok(*self.slots.entry((gid, backdrop)).or_insert(self.textures.len() as u16 - 1))
    }
}
