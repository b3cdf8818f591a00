//! The device resources of a program, and the encoding of its commands.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use renderbench_render::RenderError;
use wgpu::{BindGroupEntry, BindingResource, BufferUsages};

use crate::commands::{Command, CommandList, DispatchSlice, FrameUniforms, GpuLight};
use crate::device::Gpu;
use crate::layout::{ShaderType, to_array_bytes};
use crate::pipeline::{BufferMap, RasterPipelineState};
use crate::program::Program;
use crate::shader::Shader;

/// A dynamic uniform offset that every adapter accepts is a multiple of this.
const UNIFORM_ALIGNMENT: usize = 256;

#[derive(Clone)]
pub(crate) struct DeviceResources {
    shader: Arc<Shader>,
    pub buffers: BufferMap,
    pub raster_pipeline: Option<Arc<RasterPipelineState>>,
    /// Bind group 1 of each kernel.
    bind_groups: HashMap<&'static str, wgpu::BindGroup>,
    technique_uniforms_size: usize,
}

/// A range of a dispatch's workgroup rows, or of a draw's commands.
struct CommandSlice<'a> {
    command: &'a Command,
    range: Range<u32>,
    /// The dynamic offsets of `slice`, `frame` and `uniforms`.
    uniform_offsets: [u32; 3],
}

impl DeviceResources {
    /// Uploads the buffers of `program`, reusing those of `reusable_buffers` that are large enough.
    pub fn new(
        gpu: &Gpu,
        program: &Program,
        shader: Arc<Shader>,
        raster_pipeline: Option<Arc<RasterPipelineState>>,
        mut reusable_buffers: BufferMap,
    ) -> Result<Self, RenderError> {
        let mut usage =
            BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
        if raster_pipeline.is_some() {
            usage |= BufferUsages::INDEX | BufferUsages::VERTEX | BufferUsages::INDIRECT;
        }
        let mut buffers = BufferMap::new();
        for descriptor in &program.buffers {
            let reused =
                reusable_buffers.remove(descriptor.name).filter(|buffer| buffer.size() >= descriptor.size);
            let buffer = reused.unwrap_or_else(|| gpu.create_buffer(descriptor.name, descriptor.size, usage));
            if let Some(contents) = &descriptor.contents {
                gpu.queue.write_buffer(&buffer, 0, &contents.to_bytes());
            }
            buffers.insert(descriptor.name, buffer);
        }
        let get_resource = |binding: u32| match program.buffers.get(binding as usize) {
            Some(descriptor) => bind_prefix(&buffers[descriptor.name], descriptor.size as usize),
            None => BindingResource::TextureView(
                raster_pipeline
                    .as_ref()
                    .expect("only the raster pipeline binds textures")
                    .get_texture(binding),
            ),
        };
        let bind_groups = shader.kernels.iter().map(|(&name, kernel)| {
            let resources = kernel.bindings.iter().map(|&binding| (binding, get_resource(binding)));
            (name, create_bind_group(gpu, &kernel.layout, resources))
        });
        let bind_groups = bind_groups.collect();
        gpu.check_errors()?;
        Ok(Self {
            shader,
            buffers,
            raster_pipeline,
            bind_groups,
            technique_uniforms_size: program.uniforms_size,
        })
    }

    /// Returns the same resources with another compilation of the same source.
    pub fn with_shader(&self, shader: Arc<Shader>) -> Self {
        Self { shader, ..self.clone() }
    }

