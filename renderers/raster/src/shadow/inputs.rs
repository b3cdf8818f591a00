//! The inputs of a shadow pass.

use renderbench_shading::LightData;

use super::filter::PcssKernel;
use crate::gbuffer::GBuffer;
use crate::rasterizer::DrawContext;
use crate::viewport::Viewport;

pub struct ShadowSettings {
    /// Shadow map texels per pixel width.
    pub texels_per_pixel: f32,
    /// `None` for hard shadows.
    pub pcss_kernel: Option<PcssKernel>,
}

/// The inputs of the shadow pass of one light over one tile.
#[derive(Clone, Copy)]
pub struct ShadowPassInputs<'a> {
    pub context: &'a DrawContext<'a>,
    pub settings: &'a ShadowSettings,
    pub light: &'a LightData,
    pub tile: &'a Viewport,
    pub gbuffer: &'a GBuffer,
}
