//! Selection of the local origin that preserves `f32` precision.

use glam::DVec3;

use crate::aabb::Aabb64;

/// Returns the median of the AABB centres, either unweighted or weighted by inverse size, whichever loses less
/// precision. Returns `None` if `aabbs` is empty.
pub fn choose_local_origin(aabbs: &mut [Aabb64]) -> Option<DVec3> {
    let get_diagonal = |aabb: &Aabb64| aabb.size().length();
    // The origin is snapped to a multiple of a power of two, so that subtracting it keeps integer coordinates exact.
    let quantum = (aabbs.iter().map(get_diagonal).reduce(f64::min)? / 64.0).min(1.0).log2().floor().exp2();
    let candidates = [
        compute_weighted_median(aabbs, |_| 1.0),
        compute_weighted_median(aabbs, |aabb| get_diagonal(aabb).recip()),
    ];
    let compute_loss = |origin: &DVec3| {
        aabbs.iter().map(|aabb| (aabb.center().distance(*origin) / get_diagonal(aabb)).ln_1p()).sum::<f64>()
    };
    let origin = candidates.into_iter().min_by(|a, b| compute_loss(a).total_cmp(&compute_loss(b)))?;
    Some((origin / quantum).round() * quantum)
}

/// Returns the per-axis weighted median of the AABB centres. Reorders `aabbs`.
fn compute_weighted_median(aabbs: &mut [Aabb64], get_weight: impl Fn(&Aabb64) -> f64) -> DVec3 {
    let half_weight = aabbs.iter().map(&get_weight).sum::<f64>() / 2.0;
    let compute_coordinate = |axis: usize| {
        aabbs.sort_unstable_by(|a, b| a.center()[axis].total_cmp(&b.center()[axis]));
        let mut cumulative_weight = 0.0;
        let median = aabbs.iter().find(|aabb| {
            cumulative_weight += get_weight(aabb);
            cumulative_weight >= half_weight
        });
        median.map_or(0.0, |aabb| aabb.center()[axis])
    };
    [0, 1, 2].map(compute_coordinate).into()
}