    /// Encodes `frames`, splitting each command into at most `slice_count` slices. If that is 1, each frame is a command
    /// buffer; otherwise each slice is. Frame i writes timestamps 2i and 2i + 1.
    pub fn encode(
        &self,
        gpu: &Gpu,
        frames: &[CommandList],
        slice_count: u32,
        timestamps: Option<&wgpu::QuerySet>,
    ) -> Vec<wgpu::CommandBuffer> {
        let mut uniform_data = Vec::new();
        let frames: Vec<_> =
            frames.iter().map(|frame| slice_commands(frame, slice_count, &mut uniform_data)).collect();
        let frame_bind_group = self.create_frame_bind_group(gpu, uniform_data);
        let is_dispatch = |slice: &CommandSlice| matches!(slice.command, Command::Dispatch { .. });

        let mut command_buffers = Vec::new();
        for (frame_index, slices) in (0..).zip(&frames) {
            let passes: Vec<_> =
                slices.chunk_by(|a, b| slice_count == 1 && is_dispatch(a) && is_dispatch(b)).collect();
            let mut encoder = gpu.create_encoder();
            for (pass_index, pass) in passes.iter().enumerate() {
                let is_first = pass_index == 0;
                let is_last = pass_index + 1 == passes.len();
                let timestamp_writes = timestamps.filter(|_| is_first || is_last).map(|query_set| {
                    wgpu::ComputePassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: is_first.then_some(2 * frame_index),
                        end_of_pass_write_index: is_last.then_some(2 * frame_index + 1),
                    }
                });
                self.encode_pass(pass, &frame_bind_group, timestamp_writes, &mut encoder);
                if slice_count > 1 && !is_last {
                    command_buffers.push(std::mem::replace(&mut encoder, gpu.create_encoder()).finish());
                }
            }
            command_buffers.push(encoder.finish());
        }
        command_buffers
    }

    fn create_frame_bind_group(&self, gpu: &Gpu, mut data: Vec<u8>) -> wgpu::BindGroup {
        // The binding of `uniforms` must lie inside the buffer even for a frame that sets none.
        data.resize((data.len() + self.technique_uniforms_size).next_multiple_of(UNIFORM_ALIGNMENT), 0);
        let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_DST;
        let buffer = gpu.create_buffer("frames", data.len() as u64, usage);
        gpu.queue.write_buffer(&buffer, 0, &data);
        let sizes = [DispatchSlice::SIZE, FrameUniforms::SIZE, self.technique_uniforms_size, data.len()];
        create_bind_group(
            gpu,
            &self.shader.frame_layout,
            (0..).zip(sizes.map(|size| bind_prefix(&buffer, size))),
        )
    }

    fn encode_pass(
        &self,
        slices: &[CommandSlice],
        frame_bind_group: &wgpu::BindGroup,
        timestamp_writes: Option<wgpu::ComputePassTimestampWrites>,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        if let (Command::Draw(draw), Some(pipeline)) = (slices[0].command, &self.raster_pipeline) {
            return pipeline.encode(draw, slices[0].range.clone(), &self.buffers, encoder);
        }
        let mut pass =
            encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for CommandSlice { command, range, uniform_offsets } in slices {
            let Command::Dispatch { kernel, groups, .. } = command else {
                unreachable!("a draw requires `Program::set_raster_pipeline`")
            };
            pass.set_pipeline(&self.shader.kernels[kernel].pipeline);
            pass.set_bind_group(0, frame_bind_group, uniform_offsets);
            pass.set_bind_group(1, &self.bind_groups[kernel], &[]);
            pass.dispatch_workgroups(groups.x, range.len() as u32, groups.z);
        }
    }
}

/// Splits the commands of `frame`, and appends their uniforms and the frame's lights to `uniform_data`.
fn slice_commands<'a>(
    frame: &'a CommandList,
    slice_count: u32,
    uniform_data: &mut Vec<u8>,
) -> Vec<CommandSlice<'a>> {
    let mut append = |bytes: &[u8]| {
        let offset = uniform_data.len().next_multiple_of(UNIFORM_ALIGNMENT);
        uniform_data.resize(offset, 0);
        uniform_data.extend(bytes);
        offset as u32
    };
    let mut frame_uniforms = frame.frame_uniforms;
    frame_uniforms.first_light = append(&to_array_bytes(&frame.lights)) / GpuLight::STRIDE as u32;
    let frame_offset = append(&to_array_bytes(&[frame_uniforms]));
    let technique_offset = append(&frame.technique_uniforms);

    let mut slices = Vec::new();
    for command in &frame.commands {
        let (length, argument) = match *command {
            Command::Dispatch { groups, argument, .. } => (groups.y, argument),
            Command::Draw(draw) => (draw.command_count, 0),
        };
        let slice_length = length.div_ceil(slice_count).max(1);
        for first_row in (0..length.max(1)).step_by(slice_length as usize) {
            let slice_offset = append(&to_array_bytes(&[DispatchSlice { first_row, argument }]));
            slices.push(CommandSlice {
                command,
                range: first_row..length.min(first_row + slice_length),
                uniform_offsets: [slice_offset, frame_offset, technique_offset],
            });
        }
    }
    slices
}

/// Binds the first `size` bytes of `buffer`.
fn bind_prefix(buffer: &wgpu::Buffer, size: usize) -> BindingResource<'_> {
    BindingResource::Buffer(wgpu::BufferBinding {
        buffer,
        offset: 0,
        size: wgpu::BufferSize::new(size as u64),
    })
}

fn create_bind_group<'a>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    resources: impl Iterator<Item = (u32, BindingResource<'a>)>,
) -> wgpu::BindGroup {
    let entries: Vec<_> = resources.map(|(binding, resource)| BindGroupEntry { binding, resource }).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}
