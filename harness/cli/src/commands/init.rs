//! `init`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use renderbench_io::generate_starter_scene;

use crate::options::SceneArgs;
use crate::terminal::log_written_file;

#[derive(Args)]
pub struct InitCommand {
    /// A model file
    model: PathBuf,
    /// The scene file to create; it must not exist [default: the model's name with .json, in the current directory]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    scene_args: SceneArgs,
}

impl InitCommand {
    pub fn execute(self) -> Result<()> {
        let default_path = Path::new(self.model.file_name().unwrap_or_default()).with_extension("json");
        let path = self.out.unwrap_or(default_path);
        let directory = path.parent().unwrap_or(&path);
        let text = generate_starter_scene(&self.model, directory, &self.scene_args.to_load_options())?;
        File::create_new(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
        log_written_file(&path);
        Ok(())
    }
}
