//! MagicaVoxel VOX importer. The file's Z-up coordinates (x, y, z) become (x, z, -y).

use std::collections::HashMap;
use std::sync::Arc;

use dot_vox::{Dict, DotVoxData, SceneNode};
use glam::{DAffine3, DMat3, DVec3};
use renderbench_model::{Aabb64, Geometry, Material, Part, Voxels};

use super::context::ImportContext;
use super::error::{Result, bail, ensure};
use super::limits;
use super::raster_image::decode_srgb8;
use super::text::read_vector;
use crate::{ImportStatistics, Model};

const Z_UP_TO_Y_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);
/// Instances are merged into one grid if it has at most this many cells; otherwise each gets its own.
const MAX_MERGED_CELL_COUNT: f64 = (1 << 28) as f64;

#[derive(Clone, Copy)]
struct Instance {
    model_index: usize,
    /// From the model's cell coordinates to the file's world space.
    transform: DAffine3,
    is_hidden: bool,
}

struct Chunk<'a> {
    id: &'a [u8],
    content: &'a [u8],
    children: &'a [u8],
}

struct VoxFile {
    data: DotVoxData,
    /// Maps a node id to its index in `data.scenes`.
    node_indices: HashMap<u32, usize>,
    /// The AABB of each model's filled cells.
    model_bounds: Vec<Aabb64>,
}

pub(super) fn parse(bytes: &[u8], context: &mut ImportContext) -> Result<Model> {
    let file = VoxFile::parse(bytes)?;
    let mut instances = file.flatten_scene_graph()?;
    instances.retain(|instance| !file.model_bounds[instance.model_index].is_empty());
    let voxel_count: u64 =
        instances.iter().map(|instance| file.data.models[instance.model_index].voxels.len() as u64).sum();
    limits::CELLS.check(voxel_count)?;
    let Aabb64 { min, max } = file.compute_bounds(&instances);
    let bounds = Some([min, max].map(|corner| corner.to_array().to_vec()));
    let statistics = ImportStatistics { voxels: Some(voxel_count), bounds, ..ImportStatistics::default() };

    let hidden_count = instances.extract_if(.., |instance| instance.is_hidden).count();
    if hidden_count > 0 {
        context.warn(format!("skipped {hidden_count} hidden models"));
    }
    let count_cells = |group: &[Instance]| file.compute_bounds(group).size().element_product();
    let should_merge = count_cells(&instances) <= MAX_MERGED_CELL_COUNT;
    let groups = instances.chunks(if should_merge { instances.len().max(1) } else { 1 });
    limits::CELLS.check(groups.clone().map(count_cells).sum::<f64>() as u64)?;
    let parts = groups.map(|group| file.merge_instances(group)).collect();
    Ok(Model {
        materials: file.convert_materials(),
        parts,
        up: Some(DVec3::Y),
        statistics,
        ..Model::default()
    })
}

/// Returns the children of the MAIN chunk, for validation: `dot_vox` silently skips corrupt chunks.
fn parse_chunks(bytes: &[u8]) -> Result<Vec<Chunk<'_>>> {
    ensure!(bytes.starts_with(b"VOX "), "the file does not start with `VOX `");
    let (main, _) = split_chunk(bytes.get(8..).unwrap_or_default())?;
    ensure!(main.id == b"MAIN", "the first chunk is {}, not MAIN", main.id.escape_ascii());
    let mut chunks = Vec::new();
    let mut remaining = main.children;
    while !remaining.is_empty() {
        let (chunk, tail) = split_chunk(remaining)?;
        ensure!(
            chunk.id.is_ascii() && chunk.children.is_empty(),
            "chunk {} is corrupt",
            chunk.id.escape_ascii()
        );
        chunks.push(chunk);
        remaining = tail;
    }
    Ok(chunks)
}

/// Returns the first chunk of `bytes` and the bytes after it.
fn split_chunk(bytes: &[u8]) -> Result<(Chunk<'_>, &[u8])> {
    let split = || {
        let (content, tail) = bytes.get(12..)?.split_at_checked(read_u32(bytes, 4)? as usize)?;
        let (children, tail) = tail.split_at_checked(read_u32(bytes, 8)? as usize)?;
        Some((Chunk { id: &bytes[..4], content, children }, tail))
    };
    Ok(split().ok_or("truncated: a chunk extends past the end of the file")?)
}

