//! Nested grids for very large geometry. As in a clipmap, the cell size decreases toward nearby small
//! objects.

use glam::{DAffine3, DVec3, IVec3};
use renderbench_model::{Aabb64, Voxels};

use super::grid::VoxelGrid;
use super::layout::{Layout, get_longest_side};

/// The ratio of the cell sizes of consecutive levels.
pub(super) const LEVEL_RATIO: f64 = 4.0;
/// A nested grid is at least this many times as wide as the detail that it surrounds.
pub(super) const MIN_DETAIL_MARGIN: f64 = 1.25;
/// The maximum cell count along a side of a nested grid.
const MAX_NESTED_SIDE: u32 = 256;
/// The maximum number of grids in a cascade.
const MAX_GRID_COUNT: usize = 16;
/// A coarse grid extends this many of its cells into a finer one, so that no ray passes between their shells.
const OVERLAP_CELLS: f64 = 2.0;

/// Returns `outermost` and the layouts that refine it around each of `details`, from coarse to fine.
pub(super) fn plan_cascade(outermost: Layout, details: &[Aabb64]) -> Vec<Layout> {
    let mut layouts = vec![outermost];
    let mut cell_size = outermost.get_cell_size();
    let half_side = f64::from(outermost.resolution.min(MAX_NESTED_SIDE)) / 2.0;
    let mut details = details.to_vec();
    details.retain(|detail| get_longest_side(*detail) > 0.0);
    loop {
        cell_size /= LEVEL_RATIO;
        let radius = half_side * cell_size;
        details.retain(|detail| get_longest_side(*detail) * MIN_DETAIL_MARGIN <= 2.0 * radius);
        let mut centers = Vec::<DVec3>::new();
        for detail in &details {
            if centers.iter().all(|center| !center.abs_diff_eq(detail.center(), radius / 4.0)) {
                centers.push(detail.center());
            }
        }
        let to_layout = |center| outermost.refine(Aabb64::from_points([center]).expanded(radius), cell_size);
        let level = Vec::from_iter(centers.into_iter().filter_map(to_layout));
        if level.is_empty() || layouts.len() + level.len() > MAX_GRID_COUNT {
            return layouts;
        }
        layouts.extend(level);
    }
}

/// Clears the cells of `grid`, which has `layout`, that a finer member of `cascade` replaces.
pub(super) fn clear_refined_cells(grid: &mut VoxelGrid, layout: Layout, cascade: &[Layout]) {
    let outermost = cascade[0].get_bounds();
    let to_grid = grid.transform.inverse();
    let overlap = OVERLAP_CELLS * layout.get_cell_size();
    for finer in cascade.iter().filter(|other| other.get_cell_size() < layout.get_cell_size()) {
        // No overlap is needed on a side where the finer grid reaches the end of the geometry.
        let Aabb64 { min, max } = finer.get_bounds();
        let tolerance = finer.get_cell_size() / 2.0;
        let min = DVec3::select(min.cmplt(outermost.min + tolerance), outermost.min, min + overlap);
        let max = DVec3::select(max.cmpgt(outermost.max - tolerance), outermost.max, max - overlap);
        let first = to_grid.transform_point3(min).round().as_ivec3().max(IVec3::ZERO);
        let end = to_grid.transform_point3(max).round().as_ivec3().min(layout.size.as_ivec3());
        for y in first.y..end.y {
            for z in first.z..end.z {
                (first.x..end.x).for_each(|x| grid.voxels.set(IVec3::new(x, y, z), None));
            }
        }
    }
}

/// Returns the smallest grid with the filled cells of `grid`, or `None` if it has none.
pub(super) fn crop_to_filled_cells(grid: VoxelGrid) -> Option<VoxelGrid> {
    let corners = grid.voxels.filled_cells().map(|(cell, _)| (cell, cell));
    let (first, last) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    let mut voxels = Voxels::empty((last - first + 1).as_uvec3());
    grid.voxels.filled_cells().for_each(|(cell, slot)| voxels.set(cell - first, Some(slot as u16)));
    Some(VoxelGrid {
        voxels,
        transform: grid.transform * DAffine3::from_translation(first.as_dvec3()),
        ..grid
    })
}
