//! Voxelisation of a world into several grids and analytic planes.

use glam::DVec3;
use renderbench_model::{Aabb64, Geometry, MaterialId, Part, Primitive, Solid, World};
use renderbench_render::{Conversion, Declined};

use super::cascade::{
    LEVEL_RATIO, MIN_DETAIL_MARGIN, clear_refined_cells, crop_to_filled_cells, plan_cascade,
};
use super::grid::{VoxelGrid, check_material_count};
use super::labels::describe_sampling;
use super::layout::{Layout, clip_unbounded_parts, get_longest_side};
use super::native::copy_to_layers;
use super::partition::{Group, partition_parts};
use super::request::VoxelizationRequest;
use super::separation::separate_parts;
use super::voxelizer::voxelize_parts;

/// The maximum number of grids for overlapping voxel parts on one lattice.
const MAX_LAYER_COUNT: usize = 4;
/// The number of cascade levels for an unbounded solid other than a single plane.
const UNBOUNDED_LEVEL_COUNT: i32 = 5;

/// The surfaces of a world. A ray's closest hit is the closest over all grids and planes.
#[derive(Clone, Debug)]
pub struct VoxelWorld {
    /// Where surfaces coincide, an earlier grid takes precedence over a later one, and any grid over a plane.
    pub grids: Vec<VoxelGrid>,
    /// The infinite planes, which are intersected analytically.
    pub planes: Vec<Plane>,
}

/// An unbounded plane, solid on the side opposite `normal`.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    /// Any point on the plane.
    pub point: DVec3,
    /// The unit normal.
    pub normal: DVec3,
    /// An index into the world's materials.
    pub material: MaterialId,
}

/// A group with one native layout, or with the layouts of a cascade.
struct GroupLayout<'a> {
    group: Group<'a>,
    layouts: Vec<Layout>,
}

impl VoxelWorld {
    /// Lists the conversions that [`VoxelWorld::new`] would apply to `world`, without sampling it.
    pub fn list_conversions(
        world: &World,
        request: VoxelizationRequest,
    ) -> Result<Vec<Conversion>, Declined> {
        check_material_count(world)?;
        let parts = separate_parts(world);
        let (groups, planes) = plan_layouts(world, &parts, request);
        let mut conversions = Vec::new();
        for GroupLayout { group: Group { parts, .. }, layouts } in groups {
            let target = if layouts.len() > 1 { "nested voxel grids" } else { "voxels" };
            conversions.extend(describe_sampling(&parts, &layouts[0], target, request));
            let may_overflow =
                parts.iter().map(|part| part.instance_count()).sum::<u64>() > MAX_LAYER_COUNT as u64;
            if layouts[0].native
                && may_overflow
                && copy_to_layers(world, &parts, layouts[0], MAX_LAYER_COUNT).has_conflicts
            {
                conversions
                    .push(Conversion { name: "overlapping voxel grids merged".into(), lossless: false });
            }
        }
        if !planes.is_empty() {
            conversions.push(Conversion { name: "planes intersected in closed form".into(), lossless: true });
        }
        conversions.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        conversions.dedup();
        Ok(conversions)
    }

    /// Converts a world that [`VoxelWorld::list_conversions`] accepted.
    pub fn new(world: &World, request: VoxelizationRequest) -> Self {
        let parts = separate_parts(world);
        let (groups, planes) = plan_layouts(world, &parts, request);
        Self { grids: groups.iter().flat_map(|group| group.build_grids(world, request)).collect(), planes }
    }
}

impl GroupLayout<'_> {
    fn build_grids(&self, world: &World, request: VoxelizationRequest) -> Vec<VoxelGrid> {
        let Self { group: Group { parts, details, .. }, layouts } = self;
        if layouts[0].native {
            let mut grids = copy_to_layers(world, parts, layouts[0], MAX_LAYER_COUNT).grids.into_iter();
            return grids.next().into_iter().chain(grids.filter_map(crop_to_filled_cells)).collect();
        }
        let detail_center = details.first().map(|detail| detail.center());
        let voxelize = |layout| voxelize_parts(world, parts, layout, detail_center, request.simd);
        if let [layout] = layouts[..] {
            return vec![voxelize(layout)];
        }
        let build_level = |&layout: &Layout| {
            let mut grid = voxelize(layout);
            clear_refined_cells(&mut grid, layout, layouts);
            crop_to_filled_cells(grid)
        };
        layouts.iter().rev().filter_map(build_level).collect()
    }
}

fn plan_layouts<'a>(
    world: &World,
    parts: &'a [Part],
    request: VoxelizationRequest,
) -> (Vec<GroupLayout<'a>>, Vec<Plane>) {
    let planes = Vec::from_iter(parts.iter().filter_map(Plane::from_part));
    let parts = Vec::from_iter(parts.iter().filter(|part| Plane::from_part(part).is_none()));
    let groups = partition_parts(world, &parts, request);

    let horizontal_planes = planes.iter().filter(|plane| plane.normal.y.abs() > 1.0 - 1e-12);
    let large_parts = groups.iter().filter(|group| !group.details.is_empty()).flat_map(|group| &group.parts);
    let large_part_faces =
        large_parts.map(|part| part.bounds()).flat_map(|bounds| [bounds.max.y, bounds.min.y]);
    let ground_heights = Vec::from_iter(horizontal_planes.map(|plane| plane.point.y).chain(large_part_faces));

    let plan_group = |group: &Group| -> Vec<Layout> {
        if let Some(layout) = Layout::find_native(&group.parts, request) {
            return vec![layout];
        }
        // A cell boundary lies at the ground height, so that horizontal ground is exact at every cell size.
        let base = group.details.first().unwrap_or(&group.bounds).min.y;
        let heights = ground_heights.iter().copied().filter(|height| height.is_finite());
        let height = heights.min_by(|a, b| (a - base).abs().total_cmp(&(b - base).abs()));
        let bounds = if group.bounds.is_finite() {
            group.bounds
        } else {
            let details: Aabb64 = group.details.iter().copied().collect();
            let width = get_longest_side(details) * MIN_DETAIL_MARGIN * 1.01;
            clip_unbounded_parts(&group.parts, details, width / 2.0 * LEVEL_RATIO.powi(UNBOUNDED_LEVEL_COUNT))
        };
        let outermost = Layout::fit_bounds(bounds, get_longest_side(bounds), height.unwrap_or(0.0), request);
        plan_cascade(outermost, &group.details)
    };
    let groups = groups.into_iter().map(|group| GroupLayout { layouts: plan_group(&group), group });
    (groups.collect(), planes)
}

impl Plane {
    fn from_part(part: &Part) -> Option<Self> {
        let (Geometry::Solid(solid), None) = (&part.geometry, part.lattice) else { return None };
        let Solid::Primitive { primitive: Primitive::Plane, rounding, slot } = **solid else { return None };
        Some(Self {
            point: part.transform.transform_point3(DVec3::Y * rounding),
            normal: part.transform.matrix3.inverse().row(1).normalize(),
            material: part.materials[slot as usize],
        })
    }
}
