//! Parsers and validators of argument values. clap prefixes a parser's error with the flag and its value.

use std::path::Path;
use std::time::Duration;

use anyhow::{Error, Result, ensure};
use clap::builder::RangedU64ValueParser;
use renderbench_measure::WorkerProgram;
use renderbench_model::Size;
use renderbench_registry as registry;
use renderbench_session::Technique;

pub const MAX_THREAD_COUNT: u64 = 1024;
/// The size limits count samples, since a technique renders the entire supersampled image.
const MAX_SAMPLES_PER_SIDE: u64 = 16_384;
const MAX_SAMPLE_COUNT: u64 = 1 << 27;
const MAX_SECONDS: f64 = 1e6;

pub fn find_technique(name: &str) -> Result<&'static Technique> {
    registry::find(name).map_err(Error::msg)
}

pub fn find_techniques(names: &[String]) -> Result<Vec<&'static Technique>> {
    names.iter().map(|name| find_technique(name)).collect()
}

pub fn validate_image_size(size: Size, samples_per_axis: u32) -> Result<()> {
    let [width, height] = [size.width, size.height].map(|side| u64::from(side) * u64::from(samples_per_axis));
    ensure!(
        width.max(height) <= MAX_SAMPLES_PER_SIDE && width * height <= MAX_SAMPLE_COUNT,
        "image size {size} is too large: it has {width}x{height} samples, and the limit is \
         {MAX_SAMPLES_PER_SIDE} per side and {MAX_SAMPLE_COUNT} in total"
    );
    Ok(())
}

pub fn has_extension(path: &Path, expected: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(expected))
}

pub fn validate_png_path(out: &Path) -> Result<()> {
    ensure!(has_extension(out, "png"), "--out must be a .png file, but is {}", out.display());
    Ok(())
}

/// Returns a parser of integers from 1 to `max`.
pub fn create_count_parser(max: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=max)
}

pub fn parse_finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).ok_or("expected a finite number")
}

pub fn parse_positive(text: &str) -> Result<f64, &'static str> {
    parse_finite(text).ok().filter(|&value| value > 0.0).ok_or("expected a number greater than 0")
}

pub fn parse_max_error(text: &str) -> Result<f64, &'static str> {
    // `abs` turns -0 into 0.
    let max_error = parse_finite(text).ok().filter(|error| (0.0..=1.0).contains(error)).map(f64::abs);
    max_error.ok_or("expected a FLIP error from 0 to 1")
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = parse_positive(text).ok().filter(|&seconds| seconds <= MAX_SECONDS);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("expected a duration in seconds, greater than 0 and at most {MAX_SECONDS}"))
}

/// Parses `3` or `3%` as the fraction 0.03.
pub fn parse_percentage(text: &str) -> Result<f64, &'static str> {
    let percent =
        parse_finite(text.trim_end_matches('%')).ok().filter(|percent| (0.0..=1000.0).contains(percent));
    Ok(percent.ok_or("expected a percentage from 0 to 1000")? / 100.0)
}

pub fn parse_size(text: &str) -> Result<Size, &'static str> {
    let parse_side = |text: &str| text.parse().ok().filter(|&side| side > 0);
    let size = text
        .split_once(['x', 'X'])
        .and_then(|(width, height)| Some(Size { width: parse_side(width)?, height: parse_side(height)? }));
    size.ok_or("expected a width and a height of at least 1, such as 1920x1080")
}

/// Splits `command` by shell quoting rules. No shell executes it.
pub fn parse_external_program(command: &str) -> Result<WorkerProgram, &'static str> {
    // On Windows a backslash is a path separator, not an escape character.
    let command = if cfg!(windows) { &command.replace('\\', r"\\") } else { command };
    let mut tokens = shlex::split(command).ok_or("the command has an unclosed quote")?.into_iter();
    Ok(WorkerProgram {
        path: tokens.next().ok_or("the command is empty")?.into(),
        arguments: tokens.collect(),
        is_external: true,
    })
}
