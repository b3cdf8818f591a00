//! A technique's shaders and buffers, independent of any device.

use std::borrow::Cow;
use std::sync::LazyLock;

use glam::UVec2;
use renderbench_model::Size;
use renderbench_render::Declined;

use crate::commands::{Command, DispatchSlice, FrameUniforms, GpuLight, GpuLightKind, WORKGROUPS_PER_ROW};
use crate::device::DeviceCapabilities;
use crate::formulas::generate_shading_module;
use crate::layout::{ShaderType, to_array_bytes};
use crate::modules::ModuleSet;
use crate::pipeline::RasterPipeline;

/// The maximum number of work counters of a program.
pub(crate) const MAX_COUNTERS: usize = 16;

/// The size of a uniform buffer that every adapter supports.
const MAX_UNIFORM_SIZE: usize = 1 << 14;

/// The generated module with the program's structs, constants and bindings.
pub(crate) const RESOURCES_MODULE: &str = "resources";

/// The WGSL modules that render one world, and the buffers that they bind.
///
/// Bind group 0 holds the per-frame data: `frame`, `lights`, `slice` and `uniforms`. Group 1 holds the buffers of this
/// program, which are uploaded once per preparation. Both are declared in the module `resources`. The source should
/// depend on the kinds of geometry in the world but not on their positions, so that animation compiles nothing.
pub struct Program {
    /// The size of the film, with one pixel per sample.
    pub size: Size,
    /// The features and limits of the adapter.
    pub capabilities: DeviceCapabilities,
    struct_declarations: Vec<String>,
    modules: ModuleSet,
    pub(crate) buffers: Vec<Buffer>,
    pub(crate) kernels: Vec<KernelName>,
    pub(crate) counters: Vec<&'static str>,
    pub(crate) preparation_commands: Vec<Command>,
    pub(crate) pipeline: Option<RasterPipeline>,
    uniforms_type: String,
    pub(crate) uniforms_size: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct KernelName {
    pub module: &'static str,
    pub entry_point: &'static str,
}

pub(crate) struct Buffer {
    pub name: &'static str,
    pub size: u64,
    /// `None` for a buffer that kernels write.
    pub contents: Option<Box<dyn BufferContents>>,
}

pub(crate) trait BufferContents: Send {
    fn to_bytes(&self) -> Cow<'_, [u8]>;
}

impl<T: ShaderType> BufferContents for Vec<T> {
    fn to_bytes(&self) -> Cow<'_, [u8]> {
        to_array_bytes(self)
    }
}

impl Program {
    pub(crate) fn new(size: Size, samples_per_axis: u32, capabilities: DeviceCapabilities) -> Self {
        static SHADING: LazyLock<String> = LazyLock::new(generate_shading_module);
        let mut program = Self {
            size,
            capabilities,
            struct_declarations: Vec::new(),
            modules: ModuleSet::default(),
            buffers: Vec::new(),
            kernels: Vec::new(),
            counters: Vec::new(),
            preparation_commands: Vec::new(),
            pipeline: None,
            uniforms_type: String::new(),
            uniforms_size: 0,
        };
        program.add_module("math", include_str!("shaders/math.wgsl"));
        program.add_module("types", include_str!("shaders/types.wgsl"));
        program.add_module("dispatch", include_str!("shaders/dispatch.wgsl"));
        program.add_module("film", include_str!("shaders/film.wgsl"));
        program.add_module("camera", include_str!("shaders/camera.wgsl"));
        program.add_module("lighting", include_str!("shaders/lighting.wgsl"));
        program.add_module("shading", SHADING.as_str());
        program.declare_technique_uniforms::<DispatchSlice>();
        program.declare::<FrameUniforms>();
        program.declare::<GpuLight>();
        program.add_constant("WORKGROUPS_PER_ROW", WORKGROUPS_PER_ROW);
        program.add_constant("DIRECTIONAL_LIGHT", GpuLightKind::Directional as u32);
        program.add_constant("ATTENUATED_POINT_LIGHT", GpuLightKind::AttenuatedPoint as u32);
        program.add_constant("SAMPLES_PER_AXIS", samples_per_axis);
        program.add_raw_scratch_buffer("counters", "array<atomic<u32>>", 8 * MAX_COUNTERS);
        if samples_per_axis > 1 {
            program.add_scratch_buffer::<u32>("film", 3 * size.pixel_count());
            program
                .add_scratch_buffer::<u32>("resolved", size.pixel_count() / samples_per_axis.pow(2) as usize);
            program.add_kernel("film", "resolve_samples");
        } else {
            program.add_scratch_buffer::<u32>("film", size.pixel_count());
        }
        program
    }

