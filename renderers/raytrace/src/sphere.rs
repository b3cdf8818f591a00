//! Ray-sphere intersection, and the BLAS that holds all spheres.

use glam::{DMat3, DVec3, Vec3};
use renderbench_bvh::{BuildOptions, Bvh16, PrimitiveRef, ROUNDING_ERROR, WIDTH};
use renderbench_model::{MaterialId, Primitive, Solid};
use renderbench_simd::{Lanes, SimdInt, Triple};

use crate::hit::Hit;
use crate::plan::SolidInstance;
use crate::query::{Query, QueryContext};
use crate::soa::{F32x16, Vec3x16, broadcast, mask_greater_than, store};

/// A sphere in world space.
pub struct Sphere {
    pub center: Vec3,
    pub radius: f32,
    pub material: MaterialId,
}

impl Sphere {
    /// Returns `None` unless the instance is a sphere under a similarity transform.
    pub fn from_instance(&SolidInstance { part, solid, ref to_world }: &SolidInstance) -> Option<Self> {
        let &Solid::Primitive { primitive: Primitive::Sphere { radius }, slot, .. } = solid else {
            return None;
        };
        let gram = to_world.matrix3.transpose() * to_world.matrix3;
        let scale_squared = gram.x_axis.x;
        let is_similarity =
            gram.abs_diff_eq(DMat3::from_diagonal(DVec3::splat(scale_squared)), scale_squared * 1e-7);
        is_similarity.then(|| Self {
            center: to_world.translation.as_vec3(),
            radius: (radius * scale_squared.sqrt()) as f32,
            material: part.materials[slot as usize],
        })
    }
}

pub fn build_sphere_bvh(spheres: &[Sphere], use_sah: bool) -> Bvh16<SphereLeaf> {
    let primitives = (0..).zip(spheres).map(|(id, &Sphere { center, radius, .. })| PrimitiveRef {
        min: center - radius,
        id,
        max: center + radius,
    });
    Bvh16::build(primitives.collect(), BuildOptions::new(WIDTH, use_sah), |primitives| {
        let mut leaf = SphereLeaf::default();
        for (slot, primitive) in primitives.iter().enumerate() {
            let Sphere { center, radius, material } = spheres[primitive.id as usize];
            store::<f32>(Triple::splat(center), &mut leaf.center, slot);
            leaf.radius[slot] = radius;
            leaf.material[slot] = material;
        }
        leaf
    })
}

/// A BVH leaf of up to 16 spheres. An empty slot has radius 0.
#[derive(Default)]
#[repr(C, align(64))]
pub struct SphereLeaf {
    pub center: Vec3x16,
    pub radius: F32x16,
    material: [MaterialId; WIDTH],
}

impl SphereLeaf {
    /// The bit mask of the slots that hold a sphere.
    #[inline(always)]
    pub fn occupied_mask<F: Lanes>(&self) -> u32 {
        mask_greater_than::<F>(&self.radius, 0.0)
    }

    #[inline(always)]
    pub fn broadcast<F: Lanes>(&self, slot: usize) -> SplatSphere<F> {
        SplatSphere {
            center: broadcast(&self.center, slot),
            radius: F::splat(self.radius[slot % WIDTH]),
            material: F::Int::splat(self.material[slot % WIDTH] as i32),
        }
    }
}

/// One sphere, broadcast to every lane.
pub struct SplatSphere<F: Lanes> {
    center: Triple<F>,
    radius: F,
    material: F::Int,
}

impl<F: Lanes> SplatSphere<F> {
    /// Updates the hits of the rays at `offset`.
    #[inline(always)]
    pub fn intersect<Q: Query>(&self, offset: usize, context: &mut QueryContext<Q>) {
        let chord = self.compute_chord(offset, context);
        let t_max = context.hits.t.get::<F>(offset);
        if Q::IS_ANY_HIT {
            return context.hits.terminate::<F>(offset, chord.has_root(t_max));
        }
        let (t_from_midpoint, is_closer) = chord.find_first_root(t_max);
        self.record_hit(offset, is_closer, t_from_midpoint, context);
    }

    #[inline(always)]
    pub fn compute_chord<Q: Query>(&self, offset: usize, context: &QueryContext<Q>) -> Chord<F> {
        let QueryContext { query, rays, .. } = context;
        Chord::new(
            query.get_origin(rays, offset) - self.center,
            query.get_direction(rays, offset),
            self.radius,
        )
    }

    /// Stores the `mask` lanes of a result of [`Chord::find_first_root`].
    #[inline(always)]
    pub fn record_hit<Q: Query>(
        &self,
        offset: usize,
        mask: F::Mask,
        t_from_midpoint: F,
        context: &mut QueryContext<Q>,
    ) {
        let Chord { t_midpoint, midpoint, .. } = self.compute_chord(offset, context);
        let direction = context.query.get_direction(context.rays, offset);
        let normal = midpoint.along(direction, t_from_midpoint) * self.radius.recip();
        let hit = Hit::new(t_midpoint + t_from_midpoint, normal, self.radius * ROUNDING_ERROR, self.material);
        context.hits.set(offset, mask, hit);
    }
}

/// The chord that a ray's line cuts from a sphere. Solving the quadratic about the chord's midpoint avoids
/// cancellation for small, distant spheres (Haines et al., Ray Tracing Gems, 2019).
pub struct Chord<F> {
    pub t_midpoint: F,
    /// The line's closest point to the centre, relative to the centre.
    midpoint: Triple<F>,
    /// The squared half length of the chord; negative for a miss.
    pub discriminant: F,
}

impl<F: Lanes> Chord<F> {
    /// `origin` is relative to the sphere's centre, and `direction` has unit length.
    #[inline(always)]
    pub fn new(origin: Triple<F>, direction: Triple<F>, radius: F) -> Self {
        let t_midpoint = -origin.dot(direction);
        let midpoint = origin.along(direction, t_midpoint);
        Self { t_midpoint, midpoint, discriminant: radius * radius - midpoint.dot(midpoint) }
    }

    /// Tests for a root in (0, `t_max`) without a square root: the segment's closest point to the centre must be
    /// inside the sphere, and its farthest point outside.
    #[inline(always)]
    fn has_root(&self, t_max: F) -> F::Mask {
        let far = self.t_midpoint.max(t_max - self.t_midpoint);
        let near = (-self.t_midpoint).max(self.t_midpoint - t_max).max(F::zero());
        (near * near).lt(self.discriminant) & self.discriminant.lt(far * far)
    }

    /// Returns the first positive root minus `t_midpoint`, and the lanes in which that root is in (0, `t_max`).
    #[inline(always)]
    pub fn find_first_root(&self, t_max: F) -> (F, F::Mask) {
        let half_length = self.discriminant.abs().sqrt();
        let t_from_midpoint = F::select(half_length.lt(self.t_midpoint), -half_length, half_length);
        let t = self.t_midpoint + t_from_midpoint;
        (t_from_midpoint, self.discriminant.is_positive() & t.is_positive() & t.lt(t_max))
    }
}
