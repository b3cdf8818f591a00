//! The stored form of a claim.

use renderbench_analysis::format::format_compact;
use serde::{Deserialize, Serialize};

/// A claim and the checks that test it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    /// The name on the command line.
    pub name: String,
    /// The claim as a sentence.
    pub statement: String,
    /// A noun phrase that defines the ratio.
    #[serde(rename = "ratio")]
    pub ratio_description: String,
    /// The minimum ratio at which the claim holds.
    #[serde(rename = "least")]
    pub min_ratio: Option<f64>,
    /// The maximum ratio at which the claim holds.
    #[serde(rename = "most")]
    pub max_ratio: Option<f64>,
    /// The counter to compare, or `None` to compare frame times.
    pub counter: Option<String>,
    /// The value of `--max-error`, equal for all claims of a study; `None` for the default.
    pub max_error: Option<f64>,
    /// Why this machine cannot test the claim.
    #[serde(rename = "obstacle")]
    pub skip_reason: Option<String>,
    /// The ratios to measure.
    pub checks: Vec<Check>,
}

/// The ratio of the fastest of `numerators` to `denominator`. Both are indices into the study's trials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    /// A label that is unique within the claim.
    pub name: String,
    /// The candidates for the numerator.
    #[serde(rename = "over")]
    pub numerators: Vec<usize>,
    /// The baseline.
    #[serde(rename = "under")]
    pub denominator: usize,
}

impl Claim {
    pub(crate) fn required_range(&self) -> [f64; 2] {
        [self.min_ratio.unwrap_or(0.0), self.max_ratio.unwrap_or(f64::INFINITY)]
    }

    pub(crate) fn format_required_range(&self) -> String {
        match [self.min_ratio, self.max_ratio].map(|bound| bound.map(|ratio| format_compact(ratio, 3))) {
            [Some(min), Some(max)] => format!("{min}× to {max}×"),
            [Some(min), None] => format!("at least {min}×"),
            [None, max] => format!("at most {}×", max.unwrap_or("∞".into())),
        }
    }
}
