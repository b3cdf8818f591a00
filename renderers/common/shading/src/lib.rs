//! The shading pipeline that every technique shares, on the CPU and the GPU.
//!
//! ```text
//! SurfaceInteraction ── MaterialTable::evaluate ──▶ MaterialSample ──▶ Bsdf
//! local    = shade_ambient + Σ lights: shade_direct
//! radiance = local_weight × local + Σ specular lobes: weight × incident radiance
//! pixel    = srgb::pack(apply_fog(radiance))
//! ```
//!
//! The formulas are generic over [`Real`](renderbench_simd::Real), so one source serves SIMD vectors, the `f64`
//! reference renderer and WGSL generation. Positions are `f32` and relative to
//! [`World::origin`](renderbench_model::World::origin).

mod bsdf;
mod interaction;
mod light;
mod lighting;
mod material;
mod sampling;
pub mod srgb;
mod texture;

pub use bsdf::{Bsdf, BsdfSample, MAX_RAY_DEPTH, SpecularBsdf, SpecularLobe, reflect, refract};
pub use interaction::{SurfaceInteraction, compute_ray_offset};
pub use light::{LightData, LightSample};
pub use lighting::{
    Lighting, apply_fog, compute_fog_factor, compute_glow_factor, shade_ambient, shade_direct,
};
pub use material::{MaterialFeatures, MaterialSample, MaterialTable};
pub use sampling::{sample_area_light, sample_fibonacci_sphere};
pub use texture::{TextureProjection, compute_projected_uv};
