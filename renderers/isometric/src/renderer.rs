//! The CPU renderer: keeps the baked data valid for each view, and blits it.

use rayon::prelude::*;
use renderbench_geometry::voxels::{Region, VoxelGrid};
use renderbench_model::{IsometricTiling, View, World};
use renderbench_render::debug::Introspect;
use renderbench_render::{Counters, Declined, Framebuffer, Parameter, Prepared, RenderSettings, Renderer};
use renderbench_shading::{Lighting, srgb};
use renderbench_simd::dispatch;

use crate::baker::SpriteBaker;
use crate::fog::FogPass;
use crate::painter::Painter;
use crate::plan::{create_voxelization_request, get_tiling};
use crate::region::WorldExtent;
use crate::tile_map::TileMap;
use crate::viewport::Viewport;

pub(crate) const CULLING: Parameter = Parameter::switch(
    "culling",
    "whether hidden faces are culled in advance; 0 blits every cube, from back to front",
);

const MAX_UNCULLED_CUBES: usize = 1 << 20;
const ROWS_PER_JOB: usize = 16;

pub(crate) struct SpriteRenderer {
    world: World,
    pub settings: RenderSettings,
    /// The projected width of a unit cube, in pixels, that `grid` is aligned to.
    tile_width: u32,
    pub grid: VoxelGrid,
    /// Present if `grid` holds only a region of the world.
    clipping: Option<(WorldExtent, Region)>,
    pub tile_map: TileMap,
    fog: Option<FogPass>,
    /// Present if culling is disabled.
    pub painter: Option<Painter>,
}

pub(crate) fn prepare_renderer(world: &World, view: &View, settings: &RenderSettings) -> Prepared {
    let mut renderer = SpriteRenderer::new(world.clone(), settings.clone(), get_tiling(view)?, view);
    if !settings.is_enabled(&CULLING) {
        let cube_count = renderer.grid.voxels.filled_cells().count();
        if cube_count > MAX_UNCULLED_CUBES {
            return Err(Declined(format!(
                "cube count {cube_count} exceeds the limit of {MAX_UNCULLED_CUBES} for `culling` = 0"
            )));
        }
    }
    renderer.update_for_view(view);
    Ok(Box::new(renderer))
}

impl SpriteRenderer {
    pub fn new(world: World, settings: RenderSettings, tiling: IsometricTiling, view: &View) -> Self {
        let (request, extent) = create_voxelization_request(&world, tiling, view, &settings);
        let grid = VoxelGrid::new(&world, request);
        let tile_map =
            TileMap::new(&grid, Viewport::new(&grid, tiling, view), &view.environment, settings.effects);
        let clipping = extent.zip(request.region);
        Self {
            world,
            settings,
            tile_width: tiling.tile_width,
            grid,
            clipping,
            tile_map,
            fog: None,
            painter: None,
        }
    }

    /// Whether `grid` has the cube size of `tiling`, and contains all that `view` shows.
    pub fn is_grid_valid(&self, tiling: IsometricTiling, view: &View) -> bool {
        tiling.tile_width == self.tile_width
            && self.clipping.as_ref().is_none_or(|(extent, region)| {
                region.bounds.union(extent.find_region(tiling, view, 0.0).bounds) == region.bounds
            })
    }

    /// Whether `tile_map` has the lighting of `view`, and covers its image.
    pub fn is_tile_map_valid(&self, tiling: IsometricTiling, view: &View) -> bool {
        let visible_rect = Viewport::new(&self.grid, tiling, view).find_visible_rect(&self.grid, 0.0);
        self.tile_map.matches_lighting(&view.environment) && self.tile_map.rect.contains(visible_rect)
    }

    /// Rebuilds the data that is invalid for `view`.
    pub fn update_for_view(&mut self, view: &View) -> Viewport {
        let tiling = get_tiling(view).expect("the plan rejects other cameras");
        if !self.is_grid_valid(tiling, view) {
            *self = Self::new(self.world.clone(), self.settings.clone(), tiling, view);
        }
        let viewport = Viewport::new(&self.grid, tiling, view);
        if !self.is_tile_map_valid(tiling, view) {
            self.tile_map = TileMap::new(&self.grid, viewport, &view.environment, self.settings.effects);
            self.fog = None;
            self.painter = None;
        }
        if self.painter.is_none() && !self.settings.is_enabled(&CULLING) {
            let baker =
                SpriteBaker::new(&self.grid, &view.environment, self.settings.effects, viewport.sprite_size);
            self.painter = Some(Painter::new(&self.grid, self.tile_map.rect, &baker));
        }
        if view.environment.fog.is_some() != self.fog.is_some() {
            self.fog = view.environment.fog.map(|_| FogPass::new(&self.grid, &self.tile_map));
        }
        viewport
    }
}

impl Renderer for SpriteRenderer {
    fn draw(&mut self, view: &View, target: &mut Framebuffer) -> Counters {
        let viewport = self.update_for_view(view);
        let lighting = Lighting::new(view, self.grid.transform.translation);
        let background = srgb::pack_scalar(lighting.background);
        if let Some(painter) = &self.painter {
            // A sprite pixel is opaque or zero. A comparison would compile to a slower masked store.
            let blend = |destination: u32, source: u32| source | destination & (source >> 31).wrapping_sub(1);
            painter.blit_sprites(viewport, target, self.settings.simd, background, blend);
        }
        let width = target.size().width as usize;
        target.pixels_mut().par_chunks_mut(width * ROWS_PER_JOB).enumerate().for_each(|(job, pixels)| {
            dispatch!(self.settings.simd, F => for (y, row) in (job * ROWS_PER_JOB..).zip(pixels.chunks_mut(width)) {
                if self.painter.is_none() {
                    self.tile_map.blit_row::<F>(viewport, y, row, background);
                }
                if let Some(fog) = &self.fog {
                    fog.apply_to_row::<F>(self.tile_map.rect, viewport, &lighting, y, row);
                }
            });
        });

        let triangle_count = viewport.find_visible_rect(&self.grid, 0.0).size().element_product();
        let mut counters = Counters::default();
        counters.add("sprites", self.tile_map.sprite_count as u64);
        counters.add("sprites_placed", triangle_count as u64);
        counters
    }

    fn introspect(&mut self) -> Option<&mut dyn Introspect> {
        Some(self)
    }
}
