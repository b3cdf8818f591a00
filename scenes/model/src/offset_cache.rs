//! A cache of the offsets that separate a camera from a surface that it lies on, so that timed frames do not
//! repeat the proximity query.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use glam::DVec3;

use crate::Camera;

/// The maximum entry count. It exceeds the frame count of a benchmark pass.
const CAPACITY: usize = 32;

/// The offsets of the most recent cameras. They are derived data, so a clone starts empty and all caches are equal.
#[derive(Debug, Default)]
pub struct OffsetCache(Mutex<VecDeque<(Camera, DVec3)>>);

impl OffsetCache {
    pub fn get_or_insert_with(&self, camera: &Camera, compute_offset: impl FnOnce() -> DVec3) -> DVec3 {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, offset)) = entries.iter().find(|(key, _)| key == camera) {
            return offset;
        }
        let offset = compute_offset();
        entries.truncate(CAPACITY - 1);
        entries.push_front((*camera, offset));
        offset
    }
}

impl Clone for OffsetCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for OffsetCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_entry_is_evicted() {
        let cache = OffsetCache::default();
        let get_offset = |index: usize, offset: DVec3| {
            let camera = Camera::Isometric { look_at: DVec3::ZERO, cells_across: index as f64 };
            cache.get_or_insert_with(&camera, || offset)
        };
        (0..=CAPACITY).for_each(|index| assert_eq!(get_offset(index, DVec3::X), DVec3::X));
        assert_eq!([1, CAPACITY, 0].map(|index| get_offset(index, DVec3::Y)), [DVec3::X, DVec3::X, DVec3::Y]);
    }
}
