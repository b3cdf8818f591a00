//! The result of traversal: each ray's closest hit, before vertex attributes are interpolated.

use renderbench_render::rays::{RayPacket, SurfaceHit};
use renderbench_simd::{Lanes, SimdInt, SoaF32, SoaVec3, Triple};

/// The `instance_id` of a hit that needs neither vertex attributes nor a material lookup.
pub const NO_INSTANCE: i32 = -1;

/// The hits of one SIMD vector of rays.
#[derive(Clone, Copy)]
pub struct Hit<F: Lanes> {
    /// The ray parameter.
    pub t: F,
    /// The weights of the triangle's second and third vertices. Unspecified for [`NO_INSTANCE`].
    pub barycentrics: [F; 2],
    /// The triangle index, if the mesh has vertex attributes. Otherwise only the primitive's material is needed, and
    /// this is its material slot, or for [`NO_INSTANCE`] its material id.
    pub primitive_id: F::Int,
    /// The index of the mesh instance among the objects, or [`NO_INSTANCE`].
    pub instance_id: F::Int,
    /// The outward unit normal in world space.
    pub geometric_normal: Triple<F>,
    /// A bound on the distance from the hit to the true surface.
    pub position_error: F,
}

impl<F: Lanes> Hit<F> {
    /// Creates hits with [`NO_INSTANCE`].
    #[inline(always)]
    pub fn new(t: F, geometric_normal: Triple<F>, position_error: F, material: F::Int) -> Self {
        Self {
            t,
            barycentrics: [F::zero(); 2],
            primitive_id: material,
            instance_id: F::Int::splat(NO_INSTANCE),
            geometric_normal,
            position_error,
        }
    }

    /// Converts the `mask` lanes, for the `rays` at `offset`. The result is final for [`NO_INSTANCE`].
    #[inline(always)]
    pub fn to_surface_hit(self, rays: &RayPacket, offset: usize, mask: F::Mask) -> SurfaceHit<F> {
        let hit = SurfaceHit::new(rays, offset, mask, self.t, self.geometric_normal, self.primitive_id);
        SurfaceHit { position_error: self.position_error, ..hit }
    }
}

/// The closest [`Hit`] so far of each ray in a packet.
#[derive(Default)]
pub struct HitBuffer {
    /// Initially the ray's `t_max`. A ray is active while this is positive.
    pub t: SoaF32,
    geometric_normal: SoaVec3,
    position_error: SoaF32,
    primitive_id: SoaF32,
    instance_id: SoaF32,
    barycentrics: [SoaF32; 2],
    /// `Query::IS_ANY_HIT`, for code that is not monomorphised by query.
    pub is_any_hit: bool,
}

impl HitBuffer {
    #[inline(always)]
    pub fn get_active_mask<F: Lanes>(&self, offset: usize) -> F::Mask {
        self.t.get::<F>(offset).is_positive()
    }

    /// Returns the lanes that hit something, including those that an any-hit query terminated.
    #[inline(always)]
    pub fn get_hit_mask<F: Lanes>(&self, rays: &RayPacket, offset: usize) -> F::Mask {
        self.t.get::<F>(offset).lt(rays.t_max.get(offset))
    }

    /// Deactivates the `occluded` lanes by setting their `t` to 0.
    #[inline(always)]
    pub fn terminate<F: Lanes>(&mut self, offset: usize, occluded: F::Mask) {
        self.t.set_where(offset, occluded, F::zero());
    }

    /// Stores the `mask` lanes of `hit`, except for the barycentrics, which most hits do not need.
    #[inline(always)]
    pub fn set<F: Lanes>(&mut self, offset: usize, mask: F::Mask, hit: Hit<F>) {
        self.t.set_where(offset, mask, hit.t);
        self.geometric_normal.set_where(offset, mask, hit.geometric_normal);
        self.position_error.set_where(offset, mask, hit.position_error);
        self.primitive_id.set_int_where::<F>(offset, mask, hit.primitive_id);
        self.instance_id.set_int_where::<F>(offset, mask, hit.instance_id);
    }

    #[inline(always)]
    pub fn set_barycentrics<F: Lanes>(&mut self, offset: usize, mask: F::Mask, [u, v]: [F; 2]) {
        self.barycentrics[0].set_where(offset, mask, u);
        self.barycentrics[1].set_where(offset, mask, v);
    }

    /// Like [`set`](Self::set), with unmasked stores. Requires that no lane has an earlier hit.
    #[inline(always)]
    pub fn set_first<F: Lanes>(&mut self, offset: usize, mask: F::Mask, hit: Hit<F>) {
        self.t.set_where(offset, mask, hit.t);
        self.geometric_normal.set(offset, hit.geometric_normal);
        self.position_error.set(offset, hit.position_error);
        self.primitive_id.set(offset, hit.primitive_id.float_from_bits());
        self.instance_id.set(offset, hit.instance_id.float_from_bits());
    }

    /// Loads the hits at `offset`. For a miss, only `t` is specified.
    #[inline(always)]
    pub fn get<F: Lanes>(&self, offset: usize) -> Hit<F> {
        Hit {
            t: self.t.get(offset),
            barycentrics: [self.barycentrics[0].get(offset), self.barycentrics[1].get(offset)],
            primitive_id: self.primitive_id.get_int::<F>(offset),
            instance_id: self.instance_id.get_int::<F>(offset),
            geometric_normal: self.geometric_normal.get(offset),
            position_error: self.position_error.get(offset),
        }
    }
}
