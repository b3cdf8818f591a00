//! False-color views of a frame's depth, normals, cost and error.

use std::convert::identity;

use glam::Vec3;
use image::{GrayImage, Rgb, RgbImage, imageops};
use renderbench_measure::{CostHeatMap, RenderError, to_rgb_image};
use renderbench_metrics::{ReferenceImage, render_heat_map};
use renderbench_model::{CameraProjection, Size};
use renderbench_render::Declined;
use renderbench_render::debug::GBufferSample;
use renderbench_session::Session;

use crate::legend::{ColorBar, DebugImage};

/// The quantile of the hit distances at which the depth scale ends. An unbounded plane would dominate the maximum.
const FAR_QUANTILE: f64 = 0.98;

/// A debug output that replaces the shaded image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DebugView {
    /// Hit distance of each primary ray
    Depth,
    /// Shading normal
    Normal,
    /// Per-pixel cost, such as steps or node visits
    #[value(name = "work")]
    Cost,
    /// FLIP error against the reference image
    Error,
}

impl DebugView {
    /// Renders this view of the frame at `time` seconds. Only [`Self::Error`] requires `reference`.
    pub fn render(
        self,
        session: &mut Session,
        time: f64,
        reference: Option<RgbImage>,
    ) -> Result<DebugImage, RenderError> {
        let size = session.read_back()?.size();
        let mut output = match self {
            Self::Depth => session.run_debug_query(time, |renderer, view| {
                visualize_depth(&renderer.render_gbuffer(view), &view.camera)
            })?,
            Self::Normal => session.run_debug_query(time, |renderer, view| {
                visualize_normals(&renderer.render_gbuffer(view), view.camera.size)
            })?,
            Self::Cost => visualize_cost(CostHeatMap::render(session, time)?),
            Self::Error => {
                let reference =
                    reference.ok_or_else(|| Declined("the error view requires a reference image".into()))?;
                visualize_error(&to_rgb_image(session.render_image(time)?), reference)
            }
        };
        // Debug queries run at the supersampled resolution.
        if output.image.width() > size.width {
            output.image = imageops::thumbnail(&output.image, size.width, size.height);
        }
        Ok(output)
    }
}

fn visualize_depth(gbuffer: &[Option<GBufferSample>], camera: &CameraProjection) -> DebugImage {
    // Orthographic rays start at a near plane in front of the camera; depth is measured from the camera.
    let near_offset =
        if camera.tiling.is_none() { (camera.position - camera.fog_center).dot(camera.forward) } else { 0.0 };
    let get_depth = |sample: &GBufferSample| f64::from(sample.distance) + near_offset;
    let mut depths: Vec<_> = gbuffer.iter().flatten().map(get_depth).collect();
    depths.sort_unstable_by(f64::total_cmp);
    let get_quantile =
        |fraction: f64| depths.get((depths.len() as f64 * fraction) as usize).copied().unwrap_or(1.0);
    let max_depth = get_quantile(FAR_QUANTILE).max(f64::MIN_POSITIVE);

    // The scale is linear for parallel projections and logarithmic for perspective ones.
    let [encode, decode]: [fn(f64) -> f64; 2] =
        if camera.is_parallel { [identity; 2] } else { [f64::ln, f64::exp] };
    let near = encode(get_quantile(0.0).max(max_depth * 1e-4));
    let far = encode(max_depth);
    let to_gray =
        |sample| depth_to_gray(((encode(get_depth(sample)) - near) / (far - near) * 255.0).round() as u8);
    let bytes = gbuffer.iter().flat_map(|sample| [sample.as_ref().map_or(0, to_gray); 3]);
    let colormap = |ramp: &GrayImage| {
        RgbImage::from_fn(ramp.width(), ramp.height(), |x, y| Rgb([depth_to_gray(ramp[(x, y)].0[0]); 3]))
    };
    let color_bar = ColorBar::new(colormap, |fraction| decode(near + (far - near) * fraction));
    DebugImage {
        image: collect_image(camera.size, bytes),
        caption: "Depth: hit distance in scene units. Black: no hit".into(),
        color_bar: Some(color_bar.with_clamped_maximum()),
    }
}

/// Maps a normalized depth of 0 to white, and 255 to a dark gray that is distinct from the black of a miss.
fn depth_to_gray(depth: u8) -> u8 {
    255 - (f32::from(depth) * 0.8) as u8
}

fn visualize_normals(gbuffer: &[Option<GBufferSample>], size: Size) -> DebugImage {
    let to_color = |sample: GBufferSample| (sample.normal + 1.0) * 127.5 + 0.5;
    let bytes = gbuffer.iter().flat_map(|sample| sample.map_or(Vec3::ZERO, to_color).as_u8vec3().to_array());
    let caption = "Normal: world-space x, y and z, from -1 to 1, as red, green and blue. Black: no hit";
    DebugImage { image: collect_image(size, bytes), caption: caption.into(), color_bar: None }
}

fn visualize_cost(CostHeatMap { image, max_cost, unit }: CostHeatMap) -> DebugImage {
    let color_bar = ColorBar::new(render_heat_map, |fraction| f64::from(max_cost) * fraction);
    DebugImage { image, caption: format!("Cost: {unit}"), color_bar: Some(color_bar.with_clamped_maximum()) }
}

fn visualize_error(image: &RgbImage, reference: RgbImage) -> DebugImage {
    let comparison = ReferenceImage::new(reference).compare(image).expect("both images have the same size");
    DebugImage {
        image: render_heat_map(&comparison.flip_map),
        caption: format!("Error: FLIP against the reference, mean {:.4}", comparison.flip),
        color_bar: Some(ColorBar::new(render_heat_map, identity)),
    }
}

fn collect_image(size: Size, bytes: impl Iterator<Item = u8>) -> RgbImage {
    RgbImage::from_raw(size.width, size.height, bytes.collect())
        .expect("the G-buffer has one sample per pixel")
}
