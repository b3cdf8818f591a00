//! False-color images and their legends.

use image::{GrayImage, Luma, Rgb, RgbImage, imageops};
use renderbench_analysis::format::format_compact;

use crate::text::{
    BODY_FONT, LINE_HEIGHT, MUTED_COLOR, create_white_image, draw_text, render_paragraph, stack_vertically,
};

const MIN_LEGEND_WIDTH: u32 = 320;
const MAX_LEGEND_WIDTH: u32 = 640;
const MARGIN: u32 = 8;
const BAR_HEIGHT: u32 = 12;

/// A false-color image of the frame's size, and the contents of its legend.
pub struct DebugImage {
    pub(crate) image: RgbImage,
    pub(crate) caption: String,
    pub(crate) color_bar: Option<ColorBar>,
}

impl DebugImage {
    /// Returns the image with the legend below it, which preserves every pixel and its coordinates.
    pub fn append_legend(self) -> RgbImage {
        let legend = self.render_legend();
        stack_vertically(&[self.image, legend])
    }

    /// Returns the image with the legend over its bottom left corner, which preserves its size.
    pub fn overlay_legend(mut self) -> RgbImage {
        let legend = self.render_legend();
        let top = i64::from(self.image.height()) - i64::from(legend.height());
        imageops::replace(&mut self.image, &legend, 0, top);
        self.image
    }

    fn render_legend(&self) -> RgbImage {
        let width = self.image.width().clamp(MIN_LEGEND_WIDTH, MAX_LEGEND_WIDTH);
        let mut rows = vec![render_paragraph(&self.caption, width, MARGIN)];
        rows.extend(self.color_bar.as_ref().map(|color_bar| color_bar.render(width)));
        stack_vertically(&rows)
    }
}

/// A colormap with five evenly spaced tick labels.
pub(crate) struct ColorBar {
    colormap: fn(&GrayImage) -> RgbImage,
    tick_labels: [String; 5],
}

impl ColorBar {
    /// `to_value` maps a fraction of the bar's length to the value that it represents.
    pub fn new(colormap: fn(&GrayImage) -> RgbImage, to_value: impl Fn(f64) -> f64) -> Self {
        let tick_labels = [0.0, 0.25, 0.5, 0.75, 1.0].map(|fraction| format_compact(to_value(fraction), 3));
        Self { colormap, tick_labels }
    }

    /// Marks the last tick with `+`: larger values are clamped to it.
    pub fn with_clamped_maximum(mut self) -> Self {
        self.tick_labels[4].push('+');
        self
    }

    fn render(&self, width: u32) -> RgbImage {
        let mut image = create_white_image(width, BAR_HEIGHT + LINE_HEIGHT + MARGIN / 2);
        let max_x = width - 2 * MARGIN - 1;
        let ramp = GrayImage::from_fn(max_x + 1, BAR_HEIGHT, |x, _| Luma([(x * 255 / max_x) as u8]));
        imageops::replace(&mut image, &(self.colormap)(&ramp), MARGIN.into(), 0);
        for (index, label) in (0..).zip(&self.tick_labels) {
            let x = MARGIN + max_x * index / 4;
            (0..BAR_HEIGHT + 3).for_each(|y| image[(x, y)] = Rgb(MUTED_COLOR));
            // The first label is left-aligned, the last right-aligned, and the others centered.
            let offset = [0.0, 0.5, 0.5, 0.5, 1.0][index as usize] * BODY_FONT.width(label);
            let position = [x.saturating_sub(offset as u32), BAR_HEIGHT + 2];
            draw_text(&mut image, label, BODY_FONT, position, MUTED_COLOR);
        }
        image
    }
}
