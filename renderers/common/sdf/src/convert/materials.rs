//! The material table of the converted scene.

use std::collections::HashMap;
use std::sync::Arc;

use renderbench_model::{Mapping, Material, MaterialId};

/// The materials that instances index. Distance grids have UV-mapped textures baked in, so the world's materials
/// come first without those, followed by the textured originals that single triangles use.
pub struct MaterialTable<'a> {
    originals: &'a [Material],
    pub materials: Vec<Material>,
    textured_ids: HashMap<MaterialId, MaterialId>,
    textured_slots: HashMap<*const [MaterialId], Arc<[MaterialId]>>,
}

impl<'a> MaterialTable<'a> {
    pub fn new(originals: &'a [Material]) -> Self {
        let mut materials = originals.to_vec();
        for material in &mut materials {
            material.texture.take_if(|texture| texture.mapping == Mapping::Uv);
        }
        Self { originals, materials, textured_ids: HashMap::new(), textured_slots: HashMap::new() }
    }

    /// Maps the material of each slot to one that has its texture.
    pub fn restore_textures(&mut self, slots: &Arc<[MaterialId]>) -> Arc<[MaterialId]> {
        let restore = |&id: &MaterialId| {
            let original = &self.originals[id as usize];
            if original.texture.is_some() == self.materials[id as usize].texture.is_some() {
                return id;
            }
            *self.textured_ids.entry(id).or_insert_with(|| {
                self.materials.push(original.clone());
                self.materials.len() as MaterialId - 1
            })
        };
        self.textured_slots
            .entry(Arc::as_ptr(slots))
            .or_insert_with(|| slots.iter().map(restore).collect())
            .clone()
    }
}
