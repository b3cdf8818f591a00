//! Experiments over many configurations: parameter sweeps, and tests of common performance claims.
//!
//! A [`StudyPlan`] lists the trials of a [`Question`]. Measuring it within a time budget yields a [`Study`],
//! which is stored as `study.json`. Every finding is computed from the frame times and scores in that file.

mod budget;
pub mod claims;
mod plan;
mod question;
mod runner;
mod study;
pub mod sweep;
mod trial;

pub use plan::{StudyPlan, list_accelerations};
pub use question::Question;
pub use study::{STUDY_FILE, Study};
pub use trial::Trial;
