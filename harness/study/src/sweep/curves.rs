//! Frame rate curves of a full factorial sweep, in which every renderer runs at every setting.

use renderbench_analysis::format::{
    format_compact, format_count_with_noun, format_flip, format_list, format_number,
};
use renderbench_analysis::{Ratio, is_significantly_faster};
use renderbench_report::chart::{Chart, Plot, Series};
use renderbench_report::{Cell, StudySection, Table};
use renderbench_results::{Case, ErrorLimit};

use super::axis::Axis;
use super::context::{SweepContext, create_point, describe_dropped_points, select_preposition};
use super::grouping::{collect_unique, group_by_key};
use super::scaling::{ALPHA, Crossover, PairedSample, find_crossovers, find_exponent_change, fit_exponent};
use super::setting_results::{Outcome, SettingResults};
use crate::trial::Trial;

/// The maximum number of crossovers that a chart lists. The page lists all.
const MAX_CHART_NOTES: usize = 6;

/// Returns the section on frame rates, and one on break-even if that applies. At least one trial must be timed.
pub fn create_curve_sections(context: &SweepContext, trials: &[Trial]) -> Vec<StudySection> {
    let curves = Curves::new(context.axis, trials, context.limit);
    let (rank_changes, intersections) = if curves.unit.is_some() {
        let crossovers = curves.list_crossovers().into_iter();
        crossovers.map(|crossover| (curves.describe_crossover(&crossover), crossover.intersection)).unzip()
    } else {
        (curves.describe_rank_reversals(), Vec::new())
    };
    let affected = curves.renderers.iter().filter(|renderer| context.axis.affects_renderer(renderer));
    let trends: Vec<_> = affected.filter_map(|renderer| curves.describe_trend(renderer)).collect();
    let mut plot = curves.create_plot(&rank_changes, intersections);
    plot.notes.extend(describe_dropped_points(trials));
    let drawing = plot.draw(&format!("Speed by {}", context.axis), &context.format_subtitle());
    let has_one_renderer = curves.renderers.len() == 1;
    let (answer, remarks) = match &trends[..] {
        [trend] if has_one_renderer => (trend.clone(), Vec::new()),
        _ if rank_changes.is_empty() && !has_one_renderer => {
            (curves.describe_fastest(), [vec!["No crossover is significant.".into()], trends].concat())
        }
        _ => (curves.describe_fastest(), [rank_changes, trends].concat()),
    };
    let section = StudySection {
        heading: context.format_heading(),
        answer,
        remarks,
        chart: Some(Chart { name: "sweep".into(), drawing }),
        table: Some(curves.create_table()),
    };
    [section].into_iter().chain(curves.create_break_even_section()).collect()
}

struct Curves<'a> {
    axis: &'a Axis,
    settings: Vec<SettingResults<'a>>,
    /// The renderers with at least one timed trial.
    renderers: Vec<&'a str>,
    /// The unit of x, such as `pixels`; `None` for a categorical axis.
    unit: Option<String>,
    /// Whether `unit` follows its value ("2 threads") or precedes it ("complexity 2").
    is_unit_suffix: bool,
}

