//! The theme colours and the colour of each renderer.

use plotters::style::RGBColor;

// `page.css` selects these colours by value to replace them in dark mode.
pub const FOREGROUND: RGBColor = RGBColor(0x1F, 0x23, 0x28);
pub const MUTED: RGBColor = RGBColor(0x59, 0x63, 0x6E);
pub const WARNING: RGBColor = RGBColor(0xC4, 0x1E, 0x2E);
pub const TRACK: RGBColor = RGBColor(0xEE, 0xF1, 0xF4);
pub const GRID: RGBColor = RGBColor(0xC8, 0xD0, 0xD8);

/// The sRGB colour of `renderer`, from the colour-blind-safe palettes of Okabe and Ito, and of Paul Tol.
pub fn get_renderer_color(renderer: &str) -> [u8; 3] {
    match renderer {
        "raster" => [0, 114, 178],
        "raster-pipeline" => [120, 94, 240],
        "raytrace" => [213, 94, 0],
        "raymarch" => [0, 158, 115],
        "fixed-step" => [204, 121, 167],
        "dda" => [230, 159, 0],
        "isometric" => [86, 180, 233],
        "dda-columns" => [221, 204, 119],
        "raytrace-forward" => [170, 51, 119],
        _ => [140, 140, 140],
    }
}

/// The colour of `renderer` for plotters.
pub fn get_series_color(renderer: &str) -> RGBColor {
    let [red, green, blue] = get_renderer_color(renderer);
    RGBColor(red, green, blue)
}

/// The colour of `renderer` in CSS hexadecimal notation.
pub fn format_css_color(renderer: &str) -> String {
    let [red, green, blue] = get_renderer_color(renderer);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
