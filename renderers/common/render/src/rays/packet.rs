//! Ray packets: the rays of one 16×16 tile in SoA layout.

use std::ops::Range;

use glam::{Affine3A, Vec3};
use renderbench_shading::LightData;
use renderbench_simd::{Lanes, Mask, SOA_LEN, SoaF32, SoaVec3, Triple};

/// The edge length of a tile, in pixels.
pub const TILE_SIZE: usize = SOA_LEN.isqrt();
/// The number of rays in a packet.
pub const RAYS: usize = TILE_SIZE * TILE_SIZE;
/// The number of consecutive rays that form a block of 4×4 pixels. Rays are row-major within a block, and blocks are
/// in Morton order.
pub const BLOCK_RAYS: usize = 16;

/// One bit for each block of a packet.
pub type BlockMask = u32;
/// All blocks of a packet.
pub const ALL_BLOCKS: BlockMask = (1 << (RAYS / BLOCK_RAYS)) - 1;

/// Returns the x and y coordinates, within its tile, of the pixel of ray `index`.
pub const fn decode_tile_coordinates(index: usize) -> [usize; 2] {
    [index & 3 | index >> 2 & 4 | index >> 3 & 8, index >> 2 & 3 | index >> 3 & 4 | index >> 4 & 8]
}

/// Iterates over the offsets of the SIMD vectors in `rays`, a range whose ends are multiples of [`BLOCK_RAYS`].
#[inline(always)]
pub fn vectors<F: Lanes>(rays: Range<usize>) -> impl Iterator<Item = usize> {
    (rays.start / F::LEN..rays.end / F::LEN).map(|vector| vector * F::LEN)
}

/// Iterates over the offsets of the SIMD vectors in `block`.
#[inline(always)]
pub fn block_vectors<F: Lanes>(block: usize) -> impl Iterator<Item = usize> {
    vectors::<F>(0..BLOCK_RAYS).map(move |offset| block * BLOCK_RAYS + offset)
}

/// The constraint that all rays of a packet satisfy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RayCoherence {
    /// They start at this point, and diverge no more than the primary rays of a tile.
    CommonOrigin(Vec3),
    /// They have this direction.
    CommonDirection(Vec3),
    /// They converge on this point from any side, and end before it.
    CommonTarget(Vec3),
    /// They have arbitrary origins and directions.
    #[default]
    Incoherent,
}

/// The projection under which the primary rays of every tile are the same.
#[derive(Clone, Copy, Debug)]
pub struct TileProjection {
    /// In tile space, z is the depth from the ray origins, and x and y are the
    /// [`PIXEL_CENTERS`](super::PIXEL_CENTERS), multiplied by z for a perspective camera.
    pub world_to_tile: Affine3A,
    /// For each block, an upper bound on dz/dt of its rays.
    pub max_depth_rates: SoaF32<{ RAYS / BLOCK_RAYS }>,
}

/// The rays of one tile. The values of an inactive ray are finite but may be stale.
#[derive(Clone, Debug, Default)]
pub struct RayPacket {
    /// The origins.
    pub origin: SoaVec3,
    /// The unit directions.
    pub direction: SoaVec3,
    /// The end of each ray's interval, which may be infinite. An inactive ray has the empty interval `t_max` = 0,
    /// so it fails every distance test without a separate mask.
    pub t_max: SoaF32,
    /// The width of the ray cone at the origin: the footprint of a pixel.
    pub cone_width: SoaF32,
    /// The growth of the cone width per unit of distance.
    pub cone_spread: f32,
    /// The coherence class.
    pub coherence: RayCoherence,
    /// Present for primary rays.
    pub tile_projection: Option<TileProjection>,
    /// For secondary rays, the approximate direction of the parent rays. The origins are elongated along it.
    pub parent_direction: Vec3,
}

impl RayPacket {
    /// Returns the active lanes at `offset`.
    #[inline(always)]
    pub fn get_active_mask<F: Lanes>(&self, offset: usize) -> F::Mask {
        self.t_max.get::<F>(offset).is_positive()
    }

    /// Returns the points at ray parameter `t`.
    #[inline(always)]
    pub fn get_position<F: Lanes>(&self, offset: usize, t: F) -> Triple<F> {
        self.origin.get(offset).along(self.direction.get(offset), t)
    }

    /// Sets `coherence` for shadow rays toward `light`. For a directional light, also fills `direction`, unless it
    /// already holds that vector.
    #[inline(always)]
    pub(super) fn set_shadow_coherence(&mut self, light: &LightData) {
        let coherence = match light.is_directional {
            true => RayCoherence::CommonDirection(light.vector),
            false => RayCoherence::CommonTarget(light.vector),
        };
        if light.is_directional && self.coherence != coherence {
            self.direction.fill(light.vector);
        }
        self.coherence = coherence;
    }
}

/// One flag for each ray of a packet. It must be read at the SIMD width at which it was written.
#[derive(Clone, Debug)]
pub struct RayMask([u16; RAYS]);

impl Default for RayMask {
    fn default() -> Self {
        Self([0; RAYS])
    }
}

impl RayMask {
    /// Loads the flags at `offset`.
    #[inline(always)]
    pub fn get<F: Lanes>(&self, offset: usize) -> F::Mask {
        F::Mask::from_bits(self.0[offset % RAYS / F::LEN].into())
    }

    /// Stores the flags at `offset`.
    #[inline(always)]
    pub fn set<F: Lanes>(&mut self, offset: usize, mask: F::Mask) {
        self.0[offset % RAYS / F::LEN] = mask.bits() as u16;
    }
}