    /// The size of the film, as a vector.
    pub fn image_size(&self) -> UVec2 {
        UVec2::new(self.size.width, self.size.height)
    }

    /// Adds the WGSL module `name`, which others import as `package::name`.
    pub fn add_module(&mut self, name: &'static str, source: impl Into<Cow<'static, str>>) {
        self.modules.append(name, source);
    }

    /// Sets a flag for `@if(name)`. Unset flags are false.
    pub fn set_feature(&mut self, name: &'static str, is_enabled: bool) {
        self.modules.set_feature(name, is_enabled);
    }

    /// Registers an entry point of `module`, whose name is unique in the program. Only registered ones are compiled.
    pub fn add_kernel(&mut self, module: &'static str, entry_point: &'static str) {
        self.kernels.push(KernelName { module, entry_point });
    }

    /// Registers a kernel that runs once after the upload; see
    /// [`CommandList::dispatch_groups`](crate::CommandList::dispatch_groups).
    pub fn add_preparation_dispatch(
        &mut self,
        module: &'static str,
        entry_point: &'static str,
        group_count: u32,
    ) {
        self.add_kernel(module, entry_point);
        self.preparation_commands.push(Command::dispatch_groups(entry_point, group_count, 1, 0));
    }

    /// Enables [`CommandList::draw_triangles`](crate::CommandList::draw_triangles).
    pub fn set_raster_pipeline(&mut self, pipeline: RasterPipeline) {
        self.pipeline = Some(pipeline);
    }

    /// Rejects a program that exceeds a limit of the adapter.
    pub(crate) fn check_limits(&self) -> Result<(), Declined> {
        let DeviceCapabilities { max_buffer_size, max_texture_size, .. } = self.capabilities;
        if let Some(Buffer { name, size, .. }) =
            self.buffers.iter().find(|buffer| buffer.size > max_buffer_size)
        {
            return Err(Declined(format!(
                "the buffer `{name}` needs {} MiB, and this adapter's limit for one buffer is {} MiB",
                size.div_ceil(1 << 20),
                max_buffer_size >> 20
            )));
        }
        match self
            .pipeline
            .map(|pipeline| pipeline.visibility_size.max(pipeline.depth_atlas_size).max_element())
        {
            Some(size) if size > max_texture_size => Err(Declined(format!(
                "a texture needs {size} texels on one axis, and this adapter's limit is {max_texture_size}"
            ))),
            _ => Ok(()),
        }
    }

    /// Adds a constant: a `bool`, `u32`, `i32` or finite `f32`.
    pub fn add_constant<T: std::fmt::Debug>(&mut self, name: &str, value: T) {
        self.add_module(
            RESOURCES_MODULE,
            format!("const {name} = {}({value:?});\n", std::any::type_name::<T>()),
        );
    }

    /// Adds a work counter, for `increment_counter(NAME, amount)` with `name` in upper case.
    pub fn add_counter(&mut self, name: &'static str) {
        assert!(self.counters.len() < MAX_COUNTERS);
        self.add_constant(&name.to_uppercase(), self.counters.len() as u32);
        self.counters.push(name);
    }

    /// Declares the struct `T`.
    pub fn declare<T: ShaderType>(&mut self) {
        T::declare(&mut self.struct_declarations);
    }

