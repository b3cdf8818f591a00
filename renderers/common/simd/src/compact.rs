//! Branchless in-place stream compaction.

/// Moves the `indices` that satisfy `predicate`, an `#[inline(always)]` closure, to the front and returns
/// their count.
///
/// Two passes keep store addresses independent of the predicate. Otherwise a CPU with speculative store
/// bypass disabled, as in many virtual machines, would serialise the predicate calls.
#[inline(always)]
pub fn compact_indices(indices: &mut [usize], mut predicate: impl FnMut(usize) -> bool) -> usize {
    const REJECTED_BIT: usize = 1 << (usize::BITS - 1);
    for index in indices.iter_mut() {
        *index |= usize::from(!predicate(*index)) * REJECTED_BIT;
    }
    let mut count = 0;
    for position in 0..indices.len() {
        let index = indices[position];
        indices[count] = index;
        count += usize::from(index < REJECTED_BIT);
    }
    count
}
