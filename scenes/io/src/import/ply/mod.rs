//! Importer for PLY, the Stanford polygon format.
//!
//! Rows are streamed into the mesh, so peak memory is about the file size plus the mesh size.
//! `ply-rs-bw` is not used: it rounds ASCII values to their declared type, which loses precision far from the
//! origin.

mod body;
mod header;

use glam::{DVec3, Vec2, Vec3};
use renderbench_model::{Mapping, Material, Mesh, Texture};

use self::body::{AsciiReader, BinaryReader, BodyReader, Row};
use self::header::{Element, Encoding, Header};
use super::context::ImportContext;
use super::error::{ParseError, Result, ensure};
use super::files::resolve_path;
use super::limits::{self, validate_number};
use super::parts::{create_mesh_model, get_default_material};
use super::polygon::{add_polygon, triangulate_strip};
use super::raster_image::decode_srgb8;
use super::text;
use crate::Model;

// The accepted property names for each component of an attribute.
const POSITION: [&[&str]; 3] = [&["x"], &["y"], &["z"]];
const NORMAL: [&[&str]; 3] = [&["nx"], &["ny"], &["nz"]];
const UV: [&[&str]; 2] = [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]];
const COLOR: [&[&str]; 3] =
    [&["red", "diffuse_red", "r"], &["green", "diffuse_green", "g"], &["blue", "diffuse_blue", "b"]];
const VERTEX_INDICES: &[&str] = &["vertex_indices", "vertex_index"];

pub(super) fn parse(bytes: &[u8], context: &mut ImportContext) -> Result<Model> {
    let (header, body) = Header::parse(bytes)?;
    let encoding = header.encoding.ok_or("the header has no `format` declaration")?;
    for element in &header.elements {
        check_element_count(element, encoding, body.len())
            .map_err(|error| error.with_line(element.line_number))?;
    }
    let mesh = if encoding == Encoding::Ascii {
        let text = text::decode(body);
        let lines =
            text::enumerate_lines(&text).map(|(line_number, line)| (line_number + header.line_count, line));
        let reader =
            AsciiReader { lines, line_number: header.line_count, tokens: "".split_ascii_whitespace() };
        read_mesh(&header, reader, context)?
    } else {
        let reader = BinaryReader { remaining: body, is_big_endian: encoding == Encoding::BigEndian };
        read_mesh(&header, reader, context)?
    };
    let materials = load_materials(&header, &mesh, context);
    Ok(create_mesh_model(mesh, materials))
}

fn check_element_count(element: &Element, encoding: Encoding, body_size: usize) -> Result<()> {
    let Element { name, count, .. } = element;
    ensure!(
        element.compute_min_size(encoding) <= body_size as u64,
        "truncated: the `{name}` count of {count} is larger than the file, whose body has {body_size} bytes"
    );
    match name.as_str() {
        "vertex" => limits::VERTICES.check(*count),
        "face" => limits::TRIANGLES.check(*count),
        _ => Ok(()),
    }
}

fn read_mesh(header: &Header, mut reader: impl BodyReader, context: &mut ImportContext) -> Result<Mesh> {
    let mut builder = MeshBuilder { texture_count: header.texture_names.len(), ..MeshBuilder::default() };
    // Face elements that precede the vertex element, each with a reader at its first row.
    let mut deferred_faces = Vec::new();
    for element in &header.elements {
        match (element.name.as_str(), builder.vertex_count) {
            ("vertex", None) => builder.read_vertices(element, &mut reader)?,
            ("face" | "tristrips", Some(_)) => builder.read_faces(element, &mut reader)?,
            (name, _) => {
                match name {
                    "face" | "tristrips" => deferred_faces.push((element, reader.clone())),
                    "edge" => context.warn_skipped(element.count as usize, "lines"),
                    _ => {}
                }
                reader.for_each_row(element, |_| Ok(()))?;
            }
        }
    }
    for (element, mut reader) in deferred_faces {
        builder.read_faces(element, &mut reader)?;
    }
    context.warn_skipped(builder.degenerate_count, "faces of fewer than 3 vertices");
    if builder.mesh.triangles.is_empty() {
        context.warn_skipped(builder.mesh.positions.len(), "points");
    }
    Ok(builder.mesh)
}

fn load_materials(header: &Header, mesh: &Mesh, context: &mut ImportContext) -> Vec<Material> {
    if header.texture_names.is_empty() || mesh.uvs.is_empty() {
        return vec![get_default_material(mesh)];
    }
    let load_material = |name: &String| match context.load_texture(&resolve_path(context.model_path(), name))
    {
        Some(image) => Material {
            texture: Some(Texture { image, mapping: Mapping::Uv }),
            ..Material::diffuse(DVec3::ONE)
        },
        None => get_default_material(mesh),
    };
    header.texture_names.iter().map(load_material).collect()
}

fn get_vector(row: &Row, [x, y, z]: [usize; 3]) -> Result<DVec3> {
    let get_component = |property| validate_number(row.get_scalar(property));
    Ok(DVec3::new(get_component(x)?, get_component(y)?, get_component(z)?))
}

fn get_color(row: &Row, element: &Element, properties: [usize; 3]) -> Result<Vec3> {
    let scale = 255.0 / element.properties[properties[0]].value_type.max_color_value();
    let code_values = get_vector(row, properties)? * scale;
    Ok(decode_srgb8(code_values.round().as_u8vec3().to_array()).as_vec3())
}

