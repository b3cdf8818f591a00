//! The verdict table and exit status of `gate` and `compare`.

use anyhow::{Result, ensure};
use clap::Args;
use renderbench_regression::{ComparisonResult, Verdict};

use crate::exit_status::Outcome;
use crate::parsers::parse_percentage;
use crate::terminal::{Style, log, print, print_json};

const HEADER: [&str; 8] =
    ["scene", "renderer", "verdict", "frame time", "interval", "prepare", "memory", "notes"];

#[derive(Args)]
pub struct VerdictArgs {
    /// Ignore changes in frame time up to this percentage
    #[arg(long, value_name = "PERCENT", default_value = "1", value_parser = parse_percentage)]
    pub margin: f64,
    /// Also fail if a case is inconclusive or incomparable
    #[arg(long)]
    strict: bool,
    /// Print Markdown, for a pull request or a job summary
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl VerdictArgs {
    /// Prints `results`, and `inconclusive_hint` if any is inconclusive. Returns an error if no case was judged.
    pub fn report_verdicts(&self, results: &[ComparisonResult], inconclusive_hint: &str) -> Result<Outcome> {
        let mut verdicts: Vec<_> = results.iter().map(|result| result.verdict).collect();
        verdicts.sort();
        if self.json {
            print_json(&serde_json::json!({"margin": self.margin, "cases": results}))?;
        } else {
            let style = if self.markdown { Style::Markdown } else { Style::Terminal };
            let table = style.format_table(&HEADER, 3..7, results.iter().map(format_row));
            print(format_args!("{table}\n\n{}", self.format_summary(&verdicts)))?;
        }
        if verdicts.contains(&Verdict::Inconclusive) {
            log(format_args!("note: {inconclusive_hint}"));
        }
        ensure!(
            verdicts.iter().any(|verdict| verdict.is_judged()),
            "no case could be judged: {}",
            if verdicts.contains(&Verdict::Incomparable) {
                "every case that both sides have is incomparable; see its notes"
            } else {
                "no scene, renderer and device was rendered by both sides"
            }
        );
        Ok(Outcome::failure_if(verdicts.iter().any(|verdict| verdict.is_failure(self.strict))))
    }

    fn format_summary(&self, sorted_verdicts: &[Verdict]) -> String {
        let groups = sorted_verdicts.chunk_by(PartialEq::eq);
        let counts: Vec<_> = groups.map(|group| format!("{} {}", group.len(), group[0])).collect();
        let counts = if counts.is_empty() { "no case was rendered".into() } else { counts.join(", ") };
        format!("With a margin of {}%: {counts}.", (100.0 * self.margin) as f32)
    }
}

fn format_row(result: &ComparisonResult) -> [String; HEADER.len()] {
    let ComparisonResult { scene, renderer, verdict, change, preparation, memory, notes } = result;
    let format_change = |fraction: f64| format!("{:+.1}%", 100.0 * fraction);
    let [estimate, preparation, memory] = [change.map(|change| change.estimate), *preparation, *memory]
        .map(|fraction| fraction.map(format_change).unwrap_or_default());
    let interval = change.map(|change| change.interval.map(format_change).join(" to ")).unwrap_or_default();
    [
        scene.clone(),
        renderer.clone(),
        verdict.to_string(),
        estimate,
        interval,
        preparation,
        memory,
        notes.join("; "),
    ]
}
