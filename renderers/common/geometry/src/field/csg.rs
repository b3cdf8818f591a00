//! The CSG tree and its evaluation.
//!
//! Every operator is normalised to a left fold of the smooth minimum, with sign flips by De Morgan's laws.

use glam::{Affine3A, DAffine3};
use renderbench_model::{Primitive, Solid, compute_scale_range};
use renderbench_simd::{Lanes, Real, Simd, SoaF32, SoaVec3, Triple, dispatch};

use super::batch::{DistanceQueryBatch, Scratch};
use super::mandelbulb::{self, OrbitBatch};
use crate::shapes::{DistanceVisitor, distance, smooth_min, smooth_min_weight, visit_distance_function};

/// The identity of the smooth union: greater than any distance, but finite so that differences are not NaN.
pub const FAR: f32 = 1e30;

/// The SDF of a transformed [`Solid`]. A single primitive becomes a root with one child.
#[derive(Clone, Debug)]
pub struct CsgField {
    pub(super) root: Group,
    /// The number of scratch arrays that an evaluation needs.
    pub(super) scratch_array_count: usize,
    /// The material slot, if all primitives have the same.
    uniform_slot: Option<u32>,
}

/// An interior CSG node, normalised to a smooth union of signed children.
#[derive(Clone, Debug)]
pub struct Group {
    /// The operands, folded from left to right.
    pub children: Vec<Node>,
    /// The list `0..children.len()`.
    child_indices: Vec<u32>,
    /// The smoothing width.
    pub blend: f32,
    /// Converts the union to this node's operator, and then to an operand of its parent's union.
    pub sign: f32,
}

/// A node of a [`CsgField`].
#[derive(Clone, Debug)]
pub enum Node {
    /// A primitive.
    Leaf(Leaf),
    /// A nested CSG operation.
    Group(Group),
}

/// A primitive whose signed distance is `factor` × its local distance + `offset`.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// The shape.
    pub primitive: Primitive<f32>,
    /// The transform from field space.
    pub to_local: Affine3A,
    /// The scale and sign.
    pub factor: f32,
    /// The signed rounding radius.
    pub offset: f32,
    /// The material slot.
    pub slot: u32,
}

impl CsgField {
    /// Builds the field of `solid`. Points and distances are in the target space of `transform`.
    pub fn new(solid: &Solid, transform: &DAffine3) -> Self {
        let mut slots = Vec::new();
        let root =
            match Node::new(solid, transform, compute_scale_range(&transform.matrix3).0, 1.0, &mut slots) {
                Node::Group(group) => group,
                leaf => Group { children: vec![leaf], child_indices: vec![0], blend: 0.0, sign: 1.0 },
            };
        let uniform_slot = slots.first().copied().filter(|first| slots.iter().all(|slot| slot == first));
        Self { scratch_array_count: root.count_scratch_arrays(), root, uniform_slot }
    }

    /// Returns the root node.
    pub fn root(&self) -> &Group {
        &self.root
    }

    /// Returns the material slot, if all primitives have the same.
    pub fn uniform_slot(&self) -> Option<u32> {
        self.uniform_slot
    }

    /// Returns the indices of all children of the root: the unpruned list.
    pub fn all_children(&self) -> &[u32] {
        &self.root.child_indices
    }

    /// Evaluates the root's `children`, in ascending index order, for the SIMD vectors of `batch` at
    /// `offsets`.
    #[inline(always)]
    pub fn evaluate_batch<F: Lanes>(
        &self,
        children: &[u32],
        offsets: &[usize],
        batch: &mut DistanceQueryBatch,
    ) {
        let (points, distances, scratch) = batch.split(self.scratch_array_count);
        self.root.evaluate_batch(Simd::of::<F>(), children, offsets, points, distances, scratch);
    }

    /// Returns whether `children` is a single convex primitive.
    pub fn is_convex(&self, children: &[u32]) -> bool {
        let &[child] = children else { return false };
        matches!(&self.root.children[child as usize],
            Node::Leaf(leaf) if leaf.primitive.is_convex() && leaf.factor * self.root.sign > 0.0)
    }

