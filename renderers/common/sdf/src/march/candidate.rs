//! The output of BVH traversal.

use glam::Vec3;
use renderbench_render::rays::RayPacket;

use crate::beams::{BeamBounds, BeamMask};
use crate::instance::SdfInstance;

/// One copy of an instance, and the beams that may intersect it.
pub struct InstanceCandidate<'a> {
    pub instance: &'a SdfInstance,
    /// From the base copy to this copy.
    pub translation: Vec3,
    /// Under domain repetition, each ray has its own translation applied.
    pub rays: &'a RayPacket,
    /// The bounds of `rays`; `None` under domain repetition, which makes them incoherent.
    pub beam_bounds: Option<&'a BeamBounds>,
    pub beams: BeamMask,
}
