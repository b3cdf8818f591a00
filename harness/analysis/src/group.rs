//! Groups of comparable cases.

use std::collections::{BTreeSet, HashSet};

use renderbench_results::{Case, Device, ErrorLimit, Run};

use crate::settings::label_with_device;

/// The cases of one scene on one device.
pub struct ResultGroup<'a> {
    /// The scene name.
    pub scene: &'a str,
    /// The scene name, with a suffix if the device is not the CPU.
    pub title: String,
    /// The device that rendered.
    pub device: Device,
    /// Decides which cases are ranked.
    pub limit: ErrorLimit,
    /// The ranked cases by descending speed, then the unranked cases. Never empty.
    pub cases: Vec<&'a Case>,
}

impl<'a> ResultGroup<'a> {
    /// The groups of `run`, in scene order.
    pub fn list_all(run: &'a Run) -> Vec<Self> {
        let mut groups = Vec::new();
        for (scene, ranking) in run.list_rankings() {
            for device in ranking.iter().map(|case| case.device).collect::<BTreeSet<_>>() {
                let cases: Vec<_> = ranking.iter().copied().filter(|case| case.device == device).collect();
                let title = label_with_device(scene, cases.iter().copied());
                groups.push(Self { scene, title, device, limit: run.error_limit(), cases });
            }
        }
        groups
    }

    /// The case of `renderer`, with any status.
    pub fn find_case(&self, renderer: &str) -> Option<&'a Case> {
        self.cases.iter().copied().find(|case| case.renderer == renderer)
    }

    /// The case of `renderer`, if it is `ok` and timed. The error limit is not applied.
    pub(crate) fn find_timed_case(&self, renderer: &str) -> Option<&'a Case> {
        self.find_case(renderer).filter(|case| case.timed_fps().is_some())
    }

    /// Returns the ranked cases and the unranked cases.
    pub fn split_ranked(&self) -> (&[&'a Case], &[&'a Case]) {
        self.cases.split_at(self.cases.partition_point(|case| self.limit.admits(case)))
    }
}

/// The distinct renderer names of `cases`, in order of first occurrence.
pub fn list_renderers<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    cases.into_iter().map(|case| case.renderer.as_str()).filter(|name| seen.insert(*name)).collect()
}
