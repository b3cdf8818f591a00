//! Dual contouring (Ju, Losasso, Schaefer and Warren, 2002) of one brick of a grid.
//!
//! Each cell that the surface intersects gets a vertex, and each edge with a sign change gets a quad that
//! joins its four adjacent cells. Where a cell's normals diverge, its vertex minimises the quadratic error
//! function (QEF) of their tangent planes, which preserves sharp features. Bricks overlap by one cell and
//! compute identical vertices there.

use glam::{Mat3, Vec3, Vec4};
use renderbench_model::Mesh;
use renderbench_render::rays::{RAYS, vectors};
use renderbench_simd::{Lanes, Mask, SoaF32, SoaVec3, Triple, iter_set_bits};

use crate::field::{CsgField, DistanceQueryBatch};

/// The sample count along each axis of a brick. One layer of samples fills a [`DistanceQueryBatch`].
pub(super) const BRICK_SIZE: usize = 16;
/// The distance between adjacent bricks, in samples.
pub(super) const BRICK_STRIDE: usize = BRICK_SIZE - 2;
const SAMPLE_COUNT: usize = BRICK_SIZE * BRICK_SIZE * BRICK_SIZE;
/// The sample index stride of each axis.
const AXIS_STRIDES: [usize; 3] = [1, BRICK_SIZE, BRICK_SIZE * BRICK_SIZE];
/// A cell is smooth if the cosine between its first normal and every other exceeds this.
const SMOOTH_COSINE: f32 = 0.97;
/// Normals whose cosine exceeds this are on the same side of a crease.
const CREASE_COSINE: f32 = 0.85;
const NO_CROSSING: u16 = u16::MAX;

pub(super) struct Brick {
    /// The sample coordinates along each axis.
    pub coordinates: [[f32; BRICK_SIZE]; 3],
    /// The field's children that remain after pruning to this brick.
    pub children: Vec<u32>,
}

impl Brick {
    fn get_position(&self, sample: usize) -> Vec3 {
        let [x, y, z] = decode_sample_index(sample);
        Vec3::new(self.coordinates[0][x], self.coordinates[1][y], self.coordinates[2][z])
    }
}

fn decode_sample_index(sample: usize) -> [usize; 3] {
    AXIS_STRIDES.map(|stride| sample / stride % BRICK_SIZE)
}

/// The Hermite data of the grid edge from `sample` in the positive direction of `axis`.
#[derive(Clone, Copy, Default)]
struct Crossing {
    sample: usize,
    axis: usize,
    point: Vec3,
    normal: Vec3,
    color: Vec3,
    slot: u32,
}

#[derive(Clone, Copy)]
enum Cell {
    /// A vertex that all the cell's quads share.
    Smooth(u32),
    /// A position at which each quad gets its own vertex, with the normal of its side of the crease.
    Sharp(Vec3),
}

/// Per-thread dual contouring state.
pub(super) struct Contourer<'a> {
    field: &'a CsgField,
    colors: Option<&'a [Vec3]>,
    /// The minimum finite-difference step for normals.
    gradient_step: f32,
    batch: DistanceQueryBatch,
    offsets: Vec<usize>,
    distances: Vec<f32>,
    crossings: Vec<Crossing>,
    /// Per sample and axis, an index into `crossings`, or [`NO_CROSSING`].
    edges: Vec<[u16; 3]>,
    /// Indexed by the sample at the cell's minimum corner.
    cells: Vec<Option<Cell>>,
}

impl<'a> Contourer<'a> {
    pub(super) fn new(field: &'a CsgField, colors: Option<&'a [Vec3]>, gradient_step: f32) -> Self {
        let (batch, offsets, distances, crossings, edges, cells) = Default::default();
        Self { field, colors, gradient_step, batch, offsets, distances, crossings, edges, cells }
    }

    #[inline(always)]
    pub(super) fn contour<F: Lanes>(&mut self, brick: &Brick) -> Mesh {
        self.sample_brick::<F>(brick);
        self.find_crossings::<F>();
        let mut crossings = std::mem::take(&mut self.crossings);
        for chunk in crossings.chunks_mut(RAYS) {
            self.find_crossing_points::<F>(brick, chunk);
            self.compute_crossing_attributes::<F>(brick, chunk);
        }
        self.crossings = crossings;
        if self.crossings.is_empty() { Mesh::default() } else { self.build_quads(brick) }
    }

