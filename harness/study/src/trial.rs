//! The unit of measurement of a study.

use std::collections::BTreeMap;

use renderbench_results::{Case, ErrorLimit, Status};
use serde::{Deserialize, Serialize};

/// The [`Trial::setting`] of a renderer whose parameters the sweep does not change.
pub const DEFAULT_SETTING: &str = "defaults";

/// One renderer at one setting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    /// The renderer's name.
    pub renderer: String,
    /// The label of the setting, such as `2 threads`.
    pub setting: String,
    /// The pixel count, complexity, thread count or parameter value; 0 for a categorical setting.
    pub value: f64,
    /// The parameter that this trial sets, in a sweep that varies several parameters one at a time.
    #[serde(rename = "knob", skip_serializing_if = "Option::is_none")]
    pub parameter: Option<String>,
    /// The scene's counts of `triangles`, `voxels`, `samples` and `primitives`.
    #[serde(rename = "content")]
    pub element_counts: BTreeMap<String, u64>,
    /// The measurement, or `None` if the trial did not fit in the time budget.
    pub case: Option<Case>,
}

impl Trial {
    /// The case, if it has a frame rate.
    pub(crate) fn timed_case(&self) -> Option<&Case> {
        self.case.as_ref().filter(|case| case.timed_fps().is_some())
    }

    /// The case, if it has a frame rate and its error is within `limit`.
    pub(crate) fn ranked_case(&self, limit: ErrorLimit) -> Option<&Case> {
        self.case.as_ref().filter(|case| limit.admits(case))
    }

    /// The frame rate, or 0 if no frame was timed.
    pub(crate) fn fps(&self) -> f64 {
        self.case.as_ref().and_then(Case::timed_fps).unwrap_or(0.0)
    }

    /// The [`Case::error`] of the timed case.
    pub(crate) fn error(&self) -> Option<f64> {
        self.timed_case()?.error()
    }

    pub(crate) fn is_timed(&self) -> bool {
        self.timed_case().is_some()
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.timed_case().is_some_and(Case::is_exact)
    }

    pub(crate) fn is_unsupported(&self) -> bool {
        self.case.as_ref().is_some_and(|case| case.status == Status::Unsupported)
    }

    /// Whether this is the trial of `renderer` with no parameter changed.
    pub(crate) fn is_default_of(&self, renderer: &str) -> bool {
        self.renderer == renderer && self.parameter.is_none()
    }

    /// Whether both images were verified and have equal scores in every metric.
    pub(crate) fn has_same_score(&self, other: &Self) -> bool {
        let get_score = |trial: &Self| trial.timed_case()?.score;
        get_score(self).is_some() && get_score(self) == get_score(other)
    }

    /// Returns why there is no frame rate, as a verb phrase that can follow one renderer's name or several.
    pub(crate) fn describe_missing_timing(&self) -> Option<String> {
        let Some(case) = &self.case else { return Some("did not fit in the time budget".into()) };
        let reason = case.reason.as_deref().unwrap_or("no frame was timed");
        let status = if self.is_unsupported() { "reported the case as unsupported" } else { "failed" };
        (!self.is_timed()).then(|| format!("{status} ({reason})"))
    }
}
