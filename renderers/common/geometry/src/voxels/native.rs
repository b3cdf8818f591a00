//! Lossless copies of voxel parts that share a lattice.

use glam::{DAffine3, DVec3, IVec3};
use renderbench_model::{Geometry, Part, Voxels, World};

use super::grid::VoxelGrid;
use super::layout::Layout;

/// Grids with a common layout, each holding instances that do not conflict.
pub(super) struct Layers {
    /// Never empty.
    pub(super) grids: Vec<VoxelGrid>,
    /// Whether some instance conflicted with every layer, and was merged into the last.
    pub(super) has_conflicts: bool,
}

/// Copies each instance of `parts` into the first of `max_layer_count` layers in which it loses no surface.
pub(super) fn copy_to_layers(
    world: &World,
    parts: &[&Part],
    layout: Layout,
    max_layer_count: usize,
) -> Layers {
    let is_transmissive = Vec::from_iter(world.materials().iter().map(|material| material.transmit > 0.0));
    let mut layers = Vec::<Voxels>::new();
    let mut has_conflicts = false;
    let to_grid = layout.transform.inverse();
    for part in parts {
        for transform in part.instance_transforms().map(|transform| to_grid * transform) {
            let accepts = |layer: &Voxels| {
                max_layer_count == 1
                    || !iter_cells(part, transform)
                        .any(|(cell, material)| has_conflict(layer, cell, material, &is_transmissive))
            };
            let index = layers.iter().position(accepts).unwrap_or(layers.len());
            if index == max_layer_count {
                has_conflicts = true;
            } else if index == layers.len() {
                layers.push(Voxels::empty(layout.size));
            }
            let layer = &mut layers[index.min(max_layer_count - 1)];
            iter_cells(part, transform).for_each(|(cell, material)| layer.set(cell, Some(material as u16)));
        }
    }
    if layers.is_empty() {
        layers.push(Voxels::empty(layout.size));
    }
    let to_grid =
        |voxels| VoxelGrid { voxels, transform: layout.transform, materials: world.materials().to_vec() };
    Layers { grids: layers.into_iter().map(to_grid).collect(), has_conflicts }
}

/// Iterates over the grid coordinates and the material of each filled cell of a voxel part.
fn iter_cells(part: &Part, transform: DAffine3) -> impl Iterator<Item = (IVec3, u32)> {
    let Geometry::Voxels(source) = &part.geometry else {
        unreachable!("a native layout has only voxel parts")
    };
    let first = transform.transform_point3(DVec3::splat(0.5)).floor().as_ivec3();
    let [x, y, z] = [0, 1, 2].map(|axis| transform.matrix3.col(axis).round().as_ivec3());
    let transform_cell = move |cell: IVec3| first + x * cell.x + y * cell.y + z * cell.z;
    source.filled_cells().map(move |(cell, slot)| (transform_cell(cell), part.materials[slot as usize]))
}

/// Returns whether `cell` is already filled in `layer`, or would hide a face that a refracted ray can reach.
fn has_conflict(layer: &Voxels, cell: IVec3, material: u32, is_transmissive: &[bool]) -> bool {
    let neighbors = IVec3::AXES.into_iter().flat_map(|step| [cell - step, cell + step]);
    layer.slot(cell).is_some()
        || neighbors
            .filter_map(|neighbor| layer.slot(neighbor))
            .any(|other| is_transmissive[material as usize] || is_transmissive[other as usize])
}
