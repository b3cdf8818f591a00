//! The sentences that summarise a ranking, and the warnings that qualify it.

use renderbench_results::{Case, Run};

use crate::format::{format_flip, format_list, format_number, format_ratio};
use crate::group::ResultGroup;
use crate::ranking::RankEntry;
use crate::ratio::Ratio;

/// The warning for results that were measured with `--no-verify`.
pub const UNVERIFIED_WARNING: &str =
    "Unverified: cases are ranked by speed alone, without the error limit, so a wrong image can win.";

/// Returns a warning if any of `cases` ran on a software adapter.
pub fn find_software_warning<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Option<String> {
    let warning =
        "The GPU is a software adapter that runs on the CPU: its times do not represent GPU hardware.";
    cases.into_iter().any(|case| case.software).then(|| warning.into())
}

/// Returns one line for each scene and device of `run` that names the winner or the tie.
pub fn describe_winners(run: &Run) -> Vec<String> {
    let describe_group =
        |group: &ResultGroup| format!("{}: {}", group.title, describe_winner(&RankEntry::list_all(group)));
    ResultGroup::list_all(run).iter().map(describe_group).collect()
}

/// Names the winner or the tie among `entries`, which are in rank order, and the error of an inexact winner.
pub fn describe_ranking(entries: &[RankEntry]) -> String {
    let mut text = describe_winner(entries);
    let mut ranked = entries.iter().filter_map(|entry| Some((entry, entry.fps?)));
    if let Some((winner, _)) = ranked.next()
        && let Some(error) = winner.error.filter(|&error| error > 0.0 && !winner.is_exact)
    {
        text += &format!(" The image of {} has an error of {}.", winner.renderer, format_flip(error));
        if let Some((entry, fps)) = ranked.find(|(entry, _)| entry.is_exact) {
            text += &format!(
                " The fastest exact technique is {}, at {} FPS.",
                entry.renderer,
                format_number(fps)
            );
        }
    }
    text
}

/// Names the winner or the tie among `entries`, which are in rank order, with the speedup and its interval.
fn describe_winner(entries: &[RankEntry]) -> String {
    let Some((winner, fps)) = entries.iter().find_map(|entry| Some((entry, format_number(entry.fps?))))
    else {
        return "No technique is ranked.".into();
    };
    let name = winner.renderer;
    let speedups: Vec<_> = entries
        .iter()
        .filter_map(|entry| Some((entry.renderer, winner.compute_speedup(entry)?)))
        .skip(1)
        .collect();
    let ties: Vec<_> = speedups.iter().filter(|(_, speedup)| !speedup.exceeds_one()).collect();
    let sentence = match ties.first().copied().or(speedups.first()) {
        None => format!("{name}, the only technique ranked, runs at {fps} FPS."),
        Some((runner_up, Ratio { value, interval: None })) => {
            let speedup = format_ratio(*value);
            format!("{name} leads at {fps} FPS, {speedup} {runner_up}, in too few frames for an interval.")
        }
        Some((runner_up, Ratio { value, interval: Some(interval) })) => {
            let [low, high] = interval.map(format_number);
            let speedup = format!("{} {runner_up} (95% interval {low} to {high})", format_ratio(*value));
            if ties.is_empty() {
                format!("{name} is fastest at {fps} FPS, {speedup}.")
            } else {
                let names = format_list([name].into_iter().chain(ties.iter().map(|(renderer, _)| *renderer)));
                format!("{names} tie: {name} runs at {fps} FPS, {speedup}.")
            }
        }
    };
    if winner.error.is_some() { sentence } else { sentence + " Unverified: ranked by speed alone." }
}
