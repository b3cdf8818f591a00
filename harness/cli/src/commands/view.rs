//! `view`.

use anyhow::Result;
use clap::Args;
use renderbench_viewer::{ViewerState, open_window};

use crate::options::{RenderingArgs, SceneArgs};
use crate::parsers::find_technique;
use crate::terminal::print;

#[derive(Args)]
pub struct ViewCommand {
    /// A built-in scene name, a scene file or a model file
    scene: String,
    /// The initial renderer
    #[arg(long, value_name = "NAME", default_value = "raytrace")]
    renderer: String,
    #[command(flatten)]
    rendering: RenderingArgs,
    #[command(flatten)]
    scene_args: SceneArgs,
}

impl ViewCommand {
    pub fn execute(self) -> Result<()> {
        let technique = find_technique(&self.renderer)?;
        let config = self.rendering.create_config(&[])?;
        let scene = self.scene_args.load_scene(&self.scene)?;
        open_window(ViewerState::new(scene, technique, config), print)
    }
}
