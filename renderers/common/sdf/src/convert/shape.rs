//! Converts one geometry to a shape.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use renderbench_geometry::distance_grid::DistanceGrid;
use renderbench_geometry::field::CsgField;
use renderbench_model::{
    Aabb64, CsgOperator, Geometry, Mesh, Part, Primitive, Solid, World, compute_scale_range,
};
use renderbench_render::Declined;

use super::shape_key::compute_axis_scales;
use crate::aabb::CenteredAabb;
use crate::bvh::Bvh;
use crate::parameters::compute_scene_diagonal;
use crate::shapes::ground_sphere::GroundSphere;
use crate::shapes::shape::{Shape, ShapeKind};
use crate::shapes::terrain::Terrain;
use crate::shapes::triangle::{Triangle, is_single_triangle};
use crate::shapes::voxels::VoxelSdf;

/// A CSG root with more children gets a BVH over them.
const MAX_CHILDREN_WITHOUT_BVH: usize = 100;
/// The radius of a child's influence on a smooth union, in blend widths. The influence falls by more than a factor of
/// 10 per width, so beyond this the surface moves by less than 1e-4 widths.
const BLEND_INFLUENCE_RADIUS: f64 = 5.0;
/// Voxel corners are indexed by `i32`.
const MAX_VOXEL_CORNERS: u64 = 1 << 30;

pub struct ConvertedShape {
    pub shape: Arc<Shape>,
    /// From the shape's local coordinates to the geometry's.
    pub to_geometry: DAffine3,
    /// In local coordinates.
    pub bounds: Aabb64,
}

/// Converts the geometry of `part`. `resolution` applies if it becomes a distance grid.
pub fn convert_geometry(
    part: &Part,
    world: &World,
    resolution: u32,
    ground: Option<GroundSphere>,
) -> Result<ConvertedShape, Declined> {
    let mut bounds = part.geometry.bounds(&DAffine3::IDENTITY);
    // Coordinates are made relative to the geometry's centre before they are rounded to `f32`.
    let from_centered =
        DAffine3::from_translation(if bounds.is_finite() { bounds.center() } else { DVec3::ZERO });
    let to_centered = from_centered.inverse();
    let (kind, to_geometry) = match &part.geometry {
        _ if let Some(sphere) = ground => {
            (ShapeKind::GroundSphere(sphere), DAffine3::from_translation(sphere.anchor.as_dvec3()))
        }
        Geometry::Solid(solid) => match **solid {
            Solid::Primitive { primitive, .. } if solid.is_analytic() => {
                let field = CsgField::new(solid, &DAffine3::IDENTITY);
                (ShapeKind::Primitive(primitive.map(|size| size as f32), field), DAffine3::IDENTITY)
            }
            _ => (
                ShapeKind::Csg(CsgField::new(solid, &to_centered), build_child_bvh(solid, &to_centered)),
                from_centered,
            ),
        },
        Geometry::Voxels(voxels) => {
            let corner_count = (voxels.size + 1).as_u64vec3().element_product();
            if corner_count > MAX_VOXEL_CORNERS {
                return Err(Declined(format!(
                    "voxel corner count {corner_count} exceeds the distance grid limit of {MAX_VOXEL_CORNERS}"
                )));
            }
            (ShapeKind::Voxels(VoxelSdf::new(voxels)), DAffine3::IDENTITY)
        }
        Geometry::Heightfield(field) => {
            let scale = compute_axis_scales(part);
            (
                ShapeKind::Terrain(Box::new(Terrain::new(field, scale))),
                DAffine3::from_scale(scale.as_dvec3().recip()),
            )
        }
        Geometry::Mesh(mesh) if is_single_triangle(mesh) => return Ok(convert_triangle(mesh)),
        Geometry::Mesh(mesh) => {
            let materials: Vec<_> =
                part.materials.iter().map(|&id| &world.materials()[id as usize]).collect();
            let grid = DistanceGrid::new(mesh, &to_centered, &materials, resolution);
            bounds = Aabb64 { min: bounds.min - grid.max_dilation(), max: bounds.max + grid.max_dilation() };
            (ShapeKind::Grid(grid), from_centered)
        }
    };
    let bounds = bounds.transformed(&to_geometry.inverse());
    let mut aabb = CenteredAabb::from_bounds(bounds);
    if let ShapeKind::Primitive(Primitive::Plane, _) = kind {
        aabb.half_extent.y =
            (1e-6 * compute_scene_diagonal(world) / part.transform.matrix3.y_axis.length()) as f32;
    }
    let shape = Shape {
        aabb,
        finite_aabb: match &part.geometry {
            Geometry::Solid(solid) if !bounds.is_finite() => enclose_bounded_children(solid),
            _ => aabb,
        },
        interior_depth: match &part.geometry {
            Geometry::Solid(solid) => compute_interior_depth(solid) as f32,
            Geometry::Voxels(_) => 0.4,
            Geometry::Heightfield(_) | Geometry::Mesh(_) => 0.0,
        },
        child_spacing: match &kind {
            ShapeKind::Csg(field, _) => estimate_child_spacing(part, field.all_children().len(), world),
            _ => f32::INFINITY,
        },
        feature_size: compute_feature_size(&part.geometry, &kind, aabb),
        kind,
    };
    Ok(ConvertedShape { shape: Arc::new(shape), to_geometry, bounds })
}

