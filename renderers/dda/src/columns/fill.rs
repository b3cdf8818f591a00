//! The loops that write a frame's pixels to the framebuffer.

use glam::Vec3;
use rayon::prelude::*;
use renderbench_render::{Framebuffer, TileViewMut};
use renderbench_simd::{Lanes, MAX_LANES, Simd, SimdInt, dispatch};

use super::frame::{ColumnGroup, FrameContext, PlaneColorTables, Row};

const ROWS_PER_JOB: usize = 8;
/// A multiple of [`MAX_LANES`].
const COLUMNS_PER_JOB: usize = 64;

/// Consecutive pixels of a row that intersect the floor or ceiling in the same cell.
#[derive(Default)]
struct Span {
    /// The exclusive end column.
    end: usize,
    pixel: i32,
}

impl FrameContext<'_> {
    pub fn fill_row_major(
        &self,
        target: &mut Framebuffer,
        groups: &[ColumnGroup],
        plane_colors: Option<&PlaneColorTables>,
        simd: Simd,
    ) {
        let width = target.size().width as usize;
        target.pixels_mut().par_chunks_mut(width * ROWS_PER_JOB).enumerate().for_each(|(job, pixels)| {
            for (y, pixels) in (job * ROWS_PER_JOB..).zip(pixels.chunks_mut(width)) {
                let row = self.intersect_row(y);
                match plane_colors {
                    Some(tables) => dispatch!(simd, F => self.fill_spans::<F>(&row, pixels, groups, tables)),
                    None => dispatch!(simd, F => self.fill_pixels::<F>(0, &row, pixels, groups, None)),
                }
            }
        });
    }

    /// The unoptimised baseline, in which consecutive stores go to different cache lines.
    pub fn fill_column_major(
        &self,
        target: &mut Framebuffer,
        groups: &[ColumnGroup],
        plane_colors: Option<&PlaneColorTables>,
        simd: Simd,
    ) {
        let (width, height) = (target.size().width as usize, target.size().height as usize);
        let rows: Vec<_> = (0..height).map(|y| self.intersect_row(y)).collect();
        let mut jobs: Vec<_> =
            (0..width.div_ceil(COLUMNS_PER_JOB)).map(|_| Vec::with_capacity(height)).collect();
        for pixels in target.pixels_mut().chunks_mut(width) {
            jobs.iter_mut()
                .zip(pixels.chunks_mut(COLUMNS_PER_JOB))
                .for_each(|(job, segment)| job.push(segment));
        }
        jobs.into_par_iter().enumerate().for_each(|(job, mut segments)| {
            let left = job * COLUMNS_PER_JOB;
            dispatch!(simd, _F => for x in 0..segments[0].len() {
                for (segment, row) in segments.iter_mut().zip(&rows) {
                    self.shade_pixels::<f32>(left + x, row, groups, plane_colors).store(&mut segment[x..]);
                }
            });
        });
    }

    /// Stores the unclamped radiance of each pixel, for supersampling.
    pub fn fill_linear(&self, target: &mut Framebuffer, groups: &[ColumnGroup], simd: Simd) {
        let width = target.size().width as usize;
        target.for_each_tile(width, |mut tile: TileViewMut<1>| {
            let row = self.intersect_row(tile.top);
            dispatch!(simd, F => self.fill_linear_row::<F>(&row, &mut tile, groups));
        });
    }

    #[inline(always)]
    fn fill_linear_row<F: Lanes>(&self, row: &Row, tile: &mut TileViewMut<1>, groups: &[ColumnGroup]) {
        let [mut red, mut green, mut blue] = [[0.0; MAX_LANES]; 3];
        for x in (0..tile.width()).step_by(F::LEN) {
            let radiance = self.compute_radiance(&self.find_surface::<F>(x, row, groups));
            radiance.x.store(&mut red);
            radiance.y.store(&mut green);
            radiance.z.store(&mut blue);
            for lane in 0..F::LEN {
                tile.store_pixel(x + lane, 0, Vec3::new(red[lane], green[lane], blue[lane]));
            }
        }
    }

    /// Fills `pixels`, which start at column `left` of `row`.
    #[inline(always)]
    fn fill_pixels<F: Lanes>(
        &self,
        left: usize,
        row: &Row,
        pixels: &mut [u32],
        groups: &[ColumnGroup],
        plane_colors: Option<&PlaneColorTables>,
    ) {
        for (x, pixels) in (left..).step_by(F::LEN).zip(pixels.chunks_mut(F::LEN)) {
            let shaded = self.shade_pixels::<F>(x, row, groups, plane_colors);
            if pixels.len() == F::LEN {
                shaded.store(pixels);
            } else {
                let mut padded = [0; MAX_LANES];
                shaded.store(&mut padded);
                pixels.copy_from_slice(&padded[..pixels.len()]);
            }
        }
    }

    /// Fills a row by face shading. The row intersects its plane in a line that crosses few cells, and within each
    /// cell a pixel only selects between the cell's colour and its column's wall.
    #[inline(always)]
    fn fill_spans<F: Lanes>(
        &self,
        row: &Row,
        pixels: &mut [u32],
        groups: &[ColumnGroup],
        plane_colors: &PlaneColorTables,
    ) {
        let (chunks, remainder) = pixels.as_chunks_mut::<MAX_LANES>();
        let remainder_start = chunks.len() * MAX_LANES;
        let mut span = Span::default();
        for (index, (chunk, group)) in chunks.iter_mut().zip(groups).enumerate() {
            let x = index * MAX_LANES;
            if x + MAX_LANES > span.end && row.depth < group.max_depth {
                span = self.find_span(x, row, groups, &plane_colors[usize::from(row.is_ceiling)]);
                if x + MAX_LANES > span.end {
                    self.fill_pixels::<F>(x, row, chunk, groups, Some(plane_colors));
                    continue;
                }
            }
            for offset in (0..MAX_LANES).step_by(F::LEN) {
                let is_plane_nearer = F::splat(row.depth).lt(F::load(&group.depth[offset..]));
                let wall_pixel = F::Int::load(&group.wall_pixel[offset..]);
                F::Int::select(is_plane_nearer, F::Int::splat(span.pixel), wall_pixel)
                    .store(&mut chunk[offset..]);
            }
        }
        self.fill_pixels::<F>(remainder_start, row, remainder, groups, Some(plane_colors));
    }

    /// Returns the span that starts at column `x`. `table` maps cell codes to pixels.
    #[inline(always)]
    fn find_span(&self, x: usize, row: &Row, groups: &[ColumnGroup], table: &[u32]) -> Span {
        let point = self.get_surface_candidates::<f32>(x, row, groups).plane_point;
        let step =
            self.grid.from_world.transform_vector3(self.view.camera.pixel_step_x.as_vec3()) * row.depth;
        let count_columns_in_cell = |coordinate: f32, step: f32| {
            (coordinate.floor() + f32::from(step > 0.0) - coordinate).abs()
                / step.abs().max(f32::MIN_POSITIVE)
        };
        let column_count = count_columns_in_cell(point.x, step.x).min(count_columns_in_cell(point.z, step.z));
        Span { end: x + column_count as u32 as usize, pixel: self.look_up_cells(point, Some(table)).lane(0) }
    }
}
