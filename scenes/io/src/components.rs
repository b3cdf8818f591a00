//! Connected components of overlapping AABBs.

use renderbench_model::Aabb64;

/// The budget of overlap tests per AABB. When it is exceeded, all AABBs form one component.
const MAX_TESTS_PER_AABB: usize = 2048;

/// Partitions the indices of `aabbs` so that no AABB touches one in another component. Components and their members
/// are in increasing order of index.
pub fn find_connected_components(aabbs: &[Aabb64]) -> Vec<Vec<usize>> {
    let finite_bounds: Aabb64 = aabbs.iter().copied().filter(|bounds| bounds.is_finite()).collect();
    let axis = finite_bounds.size().max_position();
    let mut sorted: Vec<_> = aabbs.iter().copied().enumerate().collect();
    sorted.sort_by(|a, b| a.1.min[axis].total_cmp(&b.1.min[axis]));

    // Sweep and prune along the longest axis, with union-find. The root of each set is its lowest index.
    let mut parents: Vec<_> = (0..aabbs.len()).collect();
    let mut test_count = 0;
    for (rank, &(index, bounds)) in sorted.iter().enumerate() {
        for &(other_index, other_bounds) in
            sorted[rank + 1..].iter().take_while(|next| next.1.min[axis] <= bounds.max[axis])
        {
            test_count += 1;
            if (other_bounds.min.cmple(bounds.max) & bounds.min.cmple(other_bounds.max)).all() {
                let [a, b] = [index, other_index].map(|member| find_root(&mut parents, member));
                parents[a.max(b)] = a.min(b);
            }
        }
        if test_count > MAX_TESTS_PER_AABB * aabbs.len() {
            return vec![(0..aabbs.len()).collect()];
        }
    }
    let mut components = vec![Vec::new(); aabbs.len()];
    for index in 0..aabbs.len() {
        components[find_root(&mut parents, index)].push(index);
    }
    components.retain(|component| !component.is_empty());
    components
}

fn find_root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn overlap_is_transitive() {
        let create_aabb = |x, y| Aabb64::from_half_extent(DVec3::ONE).translated(DVec3::new(x, y, 0.0));
        let aabbs = [
            create_aabb(4.0, 0.0),
            create_aabb(2.0, 3.0),
            create_aabb(0.0, 0.0),
            create_aabb(9.0, 0.0),
            create_aabb(2.0, 0.0),
            Aabb64::EMPTY,
        ];
        assert_eq!(find_connected_components(&aabbs), [vec![0, 2, 4], vec![1], vec![3], vec![5]]);
        assert_eq!(
            find_connected_components(&[create_aabb(0.0, 0.0), Aabb64::UNBOUNDED, create_aabb(9.0, 0.0)]),
            [[0, 1, 2]]
        );
    }
}
