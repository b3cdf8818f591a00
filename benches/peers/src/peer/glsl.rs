//! GLSL generation. The camera, the light and the albedos become compile-time constants.

use anyhow::{Result, ensure};
use glam::{DMat3, DMat4, DVec3};
use renderbench_model::{Effect, encode_srgb};

use super::frame::{StaticFrame, supports_only};

/// The declarations common to the ray-casting shaders.
pub const RAYS_SOURCE: &str = include_str!("../../shaders/rays.glsl");
const SHADE_SOURCE: &str = include_str!("../../shaders/shade.glsl");

/// Conversion to a GLSL constant expression.
pub trait ToGlsl {
    fn to_glsl(&self) -> String;
}

impl ToGlsl for bool {
    fn to_glsl(&self) -> String {
        self.to_string()
    }
}

impl ToGlsl for f64 {
    fn to_glsl(&self) -> String {
        format!("({self:?})")
    }
}

impl ToGlsl for DVec3 {
    fn to_glsl(&self) -> String {
        format_constructor("vec3", &self.to_array())
    }
}

impl ToGlsl for DMat3 {
    fn to_glsl(&self) -> String {
        format_constructor("mat3", &self.to_cols_array())
    }
}

impl ToGlsl for DMat4 {
    fn to_glsl(&self) -> String {
        format_constructor("mat4", &self.to_cols_array())
    }
}

fn format_constructor(type_name: &str, arguments: &[impl ToGlsl]) -> String {
    format!("{type_name}({})", arguments.iter().map(ToGlsl::to_glsl).collect::<Vec<_>>().join(", "))
}

pub fn format_defines(constants: &[(&str, &dyn ToGlsl)]) -> String {
    constants.iter().map(|(name, value)| format!("#define {name} {}\n", value.to_glsl())).collect()
}

pub fn format_workgroup_size([width, height]: [u32; 2]) -> String {
    format!("layout(local_size_x = {width}, local_size_y = {height}) in;\n")
}

/// Returns the background's 8-bit sRGB code values, normalised to [0, 1].
pub fn encode_background(frame: &StaticFrame) -> DVec3 {
    frame.view.environment.background.map(|linear| f64::from(encode_srgb(linear)) / 255.0)
}

/// Generates the source that follows `#version` in every shader: the frame's constants and `shade_diffuse`.
pub fn generate_prelude(frame: &StaticFrame) -> Result<String> {
    frame.check_effects(&[Effect::Shadows])?;
    let camera = &frame.view.camera;
    ensure!(!camera.is_parallel, supports_only("perspective cameras"));
    let light = frame.get_single_light()?;
    let defines = format_defines(&[
        ("CAMERA_POSITION", &frame.camera_position()),
        ("FIRST_PIXEL", &frame.first_pixel()),
        ("PIXEL_STEP_X", &camera.pixel_step_x),
        ("PIXEL_STEP_Y", &camera.pixel_step_y),
        ("TO_LIGHT", &light.to_light),
        ("LIGHT_COLOR", &light.color),
        ("AMBIENT", &frame.view.environment.ambient),
        ("BACKGROUND", &encode_background(frame)),
        ("SHADOWS", &frame.effects.has(Effect::Shadows)),
    ]);
    let albedos = format_constructor("vec3[]", &frame.albedos());
    Ok(format!("{defines}const vec3 ALBEDOS[] = {albedos};\n{SHADE_SOURCE}"))
}
