//! Charts. Each chart function returns a [`Drawing`], which is rendered to SVG and PNG.

mod axis;
mod colors;
mod drawing;
mod fps;
mod histogram;
mod plot;
mod ratios;
mod rows;
mod strips;
mod text_style;

use std::path::{Path, PathBuf};

use renderbench_results::{Error, write_atomically};

pub(crate) use colors::format_css_color;
pub use colors::get_renderer_color;
pub use drawing::Drawing;
pub use fps::draw_fps_chart;
pub(crate) use histogram::draw_frame_time_chart;
pub use plot::{Plot, Point, Series};
pub use ratios::{RatioRow, draw_ratio_chart};
pub use strips::{Strip, draw_strip_chart};

/// A drawing with a file name.
pub struct Chart {
    /// The file name, without an extension.
    pub name: String,
    /// The content.
    pub drawing: Drawing,
}

impl Chart {
    /// Writes an SVG and a PNG file in `charts/` under `directory`, and returns the path of the SVG file.
    pub fn write(&self, directory: &Path) -> Result<PathBuf, Error> {
        let [svg_path, png_path] =
            ["svg", "png"].map(|extension| directory.join(format!("charts/{}.{extension}", self.name)));
        write_atomically(&png_path, &self.drawing.to_png())?;
        write_atomically(&svg_path, self.drawing.to_svg().as_bytes())?;
        Ok(svg_path)
    }
}
