use std::f64::consts::{PI, TAU};

use super::*;

/// Builds a unit UV sphere of 32 rings, without the lowest `missing_ring_count`.
fn build_sphere(missing_ring_count: u32) -> Mesh {
    let mut mesh = Mesh::default();
    for (ring, step) in (0..=32).flat_map(|ring| (0..64).map(move |step| (ring, step))) {
        let (radius, y) = (PI * f64::from(ring) / 32.0).sin_cos();
        let (x, z) = (TAU * f64::from(step) / 64.0).sin_cos();
        mesh.positions.push(DVec3::new(x * radius, y, z * radius));
        let (current, next) = (ring * 64 + step, ring * 64 + (step + 1) % 64);
        if ring + missing_ring_count < 32 {
            mesh.triangles.extend([[current, current + 64, next + 64], [current, next + 64, next]]);
        }
    }
    mesh
}

fn build_grid(mesh: &Mesh, transform: DAffine3) -> DistanceGrid {
    DistanceGrid::new(mesh, &transform, &[&Material::default(); 2], 40)
}

fn sample_distance(grid: &DistanceGrid, point: DVec3) -> f64 {
    grid.distance::<f32>(Triple::splat(point.as_vec3())).into()
}

/// Returns 300 spherical Fibonacci points.
fn fibonacci_directions() -> impl Iterator<Item = DVec3> {
    (0..300).map(f64::from).map(|i| {
        let y = 1.0 - (i + 0.5) / 150.0;
        let (x, z) = (i * 2.399_963).sin_cos();
        DVec3::new(x, 0.0, z) * (1.0 - y * y).sqrt() + DVec3::Y * y
    })
}

#[test]
fn distances_are_accurate_at_the_surface_and_conservative_elsewhere() {
    for mirror in [1.0, -1.0] {
        let grid = build_grid(&build_sphere(0), DAffine3::from_scale(DVec3::new(mirror, 1.0, 1.0)));
        for direction in fibonacci_directions() {
            assert!(sample_distance(&grid, direction).abs() < 0.1 * grid.cell_size());
            for radius in [0.0, 0.5, 0.9, 1.1, 1.3, 2.0, 50.0] {
                let ratio = sample_distance(&grid, direction * radius) / (radius - 1.0);
                assert!(
                    (0.3..1.05).contains(&ratio),
                    "sampled / exact distance is {ratio} at radius {radius}"
                );
            }
        }
    }
}

#[test]
fn sphere_with_small_hole_is_solid_and_hemisphere_is_hollow() {
    assert!(sample_distance(&build_grid(&build_sphere(3), DAffine3::IDENTITY), DVec3::ZERO) < -0.8);
    let hemisphere = build_grid(&build_sphere(14), DAffine3::IDENTITY);
    assert!(sample_distance(&hemisphere, DVec3::Y * 0.3) > 0.5);
    assert!(sample_distance(&hemisphere, DVec3::Y) < 0.0);
}

#[test]
fn open_sheet_has_no_holes_and_keeps_slot_and_tint() {
    let square = Mesh {
        positions: vec![DVec3::X, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Z],
        triangles: vec![[0, 1, 2], [2, 3, 0]],
        colors: vec![Vec3::new(1.0, 0.25, 0.0); 4],
        slots: vec![0, 1],
        ..Mesh::default()
    };
    for rotation in [DAffine3::IDENTITY, DAffine3::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), 0.9)] {
        let grid = build_grid(&square, rotation);
        for point in fibonacci_directions().map(|direction| direction.with_y(0.0) * 0.6) {
            assert!(sample_distance(&grid, rotation.transform_point3(point)) < 0.0);
            assert!(sample_distance(&grid, rotation.transform_point3(point.with_y(grid.cell_size()))) > 0.0);
        }
        let (slot, tint) =
            grid.sample_material::<f32>(Triple::splat(rotation.transform_point3(DVec3::Z * -0.5).as_vec3()));
        assert!(slot.lane(0) == 1 && (tint.y - 0.25).abs() < 0.01);
    }
}
