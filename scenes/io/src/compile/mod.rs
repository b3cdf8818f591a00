//! Validates a document's objects, loads the files that they reference, and builds the scene graph.

mod geometry;
mod materials;
mod path;
mod primitives;
mod terrain;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use self::path::resolve_path;
use crate::error::SceneError;
use crate::file::{
    Animated, Count, CsgOperands, Document, Index, MAX_NESTING_DEPTH, MIN_LENGTH, NonNegative, Object, Power,
    Repeat, Scale, Shape, describe_nesting_limit,
};
use crate::graph::SceneGraph;
use crate::import::limits;
use crate::model::Model;
use crate::node::{AnimatedTransform, Node, NodeKind, NodeStatistics};
use crate::validation::{ValidationError, WithPath, ensure, try_map_indexed};
use renderbench_model::{Aabb64, CsgOperator, Geometry, Material, MaterialId, Mesh, Part};

/// The maximum shape count of a scene, including every repeated instance.
pub const MAX_INSTANCE_COUNT: f64 = 4e6;

/// Loads the model or scene file at a path.
type LoadModel<'a> = &'a mut dyn FnMut(&Path) -> Result<Arc<Model>, SceneError>;

/// Builds the scene graph of `document`, whose paths are relative to `directory`.
pub fn compile_graph<'a>(
    document: &'a Document,
    directory: &'a Path,
    load_model: LoadModel<'a>,
) -> Result<SceneGraph, ValidationError> {
    let mut compiler = Compiler {
        document,
        directory,
        load_model,
        materials: vec![Material::default()],
        material_ids: document.materials.keys().map(String::as_str).zip(1..).collect(),
        definitions: HashMap::new(),
        files: HashMap::new(),
        depth: 0,
        end_time: 0.0,
    };
    for (name, material) in &document.materials {
        let material =
            materials::compile_material(material, directory).with_path(&**name).with_path("materials")?;
        compiler.materials.push(material);
    }
    for name in document.definitions.keys() {
        compiler.compile_definition(name)?;
    }
    let objects =
        try_map_indexed(&document.objects, |object| compiler.compile_object(object)).with_path("objects")?;
    let root = Node::from_kind(NodeKind::Group(objects));
    check_shape_count(&root).with_path("objects")?;
    Ok(SceneGraph {
        root,
        materials: compiler.materials,
        named_material_count: document.materials.len() as MaterialId,
        transform: DAffine3::IDENTITY,
        repetition_bounds: Aabb64::EMPTY,
        end_time: compiler.end_time,
    })
}

struct Compiler<'a> {
    document: &'a Document,
    directory: &'a Path,
    load_model: LoadModel<'a>,
    materials: Vec<Material>,
    material_ids: HashMap<&'a str, MaterialId>,
    /// `None` while a definition is being compiled.
    definitions: HashMap<&'a str, Option<Arc<Node>>>,
    /// Keyed by the path and by whether the file's materials are overridden.
    files: HashMap<(PathBuf, bool), Arc<[Part]>>,
    depth: usize,
    end_time: f64,
}

impl<'a> Compiler<'a> {
    fn compile_object(&mut self, object: &'a Object) -> Result<Node, ValidationError> {
        ensure(self.depth < MAX_NESTING_DEPTH, describe_nesting_limit)?;
        self.depth += 1;
        let kind = self.compile_shape(&object.shape, object.material.is_some()).with_path("shape")?;
        self.depth -= 1;

        let material = object
            .material
            .as_ref()
            .map(|name| self.find_material(name))
            .transpose()
            .with_path("material")?;
        object.scale.iter().try_for_each(check_scale).with_path("scale")?;
        let transform = AnimatedTransform {
            scale: object.scale.clone(),
            rotate: object.rotate.clone(),
            position: object.position.clone(),
        };
        self.end_time = self.end_time.max(transform.end_time());
        if let Some(repeat) = &object.repeat {
            self.check_repeat(repeat, &kind).with_path("repeat")?;
        }
        let node = Node::new(kind, transform, material, object.repeat);
        ensure(node.statistics.depth <= MAX_NESTING_DEPTH + 1, describe_nesting_limit)?;
        check_shape_count(&node)?;
        Ok(node)
    }

