//! The trials of a study before measurement.

use renderbench_io::LoadOptions;
use renderbench_measure::RunConfig;
use renderbench_session::Technique;

use crate::budget::Prerequisite;
use crate::question::Question;
use crate::trial::Trial;

/// A question, and the trials to measure for it.
pub struct StudyPlan {
    pub(crate) question: Question,
    pub(crate) trials: Vec<PlannedTrial>,
}

/// A trial, with the scene and the configuration to run it with.
#[derive(Clone)]
pub(crate) struct PlannedTrial {
    pub trial: Trial,
    /// The name of a built-in scene, or a path.
    pub source: String,
    pub load_options: LoadOptions,
    pub config: RunConfig,
    pub prerequisite: Option<Prerequisite>,
}

impl PlannedTrial {
    /// Returns a copy that uses `renderer`.
    pub fn with_renderer(&self, renderer: &str) -> Self {
        Self { trial: Trial { renderer: renderer.into(), ..self.trial.clone() }, ..self.clone() }
    }

    /// Sets the parameter `name` of the trial's renderer.
    pub fn with_parameter(mut self, name: &str, value: f64) -> Self {
        self.config.parameters.entry(self.trial.renderer.clone()).or_default().insert(name.into(), value);
        self
    }

    /// Sets each parameter in `names` to 0.
    pub fn with_parameters_disabled(self, names: &[&str]) -> Self {
        names.iter().fold(self, |planned, name| planned.with_parameter(name, 0.0))
    }

    /// Sets [`Trial::setting`].
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.trial.setting = label.into();
        self
    }
}

/// Lists the acceleration parameters that are enabled by default. Setting all to 0 gives the textbook algorithm.
pub fn list_accelerations(technique: &Technique) -> Vec<&'static str> {
    let enabled =
        technique.knobs.iter().filter(|parameter| parameter.is_acceleration() && parameter.default > 0.0);
    enabled.map(|parameter| parameter.name).collect()
}
