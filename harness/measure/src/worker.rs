//! The harness's side of the protocol.

mod error;
mod process;
mod process_tree;
mod program;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use image::RgbImage;
use renderbench_model::Size;
use renderbench_results::{Case, Device};

use crate::cost_map::CostHeatMap;
use crate::expected::ExpectedView;
use crate::images::PassImage;
use crate::protocol::{Drawn, Job, Ready, Reply, Request, to_nanoseconds};
use crate::sample_grid::SampleGrid;
pub use error::WorkerError;
use process::Process;
pub use program::{RendererCommand, WorkerProgram};

/// The minimum duration of untimed rendering, which allocates the worker's buffers and wakes its threads.
const WARM_UP_DURATION: Duration = Duration::from_millis(20);
/// A GPU that idled during shader compilation can run at a third of its speed for 250 ms.
const GPU_WARM_UP_DURATION: Duration = Duration::from_millis(500);
/// The target duration of one `draw` request. It is short, so that the request timeout approximates a per-frame
/// timeout.
const BATCH_DURATION_NS: u64 = 250_000_000;

/// Scales the frame times that an external renderer reported, so that their sum is `wall_clock_ns`.
///
/// GPU times are kept if their sum is from about half to all of `wall_clock_ns`, which also includes command
/// recording.
fn scale_to_wall_clock(frame_ns: &mut [u64], wall_clock_ns: u64, device: Device) {
    const REQUEST_LATENCY_NS: f64 = 2e6;
    let reported_ns = frame_ns.iter().map(|&ns| ns.max(1) as f64).sum::<f64>();
    let wall_clock_ns = wall_clock_ns as f64;
    let is_plausible = device == Device::Gpu
        && (wall_clock_ns / 2.0 - REQUEST_LATENCY_NS..=wall_clock_ns).contains(&reported_ns);
    let scale = if is_plausible { 1.0 } else { wall_clock_ns / reported_ns };
    frame_ns.iter_mut().for_each(|ns| *ns = (((*ns).max(1) as f64 * scale) as u64).max(1));
}

/// A child process that has prepared a job. Dropping it kills the process.
pub struct Worker {
    process: Process,
    is_external: bool,
    /// Whether its replies include `frame_ns`, which allows several frames per request.
    reports_frame_times: bool,
    size: Size,
    ready: Ready,
    /// Measured during warm-up; `u64::MAX` until then.
    mean_frame_ns: u64,
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A wrapper script must reap its renderer, or that CPU time would be counted as contention.
        if self.is_external {
            self.process.request_exit();
        }
    }
}

impl Worker {
    /// Starts `program`, prepares `job`, and warms up on the views at `frame_times`. `timeout` applies to each
    /// request.
    pub fn start(
        program: &WorkerProgram,
        job: &Job,
        frame_times: &[f64],
        timeout: Duration,
    ) -> Result<Self, WorkerError> {
        let mut worker = Self::start_without_warm_up(program, job, timeout)?;
        worker.warm_up(frame_times)?;
        Ok(worker)
    }

    /// Like [`Self::start`], without the warm-up.
    pub fn start_without_warm_up(
        program: &WorkerProgram,
        job: &Job,
        timeout: Duration,
    ) -> Result<Self, WorkerError> {
        let start = Instant::now();
        let mut process = program.spawn_process(timeout)?;
        let mut ready = match process.send_request(&Request::Prepare(job.clone()))? {
            Reply::Ready(ready) => ready,
            reply => return Err(WorkerError::from_unexpected_reply(&reply, "`ready`")),
        };
        if program.is_external {
            ready.prepare_ns = to_nanoseconds(start.elapsed());
        }
        Ok(Self {
            process,
            is_external: program.is_external,
            reports_frame_times: false,
            size: Size { width: job.width, height: job.height },
            ready,
            mean_frame_ns: u64::MAX,
        })
    }

