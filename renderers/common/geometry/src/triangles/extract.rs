//! Isosurface extraction from the distance field of any solid.
//!
//! The solid is covered by a rectilinear grid of bricks. An octree traversal culls the bricks that the
//! surface cannot intersect and prunes the irrelevant CSG children. Each remaining brick is contoured
//! independently.

use glam::{DAffine3, DVec3, UVec3, Vec3};
use rayon::prelude::*;
use renderbench_model::{Aabb64, Mesh, Solid};
use renderbench_simd::{Simd, Triple, dispatch};

use super::dual_contouring::{BRICK_SIZE, BRICK_STRIDE, Brick, Contourer};
use super::grid_spacing::compute_sample_coordinates;
use crate::field::{CsgField, DistanceQueryBatch, PRUNING_SPHERE_COUNT, collect_relevant_children};

/// The half extent of an unbounded solid's grid, in multiples of the size of its finite features.
const UNBOUNDED_HALF_EXTENT: f64 = 4096.0;

/// Extracts the surface of `solid`, with `resolution` cells along its longest side. If `colors` gives a
/// colour per slot, vertices get blended colours.
pub(super) fn extract_surface(solid: &Solid, resolution: f64, colors: Option<&[Vec3]>, simd: Simd) -> Mesh {
    let bounds = solid.bounds(&DAffine3::IDENTITY);
    if bounds.is_empty() {
        return Mesh::default();
    }
    let mut features = Vec::new();
    collect_feature_bounds(solid, &DAffine3::IDENTITY, &mut features);
    let detail_bounds =
        if bounds.is_finite() { bounds } else { compute_detail_bounds(solid, &DAffine3::IDENTITY) };
    let size = Some(detail_bounds.size().max_element()).filter(|&size| size > 0.0).unwrap_or(1.0);
    // Normalising the centre and size gives every solid the same `f32` precision.
    let to_object =
        DAffine3::from_translation(detail_bounds.center()) * DAffine3::from_scale(DVec3::splat(size));
    let field = CsgField::new(solid, &to_object.inverse());
    let coordinates = [0, 1, 2].map(|axis| {
        let get_interval = |feature: &Aabb64| {
            [feature.min, feature.max].map(|end| (end - detail_bounds.center())[axis] / size)
        };
        let half_extent = detail_bounds.size()[axis] / size / 2.0;
        let intervals: Vec<_> = features.iter().map(get_interval).collect();
        compute_sample_coordinates(
            resolution,
            half_extent,
            if bounds.is_finite() { half_extent } else { UNBOUNDED_HALF_EXTENT },
            &intervals,
        )
    });
    let steps =
        coordinates.iter().flat_map(|coordinates| coordinates.windows(2).map(|pair| pair[1] - pair[0]));
    let min_step = steps.fold(f32::INFINITY, f32::min);
    let grid = BrickGrid { coordinates, field: &field, simd };

    let counts =
        UVec3::from(grid.coordinates.each_ref().map(|coordinates| (coordinates.len() / BRICK_STRIDE) as u32));
    let mut bricks = Vec::new();
    grid.collect_bricks(
        [UVec3::ZERO, counts],
        field.all_children(),
        &mut DistanceQueryBatch::default(),
        &mut bricks,
    );
    // Fractals use a step of a quarter cell, which filters out sub-cell detail that would alias.
    let gradient_step = (min_step * if has_fractal(solid) { 0.25 } else { 0.02 }).max(1e-5);
    let brick_meshes: Vec<_> = bricks
        .par_iter()
        .map_init(
            || Contourer::new(&field, colors, gradient_step),
            |contourer, brick| dispatch!(simd, F => contourer.contour::<F>(brick)),
        )
        .collect();

    let mut merged = Mesh::default();
    for brick_mesh in brick_meshes {
        let first = merged.positions.len() as u32;
        merged
            .positions
            .extend(brick_mesh.positions.iter().map(|&position| to_object.transform_point3(position)));
        merged
            .triangles
            .extend(brick_mesh.triangles.iter().map(|corners| corners.map(|vertex| vertex + first)));
        merged.normals.extend(brick_mesh.normals);
        merged.colors.extend(brick_mesh.colors);
        merged.slots.extend(brick_mesh.slots);
    }
    merged
}

/// Returns the bounds of the finite components of `solid` and of the origins of its planes.
fn compute_detail_bounds(solid: &Solid, transform: &DAffine3) -> Aabb64 {
    match (solid, solid.bounds(transform)) {
        (_, bounds) if bounds.is_finite() || bounds.is_empty() => bounds,
        (Solid::Primitive { .. }, _) => Aabb64::from_points([transform.translation]),
        (Solid::Csg { blend, children, .. }, _) => {
            let child_bounds = children
                .iter()
                .map(|child| compute_detail_bounds(&child.solid, &(*transform * child.transform)));
            child_bounds.collect::<Aabb64>().expanded(*blend * transform.matrix3.x_axis.length())
        }
    }
}

/// Appends the bounds of each bounded primitive to `features`.
fn collect_feature_bounds(solid: &Solid, transform: &DAffine3, features: &mut Vec<Aabb64>) {
    match solid {
        Solid::Primitive { .. } => {
            features.extend(Some(solid.bounds(transform)).filter(|bounds| bounds.is_finite()))
        }
        Solid::Csg { children, .. } => {
            children.iter().for_each(|child| {
                collect_feature_bounds(&child.solid, &(*transform * child.transform), features)
            });
        }
    }
}

fn has_fractal(solid: &Solid) -> bool {
    match solid {
        Solid::Primitive { primitive, .. } => primitive.is_fractal(),
        Solid::Csg { children, .. } => children.iter().any(|child| has_fractal(&child.solid)),
    }
}

