//! Traversal of a block of 16 rays without a common origin, direction or target.
//!
//! Adjacent rays still have similar directions, so an [`IntervalRay`] first culls most of a node's children or a
//! leaf's primitives. The remainder is tested exactly, with SIMD lanes over either the rays or the slots, whichever
//! takes fewer iterations.

mod interval_ray;

use renderbench_bvh::{Bvh16Node, ROUNDING_ERROR, WIDTH, nonzero_mask};
use renderbench_render::rays::{BLOCK_RAYS, RAYS, RayPacket, vectors};
use renderbench_simd::{Lanes, Mask, SimdInt, Triple, iter_set_bits};

use crate::aabb::SimdAabb;
use crate::csg::{CsgEvaluator, CsgInstance};
use crate::hit::HitBuffer;
use crate::instance::MeshInstance;
use crate::query::{Query, QueryContext};
use crate::soa::{F32x16, Vec3x16, broadcast, load, mask_greater_than, store};
use crate::sphere::{Chord, SphereLeaf};
use crate::traversal::{ActiveMask, StackWriter, TraversalPacket};
use crate::triangle::{EdgeFunctions, TriangleLeaf, compute_edge_functions};
use interval_ray::IntervalRay;

/// Up to this many active rays, the exact tests alone are faster than interval culling.
const MAX_RAYS_WITHOUT_CULLING: u32 = 2;

/// A block of rays in the space of the BVH that is being traversed. Its elements are the rays.
#[derive(Default)]
#[repr(C, align(64))]
pub struct IncoherentPacket {
    origin: Vec3x16,
    inverse_direction: Vec3x16,
    /// Per axis, the error in `t` that the rounding of the origin causes.
    t_error: Vec3x16,
    /// The fields of each ray's [`RayProjection`].
    projection_axes: [Vec3x16; 2],
    projection_biases: [F32x16; 2],
    /// Encloses the `loaded_rays`, if they exceed `MAX_RAYS_WITHOUT_CULLING`.
    interval_ray: IntervalRay,
    loaded_rays: ActiveMask,
    /// The index in the tile of the block's first ray.
    first_ray: usize,
}

impl IncoherentPacket {
    /// Initialises the packet with the `active` rays of `block`.
    #[inline(always)]
    pub fn load_rays<F: Lanes>(&mut self, block: usize, active: ActiveMask, rays: &RayPacket) {
        self.first_ray = block * BLOCK_RAYS;
        self.loaded_rays = active;
        self.set_instance::<F>(None, rays);
    }

    /// Returns the slots in `slot_mask` that pass interval culling. `get_bounds(offset)` loads a vector of AABBs.
    #[inline(always)]
    fn cull_slots<F: Lanes>(
        &self,
        slot_mask: u32,
        active: ActiveMask,
        get_bounds: impl Fn(usize) -> SimdAabb<F>,
    ) -> u32 {
        if active.count_ones() <= MAX_RAYS_WITHOUT_CULLING {
            return slot_mask;
        }
        let mut intersected = 0;
        for offset in vectors::<F>(0..WIDTH) {
            intersected |= self.interval_ray.intersects(get_bounds(offset)).bits() << offset;
        }
        slot_mask & intersected
    }

    /// Tests one child at a time, with one ray per lane.
    #[inline(always)]
    fn intersect_each_child<F: Lanes, Q: Query>(
        &self,
        node: &Bvh16Node,
        slot_mask: u32,
        active: ActiveMask,
        hits: &HitBuffer,
    ) -> ChildHits {
        let mut children = ChildHits::default();
        for slot in iter_set_bits(slot_mask).map(|slot| slot % WIDTH) {
            let center = broadcast::<F>(&node.center, slot);
            let half_extent = broadcast::<F>(&node.half_extent, slot);
            let mut ray_mask = 0;
            let mut min_t = F::infinity();
            for offset in vectors::<F>(0..BLOCK_RAYS) {
                let ray = SlabRay {
                    origin: load(&self.origin, offset),
                    inverse_direction: load(&self.inverse_direction, offset),
                    t_error: load(&self.t_error, offset),
                    t_max: hits.t.get(self.first_ray + offset),
                };
                let (t_enter, is_hit) = ray.intersect_aabb(center, half_extent);
                let is_hit = is_hit & F::Mask::from_bits(active >> offset);
                ray_mask |= is_hit.bits() << offset;
                min_t = F::select(is_hit, min_t.min(t_enter), min_t);
            }
            children.ray_masks[slot] = ray_mask;
            children.slot_mask |= u32::from(ray_mask != 0) << slot;
            if !Q::IS_ANY_HIT {
                // A masked vector store: a vector load after a scalar store would stall store forwarding.
                let min_t = F::splat(min_t.reduce_min());
                for offset in vectors::<F>(0..WIDTH) {
                    let is_slot = F::Int::iota().eq(F::Int::splat(slot as i32 - offset as i32));
                    min_t.store_where(is_slot, &mut children.min_t[offset..]);
                }
            }
        }
        children
    }

