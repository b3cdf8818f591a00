//! Order-preserving grouping, for keys that are only `PartialEq`.

use crate::trial::Trial;

/// Groups `items` by key, in order of each key's first occurrence. No group is empty.
pub fn group_by_key<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    get_key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = get_key(&item);
        match groups.iter_mut().find(|(group_key, _)| *group_key == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

pub fn group_by_renderer<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Vec<(&'a str, Vec<&'a Trial>)> {
    group_by_key(trials, |trial| trial.renderer.as_str())
}

/// Removes all but the first occurrence of each item.
pub fn collect_unique<T: Copy + PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    group_by_key(items, |item| *item).into_iter().map(|(item, _)| item).collect()
}
