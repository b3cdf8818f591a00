//! The command-line interface of renderbench.
//!
//! `commands` has a module for each command. The other modules hold the arguments and the output that they share.

mod baseline;
mod commands;
mod exit_status;
mod help;
mod options;
mod output;
mod output_directory;
mod parsers;
mod ranking;
mod selection;
mod terminal;
mod verdicts;
mod worker;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};
use renderbench_results::Build;

use commands::Cli;
pub use worker::serve;

/// Parses `arguments`, whose first element is the program name. The command defaults to `run`.
pub fn parse(mut arguments: Vec<OsString>) -> Result<ArgMatches, clap::Error> {
    let is_run_option =
        |argument: &str| argument.starts_with("--") && !["--help", "--version"].contains(&argument);
    if arguments.get(1).is_none_or(|first| first.to_str().is_some_and(is_run_option)) {
        arguments.insert(arguments.len().min(1), "run".into());
    }
    help::add_examples(Cli::command()).try_get_matches_from(arguments)
}

/// Executes the command in this process's arguments.
pub fn main(build: Build) -> ExitCode {
    let cli = parse(std::env::args_os().collect()).and_then(|matches| Cli::from_arg_matches(&matches));
    let result = cli.unwrap_or_else(|error| error.exit()).execute(build);
    if let Err(error) = &result {
        terminal::log(format_args!("error: {error:#}"));
    }
    exit_status::to_exit_code(&result)
}

#[test]
fn argument_definitions_are_consistent() {
    help::add_examples(Cli::command()).debug_assert();
}
