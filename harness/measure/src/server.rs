//! The worker's side of the protocol.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use renderbench_gpu::{Adapter, find_adapter};
use renderbench_io::Scene;
use renderbench_model::Size;
use renderbench_reference::{PixelSampler, REFERENCE};
use renderbench_render::{Declined, Parameter, RenderError};
use renderbench_results::{Conversion, Device};
use renderbench_session::{Options, Prepare, Session, Technique};

use crate::cost_map::measure_pixel_costs;
use crate::expected::serialize_alternatives;
use crate::images::to_rgb_image;
use crate::protocol::{Catalogue, Drawn, Job, Ready, Reply, Request, to_nanoseconds};
use crate::sample_grid::SampleGrid;

type RequestResult<T> = Result<T, Box<dyn std::error::Error>>;

/// The renderers and scenes that a worker offers.
pub struct WorkerRegistry<'a> {
    /// The reply to `list`.
    pub catalogue: Catalogue,
    /// Returns the technique for a renderer name, or an error message.
    pub find_technique: &'a dyn Fn(&str) -> Result<&'static Technique, String>,
}

/// Handles requests from standard input until it is closed.
///
/// Each frame is followed by a busy wait of `slowdown` times its duration, so that gates can be calibrated.
pub fn serve_registry(registry: WorkerRegistry, slowdown: f64) -> io::Result<()> {
    let mut server = Server { registry, slowdown, session: None, sampler: None };
    for line in io::stdin().lines() {
        let reply = server.handle_request(&line?).unwrap_or_else(|error| match error.downcast_ref() {
            Some(RenderError::Unsupported(Declined(reason))) => Reply::Unsupported(reason.clone()),
            _ => Reply::Failed(error.to_string()),
        });
        writeln!(io::stdout(), "{}", serde_json::to_string(&reply)?)?;
    }
    Ok(())
}

struct Server<'a> {
    registry: WorkerRegistry<'a>,
    slowdown: f64,
    session: Option<Session>,
    /// The pixel sampler and the image size. Present only if the prepared renderer is the reference.
    sampler: Option<(PixelSampler, (u32, u32))>,
}

