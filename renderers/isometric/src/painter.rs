//! The painter's algorithm without culling: each frame blits every cube, from back to front.

use glam::{I64Vec2, IVec2};
use rayon::prelude::*;
use renderbench_geometry::voxels::VoxelGrid;
use renderbench_render::Framebuffer;
use renderbench_simd::{Simd, dispatch};

use crate::baker::{BakedSprites, SpriteBaker};
use crate::lattice::{LatticeRect, project_half_faces};
use crate::viewport::Viewport;

pub(crate) struct Painter {
    /// The triangle and sprite index of every half face, from back to front.
    draw_list: Vec<(IVec2, u32)>,
    sprite_pixels: Vec<u32>,
}

impl Painter {
    pub fn new(grid: &VoxelGrid, rect: LatticeRect, baker: &SpriteBaker) -> Self {
        let (triangles, faces): (Vec<_>, Vec<_>) = project_half_faces(&grid.voxels)
            .filter(|&(triangle, _)| rect.get_index(triangle).is_some())
            .map(|(triangle, face)| (triangle, Some(face)))
            .unzip();
        let BakedSprites { indices, pixels } = baker.bake_sprites(&faces);
        Self {
            draw_list: triangles.into_iter().zip(indices.into_iter().flatten()).collect(),
            sprite_pixels: pixels,
        }
    }

    /// Clears `target` to `clear_value`, and sets each pixel under each sprite to `blend(destination, source)`.
    pub fn blit_sprites(
        &self,
        viewport: Viewport,
        target: &mut Framebuffer,
        simd: Simd,
        clear_value: u32,
        blend: impl Fn(u32, u32) -> u32 + Sync,
    ) {
        let width = target.size().width as usize;
        let sprite_size = viewport.sprite_size;
        let rows_per_job = (target.size().height as usize).div_ceil(rayon::current_num_threads());
        target.pixels_mut().par_chunks_mut(width * rows_per_job).enumerate().for_each(|(job, pixels)| {
            pixels.fill(clear_value);
            let origin = viewport.origin - I64Vec2::Y * (job * rows_per_job) as i64;
            let job_size = I64Vec2::new(width as i64, (pixels.len() / width) as i64);
            dispatch!(simd, _F => for &(triangle, sprite_index) in &self.draw_list {
                let corner = origin + (triangle - IVec2::Y).as_i64vec2() * sprite_size as i64 / I64Vec2::new(1, 2);
                let (start, end) = (corner.max(I64Vec2::ZERO), (corner + sprite_size as i64).min(job_size));
                for y in start.y..if start.x < end.x { end.y } else { start.y } {
                    let row_offset = (sprite_index as usize * sprite_size + (y - corner.y) as usize) * sprite_size;
                    let sprite_row = &self.sprite_pixels[row_offset + (start.x - corner.x) as usize..];
                    let row = &mut pixels[y as usize * width..][start.x as usize..end.x as usize];
                    for (destination, &source) in row.iter_mut().zip(sprite_row) {
                        *destination = blend(*destination, source);
                    }
                }
            });
        });
    }
}
