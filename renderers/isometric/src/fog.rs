//! Fog as a post-process. It moves with the camera, so it cannot be baked into the sprites.

use glam::DVec2;
use renderbench_geometry::voxels::VoxelGrid;
use renderbench_model::decode_srgb;
use renderbench_shading::{Lighting, apply_fog, srgb};
use renderbench_simd::{Lanes, MAX_LANES, SimdInt, Triple};

use crate::lattice::{HalfFace, LatticeRect, unproject};
use crate::tile_map::TileMap;
use crate::viewport::Viewport;

pub(crate) struct FogPass {
    /// The plane of each triangle of the tile map, as `coordinate << 2 | axis`.
    pub planes: Vec<u32>,
    /// The linear value of each sRGB code value.
    decode_table: [f32; 256],
    cell_size: f32,
}

impl FogPass {
    pub fn new(grid: &VoxelGrid, tile_map: &TileMap) -> Self {
        let encode_plane =
            |face: HalfFace| (face.cell()[face.normal_axis()] as u32 + 1) << 2 | face.normal_axis() as u32;
        Self {
            // Fog does not change the background, so its plane is arbitrary.
            planes: tile_map
                .visible_faces
                .iter()
                .map(|face| face.map_or(0, encode_plane))
                .chain([0])
                .collect(),
            decode_table: std::array::from_fn(|code_value| decode_srgb(code_value as f64 / 255.0) as f32),
            cell_size: grid.transform.matrix3.x_axis.x as f32,
        }
    }

    /// Applies fog to image row `y`. `rect` is that of the tile map, and `lighting` is relative to the grid origin.
    #[inline(always)]
    pub fn apply_to_row<F: Lanes>(
        &self,
        rect: LatticeRect,
        viewport: Viewport,
        lighting: &Lighting,
        y: usize,
        row: &mut [u32],
    ) {
        let start = viewport.to_lattice(DVec2::new(0.5, y as f64 + 0.5));
        let columns_per_pixel = 1.0 / viewport.sprite_size as f32;
        let band = start.y.floor() as i32;
        let fraction_y = F::splat(start.y.rem_euclid(1.0) as f32);
        let band_offset = band.wrapping_sub(rect.start.y).wrapping_mul(rect.size().x) - rect.start.x;
        let ground_start = Triple::<F>::splat(unproject(start).as_vec3());
        let ground_step = Triple::splat(unproject(DVec2::X).as_vec3());

        for (x, pixels) in (0..).step_by(F::LEN).zip(row.chunks_mut(F::LEN)) {
            // `find_triangle`, for a vector of pixels.
            let column_offset = (F::iota() + x as f32) * columns_per_pixel;
            let lattice_x = column_offset + start.x as f32;
            let fraction_x = lattice_x - lattice_x.floor();
            let column = lattice_x.floor().truncate();
            let diagonal = F::select(((column + band) & 1).is_nonzero(), -fraction_x + 1.0, fraction_x);
            let next_band_offset =
                F::Int::select(fraction_y.gt(diagonal), F::Int::splat(rect.size().x), F::Int::splat(0));
            let plane = F::Int::gather(&self.planes, column + next_band_offset + band_offset);

            // Intersect the view ray with the plane.
            let ground_point = ground_start.along(ground_step, column_offset);
            let coordinate = F::select(
                (plane & 2).is_nonzero(),
                ground_point.z,
                ground_point.x.only(!(plane & 1).is_nonzero()),
            );
            let position = ground_point.along(Triple::from_scalar(1.0), (plane >> 2).to_float() - coordinate)
                * F::splat(self.cell_size);
            let Some(fog_factor) = lighting.compute_fog_factor(position) else { return };

            let mut padded = [0; MAX_LANES];
            padded[..pixels.len()].copy_from_slice(pixels);
            let encoded = F::Int::load(&padded);
            let radiance = Triple::new(
                F::gather(&self.decode_table, encoded & 255),
                F::gather(&self.decode_table, encoded >> 8 & 255),
                F::gather(&self.decode_table, encoded >> 16 & 255),
            );
            srgb::pack(apply_fog(radiance, Triple::splat(lighting.background), fog_factor))
                .store(&mut padded);
            pixels.copy_from_slice(&padded[..pixels.len()]);
        }
    }
}