    /// Evaluates the first `count` points of the batch.
    #[inline(always)]
    fn evaluate<F: Lanes>(&mut self, brick: &Brick, count: usize) {
        self.offsets.clear();
        self.offsets.extend((0..count).step_by(F::LEN));
        self.field.evaluate_batch::<F>(&brick.children, &self.offsets, &mut self.batch);
    }

    #[inline(always)]
    fn sample_brick<F: Lanes>(&mut self, brick: &Brick) {
        let [xs, ys, _] = &mut self.batch.points.0;
        for (i, (x, y)) in xs.0.iter_mut().zip(&mut ys.0).enumerate() {
            (*x, *y) = (brick.coordinates[0][i % BRICK_SIZE], brick.coordinates[1][i / BRICK_SIZE]);
        }
        self.distances.clear();
        for z in brick.coordinates[2] {
            self.batch.points.0[2].fill(z);
            self.evaluate::<F>(brick, RAYS);
            self.distances.extend(self.batch.distances.0);
        }
    }

    #[inline(always)]
    fn find_crossings<F: Lanes>(&mut self) {
        let mut sign_masks = [0; BRICK_SIZE * BRICK_SIZE];
        for offset in vectors::<F>(0..SAMPLE_COUNT) {
            sign_masks[offset / BRICK_SIZE] |=
                F::load(&self.distances[offset..]).lt(F::zero()).bits() << (offset % BRICK_SIZE);
        }
        self.crossings.clear();
        for (row, &signs) in sign_masks.iter().enumerate() {
            let (is_last_y, is_last_z) =
                (row % BRICK_SIZE == BRICK_SIZE - 1, row / BRICK_SIZE == BRICK_SIZE - 1);
            let x_changes = (signs ^ signs >> 1) & ((1 << (BRICK_SIZE - 1)) - 1);
            let y_changes = if is_last_y { 0 } else { signs ^ sign_masks[row + 1] };
            let z_changes = if is_last_z { 0 } else { signs ^ sign_masks[row + BRICK_SIZE] };
            for (axis, changes) in [x_changes, y_changes, z_changes].into_iter().enumerate() {
                self.crossings.extend(iter_set_bits(changes).map(|x| Crossing {
                    sample: row * BRICK_SIZE + x,
                    axis,
                    ..Crossing::default()
                }));
            }
        }
    }

    /// Finds the surface points of `crossings` by regula falsi, and leaves them in the batch.
    #[inline(always)]
    fn find_crossing_points<F: Lanes>(&mut self, brick: &Brick, crossings: &mut [Crossing]) {
        const ITERATION_COUNT: usize = 4;
        // For each end of the bracket: the fraction along the edge, and the distance there.
        let mut bracket = [[SoaF32::default(); 2], [SoaF32([1.0; RAYS]); 2]];
        let (mut start, mut edge) = (self.batch.points, self.batch.points);
        for (i, &Crossing { sample, axis, .. }) in crossings.iter().enumerate() {
            (bracket[0][1].0[i], bracket[1][1].0[i]) =
                (self.distances[sample], self.distances[sample + AXIS_STRIDES[axis]]);
            start.set(i, Triple::<f32>::splat(brick.get_position(sample)));
            edge.set(
                i,
                Triple::<f32>::splat(
                    brick.get_position(sample + AXIS_STRIDES[axis]) - brick.get_position(sample),
                ),
            );
        }
        let mut fractions: SoaF32 = SoaF32::default();
        for iteration in 0..=ITERATION_COUNT {
            for offset in (0..crossings.len()).step_by(F::LEN) {
                let (low, high) = (bracket[0][1].get::<F>(offset), bracket[1][1].get::<F>(offset));
                // One bisection step keeps regula falsi from stalling at a derivative discontinuity.
                let split =
                    if iteration == 1 { F::splat(0.5) } else { low / (low - high).clamp_away_from_zero() };
                let fraction = bracket[0][0].get::<F>(offset).mix(bracket[1][0].get(offset), split);
                fractions.set(offset, fraction);
                self.batch.points.set(offset, start.get::<F>(offset).along(edge.get(offset), fraction));
            }
            if iteration == ITERATION_COUNT {
                break;
            }
            self.evaluate::<F>(brick, crossings.len());
            for offset in (0..crossings.len()).step_by(F::LEN) {
                let distance = self.batch.distances.get::<F>(offset);
                let is_past_root = distance.lt(F::zero()) ^ bracket[0][1].get::<F>(offset).lt(F::zero());
                for ([fraction, value], mask) in bracket.iter_mut().zip([!is_past_root, is_past_root]) {
                    fraction.set_where::<F>(offset, mask, fractions.get(offset));
                    value.set_where(offset, mask, distance);
                }
            }
        }
    }

