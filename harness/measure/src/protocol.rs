//! The JSON-lines protocol between the harness and a worker.
//!
//! The harness writes a [`Request`] to the worker's standard input as one line of JSON, and reads a
//! [`Reply`] from its standard output in the same way. The worker exits when its input is closed. Both
//! sides ignore unknown fields, so that builds of different versions can be compared.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use renderbench_io::LoadOptions;
use renderbench_results::{Conversion, Device};
use serde::{Deserialize, Serialize};

/// A message from the harness to a worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Request {
    /// List the scenes and renderers. Sent only to renderbench builds.
    List {},
    /// Load a scene and prepare the renderer.
    Prepare(Job),
    /// Render one frame at each of `times`, in order.
    Draw {
        /// The animation times, in seconds.
        times: Vec<f64>,
        /// Whether `counters` is required. If `false`, a renderer may skip collecting them.
        #[serde(default)]
        count: bool,
    },
    /// Write the last rendered image: 8-bit R, G and B for each pixel, row by row from the top.
    Save {
        /// The file to write.
        path: PathBuf,
    },
    /// Write the cost map of the frame at time 0: a little-endian `f32` per pixel, in row-major order. Sent only
    /// to a worker that set [`Ready::supports_cost_map`], after its last timed frame.
    Map {
        /// The file to write.
        path: PathBuf,
    },
    /// Render one pixel of each block of a view, and write their R, G and B followed by their other valid colours.
    /// Sent only to a reference that set [`Ready::samples_pixels`], which then receives no other request.
    Sample {
        /// The time of the view, in seconds.
        time: f64,
        /// The side of a block, in pixels.
        stride: NonZeroU32,
        /// Selects the pixel of each block.
        seed: u64,
        /// The file to write.
        path: PathBuf,
    },
}

/// A worker's response to a [`Request`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    /// To [`Request::List`].
    Listed(Catalogue),
    /// To [`Request::Prepare`].
    Ready(Ready),
    /// To [`Request::Draw`], once the last image is complete.
    Drawn(Drawn),
    /// To [`Request::Save`] and [`Request::Sample`].
    Saved {},
    /// To [`Request::Map`].
    Mapped {
        /// The unit of the costs, such as "steps for each pixel".
        unit: String,
    },
    /// The renderer does not support the job, for the given reason.
    #[serde(rename = "declined")]
    Unsupported(String),
    /// The request failed, with the given error message.
    Failed(String),
}

/// The scene and renderer names of a build.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalogue {
    /// The built-in scenes.
    pub scenes: Vec<String>,
    /// The renderers that run by default on the CPU.
    pub ranked: Vec<String>,
    /// The other renderers, of any device.
    pub on_request: Vec<String>,
}

/// The scene, renderer and settings of one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The name of a built-in scene, or the path of a scene or model file.
    pub scene: String,
    /// The options with which `scene` is loaded.
    pub load: LoadOptions,
    /// The renderer's name.
    pub renderer: String,
    /// The device to render on.
    #[serde(default)]
    pub device: Device,
    /// The image width in pixels.
    pub width: u32,
    /// The image height in pixels.
    pub height: u32,
    /// `none`, or a comma-separated list of effects.
    pub effects: String,
    /// Samples per pixel; a perfect square.
    pub samples: u32,
    /// The number of render threads.
    pub threads: usize,
    /// The SIMD instruction set.
    pub simd: String,
    /// The parameter values that the user set, by name.
    #[serde(rename = "knobs")]
    pub parameters: BTreeMap<String, f64>,
}

/// The metadata of a prepared job. All fields are optional; [`Case`](renderbench_results::Case) documents them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[expect(missing_docs, reason = "the fields are those of a case")]
pub struct Ready {
    pub device: Device,
    pub simd: Option<String>,
    pub adapter: Option<String>,
    pub driver: Option<String>,
    pub software: bool,
    pub threads: Option<usize>,
    #[serde(rename = "knobs")]
    pub parameters: BTreeMap<String, f64>,
    pub conversions: Vec<Conversion>,
    pub approximations: Vec<String>,
    pub previewed: bool,
    pub prepare_ns: u64,
    pub compile_ns: Option<u64>,
    pub upload_ns: Option<u64>,
    pub read_back_ns: Option<u64>,
    pub fingerprint: String,
    /// Whether the worker supports [`Request::Map`].
    #[serde(rename = "maps_work")]
    pub supports_cost_map: bool,
    /// Whether the worker supports [`Request::Sample`].
    pub samples_pixels: bool,
}

/// The measurements of one `draw` request. All fields are optional.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Drawn {
    /// The duration of each frame. An external renderer's are scaled to the harness's wall clock.
    pub frame_ns: Vec<u64>,
    /// The work counters of the last frame.
    pub counters: BTreeMap<String, u64>,
}

/// Converts `duration` to the protocol's unit. The result is at least 1.
pub(crate) fn to_nanoseconds(duration: Duration) -> u64 {
    (duration.as_nanos() as u64).max(1)
}
