//! Signed distance fields (SDFs) of CSG trees, with batched evaluation and spatial pruning.

mod batch;
mod csg;
mod mandelbulb;
mod pruning;

pub use batch::{DistanceQueryBatch, PRUNING_SPHERE_COUNT};
pub use csg::{CsgField, FAR, Group, Leaf, Node};
pub use pruning::{PruningTolerance, collect_relevant_children};