    /// Sets the point, normal, colour and slot of `crossings`, whose points must be in the batch. Normals are
    /// tetrahedral finite differences.
    #[inline(always)]
    fn compute_crossing_attributes<F: Lanes>(&mut self, brick: &Brick, crossings: &mut [Crossing]) {
        let points = self.batch.points;
        let mut gradients = SoaVec3::default();
        for corner in
            [Vec3::ONE, Vec3::new(1.0, -1.0, -1.0), Vec3::new(-1.0, 1.0, -1.0), Vec3::new(-1.0, -1.0, 1.0)]
        {
            for offset in (0..crossings.len()).step_by(F::LEN) {
                let point = points.get::<F>(offset);
                let gradient_step = (point.abs().max_element() * 1e-4).max(F::splat(self.gradient_step));
                self.batch.points.set(offset, point.along(Triple::splat(corner), gradient_step));
            }
            self.evaluate::<F>(brick, crossings.len());
            for offset in (0..crossings.len()).step_by(F::LEN) {
                gradients.set(
                    offset,
                    gradients.get::<F>(offset).along(Triple::splat(corner), self.batch.distances.get(offset)),
                );
            }
        }
        let mut colors = points;
        let mut slots: SoaF32 = SoaF32::default();
        for offset in (0..crossings.len()).step_by(F::LEN) {
            let (color, slot) = self.field.blend_materials(
                &brick.children,
                points.get::<F>(offset),
                #[inline(always)]
                |slot| {
                    (
                        Triple::<F>::splat(self.colors.map_or(Vec3::ONE, |colors| colors[slot as usize])),
                        F::splat(slot as f32),
                    )
                },
                #[inline(always)]
                |a, b, weight| (a.0.along(b.0 - a.0, weight), F::select(weight.gt(F::splat(0.5)), b.1, a.1)),
            );
            gradients.set(offset, gradients.get::<F>(offset).unit());
            colors.set(offset, color);
            slots.set(offset, slot);
        }
        for (i, crossing) in crossings.iter_mut().enumerate() {
            [crossing.point, crossing.normal, crossing.color] =
                [&points, &gradients, &colors].map(|array| array.get::<f32>(i).into());
            crossing.slot = slots.0[i] as u32;
        }
    }

    /// Builds the quads of the edges that this brick owns.
    fn build_quads(&mut self, brick: &Brick) -> Mesh {
        self.edges.clear();
        self.edges.resize(SAMPLE_COUNT, [NO_CROSSING; 3]);
        self.cells.clear();
        self.cells.resize(SAMPLE_COUNT, None);
        for (index, crossing) in self.crossings.iter().enumerate() {
            self.edges[crossing.sample][crossing.axis] = index as u16;
        }
        let mut mesh = Mesh::default();
        for index in 0..self.crossings.len() {
            let crossing @ Crossing { sample, axis, .. } = self.crossings[index];
            if !decode_sample_index(sample).iter().all(|coordinate| (1..=BRICK_STRIDE).contains(coordinate)) {
                continue;
            }
            let (u, v) = (AXIS_STRIDES[(axis + 1) % 3], AXIS_STRIDES[(axis + 2) % 3]);
            let (u, v) = if self.distances[sample] < 0.0 { (u, v) } else { (v, u) };
            let quad = [sample - u - v, sample - v, sample, sample - u]
                .map(|cell| self.get_or_add_vertex(brick, cell, &crossing, &mut mesh));
            // Chooses the diagonal whose worse triangle is better aligned with the surface normal.
            let [a, b, c, d] = quad.map(|vertex| mesh.positions[vertex as usize].as_vec3());
            let compute_alignment = |a: Vec3, b: Vec3, c: Vec3| {
                (b - a).cross(c - a).normalize_or(crossing.normal).dot(crossing.normal)
            };
            let alignment = compute_alignment(a, b, c).min(compute_alignment(a, c, d));
            let rotation = usize::from(
                alignment < 0.99 && compute_alignment(b, c, d).min(compute_alignment(b, d, a)) > alignment,
            );
            mesh.triangles.extend(
                [[0, 1, 2], [0, 2, 3]].map(|triangle| triangle.map(|corner| quad[(corner + rotation) % 4])),
            );
            mesh.slots.extend([crossing.slot; 2]);
        }
        mesh
    }