    pub(crate) fn warm_up(&mut self, frame_times: &[f64]) -> Result<(), WorkerError> {
        let is_hardware_gpu = self.ready.device == Device::Gpu && !self.ready.software;
        let min_duration = if is_hardware_gpu { GPU_WARM_UP_DURATION } else { WARM_UP_DURATION };
        let start = Instant::now();
        let mut frame_count = 1;
        while frame_count == 1 || start.elapsed() < min_duration {
            let times: Vec<_> = frame_times.iter().copied().cycle().take(frame_count).collect();
            self.mean_frame_ns = (self.time_frames(&times)?.iter().sum::<u64>() / frame_count as u64).max(1);
            frame_count *= 2;
        }
        Ok(())
    }

    /// The worker's reply to `prepare`.
    pub fn ready(&self) -> &Ready {
        &self.ready
    }

    /// Estimates how many complete passes of `view_count` frames fit in `duration`; at least 1.
    pub fn estimate_pass_count(&self, duration: Duration, view_count: usize) -> usize {
        (to_nanoseconds(duration) / self.mean_frame_ns / view_count as u64).max(1) as usize
    }

    /// Renders the scene at each of `times`, and returns the duration of each frame in nanoseconds.
    pub fn time_frames(&mut self, times: &[f64]) -> Result<Vec<u64>, WorkerError> {
        let batch_size = if self.reports_frame_times {
            (BATCH_DURATION_NS / self.mean_frame_ns).max(1) as usize
        } else {
            1
        };
        let mut frame_ns = Vec::with_capacity(times.len());
        for batch in times.chunks(batch_size) {
            frame_ns.extend(self.request_frames(batch, false)?.frame_ns);
        }
        Ok(frame_ns)
    }

    fn request_frames(&mut self, times: &[f64], requires_counters: bool) -> Result<Drawn, WorkerError> {
        let start = Instant::now();
        let reply =
            self.process.send_request(&Request::Draw { times: times.into(), count: requires_counters })?;
        let wall_clock_ns = to_nanoseconds(start.elapsed());
        match reply {
            Reply::Drawn(mut drawn) if drawn.frame_ns.len() == times.len() => {
                self.reports_frame_times = true;
                if self.is_external {
                    scale_to_wall_clock(&mut drawn.frame_ns, wall_clock_ns, self.ready.device);
                }
                Ok(drawn)
            }
            Reply::Drawn(drawn) if self.is_external && times.len() == 1 => {
                Ok(Drawn { frame_ns: vec![wall_clock_ns], ..drawn })
            }
            reply => {
                let expected = format!("`drawn` with `frame_ns` of length {}", times.len());
                Err(WorkerError::from_unexpected_reply(&reply, &expected))
            }
        }
    }

    /// Renders the views at `times` in order. Returns their images, and the counters of the first.
    pub(crate) fn capture_views(
        &mut self,
        times: &[f64],
    ) -> Result<(PassImage, BTreeMap<String, u64>), WorkerError> {
        let counters = self.request_frames(&times[..1], true)?.counters;
        let mut bytes = self.request_image()?.into_raw();
        for &time in &times[1..] {
            self.request_frames(&[time], false)?;
            bytes.extend_from_slice(&self.request_image()?);
        }
        let pass = PassImage::from_raw(self.size.width, self.size.height * times.len() as u32, bytes);
        Ok((pass.expect("the length of each image is checked"), counters))
    }

