//! The scene graph, and its flattening to the [`World`] at one animation time.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{BVec3, DAffine3, DMat3, DVec3, UVec3};

use crate::components::find_connected_components;
use crate::file::{Count, Repeat};
use crate::node::{Node, NodeKind};
use renderbench_model::{
    Aabb64, CsgOperand, CsgOperator, Geometry, InstanceGrid, Mapping, Material, MaterialId, Part, Primitive,
    Solid, World,
};

/// The node hierarchy of a scene, with its materials.
#[derive(Debug)]
pub struct SceneGraph {
    pub root: Node,
    /// The default material, then the document's named materials, then those of included files.
    pub materials: Vec<Material>,
    /// The number of named materials.
    pub named_material_count: MaterialId,
    /// The root transform.
    pub transform: DAffine3,
    /// The region that infinite repetition must cover.
    pub repetition_bounds: Aabb64,
    /// The time of the last keyframe of any node.
    pub end_time: f64,
}

/// A part whose ancestors' transforms and materials are not all applied yet.
#[derive(Clone)]
struct PendingPart {
    part: Part,
    /// One entry for each slot that has a projected texture.
    texture_bindings: Vec<TextureBinding>,
    /// The axes on which the instance grid is infinite.
    infinite_axes: BVec3,
}

/// The material that a CSG subtree inherits.
#[derive(Clone, Copy)]
struct InheritedMaterial {
    material: MaterialId,
    /// From the CSG root's space to that of the object that assigned the material.
    to_object: DAffine3,
}

/// Attaches a projected texture to the object that assigned its material.
#[derive(Clone, Copy)]
struct TextureBinding {
    slot: usize,
    /// From geometry space to that object's space.
    to_object: DAffine3,
}

/// The material slots of one CSG tree.
#[derive(Default)]
struct SlotTable {
    materials: Vec<MaterialId>,
    texture_bindings: Vec<TextureBinding>,
    unprojected_slots: HashMap<MaterialId, usize>,
}

struct SceneFlattener<'a> {
    graph: &'a SceneGraph,
    time: f64,
    /// The parts of each definition, keyed by its address, so that instances share geometry.
    definitions: HashMap<usize, Vec<PendingPart>>,
}

impl SceneGraph {
    pub fn flatten(&self, time: f64) -> World {
        let mut flattener = SceneFlattener { graph: self, time, definitions: HashMap::new() };
        let mut materials = self.materials.clone();
        let parts = flattener.flatten_node(&self.root).into_iter();
        let parts = parts
            .map(|pending| {
                pending.transformed(&self.transform).into_part(self.repetition_bounds, &mut materials)
            })
            .collect();
        World::new(materials, parts)
    }

    fn is_named(&self, material: MaterialId) -> bool {
        (1..=self.named_material_count).contains(&material)
    }

    fn is_projected(&self, material: MaterialId) -> bool {
        let texture = self.materials[material as usize].texture.as_ref();
        texture.is_some_and(|texture| texture.mapping != Mapping::Uv)
    }
}

