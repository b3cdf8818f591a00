//! Flattens the node hierarchy, and expands `EXT_mesh_gpu_instancing`.

use std::collections::HashSet;

use glam::DAffine3;
use gltf_json::Index;

use super::accessor::{AccessorReader, Asset};
use super::document::{Document, Node, compose_trs, get_element};
use crate::import::error::{Result, ensure};
use crate::import::limits::{self, validate_number};

/// A node with its local-to-world transform.
pub(super) struct SceneNode<'a> {
    pub node: &'a Node,
    pub transform: DAffine3,
}

/// Returns the nodes of the default scene in depth-first order, or all nodes if the file has no scenes.
pub(super) fn flatten_scene(document: &Document) -> Result<Vec<SceneNode<'_>>> {
    let roots = if document.scenes.is_empty() {
        let children: HashSet<_> =
            document.nodes.iter().flat_map(|node| &node.children).map(Index::value).collect();
        let root_indices = (0..document.nodes.len()).filter(|index| !children.contains(index));
        root_indices.map(|index| Index::new(index as u32)).collect()
    } else {
        get_element(&document.scenes, document.scene.unwrap_or(Index::new(0)), "scene")?.nodes.clone()
    };
    let mut stack: Vec<_> = roots.into_iter().rev().map(|root| (root, DAffine3::IDENTITY, 1)).collect();
    let mut nodes = Vec::new();
    let mut visited = HashSet::new();
    while let Some((index, parent_transform, depth)) = stack.pop() {
        let node = get_element(&document.nodes, index, "node")?;
        ensure!(visited.insert(index.value()), "node {index} is its own ancestor or has two parents");
        limits::NESTING.check(depth)?;
        let transform = validate_transform(parent_transform * node.local_transform())
            .map_err(|error| error.with_context(format_args!("node {index}")))?;
        nodes.push(SceneNode { node, transform });
        stack.extend(node.children.iter().rev().map(|&child| (child, transform, depth + 1)));
    }
    Ok(nodes)
}

fn validate_transform(transform: DAffine3) -> Result<DAffine3> {
    transform.to_cols_array().into_iter().try_for_each(|entry| validate_number(entry).map(drop))?;
    Ok(transform)
}

/// The instances of a node's mesh: those of `EXT_mesh_gpu_instancing`, or one without that extension.
pub(super) struct MeshInstances<'a> {
    node_transform: DAffine3,
    translations: Option<AccessorReader<'a>>,
    rotations: Option<AccessorReader<'a>>,
    scales: Option<AccessorReader<'a>>,
}

impl<'a> MeshInstances<'a> {
    pub fn new(asset: &'a Asset, scene_node: &SceneNode) -> Result<Self> {
        let instancing = scene_node.node.extensions.instancing.as_ref();
        let get_accessor = |name: &str, component_count| {
            let index = instancing.and_then(|instancing| instancing.attributes.get(name));
            index.map(|&index| asset.get_accessor(index, component_count)).transpose()
        };
        Ok(Self {
            node_transform: scene_node.transform,
            translations: get_accessor("TRANSLATION", 3)?,
            rotations: get_accessor("ROTATION", 4)?,
            scales: get_accessor("SCALE", 3)?,
        })
    }

    pub fn count(&self) -> usize {
        let readers = [&self.translations, &self.rotations, &self.scales].into_iter().flatten();
        readers.map(|reader| reader.count).max().unwrap_or(1)
    }

    /// Returns the local-to-world transform of instance `index`.
    pub fn read_transform(&self, index: usize) -> Result<DAffine3> {
        fn read<const N: usize>(reader: &Option<AccessorReader>, index: usize) -> Result<Option<[f64; N]>> {
            reader.as_ref().map(|reader| reader.read(index)).transpose()
        }
        let translation = read(&self.translations, index)?.unwrap_or_default();
        let local = compose_trs(translation, read(&self.rotations, index)?, read(&self.scales, index)?);
        validate_transform(self.node_transform * local)
    }
}
