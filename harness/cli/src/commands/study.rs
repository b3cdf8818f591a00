//! `sweep` and `claims`.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use renderbench_io::COMPLEXITY_RANGE;
use renderbench_measure::{catch_interrupts, create_run, is_builtin};
use renderbench_model::Size;
use renderbench_report::{Cell, StudySection, Table, list_page_patterns};
use renderbench_results::{Build, Run, with_format_version, write_json};
use renderbench_session::Options;
use renderbench_study::sweep::{Axis, Setting, SweepRequest};
use renderbench_study::{STUDY_FILE, StudyPlan, claims};

use crate::exit_status::Outcome;
use crate::options::{ErrorLimitArgs, RenderingArgs, SceneArgs};
use crate::output::OutputArgs;
use crate::output_directory::commit_output;
use crate::parsers::{
    MAX_THREAD_COUNT, find_techniques, parse_finite, parse_max_error, parse_seconds, parse_size,
    validate_image_size,
};
use crate::terminal::{Progress, Style, log_warning, print, print_json};
use crate::worker::get_current_program;

/// The names of all charts that a study can write.
const CHART_PATTERNS: [&str; 5] =
    ["sweep", "accelerations", "equal-quality", "speed-against-error", "claim-*"];

#[derive(Args)]
pub struct SweepCommand {
    /// resolution, complexity, threads, simd, effects, quality, accelerations or RENDERER.PARAMETER
    /// [default: quality with --max-error, resolution for a file, otherwise complexity]
    axis: Option<String>,
    /// A built-in scene name, a scene file or a model file [default: knot for complexity, otherwise shapes]
    scene: Option<String>,
    /// The values to measure, such as 640x360,1280x720 or none,shadows+occlusion [default: depends on the axis]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    values: Vec<String>,
    /// Renderers [default: all ranked renderers, or the parameter's]
    #[arg(long = "renderer", value_name = "A,B", value_delimiter = ',')]
    renderers: Vec<String>,
    /// Rank only settings whose worst image region is within this FLIP error, from 0 to 1 [default: 0.05]
    #[arg(long, value_name = "FLIP", value_parser = parse_max_error, allow_negative_numbers = true)]
    max_error: Option<f64>,
    /// Skip the reference images, which leaves more of the budget for timing
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    study: StudyArgs,
    #[command(flatten)]
    rendering: RenderingArgs,
    #[command(flatten)]
    scene_args: SceneArgs,
}

impl SweepCommand {
    pub fn execute(self, build: Build) -> Result<Outcome> {
        let (axis, source) = self.resolve_axis_and_scene()?;
        ensure!(
            !self.no_verify || axis != Axis::Quality && self.max_error.is_none(),
            "--no-verify leaves no error measurements, which the quality axis and --max-error require"
        );
        let config = self.rendering.create_config(&[])?;
        let parse_value =
            |text: &String| parse_setting(&axis, text, &config.options).context(format!("--values `{text}`"));
        let settings = self.values.iter().map(parse_value).collect::<Result<_>>()?;
        if axis == Axis::Resolution && self.values.is_empty() {
            validate_image_size(config.options.size, 2 * config.options.samples_per_axis)
                .context("a resolution sweep extends to twice --size")?;
        }
        let techniques = find_techniques(&self.renderers)?;

        let scene = self.scene_args.load_scene(source)?;
        let request = SweepRequest {
            axis,
            settings,
            techniques,
            max_error: self.max_error,
            source,
            load: self.scene_args.to_load_options(),
            scene: &scene,
            config,
        };
        let plan = request.plan().map_err(Error::msg)?;
        let run = Run { warnings: scene.warnings.clone(), ..create_run(build, !self.no_verify) };
        // Each worker loads its own copy, so this one need not occupy memory during the measurement.
        drop(scene);
        self.study.execute_plan(plan, run)
    }

    /// The axis and the scene are both optional, so a single positional argument may be either.
    fn resolve_axis_and_scene(&self) -> Result<(Axis, &str)> {
        let is_scene = |text: &str| is_builtin(text) || text.contains('.') && Path::new(text).is_file();
        let (axis_name, scene) = match (self.axis.as_deref(), self.scene.as_deref()) {
            (Some(argument), None) if is_scene(argument) => (None, Some(argument)),
            arguments => arguments,
        };
        let axis = match axis_name {
            Some(name) => name.parse().map_err(|error| anyhow!("invalid axis `{name}`: {error}"))?,
            None if self.max_error.is_some() => Axis::Quality,
            None if scene.is_none_or(is_builtin) => Axis::Complexity,
            None => Axis::Resolution,
        };
        let default_scene = if axis == Axis::Complexity { "knot" } else { "shapes" };
        Ok((axis, scene.unwrap_or(default_scene)))
    }
}