    /// Tests one ray at a time, with one child per lane.
    #[inline(always)]
    fn intersect_each_ray<F: Lanes>(
        &self,
        node: &Bvh16Node,
        slot_mask: u32,
        active: ActiveMask,
        hits: &HitBuffer,
    ) -> ChildHits {
        let mut children = ChildHits::default();
        for offset in iter_active_vectors::<F>(slot_mask) {
            let center = load::<F>(&node.center, offset);
            let half_extent = load::<F>(&node.half_extent, offset);
            let mut ray_masks = F::Int::splat(0);
            let mut min_t = F::infinity();
            for ray_index in iter_set_bits(active) {
                let ray = SlabRay {
                    origin: broadcast(&self.origin, ray_index),
                    inverse_direction: broadcast(&self.inverse_direction, ray_index),
                    t_error: broadcast(&self.t_error, ray_index),
                    t_max: hits.t.broadcast(self.first_ray + ray_index),
                };
                let (t_enter, is_hit) = ray.intersect_aabb(center, half_extent);
                ray_masks = F::Int::select(is_hit, ray_masks | 1 << ray_index, ray_masks);
                min_t = F::select(is_hit, min_t.min(t_enter), min_t);
            }
            ray_masks.store(&mut children.ray_masks[offset..]);
            min_t.store(&mut children.min_t[offset..]);
        }
        children.slot_mask = slot_mask & nonzero_mask::<F>(&children.ray_masks);
        children
    }

    /// Returns the slots of the spheres that intersect an `active` ray's line and are not entirely behind its origin.
    #[inline(always)]
    fn cull_spheres<F: Lanes>(&self, leaf: &SphereLeaf, active: ActiveMask, rays: &RayPacket) -> u32 {
        let mut intersected = 0;
        for offset in vectors::<F>(0..WIDTH) {
            let center = load::<F>(&leaf.center, offset);
            let radius = F::load(&leaf.radius[offset..]);
            for ray_index in iter_set_bits(active) {
                let direction = rays.direction.broadcast(self.first_ray + ray_index);
                let chord = Chord::new(broadcast(&self.origin, ray_index) - center, direction, radius);
                intersected |=
                    chord.discriminant.min(chord.t_midpoint + radius).is_positive().bits() << offset;
            }
        }
        intersected
    }

    /// Returns the slots in `slot_mask` whose triangles intersect an `active` ray's line.
    #[inline(always)]
    fn cull_triangles<F: Lanes>(&self, leaf: &TriangleLeaf, slot_mask: u32, active: ActiveMask) -> u32 {
        let Self { projection_axes: axes, projection_biases: biases, .. } = self;
        let mut intersected = 0;
        for offset in iter_active_vectors::<F>(slot_mask) {
            let vertices = leaf.vertices.load::<F>(offset);
            for ray_index in iter_set_bits(active).map(|ray_index| ray_index % BLOCK_RAYS) {
                let projection = RayProjection {
                    axes: [broadcast(&axes[0], ray_index), broadcast(&axes[1], ray_index)],
                    biases: [F::splat(biases[0][ray_index]), F::splat(biases[1][ray_index])],
                };
                intersected |=
                    compute_edge_functions(projection.project(vertices)).is_inside.bits() << offset;
            }
        }
        intersected & slot_mask
    }
}

/// Iterates over the offsets of the SIMD vectors that have a lane in the 16-bit `mask`.
#[inline(always)]
fn iter_active_vectors<F: Lanes>(mask: u32) -> impl Iterator<Item = usize> {
    vectors::<F>(0..BLOCK_RAYS)
        .filter(move |offset| F::LEN == BLOCK_RAYS || mask >> offset & ((1 << F::LEN) - 1) != 0)
}

