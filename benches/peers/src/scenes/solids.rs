//! Scenes of analytic primitives and SDFs.

use glam::DVec3;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::generator::{MATERIALS, SceneGenerator};
use super::variants::with_orthographic_camera;

/// Randomly positioned spheres above a ground plane.
pub fn create_spheres(generator: &mut SceneGenerator, sphere_count: usize, mean_radius: f64) -> Value {
    let mut objects = vec![json!({"shape": {"plane": {}}, "material": "ground"})];
    for _ in 0..sphere_count {
        let radius = mean_radius * generator.sample_uniform(0.5, 1.5);
        let position = (generator.sample_box([5.0, 1.0, 5.0]) + DVec3::Y * (1.0 + radius)).to_array();
        let material = MATERIALS[generator.rng.random_range(1..MATERIALS.len())].name;
        objects.push(
            json!({"shape": {"sphere": {"radius": radius}}, "position": position, "material": material}),
        );
    }
    generator.build_orbit_scene(objects.into(), DVec3::Y * 0.5, 10.5, 28.0)
}

/// A smooth union above a ground box. Each cell of a `grid_width`² grid, except a cell at the origin, holds one
/// primitive. The primitives cycle through the first `type_count` of seven types.
pub fn create_smooth_union(generator: &mut SceneGenerator, grid_width: u32, type_count: usize) -> Value {
    let width = f64::from(grid_width);
    let center = (width - 1.0) / 2.0;
    let mut cells: Vec<_> = (0..grid_width * grid_width)
        .map(f64::from)
        .map(|index| DVec3::new(index % width - center, 0.8, (index / width).floor() - center))
        .filter(|cell| (cell.x, cell.z) != (0.0, 0.0))
        .collect();
    cells.shuffle(&mut generator.rng);
    let children = cells.into_iter().enumerate().map(|(index, cell)| {
        let scale = [1.0; 3].map(|scale| generator.jitter_value(scale));
        let shapes = [
            json!({"sphere": {"radius": 0.55 * scale[0]}}),
            json!({"box": {"size": scale.map(|scale| 0.8 * scale)}}),
            json!({"torus": {"major": 0.5 * scale[0], "minor": 0.17 * scale[1]}}),
            json!({"capsule": {"radius": 0.27 * scale[0], "height": 0.9 * scale[1]}}),
            json!({"cylinder": {"radius": 0.35 * scale[0], "height": 1.1 * scale[1]}}),
            json!({"cone": {"radius": 0.5 * scale[0], "height": 1.2 * scale[1]}}),
            json!({"octahedron": {"radius": 0.7 * scale[0]}}),
        ];
        let position = (cell + generator.sample_box([0.15, 0.3, 0.15])).to_array();
        let rotation = generator.sample_box([60.0; 3]).to_array();
        json!({"shape": shapes[index % type_count], "position": position, "rotate": rotation})
    });
    let objects = json!([
        {"shape": {"union": {"objects": Value::from_iter(children), "blend": 0.3}}, "material": "clay"},
        {"shape": {"box": {"size": [width + 4.0, 0.4, width + 4.0]}}, "position": [0, -0.2, 0], "material": "ground"},
    ]);
    generator.build_orbit_scene(objects, DVec3::Y * 0.4, width + 2.0, 30.0)
}

/// A smooth union of 8 primitives with branchless SDFs, without the ground, under an orthographic camera.
pub fn create_isolated_union(generator: &mut SceneGenerator) -> Value {
    let mut scene = with_orthographic_camera(create_smooth_union(generator, 3, 5));
    scene["objects"] = json!([scene["objects"][0]]);
    scene
}

pub fn create_mandelbulb(generator: &mut SceneGenerator) -> Value {
    let objects = json!([{"shape": {"mandelbulb": {"power": 8, "iterations": 6}}, "material": "sand"}]);
    generator.build_orbit_scene(objects, DVec3::ZERO, 3.0, 24.0)
}
