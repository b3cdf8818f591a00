//! Rendering with ray packets. A [`Tracer`] answers closest-hit and any-hit queries; [`TileRenderer`] adds primary
//! rays, threading, material evaluation and a Whitted integrator (Whitted 1980).
//!
//! Positions are `f32` and relative to [`World::origin`](renderbench_model::World::origin).

mod bounce;
mod gbuffer;
mod hit;
mod output;
mod packet;
mod primary;
mod sampled;
mod tile_renderer;
mod tracer;
mod whitted;

pub use gbuffer::render_gbuffer;
pub use hit::{HitRecorder, MaterialBlend, SurfaceHit};
pub use output::OutputTile;
pub use packet::{
    ALL_BLOCKS, BLOCK_RAYS, BlockMask, RAYS, RayCoherence, RayMask, RayPacket, TILE_SIZE, TileProjection,
    block_vectors, decode_tile_coordinates, vectors,
};
pub use primary::{PIXEL_CENTERS, PrimaryRayGenerator, compute_block_positions};
pub use sampled::{SAMPLE_COUNT, generate_ao_directions, generate_light_samples, sampled_approximations};
pub use tile_renderer::TileRenderer;
pub use tracer::{TRACER_EFFECTS, Tracer};
