//! Heightfields from noise or from an image.

use std::f64::consts::TAU;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec2, DVec3};
use rayon::prelude::*;

use super::path::resolve_path;
use crate::file::{Color, Fraction, Heights, Terrain};
use crate::import;
use crate::validation::{ValidationError, WithPath, ensure};
use renderbench_model::{Geometry, Heightfield, Part};

pub fn compile_terrain(terrain: &Terrain, directory: &Path) -> Result<Part, ValidationError> {
    let mut heightfield = match terrain.heights {
        Heights::Image { ref path } => import::heightfield(&resolve_path(directory, path))
            .map_err(ValidationError::new)
            .with_path("path")
            .with_path("image")
            .with_path("heights")?,
        Heights::Noise { seed, samples, frequency, octaves } => generate_noise(
            seed.map_or(0, |seed| seed.0),
            samples.map_or(256, |samples| samples.0),
            frequency.map_or(4.0, |frequency| frequency.0),
            octaves.map_or(5, |octaves| octaves.0),
        ),
    };
    let (min, max) = heightfield
        .heights
        .iter()
        .fold((f32::MAX, f32::MIN), |(min, max), &height| (min.min(height), max.max(height)));
    let normalize_height = |height: f32| if max > min { (height - min) / (max - min) } else { 1.0 };
    ensure(
        terrain.colors.is_sorted_by_key(|stop| stop.0.0),
        || "expected height fractions in increasing order",
    )
    .with_path("colors")?;
    if !terrain.colors.is_empty() {
        heightfield.colors = heightfield
            .heights
            .iter()
            .map(|&height| sample_color_ramp(&terrain.colors, normalize_height(height).into()).as_vec3())
            .collect();
    }

    // Heights are stored in units of the sample spacing, so that a square terrain has a uniform scale.
    let size = DVec3::from(terrain.size);
    let (spacing_x, spacing_z) =
        (size.x / f64::from(heightfield.column_count - 1), size.z / f64::from(heightfield.row_count - 1));
    heightfield
        .heights
        .iter_mut()
        .for_each(|height| *height = normalize_height(*height) * (size.y / spacing_x) as f32);
    let corner = DVec3::new(-size.x, 0.0, -size.z) / 2.0;
    let transform = DAffine3::from_scale_rotation_translation(
        DVec3::new(spacing_x, spacing_x, spacing_z),
        DQuat::IDENTITY,
        corner,
    );
    Ok(Part::new(Geometry::Heightfield(Arc::new(heightfield)), transform, 0))
}

fn sample_color_ramp(stops: &[(Fraction, Color)], height_fraction: f64) -> DVec3 {
    let next = stops.partition_point(|stop| stop.0.0 <= height_fraction);
    let ((Fraction(min), lower_color), (Fraction(max), upper_color)) =
        (stops[next.saturating_sub(1)], stops[next.min(stops.len() - 1)]);
    DVec3::from(lower_color)
        .lerp(upper_color.into(), if max > min { (height_fraction - min) / (max - min) } else { 0.0 })
}

fn generate_noise(seed: u32, samples: u32, frequency: f64, octaves: u32) -> Heightfield {
    let compute_height = |index: u32| {
        let position = DVec2::new((index % samples).into(), (index / samples).into()) * frequency
            / f64::from(samples - 1);
        let sample_octave = |octave: u32| {
            let frequency_scale = f64::from(octave).exp2();
            // Without the offset, every octave would be zero at the lattice points of the first.
            sample_gradient_noise(
                u64::from(seed) << 8 | u64::from(octave),
                (position + 0.37) * frequency_scale,
            ) / frequency_scale
        };
        (0..octaves).map(sample_octave).sum::<f64>() as f32
    };
    let heights = (0..samples * samples).into_par_iter().map(compute_height).collect();
    Heightfield { column_count: samples, row_count: samples, heights, colors: Vec::new() }
}

/// Perlin noise: a random gradient at each lattice point, with quintic interpolation (Perlin, 2002).
fn sample_gradient_noise(seed: u64, position: DVec2) -> f64 {
    let cell = position.floor();
    let offset = position - cell;
    let dot_gradient = |corner: DVec2| {
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::bytes_of(&(cell + corner)), seed);
        DVec2::from_angle(hash as f64 / u64::MAX as f64 * TAU).dot(offset - corner)
    };
    let fade = offset * offset * offset * (offset * (offset * 6.0 - 15.0) + 10.0);
    let [back, front] = [0.0, 1.0].map(|y| {
        dot_gradient(DVec2::new(0.0, y)) * (1.0 - fade.x) + dot_gradient(DVec2::new(1.0, y)) * fade.x
    });
    back * (1.0 - fade.y) + front * fade.y
}
