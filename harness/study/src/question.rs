//! The kinds of study.

use serde::{Deserialize, Serialize};

use crate::claims::claim::Claim;
use crate::sweep::axis::Sweep;

/// The definition of a study.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Question {
    /// A sweep of one independent variable.
    Sweep(Sweep),
    /// A test of these claims.
    Claims(Vec<Claim>),
}
