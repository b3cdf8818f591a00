//! The commands and uniforms of one frame.

use glam::{DVec3, UVec2, UVec3, Vec3};
use renderbench_model::{Light, View};
use renderbench_shading::{LightData, sample_area_light};

use crate::layout::{ShaderType, to_array_bytes};
use crate::pipeline::Draw;
use crate::shader_struct;

/// A one-dimensional dispatch is laid out in rows of this many workgroups, so that it can be sliced by rows too.
pub(crate) const WORKGROUPS_PER_ROW: u32 = 64;

shader_struct! {
    /// The part of a command that one dispatch executes.
    pub(crate) struct DispatchSlice {
        pub first_row: u32,
        pub argument: u32,
    }

    /// The camera and environment, relative to the world origin.
    pub(crate) struct FrameUniforms {
        camera_position: Vec3,
        is_parallel: u32,
        /// At the image centre, a parallel ray's origin or a perspective ray's direction.
        image_center: Vec3,
        /// The length of `pixel_step_x`.
        pixel_size: f32,
        pixel_step_x: Vec3,
        fog_start: f32,
        pixel_step_y: Vec3,
        /// 0 if there is no fog.
        fog_end: f32,
        forward: Vec3,
        ao_radius: f32,
        fog_center: Vec3,
        /// The index of this frame's first light in `lights`, which holds those of a whole batch.
        pub first_light: u32,
        ambient: Vec3,
        light_count: u32,
        background: Vec3,
        glow_color: Vec3,
        glow_radius: f32,
        size: UVec2,
    }

    /// See [`LightData`].
    pub(crate) struct GpuLight {
        vector: Vec3,
        radius: f32,
        color: Vec3,
        kind: u32,
    }
}

pub(crate) enum GpuLightKind {
    Directional,
    AttenuatedPoint,
    ConstantPoint,
}

impl GpuLight {
    fn new(light: &Light, origin: DVec3) -> Self {
        let LightData { vector, is_directional, radius, color, has_falloff } = LightData::new(light, origin);
        let kind = match (is_directional, has_falloff) {
            (true, _) => GpuLightKind::Directional,
            (false, true) => GpuLightKind::AttenuatedPoint,
            (false, false) => GpuLightKind::ConstantPoint,
        };
        Self { vector, radius, color, kind: kind as u32 }
    }
}

#[derive(Clone)]
pub(crate) enum Command {
    Dispatch { kernel: &'static str, groups: UVec3, argument: u32 },
    Draw(Draw),
}

impl Command {
    pub fn dispatch_groups(kernel: &'static str, count: u32, layer_count: u32, argument: u32) -> Self {
        let groups =
            UVec3::new(count.min(WORKGROUPS_PER_ROW), count.div_ceil(WORKGROUPS_PER_ROW), layer_count);
        Self::Dispatch { kernel, groups, argument }
    }
}

/// The commands of one frame, in order. Each sees the writes of those before it.
pub struct CommandList {
    origin: DVec3,
    pub(crate) frame_uniforms: FrameUniforms,
    pub(crate) lights: Vec<GpuLight>,
    pub(crate) technique_uniforms: Vec<u8>,
    pub(crate) commands: Vec<Command>,
}

impl CommandList {
    pub(crate) fn new(View { camera, environment }: &View, origin: DVec3) -> Self {
        let position = camera.position - origin;
        let size = UVec2::new(camera.size.width, camera.size.height);
        let diagonal = camera.pixel_step_x * f64::from(size.x) + camera.pixel_step_y * f64::from(size.y);
        let center = camera.top_left + diagonal / 2.0;
        let frame_uniforms = FrameUniforms {
            camera_position: position.as_vec3(),
            is_parallel: camera.is_parallel.into(),
            image_center: if camera.is_parallel { center + position } else { center }.as_vec3(),
            pixel_size: camera.pixel_step_x.length() as f32,
            pixel_step_x: camera.pixel_step_x.as_vec3(),
            fog_start: environment.fog.map_or(0.0, |fog| fog.start as f32),
            pixel_step_y: camera.pixel_step_y.as_vec3(),
            fog_end: environment.fog.map_or(0.0, |fog| fog.distance as f32),
            forward: camera.forward.as_vec3(),
            ao_radius: environment.occlusion_radius as f32,
            fog_center: (camera.fog_center - origin).as_vec3(),
            first_light: 0,
            ambient: environment.ambient.as_vec3(),
            light_count: environment.lights.len() as u32,
            background: environment.background.as_vec3(),
            glow_color: environment.glow.color.as_vec3(),
            glow_radius: environment.glow.radius as f32,
            size,
        };
        let lights = environment.lights.iter().map(|light| GpuLight::new(light, origin)).collect();
        Self { origin, frame_uniforms, lights, technique_uniforms: Vec::new(), commands: Vec::new() }
    }

    /// Appends `count` samples of each light in turn to `lights`.
    pub(crate) fn add_light_samples(&mut self, view: &View, count: u32) {
        for light in &view.environment.lights {
            let samples =
                (0..count).map(|index| Light { kind: sample_area_light(light.kind, index, count), ..*light });
            self.lights.extend(samples.map(|sample| GpuLight::new(&sample, self.origin)));
        }
    }

    /// Sets `uniforms`, whose type the program [declared](crate::Program::declare_technique_uniforms).
    pub fn set_technique_uniforms<T: ShaderType>(&mut self, value: T) {
        self.technique_uniforms = to_array_bytes(&[value]).into();
    }

    /// Dispatches a kernel with 8×8 workgroups over the film. `get_pixel` returns a thread's pixel.
    pub fn dispatch_pixels(&mut self, kernel: &'static str) {
        self.dispatch_area(kernel, self.frame_uniforms.size, 0);
    }

    /// As [`dispatch_pixels`](Self::dispatch_pixels) over any `size`, with `slice.argument` set to `argument`.
    pub fn dispatch_area(&mut self, kernel: &'static str, size: UVec2, argument: u32) {
        let groups = size.map(|length| length.div_ceil(8)).extend(1);
        self.commands.push(Command::Dispatch { kernel, groups, argument });
    }

    /// Dispatches at least `count` workgroups in each of `layer_count` z layers. `get_workgroup_index` numbers them.
    pub fn dispatch_groups(&mut self, kernel: &'static str, count: u32, layer_count: u32, argument: u32) {
        self.commands.push(Command::dispatch_groups(kernel, count, layer_count, argument));
    }

    /// Runs the raster pipeline. It must be neither the first nor the last command, as those write the timestamps.
    pub fn draw_triangles(&mut self, draw: Draw) {
        self.commands.push(Command::Draw(draw));
    }
}
