//! Sweeps: frame rate and image error as functions of one independent variable.

mod accelerations;
pub(crate) mod axis;
mod context;
mod curves;
pub(crate) mod findings;
mod grouping;
mod planning;
mod quality;
mod scaling;
mod setting;
mod setting_results;

pub use axis::{Axis, Sweep};
pub use planning::SweepRequest;
pub use setting::Setting;