/// The result of testing the children of a node.
#[derive(Default)]
#[repr(C, align(64))]
struct ChildHits {
    /// Per child, the rays that intersect its AABB.
    ray_masks: [ActiveMask; WIDTH],
    /// Per child, the minimum entry `t` of those rays.
    min_t: F32x16,
    /// The children with a nonzero ray mask.
    slot_mask: u32,
}

/// The inputs of the slab test.
struct SlabRay<F> {
    origin: Triple<F>,
    inverse_direction: Triple<F>,
    t_error: Triple<F>,
    t_max: F,
}

impl<F: Lanes> SlabRay<F> {
    /// Returns the entry `t`, and the lanes that intersect the AABB in [0, `t_max`].
    #[inline(always)]
    fn intersect_aabb(self, center: Triple<F>, half_extent: Triple<F>) -> (F, F::Mask) {
        let t_center = (center - self.origin) * self.inverse_direction;
        let t_half_extent = half_extent * self.inverse_direction.abs() + self.t_error;
        let t_enter = (t_center - t_half_extent).max_element().max(F::zero());
        (t_enter, t_enter.le((t_center + t_half_extent).min_element().min(self.t_max)))
    }
}

/// The parallel projection p ↦ `axes[i]` · p + `biases[i]`, which maps a ray to the 2D origin.
#[derive(Clone, Copy)]
struct RayProjection<F> {
    axes: [Triple<F>; 2],
    biases: [F; 2],
}

impl<F: Lanes> RayProjection<F> {
    #[inline(always)]
    fn project(self, vertices: [Triple<F>; 3]) -> [[F; 2]; 3] {
        let mut projected = [self.biases; 3];
        for (point, Triple { x, y, z }) in projected.iter_mut().zip(vertices) {
            for (coordinate, axis) in point.iter_mut().zip(self.axes) {
                *coordinate = x.mul_add(axis.x, y.mul_add(axis.y, z.mul_add(axis.z, *coordinate)));
            }
        }
        projected
    }
}

impl TraversalPacket for IncoherentPacket {
    #[inline(always)]
    fn set_instance<F: Lanes>(&mut self, instance: Option<&MeshInstance>, rays: &RayPacket) {
        let mut origin_bounds = SimdAabb::<F>::empty();
        let mut direction_bounds = SimdAabb::<F>::empty();
        for offset in iter_active_vectors::<F>(self.loaded_rays) {
            let mut origin = rays.origin.get::<F>(self.first_ray + offset);
            let mut direction = rays.direction.get::<F>(self.first_ray + offset);
            let mut unit_direction = direction;
            if let Some(MeshInstance { to_object, .. }) = instance {
                origin = origin.transformed(to_object);
                direction = direction.turned(&to_object.matrix3);
                unit_direction = direction.unit();
            }
            let inverse_direction = direction.recip();
            let t_error = inverse_direction.abs() * (origin.abs().max_element() * ROUNDING_ERROR);
            store(origin, &mut self.origin, offset);
            store(inverse_direction, &mut self.inverse_direction, offset);
            store(t_error, &mut self.t_error, offset);

            // Permuting the major axis gives a vector that is not parallel to the direction.
            let Triple { x, y, z } = direction.abs().major_axis();
            let tangent = unit_direction.cross(Triple::new(y, z, x));
            for (i, axis) in [tangent, unit_direction.cross(tangent)].into_iter().enumerate() {
                store(axis, &mut self.projection_axes[i], offset);
                (-origin.dot(axis)).store(&mut self.projection_biases[i][offset..]);
            }

            let mask = F::Mask::from_bits(self.loaded_rays >> offset);
            for (SimdAabb { min, max }, value) in
                [(&mut origin_bounds, origin), (&mut direction_bounds, direction)]
            {
                *min = Triple::select(mask, min.min(value), *min);
                *max = Triple::select(mask, max.max(value), *max);
            }
        }
        if self.loaded_rays.count_ones() > MAX_RAYS_WITHOUT_CULLING {
            self.interval_ray = IntervalRay::new(origin_bounds, direction_bounds);
        }
    }

    #[inline(always)]
    fn get_active_mask<F: Lanes, Q: Query>(&self, depth: f32, hits: &HitBuffer) -> ActiveMask {
        // Masking `first_ray` does not change it, but removes the bounds check.
        mask_greater_than::<F>(&hits.t.0[self.first_ray & (RAYS - BLOCK_RAYS)..], depth.max(0.0))
    }