struct BrickGrid<'a> {
    coordinates: [Vec<f32>; 3],
    field: &'a CsgField,
    simd: Simd,
}

impl BrickGrid<'_> {
    /// Appends the bricks from `start` to `end` (exclusive) that the surface may intersect.
    fn collect_bricks(
        &self,
        [start, end]: [UVec3; 2],
        children: &[u32],
        batch: &mut DistanceQueryBatch,
        bricks: &mut Vec<Brick>,
    ) {
        if end - start == UVec3::ONE {
            let coordinates = [0, 1, 2].map(|axis| {
                std::array::from_fn(|i| self.coordinates[axis][start[axis] as usize * BRICK_STRIDE + i])
            });
            return bricks.push(Brick { coordinates, children: children.to_vec() });
        }
        let midpoint = (start + end) / 2;
        let get_octant = |i: u32| {
            let is_upper = [i & 1 != 0, i & 2 != 0, i & 4 != 0].into();
            [UVec3::select(is_upper, midpoint, start), UVec3::select(is_upper, end, midpoint)]
        };
        let octants: Vec<_> = (0..8).map(get_octant).filter(|[start, end]| start.cmplt(*end).all()).collect();
        let mut radii = [0.0; PRUNING_SPHERE_COUNT];
        let mut relevance_masks = Vec::new();
        for (index, &[start, end]) in octants.iter().enumerate() {
            let get_corner =
                |brick: UVec3, sample_offset: usize| {
                    Vec3::from([0, 1, 2].map(|axis| {
                        self.coordinates[axis][brick[axis] as usize * BRICK_STRIDE + sample_offset]
                    }))
                };
            let (min, max) = (get_corner(start, 0), get_corner(end, BRICK_SIZE - BRICK_STRIDE - 1));
            batch.points.set(index, Triple::<f32>::splat((min + max) / 2.0));
            // The margin over 0.5 covers the finite-difference samples for normals.
            radii[index] = min.distance(max) * 0.53;
        }
        dispatch!(self.simd, F => {
            self.field.prune_far_children::<F>(children, &radii, batch, &mut relevance_masks)
        });
        let distances = batch.distances;
        for (index, octant) in octants.into_iter().enumerate() {
            if distances.0[index].abs() <= radii[index] {
                self.collect_bricks(
                    octant,
                    collect_relevant_children(children, &relevance_masks, 1 << index, &mut Vec::new()),
                    batch,
                    bricks,
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use renderbench_model::{CsgOperand, CsgOperator, Primitive};

    use super::*;

    fn build_csg(
        operator: CsgOperator,
        blend: f64,
        first: Primitive,
        second: Primitive,
        offset: DVec3,
    ) -> Solid {
        let children =
            [(first, 0, DVec3::ZERO), (second, 1, offset)].map(|(primitive, slot, offset)| CsgOperand {
                solid: Solid::Primitive { primitive, rounding: 0.0, slot },
                transform: DAffine3::from_translation(offset),
            });
        Solid::Csg { operator, blend, children: children.into() }
    }

    fn measure_slot_areas(mesh: &Mesh) -> [f64; 2] {
        let mut areas = [0.0; 2];
        for triangle in 0..mesh.triangles.len() {
            let [a, b, c] = mesh.triangle_positions(triangle);
            areas[mesh.slot(triangle) as usize] += (b - a).cross(c - a).length() / 2.0;
        }
        areas
    }

    #[test]
    fn cube_minus_cylinder_keeps_volume_corners_and_materials() {
        let (cube, cylinder) =
            (Primitive::Box { half_extent: [1.0; 3] }, Primitive::Cylinder { radius: 0.5, half_height: 2.0 });
        for simd in Simd::available() {
            let mesh = extract_surface(
                &build_csg(CsgOperator::Difference, 0.0, cube, cylinder, DVec3::ZERO),
                40.0,
                None,
                simd,
            );
            let corners = (0..mesh.triangles.len()).map(|triangle| mesh.triangle_positions(triangle));
            let volume: f64 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
            let areas = measure_slot_areas(&mesh);
            assert!((volume - (8.0 - PI / 2.0)).abs() < 0.01, "{volume}");
            assert!((areas[1] - 2.0 * PI).abs() < 0.05, "{areas:?}");
            assert!(mesh.positions.iter().any(|position| position.distance(DVec3::ONE) < 2e-3));
        }
    }

    #[test]
    fn small_hole_in_thin_plate_is_preserved() {
        let (plate, sphere) =
            (Primitive::Box { half_extent: [50.0, 0.02, 50.0] }, Primitive::Sphere { radius: 0.5 });
        let mesh = extract_surface(
            &build_csg(CsgOperator::Difference, 0.0, plate, sphere, DVec3::X * 7.0),
            96.0,
            None,
            Simd::best(),
        );
        let [plate_area, hole_area] = measure_slot_areas(&mesh);
        assert!(
            (plate_area / 20_015.0 - 1.0).abs() < 0.01 && (hole_area / (PI * 0.04) - 1.0).abs() < 0.1,
            "{plate_area}, {hole_area}"
        );
    }

    #[test]
    fn smooth_union_with_plane_extends_far_and_blends_colors() {
        let solid =
            build_csg(CsgOperator::Union, 0.5, Primitive::Plane, Primitive::Sphere { radius: 1.0 }, DVec3::Y);
        let mesh = extract_surface(&solid, 32.0, Some(&[Vec3::X, Vec3::Y]), Simd::best());
        let distant: Vec<_> = mesh.positions.iter().filter(|position| position.length() > 3000.0).collect();
        assert!(!distant.is_empty() && distant.iter().all(|position| position.y.abs() < 0.01));
        assert!(mesh.colors.iter().any(|color| color.distance(Vec3::new(0.5, 0.5, 0.0)) < 0.1));
    }
}
