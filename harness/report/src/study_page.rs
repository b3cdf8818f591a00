//! The page of a study.

use std::path::Path;

use askama::Template;

use crate::chart::Chart;
use crate::error::Error;
use crate::output::write_page;
use crate::table::Table;

/// The content of the page. The template escapes all of its text.
#[derive(Template)]
#[template(path = "study.html")]
pub struct StudyPage {
    /// The document title.
    pub title: String,
    /// The machine, build and start time.
    pub origin: String,
    /// Shown above the sections.
    pub warnings: Vec<String>,
    /// The findings, with the main one first.
    pub sections: Vec<StudySection>,
    /// All measurements of the study.
    pub measurements: Table,
}

/// One finding of a study.
#[derive(Default)]
pub struct StudySection {
    /// The question.
    pub heading: String,
    /// The conclusion, in one or two sentences.
    pub answer: String,
    /// Details, one sentence each.
    pub remarks: Vec<String>,
    /// The chart of the finding.
    pub chart: Option<Chart>,
    /// The supporting data.
    pub table: Option<Table>,
}

impl StudyPage {
    /// Writes [`PAGE_FILE`](crate::PAGE_FILE) and the chart files in `directory`.
    pub fn write(&self, directory: &Path) -> Result<(), Error> {
        let charts: Vec<_> = self.sections.iter().filter_map(|section| section.chart.as_ref()).collect();
        write_page(self, &charts, directory)
    }
}
