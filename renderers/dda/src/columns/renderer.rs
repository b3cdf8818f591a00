//! The frame loop: casts the column rays, and selects a fill routine.

use glam::DVec3;
use renderbench_geometry::voxels::VoxelGrid;
use renderbench_model::{View, World};
use renderbench_render::debug::Introspect;
use renderbench_render::{Counters, Framebuffer, PixelFormat, RenderSettings, Renderer};
use renderbench_shading::MaterialTable;

use super::frame::{ColumnGroup, FrameContext, PlaneColorTables};
use crate::grid::Grid;
use crate::parameters::{FACE_SHADING, ROWS, create_voxelization_request};

pub(super) struct ColumnRenderer {
    pub grid: Grid,
    pub materials: MaterialTable,
    material_count: u32,
    pub origin: DVec3,
    pub settings: RenderSettings,
    pub groups: Vec<ColumnGroup>,
    plane_colors: PlaneColorTables,
}

impl ColumnRenderer {
    pub fn new(world: &World, settings: &RenderSettings) -> Self {
        let voxel_grid = VoxelGrid::new(world, create_voxelization_request(settings));
        let origin = world.origin();
        Self {
            grid: Grid::new(&voxel_grid, origin, false),
            materials: MaterialTable::new(&voxel_grid.materials, origin),
            material_count: voxel_grid.materials.len() as u32,
            origin,
            settings: settings.clone(),
            groups: Vec::new(),
            plane_colors: PlaneColorTables::default(),
        }
    }
}

impl Renderer for ColumnRenderer {
    fn draw(&mut self, view: &View, target: &mut Framebuffer) -> Counters {
        let Self { grid, materials, groups, plane_colors, settings, .. } = self;
        let frame = FrameContext::new(grid, materials, view, self.origin);
        let step_count = frame.cast_columns(groups, settings.simd);

        if target.format() == PixelFormat::LinearF32 {
            frame.fill_linear(target, groups, settings.simd);
        } else {
            let use_face_shading = frame.lighting.is_uniform()
                && materials.features().allows_face_shading()
                && settings.is_enabled(&FACE_SHADING);
            if use_face_shading {
                frame.shade_planes(self.material_count, plane_colors);
            }
            let plane_colors = use_face_shading.then_some(&*plane_colors);
            if settings.is_enabled(&ROWS) {
                frame.fill_row_major(target, groups, plane_colors, settings.simd);
            } else {
                frame.fill_column_major(target, groups, plane_colors, settings.simd);
            }
        }

        let mut counters = Counters::default();
        counters.add("column_rays", target.size().width.into());
        counters.add("cell_steps", step_count);
        counters
    }

    fn accumulation_format(&self) -> PixelFormat {
        PixelFormat::LinearF32
    }

    fn introspect(&mut self) -> Option<&mut dyn Introspect> {
        Some(self)
    }
}