    /// Requests the pixels of `grid` at `time` from a reference renderer. One without `samples_pixels` renders the
    /// entire view, and reports no alternatives.
    pub(crate) fn sample_view(&mut self, time: f64, grid: SampleGrid) -> Result<ExpectedView, WorkerError> {
        if !self.ready.samples_pixels {
            self.request_frames(&[time], false)?;
            let image = grid.subsample(&self.request_image()?);
            return Ok(ExpectedView { image, alternatives: Vec::new() });
        }
        let path = self.process.scratch_directory().join("samples");
        let stride = grid.stride.try_into().expect("a stride is at least 1");
        self.request_file(&Request::Sample { time, stride, seed: grid.seed, path: path.clone() })?;
        let mut bytes = std::fs::read(path)?;
        let records = bytes.split_off(bytes.len().min(3 * grid.count_samples()));
        let (width, height) = grid.get_size();
        RgbImage::from_raw(width, height, bytes)
            .and_then(|image| ExpectedView::parse(image, &records))
            .ok_or_else(|| {
                WorkerError::Failed(format!("the samples at time {time} do not fit a {width}x{height} grid"))
            })
    }

    fn request_image(&mut self) -> Result<RgbImage, WorkerError> {
        let path = self.process.scratch_directory().join("image.rgb");
        self.request_file(&Request::Save { path: path.clone() })?;
        let bytes = self.read_pixels(&path, "image", 3)?;
        Ok(RgbImage::from_raw(self.size.width, self.size.height, bytes).expect("the length is checked"))
    }

    fn request_file(&mut self, request: &Request) -> Result<(), WorkerError> {
        match self.process.send_request(request)? {
            Reply::Saved {} => Ok(()),
            reply => Err(WorkerError::from_unexpected_reply(&reply, "`saved`")),
        }
    }

    /// Returns the cost map of the frame at time 0, or `None` if the worker does not support cost maps.
    pub(crate) fn request_cost_map(&mut self) -> Result<Option<CostHeatMap>, WorkerError> {
        if !self.ready.supports_cost_map {
            return Ok(None);
        }
        let path = self.process.scratch_directory().join("costs.f32");
        let unit = match self.process.send_request(&Request::Map { path: path.clone() })? {
            Reply::Mapped { unit } => unit,
            reply => return Err(WorkerError::from_unexpected_reply(&reply, "`mapped`")),
        };
        let bytes = self.read_pixels(&path, "cost map", size_of::<f32>())?;
        let costs: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        match costs.iter().find(|cost| !(0.0..f32::INFINITY).contains(*cost)) {
            Some(cost) => Err(WorkerError::Failed(format!(
                "the cost map contains {cost}; costs must be finite and at least 0"
            ))),
            None => Ok(Some(CostHeatMap::new(self.size, &costs, unit))),
        }
    }

    /// Reads a file and checks its length. `label` names the file in errors.
    fn read_pixels(&self, path: &Path, label: &str, bytes_per_pixel: usize) -> Result<Vec<u8>, WorkerError> {
        let bytes = std::fs::read(path)
            .map_err(|error| WorkerError::Failed(format!("cannot read the worker's {label}: {error}")))?;
        let expected = bytes_per_pixel * self.size.pixel_count();
        match bytes.len() {
            actual if actual == expected => Ok(bytes),
            actual => {
                Err(WorkerError::Failed(format!("the {label} has {actual} bytes; expected {expected}")))
            }
        }
    }

    /// Adds this launch to `case`, which keeps the minimum preparation time and the maximum peak memory.
    pub fn record_costs(&self, case: &mut Case) {
        case.timings.launches += 1;
        case.prepare_ns = case.prepare_ns.min(self.ready.prepare_ns);
        case.peak_memory_bytes = case.peak_memory_bytes.max(self.process.read_peak_memory_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_external_renderer_cannot_underreport_frame_times() {
        let scale_times = |mut frame_ns: [u64; 2], device| {
            scale_to_wall_clock(&mut frame_ns, 80_000_000, device);
            frame_ns
        };
        assert_eq!(scale_times([10_000_000, 30_000_000], Device::Cpu), [20_000_000, 60_000_000]);
        assert_eq!(scale_times([10_000_000, 30_000_000], Device::Gpu), [10_000_000, 30_000_000]);
        assert_eq!(scale_times([0, 0], Device::Gpu), [40_000_000; 2]);
    }
}
