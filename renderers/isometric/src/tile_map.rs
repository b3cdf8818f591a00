//! The visible sprite of each lattice triangle, and the blit that writes each pixel once.

use std::ops::Range;

use glam::IVec2;
use renderbench_geometry::voxels::VoxelGrid;
use renderbench_model::{Effects, SceneEnvironment, Size};
use renderbench_render::Framebuffer;
use renderbench_simd::{Lanes, MAX_LANES, SimdInt};

use crate::baker::{BakedSprites, SpriteBaker};
use crate::lattice::{HalfFace, LatticeRect, resolve_visibility};
use crate::viewport::Viewport;

/// The distance in pixels that the camera may pan before the tile map is rebuilt.
const PAN_MARGIN: f64 = 2048.0;

pub(crate) struct TileMap {
    pub rect: LatticeRect,
    /// For each triangle of `rect`.
    pub visible_faces: Vec<Option<HalfFace>>,
    /// For each triangle of `rect`, the x of its sprite in `atlas`.
    pub sprite_offsets: Vec<u32>,
    /// All sprites in one horizontal strip, so that an image row reads only two atlas rows.
    pub atlas: Framebuffer,
    pub sprite_count: usize,
    /// The environment that the sprites were baked for.
    environment: SceneEnvironment,
}

/// The intersection of an image row with a tile map.
pub(crate) struct RowSpan {
    pub x_range: Range<usize>,
    /// The number of tile map pixels that the left image edge clips.
    clipped_width: usize,
    /// Relative to [`TileMap::rect`].
    band: usize,
    y_in_band: usize,
}

impl TileMap {
    pub fn new(
        grid: &VoxelGrid,
        viewport: Viewport,
        environment: &SceneEnvironment,
        effects: Effects,
    ) -> Self {
        let rect = viewport.find_visible_rect(grid, PAN_MARGIN);
        let visible_faces = resolve_visibility(&grid.voxels, rect);
        let sprite_size = viewport.sprite_size;
        let BakedSprites { indices, pixels } =
            SpriteBaker::new(grid, environment, effects, sprite_size).bake_sprites(&visible_faces);
        let sprite_offsets = indices.into_iter().zip(0..).map(|(sprite_index, index)| {
            let triangle = rect.start + IVec2::new(index % rect.size().x, index / rect.size().x);
            let background_index = triangle.element_sum() as u32 & 1;
            sprite_index.unwrap_or(background_index) * sprite_size as u32
        });
        let sprite_count = pixels.len() / (sprite_size * sprite_size);
        let atlas_width = (sprite_count * sprite_size).next_multiple_of(MAX_LANES) + MAX_LANES;
        let mut atlas = Framebuffer::new(Size { width: atlas_width as u32, height: sprite_size as u32 });
        for (index, sprite_row) in pixels.chunks(sprite_size).enumerate() {
            let (sprite_index, y) = (index / sprite_size, index % sprite_size);
            atlas.pixels_mut()[y * atlas_width + sprite_index * sprite_size..][..sprite_size]
                .copy_from_slice(sprite_row);
        }
        let sprite_offsets = sprite_offsets.collect();
        Self { rect, visible_faces, sprite_offsets, atlas, sprite_count, environment: environment.clone() }
    }

    /// Whether baking for `other` would give the same sprites.
    pub fn matches_lighting(&self, other: &SceneEnvironment) -> bool {
        let SceneEnvironment { lights, ambient, background, occlusion_radius, .. } = &self.environment;
        (lights, ambient, background, occlusion_radius)
            == (&other.lights, &other.ambient, &other.background, &other.occlusion_radius)
    }

    #[inline(always)]
    pub fn find_row_span(&self, viewport: Viewport, y: usize, image_width: usize) -> Option<RowSpan> {
        let sprite_size = viewport.sprite_size as i64;
        let y_offset = y as i64 - viewport.origin.y;
        let band = y_offset.div_euclid(sprite_size / 2) - i64::from(self.rect.start.y);
        let [left, right] = [self.rect.start.x, self.rect.end.x]
            .map(|column| viewport.origin.x + i64::from(column) * sprite_size);
        let [start, end] = [left, right].map(|x| x.clamp(0, image_width as i64) as usize);
        let is_covered = start < end && (0..i64::from(self.rect.size().y) - 1).contains(&band);
        is_covered.then_some(RowSpan {
            x_range: start..end,
            clipped_width: (start as i64 - left) as usize,
            band: band as usize,
            y_in_band: y_offset.rem_euclid(sprite_size / 2) as usize,
        })
    }

