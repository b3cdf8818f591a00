//! The decision rules for checks and claims.

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Holds,
    /// Some checks hold, and the others are undecided or untested.
    HoldsWhereDecided,
    /// Some checks hold, and some fail.
    HoldsInPart,
    Fails,
    Undecided,
    Untested,
}

impl Verdict {
    pub const ALL: [Self; 6] = [
        Self::Holds,
        Self::HoldsWhereDecided,
        Self::HoldsInPart,
        Self::Fails,
        Self::Undecided,
        Self::Untested,
    ];

    /// A check is decided only if its confidence `interval` lies entirely inside or outside the required range.
    pub fn from_interval([min, max]: [f64; 2], interval: Option<[f64; 2]>) -> Self {
        match interval {
            Some([low, high]) if min <= low && high <= max => Self::Holds,
            Some([low, high]) if high < min || max < low => Self::Fails,
            _ => Self::Undecided,
        }
    }

    /// Combines the verdicts of a claim's checks.
    pub fn from_checks(checks: &[Self]) -> Self {
        let are_all = |verdict| checks.iter().all(|&check| check == verdict);
        match (checks.contains(&Self::Holds), checks.contains(&Self::Fails)) {
            (true, true) => Self::HoldsInPart,
            (false, true) => Self::Fails,
            _ if are_all(Self::Untested) => Self::Untested,
            _ if are_all(Self::Holds) => Self::Holds,
            (true, false) => Self::HoldsWhereDecided,
            _ => Self::Undecided,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::HoldsWhereDecided => "holds where decided",
            Self::HoldsInPart => "holds in part",
            Self::Fails => "does not hold",
            Self::Undecided => "undecided",
            Self::Untested => "not tested",
        }
    }

    pub fn to_capitalized(self) -> String {
        let (initial, rest) = self.as_str().split_at(1);
        initial.to_uppercase() + rest
    }
}
