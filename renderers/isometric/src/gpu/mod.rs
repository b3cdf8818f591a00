//! The GPU backend. Sprites are baked on the CPU, and a compute kernel blits them.

use glam::{DVec3, I64Vec2, IVec2, UVec2, Vec3};
use renderbench_geometry::voxels::RESOLUTION;
use renderbench_gpu::{CommandList, GpuBackend, GpuPrepare, GpuRenderer, Prepared, Program, shader_struct};
use renderbench_model::{View, World};
use renderbench_render::RenderSettings;

use crate::fog::FogPass;
use crate::plan::get_tiling;
use crate::renderer::SpriteRenderer;
use crate::viewport::Viewport;

pub(crate) const ISOMETRIC: GpuBackend =
    GpuBackend { parameters: &[RESOLUTION], prepare: GpuPrepare::Previewed(prepare_blitter) };

/// Keeps `start_pixel` within `i32`. A tile map at this distance is outside any image.
const MAX_PIXEL_OFFSET: I64Vec2 = I64Vec2::splat(1 << 30);

shader_struct! {
    struct BlitUniforms {
        /// Relative to the world origin.
        grid_origin: Vec3,
        cell_size: f32,
        /// The triangles of the tile map.
        rect_start: IVec2,
        rect_size: UVec2,
        /// The pixel that `rect_start` projects to.
        start_pixel: IVec2,
        sprite_size: u32,
        atlas_width: u32,
    }
}

struct SpriteBlitter {
    sprites: SpriteRenderer,
    world_origin: DVec3,
}

fn prepare_blitter(world: &World, view: &View, settings: &RenderSettings, program: &mut Program) -> Prepared {
    let sprites = SpriteRenderer::new(world.clone(), settings.clone(), get_tiling(view)?, view);
    program.add_storage_buffer("sprite_offsets", sprites.tile_map.sprite_offsets.clone());
    program.add_storage_buffer("atlas", sprites.tile_map.atlas.pixels().to_vec());
    program.add_storage_buffer("planes", FogPass::new(&sprites.grid, &sprites.tile_map).planes);
    program.declare_technique_uniforms::<BlitUniforms>();
    program.add_counter("sprite_pixels");
    program.add_module("blit", include_str!("blit.wgsl"));
    program.add_kernel("blit", "blit_sprites");
    Ok(Box::new(SpriteBlitter { sprites, world_origin: world.origin() }))
}

impl GpuRenderer for SpriteBlitter {
    fn is_valid_for(&self, view: &View) -> bool {
        get_tiling(view).is_ok_and(|tiling| {
            self.sprites.is_grid_valid(tiling, view) && self.sprites.is_tile_map_valid(tiling, view)
        })
    }

    fn record(&self, view: &View, commands: &mut CommandList) {
        let SpriteRenderer { grid, tile_map, .. } = &self.sprites;
        let tiling = get_tiling(view).expect("`is_valid_for` accepted the view");
        let Viewport { sprite_size, origin, .. } = Viewport::new(grid, tiling, view);
        let spacing = I64Vec2::new(sprite_size as i64, sprite_size as i64 / 2);
        let start_pixel = origin + tile_map.rect.start.as_i64vec2() * spacing;
        commands.set_technique_uniforms(BlitUniforms {
            grid_origin: (grid.transform.translation - self.world_origin).as_vec3(),
            cell_size: grid.transform.matrix3.x_axis.x as f32,
            rect_start: tile_map.rect.start,
            rect_size: tile_map.rect.size().as_uvec2(),
            start_pixel: start_pixel.clamp(-MAX_PIXEL_OFFSET, MAX_PIXEL_OFFSET).as_ivec2(),
            sprite_size: sprite_size as u32,
            atlas_width: tile_map.atlas.size().width,
        });
        commands.dispatch_pixels("blit_sprites");
    }
}
