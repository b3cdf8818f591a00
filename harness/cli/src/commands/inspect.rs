//! `inspect`.

use anyhow::Result;
use clap::Args;

use crate::options::SceneArgs;
use crate::terminal::{print, print_json};

#[derive(Args)]
pub struct InspectCommand {
    /// A built-in scene name, a scene file or a model file
    scene: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scene_args: SceneArgs,
}

impl InspectCommand {
    pub fn execute(self) -> Result<()> {
        let statistics = self.scene_args.load_scene(&self.scene)?.inspect();
        if self.json {
            return Ok(print_json(&statistics)?);
        }
        let fields = serde_json::to_value(statistics)?;
        for (name, value) in fields.as_object().into_iter().flatten() {
            match (value.get("min"), value.get("max")) {
                (Some(min), Some(max)) => print(format_args!("{name:<11} {min} to {max}"))?,
                _ => print(format_args!("{name:<11} {value}"))?,
            }
        }
        Ok(())
    }
}
