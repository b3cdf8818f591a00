//! Adapter selection, device creation and error capture.

use std::sync::{Arc, LazyLock, OnceLock};

use renderbench_render::RenderError;
use wgpu::Features;

const ATOMIC_U64_FEATURES: Features = Features::SHADER_INT64.union(Features::SHADER_INT64_ATOMIC_MIN_MAX);
const RASTER_PIPELINE_FEATURES: Features = Features::PRIMITIVE_INDEX.union(Features::INDIRECT_FIRST_INSTANCE);

/// The description of a graphics adapter.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// Such as "NVIDIA H100 80GB HBM3".
    pub name: String,
    /// The graphics API, the driver and its version.
    pub driver: String,
    /// Whether it is a software implementation.
    pub software: bool,
}

/// The optional features and the limits of an adapter.
#[derive(Clone, Copy, Debug)]
pub struct DeviceCapabilities {
    /// Whether `atomicMax` supports `u64`.
    pub has_atomic_u64: bool,
    /// Whether it has the features that a [`RasterPipeline`](crate::RasterPipeline) needs.
    pub has_raster_pipeline: bool,
    /// Whether it is a software implementation.
    pub is_software: bool,
    /// The maximum size of a storage buffer, in bytes.
    pub max_buffer_size: u64,
    /// The maximum width and height of a texture.
    pub max_texture_size: u32,
}

/// Describes the fastest adapter of this machine, or a software adapter if there is no other.
pub fn find_adapter() -> Result<Adapter, RenderError> {
    let info = get_adapter()?.get_info();
    let driver = format!("{:?}, {} {}", info.backend, info.driver, info.driver_info).trim().into();
    Ok(Adapter { name: info.name, driver, software: info.device_type == wgpu::DeviceType::Cpu })
}

fn get_adapter() -> Result<&'static wgpu::Adapter, RenderError> {
    static ADAPTER: LazyLock<Option<wgpu::Adapter>> = LazyLock::new(|| {
        // Validation of indirect commands would be timed, and only our own kernels write them.
        let flags = wgpu::InstanceFlags::empty();
        let descriptor =
            wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        pollster::block_on(wgpu::Instance::new(descriptor.with_env()).request_adapter(&options)).ok()
    });
    ADAPTER.as_ref().ok_or_else(|| {
        RenderError::Device("no GPU adapter was found: a Vulkan, Metal or DX12 driver is required".into())
    })
}

/// An open device.
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first asynchronous error; later ones are its consequences.
    first_error: Arc<OnceLock<String>>,
}

impl Gpu {
    pub fn open() -> Result<Self, RenderError> {
        let adapter = get_adapter()?;
        let optional_features = ATOMIC_U64_FEATURES | RASTER_PIPELINE_FEATURES | Features::TIMESTAMP_QUERY;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & optional_features,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| RenderError::Device(format!("the GPU cannot be opened: {error}")))?;
        let first_error = Arc::new(OnceLock::new());
        let slot = first_error.clone();
        device.on_uncaptured_error(Arc::new(move |error| drop(slot.set(format!("the GPU failed: {error}")))));
        let slot = first_error.clone();
        device.set_device_lost_callback(move |_, message| {
            drop(slot.set(format!("the GPU was lost. {message}")))
        });
        Ok(Self { device, queue, first_error })
    }

    pub fn capabilities(&self) -> DeviceCapabilities {
        let features = self.device.features();
        let limits = self.device.limits();
        DeviceCapabilities {
            has_atomic_u64: features.contains(ATOMIC_U64_FEATURES),
            has_raster_pipeline: features.contains(RASTER_PIPELINE_FEATURES),
            is_software: self.device.adapter_info().device_type == wgpu::DeviceType::Cpu,
            max_buffer_size: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
            max_texture_size: limits.max_texture_dimension_2d,
        }
    }

    /// Returns the first asynchronous error, if there has been one.
    pub fn check_errors(&self) -> Result<(), RenderError> {
        self.first_error.get().map_or(Ok(()), |message| Err(RenderError::Device(message.trim().into())))
    }

    pub fn wait_until_idle(&self) -> Result<(), RenderError> {
        let result = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.check_errors()?;
        result.map(drop).map_err(|error| RenderError::Device(format!("the GPU failed: {error}")))
    }

    pub fn create_buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn create_encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Creates a staging buffer of `size` bytes for [`Self::read_buffer`].
    pub fn create_readback_buffer(&self, size: usize) -> wgpu::Buffer {
        self.create_buffer(
            "readback",
            size as u64,
            wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        )
    }

    /// Fills `values` from the start of `source`.
    pub fn read_buffer<T: bytemuck::Pod>(
        &self,
        source: &wgpu::Buffer,
        readback_buffer: &wgpu::Buffer,
        values: &mut [T],
    ) -> Result<(), RenderError> {
        let size = size_of_val(values) as u64;
        let mut encoder = self.create_encoder();
        encoder.copy_buffer_to_buffer(source, 0, readback_buffer, 0, size);
        self.queue.submit([encoder.finish()]);
        readback_buffer.map_async(wgpu::MapMode::Read, ..size, drop);
        self.wait_until_idle()?;
        let mapped = readback_buffer
            .get_mapped_range(..size)
            .map_err(|error| RenderError::Device(error.to_string()))?;
        bytemuck::cast_slice_mut(values).copy_from_slice(&mapped);
        drop(mapped);
        readback_buffer.unmap();
        Ok(())
    }
}
