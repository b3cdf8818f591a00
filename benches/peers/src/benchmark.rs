//! Measures each workload with one `renderbench run` that holds our renderer and all of its baselines.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use rand::SeedableRng;
use rand_pcg::Pcg32;
use renderbench_metrics::PixelTolerance;
use renderbench_results::{Case, Device, Run, Status};

use crate::installation::resolve_installed_path;
use crate::peer::Peer;
use crate::scenes::SceneGenerator;
use crate::table::{self, Comparison, Measurement};
use crate::workloads::{INTERIOR_WORKLOAD, Metric, WORKLOADS, Workload};

/// A driver reports one BVH build per run, so [`Metric::BuildTime`] is the minimum over this many runs.
const BUILD_RUN_COUNT: usize = 3;

#[derive(Args)]
pub struct Benchmark {
    /// Workloads to measure [default: all of the device]
    #[arg(value_name = "WORKLOAD")]
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name)))]
    workloads: Vec<String>,
    /// Measure the GPU workloads
    #[arg(long)]
    gpu: bool,
    /// Random seed of the cameras, lights and geometry
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Model file that replaces the built-in knot
    #[arg(long, value_name = "FILE")]
    mesh: Option<String>,
    /// glTF file of an interior, for the workload trace-interior
    #[arg(long, value_name = "FILE")]
    interior: Option<String>,
    /// Approximate measurement time per renderer
    #[arg(long, default_value_t = 1.0)]
    seconds: f64,
    /// The renderbench executable to measure [default: the release build]
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Directory for each workload's scene, command, results and report [default: target/peers/races]
    #[arg(long = "out", value_name = "DIR")]
    output_directory: Option<PathBuf>,
}

impl Benchmark {
    /// Measures and prints the selected workloads. Returns whether all met their target ratios.
    pub fn run_workloads(&self) -> Result<bool> {
        let mut all_targets_met = true;
        table::print_header()?;
        for workload in WORKLOADS.iter().filter(|workload| self.is_selected(workload)) {
            let result = self.measure_workload(workload);
            match &result {
                Ok(comparison) => table::print_comparison(workload, comparison)?,
                Err(error) => table::print_failure(workload, error)?,
            }
            all_targets_met &= result.is_ok_and(|comparison| comparison.meets_target(workload));
        }
        Ok(all_targets_met)
    }

    fn is_selected(&self, workload: &Workload) -> bool {
        if !self.workloads.is_empty() {
            return self.workloads.iter().any(|name| name == workload.name);
        }
        (workload.device == Device::Gpu) == self.gpu
            && (workload.name != INTERIOR_WORKLOAD || self.interior.is_some())
    }

    fn measure_workload(&self, workload: &Workload) -> Result<Comparison> {
        let root = self.output_directory.clone().map_or_else(|| resolve_installed_path("races"), Ok)?;
        let directory = root.join(workload.name);
        std::fs::create_dir_all(&directory)
            .with_context(|| format!("cannot create {}", directory.display()))?;
        let scene = (workload.create_scene)(&mut SceneGenerator {
            rng: Pcg32::seed_from_u64(self.seed),
            directory: &directory,
            mesh_path: self.mesh.as_deref(),
            interior_path: self.interior.as_deref(),
        })?;
        std::fs::write(directory.join("scene.json"), scene.to_string())?;
        let command = self.build_command(workload, &directory)?;
        std::fs::write(
            directory.join("command"),
            shlex::try_join(command.iter().map(String::as_str))? + "\n",
        )?;

        let run_count = if workload.metric == Metric::BuildTime { BUILD_RUN_COUNT } else { 1 };
        let mut cases = Vec::new();
        for _ in 0..run_count {
            let output = Command::new(&command[0]).args(&command[1..]).output();
            let output = output.with_context(|| format!("cannot start {}", command[0]))?;
            // Status 1 means that a case failed, as a baseline does where its back-face culling changes the image.
            ensure!(
                matches!(output.status.code(), Some(0 | 1)),
                "{}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
            cases.extend(Run::read(&directory)?.cases);
        }
        let (candidates, baselines): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| case.renderer == workload.renderer);
        Ok(Comparison {
            baseline: select_best_case(&baselines, workload, &directory)?,
            candidate: select_best_case(&candidates, workload, &directory)?,
        })
    }