fn convert_triangle(mesh: &Mesh) -> ConvertedShape {
    let (triangle, to_geometry, bounds) = Triangle::new(mesh);
    let mut aabb = CenteredAabb::from_bounds(bounds);
    aabb.half_extent.y = 0.0;
    let shape = Shape {
        kind: ShapeKind::Triangle(Box::new(triangle)),
        aabb,
        finite_aabb: aabb,
        interior_depth: 0.0,
        child_spacing: f32::INFINITY,
        // A clipped ray takes one step, so a short one costs nothing and saves bisection iterations.
        feature_size: aabb.half_extent.length() / 4096.0,
    };
    ConvertedShape { shape: Arc::new(shape), to_geometry, bounds }
}

fn compute_feature_size(geometry: &Geometry, kind: &ShapeKind, aabb: CenteredAabb) -> f32 {
    let diagonal_limit = aabb.half_extent.length() / 128.0;
    let thickness_limit = aabb.half_extent.min_element() / 2.0;
    // Bounds the number of steps across a shape, however small its features.
    let min_size = diagonal_limit / 2048.0;
    match (geometry, kind) {
        (_, ShapeKind::Voxels(_)) => 1.0 / 8.0,
        // A ray misses a chord shorter than its step, which lowers the horizon.
        (_, ShapeKind::GroundSphere(_)) => diagonal_limit / 64.0,
        (_, ShapeKind::Grid(grid)) => grid.cell_size() as f32,
        (_, ShapeKind::Terrain(terrain)) => (terrain.spacing() / 2.0)
            .min(diagonal_limit)
            .min((terrain.compute_thickness() / 4.0).max(min_size)),
        (Geometry::Solid(solid), ShapeKind::Csg(..)) => {
            diagonal_limit.min(thickness_limit).min((compute_csg_feature_size(solid) as f32).max(min_size))
        }
        _ => diagonal_limit.min(thickness_limit),
    }
}

/// Returns a step length that resolves the smallest and the thinnest primitive of a CSG tree.
fn compute_csg_feature_size(solid: &Solid) -> f64 {
    match solid {
        Solid::Primitive { .. } => {
            let size = solid.bounds(&DAffine3::IDENTITY).size();
            (size.length() / 48.0).min(size.min_element() / 4.0)
        }
        Solid::Csg { children, .. } => children
            .iter()
            .map(|child| {
                compute_csg_feature_size(&child.solid) * compute_scale_range(&child.transform.matrix3).0
            })
            .fold(f64::INFINITY, f64::min),
    }
}

/// Assumes that the children are distributed uniformly.
fn estimate_child_spacing(part: &Part, child_count: usize, world: &World) -> f32 {
    let diagonal = part.geometry.bounds(&DAffine3::IDENTITY).size().length();
    let max_diagonal = compute_scene_diagonal(world) / compute_scale_range(&part.transform.matrix3).0;
    (diagonal.min(max_diagonal) / (child_count as f64).cbrt()) as f32
}

/// Returns the AABB of the bounded children, doubled in size to cover the rays that pass near them.
fn enclose_bounded_children(solid: &Solid) -> CenteredAabb {
    let children = if let Solid::Csg { children, .. } = solid { &children[..] } else { &[] };
    let child_bounds = children.iter().map(|child| child.solid.bounds(&child.transform));
    match child_bounds.filter(|bounds| bounds.is_finite()).collect::<Aabb64>() {
        bounds if bounds.is_finite() => {
            CenteredAabb { center: bounds.center().as_vec3(), half_extent: bounds.size().as_vec3() }
        }
        _ => CenteredAabb { center: Vec3::ZERO, half_extent: Vec3::ZERO },
    }
}

/// Returns 0 for differences, intersections and fractals, which can be arbitrarily thin.
fn compute_interior_depth(solid: &Solid) -> f64 {
    match solid {
        Solid::Primitive { primitive, .. } if !primitive.is_fractal() => {
            solid.bounds(&DAffine3::IDENTITY).size().min_element() / 4.0
        }
        Solid::Csg { operator: CsgOperator::Union, children, .. } => children
            .iter()
            .map(|child| {
                compute_interior_depth(&child.solid) * compute_scale_range(&child.transform.matrix3).0
            })
            .fold(f64::INFINITY, f64::min),
        _ => 0.0,
    }
}

fn build_child_bvh(solid: &Solid, transform: &DAffine3) -> Option<Bvh> {
    let Solid::Csg { operator, blend, children } = solid else { return None };
    let influence_bounds = operator
        .compute_influence_bounds(children, BLEND_INFLUENCE_RADIUS * blend)
        .map(|bounds| bounds.transformed(transform));
    (children.len() > MAX_CHILDREN_WITHOUT_BVH).then(|| Bvh::new(influence_bounds.enumerate()))
}