impl<'a> Curves<'a> {
    fn new(axis: &'a Axis, trials: &'a [Trial], limit: ErrorLimit) -> Self {
        let has_numeric_ticks = matches!(axis, Axis::Complexity | Axis::Threads | Axis::Parameter(..));
        let rank_trials = |(name, mut trials): (String, Vec<&'a Trial>)| {
            trials.sort_by(|a, b| b.fps().total_cmp(&a.fps()));
            let x = trials[0].value;
            let tick_label = if has_numeric_ticks { x.to_string() } else { name.clone() };
            trials[0].is_timed().then_some(SettingResults { x, name, tick_label, trials, limit })
        };
        let mut settings: Vec<_> =
            group_by_key(trials, |trial| trial.setting.clone()).into_iter().filter_map(rank_trials).collect();
        let (mut unit, mut is_unit_suffix) = match axis {
            Axis::Resolution => ("pixels".into(), true),
            _ => (axis.to_string(), *axis == Axis::Threads),
        };
        if *axis == Axis::Complexity
            && let Some(element) = find_scaling_element(&settings)
        {
            for setting in &mut settings {
                setting.x = setting.trials[0].element_counts[&element] as f64;
                setting.tick_label = format_compact(setting.x, 2);
                setting.name = format!("{} {element}", setting.tick_label);
            }
            (unit, is_unit_suffix) = (element, true);
        }
        let is_numeric =
            settings.len() > 1 && is_positive_and_increasing(settings.iter().map(|setting| setting.x));
        if !is_numeric {
            for (index, setting) in (0..).zip(&mut settings) {
                setting.x = 1.1f64.powi(index);
            }
        }
        let timed = trials.iter().filter(|trial| trial.is_timed());
        let renderers = collect_unique(timed.map(|trial| trial.renderer.as_str()));
        Self { axis, settings, renderers, unit: is_numeric.then_some(unit), is_unit_suffix }
    }

    fn list_points(&self, renderer: &str) -> Vec<(f64, &'a Case)> {
        self.settings
            .iter()
            .filter_map(|setting| Some((setting.x, setting.find_timed_case(renderer)?)))
            .collect()
    }

    /// Returns one sentence per range of settings with the same outcome, and the maximum error of a fastest renderer.
    fn describe_fastest(&self) -> String {
        let mut settings: Vec<_> = self.settings.iter().collect();
        if self.unit.is_none() {
            let groups = group_by_key(settings, |setting| setting.find_outcome());
            settings = groups.into_iter().flat_map(|(_, group)| group).collect();
        }
        let ranges = settings.chunk_by(|a, b| a.find_outcome() == b.find_outcome());
        let fastest_trials = self.settings.iter().flat_map(|setting| {
            setting.list_fastest().into_iter().filter_map(|renderer| setting.find_trial(renderer))
        });
        let error_note = fastest_trials
            .filter(|trial| !trial.is_exact())
            .filter_map(|trial| Some((&trial.renderer, trial.error()?)))
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .map(|(renderer, error)| {
                format!("The image of {renderer} has an error of up to {}.", format_flip(error))
            });
        ranges.map(|range| self.describe_outcome(range)).chain(error_note).collect::<Vec<_>>().join(" ")
    }

    /// Describes the outcome that all of `settings` have in common.
    fn describe_outcome(&self, settings: &[&SettingResults]) -> String {
        let first = settings[0];
        let range = match settings {
            _ if self.unit.is_none() => {
                let names = format_list(settings.iter().map(|setting| &setting.name));
                format!("{} {names}", select_preposition(first.trials[0]))
            }
            [_, .., last] => format!("From {} to {}", first.name, last.name),
            _ => format!("At {}", first.name),
        };
        let has_dropped =
            settings.iter().flat_map(|setting| &setting.trials).any(|trial| trial.case.is_none());
        let qualifier = if has_dropped { " of those measured" } else { "" };
        let outcome = match first.find_outcome() {
            Outcome::OnlyMeasured(name) => format!("only {name} was measured"),
            Outcome::NoneRanked => "no technique is verified to be within the error limit".into(),
            Outcome::OnlyRanked(name) => format!("only {name} is within the error limit{qualifier}"),
            Outcome::Fastest(names) if names.len() == 1 => format!("{} is fastest{qualifier}", names[0]),
            Outcome::Fastest(names) => {
                format!("{} are fastest{qualifier}, with no significant difference", format_list(names))
            }
        };
        format!("{range}, {outcome}.")
    }