impl SceneFlattener<'_> {
    /// Flattens `node` in its parent's space.
    fn flatten_node(&mut self, node: &Node) -> Vec<PendingPart> {
        let mut parts = self.flatten_shape(node);
        if let Some(material) = node.material {
            self.assign_material(&mut parts, material);
        }
        let transform = node.transform.evaluate(self.time);
        let transformed = parts.into_iter().map(|pending| pending.transformed(&transform));
        match &node.repeat {
            Some(repeat) => transformed
                .flat_map(PendingPart::expand_instances)
                .map(|pending| pending.with_repeat(repeat))
                .collect(),
            None => transformed.collect(),
        }
    }

    /// Flattens the shape of `node` in its object space.
    fn flatten_shape(&mut self, node: &Node) -> Vec<PendingPart> {
        match &node.kind {
            NodeKind::Group(children) => children.iter().flat_map(|child| self.flatten_node(child)).collect(),
            NodeKind::Parts(parts) => parts.iter().map(|part| self.wrap_part(part)).collect(),
            NodeKind::Instance(definition) => {
                let address = Arc::as_ptr(definition).addr();
                if !self.definitions.contains_key(&address) {
                    let parts = self.flatten_node(definition);
                    self.definitions.insert(address, parts);
                }
                self.definitions[&address].clone()
            }
            NodeKind::Csg { operator: CsgOperator::Union, blend, children }
                if blend.evaluate_scalar(self.time) == 0.0 =>
            {
                self.flatten_unblended_union(children)
            }
            kind => vec![PendingPart::from_solid(|slots| {
                self.build_solid(kind, DAffine3::IDENTITY, DEFAULT_MATERIAL, slots)
            })],
        }
    }

    /// Merges each set of overlapping solids into one CSG part, which removes their interior faces. Disjoint solids
    /// remain separate parts, which are cheaper to render.
    fn flatten_unblended_union(&mut self, children: &[Node]) -> Vec<PendingPart> {
        let (solids, others): (Vec<_>, Vec<_>) = children.iter().partition(|child| child.is_solid);
        let mut child_parts: Vec<_> = solids.iter().map(|child| self.flatten_node(child)).collect();
        let child_bounds: Vec<Aabb64> = child_parts
            .iter()
            .map(|parts| parts.iter().map(|pending| pending.part.bounds()).collect())
            .collect();
        let mut parts = Vec::new();
        for component in find_connected_components(&child_bounds) {
            match component[..] {
                [child] if solids[child].repeat.is_none() => parts.append(&mut child_parts[child]),
                _ => parts.push(PendingPart::from_solid(|slots| {
                    let members = component.iter().map(|&child| {
                        self.build_operand(solids[child], DAffine3::IDENTITY, DEFAULT_MATERIAL, slots)
                    });
                    Solid::Csg { operator: CsgOperator::Union, blend: 0.0, children: members.collect() }
                })),
            }
        }
        parts.extend(others.into_iter().flat_map(|child| self.flatten_node(child)));
        parts
    }

    /// Builds the CSG operand of `node`. `parent_to_root` maps its parent's space to that of the CSG root.
    fn build_operand(
        &self,
        node: &Node,
        parent_to_root: DAffine3,
        inherited: InheritedMaterial,
        slots: &mut SlotTable,
    ) -> CsgOperand {
        let mut build_instance = |transform: DAffine3| {
            let node_to_root = parent_to_root * transform;
            let inherited = node.material.map_or(inherited, |material| InheritedMaterial {
                material,
                to_object: node_to_root.inverse(),
            });
            CsgOperand { solid: self.build_solid(&node.kind, node_to_root, inherited, slots), transform }
        };
        let transform = node.transform.evaluate(self.time);
        let Some(repeat) = &node.repeat else { return build_instance(transform) };
        let children = create_instance_grid(repeat)
            .offsets()
            .map(|offset| build_instance(DAffine3::from_translation(offset) * transform))
            .collect();
        CsgOperand {
            solid: Solid::Csg { operator: CsgOperator::Union, blend: 0.0, children },
            transform: DAffine3::IDENTITY,
        }
    }

    fn build_solid(
        &self,
        kind: &NodeKind,
        parent_to_root: DAffine3,
        inherited: InheritedMaterial,
        slots: &mut SlotTable,
    ) -> Solid {
        let mut create_leaf = |primitive, rounding| Solid::Primitive {
            primitive,
            rounding,
            slot: slots.get_or_insert(inherited, self.graph),
        };
        let (operator, blend) = match kind {
            NodeKind::Primitive { primitive, rounding } => return create_leaf(*primitive, *rounding),
            NodeKind::Mandelbulb { power, iterations } => {
                return create_leaf(
                    Primitive::Mandelbulb {
                        power: power.evaluate_scalar(self.time),
                        iterations: *iterations,
                    },
                    0.0,
                );
            }
            NodeKind::Csg { operator, blend, .. } => (*operator, blend.evaluate_scalar(self.time)),
            NodeKind::Instance(_) => (CsgOperator::Union, 0.0),
            NodeKind::Group(_) | NodeKind::Parts(_) => {
                unreachable!("CSG operands are validated to be solids")
            }
        };
        let children = kind
            .children()
            .iter()
            .map(|child| self.build_operand(child, parent_to_root, inherited, slots))
            .collect();
        Solid::Csg { operator, blend, children }
    }

    fn wrap_part(&self, part: &Part) -> PendingPart {
        let projected_slots =
            part.materials.iter().enumerate().filter(|&(_, &material)| self.graph.is_projected(material));
        PendingPart {
            texture_bindings: projected_slots
                .map(|(slot, _)| TextureBinding { slot, to_object: part.transform })
                .collect(),
            part: part.clone(),
            infinite_axes: BVec3::FALSE,
        }
    }

    /// Assigns `material` to every slot that has no named material.
    fn assign_material(&self, parts: &mut [PendingPart], material: MaterialId) {
        let is_named = |current: MaterialId| self.graph.is_named(current);
        for PendingPart { part, texture_bindings, .. } in parts {
            texture_bindings.retain(|binding| is_named(part.materials[binding.slot]));
            if self.graph.is_projected(material) {
                let unnamed_slots = (0..part.materials.len()).filter(|&slot| !is_named(part.materials[slot]));
                texture_bindings
                    .extend(unnamed_slots.map(|slot| TextureBinding { slot, to_object: part.transform }));
            }
            part.materials = part
                .materials
                .iter()
                .map(|&current| if is_named(current) { current } else { material })
                .collect();
        }
    }
}

const DEFAULT_MATERIAL: InheritedMaterial = InheritedMaterial { material: 0, to_object: DAffine3::IDENTITY };

