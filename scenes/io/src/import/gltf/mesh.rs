//! Merges the primitives of a glTF mesh into one [`Mesh`], with one material slot per primitive.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec2, Vec3};
use gltf_json::mesh::{Mode, Primitive, Semantic};
use gltf_json::validation::Checked::Valid;
use gltf_json::{Accessor, Index};
use renderbench_model::{MaterialId, Mesh};

use super::accessor::{AccessorReader, Asset};
use super::document::unwrap_enum;
use super::material::{MaterialCache, UvMapping, get_uv_mapping};
use crate::import::context::ImportContext;
use crate::import::error::{Result, ensure};
use crate::import::parts::finalize_mesh;
use crate::import::polygon::{triangulate_fan, triangulate_strip};

/// Texture coordinates that exceed `0..=1` by at most this much are clamped, for wrap modes other than
/// `REPEAT`.
const UV_CLAMP_TOLERANCE: f32 = 0.01;

/// Converts meshes and the materials that they share.
pub(super) struct MeshConverter<'a> {
    pub asset: &'a Asset<'a>,
    pub material_cache: MaterialCache,
    /// Maps an accessor element of the current primitive to its mesh vertex index plus 1, or to 0 if
    /// unreferenced.
    /// Primitives often share one large accessor, and each copies only the vertices that it references.
    vertex_remap: Vec<u32>,
}

/// The position and index accessors of a triangle list, strip or fan.
struct TriangleAccessors<'a> {
    positions: AccessorReader<'a>,
    indices: Option<AccessorReader<'a>>,
}

impl<'a> TriangleAccessors<'a> {
    /// Returns `None` for points, lines and primitives without positions.
    fn new(asset: &'a Asset, primitive: &Primitive) -> Result<Option<Self>> {
        let mode = unwrap_enum(primitive.mode, "mode")?;
        let has_triangles = matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan);
        let Some(positions) = find_attribute(primitive, Semantic::Positions).filter(|_| has_triangles) else {
            return Ok(None);
        };
        Ok(Some(Self {
            positions: asset.get_accessor(positions, 3)?,
            indices: primitive.indices.map(|indices| asset.get_accessor(indices, 1)).transpose()?,
        }))
    }

    fn index_count(&self) -> usize {
        self.indices.as_ref().unwrap_or(&self.positions).count
    }
}

fn find_attribute(primitive: &Primitive, semantic: Semantic) -> Option<Index<Accessor>> {
    primitive.attributes.get(&Valid(semantic)).copied()
}

/// Counts the triangles of `mesh` from its accessor counts, without reading them.
pub(super) fn count_triangles(asset: &Asset, mesh: &gltf_json::Mesh) -> Result<u64> {
    let count_primitive = |primitive: &Primitive| {
        let index_count =
            TriangleAccessors::new(asset, primitive)?.map_or(0, |accessors| accessors.index_count()) as u64;
        Ok(if primitive.mode == Valid(Mode::Triangles) {
            index_count / 3
        } else {
            index_count.saturating_sub(2)
        })
    };
    mesh.primitives.iter().map(count_primitive).sum()
}

impl<'a> MeshConverter<'a> {
    pub fn new(asset: &'a Asset<'a>) -> Self {
        Self { asset, material_cache: MaterialCache::default(), vertex_remap: Vec::new() }
    }

    /// Returns the mesh and the material of each slot.
    pub fn convert_mesh(
        &mut self,
        source: &gltf_json::Mesh,
        context: &mut ImportContext,
    ) -> Result<(Arc<Mesh>, Arc<[MaterialId]>)> {
        let mut mesh = Mesh::default();
        let mut materials = Vec::new();
        for primitive in &source.primitives {
            let Some(accessors) = TriangleAccessors::new(self.asset, primitive)? else {
                let elements = match primitive.mode {
                    Valid(Mode::Points) => "points",
                    Valid(Mode::Lines | Mode::LineLoop | Mode::LineStrip) => "lines",
                    _ => "primitives without positions",
                };
                context.warn(format!("{elements} are not supported, and are skipped"));
                continue;
            };
            let source_indices = self.add_triangles(&mut mesh, primitive, &accessors)?;
            let has_uvs = self.add_attributes(&mut mesh, primitive, &source_indices, context)?;
            mesh.slots.resize(mesh.triangles.len(), materials.len() as u32);
            materials.push(self.material_cache.get_or_convert(
                self.asset,
                primitive.material,
                has_uvs,
                context,
            )?);
        }
        Ok((Arc::new(finalize_mesh(mesh)), materials.into()))
    }

