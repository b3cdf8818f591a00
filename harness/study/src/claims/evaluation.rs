//! Evaluation of claims against stored trials.

use renderbench_analysis::format::{format_flip, format_list, format_ratio};
use renderbench_analysis::{Label, Ratio};
use renderbench_report::chart::{Chart, RatioRow, draw_ratio_chart};
use renderbench_report::{Cell, StudySection, Table};
use renderbench_results::{ErrorLimit, to_safe_file_name};

use super::claim::{Check, Claim};
use super::verdict::Verdict;
use crate::trial::Trial;

/// Returns a summary of all verdicts, followed by one section per claim.
pub fn create_claim_sections(claims: &[Claim], trials: &[Trial], limit: ErrorLimit) -> Vec<StudySection> {
    let evaluations: Vec<_> = claims.iter().map(|claim| ClaimEvaluation::new(claim, trials, limit)).collect();
    let summarize_verdict = |verdict: Verdict| {
        let matching = evaluations.iter().filter(|evaluation| evaluation.verdict == verdict);
        let names = format_list(matching.map(|evaluation| &evaluation.claim.name));
        (!names.is_empty()).then(|| format!("{}: {names}.", verdict.to_capitalized()))
    };
    let summary = StudySection {
        heading: "Common claims on this machine".into(),
        answer: Verdict::ALL.into_iter().filter_map(summarize_verdict).collect::<Vec<_>>().join(" "),
        remarks: vec![format!(
            "A check is decided in favour of a trial only if its error is at most {}.",
            limit.max_error
        )],
        table: Some(Table {
            headings: ["Name", "Verdict", "Ratio", "Required", "Claim"].map(Cell::text).into(),
            rows: evaluations.iter().map(ClaimEvaluation::create_summary_row).collect(),
        }),
        ..StudySection::default()
    };
    [summary].into_iter().chain(evaluations.iter().map(ClaimEvaluation::create_section)).collect()
}

struct CheckEvaluation<'a> {
    numerator: &'a Trial,
    denominator: &'a Trial,
    ratio: Ratio,
    verdict: Verdict,
    /// The selected numerator if there were several, the image errors, and the trials over the error limit.
    details: String,
}

/// The error is the reason why the check could not be tested.
type CheckResult<'a> = Result<CheckEvaluation<'a>, String>;

fn evaluate_check<'a>(
    claim: &Claim,
    check: &Check,
    trials: &'a [Trial],
    limit: ErrorLimit,
) -> CheckResult<'a> {
    let get_trial = |index: usize| {
        trials
            .get(index)
            .ok_or_else(|| format!("trial index {index} is out of range for {} trials", trials.len()))
    };
    let require_timing = |trial: &Trial| {
        trial.describe_missing_timing().map_or(Ok(()), |reason| Err(format!("{} {reason}", trial.renderer)))
    };
    let denominator = get_trial(check.denominator)?;
    require_timing(denominator)?;

    // Among several candidates, an unsupported one is ignored. Any other one without a timing invalidates the check,
    // since it might have been the fastest.
    let has_alternatives = check.numerators.len() > 1;
    let mut candidates =
        check.numerators.iter().map(|&index| get_trial(index)).collect::<Result<Vec<_>, _>>()?;
    candidates.retain(|trial| !has_alternatives || !trial.is_unsupported());
    candidates.iter().try_for_each(|trial| require_timing(trial))?;
    let describe_exclusion = |trial: &&Trial| {
        let label = Label::find_exclusion(trial.timed_case()?, limit)?;
        Some(format!("; {} is {} ({})", trial.renderer, label.kind, label.detail))
    };
    let exclusions: String = candidates.iter().chain([&denominator]).filter_map(describe_exclusion).collect();
    candidates.retain(|trial| !has_alternatives || trial.ranked_case(limit).is_some());
    let fastest = candidates.into_iter().max_by(|a, b| a.fps().total_cmp(&b.fps()));
    let numerator = fastest.ok_or("no other renderer is verified to be within the error limit")?;

    let cases = numerator.timed_case().zip(denominator.timed_case());
    let ratio = cases.and_then(|(numerator, denominator)| match &claim.counter {
        Some(counter) => Ratio::from_counters(numerator, denominator, counter),
        None => Ratio::from_frame_times(numerator, denominator),
    });
    let ratio = ratio.ok_or("a trial has no value to compare")?;
    let interval = ratio.interval.map(|interval| widen_interval(interval, numerator, denominator, limit));
    let verdict = Verdict::from_interval(claim.required_range(), interval);

    let selection =
        if has_alternatives { format!("against {}; ", numerator.renderer) } else { String::new() };
    let [numerator_error, denominator_error] =
        [numerator, denominator].map(|trial| trial.error().map_or("unverified".into(), format_flip));
    let details = format!("{selection}error {numerator_error} and {denominator_error}{exclusions}");
    Ok(CheckEvaluation { numerator, denominator, ratio, verdict, details })
}

