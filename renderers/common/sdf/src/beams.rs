//! Beams: conservative bounds on each 4×4 block of rays. With one beam per SIMD lane, one test covers a packet.

use glam::{Affine3A, Vec3};
use renderbench_geometry::shapes::RayInterval;
use renderbench_render::rays::{BLOCK_RAYS, RAYS, RayCoherence, RayPacket, vectors};
use renderbench_simd::{Lanes, Mask, SoaF32, SoaVec3, Triple, iter_set_bits};

use crate::aabb::{CenteredAabb, UNBOUNDED_EXTENT};
use crate::cone_radius::ConeRadius;

pub const BEAM_COUNT: usize = RAYS / BLOCK_RAYS;

/// One bit per beam of a packet.
pub type BeamMask = u16;

/// The beams of each 8×8 quadrant of a tile.
pub const QUADRANTS: [BeamMask; 4] = [0x000f, 0x00f0, 0x0f00, 0xf000];

/// Iterates over the ray offset of each SIMD vector in `beams`.
#[inline(always)]
pub fn iter_offsets<F: Lanes>(beams: BeamMask) -> impl Iterator<Item = usize> {
    let mut indices = iter_set_bits(beams);
    let mut next = 0;
    std::iter::from_fn(move || {
        let offset =
            if F::LEN == BLOCK_RAYS || next % BLOCK_RAYS == 0 { indices.next()? * BLOCK_RAYS } else { next };
        next = offset + F::LEN;
        Some(offset)
    })
}

/// Returns the bit of the beam that contains ray `offset` if any lane of `mask` is set, and otherwise 0.
#[inline(always)]
pub fn to_beam_mask<F: Lanes>(offset: usize, mask: F::Mask) -> BeamMask {
    BeamMask::from(mask.any()) << (offset / BLOCK_RAYS % BEAM_COUNT)
}

/// Expands `beams` to one lane per beam, starting at `first_beam`.
#[inline(always)]
pub fn to_lane_mask<F: Lanes>(beams: BeamMask, first_beam: usize) -> F::Mask {
    F::Mask::from_bits(u32::from(beams) >> first_beam)
}

/// Returns one lane per beam, starting at `first_beam`, with the maximum over its rays. `load` is an
/// `#[inline(always)]` closure that returns the values at a ray offset.
#[inline(always)]
pub fn reduce_max_per_beam<F: Lanes>(first_beam: usize, load: impl Fn(usize) -> F) -> F {
    let mut values = [F::zero(); BLOCK_RAYS];
    for (index, value) in values.iter_mut().enumerate() {
        *value = load(first_beam * BLOCK_RAYS + index * F::LEN);
    }
    // A tree reduction over adjacent lanes.
    for pair_count in [8, 4, 2, 1] {
        for pair in 0..pair_count {
            let (even, odd) = values[2 * pair].unzip(values[2 * pair + 1]);
            values[pair] = even.max(odd);
        }
    }
    values[0]
}

/// For each beam, the AABB of a vector attribute of its active rays.
#[derive(Default)]
pub struct BeamAabbs {
    pub center: SoaVec3<BEAM_COUNT>,
    pub half_extent: SoaVec3<BEAM_COUNT>,
}

impl BeamAabbs {
    /// Fits the AABBs to `values` of the rays with a positive `t_max`. If `common_value` is given, all equal it.
    #[inline(always)]
    fn fit<F: Lanes>(&mut self, common_value: Option<Vec3>, values: &SoaVec3, t_max: &SoaF32) {
        for beam in vectors::<F>(0..BEAM_COUNT) {
            if let Some(value) = common_value {
                self.center.set(beam, Triple::<F>::splat(value));
                self.half_extent.set(beam, Triple::<F>::from_scalar(0.0));
                continue;
            }
            for (axis, components) in values.0.iter().enumerate() {
                let max = reduce_active_max::<F>(beam, components, 1.0, t_max);
                let min = -reduce_active_max::<F>(beam, components, -1.0, t_max);
                self.center.0[axis].set(beam, (max + min) * 0.5);
                self.half_extent.0[axis].set(beam, ((max - min) * 0.5).max(F::zero()));
            }
        }
    }
}

/// Returns the maximum of `sign * values` over each beam's rays with a positive `t_max`.
#[inline(always)]
fn reduce_active_max<F: Lanes>(first_beam: usize, values: &SoaF32, sign: f32, t_max: &SoaF32) -> F {
    reduce_max_per_beam(
        first_beam,
        #[inline(always)]
        |offset| {
            F::select(
                t_max.get::<F>(offset).is_positive(),
                values.get::<F>(offset) * sign,
                F::splat(-UNBOUNDED_EXTENT),
            )
        },
    )
}

/// Interval bounds on the origins and directions of each beam's active rays.
#[derive(Default)]
pub struct BeamBounds {
    pub origins: BeamAabbs,
    pub directions: BeamAabbs,
}

/// One cone per lane: at any `t`, a beam's rays are within `radius + spread * t` of `origin + direction * t`.
pub struct BeamCones<F> {
    pub origin: Triple<F>,
    pub direction: Triple<F>,
    pub radius: F,
    pub spread: F,
}

/// The central ray of a beam.
#[derive(Clone, Copy)]
pub struct BeamAxis {
    pub origin: Vec3,
    pub direction: Vec3,
}

