//! Primary ray generation.

use glam::{Affine3A, DMat3, DVec3, Mat3A, Vec3, Vec3A};
use renderbench_model::{Size, View};
use renderbench_simd::{Lanes, SoaF32, Triple};

use super::packet::{
    BLOCK_RAYS, RAYS, RayCoherence, RayPacket, TILE_SIZE, TileProjection, decode_tile_coordinates, vectors,
};

/// An upper bound on the distance from a block's centre to its pixel centres, in pixels: 1.5 √2.
const BLOCK_RADIUS: f32 = 2.2;

/// The x and y coordinates, within the tile, of each ray's pixel centre.
pub static PIXEL_CENTERS: [SoaF32; 2] = [compute_coordinates(0, 0.5), compute_coordinates(1, 0.5)];

/// Returns the x and y coordinates, within the tile, of each block's top-left corner plus `offset`.
pub const fn compute_block_positions(offset: f32) -> [SoaF32<{ RAYS / BLOCK_RAYS }>; 2] {
    [compute_coordinates(0, offset), compute_coordinates(1, offset)]
}

/// Splits a packet into `N` equal groups, and returns the coordinate on `axis` of each one's first ray plus `offset`.
const fn compute_coordinates<const N: usize>(axis: usize, offset: f32) -> SoaF32<N> {
    let mut coordinates = SoaF32([0.0; N]);
    let mut group = 0;
    while group < N {
        coordinates.0[group] = decode_tile_coordinates(group * (RAYS / N))[axis] as f32 + offset;
        group += 1;
    }
    coordinates
}

/// A [`CameraProjection`](renderbench_model::CameraProjection) relative to the world origin.
#[derive(Clone, Copy, Debug)]
pub struct PrimaryRayGenerator {
    size: Size,
    position: Vec3,
    /// The common direction of a parallel projection.
    parallel_direction: Option<Vec3>,
    /// At the image's top-left corner, a parallel ray's origin or a perspective ray's direction.
    top_left: DVec3,
    pixel_step_x: DVec3,
    pixel_step_y: DVec3,
    t_max: f32,
    /// The length of `pixel_step_x`.
    pixel_size: f32,
    /// Maps a world vector to pixels in x and y, and depth in z.
    world_to_raster: Mat3A,
}

/// The image plane of one tile, in the units of [`PrimaryRayGenerator::top_left`].
#[derive(Clone, Copy)]
struct TilePlane {
    top_left: Vec3,
    pixel_step_x: Vec3,
    pixel_step_y: Vec3,
}

impl TilePlane {
    #[inline(always)]
    fn evaluate<F: Lanes>(&self, [x, y]: [F; 2]) -> Triple<F> {
        Triple::splat(self.top_left)
            .along(Triple::splat(self.pixel_step_x), x)
            .along(Triple::splat(self.pixel_step_y), y)
    }
}

impl PrimaryRayGenerator {
    /// Converts the camera of `view` to coordinates relative to `origin`.
    pub fn new(View { camera, environment }: &View, origin: DVec3) -> Self {
        let position = camera.position - origin;
        let far_distance = environment.fog.filter(|_| !camera.is_parallel).map(|fog| fog.distance as f32);
        let [to_x, to_y] =
            [camera.pixel_step_x, camera.pixel_step_y].map(|step| step / step.length_squared());
        Self {
            size: camera.size,
            position: position.as_vec3(),
            parallel_direction: camera.is_parallel.then(|| camera.forward.as_vec3()),
            top_left: if camera.is_parallel { camera.top_left + position } else { camera.top_left },
            pixel_step_x: camera.pixel_step_x,
            pixel_step_y: camera.pixel_step_y,
            t_max: far_distance.unwrap_or(f32::INFINITY),
            pixel_size: camera.pixel_step_x.length() as f32,
            world_to_raster: DMat3::from_cols(to_x, to_y, camera.forward).transpose().as_mat3().into(),
        }
    }

