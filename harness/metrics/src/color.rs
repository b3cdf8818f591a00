//! The colour spaces of FLIP. XYZ is normalised to the D65 white point.

use std::sync::LazyLock;

use glam::{Mat3, Vec3, vec3};

/// The columns are the sRGB primaries; each row sums to 1.
const RGB_TO_XYZ: Mat3 = Mat3::from_cols(
    vec3(0.433_895, 0.212_637, 0.017_752),
    vec3(0.376_242, 0.715_183, 0.109_466),
    vec3(0.189_863, 0.072_180, 0.872_782),
);

/// To the opponent channels luminance, red-green and yellow-blue. This is YyCxCz without its scales and offset,
/// which do not affect linear filtering.
const XYZ_TO_OPPONENT: Mat3 = Mat3::from_cols(Vec3::Y, vec3(1.0, -1.0, 1.0), Vec3::NEG_Z);

/// The linear value of each 8-bit sRGB code value.
pub static SRGB_TO_LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| match code as f32 / 255.0 {
        encoded @ ..=0.04045 => encoded / 12.92,
        encoded => ((encoded + 0.055) / 1.055).powf(2.4),
    })
});

/// Returns the matrix from linear RGB to the opponent channels.
pub fn get_opponent_matrix() -> Mat3 {
    XYZ_TO_OPPONENT * RGB_TO_XYZ
}

/// Converts linear RGB to CIELAB with the Hunt adjustment, which scales a* and b* by 0.01 L*.
pub fn rgb_to_hunt_lab(rgb: Vec3) -> Vec3 {
    const DELTA: f32 = 6.0 / 29.0;
    let compress = |t: f32| if t > DELTA.powi(3) { t.cbrt() } else { t / (3.0 * DELTA * DELTA) + 4.0 / 29.0 };
    let Vec3 { x, y, z } = (RGB_TO_XYZ * rgb).map(compress);
    let lightness = 116.0 * y - 16.0;
    vec3(lightness, 5.0 * lightness * (x - y), 2.0 * lightness * (y - z))
}

/// Returns the HyAB distance of two CIELAB colours: city-block in lightness and Euclidean in chroma.
pub fn compute_hyab_distance(a: Vec3, b: Vec3) -> f32 {
    let difference = a - b;
    difference.x.abs() + difference.with_x(0.0).length()
}
