//! Scattering functions: a Lambertian lobe, and the delta lobes of mirrors and glass.

use std::f32::consts::{FRAC_1_PI, TAU};

use renderbench_simd::{Real, Triple};

/// The primary ray has depth 1, and a ray deeper than this returns black.
pub const MAX_RAY_DEPTH: usize = 5;

/// The non-specular BSDF at a surface point. It is Lambertian, and so independent of the outgoing direction.
#[derive(Clone, Copy)]
pub struct Bsdf<R> {
    /// The directional-hemispherical reflectance.
    pub albedo: Triple<R>,
    /// The unit shading normal, on the side of the viewer.
    pub normal: Triple<R>,
}

/// An incident direction drawn from a [`Bsdf`].
#[derive(Clone, Copy)]
pub struct BsdfSample<R> {
    /// The unit incident direction.
    pub wi: Triple<R>,
    /// The Monte Carlo weight f cos θ / pdf.
    pub weight: Triple<R>,
}

impl<R: Real> Bsdf<R> {
    /// Returns π f cos θ for the unit incident direction `wi`. The factor π is that of the light units: a light of
    /// intensity 1 at normal incidence makes a surface as bright as its albedo.
    #[inline(always)]
    pub fn evaluate(&self, wi: Triple<R>) -> Triple<R> {
        self.albedo * self.clamped_cosine(wi)
    }

    /// Maps two uniform values in [0, 1) to a cosine-distributed direction: the normal plus a uniform point on
    /// the unit sphere.
    #[inline(always)]
    pub fn sample(&self, [u, v]: [R; 2]) -> BsdfSample<R> {
        let height = u * 2.0 - 1.0;
        let radius = (-(height * height) + 1.0).max(R::zero()).sqrt();
        let (sine, cosine) = (v * TAU).sin_cos();
        let wi = (self.normal + Triple::new(radius * cosine, height, radius * sine)).unit();
        BsdfSample { wi, weight: self.albedo }
    }

    /// Returns the solid-angle density with which [`sample`](Self::sample) draws `wi`.
    #[inline(always)]
    pub fn pdf(&self, wi: Triple<R>) -> R {
        self.clamped_cosine(wi) * FRAC_1_PI
    }

    #[inline(always)]
    fn clamped_cosine(&self, wi: Triple<R>) -> R {
        self.normal.dot(wi).max(R::zero())
    }
}

/// The perfectly specular lobes at a surface point.
#[derive(Clone, Copy)]
pub struct SpecularBsdf<R> {
    /// The reflected fraction.
    pub reflect: R,
    /// The transmitted fraction.
    pub transmit: R,
    /// The index of refraction on the incident side, divided by that on the far side.
    pub eta: R,
}

/// The direction of a secondary ray, and the fraction of its radiance that the surface passes on.
#[derive(Clone, Copy)]
pub struct SpecularLobe<R> {
    /// The direction. It is renormalised, as each curved mirror would amplify an error in its length.
    pub direction: Triple<R>,
    /// The fraction; zero where no ray is needed.
    pub weight: R,
}

impl<R: Real> SpecularBsdf<R> {
    /// Returns the fraction that remains for local shading.
    #[inline(always)]
    pub fn local_weight(&self) -> R {
        R::splat(1.0) - self.reflect - self.transmit
    }

    /// Returns the reflected lobe, which includes the transmitted fraction at total internal reflection.
    /// `normal` faces against the ray `direction`.
    #[inline(always)]
    pub fn sample_reflection(&self, direction: Triple<R>, normal: Triple<R>) -> SpecularLobe<R> {
        let (_, is_transmitted) = refract(direction, normal, self.eta);
        let weight = self.reflect + self.transmit.only(!is_transmitted);
        SpecularLobe { direction: reflect(direction, normal).unit(), weight }
    }

    /// Returns the refracted lobe. `normal` faces against the ray `direction`.
    #[inline(always)]
    pub fn sample_transmission(&self, direction: Triple<R>, normal: Triple<R>) -> SpecularLobe<R> {
        let (refracted, is_transmitted) = refract(direction, normal, self.eta);
        SpecularLobe { direction: refracted.unit(), weight: self.transmit.only(is_transmitted) }
    }
}

/// Reflects the ray `direction` about the unit `normal`.
#[inline(always)]
pub fn reflect<R: Real>(direction: Triple<R>, normal: Triple<R>) -> Triple<R> {
    direction.along(normal, direction.dot(normal) * -2.0)
}

/// Refracts the ray `direction` by Snell's law, where `normal` faces against it and `eta` is as in
/// [`SpecularBsdf`]. The mask is false at total internal reflection.
#[inline(always)]
pub fn refract<R: Real>(direction: Triple<R>, normal: Triple<R>, eta: R) -> (Triple<R>, R::Mask) {
    let cos_incident = -direction.dot(normal);
    let cos_transmitted_squared = (cos_incident * cos_incident - 1.0) * eta * eta + 1.0;
    let cos_transmitted = cos_transmitted_squared.max(R::zero()).sqrt();
    let refracted = (direction * eta).along(normal, eta * cos_incident - cos_transmitted);
    (refracted, cos_transmitted_squared.is_positive())
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use glam::Vec3;

    use super::*;

    const NORMAL: Vec3 = Vec3::new(0.6, 0.0, 0.8);

    #[test]
    fn samples_follow_the_pdf_and_carry_the_evaluated_weight() {
        const STRATA: u32 = 200;
        let bsdf = Bsdf::<f32> { albedo: Triple::new(0.2, 0.5, 0.9), normal: Triple::splat(NORMAL) };
        let mut counts = [0u32; 10];
        for index in 0..STRATA * STRATA {
            let uniform = [index % STRATA, index / STRATA].map(|cell| (cell as f32 + 0.5) / STRATA as f32);
            let BsdfSample { wi, weight } = bsdf.sample(uniform);
            let expected_weight = Vec3::from(bsdf.evaluate(wi)) / (PI * bsdf.pdf(wi));
            assert!(expected_weight.abs_diff_eq(weight.into(), 1e-5), "{uniform:?}");
            // cos² θ is uniform under a cosine distribution.
            counts[(((PI * bsdf.pdf(wi)).powi(2) * 10.0) as usize).min(9)] += 1;
        }
        assert!(counts.iter().all(|count| count.abs_diff(STRATA * STRATA / 10) < 100), "{counts:?}");
    }

    #[test]
    fn specular_lobes_conserve_energy_on_both_sides_of_the_critical_angle() {
        let bsdf = SpecularBsdf::<f32> { reflect: 0.25, transmit: 0.5, eta: 1.5 };
        let normal = Triple::splat(Vec3::Y);
        for (sine, expected_transmission) in [(0.6f32, 0.5), (0.7, 0.0)] {
            let direction = Triple::new(sine, -(1.0 - sine * sine).sqrt(), 0.0);
            let transmission = bsdf.sample_transmission(direction, normal);
            let reflection = bsdf.sample_reflection(direction, normal);
            assert_eq!(transmission.weight, expected_transmission);
            assert_eq!(bsdf.local_weight() + reflection.weight + transmission.weight, 1.0);
            assert!((transmission.direction.x - (1.5 * sine).min(1.0)).abs() < 0.01);
        }
    }
}
