//! Text layout and image composition.

use image::{Rgb, RgbImage};
use renderbench_report::font::{self, Font};

pub(crate) const TEXT_COLOR: [u8; 3] = [0x1F, 0x23, 0x28];
pub(crate) const MUTED_COLOR: [u8; 3] = [0x59, 0x63, 0x6E];
pub(crate) const WHITE: [u8; 3] = [255; 3];
pub(crate) const BODY_FONT: Font = Font { size: 14.0, is_bold: false };
pub(crate) const TITLE_FONT: Font = Font { size: 16.0, is_bold: true };
/// In pixels.
pub(crate) const LINE_HEIGHT: u32 = 20;

pub(crate) fn create_white_image(width: u32, height: u32) -> RgbImage {
    RgbImage::from_pixel(width, height, Rgb(WHITE))
}

/// Draws one line of `text` with its top left corner at `[x, y]`.
pub(crate) fn draw_text(image: &mut RgbImage, text: &str, font: Font, [x, y]: [u32; 2], color: [u8; 3]) {
    font::draw_text(image, text, font, [x as f32, (y + LINE_HEIGHT / 2) as f32], color);
}

/// Renders `text` on white, word-wrapped to `width` pixels with `margin` pixels on each side.
pub fn render_paragraph(text: &str, width: u32, margin: u32) -> RgbImage {
    let fits_width = |line: &str| BODY_FONT.width(line) + 2.0 * margin as f32 <= width as f32;
    let lines: Vec<_> = text.lines().flat_map(|line| font::wrap_text(line, usize::MAX, fits_width)).collect();
    let mut image = create_white_image(width, lines.len() as u32 * LINE_HEIGHT + margin);
    for (index, line) in (0..).zip(&lines) {
        draw_text(&mut image, line, BODY_FONT, [margin, index * LINE_HEIGHT + margin / 2], TEXT_COLOR);
    }
    image
}

/// Concatenates `images` from top to bottom, left-aligned on white.
pub(crate) fn stack_vertically(images: &[RgbImage]) -> RgbImage {
    let width = images.iter().map(RgbImage::width).max().unwrap_or(0);
    let mut stacked = create_white_image(width, images.iter().map(RgbImage::height).sum());
    let mut top = 0;
    for image in images {
        image::imageops::replace(&mut stacked, image, 0, top);
        top += i64::from(image.height());
    }
    stacked
}
