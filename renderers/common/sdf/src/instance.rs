//! A shape with a transform and materials.

use std::sync::Arc;

use glam::Affine3A;
use renderbench_model::{Aabb64, MaterialId};

use crate::repetition::Lattice;
use crate::shapes::shape::{Shape, ShapeKind};
use crate::shapes::voxels::VoxelSdf;

/// An instance of a signed distance field.
pub struct SdfInstance {
    pub(crate) shape: Arc<Shape>,
    pub(crate) to_local: Affine3A,
    /// The minimum scale factor from local to world lengths.
    pub(crate) min_scale: f32,
    /// The material of each slot.
    pub(crate) materials: Arc<[MaterialId]>,
    /// Relative to the world's origin. If there is a `lattice`, these are the bounds of the base copy.
    pub(crate) bounds: Aabb64,
    pub(crate) lattice: Option<Arc<Lattice>>,
}

impl SdfInstance {
    /// Whether the shape is one convex primitive or a triangle.
    #[inline]
    pub fn is_convex(&self) -> bool {
        match &self.shape.kind {
            ShapeKind::Primitive(primitive, _) => primitive.is_convex(),
            kind => matches!(kind, ShapeKind::GroundSphere(_) | ShapeKind::Triangle(_)),
        }
    }

    /// Whether the shape is a single triangle.
    #[inline]
    pub fn is_triangle(&self) -> bool {
        matches!(self.shape.kind, ShapeKind::Triangle(_))
    }

    /// Whether the shape has several CSG children, so that pruning can remove some.
    #[inline]
    pub fn is_prunable(&self) -> bool {
        self.shape.children().len() > 1
    }

    /// The shape, if it is a voxel grid.
    #[inline]
    pub fn as_voxels(&self) -> Option<&VoxelSdf> {
        if let ShapeKind::Voxels(voxels) = &self.shape.kind { Some(voxels) } else { None }
    }

    /// The `f32` rounding error of distances near the world's origin, in world units. It is significant on a huge
    /// shape, whose local coordinates are large there.
    #[inline]
    pub fn rounding_error(&self) -> f32 {
        let magnitude =
            self.to_local.translation.abs().max_element().min(self.shape.aabb.half_extent.max_element());
        f32::EPSILON * magnitude * self.min_scale
    }

    /// The maximum scale factor from world to local lengths.
    #[inline]
    pub fn inverse_scale(&self) -> f32 {
        self.min_scale.recip()
    }

    /// A step length in world units that resolves the smallest features, or `None` if the shape is unbounded.
    #[inline]
    pub fn feature_size(&self) -> Option<f32> {
        self.bounds.is_finite().then_some(self.shape.feature_size * self.min_scale)
    }

    /// The diagonal of the world-space AABB, or `None` if the shape is unbounded.
    pub fn diagonal(&self) -> Option<f32> {
        self.bounds.is_finite().then(|| self.bounds.size().length() as f32)
    }
}
