//! Debug outputs of a renderer: G-buffers, cost maps and the traversal trace of one ray.
//!
//! None of them is computed in a timed frame. Positions are relative to
//! [`World::origin`](renderbench_model::World::origin).

mod instrumentation;

use glam::{Affine3A, UVec2, Vec3};
pub use instrumentation::{EventRecorder, StepCounts};
use renderbench_model::View;

/// The debug interface of a [`Renderer`](crate::Renderer).
pub trait Introspect {
    /// Returns the visible surface of each pixel, in row-major order.
    fn render_gbuffer(&mut self, view: &View) -> Vec<Option<GBufferSample>>;

    /// Renders a frame and attributes its work to pixels.
    fn render_cost_map(&mut self, view: &View) -> CostMap;

    /// Records the traversal of a pixel's primary ray, if the technique casts one.
    fn trace_pixel(&mut self, _view: &View, _pixel: UVec2) -> Option<RayTrace> {
        None
    }

    /// Evaluates the technique's implicit representation, negative inside, if it has one. For a marcher this is
    /// the SDF.
    fn sample_field(&self, _points: &[Vec3]) -> Option<Vec<f32>> {
        None
    }
}

/// The visible surface of one pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GBufferSample {
    /// The distance along the primary ray.
    pub distance: f32,
    /// The unit shading normal, facing the camera.
    pub normal: Vec3,
}

/// The work of a frame, by pixel.
#[derive(Clone, Debug, PartialEq)]
pub struct CostMap {
    /// What is counted, such as "steps".
    pub unit: String,
    /// The granularity of the counts.
    pub scope: CostScope,
    /// For each pixel in row-major order, the total count of its scope.
    pub counts: Vec<f32>,
}

/// The group of pixels to which work is attributed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostScope {
    /// One pixel.
    Pixel,
    /// A square tile with this edge length.
    Tile(usize),
    /// An image column.
    Column,
}

/// The recorded traversal of one ray.
#[derive(Clone, Debug, PartialEq)]
pub struct RayTrace {
    /// The ray origin.
    pub origin: Vec3,
    /// The unit ray direction.
    pub direction: Vec3,
    /// The events, in order.
    pub events: Vec<TraversalEvent>,
    /// The ray parameter of the closest hit.
    pub t_hit: Option<f32>,
}

/// One event of a [`RayTrace`]. `t` is the ray parameter, and a transform maps the unit cube to a box.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants document their fields")]
pub enum TraversalEvent {
    /// The SDF was evaluated and returned `radius`.
    SdfEvaluation { t: f32, radius: f32 },
    /// The ray advanced by `length`, a bound stored in a grid.
    GridStep { t: f32, length: f32 },
    /// An inside/outside test.
    InsideTest { t: f32 },
    /// A bisection iteration.
    Bisection { t: f32 },
    /// The ray entered this instance's bounds.
    InstanceEntry(Affine3A),
    /// The ray crossed this cell or brick in one step.
    CellVisit(Affine3A),
    /// The ray's beam visited this slab of bricks.
    SlabVisit(Affine3A),
    /// The ray was tested against a face of this box of cells.
    FaceTest(Affine3A),
    /// The ray was tested against this AABB of a BVH.
    AabbTest(Affine3A),
    /// The ray visited this interior BVH node.
    NodeVisit(Affine3A),
    /// The ray was tested against the primitives of this BVH leaf.
    LeafVisit(Affine3A),
}

/// Returns the transform that maps the unit cube to the AABB from `min` to `max`.
pub fn map_unit_cube(min: Vec3, max: Vec3) -> Affine3A {
    Affine3A::from_translation(min) * Affine3A::from_scale(max - min)
}
