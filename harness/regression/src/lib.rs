//! Regression detection, and merging, history and export of stored runs.
//!
//! The [`Gate`] measures two builds in paired launches, and can resolve a change of 1%. [`compare`] uses stored
//! runs, between which the machine's speed drifts, and so detects only large changes.

pub mod baseline;
mod compare;
pub mod export;
mod gate;
pub mod history;
mod merge;
mod verdict;

pub use compare::compare;
pub use gate::{ComparisonPair, Gate};
pub use merge::{describe_missing_shards, merge};
pub use verdict::{Change, ComparisonResult, Verdict};
