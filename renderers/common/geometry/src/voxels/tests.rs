use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec3, UVec3, Vec3};
use renderbench_model::{
    Geometry, Heightfield, InstanceGrid, Material, MaterialId, Part, Primitive, Solid, Voxels, World,
};
use renderbench_simd::Simd;

use super::*;

const REQUEST: VoxelizationRequest =
    VoxelizationRequest { resolution: 32.0, cell_alignment: None, region: None, simd: Simd::SCALAR };

fn build_world(parts: Vec<Part>) -> World {
    World::new(vec![Material::diffuse(DVec3::ZERO), Material::diffuse(DVec3::ONE)], parts)
}

fn build_bar(transform: DAffine3, material: MaterialId) -> Part {
    let voxels = Voxels { size: UVec3::new(3, 1, 1), cells: vec![1, 0, 1] };
    Part::new(Geometry::Voxels(Arc::new(voxels)), transform, material)
}

/// Returns the centre and material of each filled cell.
fn list_filled_cells(grid: &VoxelGrid) -> Vec<(DVec3, MaterialId)> {
    let get_center = |cell: IVec3| grid.transform.transform_point3(cell.as_dvec3() + 0.5);
    grid.voxels
        .filled_cells()
        .map(|(cell, slot)| (get_center(cell), grid.materials[slot as usize].color.y as MaterialId))
        .collect()
}

/// Returns whether a 6-connected flood fill of the empty cells from `start` leaves the grid.
fn can_reach_boundary(grid: &VoxelGrid, start: DVec3) -> bool {
    let mut voxels = grid.voxels.clone();
    let mut stack = vec![grid.transform.inverse().transform_point3(start).floor().as_ivec3()];
    while let Some(cell) = stack.pop() {
        if voxels.index(cell).is_none() {
            return true;
        }
        if voxels.slot(cell).is_none() {
            voxels.set(cell, Some(0));
            stack.extend(IVec3::AXES.into_iter().flat_map(|step| [cell + step, cell - step]));
        }
    }
    false
}

#[test]
fn voxel_parts_on_one_lattice_are_copied_under_any_transform() {
    let base = DAffine3::from_rotation_x(0.3) * DAffine3::from_scale(DVec3::new(2.0, -0.5, 1.0));
    let rotated = base * DAffine3::from_translation(DVec3::Y * 4.0) * DAffine3::from_rotation_y(FRAC_PI_2);
    let steps = DVec3::AXES.map(|step| base.transform_vector3(step * 5.0));
    let instanced =
        Part { lattice: Some(InstanceGrid { steps, counts: UVec3::new(1, 1, 2) }), ..build_bar(base, 0) };
    let world = build_world(vec![instanced, build_bar(rotated, 1)]);
    assert_eq!(REQUEST.list_conversions(&world), Ok(vec![]));

    let cells = list_filled_cells(&VoxelGrid::new(&world, REQUEST));
    assert_eq!(cells.len(), 6);
    let far_end = rotated.transform_point3(DVec3::new(2.5, 0.5, 0.5));
    assert!(cells.iter().any(|&(center, material)| center.abs_diff_eq(far_end, 1e-9) && material == 1));
}

#[test]
fn unaligned_voxels_are_resampled_and_reported_as_lossy() {
    let request = VoxelizationRequest { cell_alignment: Some(0.25), ..REQUEST };
    let build_translated =
        |offset: f64| build_world(vec![build_bar(DAffine3::from_translation(DVec3::X * offset), 0)]);
    assert_eq!(request.list_conversions(&build_translated(0.5)), Ok(vec![]));
    assert!(!request.list_conversions(&build_translated(0.3)).unwrap()[0].lossless);
    let grid = VoxelGrid::new(&build_translated(0.3), request);
    assert_eq!(grid.transform.matrix3.x_axis.x, 0.25);
    assert_eq!(list_filled_cells(&grid).len(), 2 * (64 - 8));
}

#[test]
fn closed_mesh_becomes_a_watertight_shell_with_its_vertex_color() {
    let colors = vec![Vec3::new(0.25, 1.0, 0.0); 4];
    let block = Heightfield { column_count: 2, row_count: 2, heights: vec![1.0; 4], colors };
    for mirror in [1.0, -1.0] {
        let rotation = DAffine3::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), 0.7);
        let transform = rotation * DAffine3::from_scale(DVec3::new(mirror, 1.0, 1.0));
        let grid = VoxelGrid::new(
            &build_world(vec![Part::new(Geometry::Mesh(Arc::new(block.to_mesh())), transform, 1)]),
            REQUEST,
        );
        assert!(!can_reach_boundary(&grid, transform.transform_point3(DVec3::splat(0.5))));
        let cells = list_filled_cells(&grid);
        assert!(cells.len() > 1000, "only {} cells are filled", cells.len());
        for (center, _) in cells {
            let chebyshev_distance = (transform.inverse().transform_point3(center) - 0.5).abs().max_element();
            assert!((0.43..0.56).contains(&chebyshev_distance), "{chebyshev_distance}");
        }
        assert!(!grid.materials.is_empty());
        assert!(
            grid.materials.iter().all(|material| material.color.as_vec3().abs_diff_eq(block.colors[0], 0.01))
        );
    }
}

#[test]
fn sphere_thin_plate_and_clipped_plane_are_voxelized() {
    let build_solid = |primitive, height: f64, material| {
        let transform = DAffine3::from_translation(DVec3::Y * height);
        Part::new(Geometry::Solid(Arc::new(Solid::from_primitive(primitive))), transform, material)
    };
    let plate = build_solid(Primitive::Box { half_extent: [1.0, 0.001, 1.0] }, 3.01, 1);
    let parts = vec![
        build_solid(Primitive::Plane, 0.0, 0),
        build_solid(Primitive::Sphere { radius: 1.0 }, 1.5, 1),
        plate,
    ];
    let grid = VoxelGrid::new(&build_world(parts), REQUEST);
    assert!(!can_reach_boundary(&grid, DVec3::Y * 1.5));

    let cell_size = grid.transform.matrix3.x_axis.x;
    let cells = list_filled_cells(&grid);
    let measure_area = |height: f64| {
        cells.iter().filter(|(center, _)| (center.y - height).abs() < 0.3).count() as f64
            * cell_size
            * cell_size
    };
    assert!((3.5..5.0).contains(&measure_area(3.0)), "{}", measure_area(3.0));
    assert!(measure_area(0.0) > 20.0);
    assert!(cells.iter().all(|&(center, material)| (material == 0) == (center.y < 0.0)));
}

#[test]
fn adjacent_voxel_parts_share_a_grid_unless_one_is_transmissive() {
    for (transmit, expected_grid_count) in [(0.0, 1), (0.5, 2)] {
        let materials = vec![Material::default(), Material { transmit, ..Material::default() }];
        let parts =
            vec![build_bar(DAffine3::IDENTITY, 0), build_bar(DAffine3::from_translation(DVec3::X), 1)];
        assert_eq!(VoxelWorld::new(&World::new(materials, parts), REQUEST).grids.len(), expected_grid_count);
    }
}

#[test]
fn conversion_label_reports_the_effective_resolution() {
    let world = build_world(vec![build_bar(DAffine3::from_translation(DVec3::X * 0.3), 0)]);
    let conversions =
        VoxelizationRequest { cell_alignment: Some(0.25), ..REQUEST }.list_conversions(&world).unwrap();
    assert_eq!(conversions[0].name, "unaligned grids to voxels at resolution 12 (32 requested)");
}
