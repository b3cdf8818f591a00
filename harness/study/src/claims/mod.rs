//! Tests of common claims about rendering performance.
//!
//! A claim consists of checks, each a ratio of two measurements, and the range in which those ratios must lie. Only
//! that range is fixed in advance.

mod catalog;
pub(crate) mod claim;
pub(crate) mod evaluation;
mod verdict;

pub use catalog::{list_claim_names, plan_claims};
pub use claim::{Check, Claim};
