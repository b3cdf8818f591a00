//! Selection of the scenes, renderers and devices to benchmark.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use renderbench_io::{BUILTINS, Suite};
use renderbench_measure::{RendererCommand, RunConfig, SceneDescriptor, find_hardware_adapter};
use renderbench_registry as registry;
use renderbench_results::{Device, Shard};

use crate::options::{RenderingArgs, SceneArgs};
use crate::parsers::{find_technique, parse_external_program, parse_seconds};
use crate::terminal::log_warning;
use crate::worker::get_current_program;

/// The cases of `run` and `gate`.
#[derive(Args)]
pub struct SelectionArgs {
    /// Built-in scene names, scene files or model files [default: the suite]
    #[arg(value_name = "SCENE")]
    pub scenes: Vec<String>,
    /// The built-in scenes to use if no SCENE is given
    #[arg(long, default_value = "default", conflicts_with = "scenes")]
    suite: SuiteName,
    /// Renderers [default: all ranked renderers]
    #[arg(long = "renderer", value_name = "A,B", value_delimiter = ',')]
    pub renderers: Vec<String>,
    /// Add an external renderer that implements the worker protocol
    #[arg(long = "with", value_name = "NAME=COMMAND", value_parser = parse_external_renderer)]
    pub external_renderers: Vec<RendererCommand>,
    /// Split the scenes into N shards, and use only shard K
    #[arg(long, value_name = "K/N", value_parser = parse_shard)]
    pub shard: Option<Shard>,
    /// Timeout for preparing a case, and for each frame
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = parse_seconds)]
    timeout: Duration,
    #[command(flatten)]
    rendering: RenderingArgs,
    #[command(flatten)]
    scene_args: SceneArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum SuiteName {
    Default,
    Full,
}

/// The renderers that are ranked against each other on one device.
pub struct DeviceGroup {
    pub config: RunConfig,
    pub renderers: Vec<RendererCommand>,
}

impl SelectionArgs {
    pub fn create_config(&self) -> Result<RunConfig> {
        Ok(RunConfig { timeout: self.timeout, ..self.rendering.create_config(&self.external_renderers)? })
    }

    /// Returns the selected built-in renderers, followed by the external ones.
    pub fn list_renderers(&self) -> Result<Vec<RendererCommand>> {
        let builtin_renderers = self.list_builtin_renderers(self.rendering.device.unwrap_or_default())?;
        Ok([builtin_renderers, self.external_renderers.clone()].concat())
    }

    /// Returns a group for `--device` or, by default, one for the CPU and one for any hardware GPU.
    pub fn list_device_groups(&self) -> Result<Vec<DeviceGroup>> {
        let default_group = DeviceGroup { config: self.create_config()?, renderers: self.list_renderers()? };
        if self.rendering.device.is_some() || find_hardware_adapter().is_none() {
            return Ok(vec![default_group]);
        }
        let gpu_group = DeviceGroup {
            config: RunConfig { device: Device::Gpu, ..default_group.config.clone() },
            renderers: self.list_builtin_renderers(Device::Gpu)?,
        };
        let mut groups = vec![default_group, gpu_group];
        for DeviceGroup { config, renderers } in &mut groups {
            renderers.retain(|command| {
                registry::find(&command.renderer)
                    .map_or(true, |technique| technique.supports_device(config.device))
            });
        }
        Ok(groups)
    }

    fn list_builtin_renderers(&self, device: Device) -> Result<Vec<RendererCommand>> {
        let mut external_names = HashSet::new();
        for RendererCommand { renderer, .. } in &self.external_renderers {
            ensure!(
                registry::find(renderer).is_err() && external_names.insert(renderer),
                "--with: the name `{renderer}` is taken by another renderer"
            );
        }
        let mut techniques =
            if self.renderers.is_empty() { registry::list_ranked(device) } else { Vec::new() };
        for name in iter_unique(&self.renderers).filter(|name| !external_names.contains(name)) {
            techniques.push(find_technique(name)?);
        }
        let program = get_current_program()?;
        Ok(techniques
            .iter()
            .map(|technique| RendererCommand { renderer: technique.name.into(), program: program.clone() })
            .collect())
    }

    /// Returns the scenes of this shard, each followed by its isometric variant if `renderers` needs one.
    ///
    /// The scenes of all shards are loaded, so that errors precede any measurement and the shards agree on names.
    pub fn load_scenes(&self, renderers: &[RendererCommand]) -> Result<Vec<SceneDescriptor>> {
        let load_scene = |source| SceneDescriptor::load(source, &self.scene_args.to_load_options());
        let mut all_scenes =
            self.list_scene_sources().into_iter().map(load_scene).collect::<Result<Vec<_>, _>>()?;
        disambiguate_names(&mut all_scenes);

        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        let has_isometric = renderers.iter().any(|command| command.renderer == "isometric");
        let mut scenes = Vec::new();
        for scene in all_scenes.into_iter().skip(index - 1).step_by(count) {
            scene.warnings.iter().for_each(log_warning);
            let variant = if has_isometric { scene.create_isometric_variant()? } else { None };
            scenes.push(scene);
            scenes.extend(variant);
        }
        disambiguate_names(&mut scenes);
        Ok(scenes)
    }

    fn list_scene_sources(&self) -> Vec<&str> {
        if !self.scenes.is_empty() {
            return iter_unique(&self.scenes).map(String::as_str).collect();
        }
        let suite = BUILTINS
            .iter()
            .filter(|builtin| self.suite == SuiteName::Full || builtin.suite == Suite::Default);
        suite.map(|builtin| builtin.name).collect()
    }
}

fn iter_unique(names: &[String]) -> impl Iterator<Item = &String> {
    let mut seen = HashSet::new();
    names.iter().filter(move |&name| seen.insert(name))
}

/// Replaces duplicate names with source paths, then appends a 1-based index to any that still collide.
fn disambiguate_names(scenes: &mut [SceneDescriptor]) {
    rename_duplicates(scenes, |_, scene| scene.source.clone());
    rename_duplicates(scenes, |index, scene| format!("{} #{}", scene.name, index + 1));
}

fn rename_duplicates(scenes: &mut [SceneDescriptor], create_name: fn(usize, &SceneDescriptor) -> String) {
    let mut seen = HashSet::new();
    let duplicates: HashSet<_> =
        scenes.iter().map(|scene| scene.name.clone()).filter(|name| !seen.insert(name.clone())).collect();
    for (index, scene) in scenes.iter_mut().enumerate().filter(|(_, scene)| duplicates.contains(&scene.name))
    {
        scene.name = create_name(index, scene);
    }
}

fn parse_external_renderer(text: &str) -> Result<RendererCommand, &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let (name, command) = parts.ok_or("expected the form NAME=COMMAND")?;
    Ok(RendererCommand { renderer: name.into(), program: parse_external_program(command)? })
}

fn parse_shard(text: &str) -> Result<Shard, String> {
    text.split_once('/')
        .and_then(|(index, count)| Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? }))
        .filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= Shard::MAX_COUNT)
        .ok_or_else(|| format!("expected K/N with 1 ≤ K ≤ N ≤ {}, such as 2/4", Shard::MAX_COUNT))
}
