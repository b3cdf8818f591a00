//! Intersects a frustum packet with a leaf of triangles.
//!
//! The outer loop is over triangles. This keeps a triangle in registers, and consecutive iterations write different
//! rays' hits, which avoids store-to-load dependencies.

use renderbench_bvh::{ROUNDING_ERROR, WIDTH};
use renderbench_render::rays::{PIXEL_CENTERS, block_vectors, vectors};
use renderbench_simd::{Lanes, Mask, Triple, iter_set_bits};

use super::packet::{Candidate, FrustumPacket};
use crate::aabb::{Aabb16, SimdAabb};
use crate::instance::MeshInstance;
use crate::query::{Query, QueryContext};
use crate::soa::{load, store};
use crate::traversal::ActiveMask;
use crate::triangle::{TriangleLeaf, TriangleVertices, compute_edge_functions};

/// A triangle whose bounds overlap at least this many blocks also culls them by its edges.
const MIN_BLOCKS_FOR_EDGE_CULLING: u32 = 8;

impl FrustumPacket {
    /// Updates the hits of the `active` blocks, and returns the blocks whose hits may have changed.
    #[inline(always)]
    pub(super) fn intersect_triangle_leaf<F: Lanes, Q: Query>(
        &self,
        leaf: &TriangleLeaf,
        instance: &MeshInstance,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
    ) -> ActiveMask {
        let mut bounds = Aabb16::default();
        let mut projected = TriangleVertices::default();
        let mut slot_mask =
            self.project_triangles::<F>(leaf, &mut projected, &mut bounds) & leaf.occupied_mask::<F>();
        if self.is_pixel_grid {
            slot_mask &= cull_by_pixel_centers::<F>(&bounds);
        }
        if slot_mask & self.find_large_triangles::<F>(&bounds) != 0 {
            slot_mask &= self.cull_triangles_by_edges::<F>(&projected);
        }
        let candidates = self.find_candidates::<F>(&bounds, slot_mask, active);
        if candidates.blocks == 0 {
            return 0;
        }
        let ray_uv = if self.is_pixel_grid { &PIXEL_CENTERS } else { &self.ray_uv };
        let mut plane_storage = None;
        let instanced_leaf = instance.transform_leaf::<F>(leaf, &mut plane_storage);
        for &Candidate { slot, mut blocks } in candidates.as_slice() {
            let triangle = instanced_leaf.broadcast::<F>(slot as usize);
            let vertices = projected.broadcast::<F>(slot as usize);
            if blocks.count_ones() >= MIN_BLOCKS_FOR_EDGE_CULLING {
                blocks &= self.cull_blocks_by_edges(vertices);
            }
            for block in iter_set_bits(blocks) {
                for offset in block_vectors::<F>(block) {
                    let uv = [ray_uv[0].get::<F>(offset), ray_uv[1].get::<F>(offset)];
                    triangle.intersect(compute_edge_functions(shear_vertices(uv, vertices)), offset, context);
                }
            }
        }
        candidates.blocks
    }

    /// Writes the homogeneous vertices (x, y, w) to `projected`, and the frustum-space AABBs to `bounds`. Returns the
    /// slots that overlap the tile's frustum.
    #[inline(always)]
    fn project_triangles<F: Lanes>(
        &self,
        leaf: &TriangleLeaf,
        projected: &mut TriangleVertices,
        bounds: &mut Aabb16,
    ) -> u32 {
        let margin = Triple::splat(self.object_to_packet.rounding_error());
        let mut slot_mask = 0;
        for offset in vectors::<F>(0..WIDTH) {
            let SimdAabb { mut min, mut max } = SimdAabb::<F>::empty();
            for (input, output) in leaf.vertices.0.iter().zip(&mut projected.0) {
                let vertex = load::<F>(input, offset).transformed(&self.object_to_packet.point_transform);
                min = min.min(vertex);
                max = max.max(vertex);
                store(Triple { z: self.compute_w(vertex.z), ..vertex }, output, offset);
            }
            slot_mask |=
                self.project_bounds(SimdAabb { min: min - margin, max: max + margin }, bounds, offset);
        }
        slot_mask
    }

