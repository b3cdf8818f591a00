//! Ray intersection with analytic primitives and their constructive solid geometry (CSG) trees (Roth 1982).
//!
//! Each primitive yields the intervals of `t` that lie inside it. The evaluator visits the interval endpoints in
//! increasing order, until the tree's point classification (inside or outside) changes.

mod evaluator;
mod instance;
mod program;

pub use evaluator::{COINCIDENCE_TOLERANCE, CsgEvaluator};
pub use instance::CsgInstance;
pub use program::{CsgNodeKind, CsgProgram};