/// Parses one element of `--values`.
fn parse_setting(axis: &Axis, text: &str, options: &Options) -> Result<Setting> {
    Ok(match axis {
        Axis::Resolution => {
            let size = parse_size(text).map_err(Error::msg)?;
            validate_image_size(size, options.samples_per_axis)?;
            Setting::Resolution(size)
        }
        Axis::Complexity => {
            let factor = text.parse().ok().filter(|factor| COMPLEXITY_RANGE.contains(factor));
            let (min, max) = COMPLEXITY_RANGE.into_inner();
            Setting::Complexity(factor.context(format!("expected a number from {min} to {max}"))?)
        }
        Axis::Threads => {
            let count = text.parse().ok().filter(|count| (1..=MAX_THREAD_COUNT as usize).contains(count));
            Setting::Threads(count.context(format!("expected an integer from 1 to {MAX_THREAD_COUNT}"))?)
        }
        Axis::Simd => Setting::Simd(text.parse().map_err(Error::msg)?),
        Axis::Effects => Setting::Effects(text.replace('+', ",").parse().map_err(Error::msg)?),
        Axis::Parameter(..) => Setting::Parameter(parse_finite(text).map_err(Error::msg)?),
        Axis::Quality | Axis::Accelerations => {
            bail!("the {axis} axis takes no values; sweep RENDERER.PARAMETER to choose them")
        }
    })
}

#[derive(Args)]
pub struct ClaimsCommand {
    /// The claims to test [default: all]
    #[arg(value_name = "CLAIM", value_parser = PossibleValuesParser::new(claims::list_claim_names()))]
    names: Vec<String>,
    /// Size of the largest image
    #[arg(long, value_name = "WxH", default_value_t = Options::default().size, value_parser = parse_size)]
    size: Size,
    #[command(flatten)]
    error_limit: ErrorLimitArgs,
    #[command(flatten)]
    study: StudyArgs,
}

impl ClaimsCommand {
    pub fn execute(self, build: Build) -> Result<Outcome> {
        validate_image_size(self.size, 1)?;
        let plan = claims::plan_claims(&self.names, self.size, self.error_limit.max_error);
        self.study.execute_plan(plan, create_run(build, true))
    }
}

#[derive(Args)]
struct StudyArgs {
    /// Total time budget; trials that do not fit are skipped and listed
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    budget: Duration,
    #[command(flatten)]
    output: OutputArgs,
}

impl StudyArgs {
    /// Measures `plan`, then writes and prints the findings. The warnings in `run` must already have been logged.
    fn execute_plan(&self, plan: StudyPlan, mut run: Run) -> Result<Outcome> {
        let directory = self.output.begin_run(&mut run, &list_page_patterns(STUDY_FILE, &CHART_PATTERNS))?;
        let logged_warning_count = run.warnings.len();
        catch_interrupts()?;
        let progress = Progress::new(1);
        let study = plan.measure(get_current_program()?, self.budget, run, |fraction, trial| {
            progress.update(fraction, format_args!("{}: {}", trial.setting, trial.renderer));
        });
        drop(progress);

        let page = study.create_page();
        page.warnings[logged_warning_count..].iter().for_each(log_warning);
        write_json(&directory.write_path().join(STUDY_FILE), &study.attach_findings(&page))?;
        page.write(directory.write_path())?;
        let path = commit_output(directory)?;
        if self.output.json {
            print_json(&with_format_version(&study.attach_findings(&page)))?;
        } else {
            page.sections.iter().try_for_each(|section| print(format_section(section)))?;
        }
        self.output.browser.open_if_requested(&path);
        Ok(Outcome::failure_if(study.has_failures()))
    }
}

fn format_section(section: &StudySection) -> String {
    let lines = [section.heading.clone(), format!(" {}", section.answer)].into_iter();
    let lines = lines.chain(section.remarks.iter().map(|note| format!(" - {note}")));
    let table =
        section.table.as_ref().map(|table| format!("\n{}\n", format_table(table))).unwrap_or_default();
    lines.map(|line| Style::Terminal.escape_text(&line) + "\n").chain([table]).collect()
}

fn format_table(Table { headings, rows }: &Table) -> String {
    let header: Vec<_> = headings.iter().map(|cell| cell.text.as_str()).collect();
    let mut columns =
        (1..header.len()).filter(|&column| rows.iter().any(|row| row[column].sort_key.is_some()));
    let numeric_columns =
        columns.next().map_or(0..0, |first| first..columns.next_back().unwrap_or(first) + 1);
    let format_cell = |cell: &Cell| {
        let labels: String = cell.labels.iter().map(|label| format!(" ({})", label.kind)).collect();
        cell.text.clone() + &labels
    };
    Style::Terminal.format_table(&header, numeric_columns, rows.iter().map(|row| row.iter().map(format_cell)))
}
