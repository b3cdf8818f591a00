//! Linking, validation and compilation of a program's kernels.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use renderbench_render::RenderError;
use wgpu::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wgpu::naga::{self, AddressSpace, StorageAccess, TypeInner};
use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType};

use crate::device::Gpu;
use crate::modules::ModuleSet;
use crate::program::{KernelName, Program, RESOURCES_MODULE};

pub(crate) struct Shader {
    /// The layout of bind group 0, which holds the per-frame data.
    pub frame_layout: wgpu::BindGroupLayout,
    pub kernels: HashMap<&'static str, Kernel>,
}

pub(crate) struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    /// The layout of bind group 1. It has only the `bindings` that the kernel uses, as adapters limit their number.
    pub layout: wgpu::BindGroupLayout,
    pub bindings: Vec<u32>,
}

impl Program {
    /// Returns the plain WGSL of the module `main` and its imports, without work counters.
    pub fn link(&self, main: &str) -> Result<String, String> {
        link(&self.source(), main, false)
    }

    /// Links and validates the WGSL, and checks that the registered kernels exist. It needs no device.
    pub fn validate(&self) -> Result<(), String> {
        self.pipeline.map(|pipeline| parse_and_validate(pipeline.source)).transpose()?;
        for (module, entry_points) in group_by_module(&self.kernels) {
            let (parsed, _) = parse_and_validate(&self.link(module)?)?;
            entry_points.into_iter().try_for_each(|name| find_entry_point(&parsed, name).map(drop))?;
        }
        Ok(())
    }
}

fn group_by_module(kernels: &[KernelName]) -> BTreeMap<&'static str, Vec<&'static str>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    kernels.iter().for_each(|kernel| groups.entry(kernel.module).or_default().push(kernel.entry_point));
    groups
}

fn link(modules: &ModuleSet, main: &str, counts_work: bool) -> Result<String, String> {
    let mut modules = modules.clone();
    modules.append(RESOURCES_MODULE, format!("const COUNTS_WORK = {counts_work};\n"));
    modules.link(main)
}

fn parse_and_validate(source: &str) -> Result<(naga::Module, ModuleInfo), String> {
    let module = naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    Ok((module, info.map_err(|error| error.emit_to_string(source))?))
}

fn find_entry_point(module: &naga::Module, name: &str) -> Result<usize, String> {
    module
        .entry_points
        .iter()
        .position(|entry| entry.name == name)
        .ok_or_else(|| format!("no entry point `{name}`"))
}

impl Shader {
    /// Compiles `kernels`, which increment their counters only if `counts_work`.
    pub fn new(
        gpu: &Gpu,
        modules: &ModuleSet,
        kernels: &[KernelName],
        counts_work: bool,
    ) -> Result<Self, RenderError> {
        let frame_layout = create_layout(
            gpu,
            (0..).zip([
                uniform_binding(true),
                uniform_binding(true),
                uniform_binding(true),
                storage_binding(true),
            ]),
        );
        let compile_module = |(module, entry_points): (&str, Vec<&'static str>)| {
            compile_kernels(gpu, &link(modules, module, counts_work)?, &entry_points, &frame_layout)
        };
        let compiled: Result<Vec<_>, String> =
            group_by_module(kernels).into_par_iter().map(compile_module).collect();
        let kernels = compiled.map_err(RenderError::Device)?.into_iter().flatten().collect();
        gpu.check_errors().map(|()| Self { frame_layout, kernels })
    }
}

fn compile_kernels(
    gpu: &Gpu,
    source: &str,
    entry_points: &[&'static str],
    frame_layout: &wgpu::BindGroupLayout,
) -> Result<Vec<(&'static str, Kernel)>, String> {
    let (parsed, info) = parse_and_validate(source)?;
    let module = create_unchecked_module(gpu, source);
    let compile_kernel = |&name: &&'static str| {
        let usage = info.get_entry_point(find_entry_point(&parsed, name)?);
        let used_variables = parsed.global_variables.iter().filter(|&(handle, _)| !usage[handle].is_empty());
        let entries = Vec::from_iter(used_variables.filter_map(|(_, variable)| {
            let resource = variable.binding.as_ref().filter(|resource| resource.group == 1)?;
            Some((resource.binding, get_binding_type(variable.space, &parsed.types[variable.ty].inner)))
        }));
        let layout = create_layout(gpu, entries.iter().copied());
        let pipeline = create_pipeline(gpu, &module, name, [frame_layout, &layout]);
        Ok((
            name,
            Kernel { pipeline, layout, bindings: entries.iter().map(|&(binding, _)| binding).collect() },
        ))
    };
    entry_points.par_iter().map(compile_kernel).collect()
}

fn create_pipeline(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    name: &str,
    groups: [&wgpu::BindGroupLayout; 2],
) -> wgpu::ComputePipeline {
    let groups =
        wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups.map(Some), ..Default::default() };
    gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(name),
        layout: Some(&gpu.device.create_pipeline_layout(&groups)),
        module,
        entry_point: Some(name),
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    })
}

/// Creates a module without the 64-bit iteration counter that wgpu adds to every loop. Bounds checks remain.
#[expect(unsafe_code, reason = "the counters would be timed, in every step of every ray")]
fn create_unchecked_module(gpu: &Gpu, source: &str) -> wgpu::ShaderModule {
    let module =
        wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
    let checks =
        wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: every loop must end. Each is counted, traverses a finite BVH or grid, or continues only while a
    // comparison holds that is false for NaN and that each iteration moves toward false.
    unsafe { gpu.device.create_shader_module_trusted(module, checks) }
}

fn uniform_binding(has_dynamic_offset: bool) -> BindingType {
    BindingType::Buffer { ty: BufferBindingType::Uniform, has_dynamic_offset, min_binding_size: None }
}

fn storage_binding(read_only: bool) -> BindingType {
    BindingType::Buffer {
        ty: BufferBindingType::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

fn get_binding_type(space: AddressSpace, kind: &TypeInner) -> BindingType {
    let sample_type = match (space, kind) {
        (AddressSpace::Storage { access }, _) => {
            return storage_binding(!access.contains(StorageAccess::STORE));
        }
        (AddressSpace::Uniform, _) => return uniform_binding(false),
        (_, TypeInner::Image { class: naga::ImageClass::Depth { .. }, .. }) => wgpu::TextureSampleType::Depth,
        _ => wgpu::TextureSampleType::Uint,
    };
    BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled: false }
}

fn create_layout(gpu: &Gpu, bindings: impl Iterator<Item = (u32, BindingType)>) -> wgpu::BindGroupLayout {
    let entry = |(binding, ty)| BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    };
    let entries: Vec<_> = bindings.map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}
