//! Voxel scenes.

use std::f64::consts::TAU;

use glam::{DVec3, UVec3};
use rand::RngExt;
use serde_json::{Value, json};

use super::generator::{
    LightAngles, MATERIALS, SIDE_LIGHT, SceneGenerator, create_perspective_camera, direction_from_angles,
};

const EMPTY: u8 = b'.';

struct VoxelGrid {
    /// Material symbols, indexed by y, z and x.
    layers: Vec<Vec<Vec<u8>>>,
}

impl VoxelGrid {
    fn new(width: u32, height: u32) -> Self {
        Self { layers: vec![vec![vec![EMPTY; width as usize]; width as usize]; height as usize] }
    }

    fn fill_box(&mut self, min: [u32; 3], size: [u32; 3], symbol: u8) {
        let min = UVec3::from(min).as_usizevec3();
        let max = min + UVec3::from(size).as_usizevec3();
        for row in self.layers[min.y..max.y].iter_mut().flat_map(|layer| &mut layer[min.z..max.z]) {
            row[min.x..max.x].fill(symbol);
        }
    }

    /// Returns the scene file's `objects` array.
    fn to_objects(&self) -> Value {
        let format_row =
            |row: &Vec<u8>| String::from_utf8_lossy(row).trim_end_matches(char::from(EMPTY)).to_owned();
        let layers: Vec<Vec<_>> =
            self.layers.iter().map(|layer| layer.iter().map(format_row).collect()).collect();
        let palette =
            Value::from_iter(MATERIALS.map(|material| (char::from(material.symbol), material.name)));
        json!([{"shape": {"voxels": {"layers": layers, "palette": palette}}}])
    }
}

/// A single-storey maze of 64×64 cells. The camera is inside, facing the longest of 12 random lines of sight.
pub fn create_maze(generator: &mut SceneGenerator) -> Value {
    let mut grid = VoxelGrid::new(64, 2);
    for (x, z) in (0..256).map(|index| (index % 16 * 4, index / 16 * 4)) {
        grid.fill_box([x, 0, z], [4, 1, 4], if (x + z) % 8 == 0 { b's' } else { b'g' });
        for wall_size in [[4, 1, 1], [1, 1, 4]] {
            if generator.rng.random_bool(0.45) {
                grid.fill_box([x, 1, z], wall_size, b"crt"[generator.rng.random_range(0..3)]);
            }
        }
        grid.fill_box([x, 1, z], [1; 3], b'w');
    }
    for edge in [0, 63] {
        grid.fill_box([0, 1, edge], [64, 1, 1], b'w');
        grid.fill_box([edge, 1, 0], [1, 1, 64], b'w');
    }
    let [x, z] = [(); 2]
        .map(|()| 4.0 * generator.sample_uniform(4.0, 12.0).floor() + generator.sample_uniform(2.0, 3.0));
    let position = DVec3::new(x, generator.sample_uniform(1.4, 1.6), z);
    let count_empty_steps = |&azimuth: &f64| {
        let points = (0..).map(|step| position + direction_from_angles(azimuth, 0.0) * 0.1 * f64::from(step));
        points.take_while(|point| grid.layers[1][point.z as usize][point.x as usize] == EMPTY).count()
    };
    let azimuths = (0..12).map(|_| generator.sample_uniform(0.0, 360.0));
    let azimuth = azimuths.max_by_key(count_empty_steps).unwrap_or_default();
    let camera = create_perspective_camera(position, position + direction_from_angles(azimuth, 0.0), 55.0);
    generator.build_scene(camera, grid.to_objects(), azimuth + 180.0, SIDE_LIGHT)
}

/// A plane sine wave whose amplitude is the reciprocal of `frequency`.
struct Wave {
    direction: DVec3,
    phase: f64,
    frequency: f64,
}

/// A heightfield of 12 sine waves in four octaves, from 1 to `max_altitude` cells high and coloured by altitude.
fn create_heightfield(
    generator: &mut SceneGenerator,
    width: u32,
    height: u32,
    max_altitude: u32,
    wavelength: f64,
) -> VoxelGrid {
    let sample_wave = |frequency| Wave {
        direction: direction_from_angles(generator.sample_uniform(0.0, 360.0), 0.0),
        phase: generator.sample_uniform(0.0, TAU),
        frequency,
    };
    let waves: Vec<_> = [1.0, 2.0, 4.0, 8.0].repeat(3).into_iter().map(sample_wave).collect();
    let max_altitude = f64::from(max_altitude);
    let mut grid = VoxelGrid::new(width, height);
    for (x, z) in (0..width * width).map(|index| (index % width, index / width)) {
        let position = UVec3::new(x, 0, z).as_dvec3() * TAU / wavelength;
        let evaluate_wave =
            |wave: &Wave| (position.dot(wave.direction) * wave.frequency + wave.phase).sin() / wave.frequency;
        let displacement: f64 = waves.iter().map(evaluate_wave).sum();
        let altitude = (max_altitude + 1.0) / 2.0 + displacement * max_altitude / 6.4;
        for y in 0..altitude.round().clamp(1.0, max_altitude) as u32 {
            let band = [0.2, 0.55, 0.8].partition_point(|&fraction| fraction * max_altitude <= f64::from(y));
            grid.fill_box([x, y, z], [1; 3], b"srtw"[band]);
        }
    }
    grid
}

/// A 256×256 heightfield up to `height / 2`, and 24 towers with overhanging roofs up to `height`.
pub fn create_terrain(generator: &mut SceneGenerator, height: u32) -> Value {
    let mut grid = create_heightfield(generator, 256, height, height / 2, 150.0);
    for tower_index in 0..24 {
        let [x, z, half_width] = [16..240, 16..240, 2..5].map(|range| generator.rng.random_range(range));
        let roof_y = if tower_index == 0 {
            height - 2
        } else {
            generator.rng.random_range(height * 9 / 16..height - 2)
        };
        grid.fill_box([x - half_width, 0, z - half_width], [2 * half_width, roof_y, 2 * half_width], b'c');
        grid.fill_box(
            [x - 3 * half_width, roof_y, z - 3 * half_width],
            [6 * half_width, 2, 6 * half_width],
            b'g',
        );
    }
    let extra_height = f64::from(height - 64);
    let target = DVec3::new(128.0, 10.0 + 0.45 * extra_height, 128.0);
    let azimuth = generator.sample_uniform(0.0, 360.0);
    let elevation = generator.sample_uniform(24.0, 30.0);
    let position = target + direction_from_angles(azimuth, elevation) * (140.0 + 0.6 * extra_height);
    generator.build_scene(
        create_perspective_camera(position, target, 50.0),
        grid.to_objects(),
        azimuth,
        SIDE_LIGHT,
    )
}

/// An 88×8×88 heightfield under the isometric camera.
pub fn create_isometric_terrain(generator: &mut SceneGenerator) -> Value {
    let look_at = (generator.sample_box([3.0; 3]) + DVec3::new(44.0, 4.0, 44.0)).to_array();
    let camera = json!({"isometric": {"look_at": look_at, "cells_across": 30}});
    let objects = create_heightfield(generator, 88, 8, 8, 30.0).to_objects();
    generator.build_scene(camera, objects, 45.0, LightAngles { azimuth_offset: 25.0, elevation: 58.0 })
}
