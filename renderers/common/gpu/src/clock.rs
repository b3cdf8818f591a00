//! Submission and timing of frames, in slices that are short enough for a desktop's GPU watchdog.

use std::time::{Duration, Instant};

use renderbench_render::RenderError;

use crate::commands::CommandList;
use crate::device::Gpu;
use crate::resources::DeviceResources;

/// The maximum number of frames in a batch.
pub(crate) const MAX_BATCH_SIZE: usize = 512;
/// The target duration of a submission. A watchdog allows about 2 s, so a slice may cost 80 times the mean.
const SLICE_DURATION: Duration = Duration::from_millis(25);
/// The pixels in a slice of a frame whose duration is still unknown.
const INITIAL_SLICE_PIXELS: usize = 1 << 14;
/// The allowance for submitting a batch and being notified of its completion.
const BATCH_LATENCY: Duration = Duration::from_millis(2);
/// The allowance for driver work between the timestamps of consecutive frames.
const FRAME_OVERHEAD: Duration = Duration::from_micros(50);

pub(crate) struct Clock {
    /// `None` if the adapter has no timestamp queries.
    timestamps: Option<TimestampQueries>,
    /// The longest frame of the last batch.
    pub max_frame_time: Option<Duration>,
    pixel_count: usize,
}

struct TimestampQueries {
    query_set: wgpu::QuerySet,
    resolve_buffer: wgpu::Buffer,
    readback_buffer: wgpu::Buffer,
}

impl Clock {
    pub fn new(gpu: &Gpu, pixel_count: usize) -> Self {
        let timestamps = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| {
            let count = 2 * MAX_BATCH_SIZE;
            let size = count * size_of::<u64>();
            let descriptor =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: count as u32 };
            let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
            TimestampQueries {
                query_set: gpu.device.create_query_set(&descriptor),
                resolve_buffer: gpu.create_buffer("timestamps", size as u64, usage),
                readback_buffer: gpu.create_readback_buffer(size),
            }
        });
        Self { timestamps, max_frame_time: None, pixel_count }
    }

    /// Encodes and submits `frames` without waiting, and returns the time of the first submission. Frames without an
    /// `expected_time` are sliced finely.
    pub fn submit(
        &self,
        gpu: &Gpu,
        resources: &DeviceResources,
        frames: &[CommandList],
        expected_time: Option<Duration>,
    ) -> Instant {
        let slices_per_frame = expected_time.map(|time| time.div_duration_f64(SLICE_DURATION));
        let slice_count = slices_per_frame
            .map_or(self.pixel_count.div_ceil(INITIAL_SLICE_PIXELS) as u32, |slices| slices.ceil() as u32);
        let buffers_per_submission = slices_per_frame.map_or(1, |slices| slices.recip() as usize).max(1);
        let query_set = self.timestamps.as_ref().map(|timestamps| &timestamps.query_set);
        let mut command_buffers =
            resources.encode(gpu, frames, slice_count.max(1), query_set).into_iter().peekable();
        let start = Instant::now();
        while command_buffers.peek().is_some() {
            gpu.queue.submit(command_buffers.by_ref().take(buffers_per_submission));
        }
        start
    }

    /// Runs at most [`MAX_BATCH_SIZE`] frames, and returns the duration of each.
    pub fn time_frames(
        &mut self,
        gpu: &Gpu,
        resources: &DeviceResources,
        frames: &[CommandList],
    ) -> Result<Vec<Duration>, RenderError> {
        if frames.is_empty() {
            return Ok(Vec::new());
        }
        let start = self.submit(gpu, resources, frames, self.max_frame_time);
        gpu.wait_until_idle()?;
        let wall_time = start.elapsed();
        let device_times =
            self.timestamps.as_ref().map(|timestamps| timestamps.read_durations(gpu, frames.len()));
        let times =
            validate_device_times(device_times.transpose()?.unwrap_or_default(), wall_time, frames.len());
        self.max_frame_time = times.iter().max().copied();
        Ok(times)
    }
}

impl TimestampQueries {
    fn read_durations(&self, gpu: &Gpu, frame_count: usize) -> Result<Vec<Duration>, RenderError> {
        let mut encoder = gpu.create_encoder();
        encoder.resolve_query_set(&self.query_set, 0..2 * frame_count as u32, &self.resolve_buffer, 0);
        gpu.queue.submit([encoder.finish()]);
        let mut ticks = vec![[0u64; 2]; frame_count];
        gpu.read_buffer(&self.resolve_buffer, &self.readback_buffer, &mut ticks)?;
        let tick_ns = f64::from(gpu.queue.get_timestamp_period());
        let to_duration = |[start, end]: [u64; 2]| {
            Duration::from_nanos((end.saturating_sub(start) as f64 * tick_ns) as u64)
        };
        Ok(ticks.into_iter().map(to_duration).collect())
    }
}

/// Returns `device_times` if they are consistent with `wall_time`, else `wall_time` divided equally among the frames.
fn validate_device_times(
    device_times: Vec<Duration>,
    wall_time: Duration,
    frame_count: usize,
) -> Vec<Duration> {
    let total = device_times.iter().fold(Duration::ZERO, |total, &time| total.saturating_add(time));
    let allowance = BATCH_LATENCY + FRAME_OVERHEAD * frame_count as u32;
    let unaccounted = wall_time.saturating_sub(total).saturating_sub(allowance);
    let is_valid = device_times.len() == frame_count
        && !device_times.contains(&Duration::ZERO)
        && total <= wall_time
        && unaccounted <= total / 4;
    if is_valid { device_times } else { vec![wall_time / frame_count as u32; frame_count] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_are_used_only_if_they_agree_with_the_wall_clock() {
        let from_millis = |times: &[u64]| Vec::from_iter(times.iter().copied().map(Duration::from_millis));
        let validate =
            |times: &[u64]| validate_device_times(from_millis(times), Duration::from_millis(42), 2);
        assert_eq!(validate(&[10, 30]), from_millis(&[10, 30]));
        for invalid in [&[][..], &[0, 40], &[1, 3], &[100, 300], &[u64::MAX, u64::MAX]] {
            assert_eq!(validate(invalid), from_millis(&[21, 21]), "{invalid:?}");
        }
    }
}
