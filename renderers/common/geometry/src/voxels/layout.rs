//! The transform and dimensions of a voxel grid.

use glam::{DAffine3, DMat3, DVec3, UVec3};
use renderbench_model::{Aabb64, Geometry, Part, Primitive, Solid, World};

use super::request::VoxelizationRequest;

/// The cell limit of a grid: 512³.
const MAX_CELL_COUNT: f64 = (1u32 << 27) as f64;
/// The cell limit along one axis, at which `f32` still resolves 0.001 cells.
const MAX_SIDE_LENGTH: f64 = 8192.0;

/// The transform and dimensions of a grid.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The grid-to-world transform.
    pub transform: DAffine3,
    /// The cell count along each axis.
    pub size: UVec3,
    /// Whether the grid is a lossless copy of the world's voxels.
    pub native: bool,
    /// For a sampled grid, the effective value of [`VoxelizationRequest::resolution`].
    pub(super) resolution: u32,
    /// Whether sampled geometry may extend beyond the grid.
    pub(super) is_clipped: bool,
}

impl Layout {
    /// Returns the layout on the common lattice of `parts`, if all are voxels and that lattice satisfies
    /// `request`.
    pub(super) fn find_native(parts: &[&Part], request: VoxelizationRequest) -> Option<Self> {
        let mut lattice = parts.first().map_or(DAffine3::IDENTITY, |part| part.transform);
        if let Some(alignment) = request.cell_alignment {
            let cell_size = lattice.matrix3.x_axis.length();
            lattice.matrix3 = DMat3::IDENTITY * cell_size;
            let is_aligned = is_integral(lattice.translation / alignment)
                && is_integral(DVec3::splat(cell_size / alignment));
            (is_aligned && cell_size > alignment / 2.0).then_some(())?;
        }
        let to_lattice = lattice.inverse();
        let part_bounds = parts.iter().map(|part| find_lattice_bounds(part, &to_lattice));
        let bounds: Aabb64 = part_bounds.collect::<Option<_>>()?;
        let bounds = if bounds.is_empty() { Aabb64::from_half_extent(DVec3::ZERO) } else { bounds };
        Self::from_cell_bounds(
            lattice,
            Aabb64 { min: bounds.min.round(), max: bounds.max.round() },
            MAX_CELL_COUNT,
        )
    }

    /// Returns an axis-aligned layout around `world`, or around [`VoxelizationRequest::region`] if present.
    pub(super) fn fit_world(world: &World, request: VoxelizationRequest) -> Self {
        let parts = Vec::from_iter(world.parts());
        let mut finite_bounds = find_finite_bounds(&parts);
        if !finite_bounds.is_finite() || finite_bounds.size() == DVec3::ZERO {
            finite_bounds = Aabb64::from_half_extent(DVec3::ONE).translated(world.origin());
        }
        let Some(region) = request.region else {
            let size = get_longest_side(finite_bounds);
            return Self::fit_bounds(clip_unbounded_parts(&parts, finite_bounds, size), size, 0.0, request);
        };
        Self { is_clipped: true, ..Self::fit_bounds(region.bounds, region.detail_size, 0.0, request) }
    }

    /// Returns an axis-aligned layout around `bounds` that divides `detail_size` into
    /// [`VoxelizationRequest::resolution`] cells, or fewer if the cell limit requires it. A cell boundary
    /// lies at `ground_height`.
    pub(super) fn fit_bounds(
        bounds: Aabb64,
        detail_size: f64,
        ground_height: f64,
        request: VoxelizationRequest,
    ) -> Self {
        let max_cell_count = (2.0 * (request.resolution + 2.0).powi(3)).min(MAX_CELL_COUNT);
        let detail_size = if detail_size > 0.0 { detail_size } else { 1.0 };
        let anchor = DVec3::Y * ground_height;
        let mut target_size = detail_size / request.resolution;
        let Aabb64 { min, max } = bounds.translated(-anchor);
        loop {
            let cell_size = request
                .cell_alignment
                .map_or(target_size, |alignment| (target_size / alignment).round().max(1.0) * alignment);
            let lattice = DAffine3::from_translation(anchor) * DAffine3::from_scale(DVec3::splat(cell_size));
            // The cells behind an open surface may lie just outside `bounds`.
            let cells =
                Aabb64 { min: (min / cell_size).round(), max: (max / cell_size).round() }.expanded(1.0);
            if let Some(layout) = Self::from_cell_bounds(lattice, cells, max_cell_count) {
                let resolution = (detail_size / cell_size).round().max(1.0) as u32;
                return Self { native: false, resolution, ..layout };
            }
            target_size *= 1.05;
        }
    }

