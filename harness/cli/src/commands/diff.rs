//! `diff`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;
use image::{ImageError, ImageReader, RgbImage};
use renderbench_measure::write_png;
use renderbench_metrics::{PixelTolerance, ReferenceImage, render_heat_map};
use renderbench_results::check_output_file;
use serde_json::json;

use crate::parsers::validate_png_path;
use crate::terminal::{print, print_json};

#[derive(Args)]
pub struct DiffCommand {
    /// The reference image
    expected: PathBuf,
    /// The image to compare with it
    actual: PathBuf,
    /// Write the per-pixel FLIP error as a heat map
    #[arg(long, value_name = "FILE.png")]
    out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl DiffCommand {
    pub fn execute(self) -> Result<()> {
        if let Some(out) = &self.out {
            validate_png_path(out)?;
            check_output_file(out, &[self.expected.clone(), self.actual.clone()])?;
        }
        let reference = ReferenceImage::new(read_image(&self.expected)?);
        let actual = read_image(&self.actual)?;
        let comparison = reference.compare(&actual)?;
        let mismatch_fraction =
            PixelTolerance::PerPixel.compute_mismatch_fraction(&actual, reference.image(), None)?;
        if let Some(out) = &self.out {
            write_png(out, &render_heat_map(&comparison.flip_map))?;
        }
        let (flip, ssim, psnr) = (comparison.flip, comparison.ssim, comparison.psnr);
        if self.json {
            print_json(&json!({"flip": flip, "ssim": ssim, "psnr": psnr, "wrong_share": mismatch_fraction}))?;
        } else {
            print(format_args!("FLIP        {flip:.5}\nSSIM        {ssim:.5}\nPSNR        {psnr:.2} dB"))?;
            print(format_args!("mismatched  {:.3}% of pixels", 100.0 * mismatch_fraction))?;
        }
        Ok(())
    }
}

fn read_image(path: &Path) -> Result<RgbImage> {
    let image = ImageReader::open(path).map_err(ImageError::from).and_then(ImageReader::decode);
    Ok(image.map_err(|error| anyhow!("cannot read {}: {error}", path.display()))?.into_rgb8())
}
