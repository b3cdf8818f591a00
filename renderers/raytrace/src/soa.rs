//! Structure-of-arrays (SoA) storage for the 16 slots of a BVH node, a leaf or a ray packet.

use renderbench_bvh::WIDTH;
use renderbench_render::rays::vectors;
use renderbench_simd::{Lanes, Mask, Triple};

/// One `f32` per slot.
pub type F32x16 = [f32; WIDTH];

/// One 3D vector per slot, indexed by axis and then by slot.
pub type Vec3x16 = [F32x16; 3];

/// Loads the SIMD vectors that start at slot `offset`.
#[inline(always)]
pub fn load<F: Lanes>([x, y, z]: &Vec3x16, offset: usize) -> Triple<F> {
    Triple::new(F::load(&x[offset..]), F::load(&y[offset..]), F::load(&z[offset..]))
}

/// Stores `value` in the SIMD vectors that start at slot `offset`.
#[inline(always)]
pub fn store<F: Lanes>(value: Triple<F>, [x, y, z]: &mut Vec3x16, offset: usize) {
    value.x.store(&mut x[offset..]);
    value.y.store(&mut y[offset..]);
    value.z.store(&mut z[offset..]);
}

/// Broadcasts the element in `slot` to every lane.
#[inline(always)]
pub fn broadcast<F: Lanes>([x, y, z]: &Vec3x16, slot: usize) -> Triple<F> {
    Triple::splat([x[slot % WIDTH], y[slot % WIDTH], z[slot % WIDTH]])
}

/// Returns the bit mask of the first 16 `values` that exceed `threshold`.
#[inline(always)]
pub fn mask_greater_than<F: Lanes>(values: &[f32], threshold: f32) -> u32 {
    let mut mask = 0;
    for offset in vectors::<F>(0..WIDTH) {
        mask |= F::load(&values[offset..]).gt(F::splat(threshold)).bits() << offset;
    }
    mask
}
