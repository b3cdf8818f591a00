//! Distance estimators of the Menger sponge and the Mandelbulb.

use renderbench_simd::{Mask, Real, Triple};

use super::metric::{box_distance, distance_to_axis};

/// Subtracts from a cube, at each level, three axis-aligned square prisms through the centre of every cell.
#[inline(always)]
pub(super) fn menger_distance<R: Real>(p: Triple<R>, half_extent: R, level: u32) -> R {
    let mut distance = box_distance(p, Triple::new(half_extent, half_extent, half_extent));
    let mut cell_size = half_extent * 2.0;
    let mut cell_position = p * cell_size.recip();
    for _ in 0..level {
        let offset = (cell_position - (cell_position + Triple::from_scalar(0.5)).floor()).abs();
        // A point is inside a prism if two of its coordinates are small, so the median decides.
        let median = offset.x.min(offset.y).max(offset.x.max(offset.y).min(offset.z));
        distance = distance.max((-median + 1.0 / 6.0) * cell_size);
        (cell_position, cell_size) = (cell_position * R::splat(3.0), cell_size * (1.0 / 3.0));
    }
    distance
}

/// The surface is this level set of the distance estimate, where the gradient is defined.
const ISO_VALUE: f32 = 0.002;
const ESCAPE_RADIUS: f32 = 4.0;

/// Returns the Mandelbulb's distance estimate after at most `iterations` iterations.
#[inline(always)]
pub(super) fn mandelbulb_distance<R: Real>(p: Triple<R>, power: R, iterations: u32) -> R {
    let mut orbit = Orbit::new(p);
    for _ in 0..iterations {
        let is_bounded = orbit.is_bounded();
        if !is_bounded.any() {
            break;
        }
        let next = orbit.iterate(orbit.compute_radii(), power);
        orbit.point = Triple::select(is_bounded, next.point, orbit.point);
        orbit.radius_squared = R::select(is_bounded, next.radius_squared, orbit.radius_squared);
        orbit.derivative = R::select(is_bounded, next.derivative, orbit.derivative);
    }
    orbit.distance()
}

/// The state of White and Nylander's iteration z ← zⁿ + p, with Y as the polar axis.
#[derive(Clone, Copy, Debug)]
pub struct Orbit<R> {
    /// The initial point p.
    pub seed: Triple<R>,
    /// The current point z.
    pub point: Triple<R>,
    /// r² = |z|².
    pub radius_squared: R,
    /// The running scalar derivative r′.
    pub derivative: R,
}

impl<R: Real> Orbit<R> {
    /// Returns the state before the first iteration.
    #[inline(always)]
    pub fn new(seed: Triple<R>) -> Self {
        Self { seed, point: seed, radius_squared: seed.dot(seed), derivative: R::splat(1.0) }
    }

    /// Returns whether the orbit is within the escape radius.
    #[inline(always)]
    pub fn is_bounded(&self) -> R::Mask {
        self.radius_squared.lt(R::splat(ESCAPE_RADIUS * ESCAPE_RADIUS))
    }

    /// Returns r, the distance to the polar axis and its reciprocal: the high-latency half of an iteration.
    #[inline(always)]
    pub fn compute_radii(&self) -> [R; 3] {
        let axis_distance = distance_to_axis(self.point).max(R::splat(1e-10));
        [self.radius_squared.sqrt(), axis_distance, axis_distance.recip()]
    }

    /// Applies one iteration, given the result of [`Self::compute_radii`]. The result is unspecified for
    /// escaped lanes.
    #[inline(always)]
    pub fn iterate(self, [radius, axis_distance, inverse_axis_distance]: [R; 3], power: R) -> Self {
        let integer_power =
            Some(power.first_lane() as u32).filter(|&integer| integer as f32 == power.first_lane());
        let Self { seed, point: z, derivative, .. } = self;
        let ([y, axis_distance], [cos_azimuth, sin_azimuth], radius_scale) = match integer_power {
            Some(n) => {
                let [polar, azimuth] = complex_powi(
                    [[z.y, axis_distance], [z.z * inverse_axis_distance, z.x * inverse_axis_distance]],
                    n,
                );
                (polar, azimuth, powi(radius, n - 1))
            }
            None => {
                let radius_scale = (radius.max(R::splat(1e-10)).ln() * (power - 1.0)).exp();
                let next_radius = radius_scale * radius;
                let polar = (axis_distance.atan2(z.y) * power).sin_cos();
                let azimuth = (z.x.atan2(z.z) * power).sin_cos();
                ([polar.1 * next_radius, polar.0 * next_radius], [azimuth.1, azimuth.0], radius_scale)
            }
        };
        let point = Triple::new(axis_distance * sin_azimuth, y, axis_distance * cos_azimuth) + seed;
        Self {
            seed,
            point,
            radius_squared: point.dot(point),
            derivative: (power * radius_scale).mul_add(derivative, R::splat(1.0)),
        }
    }

    /// Returns the distance estimate r·ln(r) / 2r′ at the seed.
    #[inline(always)]
    pub fn distance(&self) -> R {
        // Far from the origin, the estimate exceeds the true distance.
        let upper_bound = (self.seed.length() - 2.0).max(R::splat(1.0));
        let radius_squared = self.radius_squared.max(R::splat(1e-20)).min(R::splat(1e36));
        (radius_squared.ln() * (radius_squared.sqrt() / (self.derivative * 4.0))).min(upper_bound) - ISO_VALUE
    }
}

/// Exponentiation by squaring. `power` must be at least 1.
#[inline(always)]
fn powi<R: Real>(base: R, power: u32) -> R {
    let mut result = base;
    for bit in (0..power.ilog2()).rev() {
        result = if power >> bit & 1 != 0 { result * result * base } else { result * result };
    }
    result
}

/// Exponentiation by squaring of two complex numbers. `power` must be at least 1.
#[inline(always)]
fn complex_powi<R: Real>(bases: [[R; 2]; 2], power: u32) -> [[R; 2]; 2] {
    let mut results = bases;
    for bit in (0..power.ilog2()).rev() {
        for ([a, b], &[re, im]) in results.iter_mut().zip(&bases) {
            (*a, *b) = (a.mul_add(*a, -(*b * *b)), (*a + *a) * *b);
            if power >> bit & 1 != 0 {
                (*a, *b) = (a.mul_add(re, -(*b * im)), a.mul_add(im, *b * re));
            }
        }
    }
    results
}