    /// Lists the crossovers of every pair of renderers by ascending x, using the settings at which both are ranked.
    fn list_crossovers(&self) -> Vec<Crossover<'a>> {
        let mut crossovers = Vec::new();
        for (index, second) in self.renderers.iter().enumerate() {
            for first in &self.renderers[..index] {
                let create_sample = |setting: &SettingResults<'a>| {
                    let cases = [setting.find_ranked_case(first)?, setting.find_ranked_case(second)?];
                    Some(PairedSample { x: setting.x, cases })
                };
                let samples: Vec<_> = self.settings.iter().filter_map(create_sample).collect();
                crossovers.extend(find_crossovers(&samples));
            }
        }
        crossovers.sort_by(|a, b| a.intersection[0].total_cmp(&b.intersection[0]));
        crossovers
    }

    fn describe_crossover(&self, crossover: &Crossover) -> String {
        let Crossover { faster, slower, bracket: [low, high], intersection: [x, _] } = *crossover;
        let [x, low, high] = [x, low, high].map(|value| format_compact(value, 2));
        let unit = self.unit.as_deref().unwrap_or_default();
        let position = if self.is_unit_suffix { format!("{x} {unit}") } else { format!("{unit} {x}") };
        format!("{faster} is faster than {slower} above about {position} (between {low} and {high}).")
    }

    /// On a categorical axis, describes each significant reversal of the order at the first setting.
    fn describe_rank_reversals(&self) -> Vec<String> {
        let find_baseline = |case: &Case| self.settings[0].find_ranked_case(&case.renderer);
        let was_faster = |a: &Case, b: &Case| {
            find_baseline(a).zip(find_baseline(b)).is_some_and(|(a, b)| is_significantly_faster(a, b))
        };
        let mut sentences = Vec::new();
        for setting in &self.settings[1..] {
            let cases = setting.list_ranked_cases();
            for case in &cases {
                let reversed = cases
                    .iter()
                    .filter(|other| is_significantly_faster(case, other) && was_faster(other, case));
                let names = format_list(reversed.map(|other| &other.renderer));
                if !names.is_empty() {
                    sentences.push(format!(
                        "With {}, {} becomes faster than {names}.",
                        setting.name, case.renderer
                    ));
                }
            }
        }
        sentences
    }

    /// Describes how the frame time of `renderer` depends on the axis.
    fn describe_trend(&self, renderer: &str) -> Option<String> {
        let Some(unit) = &self.unit else { return self.describe_categorical_trend(renderer) };
        let points = self.list_points(renderer);
        let fit = fit_exponent(&points)?;
        let exponent = fit.value;
        let [low, high] = fit.interval(ALPHA);
        let doubling = Ratio { value: exponent.exp2(), interval: Some([low, high].map(f64::exp2)) };
        let change = find_exponent_change(&points)
            .map(|last| format!(" Between the last two settings the exponent is {:.2}.", last.value));
        Some(format!(
            "{renderer}'s frame time scales with {unit} to the power {exponent:.2} ({low:.2} to {high:.2}): \
             with twice the {unit} it is {}.{}",
            doubling.describe_speed(),
            change.unwrap_or_default()
        ))
    }

    /// Compares each setting with the first at which `renderer` was timed.
    fn describe_categorical_trend(&self, renderer: &str) -> Option<String> {
        let mut cases = self
            .settings
            .iter()
            .filter_map(|setting| Some((&setting.name, setting.find_timed_case(renderer)?)));
        let (baseline_name, baseline) = cases.next()?;
        let ratios = cases.filter_map(|(name, case)| Some((name, Ratio::from_frame_times(case, baseline)?)));
        let clauses: Vec<_> = group_by_key(ratios, |(_, ratio)| ratio.describe_speed())
            .into_iter()
            .map(|(speed, group)| {
                format!("{speed} with {}", format_list(group.into_iter().map(|(name, _)| name)))
            })
            .collect();
        (!clauses.is_empty())
            .then(|| format!("Relative to {baseline_name}, {renderer} is {}.", clauses.join("; ")))
    }

    fn create_series(&self, renderer: &str) -> Series {
        let trials =
            self.settings.iter().filter_map(|setting| Some((setting, setting.find_trial(renderer)?)));
        let mut annotations = Vec::new();
        if self.unit.is_some()
            && self.axis.affects_renderer(renderer)
            && let Some(fit) = fit_exponent(&self.list_points(renderer))
        {
            annotations.push(format!("exponent {:.2}", fit.value));
        }
        let max_error = trials.clone().filter_map(|(_, trial)| trial.error()).reduce(f64::max);
        annotations.push(
            max_error.map_or("unverified".into(), |error| format!("error up to {}", format_flip(error))),
        );
        let excluded_count = trials
            .clone()
            .filter(|(setting, trial)| trial.timed_case().is_some_and(|case| setting.limit.excludes(case)))
            .count();
        if excluded_count > 0 {
            annotations.push(format!("unranked at {}", format_count_with_noun(excluded_count, "setting")));
        }
        Series {
            name: renderer.into(),
            renderer: renderer.into(),
            annotation: annotations.join(" · "),
            points: trials.filter_map(|(setting, trial)| create_point(trial, setting.x)).collect(),
        }
    }

    fn create_plot(&self, rank_changes: &[String], intersections: Vec<[f64; 2]>) -> Plot {
        let omitted_count = rank_changes.len().saturating_sub(MAX_CHART_NOTES);
        let overflow_note = (omitted_count > 0)
            .then(|| format!("The page lists {}.", format_count_with_noun(omitted_count, "more crossover")));
        Plot {
            x_label: self.unit.as_ref().map_or(self.axis.to_string(), |unit| format!("{unit}, logarithmic")),
            x_ticks: self.settings.iter().map(|setting| (setting.x, setting.tick_label.clone())).collect(),
            is_categorical: self.unit.is_none(),
            series: self.renderers.iter().map(|renderer| self.create_series(renderer)).collect(),
            highlights: intersections,
            notes: rank_changes.iter().take(MAX_CHART_NOTES).cloned().chain(overflow_note).collect(),
            ..Plot::default()
        }
    }

    fn create_table(&self) -> Table {
        let create_row = |setting: &SettingResults| {
            let create_fps_cell = |renderer: &&str| {
                let Some(case) = setting.find_timed_case(renderer) else { return Cell::default() };
                let is_best = setting.list_fastest().contains(renderer);
                Cell { is_best, ..Cell::number(case.timed_fps(), format_number) }
                    .mark_exclusion(case, setting.limit)
            };
            let name = &setting.name;
            let label = &setting.trials[0].setting;
            let text = if name == label { name.clone() } else { format!("{name} ({label})") };
            let name_cell = Cell { sort_key: Some(setting.x), ..Cell::text(text) };
            [name_cell].into_iter().chain(self.renderers.iter().map(create_fps_cell)).collect()
        };
        let renderer_cells = self.renderers.iter().map(|renderer| Cell::technique(renderer));
        Table {
            headings: [Cell::text("FPS at")].into_iter().chain(renderer_cells).collect(),
            rows: self.settings.iter().map(create_row).collect(),
        }
    }

    fn create_break_even_section(&self) -> Option<StudySection> {
        let mut remarks: Vec<_> =
            self.settings.iter().filter_map(SettingResults::describe_break_even).collect();
        Some(StudySection {
            heading: "Break-even frame count of preparation".into(),
            answer: remarks.pop()?,
            remarks,
            ..StudySection::default()
        })
    }
}

/// Returns the most numerous element type (such as `triangles`) whose count strictly increases over `settings`.
fn find_scaling_element(settings: &[SettingResults]) -> Option<String> {
    let is_increasing = |element: &str| {
        let counts = settings.iter().map(|setting| setting.trials[0].element_counts.get(element));
        is_positive_and_increasing(counts.map(|count| count.map_or(0.0, |&count| count as f64)))
    };
    let increasing =
        settings.last()?.trials[0].element_counts.iter().filter(|(element, _)| is_increasing(element));
    increasing.max_by_key(|(_, count)| **count).map(|(element, _)| element.clone())
}

fn is_positive_and_increasing(values: impl Iterator<Item = f64>) -> bool {
    [0.0].into_iter().chain(values).is_sorted_by(|a, b| a < b)
}
