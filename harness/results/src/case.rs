//! The stored measurement of one renderer on one scene.

use std::collections::BTreeMap;
use std::fmt;

use renderbench_model::Device;
use serde::{Deserialize, Serialize};

use crate::timings::Timings;

/// Appended to a scene's name for its variant with an isometric camera.
pub const ISOMETRIC_VIEW_SUFFIX: &str = " (isometric)";

/// The measurement of one renderer on one scene.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The scene name, unique in its run. User-supplied text.
    pub scene: String,
    /// The renderer name. User-supplied text for an external renderer.
    pub renderer: String,
    /// The device that rendered.
    pub device: Device,
    /// CPU only: the SIMD instruction set that ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simd: Option<String>,
    /// GPU only: the adapter name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adapter: Option<String>,
    /// GPU only: the graphics API and driver version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<String>,
    /// Whether the adapter is a software implementation, whose times do not represent GPU hardware.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub software: bool,
    /// The outcome. Only [`Status::Ok`] can be ranked.
    pub status: Status,
    /// Why the case is unsupported or failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A hash of the scene's geometry, materials, lights and views.
    #[serde(default)]
    pub fingerprint: String,
    /// The requested render settings.
    #[serde(default)]
    pub settings: Settings,
    /// The geometry conversions that the renderer applied.
    #[serde(default)]
    pub conversions: Vec<Conversion>,
    /// The approximate methods that the renderer used, such as "shadow maps".
    #[serde(default)]
    pub approximations: Vec<String>,
    /// Whether preparation had access to the camera and lights, which moves work out of the timed frames.
    #[serde(default)]
    pub previewed: bool,
    /// The preparation time, including conversions and excluding scene loading.
    pub prepare_ns: u64,
    /// GPU only: the shader compilation time, which `prepare_ns` excludes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile_ns: Option<u64>,
    /// GPU only: the part of `prepare_ns` that uploaded the scene.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload_ns: Option<u64>,
    /// GPU only: the time to read back one image, which frame times exclude.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_back_ns: Option<u64>,
    /// The peak memory of the worker process, including the scene, if the operating system reports it.
    pub peak_memory_bytes: Option<u64>,
    /// The fraction, from 0 to 1, of its threads' CPUs that other processes used while its scene was timed.
    /// Absent on a GPU, and where the operating system does not report it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_contention: Option<f64>,
    /// The work counters of the frame at time 0.
    #[serde(default)]
    pub counters: BTreeMap<String, u64>,
    /// The difference from the reference: `region_flip` of the worst view, and the other metrics of the frame at
    /// time 0. Absent if the case was not verified.
    pub score: Option<Score>,
    /// The image files of the case.
    #[serde(default, rename = "pictures")]
    pub images: ImagePaths,
    /// The timed frames.
    #[serde(flatten)]
    pub timings: Timings,
}

impl Case {
    /// Whether the case uses no approximation and no lossy conversion, so that its image must match the reference.
    pub fn is_exact(&self) -> bool {
        self.approximations.is_empty() && self.conversions.iter().all(|conversion| conversion.lossless)
    }

    /// The error that `--max-error` limits: [`Score::region_flip`], or the mean FLIP in files without it.
    pub fn error(&self) -> Option<f64> {
        self.score.map(|score| score.region_flip.unwrap_or(score.flip))
    }

    /// The frames per second, if the status is `ok`. The [`ErrorLimit`](crate::ErrorLimit) is not applied.
    pub fn timed_fps(&self) -> Option<f64> {
        self.timings.fps().filter(|_| self.status == Status::Ok)
    }
}

/// The outcome of a case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The case completed, and did not fail verification.
    #[default]
    Ok,
    /// The renderer does not support the scene.
    Unsupported,
    /// The worker crashed or timed out, or an exact case did not match the reference image.
    Failed,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The render settings of a case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The image width in pixels.
    pub width: u32,
    /// The image height in pixels.
    pub height: u32,
    /// `none`, or a comma-separated list of effects.
    pub effects: String,
    /// Samples per pixel.
    pub samples: u32,
    /// The number of render threads.
    pub threads: usize,
    /// The number of views in one pass over the scene.
    pub views: usize,
    /// The value of each renderer parameter, by name.
    #[serde(rename = "knobs")]
    pub parameters: BTreeMap<String, f64>,
}

/// A conversion of geometry to another representation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversion {
    /// Such as "meshes to voxels".
    pub name: String,
    /// Whether the surface is preserved exactly.
    pub lossless: bool,
}

/// Metrics of the difference between an image and the reference image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// Mean LDR-FLIP: 0 for identical images, and at most 1.
    pub flip: f64,
    /// Structural similarity: 1 for identical images.
    pub ssim: f64,
    /// Peak signal-to-noise ratio in decibels; absent for identical images, where it is infinite.
    pub psnr: Option<f64>,
    /// The fraction of pixels, from 0 to 1, with a channel that differs by more than 2 code values.
    #[serde(rename = "wrong_share")]
    pub mismatch_fraction: f64,
    /// Mean LDR-FLIP of the worst image region, which is independent of the rest of the image. The error limit applies
    /// to it. Absent in results of version 0.1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region_flip: Option<f64>,
}

/// Paths of PNG files, relative to the directory of the results file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImagePaths {
    /// The rendered image.
    pub frame: Option<String>,
    /// The reference image. The cases of one scene name the same file.
    pub reference: Option<String>,
    /// The per-pixel FLIP error, as a heat map.
    pub flip: Option<String>,
    /// The per-pixel traversal cost, as a heat map.
    #[serde(rename = "work", skip_serializing_if = "Option::is_none")]
    pub cost_map: Option<String>,
    /// The range and unit of `cost_map`, such as "0 to 120 steps for each pixel".
    #[serde(rename = "work_scale", skip_serializing_if = "Option::is_none")]
    pub cost_scale: Option<String>,
}
