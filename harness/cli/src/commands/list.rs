//! `list`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;
use renderbench_io::{BUILTINS, Scene, Suite};
use renderbench_measure::RunConfig;
use renderbench_registry as registry;
use renderbench_render::Parameter;
use renderbench_results::Device;
use renderbench_session::Technique;
use serde::Serialize;
use serde_json::{Value, json};

use crate::options::{RenderingArgs, SceneArgs};
use crate::terminal::{Style, print, print_json};

#[derive(Args)]
pub struct ListCommand {
    /// Print only the support matrix, for these scenes
    #[arg(value_name = "SCENE")]
    scenes: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rendering: RenderingArgs,
    #[command(flatten)]
    scene_args: SceneArgs,
}

impl ListCommand {
    pub fn execute(self) -> Result<()> {
        let config = self.rendering.create_config_for_any_machine(&[])?;
        let lists_all = self.scenes.is_empty();
        let sources = if lists_all {
            BUILTINS.iter().map(|builtin| builtin.name.into()).collect()
        } else {
            self.scenes
        };
        let techniques: Vec<_> =
            registry::list_all().filter(|technique| technique.supports_device(config.device)).collect();
        let mut entries = Vec::new();
        for source in sources {
            let scene = self.scene_args.load_scene(&source)?;
            entries.extend(techniques.iter().map(|technique| SupportEntry::new(technique, &scene, &config)));
        }
        if self.json {
            return Ok(print_json(&serialize_listing(&entries))?);
        }
        if lists_all {
            print(format_catalogue())?;
        }
        let matrix = format_support_matrix(&techniques, &entries);
        Ok(print(format_args!("{matrix}\n\n ~ the image is approximate\n\n{}", format_details(&entries)))?)
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Support {
    Native,
    Converted,
    #[serde(rename = "declined")]
    Unsupported,
}

/// How one technique would render one scene.
#[derive(Serialize)]
struct SupportEntry {
    scene: String,
    renderer: &'static str,
    #[serde(rename = "drawn")]
    support: Support,
    #[serde(rename = "exact")]
    is_exact: bool,
    /// The conversions and approximations, or why the scene is unsupported.
    details: Vec<String>,
}

impl SupportEntry {
    fn new(technique: &Technique, scene: &Scene, config: &RunConfig) -> Self {
        let (support, is_exact, details) = match technique
            .plan_pass(scene, &config.create_options(technique.name))
        {
            Err(reason) => (Support::Unsupported, false, vec![format!("unsupported: {reason}")]),
            Ok(plan) => {
                let conversions =
                    plan.conversions.iter().map(|conversion| format!("converts {}", conversion.name));
                let approximations =
                    plan.approximations.iter().map(|method| format!("approximates by {method}"));
                let support = if plan.conversions.is_empty() { Support::Native } else { Support::Converted };
                (support, plan.is_exact(), conversions.chain(approximations).collect())
            }
        };
        Self { scene: scene.name.clone(), renderer: technique.name, support, is_exact, details }
    }

    fn format_cell(&self) -> String {
        let suffix = if self.is_exact { "" } else { " ~" };
        match self.support {
            Support::Native => format!("native{suffix}"),
            Support::Converted => format!("converted{suffix}"),
            Support::Unsupported => "unsupported".into(),
        }
    }
}

fn get_suite_name(suite: Suite) -> &'static str {
    if suite == Suite::Default { "default" } else { "full" }
}

fn list_devices(technique: &Technique) -> Vec<Device> {
    [Device::Cpu, Device::Gpu].into_iter().filter(|&device| technique.supports_device(device)).collect()
}

fn list_parameter_devices(technique: &Technique, parameter: &Parameter) -> Vec<Device> {
    let has_parameter =
        |&device: &Device| technique.get_parameters(device).iter().any(|other| other.name == parameter.name);
    list_devices(technique).into_iter().filter(has_parameter).collect()
}

fn format_devices(devices: &[Device]) -> String {
    devices.iter().map(Device::to_string).collect::<Vec<_>>().join(", ")
}

/// Formats the tables of built-in scenes, renderers and parameters.
fn format_catalogue() -> String {
    let scenes = BUILTINS
        .iter()
        .map(|scene| [scene.name, get_suite_name(scene.suite), scene.summary].map(String::from));
    let renderers = registry::list_all().map(|technique| {
        [technique.name.into(), format_devices(&list_devices(technique)), technique.summary.into()]
    });
    let parameters = registry::list_all().flat_map(|technique| {
        technique.knobs.iter().map(|parameter| {
            let [min, max] = parameter.range;
            [
                format!("{}.{}", technique.name, parameter.name),
                format_devices(&list_parameter_devices(technique, parameter)),
                parameter.default.to_string(),
                format!("{min} to {max}"),
                parameter.description.to_string(),
            ]
        })
    });
    let tables = [
        Style::Terminal.format_table(&["SCENE", "SUITE", ""], 0..0, scenes),
        Style::Terminal.format_table(&["RENDERER", "DEVICE", ""], 0..0, renderers),
        Style::Terminal.format_table(&["PARAMETER", "DEVICE", "DEFAULT", "RANGE", ""], 0..0, parameters),
    ];
    tables.join("\n\n") + "\n"
}

/// `entries` is in row-major order, with a row per scene and a column per technique.
fn format_support_matrix(techniques: &[&Technique], entries: &[SupportEntry]) -> String {
    let header: Vec<_> =
        ["SUPPORT MATRIX"].into_iter().chain(techniques.iter().map(|technique| technique.name)).collect();
    let rows = entries
        .chunks(techniques.len())
        .map(|row| [row[0].scene.clone()].into_iter().chain(row.iter().map(SupportEntry::format_cell)));
    Style::Terminal.format_table(&header, 0..0, rows)
}

/// Formats each renderer's distinct details, with the scenes to which they apply.
fn format_details(entries: &[SupportEntry]) -> String {
    let mut scenes_by_detail: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for entry in entries {
        for detail in &entry.details {
            scenes_by_detail.entry((entry.renderer, detail)).or_default().push(&entry.scene);
        }
    }
    let lines = scenes_by_detail
        .iter()
        .map(|((renderer, detail), scenes)| format!(" {renderer} {detail} ({})", scenes.join(", ")));
    lines.map(|line| Style::Terminal.escape_text(&line)).collect::<Vec<_>>().join("\n")
}

fn serialize_listing(entries: &[SupportEntry]) -> Value {
    let scenes = BUILTINS.iter().map(
        |scene| json!({"name": scene.name, "suite": get_suite_name(scene.suite), "summary": scene.summary}),
    );
    json!({
        "scenes": Value::from_iter(scenes),
        "renderers": Value::from_iter(registry::list_all().map(serialize_technique)),
        "abilities": entries,
    })
}

fn serialize_technique(technique: &Technique) -> Value {
    let parameters = technique.knobs.iter().map(|parameter| {
        json!({
            "name": parameter.name,
            "summary": parameter.description,
            "devices": list_parameter_devices(technique, parameter),
            "default": parameter.default,
            "range": parameter.range,
            "whole": parameter.is_integer(),
        })
    });
    json!({
        "name": technique.name,
        "summary": technique.summary,
        "devices": list_devices(technique),
        "knobs": Value::from_iter(parameters),
    })
}
