//! The false-colour map for error and cost images.

use glam::{Vec3, vec3};
use image::{GrayImage, Rgb, RgbImage};

/// Equally spaced sRGB stops of monotonically increasing lightness, which approximate the magma colour map.
const COLOR_STOPS: [Vec3; 6] = [
    vec3(0.0, 0.0, 4.0),
    vec3(59.0, 15.0, 112.0),
    vec3(140.0, 41.0, 129.0),
    vec3(222.0, 73.0, 104.0),
    vec3(254.0, 159.0, 109.0),
    vec3(252.0, 253.0, 191.0),
];

/// Maps `values` from black for 0, through purple and orange, to pale yellow for 255.
pub fn render_heat_map(values: &GrayImage) -> RgbImage {
    let colors: [Rgb<u8>; 256] = std::array::from_fn(|code| {
        let position = code as f32 / 255.0 * (COLOR_STOPS.len() - 1) as f32;
        let color = COLOR_STOPS[position.floor() as usize]
            .lerp(COLOR_STOPS[position.ceil() as usize], position.fract());
        Rgb(color.round().to_array().map(|channel| channel as u8))
    });
    RgbImage::from_fn(values.width(), values.height(), |x, y| colors[usize::from(values[(x, y)].0[0])])
}
