//! FPS over time, stored as one small file per recorded run.
//!
//! Each file is written once, atomically, under a name derived from its content. Concurrent writers therefore
//! need no lock, a killed process leaves no partial entry, and Git branches merge without conflicts.

mod change_points;
mod entry;
#[cfg(test)]
mod tests;
mod timeline;

pub use change_points::ChangePoint;
pub use entry::{CaseRecord, Entry, load_entries};
pub use timeline::{Series, Timeline, build_timelines};