    fn compile_shape(
        &mut self,
        shape: &'a Shape,
        overrides_material: bool,
    ) -> Result<NodeKind, ValidationError> {
        match shape {
            Shape::Union(operands) => self.compile_csg(CsgOperator::Union, operands).with_path("union"),
            Shape::Intersection(operands) => {
                self.compile_csg(CsgOperator::Intersection, operands).with_path("intersection")
            }
            Shape::Difference(operands) => {
                self.compile_csg(CsgOperator::Difference, operands).with_path("difference")
            }
            Shape::Group { objects } => try_map_indexed(objects, |object| self.compile_object(object))
                .map(NodeKind::Group)
                .with_path("objects")
                .with_path("group"),
            Shape::Instance { of } => {
                self.compile_definition(of).map(NodeKind::Instance).with_path("of").with_path("instance")
            }
            Shape::Mandelbulb { power, iterations } => {
                let power = power.clone().unwrap_or(Animated::Constant(Power(8.0)));
                self.end_time = self.end_time.max(power.end_time());
                Ok(NodeKind::Mandelbulb { power, iterations: iterations.map_or(8, |count| count.0) })
            }
            Shape::Mesh(mesh) => geometry::compile_mesh(mesh).map(wrap_part).with_path("mesh"),
            Shape::Voxels { layers, palette } => {
                geometry::compile_voxels(layers, palette, |name| self.find_material(name))
                    .map(wrap_part)
                    .with_path("voxels")
            }
            Shape::Heightfield(terrain) => {
                terrain::compile_terrain(terrain, self.directory).map(wrap_part).with_path("heightfield")
            }
            Shape::File { path } => self
                .load_parts(path, overrides_material)
                .map(NodeKind::Parts)
                .with_path("path")
                .with_path("file"),
            primitive => primitives::compile_primitive(primitive),
        }
    }

    fn compile_csg(
        &mut self,
        operator: CsgOperator,
        operands: &'a CsgOperands,
    ) -> Result<NodeKind, ValidationError> {
        let blend = operands.blend.clone().unwrap_or(Animated::Constant(NonNegative(0.0)));
        self.end_time = self.end_time.max(blend.end_time());
        let is_unblended_union =
            operator == CsgOperator::Union && blend.keyframes().all(|(_, width)| width.x == 0.0);
        let children = try_map_indexed(&operands.objects, |object| {
            let child = self.compile_object(object)?;
            ensure(is_unblended_union || child.is_solid, || {
                "only primitives, fractals and CSG shapes can be blended, intersected or subtracted: \
                 meshes, voxels, heightfields, files, groups and endless repetitions \
                 require a `union` whose `blend` is 0"
            })?;
            Ok(child)
        })
        .with_path("objects")?;
        ensure(!children.is_empty(), || "expected at least one object").with_path("objects")?;
        Ok(NodeKind::Csg { operator, blend, children })
    }

    fn find_material(&self, name: &str) -> Result<MaterialId, ValidationError> {
        let known_names = self.document.materials.keys().map(String::as_str);
        self.material_ids
            .get(name)
            .copied()
            .ok_or_else(|| ValidationError::from_unknown_name("material", name, known_names))
    }

    fn compile_definition(&mut self, name: &'a str) -> Result<Arc<Node>, ValidationError> {
        let definitions = &self.document.definitions;
        let object = definitions.get(name).ok_or_else(|| {
            ValidationError::from_unknown_name("definition", name, definitions.keys().map(String::as_str))
        })?;
        if let Some(cached_node) = self.definitions.get(name) {
            return cached_node
                .clone()
                .ok_or_else(|| ValidationError::new(format!("the definition `{name}` includes itself")));
        }
        self.definitions.insert(name, None);
        let node = Arc::new(
            self.compile_object(object)
                .with_path(name)
                .with_path("definitions")
                .map_err(ValidationError::into_absolute)?,
        );
        self.definitions.insert(name, Some(node.clone()));
        Ok(node)
    }

