//! The visibility buffer of a tile, and the reconstruction of surfaces from it.
//!
//! A primitive id is 16 times the index of a [`ClusterRecord`], plus a lane. The background, and with face shading any
//! flat face, stores its final RGBA8 pixel instead. Its alpha of 255 sets the sign bit, which marks it as shaded.

use renderbench_shading::{Bsdf, Lighting, MaterialSample, MaterialTable, SurfaceInteraction, srgb};
use renderbench_simd::{Lanes, Mask, SimdInt, Triple};

use crate::block::{BlockLayout, BlockRectX16, evaluate_linear};
use crate::rasterizer::{ClusterId, DrawContext, TileRasterizer};
use crate::scene::RasterScene;
use crate::setup::ProjectedCluster;
use crate::soa::{SOA_WIDTH, Vec3X16, lane_offsets};
use crate::viewport::Viewport;

/// The data of a rasterised cluster that shading needs.
#[derive(Default)]
struct ClusterRecord {
    /// Unit normals, facing the viewer.
    geometric_normals: Vec3X16,
    materials: [u32; SOA_WIDTH],
    /// An index into [`VisibilityBuffer::interpolators`], if the mesh has vertex attributes.
    interpolator_index: Option<usize>,
}

/// The part of a [`ProjectedCluster`] that gives barycentrics.
struct Interpolator {
    id: ClusterId,
    bounds: BlockRectX16,
    edges: [Vec3X16; 3],
    inverse_w: Vec3X16,
}

/// The inputs for shading flat faces during set-up.
#[derive(Clone, Copy)]
pub struct FaceShader<'a> {
    pub materials: &'a MaterialTable,
    pub lighting: &'a Lighting,
}

/// The pixels of a block that one triangle covers.
struct TriangleCoverage<'a, F: Lanes> {
    mask: F::Mask,
    record: &'a ClusterRecord,
    lane: usize,
}

#[derive(Default)]
pub struct VisibilityBuffer {
    pub rasterizer: TileRasterizer<true>,
    records: Vec<ClusterRecord>,
    interpolators: Vec<Interpolator>,
}

/// Returns the lanes of the first block of `primitive_ids` that hold an id, and not a final pixel.
#[inline(always)]
pub fn find_unshaded<F: Lanes>(primitive_ids: &[u32]) -> F::Mask {
    F::Int::load(primitive_ids).gt(F::Int::splat(-1))
}

impl VisibilityBuffer {
    /// Rasterises all instances and planes. A `face_shader` shades those without vertex attributes immediately.
    #[inline(always)]
    pub fn draw_scene<F: Lanes>(
        &mut self,
        context: &DrawContext,
        viewport: &Viewport,
        background_pixel: u32,
        face_shader: Option<FaceShader>,
    ) {
        let Self { rasterizer, records, interpolators } = self;
        let scene = context.scene;
        records.clear();
        interpolators.clear();
        rasterizer.target.reset(viewport, background_pixel);
        rasterizer.draw_instances::<F>(
            context,
            viewport,
            #[inline(always)]
            |id, &ProjectedCluster { front_face_mask, ref bounds, ref edges, ref inverse_w, .. }| {
                let mut record = ClusterRecord::new::<F>(scene, id, front_face_mask);
                if scene.meshes[id.mesh].source.has_attributes() {
                    record.interpolator_index = Some(interpolators.len());
                    interpolators.push(Interpolator {
                        id,
                        bounds: *bounds,
                        edges: *edges,
                        inverse_w: *inverse_w,
                    });
                }
                Some(record.assign_ids::<F>(records, face_shader))
            },
            drop,
        );
        for plane in &scene.planes {
            let Some(projected) = viewport.project_plane(plane) else { continue };
            let normal = plane.normal.as_vec3() * if projected.is_front_face { 1.0 } else { -1.0 };
            let mut record =
                ClusterRecord { materials: [plane.material; SOA_WIDTH], ..ClusterRecord::default() };
            record.geometric_normals.set(0, Triple::<F>::splat(normal));
            rasterizer
                .target
                .fill_plane::<F>(projected.depth_equation, record.assign_ids::<F>(records, face_shader)[0]);
        }
    }

    /// Whether the buffer holds only final pixels.
    pub fn is_fully_shaded(&self) -> bool {
        self.records.is_empty()
    }

