//! Groups of arguments that several commands share.

use std::collections::BTreeMap;

use anyhow::{Context, Error, Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use renderbench_io::{CameraKind, LoadOptions, Scene, Up};
use renderbench_measure::{RendererCommand, RunConfig, find_adapter};
use renderbench_model::{Effects, Size};
use renderbench_registry as registry;
use renderbench_results::{DEFAULT_MAX_ERROR, Device};
use renderbench_session::Options;
use renderbench_simd::Simd;

use crate::parsers::{
    MAX_THREAD_COUNT, create_count_parser, find_technique, parse_finite, parse_max_error, parse_positive,
    parse_size, validate_image_size,
};
use crate::terminal::log_warning;

/// The error limit of `run` and `claims`.
#[derive(Args)]
pub struct ErrorLimitArgs {
    /// Rank only cases whose worst image region is within this FLIP error, from 0 to 1
    #[arg(long, value_name = "FLIP", default_value_t = DEFAULT_MAX_ERROR)]
    #[arg(value_parser = parse_max_error, allow_negative_numbers = true)]
    pub max_error: f64,
}

#[derive(Args)]
#[command(next_help_heading = "Scene")]
pub struct SceneArgs {
    /// Random seed of the built-in scenes
    #[arg(long, value_name = "N", default_value_t = LoadOptions::default().seed)]
    seed: u64,
    /// Scale factor for the amount of geometry in the built-in scenes
    #[arg(long, value_name = "FACTOR", default_value_t = LoadOptions::default().complexity)]
    #[arg(value_parser = parse_positive)]
    complexity: f64,
    /// Up axis of a model file: x, y, z, -x, -y or -z
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true)]
    up: Option<Up>,
    /// Replace the camera with an automatic one: perspective, orthographic or isometric
    #[arg(long, value_name = "KIND")]
    camera: Option<CameraKind>,
}

impl SceneArgs {
    pub fn to_load_options(&self) -> LoadOptions {
        LoadOptions { seed: self.seed, complexity: self.complexity, up: self.up, camera: self.camera }
    }

    /// Loads the scene `source` and logs its warnings.
    pub fn load_scene(&self, source: &str) -> Result<Scene> {
        let scene = Scene::load(source, &self.to_load_options())?;
        scene.warnings.iter().for_each(log_warning);
        Ok(scene)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Rendering")]
pub struct RenderingArgs {
    /// Image size in pixels
    #[arg(long, value_name = "WxH", default_value_t = Options::default().size, value_parser = parse_size)]
    size: Size,
    /// `none`, or a comma-separated list such as shadows,reflections [default: the scene's]
    #[arg(long, value_name = "LIST")]
    effects: Option<Effects>,
    /// Supersampling: samples per pixel
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = PossibleValuesParser::new(["1", "4", "9", "16"]).try_map(|text| text.parse::<u32>()))]
    samples: u32,
    /// Number of render threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = create_count_parser(MAX_THREAD_COUNT))]
    threads: Option<usize>,
    /// SIMD instruction set: scalar, avx2, avx512 or neon [default: the widest available]
    #[arg(long, value_name = "LEVEL")]
    simd: Option<Simd>,
    /// Rendering device [default: cpu; `run` also uses a hardware GPU if there is one]
    #[arg(long, value_parser = PossibleValuesParser::new(["cpu", "gpu"]).map(parse_device))]
    pub device: Option<Device>,
    /// Set a renderer parameter; `renderbench list` shows them
    #[arg(long = "set", value_name = "RENDERER.PARAMETER=VALUE", value_parser = parse_parameter_override)]
    overrides: Vec<ParameterOverride>,
}

impl RenderingArgs {
    /// Like [`Self::create_config_for_any_machine`], and also requires an adapter for `--device gpu`.
    pub fn create_config(&self, external_renderers: &[RendererCommand]) -> Result<RunConfig> {
        if self.device == Some(Device::Gpu) {
            // Formatting discards the `RenderError` type, so that this exits as invalid usage.
            find_adapter().map_err(|error| Error::msg(format!("--device gpu: {error}")))?;
        }
        self.create_config_for_any_machine(external_renderers)
    }

    /// Validates the arguments, except for the parameters of `external_renderers`, which validate their own.
    pub fn create_config_for_any_machine(&self, external_renderers: &[RendererCommand]) -> Result<RunConfig> {
        let device = self.device.unwrap_or_default();
        let samples_per_axis = self.samples.isqrt();
        validate_image_size(self.size, samples_per_axis)?;

        let mut parameters: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
        for parameter in &self.overrides {
            if !external_renderers.iter().any(|external| external.renderer == parameter.renderer) {
                parameter.validate(device).context("--set")?;
            }
            let values = parameters.entry(parameter.renderer.clone()).or_default();
            values.insert(parameter.name.clone(), parameter.value);
        }
        let options = Options {
            size: self.size,
            effects: self.effects,
            samples_per_axis,
            threads: self.threads.unwrap_or(0),
            simd: self.simd.unwrap_or_else(Simd::best),
            ..Options::default()
        };
        Ok(RunConfig { device, options, parameters, ..RunConfig::default() })
    }
}

/// One value of `--set`.
#[derive(Clone)]
struct ParameterOverride {
    renderer: String,
    name: String,
    value: f64,
}

impl ParameterOverride {
    fn validate(&self, device: Device) -> Result<()> {
        let Self { renderer, name, value } = self;
        let technique = find_technique(renderer)?;
        registry::validate_parameter(technique, name, *value).map_err(Error::msg)?;
        ensure!(
            technique.get_parameters(device).iter().any(|parameter| parameter.name == name),
            "{renderer}.{name} applies only on the CPU"
        );
        Ok(())
    }
}

fn parse_parameter_override(text: &str) -> Result<ParameterOverride, &'static str> {
    let parts = text.rsplit_once('=').and_then(|(key, value)| Some((key.rsplit_once('.')?, value)));
    let ((renderer, name), value) = parts.ok_or("expected the form fixed-step.step=0.05")?;
    Ok(ParameterOverride { renderer: renderer.into(), name: name.into(), value: parse_finite(value)? })
}

fn parse_device(name: String) -> Device {
    if name == "gpu" { Device::Gpu } else { Device::Cpu }
}