    /// Iterates over the crossings on the twelve edges of `cell`.
    fn iter_cell_crossings(&self, cell: usize) -> impl Iterator<Item = &Crossing> + Clone {
        let edges = [0, 1, 2].map(|axis| {
            let (u, v) = (AXIS_STRIDES[(axis + 1) % 3], AXIS_STRIDES[(axis + 2) % 3]);
            [0, u, v, u + v].map(|offset| self.edges[cell + offset][axis])
        });
        edges.into_iter().flatten().filter_map(|index| self.crossings.get(usize::from(index)))
    }

    /// Returns the index of the vertex of `cell` for the quad of `crossing`.
    fn get_or_add_vertex(&mut self, brick: &Brick, cell: usize, crossing: &Crossing, mesh: &mut Mesh) -> u32 {
        let vertex = mesh.positions.len() as u32;
        let position = match self.cells[cell] {
            Some(Cell::Smooth(existing)) => return existing,
            Some(Cell::Sharp(position)) => position,
            None => {
                let bounds =
                    [brick.get_position(cell), brick.get_position(cell + AXIS_STRIDES.iter().sum::<usize>())];
                let (position, is_smooth) = compute_cell_vertex(self.iter_cell_crossings(cell), bounds);
                self.cells[cell] = Some(if is_smooth { Cell::Smooth(vertex) } else { Cell::Sharp(position) });
                position
            }
        };
        let same_side = self.iter_cell_crossings(cell).filter(|other| {
            other.normal.dot(crossing.normal) > CREASE_COSINE || other.point == crossing.point
        });
        let (normal, color) = same_side.fold((Vec3::ZERO, Vec4::ZERO), |sum, other| {
            (sum.0 + other.normal, sum.1 + other.color.extend(1.0))
        });
        mesh.positions.push(position.as_dvec3());
        mesh.normals.push(normal / color.w);
        mesh.colors.extend(self.colors.map(|_| color.truncate() / color.w));
        vertex
    }
}

/// Returns a cell's vertex position, and whether the cell is smooth.
fn compute_cell_vertex<'a>(
    crossings: impl Iterator<Item = &'a Crossing> + Clone,
    [min, max]: [Vec3; 2],
) -> (Vec3, bool) {
    let mut sum = Vec3::ZERO;
    let mut count = 0.0;
    let mut first_normal = None;
    let mut is_smooth = true;
    for crossing in crossings.clone() {
        (sum, count) = (sum + crossing.point, count + 1.0);
        is_smooth &= crossing.normal.dot(*first_normal.get_or_insert(crossing.normal)) > SMOOTH_COSINE;
    }
    let mass_point = sum / count;
    if is_smooth {
        return (mass_point, true);
    }
    // Minimises the QEF, with Tikhonov regularisation toward the mass point for unconstrained directions.
    let mut matrix = Mat3::IDENTITY * 0.002 * count;
    let mut rhs = Vec3::ZERO;
    for &Crossing { point, normal, .. } in crossings {
        matrix += Mat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z);
        rhs += normal * normal.dot(point - mass_point);
    }
    ((mass_point + matrix.inverse() * rhs).clamp(2.0 * min - max, 2.0 * max - min), false)
}
