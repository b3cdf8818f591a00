//! The mapping between image pixels and the triangle lattice.

use glam::{DVec2, I64Vec2};
use renderbench_geometry::voxels::VoxelGrid;
use renderbench_model::{IsometricTiling, View};

use crate::lattice::LatticeRect;

#[derive(Clone, Copy)]
pub(crate) struct Viewport {
    /// The width and height of a sprite in pixels: one column, and two bands.
    pub sprite_size: usize,
    /// The pixel that the grid origin projects to.
    pub origin: I64Vec2,
    image_size: DVec2,
}

impl Viewport {
    pub fn new(grid: &VoxelGrid, tiling: IsometricTiling, view: &View) -> Self {
        Self {
            sprite_size: (grid.transform.matrix3.x_axis.x * f64::from(tiling.tile_width) / 2.0).round()
                as usize,
            origin: tiling.project(grid.transform.translation).round().as_i64vec2(),
            image_size: DVec2::new(view.camera.size.width.into(), view.camera.size.height.into()),
        }
    }

    /// Converts image coordinates to (column, band).
    pub fn to_lattice(self, pixel: DVec2) -> DVec2 {
        (pixel - self.origin.as_dvec2()) * DVec2::new(1.0, 2.0) / self.sprite_size as f64
    }

    /// Returns the triangles of `grid` within `margin` pixels of the image.
    pub fn find_visible_rect(self, grid: &VoxelGrid, margin: f64) -> LatticeRect {
        LatticeRect::from_voxels(&grid.voxels)
            .clip(self.to_lattice(DVec2::splat(-margin)), self.to_lattice(self.image_size + margin))
    }
}