fn read_u32(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

impl VoxFile {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let chunks = parse_chunks(bytes)?;
        let find_chunks = |ids: &'static [&str]| {
            let matching = chunks.iter().filter(move |chunk| ids.iter().any(|id| id.as_bytes() == chunk.id));
            matching.map(|chunk| chunk.content)
        };
        for content in find_chunks(&["XYZI"]) {
            let voxel_count = read_u32(content, 0).unwrap_or(0) as usize;
            let size = content.len();
            ensure!(
                voxel_count < size / 4,
                "the voxel count of {voxel_count} is larger than its chunk of {size} bytes"
            );
        }
        ensure!(
            find_chunks(&["RGBA"]).all(|palette| palette.len() == 1024),
            "the RGBA chunk must have 256 colours"
        );
        let data = dot_vox::load_bytes(bytes)?;
        ensure!(data.models.len() == find_chunks(&["XYZI"]).count(), "an XYZI chunk has no SIZE chunk");
        let node_ids: Vec<_> =
            find_chunks(&["nTRN", "nGRP", "nSHP"]).map(|node| read_u32(node, 0).unwrap_or(0)).collect();
        ensure!(data.scenes.len() == node_ids.len(), "a scene graph node is corrupt");
        let model_bounds = data.models.iter().map(compute_model_bounds).collect::<Result<_>>()?;
        Ok(Self { data, node_indices: node_ids.into_iter().zip(0..).collect(), model_bounds })
    }

    fn get_node(&self, id: u32) -> Result<&SceneNode> {
        let index = self.node_indices.get(&id).ok_or_else(|| format!("node index {id} is out of range"))?;
        Ok(&self.data.scenes[*index])
    }

    fn flatten_scene_graph(&self) -> Result<Vec<Instance>> {
        let root = Instance { model_index: 0, transform: DAffine3::IDENTITY, is_hidden: false };
        if self.node_indices.is_empty() {
            // Without a scene graph, the models after the first are animation frames.
            return Ok(self.data.models.first().map(|_| root).into_iter().collect());
        }
        self.count_node_visits(0, &mut Vec::new(), &mut HashMap::new())?;
        let mut instances = Vec::new();
        let mut stack = vec![(0, root)];
        while let Some((id, parent)) = stack.pop() {
            match self.get_node(id)? {
                SceneNode::Transform { attributes, frames, child, layer_id } => {
                    let local = frames
                        .first()
                        .map_or(Ok(DAffine3::IDENTITY), |frame| parse_transform(&frame.attributes))?;
                    let layer = self.data.layers.get(*layer_id as usize);
                    let is_hidden = parent.is_hidden
                        || has_hidden_flag(attributes)
                        || layer.is_some_and(|layer| layer.hidden());
                    stack.push((
                        *child,
                        Instance { transform: parent.transform * local, is_hidden, ..parent },
                    ));
                }
                SceneNode::Group { children, .. } => {
                    stack.extend(children.iter().rev().map(|&child| (child, parent)))
                }
                SceneNode::Shape { models, .. } => {
                    let Some(model_index) = models.first().map(|model| model.model_id as usize) else {
                        continue;
                    };
                    let model_count = self.data.models.len();
                    ensure!(
                        model_index < model_count,
                        "model index {model_index} is out of range; there are {model_count}"
                    );
                    let pivot = (get_model_size(&self.data.models[model_index]) / 2.0).floor();
                    let transform = parent.transform * DAffine3::from_translation(-pivot);
                    instances.push(Instance { model_index, transform, ..parent });
                }
            }
        }
        Ok(instances)
    }

    /// Counts the node visits of a traversal from `id`, and rejects cycles and counts over the limit.
    /// The graph is a DAG, so the count can be exponential in the file size.
    fn count_node_visits(
        &self,
        id: u32,
        ancestors: &mut Vec<u32>,
        cache: &mut HashMap<u32, u64>,
    ) -> Result<u64> {
        if let Some(&count) = cache.get(&id) {
            return Ok(count);
        }
        ensure!(!ancestors.contains(&id), "node {id} is its own ancestor");
        ancestors.push(id);
        limits::NESTING.check(ancestors.len())?;
        let children = match self.get_node(id)? {
            SceneNode::Transform { child, .. } => std::slice::from_ref(child),
            SceneNode::Group { children, .. } => children,
            SceneNode::Shape { .. } => &[],
        };
        let child_counts = children.iter().map(|&child| self.count_node_visits(child, ancestors, cache));
        let count = 1 + child_counts.sum::<Result<u64>>()?;
        limits::INSTANCES.check(count)?;
        ancestors.pop();
        cache.insert(id, count);
        Ok(count)
    }

    fn compute_bounds(&self, instances: &[Instance]) -> Aabb64 {
        instances
            .iter()
            .map(|instance| self.model_bounds[instance.model_index].transformed(&instance.transform))
            .collect()
    }

    /// Writes `instances` into one Y-up voxel grid.
    fn merge_instances(&self, instances: &[Instance]) -> Part {
        let to_y_up = DAffine3::from_mat3(Z_UP_TO_Y_UP);
        let bounds = self.compute_bounds(instances).transformed(&to_y_up);
        let mut grid = Voxels::empty(bounds.size().as_uvec3());
        for instance in instances {
            let to_grid = DAffine3::from_translation(-bounds.min) * to_y_up * instance.transform;
            for voxel in &self.data.models[instance.model_index].voxels {
                grid.set(
                    to_grid.transform_point3(get_position(voxel) + 0.5).as_ivec3(),
                    Some(voxel.i.into()),
                );
            }
        }
        Part {
            geometry: Geometry::Voxels(Arc::new(grid)),
            transform: DAffine3::from_translation(bounds.min),
            materials: (0..self.data.palette.len() as u32).collect(),
            lattice: None,
        }
    }

    fn convert_materials(&self) -> Vec<Material> {
        let colors = self.data.palette.iter().map(|color| decode_srgb8([color.r, color.g, color.b]));
        let mut materials: Vec<_> = colors.map(Material::diffuse).collect();
        let to_weight =
            |value: Option<f32>| value.filter(|value| (0.0..=1.0).contains(value)).map_or(0.0, f64::from);
        for source in &self.data.materials {
            let Some(material) = materials.get_mut((source.id as usize).wrapping_sub(1)) else { continue };
            match source.material_type() {
                Some("_metal") => {
                    material.reflect = to_weight(source.metalness().or(source.weight()))
                        * (1.0 - to_weight(source.roughness()));
                }
                Some("_glass") => {
                    material.transmit = to_weight(source.transparency().or(source.weight()));
                    material.ior = 1.0 + to_weight(source.refractive_index());
                }
                _ => {}
            }
        }
        materials
    }
}

