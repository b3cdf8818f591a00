//! Run-time detection of, and dispatch to, SIMD instruction sets.

use std::fmt;
use std::str::FromStr;

use crate::traits::Lanes;

/// A SIMD level (instruction set) that this CPU supports. An unsupported one cannot be constructed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd(SimdLevel);

/// An implementation detail of `dispatch!`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SimdLevel {
    Scalar,
    Avx2,
    Avx512,
    Neon,
}

impl Simd {
    /// The scalar fallback, with one lane.
    pub const SCALAR: Self = Self(SimdLevel::Scalar);

    /// Returns the supported levels, narrowest first.
    pub fn available() -> Vec<Self> {
        #[allow(unused_variables, reason = "other architectures have only the scalar level")]
        let level = fearless_simd::Level::new();
        let levels = [
            Some(Self::SCALAR),
            #[cfg(target_arch = "x86_64")]
            level.as_avx2().map(|_| Self(SimdLevel::Avx2)),
            #[cfg(target_arch = "x86_64")]
            level.as_avx512().map(|_| Self(SimdLevel::Avx512)),
            #[cfg(target_arch = "aarch64")]
            level.as_neon().map(|_| Self(SimdLevel::Neon)),
        ];
        levels.into_iter().flatten().collect()
    }

    /// Returns the widest supported level.
    pub fn best() -> Self {
        Self::available().pop().unwrap_or(Self::SCALAR)
    }

    /// Returns the level of `F`. A generic kernel passes it to a non-generic function that dispatches again,
    /// and is therefore compiled only once.
    #[inline(always)]
    pub fn of<F: Lanes>() -> Self {
        Self(match F::LEN {
            16 => SimdLevel::Avx512,
            8 => SimdLevel::Avx2,
            4 => SimdLevel::Neon,
            _ => SimdLevel::Scalar,
        })
    }

    /// Returns `scalar`, `avx2`, `avx512` or `neon`.
    pub fn name(self) -> &'static str {
        ["scalar", "avx2", "avx512", "neon"][self.0 as usize]
    }

    /// An implementation detail of `dispatch!`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn level(self) -> SimdLevel {
        self.0
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Simd {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let levels = Self::available();
        levels.iter().copied().find(|level| level.name() == name).ok_or_else(|| {
            let names: Vec<_> = levels.iter().map(|level| level.name()).collect();
            format!(
                "SIMD level `{name}` is not supported by this CPU; supported levels: {}",
                names.join(", ")
            )
        })
    }
}

/// Evaluates an expression with a type name bound to the [`Lanes`] of a [`Simd`] level, with that level's
/// target features enabled.
///
/// The features apply only to code that is inlined into the expression, so dispatch inside a rayon closure,
/// not around it. See [`Lanes::vectorized`].
///
/// ```
/// use renderbench_simd::{Lanes, Real, Simd, dispatch};
///
/// let maximum = dispatch!(Simd::best(), F => (F::splat(3.0) * 2.0).reduce_max());
/// assert_eq!(maximum, 6.0);
/// ```
#[macro_export]
macro_rules! dispatch {
    ($simd:expr, $lanes:ident => $body:expr) => {
        match $crate::Simd::level($simd) {
            #[cfg(target_arch = "x86_64")]
            $crate::SimdLevel::Avx512 => $crate::dispatch!(@with $crate::Avx512Lanes, $lanes, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::SimdLevel::Avx2 => $crate::dispatch!(@with $crate::Avx2Lanes, $lanes, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::SimdLevel::Neon => $crate::dispatch!(@with $crate::NeonLanes, $lanes, $body),
            _ => $crate::dispatch!(@with f32, $lanes, $body),
        }
    };
    (@with $type:ty, $lanes:ident, $body:expr) => {{
        type $lanes = $type;
        <$lanes as $crate::Lanes>::vectorized(#[inline(always)] || $body)
    }};
}