    /// Returns the executable and arguments of the workload's `renderbench run`.
    fn build_command(&self, workload: &Workload, directory: &Path) -> Result<Vec<String>> {
        let binary =
            self.binary.clone().map_or_else(|| resolve_installed_path("../release/renderbench"), Ok)?;
        let mut command =
            vec![path_to_string(&binary)?, "run".into(), path_to_string(&directory.join("scene.json"))?];
        let mut add_option =
            |flag: &str, value: &dyn ToString| command.extend([format!("--{flag}"), value.to_string()]);
        add_option("out", &path_to_string(directory)?);
        add_option("device", &workload.device);
        add_option("size", &workload.size);
        add_option("effects", &workload.effects);
        if let Some(thread_count) = workload.thread_count {
            add_option("threads", &thread_count);
        }
        if workload.metric == Metric::FrameTime {
            add_option("seconds", &self.seconds)
        } else {
            add_option("frames", &1)
        }
        let worker = path_to_string(&std::env::current_exe()?)?;
        for &name in [workload.renderer].iter().chain(workload.baselines) {
            match Peer::find_by_name(name) {
                Some(peer) if !peer.is_installed() => continue,
                Some(_) => {
                    add_option("with", &format!("{name}={} worker {name}", shlex::try_quote(&worker)?))
                }
                None => add_option("renderer", &name),
            }
            if let Some(step) = workload.fixed_step {
                add_option("set", &format!("{name}.step={step}"));
            }
        }
        Ok(command)
    }
}

fn path_to_string(path: &Path) -> Result<String> {
    path.to_str().map(String::from).with_context(|| format!("path {} is not UTF-8", path.display()))
}

/// Returns the smallest measurement among the valid cases, or else the first case's error.
///
/// Validity is the workload's own mismatch limit. The run's FLIP limit and ranks do not affect it.
fn select_best_case(cases: &[&Case], workload: &Workload, directory: &Path) -> Result<Measurement> {
    let mut measurements = Vec::new();
    let mut first_error = None;
    for case in cases {
        match evaluate_case(case, workload, directory) {
            Ok(measurement) => measurements.push(measurement),
            Err(error) => first_error = first_error.or(Some(error.context(case.renderer.clone()))),
        }
    }
    let best = measurements.into_iter().min_by(|a, b| a.value.total_cmp(&b.value));
    best.ok_or_else(|| {
        first_error.unwrap_or_else(|| anyhow!("no driver is installed for {}", workload.baselines.join(", ")))
    })
}

/// Verifies the case's image and reads its metric. The scenes are static, so the stored image is the only view.
fn evaluate_case(case: &Case, workload: &Workload, directory: &Path) -> Result<Measurement> {
    ensure!(case.status == Status::Ok, "{}", case.reason.as_deref().unwrap_or_default());
    let read_image = |path: &Option<String>| -> Result<_> {
        Ok(image::open(directory.join(path.as_ref().context("the case was not verified")?))?.into_rgb8())
    };
    let mismatch_fraction = PixelTolerance::Neighborhood.compute_mismatch_fraction(
        &read_image(&case.images.frame)?,
        &read_image(&case.images.reference)?,
        None,
    )?;
    ensure!(
        mismatch_fraction <= workload.max_mismatch_fraction,
        "{:.2}% of the pixels are mismatched; the limit is {:.2}%",
        100.0 * mismatch_fraction,
        100.0 * workload.max_mismatch_fraction,
    );
    let value = match workload.metric {
        Metric::FrameTime => case.timings.median_ns().context("the case has no timed frame")?,
        Metric::BuildTime => case.counters.get("build_ns").copied().unwrap_or(case.prepare_ns),
        Metric::PeakMemory => case.peak_memory_bytes.context("the case has no `peak_memory_bytes`")?,
    };
    Ok(Measurement { renderer: case.renderer.clone(), value: value as f64 / 1e6, mismatch_fraction })
}
