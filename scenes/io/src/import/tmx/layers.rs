//! The tile layers of a map, in XML, CSV or Base64 encoding.

use std::io::Read;

use base64::Engine;
use flate2::bufread::{GzDecoder, ZlibDecoder};
use glam::I64Vec2;

use super::tileset::TILE_ID_MASK;
use super::xml::Element;
use crate::import::context::ImportContext;
use crate::import::error::{Result, bail, ensure};
use crate::import::limits::{self, validate_number};
use crate::import::text::BASE64;

pub(super) struct TileLayer {
    pub line_number: usize,
    pub is_visible: bool,
    pub opacity: f64,
    chunks: Vec<Chunk>,
}

/// A rectangle of global tile ids (GIDs) in row-major order.
struct Chunk {
    origin: I64Vec2,
    width: usize,
    gids: Vec<u32>,
}

/// A layer element of any kind, with the visibility and opacity accumulated from its groups.
#[derive(Clone, Copy)]
struct LayerNode<'a> {
    element: &'a Element,
    is_visible: bool,
    opacity: f64,
}

impl TileLayer {
    /// Returns the (column, row) and the GID of every nonempty cell.
    pub fn tiles(&self) -> impl Iterator<Item = (I64Vec2, u32)> {
        self.chunks.iter().flat_map(|chunk| {
            let tiles = chunk.gids.iter().enumerate().filter(|&(_, gid)| gid & TILE_ID_MASK != 0);
            tiles.map(|(index, &gid)| {
                (chunk.origin + I64Vec2::new((index % chunk.width) as i64, (index / chunk.width) as i64), gid)
            })
        })
    }
}

/// Returns the tile layers of `map` from bottom to top, with groups flattened.
pub(super) fn parse_layers(map: &Element, context: &mut ImportContext) -> Result<Vec<TileLayer>> {
    let mut nodes = Vec::new();
    flatten_group(LayerNode { element: map, is_visible: true, opacity: 1.0 }, &mut nodes)?;
    let find_nodes = |name: &'static str| nodes.iter().filter(move |node| node.element.name == name);
    let object_count =
        find_nodes("objectgroup").map(|node| node.element.find_children("object").count()).sum();
    context.warn_skipped(object_count, "objects");
    context.warn_skipped(find_nodes("imagelayer").count(), "image layers");
    let has_offset_or_tint = |node: &LayerNode| {
        ["offsetx", "offsety", "tintcolor"].iter().any(|key| node.element.get_attribute(key).is_some())
    };
    if find_nodes("layer").any(has_offset_or_tint) {
        context.warn("layer offsets and tint colours are ignored");
    }

    let mut cell_count = 0u64;
    for (region, _) in find_nodes("layer").flat_map(|node| list_regions(node.element)) {
        cell_count += count_cells(region)?;
        limits::CELLS.check(cell_count).map_err(|error| error.with_line(region.line_number))?;
    }
    let parse_layer = |&LayerNode { element, is_visible, opacity }: &LayerNode| {
        let chunks = list_regions(element)
            .map(|(region, data)| {
                Chunk::parse(region, data).map_err(|error| error.with_line(region.line_number))
            })
            .collect::<Result<_>>()?;
        Ok(TileLayer { line_number: element.line_number, is_visible, opacity, chunks })
    };
    find_nodes("layer").map(parse_layer).collect()
}

fn flatten_group<'a>(group: LayerNode<'a>, nodes: &mut Vec<LayerNode<'a>>) -> Result<()> {
    for element in &group.element.children {
        let is_visible = group.is_visible && element.parse_attribute_or("visible", 1)? != 0;
        let opacity = validate_number(element.parse_attribute_or("opacity", 1.0)?)
            .map_err(|error| error.with_line(element.line_number))?;
        let node = LayerNode { element, is_visible, opacity: group.opacity * opacity.clamp(0.0, 1.0) };
        match element.name.as_str() {
            "group" => flatten_group(node, nodes)?,
            _ => nodes.push(node),
        }
    }
    Ok(())
}

/// Returns each element that defines a rectangle of tiles, paired with the layer's `<data>`. These are the
/// `<chunk>`s of an infinite map, or else the `<layer>` itself.
fn list_regions(layer: &Element) -> impl Iterator<Item = (&Element, &Element)> {
    layer.find_children("data").flat_map(move |data| {
        let has_tiles = !data.text.trim().is_empty() || data.find_child("tile").is_some();
        data.find_children("chunk").chain(has_tiles.then_some(layer)).map(move |region| (region, data))
    })
}

fn count_cells(region: &Element) -> Result<u64> {
    Ok(u64::from(region.parse_attribute::<u32>("width")?)
        * u64::from(region.parse_attribute::<u32>("height")?))
}

impl Chunk {
    fn parse(region: &Element, data: &Element) -> Result<Self> {
        let content = if region.name == "chunk" { region } else { data };
        let cell_count = count_cells(region)?;
        let gids: Vec<u32> = match data.get_attribute("encoding") {
            None => content
                .find_children("tile")
                .map(|tile| tile.parse_attribute_or("gid", 0))
                .collect::<Result<_>>()?,
            Some("csv") => {
                let tokens =
                    content.text.split([',', ' ', '\t', '\r', '\n']).filter(|token| !token.is_empty());
                tokens
                    .map(|token| token.parse().map_err(|_| format!("`{token}` is not a tile id")))
                    .collect::<Result<_, _>>()?
            }
            Some("base64") => {
                decode_gids(&content.text, data.get_attribute("compression").unwrap_or(""), cell_count)?
            }
            Some(encoding) => bail!("unknown `encoding` `{encoding}`; expected csv or base64"),
        };
        ensure!(
            gids.len() as u64 >= cell_count,
            "truncated: the layer has {} of its {cell_count} cells",
            gids.len()
        );
        ensure!(gids.len() as u64 == cell_count, "the layer has more than its {cell_count} cells");
        let origin = I64Vec2::new(
            region.parse_attribute_or("x", 0)?.into(),
            region.parse_attribute_or("y", 0)?.into(),
        );
        Ok(Self { origin, width: region.parse_attribute("width")?, gids })
    }
}

/// Decodes and decompresses at most `cell_count + 1` GIDs, which bounds memory use for any compression ratio.
fn decode_gids(base64_text: &str, compression: &str, cell_count: u64) -> Result<Vec<u32>> {
    let compressed = BASE64
        .decode(base64_text.split_ascii_whitespace().collect::<String>())
        .map_err(|error| format!("the layer data is not Base64: {error}"))?;
    let decoder: Box<dyn Read> = match compression {
        "" => Box::new(&compressed[..]),
        "zlib" => Box::new(ZlibDecoder::new(&compressed[..])),
        "gzip" => Box::new(GzDecoder::new(&compressed[..])),
        "zstd" => Box::new(ruzstd::decoding::StreamingDecoder::new(&compressed[..])?),
        _ => bail!("unknown `compression` `{compression}`; expected zlib, gzip or zstd"),
    };
    let mut bytes = Vec::new();
    decoder
        .take((cell_count + 1) * 4)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("the layer data is corrupt: {error}"))?;
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}
