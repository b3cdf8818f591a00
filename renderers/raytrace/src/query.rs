//! Closest-hit and any-hit queries. Traversal is monomorphised for each query type.

use glam::Vec3;
use renderbench_render::rays::RayPacket;
use renderbench_simd::{Lanes, Triple};

use crate::hit::HitBuffer;

/// The kind of a query, and the accessors of its rays.
///
/// A query with a common origin or direction returns a constant, so the compiler hoists the terms that depend only
/// on it out of the loop over the rays.
pub trait Query: Copy {
    /// Whether a ray terminates at its first hit, of which nothing is recorded.
    const IS_ANY_HIT: bool;

    #[inline(always)]
    fn get_origin<F: Lanes>(self, rays: &RayPacket, offset: usize) -> Triple<F> {
        rays.origin.get(offset)
    }

    #[inline(always)]
    fn get_direction<F: Lanes>(self, rays: &RayPacket, offset: usize) -> Triple<F> {
        rays.direction.get(offset)
    }
}

/// A query in progress.
pub struct QueryContext<'a, Q> {
    pub query: Q,
    pub rays: &'a RayPacket,
    pub hits: &'a mut HitBuffer,
}

#[derive(Clone, Copy)]
pub struct ClosestHit;

/// [`ClosestHit`] for rays with a common origin.
#[derive(Clone, Copy)]
pub struct ClosestHitFromOrigin(pub Vec3);

#[derive(Clone, Copy)]
pub struct AnyHit;

/// [`AnyHit`] for rays with a common direction.
#[derive(Clone, Copy)]
pub struct AnyHitAlongDirection(pub Vec3);

impl Query for ClosestHit {
    const IS_ANY_HIT: bool = false;
}

impl Query for ClosestHitFromOrigin {
    const IS_ANY_HIT: bool = false;

    #[inline(always)]
    fn get_origin<F: Lanes>(self, _: &RayPacket, _: usize) -> Triple<F> {
        Triple::splat(self.0)
    }
}

impl Query for AnyHit {
    const IS_ANY_HIT: bool = true;
}

impl Query for AnyHitAlongDirection {
    const IS_ANY_HIT: bool = true;

    #[inline(always)]
    fn get_direction<F: Lanes>(self, _: &RayPacket, _: usize) -> Triple<F> {
        Triple::splat(self.0)
    }
}
