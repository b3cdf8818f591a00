//! Recognises renderbench's output files by their content.
//!
//! Content needs no manifest, so it also identifies the files of earlier releases, of killed runs, and copies.

use std::path::Path;

use serde::Deserialize;

use crate::run::{Build, Machine};

/// The keys that `results.json` and `study.json` have in common.
#[derive(Deserialize)]
#[expect(dead_code, reason = "only the presence and types of the keys matter")]
struct ResultsHeader {
    format: u32,
    machine: Machine,
    build: Build,
}

/// Whether `content` has the signature of the files that renderbench writes with the extension of `path`.
pub(crate) fn matches_content(path: &Path, content: &[u8]) -> bool {
    let matches_text = |prefix: &str, markers: &[&str]| {
        str::from_utf8(content)
            .is_ok_and(|text| text.starts_with(prefix) && markers.iter().all(|marker| text.contains(marker)))
    };
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("json") => serde_json::from_slice::<ResultsHeader>(content).is_ok(),
        Some("html") => matches_text("<!doctype html>", &["<title>renderbench ", "default-src 'none'"]),
        Some("svg") => matches_text(
            "<svg width=",
            &[r#" opacity="1" "#, r#"font-family="Helvetica, Arial, sans-serif""#],
        ),
        Some("png") => matches_png(content),
        _ => false,
    }
}

/// The `image` crate's fast encoder writes no ancillary chunk between IHDR and IDAT. Its zlib stream starts with
/// one fixed Huffman table, or with a stored block.
fn matches_png(content: &[u8]) -> bool {
    const FIRST_CHUNK_AFTER_IHDR: usize = 37;
    let stream = content.get(FIRST_CHUNK_AFTER_IHDR..).and_then(|chunk| chunk.strip_prefix(b"IDAT\x78\x01"));
    content.starts_with(b"\x89PNG") && matches!(stream, Some([0xed, 0xc0, 0x03, 0xa0, ..] | [0 | 1, ..]))
}
