//! Wavefront OBJ importer.
//!
//! The first pass parses vertex data and the second parses faces, so forward references are valid.
//! `tobj` is not used: its errors have no line numbers, and it triangulates concave faces as fans.

use std::collections::{BTreeMap, HashMap};

use glam::{Vec2, Vec3};
use renderbench_model::{Mesh, decode_srgb};

use super::context::ImportContext;
use super::emission::approximate_emission;
use super::error::{Result, ensure};
use super::limits;
use super::mtl::{MaterialLibrary, MtlMaterial};
use super::parts::{create_mesh_model, get_default_material};
use super::polygon::add_polygon;
use super::text::{self, parse_number, read_number, read_vector, tokenize};
use crate::Model;

/// The offset of each attribute in a `v/vt/vn` index triple.
const POSITION: usize = 0;
const UV: usize = 1;
const NORMAL: usize = 2;

/// The attribute indices of a face vertex, other than its position.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct VertexKey {
    uv: Option<u32>,
    normal: Option<u32>,
    /// The material slot, whose UV transform applies to `uv`; 0 if there is no `uv`.
    slot: u32,
}

#[derive(Default)]
struct ObjParser {
    mesh: Mesh,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// The number of `v`, `vt` and `vn` statements in the file.
    total_counts: [usize; 3],
    /// The number of each before the current statement, which is the base of negative indices.
    preceding_counts: [usize; 3],
    /// The key of each mesh vertex. A position takes the key of the first face vertex that references it.
    vertex_keys: Vec<Option<VertexKey>>,
    /// The mesh vertices that duplicate a position because it is also referenced with another key.
    split_vertices: HashMap<(u32, VertexKey), u32>,
    face_indices: Vec<u32>,
    mtllib_arguments: Vec<String>,
    material_name: String,
    /// The slot of `material_name`, once a face has used it.
    current_slot: Option<u32>,
    slots_by_name: HashMap<String, u32>,
    skipped_counts: BTreeMap<&'static str, usize>,
}

pub(super) fn parse(bytes: &[u8], context: &mut ImportContext) -> Result<Model> {
    let text = text::decode(bytes);
    let mut parser = ObjParser::default();
    text::for_each_statement(&text, |keyword, arguments| parser.parse_vertex_data(keyword, arguments))?;
    parser.finish_vertex_data()?;
    text::for_each_statement(&text, |keyword, arguments| parser.parse_element(keyword, arguments))?;
    parser.into_model(context)
}

impl ObjParser {
    fn parse_vertex_data(&mut self, keyword: &str, arguments: &str) -> Result<()> {
        match keyword {
            "v" => {
                let tokens = &mut tokenize(arguments);
                self.mesh.positions.push(read_vector(tokens)?);
                // One further number is a rational weight; three are a vertex colour.
                if tokens.clone().count() >= 3 {
                    self.mesh.colors.resize(self.mesh.positions.len() - 1, Vec3::ONE);
                    self.mesh.colors.push(read_vector(tokens)?.as_vec3());
                }
            }
            "vt" => {
                let tokens = &mut tokenize(arguments);
                let u = read_number(tokens)?;
                let v = tokens.next().map_or(Ok(0.0), parse_number)?;
                self.uvs.push(Vec2::new(u as f32, v as f32));
            }
            "vn" => self.normals.push(read_vector(&mut tokenize(arguments))?.normalize_or_zero().as_vec3()),
            _ => {}
        }
        Ok(())
    }

    /// Records the attribute counts, and decodes vertex colours from sRGB in `0..=1` or `0..=255`.
    fn finish_vertex_data(&mut self) -> Result<()> {
        let Mesh { positions, colors, .. } = &mut self.mesh;
        self.total_counts = [positions.len(), self.uvs.len(), self.normals.len()];
        limits::VERTICES.check(positions.len())?;
        self.vertex_keys = vec![None; positions.len()];
        if !colors.is_empty() {
            let max_value = if colors.iter().any(|color| color.max_element() >= 2.0) { 255.0 } else { 1.0 };
            for color in colors.iter_mut() {
                *color =
                    color.map(|value| decode_srgb((f64::from(value) / max_value).clamp(0.0, 1.0)) as f32);
            }
            colors.resize(positions.len(), Vec3::ONE);
        }
        Ok(())
    }

    fn parse_element(&mut self, keyword: &str, arguments: &str) -> Result<()> {
        let mut skip = |elements, count| *self.skipped_counts.entry(elements).or_default() += count;
        match keyword {
            "v" => self.preceding_counts[POSITION] += 1,
            "vt" => self.preceding_counts[UV] += 1,
            "vn" => self.preceding_counts[NORMAL] += 1,
            "f" | "fo" => self.parse_face(arguments)?,
            "usemtl" => {
                self.material_name = text::parse_name(arguments).to_owned();
                self.current_slot = None;
            }
            "mtllib" => self.mtllib_arguments.push(arguments.to_owned()),
            "p" => skip("points", tokenize(arguments).count()),
            "l" => skip("lines", 1),
            "curv" | "surf" => skip("free-form curves and surfaces", 1),
            "call" => skip("`call` statements", 1),
            _ => {}
        }
        Ok(())
    }