    /// Appends positions and triangles to `mesh`. Returns the accessor element index of each new vertex.
    fn add_triangles(
        &mut self,
        mesh: &mut Mesh,
        primitive: &Primitive,
        accessors: &TriangleAccessors,
    ) -> Result<Vec<usize>> {
        let vertex_count = accessors.positions.count;
        self.vertex_remap.resize(self.vertex_remap.len().max(vertex_count), 0);
        let mut source_indices = Vec::new();
        let remap_index = |offset: usize| {
            let [index] =
                accessors.indices.as_ref().map_or(Ok([offset as f64]), |indices| indices.read(offset))?;
            ensure!(
                (0.0..vertex_count as f64).contains(&index),
                "vertex index {index} is out of range; there are {vertex_count}"
            );
            let remapped = &mut self.vertex_remap[index as usize];
            if *remapped == 0 {
                mesh.positions.push(accessors.positions.read(index as usize)?.into());
                source_indices.push(index as usize);
                *remapped = mesh.positions.len() as u32;
            }
            Ok(*remapped - 1)
        };
        let indices = (0..accessors.index_count()).map(remap_index).collect::<Result<Vec<_>>>()?;
        source_indices.iter().for_each(|&index| self.vertex_remap[index] = 0);
        match unwrap_enum(primitive.mode, "mode")? {
            Mode::TriangleStrip => mesh.triangles.extend(triangulate_strip(&indices)),
            Mode::TriangleFan => mesh.triangles.extend(triangulate_fan(&indices)),
            _ => {
                ensure!(
                    indices.len() % 3 == 0,
                    "the index count of {} is not a multiple of 3",
                    indices.len()
                );
                mesh.triangles.extend(indices.as_chunks().0);
            }
        }
        Ok(source_indices)
    }

    /// Appends the normals, colours and texture coordinates of the new vertices. Returns whether they have
    /// UVs.
    fn add_attributes(
        &self,
        mesh: &mut Mesh,
        primitive: &Primitive,
        source_indices: &[usize],
        context: &mut ImportContext,
    ) -> Result<bool> {
        let first_vertex = mesh.positions.len() - source_indices.len();
        let to_vec3 = |value| DVec3::from(value).as_vec3();
        if let Some(normals) = self.gather_attribute(primitive, Semantic::Normals, source_indices, to_vec3)? {
            mesh.normals.resize(first_vertex, Vec3::ZERO);
            mesh.normals.extend(normals.into_iter().map(Vec3::normalize_or_zero));
        }
        if let Some(colors) =
            self.gather_attribute(primitive, Semantic::Colors(0), source_indices, to_vec3)?
        {
            mesh.colors.resize(first_vertex, Vec3::ONE);
            mesh.colors.extend(colors.into_iter().map(|color| color.clamp(Vec3::ZERO, Vec3::ONE)));
        }
        let Some(mapping) = get_uv_mapping(self.asset, primitive.material)? else { return Ok(false) };
        let transform_uv = |uv| mapping.transform.transform_point2(DVec2::from(uv).as_vec2());
        let semantic = Semantic::TexCoords(mapping.set_index);
        let Some(mut uvs) = self.gather_attribute(primitive, semantic, source_indices, transform_uv)? else {
            context.warn("a mesh has no texture coordinates, so its texture is ignored");
            return Ok(false);
        };
        ensure!(
            uvs.iter().all(|uv| uv.is_finite()),
            "`KHR_texture_transform` gives non-finite texture coordinates"
        );
        clamp_uvs(&mut uvs, mapping, context);
        mesh.uvs.resize(first_vertex, Vec2::ZERO);
        mesh.uvs.extend(uvs);
        Ok(true)
    }

    fn gather_attribute<const N: usize, T>(
        &self,
        primitive: &Primitive,
        semantic: Semantic,
        source_indices: &[usize],
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Option<Vec<T>>> {
        let Some(accessor) = find_attribute(primitive, semantic) else { return Ok(None) };
        let reader = self.asset.get_accessor(accessor, N)?;
        let values: Result<_> =
            source_indices.iter().map(|&index| reader.read(index).map(&convert)).collect();
        values.map(Some).map_err(|error| error.with_context(format_args!("accessor {accessor}")))
    }
}

/// Emulates the clamped and mirrored wrap modes for coordinates near `0..=1`, so that they do not wrap
/// around.
fn clamp_uvs(uvs: &mut [Vec2], mapping: UvMapping, context: &mut ImportContext) {
    for axis in (0..2).filter(|&axis| !mapping.is_repeating[axis]) {
        if uvs.iter().all(|uv| (-UV_CLAMP_TOLERANCE..=1.0 + UV_CLAMP_TOLERANCE).contains(&uv[axis])) {
            uvs.iter_mut().for_each(|uv| uv[axis] = uv[axis].clamp(1e-5, 1.0 - 1e-5));
        } else {
            context.warn("the wrap modes CLAMP_TO_EDGE and MIRRORED_REPEAT are rendered as REPEAT");
        }
    }
}
