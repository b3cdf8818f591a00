//! Material evaluation: from a [`SurfaceInteraction`] to a [`MaterialSample`].

use std::sync::Arc;

use glam::{DVec3, Vec3};
use renderbench_model::{Image, Mapping, Material, MaterialId};
use renderbench_simd::{Lanes, Mask, Real, SimdInt, Triple};

use crate::bsdf::SpecularBsdf;
use crate::interaction::SurfaceInteraction;
use crate::texture::{TextureProjection, compute_projected_uv, sample_nearest};

/// The parameters of a material at one point, with textures applied.
#[derive(Clone, Copy, Debug)]
pub struct MaterialSample<R> {
    /// The diffuse reflectance.
    pub albedo: Triple<R>,
    /// The specularly reflected fraction.
    pub reflect: R,
    /// The specularly transmitted fraction.
    pub transmit: R,
    /// The interior index of refraction.
    pub ior: R,
}

impl<R: Real> MaterialSample<R> {
    /// Creates a Lambertian material.
    #[inline(always)]
    pub fn diffuse(albedo: Triple<R>) -> Self {
        Self { albedo, reflect: R::zero(), transmit: R::zero(), ior: R::splat(1.0) }
    }

    /// Interpolates linearly from `self` to `other` by `weight`.
    #[inline(always)]
    pub fn mix(self, other: Self, weight: R) -> Self {
        Self {
            albedo: self.albedo.along(other.albedo - self.albedo, weight),
            reflect: self.reflect.mix(other.reflect, weight),
            transmit: self.transmit.mix(other.transmit, weight),
            ior: self.ior.mix(other.ior, weight),
        }
    }

    /// Multiplies the albedo by `tint`.
    #[inline(always)]
    pub fn tinted(self, tint: Triple<R>) -> Self {
        Self { albedo: self.albedo * tint, ..self }
    }

    /// Returns `if_true` in the lanes of `mask`, and `if_false` in the others.
    #[inline(always)]
    pub fn select(mask: R::Mask, if_true: Self, if_false: Self) -> Self {
        Self {
            albedo: Triple::select(mask, if_true.albedo, if_false.albedo),
            reflect: R::select(mask, if_true.reflect, if_false.reflect),
            transmit: R::select(mask, if_true.transmit, if_false.transmit),
            ior: R::select(mask, if_true.ior, if_false.ior),
        }
    }

    /// Returns the specular lobes for a ray that arrives from outside where `is_front_face`, else from inside.
    #[inline(always)]
    pub fn to_specular_bsdf(self, is_front_face: R::Mask) -> SpecularBsdf<R> {
        let eta = R::select(is_front_face, self.ior.recip(), self.ior);
        SpecularBsdf { reflect: self.reflect, transmit: self.transmit, eta }
    }
}

/// The union of the features of a table's materials. Renderers select fast paths by it during preparation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MaterialFeatures {
    /// Some material has a texture.
    pub has_textures: bool,
    /// Some material reflects or transmits specularly.
    pub has_specular: bool,
    /// Some material transmits.
    pub has_transmission: bool,
}

impl MaterialFeatures {
    /// Collects the features of `materials`.
    pub fn new(materials: &[Material]) -> Self {
        Self {
            has_textures: materials.iter().any(|material| material.texture.is_some()),
            has_specular: materials.iter().any(|material| material.reflect + material.transmit > 0.0),
            has_transmission: materials.iter().any(|material| material.transmit > 0.0),
        }
    }

    /// Whether the local shading of a flat face is constant under uniform lighting, so that it can be computed
    /// once per face.
    pub fn allows_face_shading(self) -> bool {
        !self.has_textures
    }
}

/// The materials of a scene in `f32`, indexed by [`MaterialId`].
#[derive(Clone, Debug)]
pub struct MaterialTable {
    entries: Vec<MaterialData>,
    features: MaterialFeatures,
}

#[derive(Clone, Debug)]
struct MaterialData {
    albedo: Vec3,
    reflect: f32,
    transmit: f32,
    ior: f32,
    texture: Option<TextureData>,
}

#[derive(Clone, Debug)]
struct TextureData {
    image: Arc<Image>,
    /// `None` if the texture uses the mesh's UVs.
    projection: Option<TextureProjection>,
}

