//! The stored form of a study, and its page.

use std::path::Path;

use renderbench_analysis::{UNVERIFIED_WARNING, find_software_warning};
use renderbench_report::{Cell, StudyPage, Table};
use renderbench_results::{
    Build, DEFAULT_MAX_ERROR, Error, ErrorLimit, Machine, RESULTS_FILE, Status, read_json,
};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::claims::evaluation::create_claim_sections;
use crate::question::Question;
use crate::sweep::findings::create_sweep_sections;
use crate::trial::Trial;

/// The file name of a study in its output directory.
pub const STUDY_FILE: &str = "study.json";

/// The content of a `study.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Study {
    /// The start time, in UTC.
    pub started: String,
    /// The machine that ran the trials.
    pub machine: Machine,
    /// The build that was measured.
    pub build: Build,
    /// Caveats on the measurements, one sentence each.
    pub warnings: Vec<String>,
    /// The sweep or the claims.
    pub question: Question,
    /// The trials, including those that did not fit in the time budget.
    pub trials: Vec<Trial>,
}

/// A study with the text of its findings. The text is for external tools: [`Study::read`] ignores it.
#[derive(Serialize)]
struct StudyWithFindings<'a> {
    findings: Vec<Finding<'a>>,
    #[serde(flatten)]
    study: &'a Study,
}

#[derive(Serialize)]
struct Finding<'a> {
    heading: &'a str,
    answer: &'a str,
    remarks: &'a [String],
}

impl Study {
    /// Reads the study at `path`, a file or an output directory. Returns `None` if `path` holds a run or no study.
    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Header {
            question: Option<IgnoredAny>,
        }
        let file = if path.is_dir() { &path.join(STUDY_FILE) } else { path };
        if path.join(RESULTS_FILE).exists() || !file.exists() {
            return Ok(None);
        }
        read_json::<Header>(file)?.question.map(|_| read_json(file)).transpose()
    }

    /// Returns the value to store: the study, and the text of the sections of `page`.
    pub fn attach_findings<'a>(&'a self, page: &'a StudyPage) -> impl Serialize {
        let findings = page.sections.iter().map(|section| Finding {
            heading: &section.heading,
            answer: &section.answer,
            remarks: &section.remarks,
        });
        StudyWithFindings { findings: findings.collect(), study: self }
    }

    /// Whether any case has the status `failed`: it crashed, or its image failed verification.
    pub fn has_failures(&self) -> bool {
        self.trials.iter().flat_map(|trial| &trial.case).any(|case| case.status == Status::Failed)
    }

    /// Computes the findings from the trials.
    pub fn create_page(&self) -> StudyPage {
        let limit = self.error_limit();
        let (title, sections) = match &self.question {
            Question::Sweep(sweep) => ("sweep", create_sweep_sections(sweep, &self.trials, limit)),
            Question::Claims(claims) => ("claims", create_claim_sections(claims, &self.trials, limit)),
        };
        let mut warnings = self.warnings.clone();
        if !limit.requires_score && self.trials.iter().any(Trial::is_timed) {
            warnings.push(UNVERIFIED_WARNING.into());
        }
        warnings.extend(find_software_warning(self.trials.iter().filter_map(Trial::timed_case)));
        StudyPage {
            title: title.into(),
            origin: format!("{} · {} · {}", self.machine, self.build, self.started),
            warnings,
            sections,
            measurements: self.create_measurement_table(limit),
        }
    }

    /// The limit that a trial must meet to be ranked. A sweep without any score ranks by speed alone.
    fn error_limit(&self) -> ErrorLimit {
        let (max_error, requires_score) = match &self.question {
            Question::Sweep(sweep) => {
                (sweep.max_error, self.trials.iter().any(|trial| trial.error().is_some()))
            }
            Question::Claims(claims) => {
                (claims.iter().filter_map(|claim| claim.max_error).reduce(f64::min), true)
            }
        };
        ErrorLimit { max_error: max_error.unwrap_or(DEFAULT_MAX_ERROR), requires_score }
    }

    fn create_measurement_table(&self, limit: ErrorLimit) -> Table {
        let measured: Vec<_> =
            self.trials.iter().filter_map(|trial| Some((trial, trial.case.as_ref()?))).collect();
        let list_cases = |setting: &str| {
            measured.iter().filter(|(trial, _)| trial.setting == setting).map(|&(_, case)| case).collect()
        };
        let rows = measured.iter().map(|&(trial, case)| (case, list_cases(&trial.setting)));
        let mut table = Table::from_measurements(rows, limit);
        table.headings.insert(0, Cell::text("Setting"));
        for (row, (trial, _)) in table.rows.iter_mut().zip(&measured) {
            row.insert(0, Cell { sort_key: Some(trial.value), ..Cell::text(&trial.setting) });
        }
        table
    }
}
