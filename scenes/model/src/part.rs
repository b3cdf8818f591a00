//! Geometry instances.

use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec3};

use crate::{Aabb64, Heightfield, MaterialId, Mesh, Solid, Voxels};

/// A geometry instance: a shared geometry with its transform, materials and optional instance grid.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Instances of one geometry share its allocation.
    pub geometry: Geometry,
    /// From object space to world space. It is invertible. A negative determinant does not swap inside and outside.
    pub transform: DAffine3,
    /// The material of each of the geometry's slots.
    pub materials: Arc<[MaterialId]>,
    /// The instancing grid, if the part is repeated.
    pub lattice: Option<InstanceGrid>,
}

/// A geometry representation.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// A CSG tree.
    Solid(Arc<Solid>),
    /// A triangle mesh.
    Mesh(Arc<Mesh>),
    /// A voxel grid.
    Voxels(Arc<Voxels>),
    /// A heightfield.
    Heightfield(Arc<Heightfield>),
}

/// Instances at the integer combinations of three steps. Infinite repetition is clipped to the fog distance around
/// the camera's path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstanceGrid {
    /// The world-space basis vectors. They are linearly independent, even where a count is 1.
    pub steps: [DVec3; 3],
    /// The instance count along each step, including the part itself; at least 1.
    pub counts: UVec3,
}

impl InstanceGrid {
    /// Iterates over the offset of each instance from the first.
    pub fn offsets(self) -> impl Iterator<Item = DVec3> {
        let Self { steps, counts } = self;
        (0..counts.element_product()).map(move |index| {
            let coordinates = [index % counts.x, index / counts.x % counts.y, index / counts.x / counts.y];
            (0..3).map(|axis| steps[axis] * f64::from(coordinates[axis])).sum()
        })
    }
}

impl Part {
    /// Creates a part with one instance and one material slot.
    pub fn new(geometry: Geometry, transform: DAffine3, material: MaterialId) -> Self {
        Self { geometry, transform, materials: Arc::new([material]), lattice: None }
    }

    /// The number of instances.
    pub fn instance_count(&self) -> u64 {
        let counts = self.lattice.map_or(UVec3::ONE, |lattice| lattice.counts).as_u64vec3();
        (counts.x * counts.y).saturating_mul(counts.z)
    }

    /// Iterates over the object-to-world transform of each instance.
    pub fn instance_transforms(&self) -> impl Iterator<Item = DAffine3> + '_ {
        let lattice = self.lattice.unwrap_or(InstanceGrid { steps: DVec3::AXES, counts: UVec3::ONE });
        lattice
            .offsets()
            .map(|offset| DAffine3 { translation: self.transform.translation + offset, ..self.transform })
    }

    /// Computes the AABB of all instances. For a mesh this visits every triangle.
    pub fn bounds(&self) -> Aabb64 {
        self.extend_to_instances(self.geometry.bounds(&self.transform))
    }

    /// Returns finite AABBs that span all instances: one for a bounded part, and one for each bounded
    /// operand of an unbounded solid.
    pub fn collect_finite_bounds(&self) -> Vec<Aabb64> {
        let first_bounds = match &self.geometry {
            Geometry::Solid(solid) => solid.collect_finite_bounds(&self.transform),
            geometry => {
                Vec::from_iter(Some(geometry.bounds(&self.transform)).filter(|bounds| bounds.is_finite()))
            }
        };
        first_bounds.into_iter().map(|bounds| self.extend_to_instances(bounds)).collect()
    }

    /// Extends `first`, an AABB in the first instance, over all instances.
    fn extend_to_instances(&self, first: Aabb64) -> Aabb64 {
        let Some(InstanceGrid { steps, counts }) = self.lattice else { return first };
        (0..3).fold(first, |bounds, axis| {
            bounds.union(bounds.translated(steps[axis] * f64::from(counts[axis] - 1)))
        })
    }
}

impl Geometry {
    /// Computes the AABB under `transform`.
    pub fn bounds(&self, transform: &DAffine3) -> Aabb64 {
        let transform_extent = |max| Aabb64 { min: DVec3::ZERO, max }.transformed(transform);
        match self {
            Self::Solid(solid) => solid.bounds(transform),
            Self::Mesh(mesh) => mesh.bounds(transform),
            Self::Voxels(voxels) => transform_extent(voxels.size.as_dvec3()),
            Self::Heightfield(heightfield) => transform_extent(DVec3::new(
                (heightfield.column_count - 1).into(),
                heightfield.max_height().into(),
                (heightfield.row_count - 1).into(),
            )),
        }
    }

    /// The address of the shared allocation, which identifies instances of one geometry.
    pub fn address(&self) -> usize {
        match self {
            Self::Solid(shared) => Arc::as_ptr(shared).addr(),
            Self::Mesh(shared) => Arc::as_ptr(shared).addr(),
            Self::Voxels(shared) => Arc::as_ptr(shared).addr(),
            Self::Heightfield(shared) => Arc::as_ptr(shared).addr(),
        }
    }
}
