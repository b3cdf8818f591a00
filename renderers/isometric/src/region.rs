//! The region that is voxelised when one grid of the whole world would be too coarse.

use glam::{DVec2, DVec3};
use renderbench_geometry::voxels::{Region, VoxelizationRequest, find_detail_bounds};
use renderbench_model::{Aabb64, IsometricTiling, View, World};

/// The bounds of a world that has an unbounded, very large or distant part.
pub(crate) struct WorldExtent {
    /// The AABB of each cluster of small parts. The visible ones determine the cell size.
    detail_bounds: Vec<Aabb64>,
    /// The finite parts, and the origins of the unbounded parts.
    finite_bounds: Aabb64,
    is_bounded: bool,
}

impl WorldExtent {
    /// Returns `None` if a single grid resolves the whole `world`.
    pub(crate) fn new(world: &World, request: VoxelizationRequest) -> Option<Self> {
        let detail_bounds = find_detail_bounds(world, request)?;
        let unbounded = world.parts().iter().filter(|part| part.bounds() == Aabb64::UNBOUNDED);
        let origins = Aabb64::from_points(unbounded.map(|part| part.transform.translation));
        Some(Self {
            detail_bounds,
            finite_bounds: origins.union(world.bounds()),
            is_bounded: origins.is_empty(),
        })
    }

    /// Returns the region that the image shows, with `margin` times the image size added on each side.
    pub(crate) fn find_region(&self, tiling: IsometricTiling, view: &View, margin: f64) -> Region {
        let Self { detail_bounds, finite_bounds, is_bounded } = self;
        let image_size = DVec2::new(view.camera.size.width.into(), view.camera.size.height.into());
        let is_visible = |bounds: &Aabb64| {
            let corners = bounds.corners().map(|corner| tiling.project(corner));
            (0..2).all(|axis| {
                corners.iter().any(|corner| corner[axis] >= 0.0)
                    && corners.iter().any(|corner| corner[axis] <= image_size[axis])
            })
        };
        let view_size = image_size * 2.0 / f64::from(tiling.tile_width);
        let mut visible: Aabb64 = detail_bounds.iter().copied().filter(is_visible).collect();
        let mut detail_size = visible.size().max_element();
        if detail_size <= 0.0 {
            (visible, detail_size) = (Aabb64::from_points([view.camera.fog_center]), view_size.max_element());
        }

        // Geometry much taller than the view is clipped in height.
        let (mut bottom, mut top) =
            (finite_bounds.min.y.min(visible.min.y), finite_bounds.max.y.max(visible.max.y));
        if top - bottom > 4.0 * view_size.y {
            (bottom, top) =
                (bottom.max(visible.min.y - view_size.y / 8.0), top.min(visible.max.y + view_size.y));
        }
        let image_corners = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE]
            .map(|corner| (corner * (1.0 + 2.0 * margin) - margin) * image_size);
        let frustum_corners = image_corners
            .into_iter()
            .flat_map(|pixel| [bottom, top].map(|height| unproject(tiling, pixel, height)));
        let mut bounds = Aabb64::from_points(frustum_corners).union(visible);
        if *is_bounded {
            bounds = bounds.intersection(finite_bounds.union(visible));
        }
        Region { bounds, detail_size }
    }
}

/// Returns the point at `height` that projects to `pixel`.
fn unproject(tiling: IsometricTiling, pixel: DVec2, height: f64) -> DVec3 {
    let offset = (pixel - tiling.origin) / f64::from(tiling.tile_width);
    let mean_xz = 2.0 * offset.y + height;
    DVec3::new(mean_xz + offset.x, height, mean_xz - offset.x)
}
