//! Benchmarks renderbench against external renderers ("peers"). The script `run` installs their drivers in the
//! directory of this executable and starts it. See `docs/peers.md`.

mod benchmark;
mod installation;
mod peer;
mod scenes;
mod table;
mod workloads;

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};

/// Times renderbench and the fastest configuration of each peer on the same scene, and verifies both images
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    benchmark: benchmark::Benchmark,
}

#[derive(Subcommand)]
enum Command {
    /// Run one peer as a worker for `renderbench run --with`
    Worker {
        #[arg(value_parser = PossibleValuesParser::new(peer::PEERS.iter().map(|peer| peer.name)))]
        peer: String,
    },
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let result = match arguments.command {
        Some(Command::Worker { peer }) => peer::run_worker(&peer).map(|()| true),
        None => arguments.benchmark.run_workloads(),
    };
    match result {
        Ok(succeeded) => ExitCode::from(u8::from(!succeeded)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