impl BeamBounds {
    #[inline(always)]
    pub fn fit<F: Lanes>(&mut self, rays: &RayPacket) {
        let (origin, direction) = match rays.coherence {
            RayCoherence::CommonOrigin(origin) => (Some(origin), None),
            RayCoherence::CommonDirection(direction) => (None, Some(direction)),
            RayCoherence::CommonTarget(_) | RayCoherence::Incoherent => (None, None),
        };
        self.origins.fit::<F>(origin, &rays.origin, &rays.t_max);
        self.directions.fit::<F>(direction, &rays.direction, &rays.t_max);
    }

    #[inline(always)]
    pub fn get_cones<F: Lanes>(&self, first_beam: usize) -> BeamCones<F> {
        BeamCones {
            origin: self.origins.center.get(first_beam),
            direction: self.directions.center.get(first_beam),
            radius: self.origins.half_extent.get::<F>(first_beam).length(),
            spread: self.directions.half_extent.get::<F>(first_beam).length(),
        }
    }

    /// Returns the axis of the first of `beams`, which must not be empty.
    pub fn get_first_axis(&self, beams: BeamMask) -> BeamAxis {
        let beam = beams.trailing_zeros() as usize;
        BeamAxis {
            origin: self.origins.center.get::<f32>(beam).into(),
            direction: self.directions.center.get::<f32>(beam).into(),
        }
    }

    #[inline(always)]
    pub fn transformed<F: Lanes>(&self, transform: &Affine3A) -> Self {
        let Self { origins, directions } = self;
        let abs_matrix = transform.matrix3.abs();
        let mut result = Self::default();
        for beam in vectors::<F>(0..BEAM_COUNT) {
            result.origins.center.set(beam, origins.center.get::<F>(beam).transformed(transform));
            result.directions.center.set(beam, directions.center.get::<F>(beam).turned(&transform.matrix3));
            result.origins.half_extent.set(beam, origins.half_extent.get::<F>(beam).turned(&abs_matrix));
            result
                .directions
                .half_extent
                .set(beam, directions.half_extent.get::<F>(beam).turned(&abs_matrix));
        }
        result
    }
}

/// The planes that bound each beam and a margin around it, for interval-arithmetic AABB tests.
#[derive(Default)]
pub struct BeamFrusta {
    /// The negative and the positive side of each axis.
    sides: [FrustumPlanes; 2],
}

/// One axis-aligned plane per axis and beam, whose outward offset is `offset - t / inverse_rate`. The rate is the
/// plane's inward displacement per unit of `t`.
#[derive(Default)]
struct FrustumPlanes {
    offset: SoaVec3<BEAM_COUNT>,
    inverse_rate: SoaVec3<BEAM_COUNT>,
}

impl BeamFrusta {
    #[inline(always)]
    pub fn fit<F: Lanes>(&mut self, BeamBounds { origins, directions }: &BeamBounds, margin: ConeRadius) {
        for beam in vectors::<F>(0..BEAM_COUNT) {
            let radius = origins.half_extent.get::<F>(beam) + Triple::from_scalar(margin.base);
            let spread = directions.half_extent.get::<F>(beam) + Triple::from_scalar(margin.slope);
            for (planes, sign) in self.sides.iter_mut().zip([-1.0, 1.0]) {
                planes.offset.set(beam, radius.along(origins.center.get(beam), F::splat(sign)));
                planes
                    .inverse_rate
                    .set(beam, (-spread).along(directions.center.get(beam), F::splat(-sign)).recip());
            }
        }
    }

    /// Returns the beams that may intersect `aabb` before their `t_max`.
    #[inline(always)]
    pub fn intersect_aabb<F: Lanes>(&self, aabb: CenteredAabb, t_max: &SoaF32<BEAM_COUNT>) -> BeamMask {
        let mut beams = 0;
        for beam in vectors::<F>(0..BEAM_COUNT) {
            let mut interval = RayInterval { t_enter: F::zero(), t_exit: t_max.get::<F>(beam) };
            for (planes, sign) in self.sides.iter().zip([-1.0, 1.0]) {
                let offset =
                    planes.offset.get::<F>(beam) + Triple::splat(aabb.half_extent - aabb.center * sign);
                interval =
                    interval.intersection(intersect_half_spaces(offset, planes.inverse_rate.get(beam)));
            }
            beams |= interval.is_nonempty().bits() << beam;
        }
        beams as BeamMask
    }
}

/// Returns the interval of `t` ≥ 0 in which `offset - t / inverse_rate` is non-negative on all three axes.
#[inline(always)]
pub fn intersect_half_spaces<F: Lanes>(offset: Triple<F>, inverse_rate: Triple<F>) -> RayInterval<F> {
    let mut interval = RayInterval { t_enter: F::zero(), t_exit: F::infinity() };
    for (offset, inverse_rate) in
        [(offset.x, inverse_rate.x), (offset.y, inverse_rate.y), (offset.z, inverse_rate.z)]
    {
        let is_exit = inverse_rate.is_positive();
        let t = offset * inverse_rate;
        interval.t_enter = F::select(is_exit, interval.t_enter, interval.t_enter.max(t));
        interval.t_exit = F::select(is_exit, interval.t_exit.min(t), interval.t_exit);
    }
    interval
}