    #[inline(always)]
    fn intersect_node<F: Lanes, Q: Query, L>(
        &self,
        node: &Bvh16Node,
        active: ActiveMask,
        hits: &HitBuffer,
        writer: StackWriter<L>,
    ) {
        let slot_mask = self.cull_slots::<F>(
            node.child_mask::<F>(),
            active,
            #[inline(always)]
            |offset| SimdAabb::from_center(load(&node.center, offset), load(&node.half_extent, offset)),
        );
        let children = if slot_mask.count_ones() < active.count_ones() {
            self.intersect_each_child::<F, Q>(node, slot_mask, active, hits)
        } else {
            self.intersect_each_ray::<F>(node, slot_mask, active, hits)
        };
        writer.push_children::<F>(
            children.slot_mask,
            &children.min_t,
            #[inline(always)]
            |slot| children.ray_masks[slot],
        );
    }

    #[inline(always)]
    fn intersect_triangles<F: Lanes, Q: Query>(
        &mut self,
        leaf: &TriangleLeaf,
        instance: &MeshInstance,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
    ) {
        let mut slot_mask = self.cull_slots::<F>(
            leaf.occupied_mask::<F>(),
            active,
            #[inline(always)]
            |offset| {
                let [a, b, c] = leaf.vertices.load::<F>(offset);
                SimdAabb { min: a.min(b).min(c), max: a.max(b).max(c) }
            },
        );
        if active.count_ones() < slot_mask.count_ones() {
            slot_mask = self.cull_triangles::<F>(leaf, slot_mask, active);
        }
        if slot_mask == 0 {
            return;
        }
        let mut plane_storage = None;
        let instanced_leaf = instance.transform_leaf::<F>(leaf, &mut plane_storage);
        let Self { projection_axes: axes, projection_biases: biases, .. } = &*self;
        for offset in iter_active_vectors::<F>(active) {
            let projection = RayProjection {
                axes: [load::<F>(&axes[0], offset), load(&axes[1], offset)],
                biases: [F::load(&biases[0][offset..]), F::load(&biases[1][offset..])],
            };
            let active_lanes = F::Mask::from_bits(active >> offset);
            for slot in iter_set_bits(slot_mask) {
                let edges = compute_edge_functions(projection.project(leaf.vertices.broadcast(slot)));
                let edges = EdgeFunctions { is_inside: edges.is_inside & active_lanes, ..edges };
                if edges.is_inside.any() {
                    instanced_leaf.broadcast::<F>(slot).intersect(edges, self.first_ray + offset, context);
                }
            }
        }
    }

    #[inline(always)]
    fn intersect_spheres<F: Lanes, Q: Query>(
        &mut self,
        leaf: &SphereLeaf,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
    ) {
        let mut slot_mask = self.cull_slots::<F>(
            leaf.occupied_mask::<F>(),
            active,
            #[inline(always)]
            |offset| {
                let center = load::<F>(&leaf.center, offset);
                let radius = F::load(&leaf.radius[offset..]);
                SimdAabb {
                    min: center.along(Triple::from_scalar(-1.0), radius),
                    max: center.along(Triple::from_scalar(1.0), radius),
                }
            },
        );
        if active.count_ones() < slot_mask.count_ones() {
            slot_mask &= self.cull_spheres::<F>(leaf, active, context.rays);
        }
        for slot in iter_set_bits(slot_mask) {
            let sphere = leaf.broadcast::<F>(slot);
            for offset in iter_active_vectors::<F>(active) {
                sphere.intersect(self.first_ray + offset, context);
            }
        }
    }

    #[inline(always)]
    fn intersect_csg<F: Lanes, Q: Query>(
        &mut self,
        instance: &CsgInstance,
        active: ActiveMask,
        context: &mut QueryContext<Q>,
        evaluator: &mut CsgEvaluator,
    ) {
        for offset in iter_active_vectors::<F>(active) {
            instance.intersect::<F>(self.first_ray + offset, context.rays, context.hits, evaluator);
        }
    }

    #[inline(always)]
    fn contains_ray(&self, active: ActiveMask, ray_index: usize) -> bool {
        ray_index / BLOCK_RAYS == self.first_ray / BLOCK_RAYS && active >> (ray_index % BLOCK_RAYS) & 1 != 0
    }
}
