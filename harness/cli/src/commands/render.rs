//! `render`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, DynamicImage, Frame, RgbImage};
use renderbench_io::import::list_input_files;
use renderbench_measure::{to_rgb_image, write_png};
use renderbench_results::{Device, check_output_file, write_atomically};
use renderbench_session::{Options, Session};
use renderbench_visualize::DebugView;

use crate::options::{RenderingArgs, SceneArgs};
use crate::parsers::{create_count_parser, find_technique, has_extension, parse_finite};
use crate::terminal::{Progress, log};

const DEFAULT_GIF_FPS: f64 = 20.0;
const MAX_GIF_FRAME_COUNT: u64 = 2000;
/// The speed of palette quantization, from 1 (best quality) to 30.
const GIF_ENCODER_SPEED: i32 = 20;

#[derive(Args)]
pub struct RenderCommand {
    /// A built-in scene name, a scene file or a model file
    scene: String,
    /// The renderer
    #[arg(long, value_name = "NAME")]
    renderer: String,
    /// A .png file for one frame, or a .gif file for the scene's animation
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Animation time of the frame, or of the first frame of a .gif
    #[arg(long, value_name = "SECONDS", default_value = "0")]
    #[arg(value_parser = parse_finite, allow_negative_numbers = true)]
    time: f64,
    /// Number of frames in a .gif [default: 20 per second]
    #[arg(long, value_name = "N", value_parser = create_count_parser(MAX_GIF_FRAME_COUNT))]
    frames: Option<usize>,
    /// Render a debug view instead of the shaded image, with a legend below it
    #[arg(long = "show", value_name = "VIEW")]
    debug_view: Option<DebugView>,
    #[command(flatten)]
    rendering: RenderingArgs,
    #[command(flatten)]
    scene_args: SceneArgs,
}

impl RenderCommand {
    pub fn execute(self) -> Result<()> {
        let is_gif = has_extension(&self.out, "gif");
        ensure!(
            is_gif || has_extension(&self.out, "png") || self.out.extension().is_none(),
            "--out must be a .png or a .gif file, but is {}",
            self.out.display()
        );
        ensure!(
            is_gif || self.frames.is_none(),
            "--frames requires --out to be a .gif file, but it is {}",
            self.out.display()
        );
        let technique = find_technique(&self.renderer)?;
        let config = self.rendering.create_config(&[])?;
        let scene = Arc::new(self.scene_args.load_scene(&self.scene)?);
        check_output_file(&self.out, &list_input_files())?;

        let describe_failure = || format!("{} cannot render {}", technique.name, scene.name);
        let options = config.create_options(technique.name);
        let mut session = Session::new(technique, scene.clone(), options).with_context(describe_failure)?;
        for conversion in session.plan().conversions.iter().filter(|conversion| !conversion.lossless) {
            log(format_args!("note: {} converts {}", technique.name, conversion.name));
        }
        let mut reference_session = None;
        if self.debug_view == Some(DebugView::Error) {
            let reference = find_technique("reference")?;
            let options = Options { device: Device::Cpu, ..config.create_options(reference.name) };
            reference_session = Some(Session::new(reference, scene.clone(), options)?);
        }
        let mut render_frame = |time| -> Result<_> {
            let Some(view) = self.debug_view else { return Ok(to_rgb_image(session.render_image(time)?)) };
            let expected =
                reference_session.as_mut().map(|session| session.render_image(time).map(to_rgb_image));
            Ok(view.render(&mut session, time, expected.transpose()?)?.append_legend())
        };
        if is_gif {
            let gif = self.encode_gif(render_frame, scene.duration()).with_context(describe_failure)?;
            Ok(write_atomically(&self.out, &gif)?)
        } else {
            Ok(write_png(&self.out, &render_frame(self.time).with_context(describe_failure)?)?)
        }
    }

    /// Encodes `duration` seconds of animation, starting at `--time`.
    fn encode_gif(
        &self,
        mut render_frame: impl FnMut(f64) -> Result<RgbImage>,
        duration: f64,
    ) -> Result<Vec<u8>> {
        let default_frame_count = (duration * DEFAULT_GIF_FPS).round().clamp(1.0, MAX_GIF_FRAME_COUNT as f64);
        let frame_count = self.frames.unwrap_or(default_frame_count as usize);
        let time_step = duration / frame_count as f64;
        // GIF delays are in centiseconds, and browsers lengthen those below 2.
        let delay = Delay::from_numer_denom_ms((time_step * 100.0).round().clamp(2.0, 6000.0) as u32 * 10, 1);
        let progress = Progress::new(frame_count);
        let mut gif = Vec::new();
        let mut encoder = GifEncoder::new_with_speed(&mut gif, GIF_ENCODER_SPEED);
        encoder.set_repeat(Repeat::Infinite)?;
        for index in 0..frame_count {
            progress.update(index as f64, self.out.display());
            let image = DynamicImage::from(render_frame(self.time + time_step * index as f64)?).into_rgba8();
            encoder.encode_frame(Frame::from_parts(image, 0, 0, delay))?;
        }
        drop(encoder);
        Ok(gif)
    }
}
