//! Statistics, rankings and their text summaries, as pure functions of stored results.
//!
//! A run is split into one [`ResultGroup`] for each scene and device. A group's ranking is a list of [`RankEntry`].
//! Two entries tie if the 95% confidence interval of the [`Ratio`] of their speeds contains 1.

mod break_even;
pub mod format;
mod group;
mod label;
mod overall;
mod ranking;
mod ratio;
mod settings;
pub mod statistics;
mod summary;

pub use break_even::BreakEven;
pub use group::{ResultGroup, list_renderers};
pub use label::Label;
pub use overall::OverallRanking;
pub use ranking::RankEntry;
pub use ratio::{Ratio, is_significantly_faster};
pub use settings::{describe_settings, label_with_device};
pub use summary::{UNVERIFIED_WARNING, describe_ranking, describe_winners, find_software_warning};