impl SlotTable {
    fn get_or_insert(
        &mut self,
        InheritedMaterial { material, to_object }: InheritedMaterial,
        graph: &SceneGraph,
    ) -> u32 {
        let next_slot = self.materials.len();
        let slot = if graph.is_projected(material) {
            let existing = self
                .texture_bindings
                .last()
                .filter(|last| last.to_object == to_object && self.materials[last.slot] == material);
            existing.map(|last| last.slot).unwrap_or_else(|| {
                self.texture_bindings.push(TextureBinding { slot: next_slot, to_object });
                next_slot
            })
        } else {
            *self.unprojected_slots.entry(material).or_insert(next_slot)
        };
        if slot == next_slot {
            self.materials.push(material);
        }
        slot as u32
    }
}

fn create_instance_grid(repeat: &Repeat) -> InstanceGrid {
    let step = DVec3::from(repeat.step);
    // An axis with one instance may have a zero step, but the basis must be linearly independent.
    let steps = [0, 1, 2].map(|axis| {
        DVec3::AXES[axis] * if step[axis] == 0.0 { step.length().max(1e-12) } else { step[axis] }
    });
    InstanceGrid { steps, counts: repeat.finite_counts().into() }
}

impl PendingPart {
    fn from_solid(build_solid: impl FnOnce(&mut SlotTable) -> Solid) -> Self {
        let mut slots = SlotTable::default();
        let mut solid = build_solid(&mut slots);
        let mut transform = DAffine3::IDENTITY;
        if let Some(origin) = solid.recenter_operands() {
            transform.translation = origin;
            slots.texture_bindings.iter_mut().for_each(|binding| binding.to_object *= transform);
        }
        let part = Part {
            geometry: Geometry::Solid(Arc::new(solid)),
            transform,
            materials: slots.materials.into(),
            lattice: None,
        };
        Self { part, texture_bindings: slots.texture_bindings, infinite_axes: BVec3::FALSE }
    }

    fn transformed(mut self, transform: &DAffine3) -> Self {
        self.part.transform = *transform * self.part.transform;
        if let Some(grid) = &mut self.part.lattice {
            grid.steps = grid.steps.map(|step| transform.matrix3 * step);
        }
        self
    }

    /// Expands the instance grid to one part per instance, since grids do not nest.
    fn expand_instances(self) -> Vec<Self> {
        let create_instance =
            |transform| Self { part: Part { transform, lattice: None, ..self.part.clone() }, ..self.clone() };
        self.part.instance_transforms().map(create_instance).collect()
    }

    fn with_repeat(mut self, repeat: &Repeat) -> Self {
        self.part.lattice = Some(create_instance_grid(repeat));
        self.infinite_axes = repeat.count.0.map(|count| count == Count::Infinite).into();
        self
    }

    /// Resolves what depends on the world transform: the extent of infinite repetition and the texture projections.
    fn into_part(self, repetition_bounds: Aabb64, materials: &mut Vec<Material>) -> Part {
        let Self { mut part, texture_bindings, infinite_axes } = self;
        if infinite_axes.any() {
            extend_instance_grid(&mut part, infinite_axes, repetition_bounds);
        }
        let has_uvs = matches!(&part.geometry, Geometry::Mesh(mesh) if !mesh.uvs.is_empty());
        for TextureBinding { slot, to_object } in texture_bindings {
            let mut material = materials[part.materials[slot] as usize].clone();
            let Some(texture) = &mut material.texture else { continue };
            let Mapping::Projected(projection) = texture.mapping else { continue };
            let mapping = if has_uvs {
                Mapping::Uv
            } else {
                Mapping::Projected(projection * to_object * part.transform.inverse())
            };
            if std::mem::replace(&mut texture.mapping, mapping) != mapping {
                Arc::make_mut(&mut part.materials)[slot] = materials.len() as MaterialId;
                materials.push(material);
            }
        }
        part
    }
}

/// Extends the instance grid of `part` in both directions on `infinite_axes`, to every instance that overlaps
/// `repetition_bounds`.
fn extend_instance_grid(part: &mut Part, infinite_axes: BVec3, repetition_bounds: Aabb64) {
    let instance_bounds = part.geometry.bounds(&part.transform);
    let Some(grid) =
        part.lattice.as_mut().filter(|_| instance_bounds.is_finite() && repetition_bounds.is_finite())
    else {
        return;
    };
    let steps = DMat3::from_cols(grid.steps[0], grid.steps[1], grid.steps[2]);
    let offsets = Aabb64 {
        min: repetition_bounds.min - instance_bounds.max,
        max: repetition_bounds.max - instance_bounds.min,
    };
    let grid_bounds = offsets.transformed(&DAffine3::from_mat3(steps.inverse()));
    let min_index = grid_bounds.min.ceil();
    let max_index = grid_bounds.max.floor();
    grid.counts =
        UVec3::select(infinite_axes, (max_index - min_index + 1.0).as_uvec3().max(UVec3::ONE), grid.counts);
    part.transform.translation += steps * DVec3::select(infinite_axes, min_index, DVec3::ZERO);
}
