//! HTML pages and charts, as pure functions of stored results and their image files.
//!
//! [`write_report`] presents the rankings that `renderbench-analysis` computes for one run. A [`StudyPage`] presents
//! the findings of a study with the same charts and tables.

pub mod chart;
mod error;
pub mod font;
mod gallery;
mod output;
mod run_page;
mod study_page;
mod table;

pub use chart::get_renderer_color;
pub use error::Error;
pub use gallery::read_image;
pub use output::{PAGE_FILE, list_page_patterns, list_run_patterns};
pub use run_page::write_report;
pub use study_page::{StudyPage, StudySection};
pub use table::{Cell, Table};
