//! The shapes of all instances, in GPU layout.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;
use renderbench_gpu::{Program, Transform, shader_struct};
use renderbench_model::Effect;
use renderbench_render::RenderSettings;

use super::csg::CsgTable;
use super::sampled::SampledShapes;
use crate::instance::SdfInstance;
use crate::parameters::PRUNING;
use crate::shapes::shape::{Shape, ShapeKind};
use crate::shapes::triangle::RELATIVE_POSITION_ERROR;

/// The WGSL constant for each value of `GpuShape::kind`.
const KIND_NAMES: [&str; 7] = ["PRIMITIVE", "CSG", "VOXELS", "TERRAIN", "GRID", "TRIANGLE", "GROUND_SPHERE"];

shader_struct! {
    struct GpuShape {
        center: Vec3,
        kind: u32,
        half_extent: Vec3,
        /// The function id of a primitive; otherwise the index in the array of its kind.
        index: u32,
        /// The dimensions of a primitive, or the anchor of a ground sphere.
        parameters: Vec3,
        interior_depth: f32,
        is_convex: u32,
        slot: u32,
        /// Only for a ground sphere.
        radius: f32,
        /// `|anchor|² - radius²` of a ground sphere.
        anchor_power: f32,
    }

    struct TriangleShape {
        edge_distances: Transform,
        normal: Transform,
        color: Transform,
        uv: Transform,
    }
}

#[derive(Default)]
pub struct ShapeTable {
    shapes: Vec<GpuShape>,
    indices: HashMap<*const Shape, u32>,
    csg: CsgTable,
    sampled: SampledShapes,
    triangles: Vec<TriangleShape>,
}

impl ShapeTable {
    /// Returns the index of the shape of `instance`, adding it if necessary.
    pub fn insert(&mut self, instance: &SdfInstance) -> u32 {
        let shape = &instance.shape;
        let next_index = self.shapes.len() as u32;
        let index = *self.indices.entry(Arc::as_ptr(shape)).or_insert(next_index);
        if index < next_index {
            return index;
        }
        let mut gpu_shape = GpuShape {
            center: shape.aabb.center,
            half_extent: shape.aabb.half_extent,
            interior_depth: shape.interior_depth,
            is_convex: instance.is_convex().into(),
            ..bytemuck::Zeroable::zeroed()
        };
        let kind_name;
        (kind_name, gpu_shape.index) = match &shape.kind {
            ShapeKind::Primitive(primitive, field) => {
                let function_id;
                (function_id, gpu_shape.parameters) = self.csg.primitive_functions.register(*primitive);
                gpu_shape.slot = field.uniform_slot().unwrap_or(0);
                ("PRIMITIVE", function_id)
            }
            ShapeKind::Csg(field, _) => {
                ("CSG", self.csg.insert(field, shape.finite_aabb, !instance.bounds.is_finite()))
            }
            ShapeKind::Voxels(voxels) => ("VOXELS", self.sampled.insert_voxels(voxels)),
            ShapeKind::Terrain(terrain) => ("TERRAIN", self.sampled.insert_terrain(terrain)),
            ShapeKind::Grid(grid) => ("GRID", self.sampled.insert_grid(grid)),
            ShapeKind::Triangle(triangle) => {
                gpu_shape.slot = triangle.slot;
                self.triangles.push(TriangleShape {
                    edge_distances: triangle.edge_distances.into(),
                    normal: triangle.normal.into(),
                    color: triangle.color.into(),
                    uv: triangle.uv.into(),
                });
                ("TRIANGLE", self.triangles.len() as u32 - 1)
            }
            ShapeKind::GroundSphere(sphere) => {
                gpu_shape.parameters = sphere.anchor;
                gpu_shape.slot = sphere.slot;
                gpu_shape.radius = sphere.radius;
                gpu_shape.anchor_power = sphere.power;
                ("GROUND_SPHERE", 0)
            }
        };
        gpu_shape.kind =
            KIND_NAMES.iter().position(|&name| name == kind_name).expect("every kind is listed") as u32;
        self.shapes.push(gpu_shape);
        index
    }

    pub fn add_to(self, program: &mut Program, settings: &RenderSettings) {
        for (kind, name) in (0..).zip(KIND_NAMES) {
            program.add_constant::<u32>(name, kind);
            program.add_constant(
                &format!("HAS_{name}_SHAPES"),
                self.shapes.iter().any(|shape| shape.kind == kind),
            );
        }
        let needs_estimates = [Effect::SoftShadows, Effect::Occlusion, Effect::Glow]
            .into_iter()
            .any(|effect| settings.effects.has(effect));
        self.csg.add_to(program, settings.get_parameter(&PRUNING) > 0.0, needs_estimates);
        self.sampled.add_to(program);
        program.add_uniform_array("shapes", self.shapes);
        program.add_uniform_array("triangle_shapes", self.triangles);
        program.add_constant("TRIANGLE_POSITION_ERROR", RELATIVE_POSITION_ERROR);
        program.add_module("triangle", include_str!("shaders/triangle.wgsl"));
    }
}