    /// Loads the parts of a file, and remaps their material ids to this scene's.
    fn load_parts(&mut self, path: &str, overrides_material: bool) -> Result<Arc<[Part]>, ValidationError> {
        let key = (resolve_path(self.directory, path), overrides_material);
        if let Some(parts) = self.files.get(&key) {
            return Ok(parts.clone());
        }
        let model = (self.load_model)(&key.0).map_err(ValidationError::new)?;
        let first_material_id = self.materials.len() as MaterialId;
        self.materials.extend_from_slice(&model.materials);
        let mut remapped_materials = HashMap::new();
        let mut uncolored_geometries = HashMap::new();
        let remap_part = |part: &Part| {
            let material_ids = remapped_materials
                .entry(part.materials.as_ptr())
                .or_insert_with(|| part.materials.iter().map(|id| first_material_id + id).collect());
            let mut part = Part { materials: Arc::clone(material_ids), ..part.clone() };
            if overrides_material {
                part.geometry = uncolored_geometries
                    .entry(part.geometry.address())
                    .or_insert_with(|| remove_vertex_colors(&part.geometry))
                    .clone();
            }
            part
        };
        Ok(self.files.entry(key).or_insert(model.parts.iter().map(remap_part).collect()).clone())
    }

    fn check_repeat(&self, repeat: &Repeat, kind: &NodeKind) -> Result<(), ValidationError> {
        for (axis, count) in repeat.count.0.into_iter().enumerate() {
            ensure(count != Count::Finite(Index(0)), || "expected at least 1 instance, not 0")
                .with_path(axis)
                .with_path("count")?;
            let is_step_valid = count == Count::Finite(Index(1)) || repeat.step.0[axis].0.abs() >= MIN_LENGTH;
            ensure(is_step_valid, || {
                format!(
                    "the step {} is too small for more than 1 instance; \
                     the minimum magnitude is {MIN_LENGTH:e}",
                    repeat.step.0[axis].0
                )
            })
            .with_path(axis)
            .with_path("step")?;
        }
        ensure(
            !repeat.is_infinite() || self.document.fog.is_some(),
            || r#"endless repetition needs a render distance: give the scene "fog": {"distance": 100}"#,
        )?;
        ensure(
            !kind.children().iter().any(|child| child.statistics.is_infinite),
            || "an object that contains an endless `repeat` cannot be repeated",
        )
    }
}

fn wrap_part(part: Part) -> NodeKind {
    NodeKind::Parts(Arc::new([part]))
}

/// Vertex colours are part of a file's materials, so a material override removes them.
fn remove_vertex_colors(geometry: &Geometry) -> Geometry {
    let mut geometry = geometry.clone();
    match &mut geometry {
        Geometry::Mesh(mesh) if !mesh.colors.is_empty() => {
            *mesh = Arc::new(Mesh { colors: Vec::new(), ..Mesh::clone(mesh) })
        }
        Geometry::Heightfield(heightfield) if !heightfield.colors.is_empty() => {
            Arc::make_mut(heightfield).colors = Vec::new()
        }
        _ => {}
    }
    geometry
}

fn check_scale(scale: &Animated<Scale>) -> Result<(), ValidationError> {
    let signs = scale.evaluate(0.0).signum();
    let is_nonzero =
        scale.keyframes().all(|(_, factors)| (factors * signs).cmpge(DVec3::splat(MIN_LENGTH)).all());
    ensure(is_nonzero, || "a scale must not be 0 or pass through it")
}

fn check_shape_count(node: &Node) -> Result<(), ValidationError> {
    let NodeStatistics { stored_count, expanded_count, .. } = node.statistics;
    let max_stored_count = limits::INSTANCES.max_count;
    ensure(stored_count <= max_stored_count as f64, || {
        format!("{stored_count} shapes are over the limit of {max_stored_count}")
    })?;
    ensure(expanded_count <= MAX_INSTANCE_COUNT, || {
        format!("{expanded_count} repeated shapes are over the limit of {MAX_INSTANCE_COUNT}")
    })
}
