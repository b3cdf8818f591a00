//! Triangle set-up for one cluster: from vertices to edge and depth equations.
//!
//! Edge functions are formed in homogeneous coordinates (Olano and Greer, 1997), so a triangle that extends behind the
//! viewer needs no near-plane clipping.
//!
//! The fill rule is inclusive. Vertices are not snapped to a subpixel grid; instead each edge is offset outward by a
//! bound on its rounding error. Adjacent triangles thus overlap without cracks, and the depth test assigns a sample on
//! a shared edge to one of them.

use renderbench_simd::{Lanes, Mask, Triple};

use crate::block::{BlockLayout, BlockRectX16, SampleRect};
use crate::scene::Cluster;
use crate::soa::{FloatX16, Vec3X16, lane_offsets};
use crate::target::TriangleEquations;
use crate::viewport::Viewport;

/// A bound on the rounding error of an edge function, relative to the magnitude of its terms.
const RELATIVE_EDGE_ERROR: f32 = 2.0 * f32::EPSILON;

/// A cluster in screen space. Each triangle's equations are relative to the first sample of its `bounds`.
#[derive(Clone, Copy, Default)]
pub struct ProjectedCluster {
    /// One bit for each triangle that may cover a sample.
    pub active_mask: u32,
    /// One bit for each front-facing triangle.
    pub front_face_mask: u32,
    pub bounds: BlockRectX16,
    /// Edge i is opposite vertex i.
    pub edges: [Vec3X16; 3],
    /// 1/|w| of each vertex. Edge function i times component i is proportional to the perspective-correct
    /// barycentric coordinate i.
    pub inverse_w: Vec3X16,
    reversed_depth: Vec3X16,
    pub max_depth: FloatX16,
}

#[derive(Clone, Copy)]
struct ProjectedVertex<F> {
    /// Homogeneous coordinates divided by |w|, so that the last is 1, or −1 behind the viewer.
    position: Triple<F>,
    inverse_w: F,
}

impl<F: Lanes> ProjectedVertex<F> {
    #[inline(always)]
    fn new(Triple { x, y, z: w }: Triple<F>, is_orthographic: bool) -> Self {
        if is_orthographic {
            return Self { position: Triple::new(x, y, F::splat(1.0)), inverse_w: F::splat(1.0) };
        }
        // |w| is clamped away from zero, for a vertex in the plane of the viewer.
        let inverse_w = w.abs().max((x.abs() + y.abs()).mul_add(F::splat(1e-12), F::splat(1e-30))).recip();
        Self { position: Triple::new(x * inverse_w, y * inverse_w, F::splat(1.0).copysign(w)), inverse_w }
    }

    /// Returns the homogeneous position with sample (`x`, `y`) as the origin.
    #[inline(always)]
    fn relative_to(self, [x, y]: [F; 2]) -> Triple<F> {
        let position = self.position;
        Triple::new(position.z.mul_add(-x, position.x), position.z.mul_add(-y, position.y), position.z)
    }
}

impl ProjectedCluster {
    /// Sets up the triangles of `cluster`. `flips_winding` is [`Viewport::flips_winding`].
    #[inline(always)]
    pub fn set_up_cluster<F: Lanes>(&mut self, cluster: &Cluster, viewport: &Viewport, flips_winding: bool) {
        self.active_mask = 0;
        self.front_face_mask = 0;
        for offset in lane_offsets::<F>() {
            let [a, b, c] = &cluster.vertices;
            let vertices = [
                viewport.project_homogeneous(a.get::<F>(offset)),
                viewport.project_homogeneous(b.get(offset)),
                viewport.project_homogeneous(c.get(offset)),
            ];
            let (is_active, has_negative_area) = self.set_up_triangles(offset, vertices, viewport);
            let is_front_face = has_negative_area ^ F::Mask::splat(flips_winding);
            let keeps_back_face = self.max_depth.get::<F>(offset).le(F::splat(viewport.back_face_near_depth));
            self.active_mask |= (is_active & (is_front_face | keeps_back_face)).bits() << offset;
            self.front_face_mask |= is_front_face.bits() << offset;
        }
    }

