//! Admission control of trials under a time budget. It reads no clock: all times are arguments, in seconds.
//!
//! Trials are admitted in order of estimated cost, and each reserves time for its remaining rounds. The expensive
//! settings of a slow renderer are therefore dropped, and do not starve the other renderers.

/// The number of rounds that an admitted trial reserves. Fewer would give too wide a confidence interval.
const RESERVED_ROUNDS: f64 = 4.0;

/// A cheaper trial that must be admitted first, and from which a trial's cost is extrapolated.
#[derive(Clone, Copy)]
pub struct Prerequisite {
    pub index: usize,
    /// The expected cost of the dependent trial, as a multiple of the cost of trial `index`.
    pub cost_factor: f64,
}

/// The costs measured in a trial's first round.
#[derive(Clone, Copy)]
pub struct Cost {
    /// The duration of each further round; 0 if there will be none.
    pub round_seconds: f64,
    /// The one-time cost of loading the scene and verifying the image.
    pub setup_seconds: f64,
}

/// The trial whose first round runs next, and the timeout of that round.
pub struct TimeSlice {
    pub index: usize,
    pub timeout_seconds: f64,
}

struct TrialState {
    prerequisite: Option<Prerequisite>,
    /// A lower bound on the total cost, from attempts that timed out.
    min_seconds: f64,
    /// `None` until the trial is admitted.
    cost: Option<Cost>,
}

/// The time budget, and the known cost of each trial.
pub struct Budget {
    total_seconds: f64,
    trials: Vec<TrialState>,
}

impl Budget {
    /// `prerequisites` has one item per trial.
    pub fn new(total_seconds: f64, prerequisites: impl IntoIterator<Item = Option<Prerequisite>>) -> Self {
        let create_state = |prerequisite| TrialState { prerequisite, min_seconds: 0.0, cost: None };
        Self { total_seconds, trials: prerequisites.into_iter().map(create_state).collect() }
    }

    /// Returns the time that is neither elapsed nor reserved.
    pub fn compute_available_seconds(&self, elapsed: f64) -> f64 {
        let round_seconds: f64 = self.trials.iter().filter_map(|trial| Some(trial.cost?.round_seconds)).sum();
        self.total_seconds - elapsed - round_seconds * (RESERVED_ROUNDS - 1.0)
    }

    /// Selects the cheapest pending trial for which `is_eligible` is true, if its estimated cost fits.
    pub fn schedule_next(&self, elapsed: f64, is_eligible: impl Fn(usize) -> bool) -> Option<TimeSlice> {
        let eligible = (0..self.trials.len()).filter(|&index| is_eligible(index));
        let pending: Vec<_> =
            eligible.filter_map(|index| Some((index, self.estimate_cost(index)?))).collect();
        let &(index, estimate) = pending.iter().min_by(|(_, a), (_, b)| a.total_cmp(b))?;
        let available = self.compute_available_seconds(elapsed);
        let timeout_seconds =
            (available / pending.len() as f64).max(estimate).min(available / RESERVED_ROUNDS);
        (estimate < available).then_some(TimeSlice { index, timeout_seconds })
    }

    /// Estimates a trial's total cost. Returns `None` if it is already admitted, or its prerequisite is not.
    fn estimate_cost(&self, index: usize) -> Option<f64> {
        let TrialState { prerequisite, min_seconds, cost: None } = self.trials[index] else { return None };
        let Some(prerequisite) = prerequisite else { return Some(min_seconds) };
        let Cost { round_seconds, setup_seconds } = self.trials[prerequisite.index].cost?;
        Some(min_seconds.max(prerequisite.cost_factor * (round_seconds * RESERVED_ROUNDS + setup_seconds)))
    }

    /// Records that a first round exceeded `slice`. It is retried with a longer timeout if time remains.
    pub fn record_timeout(&mut self, slice: TimeSlice) {
        self.trials[slice.index].min_seconds = slice.timeout_seconds * RESERVED_ROUNDS;
    }

    /// Records a trial's first round, and reserves time for its remaining rounds.
    pub fn admit_trial(&mut self, index: usize, cost: Cost) {
        self.trials[index].cost = Some(cost);
    }

    /// Whether another round of trial `index` would end within the budget.
    pub fn has_time_for_round(&self, index: usize, elapsed: f64) -> bool {
        self.trials[index].cost.is_some_and(|cost| elapsed + cost.round_seconds <= self.total_seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns whether each trial, given as its round duration and its prerequisite's index, is admitted.
    fn simulate_admission(total_seconds: f64, trials: &[(f64, Option<usize>)]) -> Vec<bool> {
        let prerequisites =
            trials.iter().map(|(_, index)| index.map(|index| Prerequisite { index, cost_factor: 4.0 }));
        let mut budget = Budget::new(total_seconds, prerequisites);
        let mut elapsed = 0.0;
        while let Some(slice) = budget.schedule_next(elapsed, |_| true) {
            let index = slice.index;
            let (round_seconds, _) = trials[index];
            elapsed += round_seconds.min(slice.timeout_seconds);
            if round_seconds > slice.timeout_seconds {
                budget.record_timeout(slice);
            } else {
                budget.admit_trial(index, Cost { round_seconds, setup_seconds: 0.0 });
            }
            assert!(budget.compute_available_seconds(elapsed) >= 0.0, "trial {index} exceeds the budget");
        }
        budget.trials.iter().map(|trial| trial.cost.is_some()).collect()
    }

    #[test]
    fn drops_expensive_settings_of_the_slow_renderer_only() {
        let slow = [(1.0, None), (4.0, Some(0)), (16.0, Some(1))];
        let fast = [(0.1, None), (0.4, Some(3)), (1.6, Some(4))];
        assert_eq!(simulate_admission(30.0, &[slow, fast].concat()), [true, true, false, true, true, true]);
    }

    #[test]
    fn nonterminating_trial_does_not_starve_other_trials() {
        let trials = [(f64::INFINITY, None), (1.0, Some(0)), (1.0, None), (1.0, None)];
        assert_eq!(simulate_admission(20.0, &trials), [false, false, true, true]);
    }

    #[test]
    fn retries_a_timed_out_trial_after_cheaper_trials() {
        let trials: Vec<_> = [(8.0, None)].into_iter().chain([(0.1, None); 20]).collect();
        assert_eq!(simulate_admission(60.0, &trials), [true; 21]);
    }
}