    /// Whether every pixel holds the id of the same triangle, and that triangle has no vertex attributes.
    #[inline(always)]
    pub fn is_single_flat_face<F: Lanes>(&self) -> bool {
        let ids = self.rasterizer.target.primitive_ids();
        let first_id = F::Int::splat(ids[0] as i32);
        for block in ids.chunks_exact(F::LEN).rev() {
            if !F::Int::load(block).eq(first_id).all() {
                return false;
            }
        }
        self.records
            .get(ids[0] as usize / SOA_WIDTH)
            .is_some_and(|record| record.interpolator_index.is_none())
    }

    /// Returns the surface and its material for the block at `offset`, which must have an unshaded pixel. `sample` and
    /// `position` are its screen-space and world-space coordinates.
    #[inline(always)]
    pub fn resolve_block<F: Lanes>(
        &self,
        scene: &RasterScene,
        materials: &MaterialTable,
        offset: usize,
        sample: [F; 2],
        position: Triple<F>,
    ) -> (SurfaceInteraction<F>, MaterialSample<F>) {
        let ids = &self.rasterizer.target.primitive_ids()[offset..][..F::LEN];
        if self.interpolators.is_empty() && !materials.features().has_textures {
            let surface = self.reconstruct_surface::<F, false>(scene, ids, sample, position);
            return (surface, materials.evaluate_untextured(&surface, find_unshaded::<F>(ids)));
        }
        let surface = self.reconstruct_surface::<F, true>(scene, ids, sample, position);
        (surface, materials.evaluate(&surface, find_unshaded::<F>(ids)))
    }

    /// Iterates over the distinct triangles in a block. There are few, so this is faster than gathering.
    #[inline(always)]
    fn reconstruct_surface<F: Lanes, const HAS_ATTRIBUTES: bool>(
        &self,
        scene: &RasterScene,
        ids: &[u32],
        sample: [F; 2],
        position: Triple<F>,
    ) -> SurfaceInteraction<F> {
        let mut remaining = find_unshaded::<F>(ids).bits();
        let TriangleCoverage { mut mask, mut record, mut lane } =
            self.take_triangle::<F>(ids, &mut remaining);
        let material = F::Int::splat(record.materials[lane] as i32);
        let mut surface =
            SurfaceInteraction::new(position, record.geometric_normals.broadcast(lane), material);
        let mut vertex_normal = Triple::<F>::from_scalar(0.0);
        let mut has_vertex_normals = false;
        loop {
            if HAS_ATTRIBUTES && let Some(index) = record.interpolator_index {
                let interpolator = &self.interpolators[index];
                let mesh = &scene.meshes[interpolator.id.mesh];
                let triangle = mesh.clusters[interpolator.id.cluster].triangle_indices[lane] as usize;
                let attributes = mesh
                    .source
                    .interpolate_uniform(triangle, interpolator.compute_barycentrics(lane, sample));
                if let Some(normal) = attributes.normal {
                    let normal_matrix = &scene.instances[interpolator.id.instance].normal_matrix;
                    vertex_normal = Triple::select(mask, normal.turned(normal_matrix), vertex_normal);
                    has_vertex_normals = true;
                }
                if let Some([u, v]) = attributes.uv {
                    surface.uv = [F::select(mask, u, surface.uv[0]), F::select(mask, v, surface.uv[1])];
                }
                if let Some(color) = attributes.color {
                    surface.vertex_color = Triple::select(mask, color, surface.vertex_color);
                }
            }
            if remaining == 0 {
                break;
            }
            TriangleCoverage { mask, record, lane } = self.take_triangle::<F>(ids, &mut remaining);
            surface.geometric_normal =
                Triple::select(mask, record.geometric_normals.broadcast(lane), surface.geometric_normal);
            surface.material =
                F::Int::select(mask, F::Int::splat(record.materials[lane] as i32), surface.material);
        }
        surface.shading_normal = if has_vertex_normals {
            // Vertex normals may oppose the winding order, so the geometric normal selects the hemisphere.
            let sign = F::splat(1.0).copysign(vertex_normal.dot(surface.geometric_normal));
            let is_nonzero = vertex_normal.dot(vertex_normal).is_positive();
            Triple::select(is_nonzero, vertex_normal.unit() * sign, surface.geometric_normal)
        } else {
            surface.geometric_normal
        };
        surface
    }