    /// Sets up one vector of triangles with the homogeneous vertices `p`, `q` and `r`. Returns the masks of those that
    /// may cover a sample, and of those with a negative signed area.
    #[inline(always)]
    fn set_up_triangles<F: Lanes>(
        &mut self,
        offset: usize,
        [p, q, r]: [Triple<F>; 3],
        viewport: &Viewport,
    ) -> (F::Mask, F::Mask) {
        let a = ProjectedVertex::new(p, viewport.is_orthographic);
        let b = ProjectedVertex::new(q, viewport.is_orthographic);
        let c = ProjectedVertex::new(r, viewport.is_orthographic);
        let min = a.position.min(b.position).min(c.position);
        let max = a.position.max(b.position).max(c.position);
        // The projection of a triangle that extends behind the viewer is unbounded.
        let padding = F::infinity().only(!min.z.is_positive());
        let rect = SampleRect::new(
            [min.x - padding, min.y - padding],
            [max.x + padding, max.y + padding],
            viewport.size,
        );
        let mut is_active = rect.has_samples() & max.z.is_positive();
        if !is_active.any() {
            return (is_active, is_active);
        }
        self.bounds.set(offset, &rect);

        let origin = [align_down(rect.min[0], F::BLOCK_WIDTH), align_down(rect.min[1], F::BLOCK_HEIGHT)];
        let rect = SampleRect {
            min: [rect.min[0] - origin[0], rect.min[1] - origin[1]],
            max: [rect.max[0] - origin[0], rect.max[1] - origin[1]],
        };
        let vertices = [a.relative_to(origin), b.relative_to(origin), c.relative_to(origin)];
        let edges =
            [vertices[1].cross(vertices[2]), vertices[2].cross(vertices[0]), vertices[0].cross(vertices[1])];
        let signed_area = Triple::new(edges[0].z, edges[1].z, edges[2].z).dot(Triple::new(
            a.position.z,
            b.position.z,
            c.position.z,
        ));
        let winding = F::splat(1.0).copysign(signed_area);
        let mut area_error = F::zero();
        for index in 0..3 {
            let (start, end) = (vertices[(index + 1) % 3].abs(), vertices[(index + 2) % 3].abs());
            let gradient = edges[index].abs();
            let constant_magnitude = start.x.mul_add(end.y, start.y * end.x);
            let magnitude =
                gradient.x.mul_add(rect.max[0], gradient.y.mul_add(rect.max[1], constant_magnitude));
            let mut edge = edges[index] * winding;
            edge.z += magnitude * RELATIVE_EDGE_ERROR;
            area_error += magnitude * RELATIVE_EDGE_ERROR;
            is_active = is_active & rect.maximize_linear(edge).ge(F::zero());
            self.edges[index].set(offset, edge);
        }
        self.inverse_w.set(offset, Triple::new(a.inverse_w, b.inverse_w, c.inverse_w));

        let (depth_equation, max_vertex_depth) = if viewport.is_orthographic {
            let normal = (q - p).cross(r - p);
            let slope_x = normal.x / normal.z.clamp_away_from_zero();
            let slope_y = normal.y / normal.z.clamp_away_from_zero();
            let constant = -slope_x.mul_add(vertices[0].x, slope_y.mul_add(vertices[0].y, p.z));
            (Triple::new(slope_x, slope_y, constant), -p.z.min(q.z).min(r.z))
        } else {
            // Dividing the edges by the maximum depth keeps `plane_offset` linear in the scene's scale. Its cube would
            // leave the range of `f32`.
            let scale = a.inverse_w.min(b.inverse_w).min(c.inverse_w);
            let normal = ((q - p) * scale).cross((r - p) * scale);
            let constant = normal.x.mul_add(origin[0], normal.y.mul_add(origin[1], normal.z));
            let plane_offset = normal.dot(p);
            is_active = is_active & plane_offset.abs().gt(F::splat(f32::MIN_POSITIVE));
            (
                Triple::new(normal.x, normal.y, constant) * plane_offset.recip(),
                a.inverse_w.max(b.inverse_w).max(c.inverse_w) + padding,
            )
        };
        let max_plane_depth = rect.maximize_linear(depth_equation);
        self.reversed_depth.set(offset, depth_equation);
        self.max_depth.set(offset, max_vertex_depth.min(max_plane_depth));
        (
            is_active & signed_area.abs().gt(area_error) & max_plane_depth.gt(F::splat(viewport.far_depth)),
            signed_area.lt(F::zero()),
        )
    }

    /// Returns the equations of the active triangle in `lane`.
    #[inline(always)]
    pub fn get_triangle<F: Lanes>(&self, lane: usize) -> TriangleEquations<F> {
        let [a, b, c] = &self.edges;
        TriangleEquations {
            edges: [a.broadcast(lane), b.broadcast(lane), c.broadcast(lane)],
            reversed_depth: self.reversed_depth.broadcast(lane),
            max_depth: self.max_depth.broadcast(lane),
            bounds: self.bounds.get(lane),
        }
    }
}

#[inline(always)]
fn align_down<F: Lanes>(value: F, alignment: usize) -> F {
    (value * (1.0 / alignment as f32)).floor() * alignment as f32
}
