//! The hardware rasterisation pipeline, driven by indirect draw commands that kernels write.

use std::collections::HashMap;
use std::ops::Range;

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use crate::device::Gpu;

const DRAW_COMMAND_SIZE: u64 = size_of::<wgpu::util::DrawIndexedIndirectArgs>() as u64;

/// The device buffers of a program, by name.
pub(crate) type BufferMap = HashMap<&'static str, wgpu::Buffer>;

/// How a program uses the hardware pipeline.
///
/// The program has the buffers `positions` (three `f32` per vertex), `indices`, `draw_instances` and `draw_commands`.
/// The vertex shader `transform_vertex` takes a position at location 0, and an instance at locations 1 to 5: four
/// `vec4f` and a `vec4u`. The fragment shader `write_primitive_id` returns a `vec2u`. Depth is reversed: the greater
/// value is nearer, and 0 is empty.
#[derive(Clone, Copy, PartialEq)]
pub struct RasterPipeline {
    /// Plain WGSL with the two entry points.
    pub source: &'static str,
    /// The size of the texture `visibility_texture`.
    pub visibility_size: UVec2,
    /// The size of the texture `depth_atlas`.
    pub depth_atlas_size: UVec2,
}

/// The attachments of a [`Draw`].
#[derive(Clone, Copy, PartialEq)]
pub enum DrawTarget {
    /// `visibility_texture`: the fragment shader's output for the nearest triangle, or zero.
    Visibility,
    /// `depth_atlas`, with no fragment shader.
    DepthAtlas,
}

/// One render pass.
#[derive(Clone, Copy)]
pub struct Draw {
    /// Its attachments.
    pub target: DrawTarget,
    /// Whether they are cleared first, in full.
    pub clears: bool,
    /// The top-left texel of the viewport.
    pub corner: UVec2,
    /// The size of the viewport.
    pub size: UVec2,
    /// The number of `draw_commands` to execute.
    pub command_count: u32,
}

impl RasterPipeline {
    pub(crate) const BINDINGS: &str = "@group(1) @binding(100) var visibility_texture: texture_2d<u32>;\n\
        @group(1) @binding(101) var depth_atlas: texture_depth_2d;\n";
    const VISIBILITY_BINDING: u32 = 100;
}

/// The device objects of a [`RasterPipeline`].
pub(crate) struct RasterPipelineState {
    pub descriptor: RasterPipeline,
    /// Indexed by [`DrawTarget`], as is `depth_views`.
    pipelines: [wgpu::RenderPipeline; 2],
    depth_views: [wgpu::TextureView; 2],
    visibility_view: wgpu::TextureView,
}

impl RasterPipelineState {
    pub fn new(gpu: &Gpu, descriptor: RasterPipeline) -> Self {
        let source = wgpu::ShaderSource::Wgsl(descriptor.source.into());
        let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let create_view = |size: UVec2, format| {
            let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
                texture_binding_view_dimension: None,
            });
            texture.create_view(&Default::default())
        };
        let RasterPipeline { visibility_size, depth_atlas_size, .. } = descriptor;
        Self {
            descriptor,
            pipelines: [DrawTarget::Visibility, DrawTarget::DepthAtlas]
                .map(|target| create_pipeline(gpu, module, target)),
            depth_views: [visibility_size, depth_atlas_size]
                .map(|size| create_view(size, TextureFormat::Depth32Float)),
            visibility_view: create_view(visibility_size, TextureFormat::Rg32Uint),
        }
    }

    /// Returns the texture that kernels read at `binding`.
    pub fn get_texture(&self, binding: u32) -> &wgpu::TextureView {
        match binding {
            RasterPipeline::VISIBILITY_BINDING => &self.visibility_view,
            _ => &self.depth_views[DrawTarget::DepthAtlas as usize],
        }
    }

    /// Encodes the range `commands` of `draw`.
    pub fn encode(
        &self,
        draw: &Draw,
        commands: Range<u32>,
        buffers: &BufferMap,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        let clears = draw.clears && commands.start == 0;
        let color_attachment =
            (draw.target == DrawTarget::Visibility).then(|| wgpu::RenderPassColorAttachment {
                view: &self.visibility_view,
                depth_slice: None,
                resolve_target: None,
                ops: create_operations(clears, wgpu::Color::TRANSPARENT),
            });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &Vec::from_iter(color_attachment.map(Some)),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth_views[draw.target as usize],
                depth_ops: Some(create_operations(clears, 0.0)),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        let Draw { corner, size, .. } = *draw;
        pass.set_pipeline(&self.pipelines[draw.target as usize]);
        pass.set_viewport(corner.x as f32, corner.y as f32, size.x as f32, size.y as f32, 0.0, 1.0);
        pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
        pass.set_index_buffer(buffers["indices"].slice(..), wgpu::IndexFormat::Uint32);
        pass.set_vertex_buffer(0, buffers["positions"].slice(..));
        pass.set_vertex_buffer(1, buffers["draw_instances"].slice(..));
        let offset = DRAW_COMMAND_SIZE * u64::from(commands.start);
        pass.multi_draw_indexed_indirect(&buffers["draw_commands"], offset, commands.len() as u32);
    }
}

fn create_operations<T>(clears: bool, clear_value: T) -> wgpu::Operations<T> {
    let load = if clears { wgpu::LoadOp::Clear(clear_value) } else { wgpu::LoadOp::Load };
    wgpu::Operations { load, store: wgpu::StoreOp::Store }
}

fn create_pipeline(gpu: &Gpu, module: &wgpu::ShaderModule, target: DrawTarget) -> wgpu::RenderPipeline {
    let vertex_layout = wgpu::VertexBufferLayout {
        array_stride: 12,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3],
    };
    let instance_layout = wgpu::VertexBufferLayout {
        array_stride: 80,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Uint32x4],
    };
    let color_targets = [Some(TextureFormat::Rg32Uint.into())];
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("transform_vertex"),
            compilation_options: Default::default(),
            buffers: &[Some(vertex_layout), Some(instance_layout)],
        },
        fragment: (target == DrawTarget::Visibility).then(|| wgpu::FragmentState {
            module,
            entry_point: Some("write_primitive_id"),
            compilation_options: Default::default(),
            targets: &color_targets,
        }),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: TextureFormat::Depth32Float,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        primitive: Default::default(),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
