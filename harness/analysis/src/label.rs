//! Labels that qualify the measurement of a case.

use std::fmt;

use renderbench_results::{Case, Conversion, ErrorLimit, Status};

use crate::format::{format_flip, format_number};

/// A fact about how a case was rendered, or why it is not ranked.
pub struct Label {
    /// A short keyword, which is also the label's CSS class.
    pub kind: &'static str,
    /// The explanation, which may be empty.
    pub detail: String,
}

impl Label {
    /// A label with an empty `detail`.
    pub fn from_kind(kind: &'static str) -> Self {
        Self { kind, detail: String::new() }
    }

    /// Whether the label marks the frame time as unreliable.
    pub fn is_warning(&self) -> bool {
        matches!(self.kind, "failed" | "unranked" | "unverified" | "software")
    }

    /// The label of a technique that `limit` excludes, with its `fps` and its `error`.
    pub(crate) fn describe_exclusion(fps: f64, error: Option<f64>, limit: ErrorLimit) -> Self {
        let cause = match error {
            Some(error) => format!("error {} exceeds the limit of {}", format_flip(error), limit.max_error),
            None => "its error is unknown".into(),
        };
        Self { kind: "unranked", detail: format!("{} FPS, but {cause}", format_number(fps)) }
    }

    /// The label of `case`, if `limit` excludes it.
    pub fn find_exclusion(case: &Case, limit: ErrorLimit) -> Option<Self> {
        let fps = case.timed_fps().filter(|_| limit.excludes(case))?;
        Some(Self::describe_exclusion(fps, case.error(), limit))
    }

    /// The labels that apply to `case` under `limit`, beginning with its exclusion.
    pub fn list_with_exclusion(case: &Case, limit: ErrorLimit) -> Vec<Self> {
        Self::find_exclusion(case, limit).into_iter().chain(Self::for_case(case)).collect()
    }

    /// The labels that apply to `case` under any limit; none if it was rendered natively, exactly, and verified.
    pub fn for_case(case: &Case) -> Vec<Self> {
        let get_reason = || case.reason.clone().unwrap_or_default();
        let conversions: Vec<_> = case.conversions.iter().map(describe_conversion).collect();
        let labels = match case.status {
            Status::Unsupported => vec![(true, "unsupported", get_reason())],
            Status::Failed => vec![(true, "failed", get_reason())],
            Status::Ok => vec![
                (case.timed_fps().is_none(), "untimed", String::new()),
                (case.score.is_none(), "unverified", String::new()),
                (case.software, "software", "the adapter runs on the CPU".into()),
                (!conversions.is_empty(), "converted", conversions.join(", ")),
                (!case.approximations.is_empty(), "approximate", case.approximations.join(", ")),
                (case.previewed, "prepared", "for this camera and light".into()),
            ],
        };
        labels
            .into_iter()
            .filter_map(|(applies, kind, detail)| applies.then_some(Self { kind, detail }))
            .collect()
    }
}

fn describe_conversion(conversion: &Conversion) -> String {
    format!("{}{}", conversion.name, if conversion.lossless { " (lossless)" } else { "" })
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.kind, if self.detail.is_empty() { "" } else { ": " }, self.detail)
    }
}
