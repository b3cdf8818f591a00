//! The `--baseline` of `gate` and `calibrate`.

use std::path::{Path, absolute};
use std::time::Duration;

use anyhow::{Context, Result};
use renderbench_measure::protocol::Catalogue;
use renderbench_measure::{RendererCommand, SceneDescriptor, WorkerProgram, get_cache_directory, is_builtin};
use renderbench_regression::baseline::{self, BuiltRevision};
use renderbench_results::Build;

use crate::terminal::log;

/// The build of renderbench against which the current one is measured.
pub struct Baseline {
    pub program: WorkerProgram,
    pub catalogue: Catalogue,
    /// Holds the lock on the build directory while `program` is in use.
    _built_revision: Option<BuiltRevision>,
}

impl Baseline {
    /// `source` is a binary, or a git revision, which is built with the profile of `build`.
    pub fn new(source: &str, build: &Build, timeout: Duration) -> Result<Self> {
        let path = Path::new(source);
        let built_revision = (!path.is_file()).then(|| build_revision(source, build)).transpose()?;
        let binary = built_revision.as_ref().map_or(path, |revision| &revision.binary);
        let program = WorkerProgram::renderbench(absolute(binary)?);
        let catalogue = program
            .query_catalogue(timeout)
            .with_context(|| format!("--baseline `{source}` is not a compatible renderbench binary"))?;
        Ok(Self { program, catalogue, _built_revision: built_revision })
    }

    /// Returns `None` if the baseline lacks `renderer`, or if `scene` is a built-in scene that it lacks.
    pub fn find_renderer(&self, scene: &SceneDescriptor, renderer: &str) -> Option<RendererCommand> {
        let Catalogue { scenes, ranked, on_request } = &self.catalogue;
        let has_scene = scenes.contains(&scene.source) || !is_builtin(&scene.source);
        let has_renderer = ranked.iter().chain(on_request).any(|name| name == renderer);
        (has_scene && has_renderer)
            .then(|| RendererCommand { renderer: renderer.into(), program: self.program.clone() })
    }
}

fn build_revision(revision: &str, build: &Build) -> Result<BuiltRevision> {
    let commit = baseline::resolve_revision(revision)
        .with_context(|| format!("--baseline `{revision}` is neither a file nor a git revision"))?;
    let cache_directory =
        get_cache_directory().context("cannot find a cache directory to build the baseline in")?;
    let build_directory = cache_directory.join("baseline");
    log(format_args!("Building {commit:.10} in {}", build_directory.display()));
    baseline::build_revision(&commit, build.profile == "release", &build_directory)
        .with_context(|| format!("cannot build `{revision}`"))
}
