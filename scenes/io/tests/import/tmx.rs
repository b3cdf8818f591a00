use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use glam::{IVec3, UVec3};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::*;

const GROUND_LAYER_DATA: &str = r#"encoding="csv">1,2147483649,0,536870913,1,1"#;
const RED: [f64; 3] = [1.0, 0.0, 0.0];
const GREEN: [f64; 3] = [0.0, 1.0, 0.0];
const BLUE: [f64; 3] = [0.0, 0.0, 1.0];

/// Samples the texture of `cell` at (`u`, `v`).
fn sample_cell(model: &Model, cell: [i32; 3], u: f64, v: f64) -> DVec3 {
    let slot = get_grid(model).slot(IVec3::from(cell)).unwrap();
    model.materials[slot as usize].texture.as_ref().unwrap().image.sample(u, v)
}

fn encode_map(compression: &str, tiles: &[u32]) -> String {
    let raw: Vec<_> = tiles.iter().flat_map(|tile| tile.to_le_bytes()).collect();
    let mut bytes = Vec::new();
    match compression {
        "zlib" => ZlibEncoder::new(&mut bytes, Compression::fast()).write_all(&raw).unwrap(),
        "gzip" => GzEncoder::new(&mut bytes, Compression::fast()).write_all(&raw).unwrap(),
        "zstd" => bytes = compress_to_vec(&raw[..], CompressionLevel::Fastest),
        _ => bytes = raw,
    }
    let data =
        format!("encoding='base64' compression='{compression}'>\n {}\n", BASE64_STANDARD.encode(bytes));
    edit_fixture("yard.tmx", GROUND_LAYER_DATA, &data)
}

#[test]
fn layers_stack_along_y_and_cells_are_textured_with_flipped_tiles() {
    let model = load_fixture("yard.tmx");
    assert_eq!((get_grid(&model).size, model.statistics.tiles), (UVec3::new(3, 2, 2), Some(6)));
    assert_eq!(get_grid(&model).slot(IVec3::new(2, 0, 0)), None);
    assert_near(sample_cell(&model, [0, 0, 0], 0.75, 0.25), GREEN);
    assert_near(sample_cell(&model, [1, 0, 0], 0.75, 0.25), RED);
    assert_near(sample_cell(&model, [0, 0, 1], 0.75, 0.25), BLUE);
}

#[test]
fn a_translucent_tile_is_composited_over_the_layer_below() {
    let model = load_fixture("yard.tmx");
    assert_near(sample_cell(&model, [0, 1, 0], 0.25, 0.25), [1.0, 1.0, 0.0]);
    assert_near(sample_cell(&model, [0, 1, 0], 0.75, 0.25), GREEN);
}

#[test]
fn an_isometric_tile_is_resampled_to_a_top_down_view() {
    // The column axis runs down to the right of the image, and the row axis down to the left.
    let map = r#"<map orientation="isometric" tilewidth="32" tileheight="32">
        <tileset firstgid="1" tilewidth="2" tileheight="2"><image source="tiles.png"/><tileoffset x="15" y="-14"/></tileset>
        <layer width="1" height="1"><data encoding="csv">1</data></layer></map>"#;
    let model = parse_model("a.tmx", map);
    assert_near(sample_cell(&model, [0, 0, 0], 0.56, 0.52), [1.0; 3]);
    assert_near(sample_cell(&model, [0, 0, 0], 0.52, 0.56), BLUE);
}

#[test]
fn every_encoding_gives_the_same_map() {
    for compression in ["", "zlib", "gzip", "zstd"] {
        let model = parse_model("a.tmx", encode_map(compression, &[1, 2147483649, 0, 536870913, 1, 1]));
        assert_eq!(model.parts, load_fixture("yard.tmx").parts, "{compression}");
    }
}

#[test]
fn an_infinite_map_keeps_its_coordinates() {
    let chunk = |x: i32| format!("encoding='csv'><chunk x='{x}' y='{x}' width='2' height='1'>0,1</chunk>");
    let model = parse_model("a.tmx", edit_fixture("yard.tmx", GROUND_LAYER_DATA, &chunk(-16)));
    assert_eq!(model.statistics.bounds, Some([vec![-15.0, -16.0], vec![1.0, 1.0]]));
    assert_near(model.parts[0].transform.translation, [-15.0, 0.0, -16.0]);
    assert_rejected(
        "a.tmx",
        edit_fixture("yard.tmx", GROUND_LAYER_DATA, &chunk(1 << 30)),
        None,
        "cells are over the limit",
    );
}

#[test]
fn missing_or_skipped_content_gives_a_warning() {
    for (from, to, warning) in [
        ("tiles.tsx", "missing.tsx", "missing.tsx"),
        (r#"source="tiles.tsx"/>"#, "><image source='missing.png'/></tileset>", "missing.png"),
        ("</map>", "<objectgroup><object/></objectgroup></map>", "objects are not supported"),
        ("<group", "<group visible='0'", "hidden"),
    ] {
        assert_warns(&parse_model("a.tmx", edit_fixture("yard.tmx", from, to)), warning);
    }
}

#[test]
fn errors_report_their_line() {
    for (from, to, line, cause) in [
        (",1,1<", ",1<", 4, "truncated"),
        (",1,1<", ",1,3<", 4, "tile index 3 is out of range"),
        (r#""ground" width="3""#, r#""ground" width="4000000000""#, 4, "over the limit"),
        ("orthogonal", "hexagonal", 2, "or isometric, not hexagonal"),
        ("</map>\n", "", 12, "truncated"),
        ("<group", &"<group>".repeat(300), 7, "levels of nesting"),
    ] {
        assert_rejected("a.tmx", edit_fixture("yard.tmx", from, to), Some(line), cause);
    }
    assert_rejected("a.tmx", encode_map("zlib", &[1; 100_000]), Some(4), "more than its 6 cells");
}
