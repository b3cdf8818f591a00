//! Finds the nearest triangle of each node in the narrow band around the surface.

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::dimensions::GridDimensions;
use crate::cell_range::bisect_range;

/// The half width of the narrow band, in cells. It includes every corner of a cell that the surface
/// intersects.
pub(super) const BAND_WIDTH: f64 = 1.8;
/// The number of z layers per parallel task.
const SLAB_DEPTH: i32 = 8;

/// The triangle nearest to a node.
#[derive(Clone, Copy)]
pub(super) struct NearestTriangle {
    /// In cells².
    pub(super) squared_distance: f32,
    /// `u32::MAX` if none lies within the band.
    triangle: u32,
}

impl NearestTriangle {
    pub(super) fn triangle(self) -> Option<usize> {
        (self.triangle != u32::MAX).then_some(self.triangle as usize)
    }
}

/// Returns the nearest triangle of every node. The band must lie within the grid.
pub(super) fn find_nearest_triangles(
    dimensions: GridDimensions,
    triangles: &[[DVec3; 3]],
) -> Vec<NearestTriangle> {
    let mut slabs = vec![Vec::new(); (dimensions.0.z / SLAB_DEPTH + 1) as usize];
    for (triangle, &corners) in triangles.iter().enumerate() {
        let (first, last) = compute_node_range(corners);
        (first.z / SLAB_DEPTH..=last.z / SLAB_DEPTH)
            .for_each(|slab| slabs[slab as usize].push(triangle as u32));
    }
    let mut nearest =
        vec![
            NearestTriangle { squared_distance: (BAND_WIDTH * BAND_WIDTH) as f32, triangle: u32::MAX };
            dimensions.node_count()
        ];
    let tasks = nearest.par_chunks_mut(dimensions.index(IVec3::Z * SLAB_DEPTH)).zip(slabs).enumerate();
    tasks.for_each(|(slab, (nearest, slab_triangles))| {
        let first_layer = slab as i32 * SLAB_DEPTH;
        for triangle in slab_triangles {
            let corners = triangles[triangle as usize];
            let (first, last) = compute_node_range(corners);
            let (first, last) = (
                first.with_z(first.z.max(first_layer)),
                last.with_z(last.z.min(first_layer + SLAB_DEPTH - 1)),
            );
            let (min, max) = compute_bounds(corners);
            visit_band_nodes(corners, first, last, &mut |node| {
                let best = &mut nearest[dimensions.index(node - IVec3::Z * first_layer)];
                let point = node.as_dvec3();
                if (point.distance_squared(point.clamp(min, max)) as f32) < best.squared_distance {
                    let squared_distance =
                        point.distance_squared(find_closest_point(corners, point).0) as f32;
                    if squared_distance < best.squared_distance {
                        *best = NearestTriangle { squared_distance, triangle };
                    }
                }
            });
        }
    });
    nearest
}

fn compute_bounds([a, b, c]: [DVec3; 3]) -> (DVec3, DVec3) {
    (a.min(b).min(c), a.max(b).max(c))
}

/// Returns the inclusive range of nodes that may lie in a triangle's band.
fn compute_node_range(corners: [DVec3; 3]) -> (IVec3, IVec3) {
    let (min, max) = compute_bounds(corners);
    // Both are positive, so truncation rounds down.
    ((min - BAND_WIDTH + 1.0).as_ivec3(), (max + BAND_WIDTH).as_ivec3())
}

/// Visits the nodes from `first` to `last`, recursively culling ranges outside the band, so that the cost is
/// proportional to the triangle's area.
fn visit_band_nodes(corners: [DVec3; 3], first: IVec3, last: IVec3, visit: &mut impl FnMut(IVec3)) {
    let size = last - first;
    if size.max_element() < 6 {
        for z in first.z..last.z + 1 {
            for y in first.y..last.y + 1 {
                (first.x..last.x + 1).for_each(|x| visit(IVec3::new(x, y, z)));
            }
        }
        return;
    }
    let center = (first + last).as_dvec3() / 2.0;
    if center.distance(find_closest_point(corners, center).0) <= size.as_dvec3().length() / 2.0 + BAND_WIDTH {
        for [first, last] in bisect_range([first, last]) {
            visit_band_nodes(corners, first, last, visit);
        }
    }
}

/// Returns the point of a triangle that is closest to `point`, and its barycentric coordinates.
#[inline]
pub(super) fn find_closest_point(corners: [DVec3; 3], point: DVec3) -> (DVec3, DVec3) {
    let [a, b, c] = corners.map(|corner| corner - point);
    let normal = (b - a).cross(c - a);
    let areas = DVec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal));
    let interpolate = |barycentrics: DVec3| a * barycentrics.x + b * barycentrics.y + c * barycentrics.z;
    let barycentrics = if areas.min_element() > 0.0 {
        areas / areas.element_sum()
    } else {
        let project_on_edge = |start: DVec3, end: DVec3| {
            (start.dot(start - end) / start.distance_squared(end).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
        };
        let (ab, bc, ca) = (project_on_edge(a, b), project_on_edge(b, c), project_on_edge(c, a));
        let select_nearer = |first, second| {
            if interpolate(first).length_squared() < interpolate(second).length_squared() {
                first
            } else {
                second
            }
        };
        select_nearer(
            select_nearer(DVec3::new(1.0 - ab, ab, 0.0), DVec3::new(0.0, 1.0 - bc, bc)),
            DVec3::new(ca, 0.0, 1.0 - ca),
        )
    };
    (point + interpolate(barycentrics), barycentrics)
}