fn get_position(voxel: &dot_vox::Voxel) -> DVec3 {
    [voxel.x, voxel.y, voxel.z].map(f64::from).into()
}

fn get_model_size(model: &dot_vox::Model) -> DVec3 {
    [model.size.x, model.size.y, model.size.z].map(f64::from).into()
}

fn compute_model_bounds(model: &dot_vox::Model) -> Result<Aabb64> {
    let Aabb64 { min, max } = Aabb64::from_points(model.voxels.iter().map(get_position));
    let size = get_model_size(model);
    ensure!(max.cmplt(size).all(), "voxel coordinates up to {max} are out of range of the model size {size}");
    Ok(Aabb64 { min, max: max + 1.0 })
}

fn has_hidden_flag(attributes: &Dict) -> bool {
    attributes.get("_hidden").is_some_and(|flag| flag == "1")
}

/// Parses the rotation `_r` and translation `_t` of a frame. `dot_vox` panics on an invalid rotation and
/// ignores an invalid translation.
fn parse_transform(frame: &Dict) -> Result<DAffine3> {
    let mut transform = DAffine3::IDENTITY;
    if let Some(translation) = frame.get("_t") {
        transform.translation = read_vector(&mut translation.split_ascii_whitespace())?.round();
        ensure!(
            transform.translation.abs().max_element() <= i32::MAX.into(),
            "translation `{translation}` is over the limit of {}",
            i32::MAX
        );
    }
    if let Some(rotation) = frame.get("_r") {
        // Bits 0-1 and 2-3 are the columns of the nonzero entries in the first two rows of the matrix.
        match rotation.parse::<u8>().map(|bits| (bits, bits & 3, bits >> 2 & 3)) {
            Ok((bits, first_column @ 0..3, second_column @ 0..3)) if first_column != second_column => {
                let columns = dot_vox::Rotation::from_byte(bits).to_cols_array_2d();
                transform.matrix3 = glam::Mat3::from_cols_array_2d(&columns).as_dmat3();
            }
            _ => bail!("`_r` value `{rotation}` is not a rotation"),
        }
    }
    Ok(transform)
}
