//! Batched Mandelbulb evaluation.
//!
//! An orbit is one long dependency chain, so it is latency-bound. Each half of an iteration therefore runs
//! over all active vectors, and a vector is removed once all its lanes have escaped.

use glam::Affine3A;
use renderbench_simd::{Lanes, Mask, SoaF32, SoaVec3, Triple, compact_indices};

use super::batch::Scratch;
use crate::shapes::Orbit;

/// Arrays for the seed (3), the point (3), its squared radius, the derivative and [`Orbit::compute_radii`]
/// (3).
pub const SCRATCH_ARRAY_COUNT: usize = 11;

/// The orbits of a batch of points, in SoA form.
pub struct OrbitBatch<'a>(&'a mut [SoaF32; SCRATCH_ARRAY_COUNT]);

impl<'a> OrbitBatch<'a> {
    /// Iterates the orbits of the SIMD vectors of `points` at `offsets`.
    #[inline(always)]
    pub fn compute<F: Lanes>(
        power: f32,
        iterations: u32,
        points: &SoaVec3,
        to_local: &Affine3A,
        offsets: &[usize],
        Scratch { arrays, active_offsets }: Scratch<'a>,
    ) -> Self {
        let mut orbits = Self(arrays.first_chunk_mut().expect("the batch has scratch arrays for the orbits"));
        active_offsets.clear();
        active_offsets.extend(offsets);
        for &offset in offsets {
            let Orbit { seed, point, radius_squared, derivative } =
                Orbit::new(points.get::<F>(offset).transformed(to_local));
            let values = [seed.x, seed.y, seed.z, point.x, point.y, point.z, radius_squared, derivative];
            for (array, value) in orbits.0.iter_mut().zip(values) {
                array.set(offset, value);
            }
        }
        // A constant for the default power lets the compiler unroll the exponentiation.
        if power == 8.0 {
            orbits.iterate::<F>(8.0, iterations, active_offsets);
        } else {
            orbits.iterate::<F>(power, iterations, active_offsets);
        }
        orbits
    }

    #[inline(always)]
    fn iterate<F: Lanes>(&mut self, power: f32, iterations: u32, mut active_offsets: &mut [usize]) {
        for _ in 0..iterations {
            for &offset in &*active_offsets {
                let radii = self.get::<F>(offset).compute_radii();
                for (array, radius) in self.0[8..].iter_mut().zip(radii) {
                    array.set(offset, radius);
                }
            }
            let count = compact_indices(
                active_offsets,
                #[inline(always)]
                |offset| self.advance::<F>(offset, power),
            );
            active_offsets = &mut active_offsets[..count];
        }
    }

    /// Applies one iteration to the lanes that have not escaped. Returns whether any lane remains bounded.
    #[inline(always)]
    fn advance<F: Lanes>(&mut self, offset: usize, power: f32) -> bool {
        let orbit = self.get::<F>(offset);
        let [.., radius, axis_distance, inverse_axis_distance] = &*self.0;
        let next = orbit.iterate(
            [radius.get(offset), axis_distance.get(offset), inverse_axis_distance.get(offset)],
            F::splat(power),
        );
        let Orbit { point, radius_squared, derivative, .. } = next;
        for (array, value) in
            self.0[3..].iter_mut().zip([point.x, point.y, point.z, radius_squared, derivative])
        {
            array.set_where(offset, orbit.is_bounded(), value);
        }
        (orbit.is_bounded() & next.is_bounded()).any()
    }

    #[inline(always)]
    pub fn get<F: Lanes>(&self, offset: usize) -> Orbit<F> {
        let [seed_x, seed_y, seed_z, x, y, z, radius_squared, derivative, ..] = &*self.0;
        Orbit {
            seed: Triple::new(seed_x.get(offset), seed_y.get(offset), seed_z.get(offset)),
            point: Triple::new(x.get(offset), y.get(offset), z.get(offset)),
            radius_squared: radius_squared.get(offset),
            derivative: derivative.get(offset),
        }
    }
}
