//! Text rasterisation with an embedded font, so that images are identical on every machine.

use ab_glyph::{Font as _, FontRef, PxScaleFont, ScaleFont, point};
use image::RgbImage;

/// Noto Sans, which covers Latin, Greek and Cyrillic. Other characters render as the missing glyph.
#[derive(Clone, Copy)]
pub struct Font {
    /// The em size in pixels.
    pub size: f32,
    /// Whether to use the bold weight.
    pub is_bold: bool,
}

impl Font {
    /// The advance width of `text` in pixels.
    pub fn width(self, text: &str) -> f32 {
        let face = self.load_face();
        text.chars().map(|c| face.h_advance(face.glyph_id(c))).sum()
    }

    fn load_face(self) -> PxScaleFont<FontRef<'static>> {
        let bytes = if self.is_bold { ttf_noto_sans::BOLD } else { ttf_noto_sans::REGULAR };
        let face = FontRef::try_from_slice(bytes).expect("the embedded font is valid");
        let line_height_ems =
            face.height_unscaled() / face.units_per_em().expect("the embedded font is valid");
        face.into_scaled(self.size * line_height_ems)
    }
}

/// Breaks `text` at spaces into lines that satisfy `fits`. Line `max_line_count` takes all remaining text.
pub fn wrap_text(text: &str, max_line_count: usize, fits: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        let is_last_line = lines.len() == max_line_count;
        match lines.last_mut() {
            Some(line) if is_last_line || fits(&format!("{line} {word}")) => line.extend([" ", word]),
            _ => lines.push(word.into()),
        }
    }
    lines
}

/// Draws one line of `text` that starts at `x` and is vertically centred on `y`, clipped to `image`.
pub fn draw_text(image: &mut RgbImage, text: &str, font: Font, [x, y]: [f32; 2], color: [u8; 3]) {
    let face = font.load_face();
    let mut caret = point(x, (y + 0.3 * font.size).round());
    for id in text.chars().map(|c| face.glyph_id(c)) {
        let glyph = id.with_scale_and_position(face.scale(), caret);
        caret.x += face.h_advance(id);
        let Some(outline) = face.outline_glyph(glyph) else { continue };
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, coverage| {
            let [x, y] = [x.wrapping_add_signed(corner.x as i32), y.wrapping_add_signed(corner.y as i32)];
            let channels = image.get_pixel_mut_checked(x, y).into_iter().flat_map(|pixel| &mut pixel.0);
            for (channel, foreground) in channels.zip(color) {
                let background = f32::from(*channel);
                *channel =
                    (background + (f32::from(foreground) - background) * coverage.min(1.0)).round() as u8;
            }
        });
    }
}