    /// Returns the [`PIXEL_CENTERS`] at `offset`.
    #[inline(always)]
    pub fn get_pixel_centers<F: Lanes>(offset: usize) -> [F; 2] {
        [PIXEL_CENTERS[0].get(offset), PIXEL_CENTERS[1].get(offset)]
    }

    /// Generates the rays of the tile whose top-left pixel is (`left`, `top`). Rays outside the image are inactive.
    #[inline(always)]
    pub fn generate_rays<F: Lanes>(&self, left: usize, top: usize, rays: &mut RayPacket) {
        let plane = TilePlane {
            top_left: (self.top_left + self.pixel_step_x * left as f64 + self.pixel_step_y * top as f64)
                .as_vec3(),
            pixel_step_x: self.pixel_step_x.as_vec3(),
            pixel_step_y: self.pixel_step_y.as_vec3(),
        };
        match self.parallel_direction {
            Some(direction) => self.generate_parallel::<F>(direction, plane, rays),
            None => self.generate_perspective::<F>(plane, rays),
        }
        let column_count = self.size.width as f32 - left as f32;
        let row_count = self.size.height as f32 - top as f32;
        if column_count.min(row_count) >= TILE_SIZE as f32 {
            return rays.t_max.fill(self.t_max);
        }
        for offset in vectors::<F>(0..RAYS) {
            let [x, y] = Self::get_pixel_centers::<F>(offset);
            let is_in_image = x.lt(F::splat(column_count)) & y.lt(F::splat(row_count));
            rays.t_max.set(offset, F::splat(self.t_max).only(is_in_image));
        }
    }

    #[inline(always)]
    fn generate_parallel<F: Lanes>(&self, direction: Vec3, plane: TilePlane, rays: &mut RayPacket) {
        // Values that are equal in all tiles usually remain from the previous one.
        let coherence = RayCoherence::CommonDirection(direction);
        if rays.coherence != coherence || rays.cone_width.0[0] != self.pixel_size {
            rays.direction.fill(direction);
            rays.cone_width.fill(self.pixel_size);
        }
        for offset in vectors::<F>(0..RAYS) {
            rays.origin.set(offset, plane.evaluate(Self::get_pixel_centers::<F>(offset)));
        }
        let translation = -(self.world_to_raster * Vec3A::from(plane.top_left));
        rays.coherence = coherence;
        rays.cone_spread = 0.0;
        rays.tile_projection = Some(TileProjection {
            world_to_tile: Affine3A { matrix3: self.world_to_raster, translation },
            max_depth_rates: SoaF32([1.0; RAYS / BLOCK_RAYS]),
        });
    }

    #[inline(always)]
    fn generate_perspective<F: Lanes>(&self, plane: TilePlane, rays: &mut RayPacket) {
        let coherence = RayCoherence::CommonOrigin(self.position);
        if rays.coherence != coherence {
            rays.origin.fill(self.position);
            rays.cone_width.fill(0.0);
        }
        let shear = (-(self.world_to_raster * Vec3A::from(plane.top_left))).with_z(1.0);
        let matrix3 = Mat3A::from_cols(Vec3A::X, Vec3A::Y, shear) * self.world_to_raster;
        let world_to_tile = Affine3A { matrix3, translation: -(matrix3 * Vec3A::from(self.position)) };
        let block_centers = const { compute_block_positions(2.0) };
        let mut max_depth_rates = SoaF32::default();
        for offset in vectors::<F>(0..RAYS / BLOCK_RAYS) {
            let center = plane.evaluate([block_centers[0].get::<F>(offset), block_centers[1].get(offset)]);
            let min_length = center.length() - BLOCK_RADIUS * self.pixel_size;
            max_depth_rates.set(offset, min_length.max(F::splat(1.0)).recip());
        }
        for offset in vectors::<F>(0..RAYS) {
            // The length is at least 1, so the normalisation needs no guard against zero.
            let direction = plane.evaluate(Self::get_pixel_centers::<F>(offset));
            rays.direction.set(offset, direction * direction.length().recip());
        }
        rays.coherence = coherence;
        rays.cone_spread = self.pixel_size;
        rays.tile_projection = Some(TileProjection { world_to_tile, max_depth_rates });
    }
}
