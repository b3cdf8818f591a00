//! Portable SIMD types and run-time dispatch.
//!
//! Arithmetic is generic over [`Real`], which SIMD vectors, `f32` and the reference renderer's [`ScalarF64`]
//! implement. A kernel that also accesses memory is generic over [`Lanes`], which has the CPU's native width.
//!
//! Two rules keep kernels fast and portable:
//!
//! - Every helper and closure is `#[inline(always)]`, or it is compiled without the SIMD target features.
//! - Do not rely on the result of `min` or `max` for a NaN operand: it differs between instruction sets.
//!
//! The first rule includes closures passed to `array::map` and similar adapters, so prefer loops.

mod compact;
mod elementary;
mod isa;
mod level;
mod macros;
mod pair;
mod range;
mod scalar;
mod soa;
mod traits;
mod triple;
mod vector;

pub use compact::compact_indices;
pub use elementary::evaluate_polynomial;
pub use isa::prefetch;
pub use level::{Simd, SimdLevel};
pub use pair::Pair;
pub use range::{MaskedAabb, MaskedRange};
pub use scalar::ScalarF64;
pub use soa::{SOA_LEN, SoaF32, SoaVec3};
pub use traits::{Lanes, MAX_LANES, Mask, Real, SimdInt, iter_set_bits};
pub use triple::Triple;
#[cfg(target_arch = "aarch64")]
pub use vector::NeonLanes;
#[cfg(target_arch = "x86_64")]
pub use vector::{Avx2Lanes, Avx512Lanes};
