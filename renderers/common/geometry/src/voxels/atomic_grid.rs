//! A voxel grid that threads write concurrently.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;
use renderbench_model::{Mapping, Material, MaterialId, Voxels};

use super::grid::{MAX_MATERIAL_COUNT, VoxelGrid};
use super::layout::Layout;

/// The material and colour of a cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct VoxelMaterial {
    pub(super) material: MaterialId,
    /// Overrides the material's colour. It includes any UV-mapped texture.
    pub(super) color: Option<Vec3>,
}

/// Each cell holds a packed key: the material id plus 1, a flag for a colour override, and the square root of
/// each colour channel. Writes use an atomic maximum, so the result is independent of their order.
pub(super) struct AtomicVoxelGrid {
    pub(super) layout: Layout,
    voxels: Voxels,
    keys: Vec<AtomicU32>,
    channel_bits: u32,
}

impl AtomicVoxelGrid {
    pub(super) fn new(layout: Layout, material_count: usize) -> Self {
        let voxels = Voxels::empty(layout.size);
        let keys = voxels.cells.par_iter().map(|_| AtomicU32::new(0)).collect();
        Self {
            layout,
            voxels,
            keys,
            channel_bits: (((material_count as u32).leading_zeros() - 1) / 3).min(7),
        }
    }

    /// Fills `cell` at each of `instance_offsets`, skipping positions outside the grid.
    pub(super) fn fill(&self, cell: IVec3, instance_offsets: &[IVec3], voxel: VoxelMaterial) {
        let channel_max = ((1 << self.channel_bits) - 1) as f32;
        let sqrt_color = voxel.color.unwrap_or_default().to_array().map(|channel| channel.min(1.0).sqrt());
        let prefix = (voxel.material + 1) << 1 | u32::from(voxel.color.is_some());
        let key = sqrt_color
            .into_iter()
            .fold(prefix, |key, channel| key << self.channel_bits | (channel * channel_max + 0.5) as u32);
        for index in
            instance_offsets.iter().filter_map(|&offset| self.voxels.index(cell.wrapping_add(offset)))
        {
            self.keys[index].fetch_max(key, Relaxed);
        }
    }

    /// Builds the final grid, discarding low colour bits until at most [`MAX_MATERIAL_COUNT`] materials
    /// remain.
    pub(super) fn into_grid(mut self, materials: &[Material]) -> VoxelGrid {
        let filled = self.keys.par_iter().map(|key| key.load(Relaxed)).filter(|&key| key != 0);
        let mut used_keys: Vec<_> = filled.collect();
        used_keys.par_sort_unstable();
        used_keys.dedup();

        let channel_lsbs = 1 | 1 << self.channel_bits | 1 << (2 * self.channel_bits);
        let mut ignored_bits = 0;
        let mut quantized_keys = BTreeSet::from_iter(used_keys.iter().copied());
        while quantized_keys.len() > MAX_MATERIAL_COUNT {
            ignored_bits = ignored_bits << 1 | channel_lsbs;
            quantized_keys = quantized_keys.into_iter().map(|key| key | ignored_bits).collect();
        }
        let cell_values: HashMap<u32, u16> = quantized_keys.iter().copied().zip(1..).collect();
        self.voxels.cells.par_iter_mut().zip(&self.keys).for_each(|(cell, key)| match key.load(Relaxed) {
            0 => {}
            key => *cell = cell_values[&(key | ignored_bits)],
        });
        let materials = quantized_keys.into_iter().map(|key| self.decode_material(key, materials)).collect();
        VoxelGrid { voxels: self.voxels, transform: self.layout.transform, materials }
    }

    fn decode_material(&self, key: u32, materials: &[Material]) -> Material {
        let bits = self.channel_bits;
        let channel_max = (1 << bits) - 1;
        let sqrt_color: Vec3 =
            (UVec3::new(key >> (2 * bits), key >> bits, key) & channel_max).as_vec3() / channel_max as f32;
        let prefix = key >> (3 * bits);
        let mut material = materials[prefix as usize / 2 - 1].clone();
        if prefix & 1 != 0 {
            material.color = (sqrt_color * sqrt_color).as_dvec3();
            material.texture.take_if(|texture| texture.mapping == Mapping::Uv);
        }
        material
    }
}