impl Server<'_> {
    fn handle_request(&mut self, line: &str) -> RequestResult<Reply> {
        Ok(match serde_json::from_str(line)? {
            Request::List {} => Reply::Listed(self.registry.catalogue.clone()),
            Request::Prepare(job) => Reply::Ready(self.prepare_job(job)?),
            Request::Draw { times, count } => Reply::Drawn(self.render_frames(&times, count)?),
            Request::Save { path } => {
                std::fs::write(path, to_rgb_image(self.get_session()?.read_back()?).as_raw())?;
                Reply::Saved {}
            }
            Request::Map { path } => {
                let (costs, unit) = measure_pixel_costs(self.get_session()?, 0.0)?;
                std::fs::write(path, costs.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>())?;
                Reply::Mapped { unit }
            }
            Request::Sample { time, stride, seed, path } => {
                std::fs::write(path, self.sample_view(time, stride.get(), seed)?)?;
                Reply::Saved {}
            }
        })
    }

    fn sample_view(&mut self, time: f64, stride: u32, seed: u64) -> RequestResult<Vec<u8>> {
        let (sampler, image_size) =
            self.sampler.as_mut().ok_or("`sample` requires the renderer `reference`")?;
        // The sampler builds its own BVH, so the session's is freed first.
        self.session = None;
        let grid = SampleGrid { image_size: *image_size, stride, seed };
        let mut bytes = vec![0; 3 * grid.count_samples()];
        let alternatives =
            sampler.sample_pixels(time, bytes.as_chunks_mut().0, |index| grid.get_position(index));
        bytes.extend(serialize_alternatives(&alternatives));
        Ok(bytes)
    }

    fn get_session(&mut self) -> RequestResult<&mut Session> {
        Ok(self.session.as_mut().ok_or("no scene is prepared; send `prepare` first")?)
    }

    fn prepare_job(&mut self, job: Job) -> RequestResult<Ready> {
        let technique = (self.registry.find_technique)(&job.renderer)?;
        let scene = Arc::new(Scene::load(&job.scene, &job.load)?);
        let options = Options {
            size: Size { width: job.width, height: job.height },
            device: job.device,
            effects: Some(job.effects.parse()?),
            samples_per_axis: job.samples.isqrt(),
            threads: job.threads,
            simd: job.simd.parse()?,
            parameters: job.parameters.clone(),
        };
        let samples_pixels = std::ptr::eq(technique, &REFERENCE);
        self.sampler = samples_pixels
            .then(|| (PixelSampler::new(scene.clone(), options.clone()), (job.width, job.height)));
        let fingerprint = scene.fingerprint();
        let start = Instant::now();
        let session = self.session.insert(Session::new(technique, scene, options)?);
        let prepare_ns = to_nanoseconds(start.elapsed());

        let resolve_parameter = |parameter: &Parameter| {
            let value = job.parameters.get(parameter.name).copied().unwrap_or(parameter.default);
            (parameter.name.to_owned(), value)
        };
        let plan = session.plan();
        let conversions = plan.conversions.iter().map(|conversion| Conversion {
            name: conversion.name.to_string(),
            lossless: conversion.lossless,
        });
        let ready = Ready {
            device: job.device,
            parameters: technique.get_parameters(job.device).iter().map(resolve_parameter).collect(),
            conversions: conversions.collect(),
            approximations: plan.approximations.iter().map(|&method| method.into()).collect(),
            previewed: matches!(technique.prepare, Prepare::Previewed(_)),
            fingerprint,
            samples_pixels,
            ..Ready::default()
        };
        match job.device {
            Device::Cpu => Ok(Ready {
                simd: Some(job.simd),
                threads: Some(session.thread_count()),
                prepare_ns,
                supports_cost_map: session.supports_introspection(),
                ..ready
            }),
            Device::Gpu => add_gpu_metadata(session, ready),
        }
    }

    fn render_frames(&mut self, times: &[f64], requires_counters: bool) -> RequestResult<Drawn> {
        let slowdown = self.slowdown;
        let session = self.get_session()?;
        let mut durations = Vec::with_capacity(times.len());
        for batch in times.chunks(if slowdown > 0.0 { 1 } else { usize::MAX }) {
            let add_slowdown = |duration: Duration| duration + busy_wait(duration.mul_f64(slowdown));
            durations.extend(session.time_frames(batch)?.into_iter().map(add_slowdown));
        }
        let counted_time = times.last().filter(|_| requires_counters || session.gpu_costs().is_none());
        let counters = counted_time.map(|&time| session.count_work(time)).transpose()?.unwrap_or_default();
        let counters = counters.iter().map(|(name, count)| (name.into(), count)).collect();
        Ok(Drawn { frame_ns: durations.into_iter().map(to_nanoseconds).collect(), counters })
    }
}

/// Adds the adapter and the compilation, upload and read-back times to `ready`.
fn add_gpu_metadata(session: &mut Session, ready: Ready) -> RequestResult<Ready> {
    // The first read-back also maps the staging buffer, so the second is the one reported.
    for _ in 0..2 {
        session.read_back()?;
    }
    let Adapter { name, driver, software } = find_adapter()?;
    let costs = session.gpu_costs().unwrap_or_default();
    Ok(Ready {
        adapter: Some(name),
        driver: Some(driver),
        software,
        prepare_ns: to_nanoseconds(costs.prepare + costs.upload),
        compile_ns: Some(to_nanoseconds(costs.compile)),
        upload_ns: Some(to_nanoseconds(costs.upload)),
        read_back_ns: Some(to_nanoseconds(costs.read_back)),
        ..ready
    })
}

/// Spins for at least `duration`, and returns the elapsed time.
fn busy_wait(duration: Duration) -> Duration {
    let start = Instant::now();
    let mut elapsed = Duration::ZERO;
    while elapsed < duration {
        elapsed = start.elapsed();
    }
    elapsed
}
