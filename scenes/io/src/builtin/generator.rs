//! The inputs of a procedural scene: a seeded random number generator and a complexity.

use rand_pcg::Pcg64;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::file::Object;

/// The state passed to the `generate` function of each built-in scene.
///
/// Stored results identify a scene by its fingerprint, and the distributions of `rand` may change between
/// releases. So the sampling methods use only the raw PCG stream, which is fixed by its specification.
pub struct Generator {
    rng: Pcg64,
    /// The amount of geometry should be roughly proportional to this.
    pub complexity: f64,
    /// Objects appended after parsing. As JSON values, large meshes would take ten times the memory.
    pub prebuilt_objects: Vec<Object>,
}

impl Generator {
    pub fn new(seed: u64, complexity: f64) -> Self {
        Self { rng: Pcg64::seed_from_u64(seed), complexity, prebuilt_objects: Vec::new() }
    }

    /// Samples a uniform value in `min..max` with 52 random bits.
    pub fn sample_range(&mut self, min: f64, max: f64) -> f64 {
        (self.rng.next_u64() >> 12) as f64 * f64::EPSILON * (max - min) + min
    }

    /// Samples one of `choices` by multiply-shift. The bias is below `choices.len()` / 2³².
    pub fn choose<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[((u64::from(self.rng.next_u32()) * choices.len() as u64) >> 32) as usize].clone()
    }

    /// Scales `base_length` by √complexity, so that an area is proportional to the complexity.
    pub fn scale_side_length(&self, base_length: u32, min_length: u32) -> u32 {
        ((f64::from(base_length) * self.complexity.sqrt()).round() as u32).max(min_length)
    }
}
