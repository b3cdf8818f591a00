//! Per-thread scratch memory that persists between frames.

use std::sync::{Mutex, MutexGuard};

/// One value for each thread of the rayon pool in which it was created.
pub struct PerThread<T>(Box<[CachePadded<T>]>);

/// The alignment prevents false sharing.
#[repr(align(128))]
struct CachePadded<T>(Mutex<T>);

impl<T: Default> Default for PerThread<T> {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| CachePadded(Mutex::default())).collect())
    }
}

impl<T> PerThread<T> {
    /// Locks the calling thread's value. Starting parallel work while holding the guard can deadlock.
    pub fn lock_current(&self) -> MutexGuard<'_, T> {
        self.lock_thread(rayon::current_thread_index().unwrap_or(0))
    }

    /// Locks the value of `thread_index` modulo the thread count.
    pub(crate) fn lock_thread(&self, thread_index: usize) -> MutexGuard<'_, T> {
        self.0[thread_index % self.0.len()].0.lock().expect("no thread panicked")
    }

    /// Iterates over all threads' values.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|value| value.0.get_mut().expect("no thread panicked"))
    }
}
