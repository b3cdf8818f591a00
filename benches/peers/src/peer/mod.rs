//! Runs a peer as a worker process.
//!
//! The worker loads the scene with the library, serialises the driver's input into a [`DriverPayload`], and `exec`s
//! the driver, which implements the rest of the protocol. A peer receives the camera and lights at preparation.

mod embree;
mod fidget;
mod frame;
mod glsl;
mod greedy_mesh;
mod llvmpipe;
mod march;
mod payload;
mod sdl;
mod triangles;
mod vulkan;

use std::convert::Infallible;
use std::io::{self, Write};

use anyhow::{Context, Result, bail};
use renderbench_measure::protocol::{Reply, Request};
use renderbench_render::Declined;

use crate::installation::resolve_installed_path;
use frame::StaticFrame;
use llvmpipe::NormalSource::{Derivatives, ProvokingVertex};
use payload::DriverPayload;

type PayloadBuilder = fn(&StaticFrame) -> Result<DriverPayload>;

/// One configuration of an external renderer.
pub struct Peer {
    pub name: &'static str,
    /// The file name of the driver's executable.
    driver: &'static str,
    build_payload: PayloadBuilder,
}

pub const PEERS: &[Peer] = &[
    Peer::new("embree4-medium", "embree4", embree::build_payload),
    Peer::new("embree4-high", "embree4", |frame| embree::build_payload(frame)?.with_flag("high_quality")),
    Peer::new("embree3-medium", "embree3", embree::build_payload),
    Peer::new("embree3-high", "embree3", |frame| embree::build_payload(frame)?.with_flag("high_quality")),
    Peer::new("llvmpipe-flat", "llvmpipe", |frame| llvmpipe::build_raster_payload(frame, ProvokingVertex)),
    Peer::new("llvmpipe-flat-culled", "llvmpipe", |frame| {
        llvmpipe::build_raster_payload(frame, ProvokingVertex)?.with_flag("cull")
    }),
    Peer::new("llvmpipe-derivatives", "llvmpipe", |frame| llvmpipe::build_raster_payload(frame, Derivatives)),
    Peer::new("llvmpipe-derivatives-culled", "llvmpipe", |frame| {
        llvmpipe::build_raster_payload(frame, Derivatives)?.with_flag("cull")
    }),
    Peer::new("llvmpipe-compute", "llvmpipe", llvmpipe::build_march_payload),
    Peer::new("fidget", "fidget", fidget::build_payload),
    Peer::new("sdl", "sdl", sdl::build_payload),
    Peer::new("vulkan-rays", "vulkan", vulkan::build_ray_tracing_payload),
    Peer::new("vulkan-march", "vulkan", vulkan::build_march_payload),
    Peer::new("vulkan-dda", "vulkan", vulkan::build_dda_payload),
];

impl Peer {
    const fn new(name: &'static str, driver: &'static str, build_payload: PayloadBuilder) -> Self {
        Self { name, driver, build_payload }
    }

    pub fn find_by_name(name: &str) -> Option<&'static Self> {
        PEERS.iter().find(|peer| peer.name == name)
    }

    pub fn is_installed(&self) -> bool {
        resolve_installed_path(self.driver).is_ok_and(|path| path.exists())
    }

    fn start_driver(&self, request: &str) -> Result<Infallible> {
        let Request::Prepare(job) = serde_json::from_str(request)? else {
            bail!("expected a `prepare` request")
        };
        (self.build_payload)(&StaticFrame::load(job)?)?.exec_driver(&resolve_installed_path(self.driver)?)
    }
}

/// Reads the `prepare` request and `exec`s the driver of peer `name`. If that fails, replies with the reason.
pub fn run_worker(name: &str) -> Result<()> {
    let peer = Peer::find_by_name(name).with_context(|| format!("unknown peer `{name}`"))?;
    let Some(request) = io::stdin().lines().next() else { return Ok(()) };
    let Err(error) = peer.start_driver(&request?);
    let reply = match error.downcast::<Declined>() {
        Ok(Declined(reason)) => Reply::Unsupported(reason),
        Err(error) => Reply::Failed(format!("{error:#}")),
    };
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(&reply)?)?)
}
