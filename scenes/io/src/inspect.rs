//! Scene statistics for the `inspect` command.

use glam::{DAffine3, DVec3};
use serde::Serialize;

use crate::ImportStatistics;
use crate::hull::visit_hull_points;
use renderbench_model::{Aabb64, Geometry, Mesh, Part, Solid, World};

/// Statistics of a scene at time 0, counting every instance. A model file is measured in its own coordinates. A
/// statistic that does not apply is `None` and is omitted from the JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Inspection {
    /// The triangle count of all meshes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triangles: Option<u64>,
    /// The surface area of all meshes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub area: Option<f64>,
    /// The filled voxel count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voxels: Option<u64>,
    /// The tile count of a tile map's layers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tiles: Option<u64>,
    /// The sample count of all heightfields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<u64>,
    /// The implicit primitive count. For an NFF file it includes polygons.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primitives: Option<u64>,
    /// The AABB of the bounded geometry, if there is any.
    pub bounds: Option<Extent>,
}

/// An AABB in three dimensions, or in two for a tile map.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Extent {
    /// The minimum corner.
    pub min: Vec<f64>,
    /// The maximum corner.
    pub max: Vec<f64>,
}

impl Inspection {
    /// `world_to_source` maps to the source's coordinates. The importer's `statistics` override measured values.
    pub(crate) fn new(world: &World, world_to_source: DAffine3, statistics: &ImportStatistics) -> Self {
        let mut totals = Self::default();
        let mut bounds = Aabb64::EMPTY;
        for part in world.parts() {
            totals.add_part(part, &world_to_source);
            if statistics.bounds.is_none() {
                visit_hull_points(part, &mut |point| {
                    bounds = bounds.union(Aabb64::from_points([world_to_source.transform_point3(point)]))
                });
            }
        }
        let measured_bounds = bounds
            .is_finite()
            .then(|| [bounds.min, bounds.max].map(|corner| (corner + 0.0).to_array().into()));
        Self {
            voxels: statistics.voxels.or(totals.voxels.filter(|_| statistics.tiles.is_none())),
            tiles: statistics.tiles,
            samples: statistics.samples.or(totals.samples),
            primitives: statistics.primitives.or(totals.primitives),
            bounds: statistics.bounds.clone().or(measured_bounds).map(|[min, max]| Extent { min, max }),
            ..totals
        }
    }

    fn add_part(&mut self, part: &Part, world_to_source: &DAffine3) {
        let (total, count_per_instance) = match &part.geometry {
            Geometry::Solid(solid) => (&mut self.primitives, count_primitives(solid)),
            Geometry::Voxels(voxels) => {
                (&mut self.voxels, voxels.cells.iter().filter(|&&cell| cell != 0).count())
            }
            Geometry::Heightfield(heightfield) => (&mut self.samples, heightfield.heights.len()),
            Geometry::Mesh(mesh) => {
                *self.area.get_or_insert_default() +=
                    compute_area(mesh, &(*world_to_source * part.transform)) * part.instance_count() as f64;
                (&mut self.triangles, mesh.triangles.len())
            }
        };
        *total.get_or_insert_default() += count_per_instance as u64 * part.instance_count();
    }
}

fn count_primitives(solid: &Solid) -> usize {
    match solid {
        Solid::Primitive { .. } => 1,
        Solid::Csg { children, .. } => children.iter().map(|child| count_primitives(&child.solid)).sum(),
    }
}

fn compute_area(mesh: &Mesh, transform: &DAffine3) -> f64 {
    let compute_double_area =
        |[a, b, c]: [DVec3; 3]| (transform.matrix3 * (b - a)).cross(transform.matrix3 * (c - a)).length();
    (0..mesh.triangles.len())
        .map(|triangle| compute_double_area(mesh.triangle_positions(triangle)))
        .sum::<f64>()
        / 2.0
}
