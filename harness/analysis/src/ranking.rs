//! The entries of a ranking.

use renderbench_results::{Case, ErrorLimit};

use crate::group::ResultGroup;
use crate::label::Label;
use crate::ratio::Ratio;
use crate::statistics::{ALPHA, Estimate};

/// One renderer's entry in a ranking.
pub struct RankEntry<'a> {
    /// The renderer name.
    pub renderer: &'a str,
    /// The frames per second, or `None` if the entry is unranked.
    pub fps: Option<f64>,
    /// The logarithm of the mean frame time. Requires at least two rounds.
    pub log_frame_ns: Option<Estimate>,
    /// The [`Case::error`], if the image was verified.
    pub error: Option<f64>,
    /// The value of [`Case::is_exact`].
    pub is_exact: bool,
    /// The caveats on the measurement, such as approximations or exclusion from the ranking.
    pub labels: Vec<Label>,
}

impl<'a> RankEntry<'a> {
    /// The entry of `case`, which is unranked unless `limit` admits it.
    pub fn for_case(case: &'a Case, limit: ErrorLimit) -> Self {
        Self {
            renderer: &case.renderer,
            fps: case.timed_fps().filter(|_| limit.admits(case)),
            log_frame_ns: case.timings.log_frame_ns(),
            error: case.error(),
            is_exact: case.is_exact(),
            labels: Label::list_with_exclusion(case, limit),
        }
    }

    /// The entries of `group`, in rank order.
    pub fn list_all(group: &ResultGroup<'a>) -> Vec<Self> {
        group.cases.iter().map(|case| Self::for_case(case, group.limit)).collect()
    }

    /// The 95% confidence interval of `fps`.
    pub fn fps_interval(&self) -> Option<[f64; 2]> {
        let [min_log_ns, max_log_ns] = self.log_frame_ns?.interval(ALPHA);
        Some([max_log_ns, min_log_ns].map(|log_ns| 1e9 / log_ns.exp()))
    }

    /// The speedup over `other`, if both entries are ranked.
    pub(crate) fn compute_speedup(&self, other: &Self) -> Option<Ratio> {
        Some(Ratio::from_logarithms(self.fps? / other.fps?, other.log_frame_ns, self.log_frame_ns))
    }
}
