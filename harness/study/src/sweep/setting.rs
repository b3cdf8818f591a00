//! The values of a sweep's axis.

use renderbench_analysis::format::format_count_with_noun;
use renderbench_model::{Effects, Size};
use renderbench_simd::Simd;

use super::axis::Axis;
use crate::plan::PlannedTrial;

/// One value of an [`Axis`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants mirror those of `Axis`")]
pub enum Setting {
    Resolution(Size),
    Complexity(f64),
    Threads(usize),
    Simd(Simd),
    Effects(Effects),
    Parameter(f64),
}

impl Setting {
    /// The numeric value, or 0 for a categorical setting.
    pub(super) fn value(self) -> f64 {
        match self {
            Self::Resolution(Size { width, height }) => f64::from(width) * f64::from(height),
            Self::Complexity(value) | Self::Parameter(value) => value,
            Self::Threads(thread_count) => thread_count as f64,
            Self::Simd(_) | Self::Effects(_) => 0.0,
        }
    }

    /// Configures and labels `planned` for this value of `axis`.
    pub(super) fn configure_trial(self, axis: &Axis, mut planned: PlannedTrial) -> PlannedTrial {
        let options = &mut planned.config.options;
        match (self, axis) {
            (Self::Resolution(size), _) => options.size = size,
            (Self::Complexity(complexity), _) => planned.load_options.complexity = complexity,
            (Self::Threads(thread_count), _) => options.threads = thread_count,
            (Self::Simd(simd), _) => options.simd = simd,
            (Self::Effects(effects), _) => options.effects = Some(effects),
            (Self::Parameter(value), Axis::Parameter(_, name))
                if axis.affects_renderer(&planned.trial.renderer) =>
            {
                planned = planned.with_parameter(name, value);
            }
            (Self::Parameter(_), _) => {}
        }
        planned.trial.value = self.value();
        planned.with_label(match self {
            Self::Resolution(Size { width, height }) => format!("{width}×{height}"),
            Self::Complexity(complexity) => format!("complexity {complexity}"),
            Self::Threads(thread_count) => format_count_with_noun(thread_count, "thread"),
            Self::Simd(simd) => simd.to_string(),
            Self::Effects(Effects::NONE) => "no effects".into(),
            Self::Effects(effects) => effects.to_string().replace(',', "+"),
            Self::Parameter(value) => format!("{axis}={value}"),
        })
    }
}
