//! The output transform: from linear radiance to RGBA8 pixels, with red in the lowest byte.

use renderbench_simd::{Lanes, Mask, Real, SimdInt, Triple, evaluate_polynomial};

const OPAQUE_ALPHA: i32 = 255 << 24;

/// Clamps, sRGB-encodes and rounds `radiance` to opaque RGBA8 pixels.
#[inline(always)]
pub fn pack<F: Lanes>(radiance: Triple<F>) -> F::Int {
    let Triple { x, y, z } = radiance;
    encode(x).truncate() | encode(y).truncate() << 8 | encode(z).truncate() << 16 | OPAQUE_ALPHA
}

/// Returns [`pack`] of one colour.
#[inline(always)]
pub fn pack_scalar(radiance: glam::Vec3) -> u32 {
    pack(Triple::<f32>::splat(radiance)).lane(0) as u32
}

/// Decodes RGBA8 `pixels` to linear radiance.
#[inline(always)]
pub fn unpack<F: Lanes>(pixels: F::Int) -> Triple<F> {
    Triple::new(
        decode((pixels & 255).to_float()),
        decode((pixels >> 8 & 255).to_float()),
        decode((pixels >> 16 & 255).to_float()),
    )
}

/// [`pack`] with a one-entry cache. Images have large constant regions, where comparing a vector with the
/// previous one costs an eighth of encoding it.
pub struct CachedEncoder<F: Lanes> {
    radiance: Triple<F>,
    pixels: F::Int,
}

impl<F: Lanes> Default for CachedEncoder<F> {
    #[inline(always)]
    fn default() -> Self {
        Self { radiance: Triple::from_scalar(0.0), pixels: F::Int::splat(OPAQUE_ALPHA) }
    }
}

impl<F: Lanes> CachedEncoder<F> {
    /// Returns the pixels of `radiance`.
    #[inline(always)]
    pub fn pack(&mut self, radiance: Triple<F>) -> F::Int {
        let Triple { x, y, z } = self.radiance;
        let changed_bits =
            (radiance.x.bits() ^ x.bits()) | (radiance.y.bits() ^ y.bits()) | (radiance.z.bits() ^ z.bits());
        if changed_bits.is_nonzero().any() {
            self.radiance = radiance;
            self.pixels = pack(radiance);
        }
        self.pixels
    }
}

/// Returns a value whose integer part is the 8-bit sRGB code value of `linear`.
#[inline(always)]
pub fn encode<R: Real>(linear: R) -> R {
    // A minimax polynomial in sqrt(linear) for the power segment, accurate to 0.02 code values, with the
    // rounding offset 0.5 in its constant term. Its even and odd parts are polynomials in `linear`, so they are
    // evaluated in parallel with the square root.
    const EVEN: [f32; 4] = [-1926.1301, -3010.8618, -618.43774, -10.664089];
    const ODD: [f32; 4] = [469.9482, 3273.4607, 1664.1171, 414.0859];
    let linear = linear.saturate();
    let linear_segment = linear.mul_add(R::splat(12.92 * 255.0), R::splat(0.5));
    let power_segment =
        evaluate_polynomial(linear, &ODD).mul_add(linear.sqrt(), evaluate_polynomial(linear, &EVEN));
    R::select(linear.lt(R::splat(0.003_130_8)), linear_segment, power_segment)
}

/// Returns the linear value of an sRGB `code_value` from 0 to 255.
#[inline(always)]
pub fn decode<R: Real>(code_value: R) -> R {
    let power_segment = ((code_value * (1.0 / 255.0 / 1.055) + 0.055 / 1.055).ln() * 2.4).exp();
    R::select(code_value.lt(R::splat(10.5)), code_value * (1.0 / 255.0 / 12.92), power_segment)
}

#[cfg(test)]
mod tests {
    use renderbench_model::decode_srgb;
    use renderbench_simd::{Simd, SimdInt, Triple, dispatch};

    #[test]
    fn each_code_value_covers_its_linear_interval() {
        for simd in Simd::available() {
            for (code, offset) in (0..=255u8).flat_map(|code| [(code, -0.47), (code, 0.47)]) {
                let linear = decode_srgb((f64::from(code) + offset) / 255.0) as f32;
                let pixel = dispatch!(simd, F => super::pack(Triple::<F>::from_scalar(linear)).lane(0));
                assert_eq!(pixel.to_le_bytes(), [code, code, code, 255], "{simd}");
            }
        }
    }
}
