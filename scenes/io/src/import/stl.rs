//! Importer for binary and ASCII STL. Coincident vertices are welded; facet normals are unreliable and
//! ignored.
//!
//! `stl_io` is not used: it rounds ASCII coordinates to `f32` and misdetects some binary files as ASCII.

use std::collections::HashMap;

use glam::DVec3;
use renderbench_model::{Material, Mesh};

use super::context::ImportContext;
use super::error::{ParseError, Result, bail, ensure};
use super::limits::{self, validate_number};
use super::parts::create_mesh_model;
use super::polygon::add_polygon;
use super::text;
use crate::Model;

/// 80 arbitrary bytes and the `u32` facet count.
const HEADER_SIZE: usize = 84;
/// A normal, three vertices and a 2-byte attribute.
const FACET_SIZE: usize = 50;

#[derive(Default)]
struct VertexWelder {
    mesh: Mesh,
    indices_by_position: HashMap<[u64; 3], u32>,
    facet_indices: Vec<u32>,
}

impl VertexWelder {
    fn add_vertex(&mut self, position: DVec3) {
        // Adding 0.0 maps -0.0 to 0.0.
        let key = position.to_array().map(|coordinate| (coordinate + 0.0).to_bits());
        self.facet_indices.push(*self.indices_by_position.entry(key).or_insert_with(|| {
            self.mesh.positions.push(position);
            self.mesh.positions.len() as u32 - 1
        }));
    }

    fn finish_facet(&mut self) -> Result<()> {
        add_polygon(&mut self.mesh, &self.facet_indices)?;
        self.facet_indices.clear();
        Ok(())
    }
}

pub(super) fn parse(bytes: &[u8], _: &mut ImportContext) -> Result<Model> {
    let mut welder = VertexWelder::default();
    if is_ascii_stl(bytes) { parse_ascii(bytes, &mut welder) } else { parse_binary(bytes, &mut welder) }?;
    Ok(create_mesh_model(welder.mesh, vec![Material::default()]))
}

fn read_facet_count(bytes: &[u8]) -> Option<u64> {
    Some(u32::from_le_bytes(*bytes.first_chunk::<HEADER_SIZE>()?.last_chunk()?).into())
}

/// A binary file may also start with `solid`, but its size matches its facet count or it contains NUL bytes.
fn is_ascii_stl(bytes: &[u8]) -> bool {
    let binary_size = read_facet_count(bytes).map(|count| HEADER_SIZE as u64 + count * FACET_SIZE as u64);
    let prefix = text::decode(&bytes[..bytes.len().min(HEADER_SIZE + 4 * FACET_SIZE)]).to_ascii_lowercase();
    binary_size != Some(bytes.len() as u64)
        && prefix.trim_start().starts_with("solid")
        && !prefix.contains('\0')
}

fn parse_binary(bytes: &[u8], welder: &mut VertexWelder) -> Result<()> {
    let declared_count = read_facet_count(bytes).ok_or("truncated: the 84-byte header is incomplete")?;
    let facets = bytes[HEADER_SIZE..].as_chunks::<FACET_SIZE>().0;
    let stored_count = facets.len() as u64;
    let describe_mismatch =
        || format!("the header declares {declared_count} triangles, but the file contains {stored_count}");
    ensure!(declared_count <= stored_count, "truncated: {}", describe_mismatch());
    ensure!(declared_count + 1 >= stored_count, "{}", describe_mismatch());
    limits::TRIANGLES.check(declared_count)?;
    for (index, facet) in facets[..declared_count as usize].iter().enumerate() {
        for vertex in facet[12..].as_chunks::<4>().0.as_chunks::<3>().0 {
            let [x, y, z] = vertex.map(|coordinate| validate_number(f32::from_le_bytes(coordinate).into()));
            let position = x.and_then(|x| Ok(DVec3::new(x, y?, z?)));
            welder.add_vertex(
                position.map_err(|error| error.with_context(format_args!("triangle {}", index + 1)))?,
            );
        }
        welder.finish_facet()?;
    }
    Ok(())
}

fn parse_ascii(bytes: &[u8], welder: &mut VertexWelder) -> Result<()> {
    let mut is_in_solid = false;
    let mut last_line_number = 0;
    for (line_number, line) in text::enumerate_lines(&text::decode(bytes)) {
        parse_line(line, &mut is_in_solid, welder).map_err(|error| error.with_line(line_number))?;
        last_line_number = line_number;
    }
    if is_in_solid || !welder.facet_indices.is_empty() {
        return Err(ParseError::from("truncated: expected `endsolid`").with_line(last_line_number));
    }
    Ok(())
}

fn parse_line(line: &str, is_in_solid: &mut bool, welder: &mut VertexWelder) -> Result<()> {
    let tokens = &mut line.split_ascii_whitespace();
    while let Some(token) = tokens.next() {
        let is_keyword = |keyword: &str| token.eq_ignore_ascii_case(keyword);
        if is_keyword("vertex") {
            welder.add_vertex(text::read_vector(tokens)?);
        } else if is_keyword("endloop") {
            welder.finish_facet()?;
        } else if is_keyword("normal") {
            tokens.nth(2);
        } else if is_keyword("solid") || is_keyword("endsolid") || is_keyword("color") {
            // The remainder of the line is a name or a nonstandard colour.
            *is_in_solid = !is_keyword("endsolid");
            break;
        } else if *is_in_solid && !["facet", "outer", "loop", "endfacet"].into_iter().any(is_keyword) {
            bail!("`{token}` is not an STL keyword");
        }
    }
    Ok(())
}
