//! Ray tracing with closed-form intersections and a bounding volume hierarchy (BVH).
//!
//! # Method
//!
//! A ray intersects a plane, sphere or torus at a root of a polynomial in the ray parameter `t`; its closest hit is
//! the smallest positive root over all primitives. Triangles use the watertight test of Woop, Benthin and Wald
//! (2013), and CSG solids the interval method of Roth (1982). Smooth blends and fractals have no closed form, so they
//! are converted to triangles.
//!
//! `acceleration` builds a two-level BVH: a top level (TLAS) over the objects, and a bottom level (BLAS) for each
//! mesh and for the spheres. The core loop is `intersect_objects` in `intersect`, which takes leaves from a
//! `Traversal`. It yields a `Hit { t, barycentrics, primitive_id, instance_id, .. }` per ray, which `resolve_surface`
//! converts to a [`SurfaceHit`](renderbench_render::rays::SurfaceHit) for the shared integrator.
//!
//! # Accelerations
//!
//! - BVHs are built with the binned surface area heuristic (SAH). A node has 16 children and a leaf up to 16
//!   triangles or spheres, stored as a structure of arrays for SIMD tests.
//! - Closest-hit queries visit children front to back, and cull those beyond the current hit. Any-hit queries
//!   terminate a ray at its first hit.
//! - `coherent`: rays with a common origin, direction or target (primary, shadow and AO rays) traverse as 16 frusta
//!   of 4×4 rays, so that one node visit serves a tile of 256 rays.
//! - `incoherent`: other rays (reflection, refraction) traverse 16 at a time, with interval-arithmetic culling.
//!
//! `parameters` can disable each acceleration. `gpu` traverses binary BVHs with one ray per thread.
//! [`RAYTRACE_FORWARD`] uses the same queries for light tracing.

mod aabb;
mod acceleration;
mod blas;
mod coherent;
mod csg;
mod debug;
mod gpu;
mod ground_sphere;
mod hit;
mod incoherent;
mod instance;
mod intersect;
mod light_tracer;
mod parameters;
mod plan;
mod plane;
mod query;
mod soa;
mod sphere;
mod tracer;
mod traversal;
mod triangle;

use renderbench_geometry::triangles::RESOLUTION;
use renderbench_render::rays::{SAMPLE_COUNT, TRACER_EFFECTS, TileRenderer};
use renderbench_session::{Prepare, Technique};

use acceleration::AccelerationStructure;
pub use light_tracer::RAYTRACE_FORWARD;
use parameters::{ANY_HIT, BVH_TRAVERSAL, FRONT_TO_BACK, FRUSTUM_PACKETS, INCOHERENT_PACKETS, SAH};

/// Whitted-style ray tracing from the camera.
pub static RAYTRACE: Technique = Technique {
    name: "raytrace",
    summary: "packet traversal of a BVH, with closed-form intersections",
    effects: TRACER_EFFECTS,
    knobs: &[
        BVH_TRAVERSAL,
        SAH,
        FRONT_TO_BACK,
        ANY_HIT,
        FRUSTUM_PACKETS,
        INCOHERENT_PACKETS,
        SAMPLE_COUNT,
        RESOLUTION,
    ],
    plan: plan::create_plan,
    prepare: Prepare::Blind(|world, settings| {
        let (structure, materials) = AccelerationStructure::build(world, settings)?;
        Ok(Box::new(TileRenderer::with_materials(structure, &materials, world, settings)))
    }),
    gpu: Some(gpu::BACKEND),
};
