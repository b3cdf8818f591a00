//! Clusters of connected components that can share a grid.

use std::collections::VecDeque;

use renderbench_model::Aabb64;

use super::components::{Component, OUTLIER_RATIO, SIZE_RATIO};

/// Splits the components, breadth first, until no cluster can be split or there are `max_count`.
pub fn cluster_components(components: Vec<Component>, max_count: usize) -> Vec<Vec<Component>> {
    let mut clusters = Vec::new();
    let mut queue = VecDeque::from_iter((!components.is_empty()).then_some(components));
    while let Some(mut cluster) = queue.pop_front() {
        let has_capacity = clusters.len() + queue.len() + 2 <= max_count;
        match has_capacity.then(|| find_split(&mut cluster)).flatten() {
            Some(index) => queue.extend([cluster.split_off(index), cluster]),
            None => clusters.push(cluster),
        }
    }
    clusters
}

/// Reorders a cluster and returns an index at which to split it: at a gap that is wider than its largest
/// component, or else between its large components and the rest, if those fit a much smaller grid or are
/// all much smaller.
fn find_split(cluster: &mut [Component]) -> Option<usize> {
    let max_diagonal = cluster.iter().map(Component::diagonal).fold(0.0, f64::max);
    for axis in 0..3 {
        cluster.sort_by(|a, b| a.bounds.min[axis].total_cmp(&b.bounds.min[axis]));
        let mut end = f64::NEG_INFINITY;
        let gaps = (1..cluster.len()).filter(|&index| {
            end = end.max(cluster[index - 1].bounds.max[axis]);
            cluster[index].bounds.min[axis] - end > max_diagonal
        });
        if let Some(index) = gaps.min_by_key(|index| index.abs_diff(cluster.len() / 2)) {
            return Some(index);
        }
    }
    cluster.sort_by(|a, b| a.diagonal().total_cmp(&b.diagonal()));
    let small_count = cluster.partition_point(|component| component.diagonal() * SIZE_RATIO < max_diagonal);
    let small_bounds: Aabb64 = cluster[..small_count].iter().map(|component| component.bounds).collect();
    if small_count > 0 && small_bounds.size().length() * SIZE_RATIO < max_diagonal {
        return Some(small_count);
    }
    (1..cluster.len())
        .rfind(|&index| cluster[index - 1].diagonal() * OUTLIER_RATIO < cluster[index].diagonal())
}
