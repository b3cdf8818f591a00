//! An SDF of any kind, shared by its instances.

use renderbench_geometry::distance_grid::DistanceGrid;
use renderbench_geometry::field::{CsgField, DistanceQueryBatch};
use renderbench_model::Primitive;
use renderbench_simd::{Simd, dispatch};

use super::ground_sphere::GroundSphere;
use super::terrain::Terrain;
use super::triangle::Triangle;
use super::voxels::VoxelSdf;
use crate::aabb::CenteredAabb;
use crate::bvh::Bvh;

/// All lengths are in local units.
pub struct Shape {
    pub kind: ShapeKind,
    pub aabb: CenteredAabb,
    /// Equal to `aabb`, except that for an unbounded solid it encloses only the bounded children.
    pub finite_aabb: CenteredAabb,
    /// A lower bound on the depth below the surface that a ray reaches if it passes well inside the silhouette.
    pub interior_depth: f32,
    /// The typical distance between the children of a CSG solid.
    pub child_spacing: f32,
    /// A step length that resolves the smallest features.
    pub feature_size: f32,
}

pub enum ShapeKind {
    /// One unmodified primitive at the origin.
    Primitive(Primitive<f32>, CsgField),
    /// A CSG tree. If the root has many children, a BVH holds their regions of influence.
    Csg(CsgField, Option<Bvh>),
    GroundSphere(GroundSphere),
    Voxels(VoxelSdf),
    Terrain(Box<Terrain>),
    Grid(DistanceGrid),
    Triangle(Box<Triangle>),
}

/// The guarantee that an SDF evaluation gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DistanceQuery {
    /// The magnitude never exceeds the true distance.
    Bound,
    /// The result is close to the true distance, and may exceed it.
    Estimate,
}

impl Shape {
    #[inline]
    pub fn csg_field(&self) -> Option<&CsgField> {
        match &self.kind {
            ShapeKind::Primitive(_, field) | ShapeKind::Csg(field, _) => Some(field),
            _ => None,
        }
    }

    /// The children of the CSG root. Any other shape counts as one child.
    #[inline]
    pub fn children(&self) -> &[u32] {
        if let ShapeKind::Csg(field, _) = &self.kind { field.all_children() } else { &[0] }
    }

    /// Evaluates the SDF, restricted to `children`, for the vectors of `batch` at `offsets`.
    pub fn evaluate_batch(
        &self,
        simd: Simd,
        children: &[u32],
        query: DistanceQuery,
        offsets: &[usize],
        batch: &mut DistanceQueryBatch,
    ) {
        macro_rules! map_points {
            ($point:ident => $distance:expr) => {
                dispatch!(simd, F => for &offset in offsets {
                    let $point = batch.points.get::<F>(offset);
                    batch.distances.set(offset, $distance);
                })
            };
        }
        let is_estimate = query == DistanceQuery::Estimate;
        match &self.kind {
            ShapeKind::Primitive(_, field) | ShapeKind::Csg(field, _) => {
                dispatch!(simd, F => field.evaluate_batch::<F>(children, offsets, batch))
            }
            ShapeKind::GroundSphere(sphere) => map_points!(point => sphere.compute_distance(point)),
            ShapeKind::Voxels(voxels) if is_estimate => map_points!(point => voxels.estimate_distance(point)),
            ShapeKind::Voxels(voxels) => map_points!(point => voxels.compute_distance(point)),
            ShapeKind::Terrain(terrain) => map_points!(point => terrain.compute_distance(point, is_estimate)),
            ShapeKind::Grid(grid) => map_points!(point => grid.distance(point)),
            ShapeKind::Triangle(triangle) if is_estimate => {
                map_points!(point => triangle.estimate_distance(point))
            }
            ShapeKind::Triangle(_) => map_points!(point => point.y),
        }
    }
}
