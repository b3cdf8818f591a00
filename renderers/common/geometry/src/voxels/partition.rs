//! Partitions parts so that neither a very large nor a distant part sets the cell size of the others.

use renderbench_model::{Aabb64, Part, World};

use super::layout::{Layout, find_finite_bounds, get_longest_side};
use super::request::VoxelizationRequest;
use super::separation::separate_parts;

/// Every ray traverses every grid, so their number is limited.
const MAX_GROUP_COUNT: usize = 8;
/// Parts are separated if that makes the cells of some of them this many times smaller.
const MIN_SCALE_RATIO: f64 = 3.0;

/// Parts that are converted together.
pub(super) struct Group<'a> {
    pub(super) parts: Vec<&'a Part>,
    /// The union of the bounds of `parts`, which may be infinite.
    pub(super) bounds: Aabb64,
    /// The bounds of the much smaller geometry around which this group needs finer cells.
    pub(super) details: Vec<Aabb64>,
}

#[derive(Clone, Copy)]
struct BoundedPart<'a> {
    part: &'a Part,
    bounds: Aabb64,
}

/// Returns the bounds of each group of small parts, or `None` if a single grid suffices for `world`.
pub fn find_detail_bounds(world: &World, request: VoxelizationRequest) -> Option<Vec<Aabb64>> {
    let parts = separate_parts(world);
    let groups = partition_parts(world, &Vec::from_iter(parts.iter()), request);
    let needs_clipping = groups.len() > 1 || groups.iter().any(|group| !group.bounds.is_finite());
    let to_details = |group: Group| match (group.bounds.is_finite(), group.details.is_empty()) {
        (true, true) => Some(group.bounds),
        (true, false) => None,
        (false, _) => Some(find_finite_bounds(&group.parts)).filter(|bounds| bounds.is_finite()),
    };
    needs_clipping.then(|| groups.into_iter().filter_map(to_details).collect())
}

/// Returns groups in which smaller geometry precedes the larger geometry around it.
pub(super) fn partition_parts<'a>(
    world: &World,
    parts: &[&'a Part],
    request: VoxelizationRequest,
) -> Vec<Group<'a>> {
    let parts = parts.iter().map(|&part| BoundedPart { part, bounds: part.bounds() });
    let (bounded, unbounded): (Vec<_>, Vec<_>) =
        parts.filter(|part| !part.bounds.is_empty()).partition(|part| part.bounds.is_finite());
    let mut groups = match bounded[..] {
        [] => Vec::new(),
        _ => split_recursively(bounded, MAX_GROUP_COUNT, request),
    };
    if !unbounded.is_empty() {
        let mut group = Group::new(&unbounded, &groups);
        group.details.extend(Some(find_finite_bounds(&group.parts)).filter(|bounds| bounds.is_finite()));
        if group.details.is_empty() {
            group.details.push(Aabb64::from_points([world.origin()]).expanded(1.0));
        }
        groups.push(group);
    }
    groups
}

impl<'a> Group<'a> {
    fn new(parts: &[BoundedPart<'a>], smaller_groups: &[Group]) -> Self {
        Self {
            parts: parts.iter().map(|part| part.part).collect(),
            bounds: compute_union_bounds(parts),
            details: smaller_groups.iter().map(|group| group.bounds).collect(),
        }
    }
}

fn compute_union_bounds(parts: &[BoundedPart]) -> Aabb64 {
    parts.iter().map(|part| part.bounds).collect()
}

/// Returns between 1 and `max_count` groups. Parts that can be copied without loss are not separated.
fn split_recursively(
    parts: Vec<BoundedPart<'_>>,
    max_count: usize,
    request: VoxelizationRequest,
) -> Vec<Group<'_>> {
    let merged = Group::new(&parts, &[]);
    let is_native = |parts: &[&Part]| Layout::find_native(parts, request).is_some();
    if max_count == 1 || parts.len() == 1 || is_native(&merged.parts) {
        return vec![merged];
    }
    if parts.len() <= max_count && merged.parts.iter().all(|&part| is_native(&[part])) {
        return parts.chunks(1).map(|part| Group::new(part, &[])).collect();
    }
    split_by_distance(parts.clone(), max_count, request)
        .or_else(|| split_by_size(parts, max_count, request))
        .unwrap_or_else(|| vec![merged])
}

/// Splits at the widest empty slab along an axis, if the gap is large relative to the resulting groups.
fn split_by_distance(
    mut parts: Vec<BoundedPart<'_>>,
    max_count: usize,
    request: VoxelizationRequest,
) -> Option<Vec<Group<'_>>> {
    let extent = get_longest_side(compute_union_bounds(&parts));
    let sort_along = |parts: &mut [BoundedPart], axis: usize| {
        parts.sort_by(|a, b| a.bounds.min[axis].total_cmp(&b.bounds.min[axis]));
    };
    let mut widest_gap = extent / MAX_GROUP_COUNT as f64;
    let mut split = None;
    for axis in 0..3 {
        sort_along(&mut parts, axis);
        let mut end = parts[0].bounds.max[axis];
        for (index, part) in parts.iter().enumerate().skip(1) {
            if part.bounds.min[axis] - end > widest_gap {
                (widest_gap, split) = (part.bounds.min[axis] - end, Some((axis, index)));
            }
            end = end.max(part.bounds.max[axis]);
        }
    }
    let (axis, index) = split?;
    sort_along(&mut parts, axis);
    let upper = parts.split_off(index);
    // The side with fewer parts is split first, and the other side gets the remaining group budget.
    let (minority, majority) = if upper.len() < parts.len() { (upper, parts) } else { (parts, upper) };
    let mut groups = split_recursively(minority, max_count / 2, request);
    groups.extend(split_recursively(majority, max_count - groups.len(), request));
    let sizes = Vec::from_iter(groups.iter().map(|group| get_longest_side(group.bounds)));
    let is_distant = sizes.iter().any(|size| size * MIN_SCALE_RATIO < widest_gap);
    let is_finer = sizes.iter().all(|size| size * MIN_SCALE_RATIO < extent);
    (is_distant || is_finer).then_some(groups)
}

/// Separates the largest parts, if each is much larger than a group of the remaining parts.
fn split_by_size(
    mut parts: Vec<BoundedPart<'_>>,
    max_count: usize,
    request: VoxelizationRequest,
) -> Option<Vec<Group<'_>>> {
    let get_size = |part: &BoundedPart| get_longest_side(part.bounds);
    parts.sort_by(|a, b| get_size(b).total_cmp(&get_size(a)));
    let index =
        1 + parts.windows(2).position(|pair| get_size(&pair[0]) > MIN_SCALE_RATIO * get_size(&pair[1]))?;
    let mut groups = split_recursively(parts.split_off(index), max_count - 1, request);
    let threshold = get_size(&parts[index - 1]) / MIN_SCALE_RATIO;
    groups.iter().any(|group| get_longest_side(group.bounds) < threshold).then(|| {
        groups.push(Group::new(&parts, &groups));
        groups
    })
}