    /// Returns the slots whose `bounds` have more than twice the tile's perimeter in u and v.
    #[inline(always)]
    fn find_large_triangles<F: Lanes>(&self, bounds: &Aabb16) -> u32 {
        let tile_size = self.tile_max - self.tile_min;
        let mut slot_mask = 0;
        for offset in vectors::<F>(0..WIDTH) {
            let size = bounds.load::<F>(offset).size();
            slot_mask |= (size.x + size.y).gt(F::splat(2.0 * (tile_size.x + tile_size.y))).bits() << offset;
        }
        slot_mask
    }

    /// Returns the slots of the triangles that have no edge that separates them from the tile.
    #[inline(always)]
    fn cull_triangles_by_edges<F: Lanes>(&self, projected: &TriangleVertices) -> u32 {
        let tile = self.tile_bounds::<F>();
        let mut slot_mask = 0;
        for offset in vectors::<F>(0..WIDTH) {
            slot_mask |= may_cover_rectangle(tile, projected.load(offset)).bits() << offset;
        }
        slot_mask
    }

    /// Returns the blocks that no edge separates from the triangle with these homogeneous `vertices`.
    #[inline(always)]
    fn cull_blocks_by_edges<F: Lanes>(&self, vertices: [Triple<F>; 3]) -> ActiveMask {
        let mut blocks = 0;
        for offset in vectors::<F>(0..WIDTH) {
            blocks |= may_cover_rectangle(self.block_bounds.load(offset), vertices).bits() << offset;
        }
        blocks
    }
}

/// Small-triangle culling: returns the slots whose `bounds` contain a pixel centre, with a margin of 0.01 pixels.
#[inline(always)]
fn cull_by_pixel_centers<F: Lanes>(bounds: &Aabb16) -> u32 {
    let mut slot_mask = 0;
    for offset in vectors::<F>(0..WIDTH) {
        let SimdAabb { min, max } = bounds.load::<F>(offset);
        let first = min - Triple::from_scalar(0.51);
        let last = (max - Triple::from_scalar(0.49)).floor();
        slot_mask |= (first.x.le(last.x) & first.y.le(last.y)).bits() << offset;
    }
    slot_mask
}

/// Conservatively tests whether a triangle of either winding covers part of a rectangle in u and v. An edge function
/// is linear in u and v, so its value at the centre and its gradient bound it over the rectangle.
#[inline(always)]
fn may_cover_rectangle<F: Lanes>(SimdAabb { min, max }: SimdAabb<F>, vertices: [Triple<F>; 3]) -> F::Mask {
    let center = (min + max) * F::splat(0.5);
    let half_extent = (max - min) * F::splat(0.501);
    let sheared = shear_vertices([center.x, center.y], vertices);
    let mut may_be_positive = F::Mask::splat(true);
    let mut may_be_negative = F::Mask::splat(true);
    for (i, j) in [(0, 1), (1, 2), (2, 0)] {
        let ([ax, ay], aw) = (sheared[i], vertices[i].z);
        let ([bx, by], bw) = (sheared[j], vertices[j].z);
        let minuend = ax * by;
        let subtrahend = ay * bx;
        let error = (minuend.abs() + subtrahend.abs()) * ROUNDING_ERROR;
        let gradient = [(ay * bw - aw * by).abs(), (aw * bx - ax * bw).abs()];
        let variation = gradient[0].mul_add(half_extent.x, gradient[1].mul_add(half_extent.y, error));
        may_be_positive = may_be_positive & (subtrahend - minuend).le(variation);
        may_be_negative = may_be_negative & (minuend - subtrahend).le(variation);
    }
    may_be_positive | may_be_negative
}

/// Shears homogeneous `vertices` (x, y, w) to 2D, so that the ray (`u`, `v`) is the origin.
#[inline(always)]
fn shear_vertices<F: Lanes>([u, v]: [F; 2], vertices: [Triple<F>; 3]) -> [[F; 2]; 3] {
    let mut sheared = [[u, v]; 3];
    for (output, Triple { x, y, z: w }) in sheared.iter_mut().zip(vertices) {
        *output = [(-u).mul_add(w, x), (-v).mul_add(w, y)];
    }
    sheared
}
