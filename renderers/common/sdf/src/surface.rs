//! Computes the surface interaction of each hit.

use renderbench_geometry::field::CsgField;
use renderbench_geometry::shapes;
use renderbench_model::MaterialId;
use renderbench_render::rays::{HitRecorder, MaterialBlend, RAYS, RayPacket, SurfaceHit};
use renderbench_shading::SurfaceInteraction;
use renderbench_simd::{Lanes, SimdInt, SoaF32, SoaVec3, Triple};

use crate::march::segment::MarchSegment;
use crate::march::state::MarchState;
use crate::shapes::shape::{DistanceQuery, ShapeKind};

/// The sample offsets of the four-point finite-difference gradient.
const TETRAHEDRON: [[f32; 3]; 4] = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];

/// The attributes of a packet's hits before material evaluation. Each needs a chain of dependent loads, and a separate
/// pass lets the CPU overlap the chains of different vectors.
#[derive(Default)]
pub struct HitAttributes {
    normal: SoaVec3,
    vertex_color: SoaVec3,
    /// `i32` values, bit-cast to `f32`. Unused for CSG solids, which blend their materials.
    material_slot: SoaF32,
    query_offsets: Vec<usize>,
}

/// The materials of a CSG solid at `position`, weighted as the distances of its `children` are.
struct CsgBlend<'a, F> {
    field: &'a CsgField,
    children: &'a [u32],
    position: Triple<F>,
    /// The material of each slot.
    materials: &'a [MaterialId],
}

impl<F: Lanes> MaterialBlend<F> for CsgBlend<'_, F> {
    #[inline(always)]
    fn fold<T>(self, evaluate: impl Fn(MaterialId) -> T, mix: impl Fn(T, T, F) -> T) -> T {
        self.field.blend_materials(
            self.children,
            self.position,
            #[inline(always)]
            |slot| evaluate(self.materials[slot as usize]),
            mix,
        )
    }
}

impl HitAttributes {
    /// Computes the attributes of the hits at `offsets`.
    pub fn compute<F: Lanes>(&mut self, march: &mut MarchState, segment: &MarchSegment, offsets: &[usize]) {
        F::vectorized(
            #[inline(always)]
            || {
                let instance = segment.instance;
                if matches!(instance.shape.kind, ShapeKind::Csg(..) | ShapeKind::Grid(_)) {
                    for offsets in offsets.chunks(RAYS / TETRAHEDRON.len() / F::LEN) {
                        self.compute_gradients::<F>(march, segment, offsets);
                    }
                }
                for &offset in offsets {
                    let t = march.t_hit::<F>(offset);
                    let point = march.local_rays().get_position(offset, t);
                    let mut slot = F::Int::splat(0);
                    let mut color = Triple::from_scalar(1.0);
                    let normal;
                    match &instance.shape.kind {
                        ShapeKind::Primitive(primitive, _) => {
                            normal = shapes::normal(primitive.map(F::splat), point)
                        }
                        ShapeKind::Csg(..) => normal = self.normal.get(offset),
                        ShapeKind::GroundSphere(sphere) => {
                            normal = sphere.compute_normal(point);
                            slot = F::Int::splat(sphere.slot as i32);
                        }
                        ShapeKind::Voxels(voxels) => {
                            let inverse_direction = march.local_rays().inverse_direction.get(offset);
                            let face =
                                voxels.find_face(point, inverse_direction, march.is_inside::<F>(offset));
                            normal = face.normal;
                            slot = face.slot;
                            // Texture coordinates need the hit to lie exactly on the face.
                            march.move_hits(offset, march.has_hit::<F>(offset), t + face.t_offset);
                        }
                        ShapeKind::Terrain(terrain) => {
                            (normal, color) = terrain.interpolate_attributes(point)
                        }
                        ShapeKind::Grid(grid) => {
                            normal = self.normal.get(offset);
                            (slot, color) = grid.sample_material(point);
                        }
                        ShapeKind::Triangle(triangle) => {
                            (normal, color) = triangle.interpolate_attributes(point);
                            slot = F::Int::splat(triangle.slot as i32);
                        }
                    }
                    self.normal.set(
                        offset,
                        (normal.turned_back(&instance.to_local.matrix3) * F::splat(instance.min_scale))
                            .unit(),
                    );
                    self.vertex_color.set(offset, color);
                    self.material_slot.set(offset, slot.float_from_bits());
                }
            },
        );
    }

    /// Passes the hits at `offsets`, with the computed attributes, to `recorder`.
    pub fn resolve_surfaces<F: Lanes>(
        &self,
        march: &MarchState,
        segment: &MarchSegment,
        offsets: &[usize],
        rays: &RayPacket,
        recorder: &mut HitRecorder,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                let MarchSegment { instance, children, .. } = *segment;
                for &offset in offsets {
                    let t = march.t_hit::<F>(offset);
                    let mut hit = SurfaceHit {
                        mask: march.has_hit::<F>(offset),
                        t,
                        position_error: march.position_error(offset),
                        is_front_face: !march.is_inside::<F>(offset),
                        surface: SurfaceInteraction::new(
                            rays.get_position(offset, t),
                            self.normal.get(offset),
                            F::Int::splat(0),
                        ),
                    };
                    if let Some(field) = instance.shape.csg_field() {
                        let position = march.local_rays().get_position(offset, t);
                        recorder.record_blended(
                            offset,
                            &hit,
                            CsgBlend { field, children, position, materials: &instance.materials },
                        );
                    } else {
                        hit.surface.material = F::Int::gather_coherent(
                            &instance.materials,
                            self.material_slot.get_int::<F>(offset),
                        );
                        hit.surface.vertex_color = self.vertex_color.get(offset);
                        if let ShapeKind::Triangle(triangle) = &instance.shape.kind {
                            hit.surface.uv =
                                triangle.interpolate_uv(march.local_rays().get_position(offset, t));
                        }
                        recorder.record(offset, &hit);
                    }
                }
            },
        );
    }

    /// Stores the local SDF gradient in `normal`. The four samples of all `offsets` must fit in one query batch.
    #[inline(always)]
    fn compute_gradients<F: Lanes>(
        &mut self,
        march: &mut MarchState,
        segment: &MarchSegment,
        offsets: &[usize],
    ) {
        self.query_offsets.clear();
        for &offset in offsets {
            let t = march.t_hit::<F>(offset);
            let point = march.local_rays().get_position(offset, t);
            let epsilon = match &segment.instance.shape.kind {
                ShapeKind::Grid(grid) => F::splat(grid.cell_size() as f32 / 2.0),
                // A tenth of a pixel keeps edges sharp; the lower limit keeps rounding error out of the differences.
                _ => (march.get_pixel_width(offset, t) * (0.1 / segment.instance.min_scale))
                    .max(point.abs().max_element() * 5e-5),
            };
            for vertex in TETRAHEDRON {
                let query_offset = self.query_offsets.len() * F::LEN;
                march.queries().points.set(query_offset, point.along(Triple::splat(vertex), epsilon));
                self.query_offsets.push(query_offset);
            }
        }
        march.evaluate_queries::<F>(segment, DistanceQuery::Estimate, &self.query_offsets);
        for (&offset, query_offsets) in offsets.iter().zip(self.query_offsets.as_chunks::<4>().0) {
            let mut gradient = Triple::<F>::from_scalar(0.0);
            for (vertex, &query_offset) in TETRAHEDRON.into_iter().zip(query_offsets) {
                gradient = gradient.along(Triple::splat(vertex), march.queries().distances.get(query_offset));
            }
            self.normal.set(offset, gradient);
        }
    }
}
