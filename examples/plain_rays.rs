//! A new technique written against the library: every ray is tested against every primitive.
//!
//! It only intersects. Tiling, threads, SIMD dispatch, materials, shading, shadows, reflections and the worker
//! protocol come from the library. Build it with `cargo build --release --example plain_rays`, then:
//!
//! ```sh
//! renderbench run examples/balls.json --with plain=target/release/examples/plain_rays
//! ```

use glam::{Affine3A, DAffine3, DVec3};
use renderbench::core::lanes::{Lanes, Mask, SimdInt, Triple};
use renderbench::core::rays::{
    HitRecorder, RAYS, RayMask, RayPacket, SurfaceHit, TRACER_EFFECTS, TileRenderer, Tracer,
    sampled_approximations, vectors,
};
use renderbench::core::{Counters, Declined, Plan, Prepare, Technique, shapes};
use renderbench::scenes::{Geometry, MaterialId, Part, Primitive, Solid, World};

static PLAIN_RAYS: Technique = Technique {
    name: "plain-rays",
    summary: "Tests every ray against every primitive",
    effects: TRACER_EFFECTS,
    knobs: &[],
    plan: |world, _, settings| {
        PlainRays::new(world)?;
        Ok(Plan { approximations: sampled_approximations(settings.effects), ..Plan::default() })
    },
    prepare: Prepare::Blind(|world, settings| {
        Ok(Box::new(TileRenderer::new(PlainRays::new(world)?, world, settings)))
    }),
    gpu: None,
};

fn main() -> std::io::Result<()> {
    renderbench::measure::serve(Some(&PLAIN_RAYS), 0.0)
}

struct PlainRays {
    objects: Vec<Object>,
}

struct Object {
    primitive: Primitive<f32>,
    to_local: Affine3A,
    material: MaterialId,
}

impl PlainRays {
    fn new(world: &World) -> Result<Self, Declined> {
        let objects =
            world.parts().iter().map(|part| Object::new(part, world.origin())).collect::<Option<_>>();
        let objects =
            objects.ok_or_else(|| Declined("only single convex primitives are supported".into()))?;
        Ok(Self { objects })
    }
}

impl Object {
    fn new(part: &Part, origin: DVec3) -> Option<Self> {
        let Geometry::Solid(solid) = &part.geometry else { return None };
        let Solid::Primitive { primitive, rounding: 0.0, slot } = **solid else { return None };
        (primitive.is_convex() && part.lattice.is_none()).then(|| Self {
            primitive: primitive.map(|length| length as f32),
            to_local: (part.transform.inverse() * DAffine3::from_translation(origin)).as_affine3a(),
            material: part.materials[slot as usize],
        })
    }

    /// Returns the ray parameter of the first intersection of the `rays` at `offset`, or infinity.
    #[inline(always)]
    fn intersect<F: Lanes>(&self, rays: &RayPacket, offset: usize) -> F {
        let origin = rays.origin.get::<F>(offset).transformed(&self.to_local);
        let direction = rays.direction.get::<F>(offset).turned(&self.to_local.matrix3);
        shapes::spans(self.primitive.map(F::splat), origin, direction)[0].end_after(F::zero())
    }

    /// Returns the outward unit normal at `position`.
    #[inline(always)]
    fn compute_normal<F: Lanes>(&self, position: Triple<F>) -> Triple<F> {
        let local = shapes::normal(self.primitive.map(F::splat), position.transformed(&self.to_local));
        local.turned_back(&self.to_local.matrix3).unit()
    }
}

impl Tracer for PlainRays {
    type Scratch = ();

    #[inline(always)]
    fn intersect_closest<F: Lanes>(&self, rays: &RayPacket, hits: &mut HitRecorder, _: &mut ()) {
        for offset in vectors::<F>(0..RAYS) {
            let mut t_max = rays.t_max.get::<F>(offset);
            for object in &self.objects {
                let t = object.intersect::<F>(rays, offset);
                let is_closer = t.lt(t_max);
                if is_closer.any() {
                    t_max = t_max.min(t);
                    let normal = object.compute_normal(rays.get_position(offset, t.only(is_closer)));
                    let material = F::Int::splat(object.material as i32);
                    let hit = SurfaceHit::new(rays, offset, is_closer, t, normal, material);
                    hits.record(offset, &SurfaceHit { position_error: F::splat(1e-4), ..hit });
                }
            }
        }
    }

    #[inline(always)]
    fn test_occlusion<F: Lanes>(&self, rays: &RayPacket, occluded: &mut RayMask, _: &mut ()) {
        for offset in vectors::<F>(0..RAYS) {
            let mut is_occluded = F::Mask::splat(false);
            for object in &self.objects {
                is_occluded = is_occluded | object.intersect::<F>(rays, offset).lt(rays.t_max.get(offset));
            }
            occluded.set::<F>(offset, is_occluded);
        }
    }

    fn take_counts(_: &mut (), _: &mut Counters) {}
}