    /// Sets the type of `uniforms`, whose value
    /// [`CommandList::set_technique_uniforms`](crate::CommandList::set_technique_uniforms) sets for each frame.
    pub fn declare_technique_uniforms<T: ShaderType>(&mut self) {
        self.declare::<T>();
        self.uniforms_type = T::name();
        self.uniforms_size = T::SIZE;
    }

    /// Adds a read-only array.
    pub fn add_storage_buffer<T: ShaderType + 'static>(&mut self, name: &'static str, elements: Vec<T>) {
        self.declare::<T>();
        let size = elements.len().max(1) * T::STRIDE;
        self.add_binding(
            name,
            "storage, read",
            &format!("array<{}>", T::name()),
            size,
            Some(Box::new(elements)),
        );
    }

    /// Adds a read-only array that adjacent threads read together, and whose length animation does not change. A
    /// small one becomes a uniform buffer, which is faster to read.
    pub fn add_uniform_array<T: ShaderType + 'static>(&mut self, name: &'static str, elements: Vec<T>) {
        const { assert!(T::STRIDE.is_multiple_of(16), "a uniform array needs a stride that is a multiple of 16") };
        let length = elements.len().max(1);
        let size = length * T::STRIDE;
        // A software adapter gains nothing, and that of Mesa 22 crashes on some uniform arrays.
        if size > MAX_UNIFORM_SIZE || self.capabilities.is_software {
            return self.add_storage_buffer(name, elements);
        }
        self.declare::<T>();
        self.add_binding(
            name,
            "uniform",
            &format!("array<{}, {length}>", T::name()),
            size,
            Some(Box::new(elements)),
        );
    }

    /// Adds a read-write array. Its initial contents are unspecified.
    pub fn add_scratch_buffer<T: ShaderType>(&mut self, name: &'static str, length: usize) {
        self.declare::<T>();
        self.add_raw_scratch_buffer(name, &format!("array<{}>", T::name()), length.max(1) * T::STRIDE);
    }

    /// Adds a read-write buffer of `size` bytes, with a type that exists only in WGSL.
    pub fn add_raw_scratch_buffer(&mut self, name: &'static str, wgsl_type: &str, size: usize) {
        self.add_binding(name, "storage, read_write", wgsl_type, size, None);
    }

    /// Binds the last buffer under a second name and type, for kernels that only read it or need no atomics. A kernel
    /// may use only one of the names.
    pub fn add_buffer_alias(&mut self, name: &str, access: &str, wgsl_type: &str) {
        self.declare_last_binding(name, &format!("storage, {access}"), wgsl_type);
    }

    fn add_binding(
        &mut self,
        name: &'static str,
        address_space: &str,
        wgsl_type: &str,
        size: usize,
        contents: Option<Box<dyn BufferContents>>,
    ) {
        self.buffers.push(Buffer { name, size: size as u64, contents });
        self.declare_last_binding(name, address_space, wgsl_type);
    }

    fn declare_last_binding(&mut self, name: &str, address_space: &str, wgsl_type: &str) {
        let binding = self.buffers.len() - 1;
        let declaration =
            format!("@group(1) @binding({binding}) var<{address_space}> {name}: {wgsl_type};\n");
        self.add_module(RESOURCES_MODULE, declaration);
    }

    /// Returns the complete source code, which does not yet say whether kernels count their work.
    pub fn source(&self) -> ModuleSet {
        let frame_bindings = format!(
            "@group(0) @binding(0) var<uniform> slice: DispatchSlice;\n\
             @group(0) @binding(1) var<uniform> frame: FrameUniforms;\n\
             @group(0) @binding(2) var<uniform> uniforms: {};\n\
             @group(0) @binding(3) var<storage, read> lights: array<GpuLight>;\n",
            self.uniforms_type
        );
        let texture_bindings = self.pipeline.map_or("", |_| RasterPipeline::BINDINGS);
        let mut modules = self.modules.clone();
        modules.append(
            RESOURCES_MODULE,
            [&self.struct_declarations.concat(), &frame_bindings, texture_bindings].concat(),
        );
        modules
    }
}
