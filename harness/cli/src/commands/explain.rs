//! `explain`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use renderbench_io::import::list_input_files;
use renderbench_measure::write_png;
use renderbench_results::{Device, check_output_file};
use renderbench_visualize::traversal::{AxisPlane, DiagramRequest, TRAVERSING_TECHNIQUES};

use crate::options::{RenderingArgs, SceneArgs};
use crate::parsers::{find_techniques, parse_finite, validate_png_path};
use crate::terminal::print;

#[derive(Args)]
pub struct ExplainCommand {
    /// A built-in scene name, a scene file or a model file
    scene: String,
    /// The .png file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The pixel whose primary ray is traced [default: a high-cost pixel near the center]
    #[arg(long, value_name = "X,Y", value_parser = parse_pixel)]
    pixel: Option<[u32; 2]>,
    /// The plane of the SDF slice, such as y=1.5 [default: the vertical plane of the ray]
    #[arg(long, value_name = "AXIS=VALUE", value_parser = parse_axis_plane)]
    slice: Option<AxisPlane>,
    /// Renderers
    #[arg(long = "renderer", value_name = "A,B", value_delimiter = ',', default_values = TRAVERSING_TECHNIQUES)]
    renderers: Vec<String>,
    /// Animation time
    #[arg(long, value_name = "SECONDS", default_value = "0")]
    #[arg(value_parser = parse_finite, allow_negative_numbers = true)]
    time: f64,
    #[command(flatten)]
    rendering: RenderingArgs,
    #[command(flatten)]
    scene_args: SceneArgs,
}

impl ExplainCommand {
    pub fn execute(self) -> Result<()> {
        validate_png_path(&self.out)?;
        let config = &self.rendering.create_config(&[])?;
        ensure!(config.device == Device::Cpu, "--device {}: `explain` supports only the CPU", config.device);
        let request = DiagramRequest {
            techniques: find_techniques(&self.renderers)?,
            scene: self.scene_args.load_scene(&self.scene)?.into(),
            time: self.time,
            config,
            pixel: self.pixel,
            slice_plane: self.slice,
        };
        check_output_file(&self.out, &list_input_files())?;
        let diagram = request.render_diagram()?;
        write_png(&self.out, &diagram.image)?;
        Ok(print(diagram.summary.join("\n"))?)
    }
}

fn parse_pixel(text: &str) -> Result<[u32; 2], &'static str> {
    let pixel =
        text.split_once(',').and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    pixel.ok_or("expected pixel coordinates with 0,0 at the top left, such as 640,360")
}

fn parse_axis_plane(text: &str) -> Result<AxisPlane, &'static str> {
    let (axis_name, coordinate) = text.split_once('=').unwrap_or_default();
    let axis = AxisPlane::AXIS_NAMES.iter().position(|&name| name == axis_name);
    let axis = axis.ok_or("expected x, y or z and a coordinate, such as y=1.5")?;
    Ok(AxisPlane { axis, coordinate: parse_finite(coordinate)? })
}
