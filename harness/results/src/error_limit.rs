//! Which cases are eligible for ranking.

use crate::case::Case;

/// The default of `--max-error`, which also applies to files that store no limit.
pub const DEFAULT_MAX_ERROR: f64 = 0.05;

/// The image quality that a case needs in order to be ranked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ErrorLimit {
    /// The inclusive upper bound on [`Case::error`].
    pub max_error: f64,
    /// Whether a case without a score is excluded. If `false`, it is ranked by speed alone.
    pub requires_score: bool,
}

impl ErrorLimit {
    /// Whether `case` is ranked: it is `ok`, has timed frames, and is within the limit.
    pub fn admits(self, case: &Case) -> bool {
        case.timed_fps().is_some()
            && case.error().map_or(!self.requires_score, |error| error <= self.max_error)
    }

    /// Whether `case` is `ok` and has timed frames, and only this limit leaves it unranked.
    pub fn excludes(self, case: &Case) -> bool {
        case.timed_fps().is_some() && !self.admits(case)
    }
}
