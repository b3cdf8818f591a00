//! SDF instances on a GPU. Each thread traverses the BVH with one ray, and calls the technique's stepper for each
//! instance that it intersects.

mod cone_trace;
mod csg;
mod sampled;
mod shapes;

use glam::{Affine3A, Vec2, Vec3, Vec4};
use renderbench_gpu::{
    GpuBvh2, GpuRenderer, MaterialSlotTable, Program, SubtreeRef, TracerHooks, Transform, shader_struct,
};
use renderbench_model::World;
use renderbench_render::{Declined, RenderSettings};

use crate::ambient_occlusion::AO_SAMPLES;
use crate::bvh::build_bvh;
use crate::convert::instances::create_instances;
use crate::instance::SdfInstance;
use crate::parameters::{DISTANCE, compute_scene_diagonal};
use crate::repetition::Lattice;
use shapes::ShapeTable;

shader_struct! {
    struct GpuInstance {
        to_local: Transform,
        /// The minimum scale factor from local to world lengths.
        min_scale: f32,
        /// In world units; 0 if the shape is unbounded.
        feature_size: f32,
        shape_index: u32,
        /// The offset of its materials in `slot_materials`.
        first_slot: u32,
    }
}

/// Adds the world and the tracer to `program`. The technique adds the module `stepper`, which `tracer.wgsl` specifies.
/// `check_support` may reject an instance.
pub fn prepare_renderer(
    world: &World,
    settings: &RenderSettings,
    program: &mut Program,
    check_support: impl Fn(&SdfInstance) -> Result<(), Declined>,
) -> Result<Box<dyn GpuRenderer>, Declined> {
    let (instances, materials) = create_instances(world, settings)?;
    instances.iter().try_for_each(check_support)?;
    add_instances(&instances, settings, program);
    program.add_uniform_array("scene_diagonal", vec![Vec4::splat(compute_scene_diagonal(world) as f32)]);
    program.add_constant("MAX_DISTANCE_DIAGONALS", settings.get_parameter(&DISTANCE) as f32);
    program.add_storage_buffer("ao_samples", AO_SAMPLES.map(Vec2::from).to_vec());
    program.add_counter("steps");
    program.add_counter("primitive_distances");
    cone_trace::add_cone_trace_module(program);
    program.add_module("march", include_str!("shaders/march.wgsl"));
    program.add_module("instance", include_str!("shaders/instance.wgsl"));
    program.add_module("tracer", include_str!("shaders/tracer.wgsl"));
    program.add_module("effects", include_str!("shaders/effects.wgsl"));
    let hooks = TracerHooks { has_soft_shadows: true, has_ao: true, has_material_blends: true };
    Ok(program.add_whitted_integrator(&materials, world.origin(), settings, hooks))
}

/// Adds every copy of `instances`, with their BVH, shapes and material slots.
fn add_instances(instances: &[SdfInstance], settings: &RenderSettings, program: &mut Program) {
    let mut shapes = ShapeTable::default();
    let mut slots = MaterialSlotTable::default();
    let mut gpu_instances = Vec::new();
    let mut bounds = Vec::new();
    for instance in instances {
        let shape_index = shapes.insert(instance);
        let first_slot = slots.insert(&instance.materials);
        for translation in instance.lattice.as_deref().map_or(vec![Vec3::ZERO], Lattice::list_translations) {
            gpu_instances.push(GpuInstance {
                to_local: (instance.to_local * Affine3A::from_translation(-translation)).into(),
                min_scale: instance.min_scale,
                feature_size: instance.feature_size().unwrap_or(0.0),
                shape_index,
                first_slot,
            });
            bounds.push(instance.bounds.translated(translation.as_dvec3()));
        }
    }
    program.add_uniform_array("sdf_instances", gpu_instances);
    let mut bvh = GpuBvh2::default();
    let root = build_bvh(bounds.into_iter().enumerate(), |root| {
        bvh.flatten_bvh(root, &mut |primitives| primitives[0].id)
    })
    .unwrap_or(SubtreeRef::EMPTY);
    bvh.add_to(program, root, root.depth);
    shapes.add_to(program, settings);
    slots.add_to(program);
}