/// Widens the `interval` of `numerator` / `denominator` so that no check is decided in favour of a trial outside
/// `limit`: its cost is only a lower bound on the cost of a correct image.
fn widen_interval(interval: [f64; 2], numerator: &Trial, denominator: &Trial, limit: ErrorLimit) -> [f64; 2] {
    let [low, high] = interval;
    match [numerator, denominator].map(|trial| trial.ranked_case(limit).is_some()) {
        [true, true] => interval,
        [true, false] => [0.0, high],
        [false, true] => [low, f64::INFINITY],
        // Comparing a renderer with itself favours no renderer.
        [false, false] if numerator.renderer == denominator.renderer => interval,
        [false, false] => [0.0, f64::INFINITY],
    }
}

struct ClaimEvaluation<'a> {
    claim: &'a Claim,
    /// Parallel to `claim.checks`.
    results: Vec<CheckResult<'a>>,
    verdict: Verdict,
}

impl<'a> ClaimEvaluation<'a> {
    fn new(claim: &'a Claim, trials: &'a [Trial], limit: ErrorLimit) -> Self {
        let results: Vec<_> =
            claim.checks.iter().map(|check| evaluate_check(claim, check, trials, limit)).collect();
        let verdicts: Vec<_> = results
            .iter()
            .map(|result| result.as_ref().map_or(Verdict::Untested, |check| check.verdict))
            .collect();
        Self { claim, results, verdict: Verdict::from_checks(&verdicts) }
    }

    /// Returns the range of the measured ratios, in a cell that sorts by the minimum.
    fn create_ratio_cell(&self) -> Cell {
        let ratios = self.results.iter().flatten().map(|check| check.ratio.value);
        let max = ratios.clone().fold(0.0, f64::max);
        let format_range = |min| {
            if min < max {
                format!("{} to {}", format_ratio(min), format_ratio(max))
            } else {
                format_ratio(min)
            }
        };
        Cell::number(ratios.reduce(f64::min), format_range)
    }

    fn create_summary_row(&self) -> Vec<Cell> {
        vec![
            Cell::text(&self.claim.name),
            Cell::text(self.verdict.as_str()),
            self.create_ratio_cell(),
            Cell::text(self.claim.format_required_range()),
            Cell::text(&self.claim.statement),
        ]
    }

    fn create_section(&self) -> StudySection {
        let Claim { name, statement, ratio_description, skip_reason, checks, .. } = self.claim;
        let verdict = self.verdict.to_capitalized();
        let required = self.claim.format_required_range();
        let answer = match skip_reason {
            Some(reason) => format!("{verdict}: {reason}."),
            None if self.verdict == Verdict::Untested => format!("{verdict}."),
            None => {
                let measured = self.create_ratio_cell().text;
                format!("{verdict}: {ratio_description} is {measured}. The claim requires {required}.")
            }
        };
        let results = checks.iter().zip(&self.results);
        let remarks = results.clone().map(|(check, result)| match result {
            Ok(CheckEvaluation { ratio, verdict, details, .. }) => {
                format!("{}: {ratio}, {}; {details}.", check.name, verdict.as_str())
            }
            Err(reason) => format!("{}: not tested, because {reason}.", check.name),
        });
        let rows: Vec<_> = results.map(|(check, result)| self.create_chart_row(check, result)).collect();
        let subtitle = format!("{statement}? Shaded: {required} for {ratio_description}.");
        let chart = (!rows.is_empty()).then(|| Chart {
            name: format!("claim-{}", to_safe_file_name(name)),
            drawing: draw_ratio_chart(&format!("{verdict}: {name}"), &subtitle, "ratio", &rows),
        });
        StudySection { heading: statement.clone(), answer, remarks: remarks.collect(), chart, table: None }
    }

    fn create_chart_row(&self, check: &Check, result: &CheckResult) -> RatioRow {
        let label = match result {
            Ok(evaluation) => Label { kind: evaluation.verdict.as_str(), detail: evaluation.details.clone() },
            Err(reason) => Label { kind: Verdict::Untested.as_str(), detail: reason.clone() },
        };
        let evaluation = result.as_ref().ok();
        RatioRow {
            name: check.name.clone(),
            renderer: evaluation.map(|check| check.denominator.renderer.clone()).unwrap_or_default(),
            value: evaluation.map(|check| check.ratio.value),
            interval: evaluation.and_then(|check| check.ratio.interval),
            band: Some(self.claim.required_range()),
            is_exact: evaluation
                .is_some_and(|check| check.numerator.is_exact() && check.denominator.is_exact()),
            labels: vec![label],
        }
    }
}