/// Flips the v axis, which points up in PLY.
fn convert_uv(u: f64, v: f64) -> Result<Vec2> {
    Ok(Vec2::new(validate_number(u)? as f32, (1.0 - validate_number(v)?) as f32))
}

#[derive(Default)]
struct MeshBuilder {
    mesh: Mesh,
    /// The row count of the vertex element, once it has been read.
    vertex_count: Option<usize>,
    texture_count: usize,
    face_indices: Vec<u32>,
    /// The number of faces with fewer than 3 vertices.
    degenerate_count: usize,
}

impl MeshBuilder {
    fn read_vertices(&mut self, element: &Element, reader: &mut impl BodyReader) -> Result<()> {
        let position = element.find_vector(POSITION).ok_or_else(|| {
            ParseError::from("the vertex element requires the properties x, y and z")
                .with_line(element.line_number)
        })?;
        let normal = element.find_vector(NORMAL);
        let uv = element.find_vector(UV);
        let color = element.find_vector(COLOR);
        let mesh = &mut self.mesh;
        mesh.positions.reserve_exact(element.count as usize);
        self.vertex_count = Some(element.count as usize);
        reader.for_each_row(element, |row| {
            mesh.positions.push(get_vector(row, position)?);
            if let Some(normal) = normal {
                mesh.normals.push(get_vector(row, normal)?.normalize_or_zero().as_vec3());
            }
            if let Some([u, v]) = uv {
                mesh.uvs.push(convert_uv(row.get_scalar(u), row.get_scalar(v))?);
            }
            if let Some(color) = color {
                mesh.colors.push(get_color(row, element, color)?);
            }
            Ok(())
        })
    }

    fn read_faces(&mut self, element: &Element, reader: &mut impl BodyReader) -> Result<()> {
        if element.count == 0 {
            return Ok(());
        }
        let indices = element.find_list(VERTEX_INDICES).ok_or_else(|| {
            ParseError::from("the face element requires the property `vertex_indices`")
                .with_line(element.line_number)
        })?;
        let color = element.find_vector(COLOR).filter(|_| self.mesh.colors.is_empty());
        let uvs = element.find_list(&["texcoord"]).filter(|_| self.texture_count > 0);
        let texture_index = element.find_scalar(&["texnumber"]);
        let is_strip = element.name == "tristrips";
        self.mesh.triangles.reserve_exact(element.count as usize);
        reader.for_each_row(element, |row| {
            if is_strip {
                self.add_strips(row.get_list(indices))?;
            } else {
                self.set_face_indices(row.get_list(indices))?;
                if color.is_some() || uvs.is_some() {
                    let color = color.map(|color| get_color(row, element, color)).transpose()?;
                    self.split_face_vertices(color, uvs.map_or(&[], |uvs| row.get_list(uvs)))?;
                }
                self.add_face()?;
            }
            if self.texture_count > 1 && !self.mesh.uvs.is_empty() {
                let slot = texture_index.map_or(0, |property| row.get_scalar(property) as usize);
                ensure!(
                    slot < self.texture_count,
                    "texture index {slot} is out of range; there are {}",
                    self.texture_count
                );
                self.mesh.slots.resize(self.mesh.triangles.len(), slot as u32);
            }
            Ok(())
        })
    }

    fn set_face_indices(&mut self, indices: &[f64]) -> Result<()> {
        let vertex_count = self.vertex_count.unwrap_or(0);
        self.face_indices.clear();
        for &index in indices {
            let is_valid = f64::from(index as u32) == index && (index as usize) < vertex_count;
            ensure!(is_valid, "vertex index {index} is out of range; there are {vertex_count}");
            self.face_indices.push(index as u32);
        }
        Ok(())
    }

    /// Duplicates the vertices of the current face, so that they can store its per-face `color` and `uvs`.
    fn split_face_vertices(&mut self, color: Option<Vec3>, uvs: &[f64]) -> Result<()> {
        fn duplicate<T: Copy + Default>(
            attribute: &mut Vec<T>,
            source: usize,
            target: usize,
            replacement: Option<T>,
        ) {
            if let Some(value) = replacement.or(attribute.get(source).copied()) {
                attribute.resize(target, T::default());
                attribute.push(value);
            }
        }
        let mesh = &mut self.mesh;
        let mut uvs = uvs.as_chunks().0.iter();
        for index in &mut self.face_indices {
            let source = *index as usize;
            let target = mesh.positions.len();
            duplicate(&mut mesh.positions, source, target, None);
            duplicate(&mut mesh.normals, source, target, None);
            duplicate(&mut mesh.colors, source, target, color);
            duplicate(&mut mesh.uvs, source, target, uvs.next().map(|&[u, v]| convert_uv(u, v)).transpose()?);
            *index = target as u32;
        }
        Ok(())
    }

    fn add_face(&mut self) -> Result<()> {
        if self.face_indices.len() < 3 {
            self.degenerate_count += 1;
            return Ok(());
        }
        add_polygon(&mut self.mesh, &self.face_indices)
    }

    /// Adds triangle strips, with -1 as the restart index.
    fn add_strips(&mut self, indices: &[f64]) -> Result<()> {
        for strip in indices.split(|&index| index == -1.0) {
            self.set_face_indices(strip)?;
            self.mesh.triangles.extend(triangulate_strip(&self.face_indices));
        }
        limits::TRIANGLES.check(self.mesh.triangles.len())
    }
}
