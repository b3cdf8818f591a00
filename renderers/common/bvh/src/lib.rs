//! Bounding volume hierarchy (BVH) construction for the ray tracer and the ray marchers, on the CPU and the GPU.
//!
//! [`BuildNode::build`] builds a binary BVH top-down by the surface area heuristic (SAH): the cost of a child
//! is its surface area, which is proportional to the probability that a ray enters it, times its primitive
//! count (MacDonald and Booth, 1990). The builder bins the primitives' centroids along each axis and evaluates
//! only the planes between bins, so each level takes linear time (Wald, 2007). Large subtrees build in parallel.
//!
//! The binary BVH is an intermediate form, which each technique converts to the layout that it traverses.
//! [`Bvh16`] collapses it to nodes of 16 children in structure-of-arrays (SoA) layout, so that SIMD instructions
//! test a ray against all of a node's AABBs together (Wald, Benthin and Boulos, 2008).
//!
//! # References
//!
//! - MacDonald and Booth, "Heuristics for ray tracing using space subdivision", The Visual Computer, 1990.
//! - Wald, "On fast construction of SAH-based bounding volume hierarchies", IEEE RT, 2007.
//! - Wald, Benthin and Boulos, "Getting rid of packets", IEEE RT, 2008.

mod aabb;
mod build;
mod wide;

pub use aabb::{Aabb, ROUNDING_ERROR};
pub use build::{BuildNode, BuildOptions, NodeKind, PrimitiveRef};
pub use wide::{Bvh16, Bvh16Node, LEAF_FLAG, WIDTH, nonzero_mask};
