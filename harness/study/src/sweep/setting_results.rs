//! The ranking of all renderers at one setting.

use renderbench_analysis::format::{format_count_with_noun, format_duration};
use renderbench_analysis::{BreakEven, is_significantly_faster};
use renderbench_results::{Case, ErrorLimit};

use super::context::select_preposition;
use crate::trial::Trial;

/// The trials of one setting, of which at least one was timed.
pub struct SettingResults<'a> {
    /// The position on the plot's logarithmic x axis. Categorical settings are evenly spaced.
    pub x: f64,
    /// The name of the setting in sentences.
    pub name: String,
    pub tick_label: String,
    /// Sorted by descending frame rate.
    pub trials: Vec<&'a Trial>,
    pub limit: ErrorLimit,
}

/// The result of comparing the renderers at one setting.
#[derive(PartialEq)]
pub enum Outcome<'a> {
    OnlyMeasured(&'a str),
    NoneRanked,
    OnlyRanked(&'a str),
    /// The fastest renderer and those that are not significantly slower, sorted by name.
    Fastest(Vec<&'a str>),
}

impl<'a> SettingResults<'a> {
    pub fn find_trial(&self, renderer: &str) -> Option<&'a Trial> {
        self.trials.iter().copied().find(|trial| trial.renderer == renderer)
    }

    pub fn find_timed_case(&self, renderer: &str) -> Option<&'a Case> {
        self.find_trial(renderer)?.timed_case()
    }

    pub fn find_ranked_case(&self, renderer: &str) -> Option<&'a Case> {
        self.find_trial(renderer)?.ranked_case(self.limit)
    }

    /// Lists the cases within the error limit, the fastest first.
    pub fn list_ranked_cases(&self) -> Vec<&'a Case> {
        self.trials.iter().filter_map(|trial| trial.ranked_case(self.limit)).collect()
    }

    pub fn find_outcome(&self) -> Outcome<'a> {
        let timed: Vec<_> = self.trials.iter().filter_map(|trial| trial.timed_case()).collect();
        let ranked = self.list_ranked_cases();
        match (&timed[..], &ranked[..]) {
            ([only], _) => Outcome::OnlyMeasured(&only.renderer),
            (_, []) => Outcome::NoneRanked,
            (_, [only]) => Outcome::OnlyRanked(&only.renderer),
            (_, [fastest, ..]) => {
                let tied = ranked.iter().filter(|case| !is_significantly_faster(fastest, case));
                let mut names: Vec<_> = tied.map(|case| case.renderer.as_str()).collect();
                names.sort_unstable();
                Outcome::Fastest(names)
            }
        }
    }

    /// Lists the renderers that rank first or tie for first.
    pub fn list_fastest(&self) -> Vec<&'a str> {
        match self.find_outcome() {
            Outcome::OnlyMeasured(_) | Outcome::NoneRanked => Vec::new(),
            Outcome::OnlyRanked(name) => vec![name],
            Outcome::Fastest(names) => names,
        }
    }

    /// Describes the fastest renderer that has a longer preparation time to amortise.
    pub fn describe_break_even(&self) -> Option<String> {
        let cases = self.list_ranked_cases();
        let (case, break_even) =
            cases.iter().find_map(|case| Some((case, BreakEven::find(case, &cases)?)))?;
        Some(format!(
            "{} {}, {} prepares in {} and {} in {}. Break-even is at {}.",
            select_preposition(self.trials[0]),
            self.name,
            case.renderer,
            format_duration(case.prepare_ns),
            break_even.competitor.renderer,
            format_duration(break_even.competitor.prepare_ns),
            format_count_with_noun(break_even.frame_count as usize, "frame"),
        ))
    }
}