    /// Blends a material attribute with the smooth-minimum weights at `point`. `get_attribute(slot)` and
    /// `interpolate(a, b, weight)` must be `#[inline(always)]` closures.
    #[inline(always)]
    pub fn blend_materials<F: Lanes, T>(
        &self,
        children: &[u32],
        point: Triple<F>,
        get_attribute: impl Fn(u32) -> T,
        interpolate: impl Fn(T, T, F) -> T,
    ) -> T {
        if let Some(slot) = self.uniform_slot {
            return get_attribute(slot);
        }
        self.root.blend_materials(children, point, &get_attribute, &interpolate).1
    }
}

impl Node {
    fn new(solid: &Solid, transform: &DAffine3, min_scale: f64, sign: f64, slots: &mut Vec<u32>) -> Self {
        match solid {
            &Solid::Primitive { primitive, rounding, slot } => {
                slots.push(slot);
                Self::Leaf(Leaf {
                    primitive: primitive.map(|size| size as f32),
                    to_local: transform.inverse().as_affine3a(),
                    factor: (min_scale * sign) as f32,
                    offset: (-rounding * min_scale * sign) as f32,
                    slot,
                })
            }
            Solid::Csg { operator, blend, children } => {
                let children = children.iter().enumerate().map(|(index, child)| {
                    let min_scale = min_scale * compute_scale_range(&child.transform.matrix3).0;
                    Self::new(
                        &child.solid,
                        &(*transform * child.transform),
                        min_scale,
                        operator.child_sign(index),
                        slots,
                    )
                });
                let sign = (operator.outer_sign() * sign) as f32;
                let child_indices = (0..children.len() as u32).collect();
                Self::Group(Group {
                    children: children.collect(),
                    child_indices,
                    blend: (blend * min_scale) as f32,
                    sign,
                })
            }
        }
    }

    #[inline(always)]
    fn accumulate<F: Lanes>(&self, accumulator: Accumulator, points: &SoaVec3, scratch: Scratch) {
        match self {
            &Self::Leaf(ref leaf @ Leaf { primitive: Primitive::Mandelbulb { power, iterations }, .. }) => {
                let orbits = OrbitBatch::compute::<F>(
                    power,
                    iterations,
                    points,
                    &leaf.to_local,
                    accumulator.offsets,
                    scratch,
                );
                accumulator.add(
                    #[inline(always)]
                    |offset| leaf.to_field_distance(orbits.get::<F>(offset).distance()),
                );
            }
            Self::Leaf(leaf) => visit_distance_function(
                leaf.primitive.map(F::splat),
                LeafVisitor(leaf.clone(), points, accumulator),
            ),
            Self::Group(group) => {
                let values = group.evaluate_nested::<F>(accumulator.offsets, points, scratch);
                accumulator.add(
                    #[inline(always)]
                    |offset| values.get::<F>(offset),
                );
            }
        }
    }

    /// Returns the distance for the SIMD vector of `points` at `offset`.
    #[inline(always)]
    pub(super) fn evaluate<F: Lanes>(&self, offset: usize, points: &SoaVec3, scratch: Scratch) -> F {
        match self {
            Self::Leaf(leaf) => leaf.evaluate(points.get(offset)),
            Self::Group(group) => group.evaluate_nested::<F>(&[offset], points, scratch).get(offset),
        }
    }
}

impl Leaf {
    #[inline(always)]
    fn evaluate<F: Lanes>(&self, point: Triple<F>) -> F {
        let local = point.transformed(&self.to_local);
        self.to_field_distance(distance(self.primitive.map(F::splat), local))
    }

    #[inline(always)]
    fn to_field_distance<R: Real>(&self, local: R) -> R {
        local.mul_add(R::splat(self.factor), R::splat(self.offset))
    }
}

/// The running smooth union of a group's children, for the SIMD vectors at `offsets`.
struct Accumulator<'a> {
    blend: f32,
    is_empty: bool,
    offsets: &'a [usize],
    output: &'a mut SoaF32,
}

