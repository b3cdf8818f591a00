//! Signed distance grids of triangle meshes.
//!
//! Nodes in a narrow band around the surface store their exact distance, and the others a lower bound. An
//! open sheet or thin feature that encloses no node would have no zero crossing, so it is thickened to about
//! one cell.

mod dimensions;
mod distance_transform;
mod narrow_band;
mod sign;

use glam::{DAffine3, DVec3, IVec3, Vec3};
use rayon::prelude::*;
use renderbench_model::{Aabb64, Material, Mesh};
use renderbench_simd::{Lanes, SimdInt, Triple};

use crate::crossings::{LATTICE_JITTER, compute_tint};
pub use dimensions::GridDimensions;
use narrow_band::{BAND_WIDTH, NearestTriangle};

/// The padding between the mesh's bounds and the grid's boundary, in cells.
const MARGIN: f64 = 3.5;
/// In cells. Above 0.5, trilinear interpolation leaves no holes in a sheet.
const SHEET_HALF_THICKNESS: f64 = 0.6;
/// The maximum distance from a point to its nearest node, in cells: half a cell diagonal.
const MAX_NODE_DISTANCE: f64 = 0.867;
/// The quantisation step of the 16-bit distances, in cells.
pub const UNIT: f64 = 1.0 / 512.0;

/// A sampled signed distance field (SDF) of a mesh, negative inside.
#[derive(Clone, Debug)]
pub struct DistanceGrid {
    /// The node count along each axis.
    pub nodes: GridDimensions,
    /// The position of node 0.
    pub corner: DVec3,
    cell_size: f64,
    /// Per node, its distance in the low 16 bits and that of its +x neighbour in the high 16 bits, which
    /// halves the gather count.
    pub pairs: Vec<u32>,
    /// Per node, the material slot of the nearest triangle. Empty if the mesh has no slots.
    pub slots: Vec<u32>,
    /// Per node, the square root of the nearest surface point's tint as RGB8. Empty if the mesh has no tint.
    pub tints: Vec<u32>,
}

impl DistanceGrid {
    /// Samples `mesh` under `transform`, with `resolution` cells (at most 1024) along its longest side.
    /// `materials` is indexed by slot. Queries are `f32` points in the target space of `transform`, which
    /// should therefore move the mesh near the origin.
    pub fn new(mesh: &Mesh, transform: &DAffine3, materials: &[&Material], resolution: u32) -> Self {
        let bounds = Some(mesh.bounds(transform)).filter(|bounds| bounds.is_finite());
        let bounds = bounds.unwrap_or(Aabb64::from_half_extent(DVec3::ZERO));
        let cell_size = bounds.size().max_element().max(1e-12) / f64::from(resolution);
        let corner = bounds.min - (MARGIN + LATTICE_JITTER) * cell_size;
        let dimensions = GridDimensions((bounds.size() / cell_size + 2.0 * MARGIN).ceil().as_ivec3() + 1);
        let to_grid = |point| (transform.transform_point3(point) - corner) / cell_size;
        let triangles: Vec<_> = (0..mesh.triangles.len())
            .into_par_iter()
            .map(|triangle| mesh.triangle_positions(triangle).map(to_grid))
            .collect();

        let nearest = narrow_band::find_nearest_triangles(dimensions, &triangles);
        let is_inside = sign::classify_nodes(dimensions, &triangles, transform.matrix3.determinant() < 0.0);
        let pairs = pack_pairs(&compute_signed_distances(dimensions, &triangles, &nearest, &is_inside));

        let map_nodes = |is_needed: bool, get_value: &(dyn Fn(usize, usize) -> u32 + Sync)| -> Vec<u32> {
            let nearest = if is_needed { &nearest[..] } else { &[] };
            let values = nearest.par_iter().enumerate();
            values
                .map(|(node, nearest)| nearest.triangle().map_or(0, |triangle| get_value(node, triangle)))
                .collect()
        };
        let slots = map_nodes(!mesh.slots.is_empty(), &|_, triangle| mesh.slot(triangle));
        let is_tinted =
            !mesh.colors.is_empty() || materials.iter().any(|material| material.texture.is_some());
        let tints = map_nodes(is_tinted, &|node, triangle| {
            let (_, barycentrics) =
                narrow_band::find_closest_point(triangles[triangle], dimensions.node_position(node));
            let tint = compute_tint(mesh, triangle, barycentrics, materials[mesh.slot(triangle) as usize]);
            u32::from_le_bytes(
                tint.extend(0.0).to_array().map(|channel| (channel.sqrt() * 255.0).round() as u8),
            )
        });
        Self { nodes: dimensions, corner, cell_size, pairs, slots, tints }
    }

    /// Returns the edge length of a cell. A finite-difference step of about half of it gives the smoothest
    /// normals.
    pub fn cell_size(&self) -> f64 {
        self.cell_size
    }

    /// Returns the maximum distance by which the zero level set extends beyond the mesh's bounds.
    pub fn max_dilation(&self) -> f64 {
        (SHEET_HALF_THICKNESS + UNIT) * self.cell_size
    }

    /// Returns an AABB that contains every point with a non-positive distance.
    pub fn bounds(&self) -> Aabb64 {
        Aabb64 { min: self.corner, max: self.corner + (self.nodes.0 - 1).as_dvec3() * self.cell_size }
    }

