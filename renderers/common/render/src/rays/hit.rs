//! The boundary between intersection and material evaluation.

use renderbench_model::MaterialId;
use renderbench_shading::{MaterialSample, MaterialTable, SpecularBsdf, SurfaceInteraction};
use renderbench_simd::{Lanes, Mask, SoaF32, SoaVec3, Triple};

use super::packet::{BLOCK_RAYS, BlockMask, RAYS, RayPacket, vectors};

/// The closest hits of one SIMD vector of rays: geometry only.
#[derive(Clone, Copy)]
pub struct SurfaceHit<F: Lanes> {
    /// The lanes that hit. The other fields are ignored elsewhere.
    pub mask: F::Mask,
    /// The ray parameter.
    pub t: F,
    /// A bound on the distance from the hit to the true surface, in addition to `f32` rounding. Secondary rays
    /// are offset by it.
    pub position_error: F,
    /// Whether the ray arrives from outside.
    pub is_front_face: F::Mask,
    /// The local geometry, with outward normals.
    pub surface: SurfaceInteraction<F>,
}

impl<F: Lanes> SurfaceHit<F> {
    /// Creates hits without vertex attributes or position error for the `rays` at `offset`. `normal` is the outward
    /// unit normal.
    #[inline(always)]
    pub fn new(
        rays: &RayPacket,
        offset: usize,
        mask: F::Mask,
        t: F,
        normal: Triple<F>,
        material: F::Int,
    ) -> Self {
        Self {
            mask,
            t,
            position_error: F::zero(),
            is_front_face: !normal.dot(rays.direction.get(offset)).is_positive(),
            surface: SurfaceInteraction::new(rays.get_position(offset, t.only(mask)), normal, material),
        }
    }
}

/// A weighted combination of materials, such as that of a smooth union.
pub trait MaterialBlend<F> {
    /// Maps each material to a value with `evaluate`, and combines the values with `mix(a, b, weight_of_b)`.
    fn fold<T>(self, evaluate: impl Fn(MaterialId) -> T, mix: impl Fn(T, T, F) -> T) -> T;
}

/// Receives the hits of a [`Tracer`](super::Tracer). It evaluates their materials immediately, while the geometry is
/// in registers. Recording a lane again replaces its earlier hit.
pub struct HitRecorder<'a> {
    materials: &'a MaterialTable,
    surfaces: &'a mut SurfaceBuffer,
    has_specular: bool,
}

impl<'a> HitRecorder<'a> {
    /// Clears `surfaces`. Specular lobes are stored only if `has_specular`.
    #[inline(always)]
    pub(super) fn new(
        materials: &'a MaterialTable,
        surfaces: &'a mut SurfaceBuffer,
        has_specular: bool,
    ) -> Self {
        surfaces.t.fill(f32::INFINITY);
        surfaces.reflecting_blocks = 0;
        surfaces.transmitting_blocks = 0;
        Self { materials, surfaces, has_specular }
    }

    /// Records the hits at `offset`.
    #[inline(always)]
    pub fn record<F: Lanes>(&mut self, offset: usize, hit: &SurfaceHit<F>) {
        let material = self.materials.evaluate(&hit.surface, hit.mask);
        self.surfaces.store(offset, hit, material, self.has_specular);
    }

    /// Records hits whose material is `blend`, in place of that of `hit`.
    #[inline(always)]
    pub fn record_blended<F: Lanes>(
        &mut self,
        offset: usize,
        hit: &SurfaceHit<F>,
        blend: impl MaterialBlend<F>,
    ) {
        let material = blend.fold(
            #[inline(always)]
            |material| self.materials.evaluate_uniform(material, &hit.surface),
            #[inline(always)]
            |a, b, weight| MaterialSample::mix(a, b, weight),
        );
        self.surfaces.store(offset, hit, material, self.has_specular);
    }

    /// Records `get_hit(offset)`, an `#[inline(always)]` closure, for every vector of the packet. Untextured diffuse
    /// materials get a specialised loop that is several times shorter.
    #[inline(always)]
    pub fn record_packet<F: Lanes>(&mut self, get_hit: impl Fn(usize) -> Option<SurfaceHit<F>>) {
        let Self { materials, ref mut surfaces, has_specular } = *self;
        if has_specular || materials.features().has_textures {
            surfaces.store_packet::<F, false>(materials, has_specular, get_hit);
        } else {
            surfaces.store_packet::<F, true>(materials, false, get_hit);
        }
    }
}

/// The shading inputs of each ray's closest hit.
#[derive(Clone, Debug, Default)]
pub(super) struct SurfaceBuffer {
    /// Infinite for a miss.
    pub t: SoaF32,
    pub position_error: SoaF32,
    /// The shading normal, facing the ray.
    pub normal: SoaVec3,
    pub albedo: SoaVec3,
    /// The fields of a [`SpecularBsdf`].
    specular: SoaVec3,
    /// The blocks that may need reflection rays, including those of total internal reflection.
    pub reflecting_blocks: BlockMask,
    /// The blocks that may need refraction rays.
    pub transmitting_blocks: BlockMask,
}

impl SurfaceBuffer {
    #[inline(always)]
    pub fn get_specular_bsdf<F: Lanes>(&self, offset: usize) -> SpecularBsdf<F> {
        let Triple { x: reflect, y: transmit, z: eta } = self.specular.get(offset);
        SpecularBsdf { reflect, transmit, eta }
    }

    fn store_packet<F: Lanes, const IS_CONSTANT_DIFFUSE: bool>(
        &mut self,
        materials: &MaterialTable,
        has_specular: bool,
        get_hit: impl Fn(usize) -> Option<SurfaceHit<F>>,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                for offset in vectors::<F>(0..RAYS) {
                    let Some(hit) = get_hit(offset) else { continue };
                    if IS_CONSTANT_DIFFUSE {
                        self.store(
                            offset,
                            &hit,
                            materials.evaluate_untextured(&hit.surface, hit.mask),
                            false,
                        );
                    } else {
                        self.store(offset, &hit, materials.evaluate(&hit.surface, hit.mask), has_specular);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn store<F: Lanes>(
        &mut self,
        offset: usize,
        hit: &SurfaceHit<F>,
        material: MaterialSample<F>,
        has_specular: bool,
    ) {
        let SurfaceHit { mask, t, position_error, is_front_face, surface } = *hit;
        let normal = Triple::select(is_front_face, surface.shading_normal, -surface.shading_normal);
        if mask.all() {
            self.t.set(offset, t);
            self.position_error.set(offset, position_error);
            self.normal.set(offset, normal);
            self.albedo.set(offset, material.albedo);
        } else {
            self.t.set_where(offset, mask, t);
            self.position_error.set_where(offset, mask, position_error);
            self.normal.set_where(offset, mask, normal);
            self.albedo.set_where(offset, mask, material.albedo);
        }
        if has_specular {
            let SpecularBsdf { reflect, transmit, eta } = material.to_specular_bsdf(is_front_face);
            self.specular.set_where(offset, mask, Triple::new(reflect, transmit, eta));
            let transmits = mask & transmit.is_positive();
            let reflects = transmits | mask & reflect.is_positive();
            self.transmitting_blocks |= BlockMask::from(transmits.any()) << (offset / BLOCK_RAYS);
            self.reflecting_blocks |= BlockMask::from(reflects.any()) << (offset / BLOCK_RAYS);
        }
    }
}