    /// Fills image row `y`. In each column the row crosses two triangles, an upper and a lower one. Their opaque
    /// pixels are disjoint, so a bitwise OR composites them.
    #[inline(always)]
    pub fn blit_row<F: Lanes>(&self, viewport: Viewport, y: usize, row: &mut [u32], background: u32) {
        let Some(RowSpan { x_range, clipped_width, band, y_in_band }) =
            self.find_row_span(viewport, y, row.len())
        else {
            return row.fill(background);
        };
        let sprite_size = viewport.sprite_size;
        let column_count = self.rect.size().x as usize;
        let atlas_width = self.atlas.size().width as usize;
        let upper_row = &self.atlas.pixels()[(sprite_size / 2 + y_in_band) * atlas_width..];
        let lower_row = &self.atlas.pixels()[y_in_band * atlas_width..];
        let (upper_offsets, lower_offsets) =
            self.sprite_offsets[band * column_count..][..2 * column_count].split_at(column_count);
        let (first_column, x_in_column) = (clipped_width / sprite_size, clipped_width % sprite_size);
        let (upper_offsets, lower_offsets) = (&upper_offsets[first_column..], &lower_offsets[first_column..]);

        // The columns at the image edges are clipped; the interior ones are written as full vectors.
        let pixels = &mut row[x_range.start..];
        let (head, pixels) = pixels.split_at_mut((sprite_size - x_in_column).min(pixels.len()));
        composite_clipped(
            &upper_row[upper_offsets[0] as usize + x_in_column..],
            &lower_row[lower_offsets[0] as usize + x_in_column..],
            head,
        );
        let interior_count =
            (pixels.len().saturating_sub(F::LEN - 1) / sprite_size).min(upper_offsets.len() - 1);
        let interior = InteriorColumns {
            upper_row,
            lower_row,
            upper_offsets: &upper_offsets[1..=interior_count],
            lower_offsets: &lower_offsets[1..],
            sprite_size,
        };
        // Constant vector counts let the compiler unroll the common sprite sizes.
        match sprite_size.div_ceil(F::LEN) {
            1 => interior.composite::<F>(1, pixels),
            2 => interior.composite::<F>(2, pixels),
            4 => interior.composite::<F>(4, pixels),
            vector_count => interior.composite::<F>(vector_count, pixels),
        }
        let tail_offsets =
            upper_offsets[interior_count + 1..].iter().zip(&lower_offsets[interior_count + 1..]);
        for (tail, (&upper, &lower)) in
            pixels[interior_count * sprite_size..].chunks_mut(sprite_size).zip(tail_offsets)
        {
            composite_clipped(&upper_row[upper as usize..], &lower_row[lower as usize..], tail);
        }
        row[..x_range.start].fill(background);
        row[x_range.end..].fill(background);
    }
}

/// The unclipped columns of an image row: two atlas rows, and each column's sprite offsets in them.
struct InteriorColumns<'a> {
    upper_row: &'a [u32],
    lower_row: &'a [u32],
    upper_offsets: &'a [u32],
    lower_offsets: &'a [u32],
    sprite_size: usize,
}

impl InteriorColumns<'_> {
    /// Writes `vector_count` vectors per column. The next column overwrites any overrun.
    #[inline(always)]
    fn composite<F: Lanes>(&self, vector_count: usize, mut row: &mut [u32]) {
        let length = vector_count * F::LEN;
        for (&upper, &lower) in self.upper_offsets.iter().zip(self.lower_offsets) {
            let upper = &self.upper_row[upper as usize..upper as usize + length];
            let lower = &self.lower_row[lower as usize..lower as usize + length];
            let pixels = &mut row[..length];
            for offset in (0..vector_count).map(|index| index * F::LEN) {
                (F::Int::load(&upper[offset..]) | F::Int::load(&lower[offset..]))
                    .store(&mut pixels[offset..]);
            }
            row = &mut row[self.sprite_size..];
        }
    }
}

#[inline(always)]
fn composite_clipped(upper: &[u32], lower: &[u32], pixels: &mut [u32]) {
    pixels.iter_mut().zip(upper.iter().zip(lower)).for_each(|(pixel, (upper, lower))| *pixel = upper | lower);
}
