//! Operations specific to an instruction set. This module holds all `unsafe` CPU code.
//!
//! `fearless_simd` proves CPU support with a token value. Here the type is the proof: a `VectorF32<S>` is
//! reachable only through `dispatch!`, which requires a `Simd` returned by feature detection.

#![allow(unsafe_code, reason = "tokens, gathers and hints")]

use fearless_simd::prelude::*;

/// An instruction set that kernels are compiled for.
pub trait Isa: Simd {
    /// Returns the token that proves CPU support.
    fn support_token() -> Self;

    /// `table[index]` in each lane, with indices clamped to the table.
    #[inline(always)]
    fn gather(table: &[u32], index: Self::i32s) -> Self::i32s {
        let mut values = clamp_indices::<Self>(table, index);
        for lane in values.as_mut_slice() {
            *lane = table[*lane as usize] as i32;
        }
        values
    }

    /// Returns `vector`. Where masked stores are slow, this is an optimisation barrier that prevents the
    /// compiler from emitting one.
    #[inline(always)]
    fn black_box(vector: Self::f32s) -> Self::f32s {
        vector
    }
}

/// Prefetches every cache line of `value`. A no-op except on x86-64, which alone has a stable intrinsic.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    for offset in (0..size_of::<T>()).step_by(64) {
        let _cache_line = std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has the instruction, and it has no observable effect.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_cache_line);
        }
    }
}

/// Replaces each negative or out-of-bounds index with the last index of `table`.
#[inline(always)]
fn clamp_indices<S: Isa>(table: &[u32], index: S::i32s) -> S::i32s {
    assert!(!table.is_empty(), "cannot gather from an empty table");
    let max_index = (table.len() - 1).min(i32::MAX as usize) as u32;
    index.cast_unsigned().min(max_index).cast_signed()
}

#[cfg(target_arch = "x86_64")]
mod x86_64 {
    use std::arch::x86_64::{__m256, _mm256_i32gather_epi32, _mm512_i32gather_epi32};

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, Avx512};

    use super::{Isa, clamp_indices};

    impl Isa for Avx2 {
        #[inline(always)]
        fn support_token() -> Self {
            // SAFETY: this type is reached only through `dispatch!`, after detection.
            unsafe { Self::assume_supported() }
        }

        #[inline(always)]
        fn gather(table: &[u32], index: Self::i32s) -> Self::i32s {
            let index = clamp_indices::<Self>(table, index).into();
            // SAFETY: the processor has AVX2, and every index is within the table.
            unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr().cast(), index) }
                .simd_into(Self::support_token())
        }

        #[inline(always)]
        fn black_box(vector: Self::f32s) -> Self::f32s {
            #[inline]
            #[target_feature(enable = "avx")]
            fn pass_through_register(mut vector: __m256) -> __m256 {
                // SAFETY: the assembly block contains no instruction.
                unsafe {
                    std::arch::asm!("/* {} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags))
                };
                vector
            }
            // SAFETY: the processor has AVX2.
            unsafe { pass_through_register(vector.into()) }.simd_into(Self::support_token())
        }
    }

    impl Isa for Avx512 {
        #[inline(always)]
        fn support_token() -> Self {
            // SAFETY: this type is reached only through `dispatch!`, after detection.
            unsafe { Self::assume_supported() }
        }

        #[inline(always)]
        fn gather(table: &[u32], index: Self::i32s) -> Self::i32s {
            let index = clamp_indices::<Self>(table, index).into();
            // SAFETY: the processor has AVX-512, and every index is within the table.
            unsafe { _mm512_i32gather_epi32::<4>(index, table.as_ptr().cast()) }
                .simd_into(Self::support_token())
        }
    }
}

#[cfg(target_arch = "aarch64")]
impl Isa for fearless_simd::Neon {
    #[inline(always)]
    fn support_token() -> Self {
        // SAFETY: this type is reached only through `dispatch!`, after detection.
        unsafe { Self::assume_supported() }
    }
}