    /// Returns the triangle of the first pixel in the bit mask `remaining`, and clears the bits of all its pixels.
    #[inline(always)]
    fn take_triangle<F: Lanes>(&self, ids: &[u32], remaining: &mut u32) -> TriangleCoverage<'_, F> {
        let id = ids[remaining.trailing_zeros() as usize % F::LEN];
        let mask = F::Int::load(ids).eq(F::Int::splat(id as i32));
        *remaining &= !mask.bits();
        TriangleCoverage {
            mask,
            record: &self.records[id as usize / SOA_WIDTH],
            lane: id as usize % SOA_WIDTH,
        }
    }
}

impl ClusterRecord {
    #[inline(always)]
    fn new<F: Lanes>(scene: &RasterScene, id: ClusterId, front_face_mask: u32) -> Self {
        let instance = &scene.instances[id.instance];
        let cluster = &scene.meshes[id.mesh].clusters[id.cluster];
        let mut record = Self::default();
        for offset in lane_offsets::<F>() {
            let [a, b, c] = &cluster.vertices;
            let normal = (b.get::<F>(offset) - a.get(offset))
                .cross(c.get(offset) - a.get(offset))
                .turned(&instance.normal_matrix);
            // Rescaled first, since the squared area of a very small or large triangle leaves the range of `f32`.
            let magnitude = normal.abs().max_element().max(F::splat(f32::MIN_POSITIVE));
            let normal = (normal * magnitude.recip()).unit();
            let is_front_face = F::Mask::from_bits(front_face_mask >> offset);
            record.geometric_normals.set(offset, Triple::select(is_front_face, normal, -normal));
            F::Int::gather(&instance.source.materials, F::Int::load(&cluster.material_slots[offset..]))
                .store(&mut record.materials[offset..]);
        }
        record
    }

    /// Returns the final pixels of the triangles if `face_shader` applies. Otherwise appends `self` to `records` and
    /// returns their primitive ids.
    #[inline(always)]
    fn assign_ids<F: Lanes>(
        self,
        records: &mut Vec<Self>,
        face_shader: Option<FaceShader>,
    ) -> [u32; SOA_WIDTH] {
        let mut ids = [0; SOA_WIDTH];
        let Some(FaceShader { materials, lighting }) =
            face_shader.filter(|_| self.interpolator_index.is_none())
        else {
            for offset in lane_offsets::<F>() {
                (F::Int::iota() + (records.len() * SOA_WIDTH + offset) as i32).store(&mut ids[offset..]);
            }
            records.push(self);
            return ids;
        };
        for offset in lane_offsets::<F>() {
            let normal = self.geometric_normals.get::<F>(offset);
            let surface = SurfaceInteraction::new(
                Triple::from_scalar(0.0),
                normal,
                F::Int::load(&self.materials[offset..]),
            );
            let bsdf =
                Bsdf { albedo: materials.evaluate_untextured(&surface, F::Mask::splat(true)).albedo, normal };
            srgb::pack(lighting.shade_unoccluded(surface.position, &bsdf)).store(&mut ids[offset..]);
        }
        ids
    }
}

impl Interpolator {
    /// Returns the perspective-correct barycentrics of the second and third vertices of the triangle in `lane`.
    #[inline(always)]
    fn compute_barycentrics<F: Lanes>(&self, lane: usize, [x, y]: [F; 2]) -> [F; 2] {
        let [block_x, block_y] = self.bounds.get(lane).origin();
        let sample = [x - (block_x * F::BLOCK_WIDTH) as f32, y - (block_y * F::BLOCK_HEIGHT) as f32];
        let [a, b, c] = &self.edges;
        let edge_values = Triple::new(
            evaluate_linear(a.broadcast(lane), sample),
            evaluate_linear(b.broadcast(lane), sample),
            evaluate_linear(c.broadcast(lane), sample),
        );
        let weights = edge_values * self.inverse_w.broadcast(lane);
        let inverse_sum = (weights.x + weights.y + weights.z).max(F::splat(f32::MIN_POSITIVE)).recip();
        [weights.y * inverse_sum, weights.z * inverse_sum]
    }
}
