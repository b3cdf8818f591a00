//! The GPU backends of both techniques: one thread per ray, over the same cell codes as on the CPU.

use glam::{IVec3, Vec2};
use renderbench_geometry::voxels::{RESOLUTION, VoxelGrid, compute_face_ao};
use renderbench_gpu::codegen::{function, mask, real};
use renderbench_gpu::{
    CommandList, GpuBackend, GpuPrepare, GpuRenderer, Prepared, Program, TracerHooks, Transform,
    shader_struct,
};
use renderbench_model::{View, World};
use renderbench_render::RenderSettings;
use renderbench_render::rays::SAMPLE_COUNT;

use crate::grid::{FIRST_FILLED_CODE, Grid};
use crate::parameters::{BRICKS, create_voxelization_request};
use crate::scene::{GridScene, TIE_TOLERANCE};

pub(crate) const DDA: GpuBackend = GpuBackend {
    parameters: &[RESOLUTION, BRICKS, SAMPLE_COUNT],
    prepare: GpuPrepare::Blind(prepare_tracer),
};

pub(crate) const DDA_COLUMNS: GpuBackend =
    GpuBackend { parameters: &[], prepare: GpuPrepare::Blind(prepare_columns) };

const COLUMNS_PER_WORKGROUP: u32 = 32;

shader_struct! {
    struct GpuGrid {
        from_world: Transform,
        size: IVec3,
        position_error: f32,
        /// The offset of this grid in the buffer `packed_codes`.
        first_word: u32,
        first_material: u32,
    }
}

fn add_grids(grids: Vec<(Grid, u32)>, program: &mut Program) {
    let mut gpu_grids = Vec::new();
    let mut words = Vec::new();
    for (Grid { size, from_world, position_error, packed_codes, .. }, first_material) in grids {
        let first_word = words.len() as u32;
        gpu_grids.push(GpuGrid {
            from_world: from_world.into(),
            size,
            position_error,
            first_word,
            first_material,
        });
        if words.is_empty() {
            words = packed_codes;
        } else {
            words.extend(packed_codes);
        }
    }
    program.add_constant("GRID_COUNT", gpu_grids.len() as u32);
    program.add_uniform_array("grids", gpu_grids);
    program.add_storage_buffer("packed_codes", words);
    program.add_constant("FIRST_FILLED_CODE", FIRST_FILLED_CODE as u32);
    program.add_counter("cell_steps");
    program.add_module("traversal", include_str!("traversal.wgsl"));
}

fn prepare_tracer(world: &World, settings: &RenderSettings, program: &mut Program) -> Prepared {
    let GridScene { grids, planes, materials } = GridScene::new(world, settings);
    add_grids(grids, program);
    program.add_constant("PLANE_COUNT", planes.len() as u32);
    program.add_constant("TIE_TOLERANCE", TIE_TOLERANCE);
    program.add_uniform_array("planes", planes);
    program.add_module("face_ao", "import package::math::copysign;\n");
    program.add_module(
        "face_ao",
        function("fn compute_face_ao(uv: vec2f, radius: f32, occupancy: u32) -> f32", || {
            let is_filled = |[u, v]: [i32; 2]| mask(format!("(occupancy & {}u) != 0u", 1 << (u + 3 * v + 4)));
            compute_face_ao([real("uv.x"), real("uv.y")], real("radius"), is_filled)
        }),
    );
    program.add_module("tracer", include_str!("tracer.wgsl"));
    program.add_module("effects", include_str!("effects.wgsl"));
    let hooks = TracerHooks { has_ao: true, ..TracerHooks::default() };
    Ok(program.add_whitted_integrator(&materials, world.origin(), settings, hooks))
}

fn prepare_columns(world: &World, settings: &RenderSettings, program: &mut Program) -> Prepared {
    let voxel_grid = VoxelGrid::new(world, create_voxelization_request(settings));
    add_grids(vec![(Grid::new(&voxel_grid, world.origin(), false), 0)], program);
    program.add_materials(&voxel_grid.materials, world.origin());
    program.add_scratch_buffer::<Vec2>("wall_hits", program.size.width as usize);
    program.add_constant("COLUMNS_PER_WORKGROUP", COLUMNS_PER_WORKGROUP);
    program.add_counter("column_rays");
    program.add_module("columns", include_str!("columns.wgsl"));
    program.add_kernel("columns", "cast_columns");
    program.add_kernel("columns", "fill_columns");
    Ok(Box::new(GpuColumnRenderer { column_count: program.size.width }))
}

struct GpuColumnRenderer {
    column_count: u32,
}

impl GpuRenderer for GpuColumnRenderer {
    fn record(&self, _: &View, commands: &mut CommandList) {
        commands.dispatch_groups("cast_columns", self.column_count.div_ceil(COLUMNS_PER_WORKGROUP), 1, 0);
        commands.dispatch_pixels("fill_columns");
    }
}