    fn parse_face(&mut self, arguments: &str) -> Result<()> {
        let next_slot = self.slots_by_name.len() as u32;
        let slot = *self.current_slot.get_or_insert_with(|| {
            *self.slots_by_name.entry(self.material_name.clone()).or_insert(next_slot)
        });
        self.face_indices.clear();
        for token in tokenize(arguments) {
            let vertex = self.resolve_vertex(token, slot)?;
            self.face_indices.push(vertex);
        }
        add_polygon(&mut self.mesh, &self.face_indices)?;
        self.mesh.slots.resize(self.mesh.triangles.len(), slot);
        Ok(())
    }

    /// Returns the mesh vertex for an index triple such as `7/2/5`, duplicating its position if necessary.
    fn resolve_vertex(&mut self, triple: &str, slot: u32) -> Result<u32> {
        let mut indices = [None; 3];
        for (attribute, token) in triple.splitn(3, ['/']).enumerate().filter(|(_, token)| !token.is_empty()) {
            indices[attribute] = self.parse_index(attribute, token)?;
        }
        let [position, uv, normal] = indices;
        let position = position.ok_or_else(|| format!("face vertex `{triple}` has no position index"))?;
        let key = VertexKey { uv, normal, slot: uv.map_or(0, |_| slot) };
        if *self.vertex_keys[position as usize].get_or_insert(key) == key {
            return Ok(position);
        }
        Ok(*self.split_vertices.entry((position, key)).or_insert_with(|| {
            self.mesh.positions.push(self.mesh.positions[position as usize]);
            self.mesh.colors.extend(self.mesh.colors.get(position as usize).copied());
            self.vertex_keys.push(Some(key));
            self.vertex_keys.len() as u32 - 1
        }))
    }

    /// Converts a 1-based or negative index of `attribute` to a 0-based index.
    fn parse_index(&self, attribute: usize, token: &str) -> Result<Option<u32>> {
        let raw_index: i64 = token.parse().map_err(|_| format!("`{token}` is not an index"))?;
        // Some exporters write 0 for an absent attribute.
        if attribute != POSITION && raw_index == 0 {
            return Ok(None);
        }
        let index =
            if raw_index < 0 { self.preceding_counts[attribute] as i64 + raw_index } else { raw_index - 1 };
        let name = ["vertex", "texture coordinate", "normal"][attribute];
        let count = self.total_counts[attribute];
        ensure!(
            (0..count as i64).contains(&index),
            "{name} index {raw_index} is out of range; there are {count}"
        );
        Ok(Some(index as u32))
    }

    /// Returns one value per mesh vertex, or an empty array if no vertex has the attribute.
    fn gather_attribute<T: Default>(&self, get_value: impl Fn(VertexKey) -> Option<T> + Copy) -> Vec<T> {
        let values = self.vertex_keys.iter().map(|key| key.and_then(get_value));
        let is_used = values.clone().any(|value| value.is_some());
        if is_used { values.map(Option::unwrap_or_default).collect() } else { Vec::new() }
    }

    fn into_model(mut self, context: &mut ImportContext) -> Result<Model> {
        if self.mesh.triangles.is_empty() && self.skipped_counts.is_empty() {
            self.skipped_counts.insert("points", self.total_counts[POSITION]);
        }
        self.skipped_counts.iter().for_each(|(elements, &count)| context.warn_skipped(count, elements));
        let mtl_materials = self.load_materials(context)?;
        self.mesh.normals = self.gather_attribute(|key| Some(self.normals[key.normal? as usize]));
        self.mesh.uvs = self.gather_attribute(|key| {
            let uv = self.uvs[key.uv? as usize];
            let uv = mtl_materials[key.slot as usize].uv_transform.transform_point2(uv);
            Some(Vec2::new(uv.x, 1.0 - uv.y))
        });
        let (materials, emissions): (_, Vec<_>) =
            mtl_materials.into_iter().map(|mtl| (mtl.material, mtl.emission)).unzip();
        let mut model = create_mesh_model(self.mesh, materials);
        approximate_emission(&mut model, &emissions);
        Ok(model)
    }

    /// Returns the material of each slot.
    fn load_materials(&self, context: &mut ImportContext) -> Result<Vec<MtlMaterial>> {
        let library = MaterialLibrary::load(&self.mtllib_arguments, context)?;
        let has_uvs = self.vertex_keys.iter().flatten().any(|key| key.uv.is_some());
        let create_default =
            || MtlMaterial { material: get_default_material(&self.mesh), ..MtlMaterial::default() };
        let mut slots: Vec<_> = self.slots_by_name.iter().collect();
        slots.sort_by_key(|&(_, slot)| slot);
        let materials = slots.iter().map(|(name, _)| library.get_material(name, has_uvs, context));
        Ok(materials.map(|material| material.unwrap_or_else(create_default)).collect())
    }
}