impl Accumulator<'_> {
    /// Adds a child. `get_distance` is an `#[inline(always)]` closure that evaluates it at a lane offset.
    #[inline(always)]
    fn add<F: Lanes>(self, get_distance: impl Fn(usize) -> F) {
        if self.is_empty {
            for &offset in self.offsets {
                self.output.set(offset, get_distance(offset));
            }
        } else {
            for &offset in self.offsets {
                self.output.set(
                    offset,
                    smooth_min(self.output.get(offset), get_distance(offset), F::splat(self.blend)),
                );
            }
        }
    }
}

/// Accumulates one leaf. It owns a copy, which cannot alias the output and so stays in registers.
struct LeafVisitor<'a>(Leaf, &'a SoaVec3, Accumulator<'a>);

impl<F: Lanes> DistanceVisitor<F> for LeafVisitor<'_> {
    type Output = ();

    #[inline(always)]
    fn apply(self, distance: impl Fn(Triple<F>) -> F) {
        let Self(leaf, points, accumulator) = self;
        accumulator.add(
            #[inline(always)]
            |offset| leaf.to_field_distance(distance(points.get(offset).transformed(&leaf.to_local))),
        );
    }
}

impl Group {
    fn count_scratch_arrays(&self) -> usize {
        let count_for_child = |child: &Node| match child {
            Node::Group(group) => group.count_scratch_arrays() + 1,
            Node::Leaf(Leaf { primitive: Primitive::Mandelbulb { .. }, .. }) => {
                mandelbulb::SCRATCH_ARRAY_COUNT
            }
            Node::Leaf(_) => 0,
        };
        self.children.iter().map(count_for_child).max().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn smooth_union<R: Real>(&self, a: R, b: R) -> R {
        smooth_min(a, b, R::splat(self.blend))
    }

    /// Evaluates one child at a time for all `offsets`, so that the primitive is matched once and independent
    /// vectors are pipelined. Not generic, so that the SDFs are compiled once instead of in every dependent
    /// crate.
    fn evaluate_batch(
        &self,
        simd: Simd,
        children: &[u32],
        offsets: &[usize],
        points: &SoaVec3,
        output: &mut SoaF32,
        mut scratch: Scratch,
    ) {
        if children.is_empty() {
            output.fill(FAR);
        }
        dispatch!(simd, F => {
            for (index, &child) in children.iter().enumerate() {
                let accumulator = Accumulator { blend: self.blend, is_empty: index == 0, offsets, output };
                self.children[child as usize].accumulate::<F>(accumulator, points, scratch.reborrow());
            }
            if self.sign < 0.0 {
                for &offset in offsets {
                    output.set(offset, -output.get::<F>(offset));
                }
            }
        });
    }

    #[inline(always)]
    fn evaluate_nested<'a, F: Lanes>(
        &self,
        offsets: &[usize],
        points: &SoaVec3,
        scratch: Scratch<'a>,
    ) -> &'a SoaF32 {
        let (output, arrays) = scratch.arrays.split_first_mut().expect("one scratch array per nesting level");
        self.evaluate_batch(
            Simd::of::<F>(),
            &self.child_indices,
            offsets,
            points,
            output,
            Scratch { arrays, active_offsets: scratch.active_offsets },
        );
        output
    }

    fn blend_materials<F: Lanes, T>(
        &self,
        children: &[u32],
        point: Triple<F>,
        get_attribute: &impl Fn(u32) -> T,
        interpolate: &impl Fn(T, T, F) -> T,
    ) -> (F, T) {
        F::vectorized(
            #[inline(always)]
            || {
                let mut accumulated = F::splat(FAR);
                let mut blended = None;
                for &child in children {
                    let (value, attribute) = match &self.children[child as usize] {
                        Node::Leaf(leaf) => (leaf.evaluate(point), get_attribute(leaf.slot)),
                        Node::Group(group) => {
                            group.blend_materials(&group.child_indices, point, get_attribute, interpolate)
                        }
                    };
                    blended = Some(match blended {
                        Some(blended) => interpolate(
                            blended,
                            attribute,
                            smooth_min_weight(accumulated, value, F::splat(self.blend)),
                        ),
                        None => attribute,
                    });
                    accumulated = self.smooth_union(accumulated, value);
                }
                (accumulated * self.sign, blended.expect("pruning keeps at least one child"))
            },
        )
    }
}