    /// Returns the layout that subdivides this one's cells within `bounds`, or `None` if it has none there.
    pub(super) fn refine(self, bounds: Aabb64, cell_size: f64) -> Option<Self> {
        let lattice = DAffine3 { matrix3: DMat3::IDENTITY * cell_size, ..self.transform };
        let Aabb64 { min, max } = bounds.intersection(self.get_bounds()).transformed(&lattice.inverse());
        let cells = Some(Aabb64 { min: min.round(), max: max.round() }).filter(|cells| cells.is_finite())?;
        let Self { transform, size, .. } = Self::from_cell_bounds(lattice, cells, MAX_CELL_COUNT)?;
        Some(Self { transform, size, is_clipped: true, ..self })
    }

    /// Returns the edge length of the cells of a sampled grid.
    pub(super) fn get_cell_size(self) -> f64 {
        self.transform.matrix3.x_axis.x
    }

    pub(super) fn get_bounds(self) -> Aabb64 {
        Aabb64 { min: DVec3::ZERO, max: self.size.as_dvec3() }.transformed(&self.transform)
    }

    fn from_cell_bounds(lattice: DAffine3, cells: Aabb64, max_cell_count: f64) -> Option<Self> {
        let size = cells.size().max(DVec3::ONE);
        (size.element_product() <= max_cell_count && size.max_element() <= MAX_SIDE_LENGTH).then(|| Self {
            transform: lattice * DAffine3::from_translation(cells.min),
            size: size.as_uvec3(),
            native: true,
            resolution: 0,
            is_clipped: false,
        })
    }
}

fn is_integral(vector: DVec3) -> bool {
    vector.abs_diff_eq(vector.round(), 1e-6)
}

/// Returns the lattice-space bounds of all instances of `part`, if its cells coincide with lattice cells.
fn find_lattice_bounds(part: &Part, to_lattice: &DAffine3) -> Option<Aabb64> {
    let mut local_part = Part { transform: *to_lattice * part.transform, ..part.clone() };
    let is_axis = |axis: DVec3| is_integral(axis) && axis.round().length_squared() == 1.0;
    let mut is_aligned = matches!(part.geometry, Geometry::Voxels(_))
        && is_integral(local_part.transform.translation)
        && (0..3).all(|axis| is_axis(local_part.transform.matrix3.col(axis)));
    if let Some(lattice) = &mut local_part.lattice {
        lattice.steps = lattice.steps.map(|step| to_lattice.transform_vector3(step));
        is_aligned &= (0..3).all(|axis| lattice.counts[axis] == 1 || is_integral(lattice.steps[axis]));
    }
    is_aligned.then(|| local_part.bounds())
}

pub(super) fn get_longest_side(bounds: Aabb64) -> f64 {
    bounds.size().max_element()
}

/// Returns the bounds of `parts` without their planes.
pub(super) fn find_finite_bounds(parts: &[&Part]) -> Aabb64 {
    parts.iter().flat_map(|part| part.collect_finite_bounds()).collect()
}

/// Extends `finite_bounds` by a disc of each plane in `parts`, with `radius`, around the point closest to its
/// centre.
pub(super) fn clip_unbounded_parts(parts: &[&Part], finite_bounds: Aabb64, radius: f64) -> Aabb64 {
    let mut planes = Vec::new();
    for part in parts {
        if let Geometry::Solid(solid) = &part.geometry {
            collect_planes(solid, &part.transform, &mut planes);
        }
    }
    let patches = planes.into_iter().map(|plane| {
        let normal = plane.matrix3.x_axis.cross(plane.matrix3.z_axis).normalize();
        let closest_point =
            finite_bounds.center() - normal * normal.dot(finite_bounds.center() - plane.translation);
        Aabb64::from_half_extent((1.0 - normal * normal).max(DVec3::ZERO).map(f64::sqrt) * radius)
            .translated(closest_point)
    });
    patches.fold(finite_bounds, Aabb64::union)
}

/// Adds the transform of each plane in the unbounded subtrees of `solid` to `planes`.
fn collect_planes(solid: &Solid, transform: &DAffine3, planes: &mut Vec<DAffine3>) {
    match solid {
        Solid::Primitive { primitive: Primitive::Plane, .. } => planes.push(*transform),
        Solid::Csg { children, .. } if solid.bounds(transform) == Aabb64::UNBOUNDED => {
            for child in children {
                collect_planes(&child.solid, &(*transform * child.transform), planes);
            }
        }
        _ => {}
    }
}
