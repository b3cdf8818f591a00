//! The result table on standard output.

use std::io::{self, Write};

use crate::workloads::Workload;

/// The result of one renderer on one workload.
pub struct Measurement {
    pub renderer: String,
    /// The workload's metric, in ms or MB.
    pub value: f64,
    pub mismatch_fraction: f64,
}

/// The best baseline's measurement and renderbench's.
pub struct Comparison {
    pub baseline: Measurement,
    pub candidate: Measurement,
}

impl Comparison {
    fn ratio(&self) -> f64 {
        self.baseline.value / self.candidate.value
    }

    pub fn meets_target(&self, workload: &Workload) -> bool {
        self.ratio() >= workload.target_ratio
    }
}

pub fn print_header() -> io::Result<()> {
    print_row([
        "workload",
        "peer",
        "peer value",
        "our value",
        "ratio",
        "target",
        "peer mismatch",
        "our mismatch",
        "verdict",
    ])
}

pub fn print_comparison(workload: &Workload, comparison: &Comparison) -> io::Result<()> {
    let Comparison { baseline, candidate } = comparison;
    let format_value = |result: &Measurement| format!("{:.3} {}", result.value, workload.metric.unit());
    let format_mismatch = |result: &Measurement| format!("{:.3}%", 100.0 * result.mismatch_fraction);
    print_row([
        workload.name,
        &baseline.renderer,
        &format_value(baseline),
        &format_value(candidate),
        &format!("{:.2}x", comparison.ratio()),
        &format!("{:.2}x", workload.target_ratio),
        &format_mismatch(baseline),
        &format_mismatch(candidate),
        if comparison.meets_target(workload) { "met" } else { "missed" },
    ])
}

pub fn print_failure(workload: &Workload, error: &anyhow::Error) -> io::Result<()> {
    writeln!(io::stdout(), "{:19} failed: {error:#}", workload.name)
}

fn print_row(
    [workload, peer, values @ .., peer_mismatch, our_mismatch, verdict]: [&str; 9],
) -> io::Result<()> {
    let values = values.map(|value| format!("{value:>11}")).concat();
    writeln!(io::stdout(), "{workload:19} {peer:27}{values}{peer_mismatch:>15}{our_mismatch:>14}  {verdict}")
}
