//! The unit of work of a stepper.

use crate::beams::BeamMask;
use crate::cone_radius::ConeRadius;
use crate::instance::SdfInstance;
use crate::parameters::MarchOptions;

/// A ray interval, shared by a subset of a packet's beams, that may contain the surface, with its pruned list of CSG
/// children.
#[derive(Clone, Copy)]
pub struct MarchSegment<'a> {
    /// The instance that is marched.
    pub instance: &'a SdfInstance,
    pub(crate) children: &'a [u32],
    pub(crate) beams: BeamMask,
    /// The interval on the axis of the bounding cone.
    pub(crate) start: f32,
    pub(crate) end: f32,
}

impl<'a> MarchSegment<'a> {
    #[inline]
    pub(crate) fn unbounded(instance: &'a SdfInstance, children: &'a [u32], beams: BeamMask) -> Self {
        Self { instance, children, beams, start: f32::NEG_INFINITY, end: f32::INFINITY }
    }

    /// Whether children were pruned, so that distances are not valid beyond the segment's end.
    #[inline]
    pub fn is_pruned(&self) -> bool {
        self.children.len() < self.instance.shape.children().len()
    }

    /// Whether the pruned SDF is that of one convex primitive.
    #[inline]
    pub fn is_convex(&self) -> bool {
        self.instance
            .shape
            .csg_field()
            .map_or_else(|| self.instance.is_convex(), |field| field.is_convex(self.children))
    }
}

/// Controls how a ray interval is divided into segments.
#[derive(Clone, Copy)]
pub struct SubdivisionCriteria {
    /// The distance from the rays within which the surface must not be culled.
    pub margin: ConeRadius,
    /// The ratio of length to cone radius above which a segment is subdivided; `None` disables subdivision.
    pub max_aspect_ratio: Option<f32>,
    /// The surface displacement that pruning may cause, in pixel widths; `None` preserves all distances.
    pub pruning_tolerance_pixels: Option<f32>,
    pub options: MarchOptions,
}