impl MaterialTable {
    /// Converts `materials` for positions relative to `origin`.
    pub fn new(materials: &[Material], origin: DVec3) -> Self {
        let convert = |material: &Material| MaterialData {
            albedo: material.color.as_vec3(),
            reflect: material.reflect as f32,
            transmit: material.transmit as f32,
            ior: material.ior as f32,
            texture: material.texture.as_ref().map(|texture| TextureData {
                image: texture.image.clone(),
                projection: match texture.mapping {
                    Mapping::Uv => None,
                    Mapping::Projected(transform) => Some(TextureProjection::new(transform, origin)),
                },
            }),
        };
        Self { entries: materials.iter().map(convert).collect(), features: MaterialFeatures::new(materials) }
    }

    /// The union of the features of its materials.
    #[inline(always)]
    pub fn features(&self) -> MaterialFeatures {
        self.features
    }

    /// Evaluates each lane's material at `surface`. Lanes outside `active` get arbitrary finite values.
    #[inline(always)]
    pub fn evaluate<F: Lanes>(&self, surface: &SurfaceInteraction<F>, active: F::Mask) -> MaterialSample<F> {
        if !self.features.has_textures {
            return self.evaluate_untextured(surface, active);
        }
        evaluate_per_material(
            surface.material,
            active,
            MaterialSample::diffuse(Triple::from_scalar(0.0)),
            #[inline(always)]
            |material| self.evaluate_uniform(material, surface),
        )
        .tinted(surface.vertex_color)
    }

    /// As [`evaluate`](Self::evaluate) for a table without textures, in few enough registers for tight loops.
    #[inline(always)]
    pub fn evaluate_untextured<F: Lanes>(
        &self,
        surface: &SurfaceInteraction<F>,
        active: F::Mask,
    ) -> MaterialSample<F> {
        let Some(last_index) = self.entries.len().checked_sub(1) else {
            return MaterialSample::diffuse(Triple::from_scalar(0.0));
        };
        // Speculate on the first lane's material, active or not: that needs no bit scan.
        let first = (surface.material.lane(0) as u32).min(last_index as u32);
        evaluate_per_material(
            surface.material,
            active & !surface.material.eq(F::Int::splat(first as i32)),
            self.get_constants(first),
            #[inline(always)]
            |material| self.get_constants(material),
        )
        .tinted(surface.vertex_color)
    }

    /// Evaluates `material` in all lanes, ignoring the `material` and `vertex_color` of `surface`.
    #[inline(always)]
    pub fn evaluate_uniform<F: Lanes>(
        &self,
        material: MaterialId,
        surface: &SurfaceInteraction<F>,
    ) -> MaterialSample<F> {
        let constants = self.get_constants(material);
        let Some(TextureData { image, projection }) = &self.entries[material as usize].texture else {
            return constants;
        };
        let uv = match projection {
            Some(projection) => compute_projected_uv(
                surface.position.transformed(&projection.points),
                surface.shading_normal.turned(&projection.normals),
            ),
            None => surface.uv,
        };
        constants.tinted(sample_nearest(image, uv))
    }

    /// Returns the parameters of `material` without its texture.
    #[inline(always)]
    pub fn get_constants<F: Lanes>(&self, material: MaterialId) -> MaterialSample<F> {
        let MaterialData { albedo, reflect, transmit, ior, .. } = self.entries[material as usize];
        MaterialSample {
            albedo: Triple::splat(albedo),
            reflect: F::splat(reflect),
            transmit: F::splat(transmit),
            ior: F::splat(ior),
        }
    }
}

/// Calls `evaluate` once for each distinct material in the `active` lanes, and merges the results into `sample`.
/// Adjacent pixels have few distinct materials, so this is faster than gathering.
#[inline(always)]
fn evaluate_per_material<F: Lanes>(
    materials: F::Int,
    active: F::Mask,
    mut sample: MaterialSample<F>,
    evaluate: impl Fn(MaterialId) -> MaterialSample<F>,
) -> MaterialSample<F> {
    let mut remaining = active.bits();
    while remaining != 0 {
        let material = materials.lane(remaining.trailing_zeros() as usize);
        let matching = materials.eq(F::Int::splat(material));
        sample = MaterialSample::select(matching, evaluate(material as MaterialId), sample);
        remaining &= !matching.bits();
    }
    sample
}
