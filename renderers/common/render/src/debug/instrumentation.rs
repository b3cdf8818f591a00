//! Kernel instrumentation that adds no cost to a timed frame.

use renderbench_simd::{Lanes, SOA_LEN, SimdInt, SoaF32};

/// A step count for each ray of a packet. In SIMD code it costs no more than one total.
#[derive(Default)]
pub struct StepCounts(SoaF32);

impl StepCounts {
    /// Increments the counts of the `active` lanes at `offset`.
    #[inline(always)]
    pub fn increment<F: Lanes>(&mut self, offset: usize, active: F::Mask) {
        let counts = self.0.get_int::<F>(offset);
        self.0.set::<F>(offset, F::Int::select(active, counts + 1, counts).float_from_bits());
    }

    /// The count of each ray.
    pub fn per_ray(&self) -> [u32; SOA_LEN] {
        self.0.0.map(f32::to_bits)
    }

    /// Returns the sum of the counts and resets them.
    pub fn take_total(&mut self) -> u64 {
        std::mem::take(self).per_ray().into_iter().map(u64::from).sum()
    }
}

/// An event log for one ray of a packet. Only scalar kernels record; SIMD kernels compile it out.
pub struct EventRecorder<T> {
    ray_index: Option<usize>,
    /// The events, in order.
    pub events: Vec<T>,
}

impl<T> Default for EventRecorder<T> {
    /// Creates a disabled recorder.
    fn default() -> Self {
        Self { ray_index: None, events: Vec::new() }
    }
}

impl<T> EventRecorder<T> {
    /// Creates a recorder for the ray `ray_index`.
    pub fn for_ray(ray_index: usize) -> Self {
        Self { ray_index: Some(ray_index), events: Vec::new() }
    }

    /// If enabled, appends the event that `create_event(ray_index)` returns.
    #[inline(always)]
    pub fn record<F: Lanes>(&mut self, create_event: impl FnOnce(usize) -> Option<T>) {
        if F::LEN == 1
            && let Some(ray_index) = self.ray_index
        {
            self.events.extend(create_event(ray_index));
        }
    }
}
