//! Deterministic point sets on golden-angle spirals, for soft shadows and ambient occlusion.

use std::f64::consts::{PI, SQRT_2};

use glam::DVec3;
use renderbench_model::LightKind;

/// Returns point `index` of a spherical Fibonacci set of `count` points.
pub fn sample_fibonacci_sphere(index: u32, count: u32) -> DVec3 {
    let height = 1.0 - f64::from(2 * index + 1) / f64::from(count);
    let (sine, cosine) = golden_angle_sin_cos(index);
    DVec3::new(cosine, 0.0, sine) * (1.0 - height * height).sqrt() + DVec3::Y * height
}

/// Returns delta light `index` of `count` that together approximate `light`: a point of a directional light's
/// disc, or of a point light's solid sphere.
pub fn sample_area_light(light: LightKind, index: u32, count: u32) -> LightKind {
    match light {
        LightKind::Directional { to_light, spread } => {
            let (sine, cosine) = golden_angle_sin_cos(index);
            let (tangent, bitangent) = to_light.any_orthonormal_pair();
            let radius = spread * ((f64::from(index) + 0.5) / f64::from(count)).sqrt();
            let offset = (tangent * cosine + bitangent * sine) * radius;
            LightKind::Directional { to_light: (to_light + offset).normalize(), spread: 0.0 }
        }
        LightKind::Point { position, radius, falloff } => {
            let distance = radius * (0.5 + f64::from(index) * SQRT_2).fract().cbrt();
            let position = position + sample_fibonacci_sphere(index, count) * distance;
            LightKind::Point { position, radius: 0.0, falloff }
        }
    }
}

fn golden_angle_sin_cos(index: u32) -> (f64, f64) {
    (f64::from(index) * PI * (3.0 - 5f64.sqrt())).sin_cos()
}