    /// Returns the signed distance at `point`: trilinearly interpolated inside the grid, and a lower bound
    /// outside it.
    #[inline(always)]
    pub fn distance<F: Lanes>(&self, point: Triple<F>) -> F {
        let (clamped, excess) = self.clamp_to_grid(point);
        let node = clamped.floor();
        let fraction = clamped - node;
        let index = self.index(node);
        let (y_stride, z_stride) = (self.nodes.index(IVec3::Y) as i32, self.nodes.index(IVec3::Z) as i32);
        let back = self
            .interpolate_x(index, fraction.x)
            .mix(self.interpolate_x(index + y_stride, fraction.x), fraction.y);
        let front = self
            .interpolate_x(index + z_stride, fraction.x)
            .mix(self.interpolate_x(index + z_stride + y_stride, fraction.x), fraction.y);
        let cells = back.mix(front, fraction.z) * F::splat(UNIT as f32);
        // The surface is inside the grid, so `excess` and the path from `clamped` to the surface form an
        // angle of at least 90°.
        let excess_squared = excess.dot(excess);
        F::select(excess_squared.is_positive(), (excess_squared + cells * cells).sqrt(), cells)
            * F::splat(self.cell_size as f32)
    }

    /// Returns the material slot and the tint (vertex colour times UV-mapped texture) at a surface `point`.
    #[inline(always)]
    pub fn sample_material<F: Lanes>(&self, point: Triple<F>) -> (F::Int, Triple<F>) {
        let index = self.index((self.clamp_to_grid(point).0 + Triple::from_scalar(0.5)).floor());
        let slot = if self.slots.is_empty() { F::Int::splat(0) } else { F::Int::gather(&self.slots, index) };
        if self.tints.is_empty() {
            return (slot, Triple::from_scalar(1.0));
        }
        let bytes = F::Int::gather(&self.tints, index);
        let sqrt_tint =
            Triple::new((bytes & 255).to_float(), (bytes >> 8 & 255).to_float(), (bytes >> 16).to_float());
        (slot, sqrt_tint * sqrt_tint * F::splat(1.0 / (255.0 * 255.0)))
    }

    #[inline(always)]
    fn interpolate_x<F: Lanes>(&self, index: F::Int, fraction: F) -> F {
        let pair = F::Int::gather(&self.pairs, index);
        (pair << 16 >> 16).to_float().mix((pair >> 16).to_float(), fraction)
    }

    /// Returns `point` in grid coordinates, clamped to the grid, and the offset that clamping removed.
    #[inline(always)]
    fn clamp_to_grid<F: Lanes>(&self, point: Triple<F>) -> (Triple<F>, Triple<F>) {
        let cells = (point - Triple::splat(self.corner.as_vec3())) * F::splat(self.cell_size.recip() as f32);
        let clamped = cells.max(Triple::splat(Vec3::ZERO)).min(Triple::splat(self.nodes.0.as_vec3() - 1.001));
        (clamped, cells - clamped)
    }

    #[inline(always)]
    fn index<F: Lanes>(&self, node: Triple<F>) -> F::Int {
        (node.z * F::splat(self.nodes.0.y as f32) + node.y).truncate() * self.nodes.0.x + node.x.truncate()
    }
}

/// Returns each node's signed distance in multiples of [`UNIT`].
fn compute_signed_distances(
    dimensions: GridDimensions,
    triangles: &[[DVec3; 3]],
    nearest: &[NearestTriangle],
    is_inside: &[bool],
) -> Vec<i16> {
    let is_seed = |nearest: &NearestTriangle| {
        f64::from(nearest.squared_distance) <= MAX_NODE_DISTANCE * MAX_NODE_DISTANCE
    };
    let seeds = nearest.par_iter().map(|nearest| if is_seed(nearest) { 0.0 } else { f32::INFINITY });
    let squared_seed_distances = distance_transform::compute_squared_distances(dimensions, seeds.collect());

    let compute_band_distance = |node: usize, triangle: usize| {
        let point = dimensions.node_position(node);
        let (surface, _) = narrow_band::find_closest_point(triangles[triangle], point);
        // The surface bounds a volume if a node just behind it has the opposite sign. Otherwise it is a
        // sheet.
        let behind = (surface + (surface - point).normalize_or_zero()).as_ivec3();
        let mut corners = (0..8).map(|bits| behind + IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2));
        let is_sheet = corners.all(|corner| is_inside[dimensions.index(corner)] == is_inside[node]);
        point.distance(surface) - if is_sheet { SHEET_HALF_THICKNESS } else { 0.0 }
    };
    let distances = (0..dimensions.node_count()).into_par_iter().map(|node| {
        let cells = match nearest[node].triangle() {
            Some(triangle) => compute_band_distance(node, triangle),
            None => {
                (f64::from(squared_seed_distances[node].sqrt()) - MAX_NODE_DISTANCE).max(BAND_WIDTH)
                    - SHEET_HALF_THICKNESS
            }
        };
        (if is_inside[node] { -cells } else { cells } / UNIT).round() as i16
    });
    distances.collect()
}

fn pack_pairs(distances: &[i16]) -> Vec<u32> {
    let get_bits = |node: usize| u32::from(distances[node.min(distances.len() - 1)].cast_unsigned());
    (0..distances.len()).into_par_iter().map(|node| get_bits(node) | get_bits(node + 1) << 16).collect()
}

#[cfg(test)]
mod tests;
