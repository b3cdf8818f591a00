//! A village on a river, between wooded hills.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use super::generator::Generator;
use super::voxel_grid::{
    BRICKS, BlockType, EMPTY, LEAVES, PANES, PLANKS, RIPPLES, SPECKS, STONES, VoxelGrid,
    iterate_grid_coordinates,
};

const GRASS: u8 = b'g';
const EARTH: u8 = b'e';
const SAND: u8 = b's';
const WATER: u8 = b'~';
const ROAD: u8 = b'r';
const WOOD: u8 = b'w';
const STONE: u8 = b'o';
const WINDOW: u8 = b'i';
const WALLS: [u8; 3] = *b"123";
const ROOFS: [u8; 4] = *b"4456";
const FOLIAGE: [u8; 6] = *b"778889";
const CROPS: [u8; 2] = *b"cd";
const BLOCK_TYPES: [BlockType; 19] = [
    (GRASS, [0.22, 0.46, 0.1], SPECKS),
    (EARTH, [0.27, 0.15, 0.07], SPECKS),
    (SAND, [0.78, 0.65, 0.36], SPECKS),
    (WATER, [0.07, 0.36, 0.68], RIPPLES),
    (ROAD, [0.58, 0.52, 0.42], STONES),
    (WOOD, [0.36, 0.19, 0.08], PLANKS),
    (STONE, [0.52, 0.53, 0.56], BRICKS),
    (WINDOW, [0.25, 0.5, 0.75], PANES),
    (b'1', [0.92, 0.86, 0.72], SPECKS),
    (b'2', [0.9, 0.66, 0.32], SPECKS),
    (b'3', [0.72, 0.4, 0.27], BRICKS),
    (b'4', [0.66, 0.13, 0.06], PLANKS),
    (b'5', [0.14, 0.21, 0.36], PLANKS),
    (b'6', [0.8, 0.3, 0.08], PLANKS),
    (b'7', [0.05, 0.24, 0.08], LEAVES),
    (b'8', [0.13, 0.38, 0.06], LEAVES),
    (b'9', [0.85, 0.42, 0.07], LEAVES),
    (b'c', [0.88, 0.68, 0.14], LEAVES),
    (b'd', [0.42, 0.62, 0.12], LEAVES),
];

/// The y coordinate of the first empty cell above flat ground.
const GROUND_LEVEL: i32 = 2;
const GRID_HEIGHT: i32 = 22;
/// The distance between parallel roads, in cells.
const PLOT_SIZE: i32 = 14;

pub fn generate(generator: &mut Generator) -> Value {
    // A square of this side covers a 16:9 image at `cells_across` = 48.
    let side = generator.scale_side_length(112, 16) as i32;
    let mut builder = VillageBuilder { grid: VoxelGrid::new([side, GRID_HEIGHT, side]), generator, side };
    builder.add_terrain();
    builder.populate();
    let center = side / 2;
    let scene = json!({
        "camera": {"isometric": {
            "look_at": [center, GROUND_LEVEL, center],
            "cells_across": f64::from(side) * 48.0 / 112.0,
        }},
        "background": [0.35, 0.55, 0.85],
        "ambient": [0.27, 0.3, 0.38],
        "lights": [{"sun": {"toward": [0.17, 0.8, 0.57], "color": [0.92, 0.85, 0.7]}}],
        "effects": [],
        "occlusion": {"radius": 2},
    });
    builder.grid.into_scene(&BLOCK_TYPES, scene)
}

struct VillageBuilder<'a> {
    grid: VoxelGrid,
    generator: &'a mut Generator,
    side: i32,
}

impl VillageBuilder<'_> {
    /// Generates the river and the hills, with roads and bridges on flat ground.
    fn add_terrain(&mut self) {
        let [river_phase, phase_x, phase_z] = [(); 3].map(|()| self.generator.sample_range(0.0, TAU));
        let center = f64::from(self.side / 2);
        for (x, z) in iterate_grid_coordinates(self.side, self.side) {
            let [dx, dz] = [x, z].map(|cell| f64::from(cell) - center);
            let river_z = 13.0 + 6.0 * (dx / 12.0 + river_phase).sin();
            let river_distance = ((dz - river_z + 45.0).rem_euclid(90.0) - 45.0).abs();
            let elevation =
                (dx / 11.0 + phase_x).sin() + (dz / 13.0 + phase_z).sin() + 0.4 * ((dx + dz) / 6.0).sin();
            let hill_weight = ((dx.hypot(dz) - 24.0) / 16.0).clamp(0.0, 1.0)
                * ((river_distance - 5.0) / 8.0).clamp(0.0, 1.0);
            let hill_height = (2.6 * elevation * hill_weight).max(0.0) as i32;
            let is_road = [x, z].map(|cell| self.get_plot_offset(cell) < 2);
            let (height, top_block) = match river_distance {
                ..3.0 => (1, WATER),
                ..4.6 => (GROUND_LEVEL, SAND),
                _ if hill_height == 0 && (is_road[0] || is_road[1] && river_distance > 7.0) => {
                    (GROUND_LEVEL, ROAD)
                }
                _ => (GROUND_LEVEL + hill_height, GRASS),
            };
            self.grid.fill([x, 0, z], [1, height, 1], EARTH);
            self.grid.fill([x, height - 1, z], [1, 1, 1], top_block);
            if is_road[0] && river_distance < 4.6 {
                self.grid.fill([x, GROUND_LEVEL, z], [1, 1, 1], WOOD);
            }
        }
    }

    /// Returns the offset of a coordinate within its plot. One plot is centred on the grid.
    fn get_plot_offset(&self, cell: i32) -> i32 {
        (cell - self.side / 2 + PLOT_SIZE / 2).rem_euclid(PLOT_SIZE)
    }

    /// Adds a church at the centre, a house or a field on each plot where one fits, and trees on free grass.
    fn populate(&mut self) {
        let center = self.side / 2;
        self.add_house([center - 1, center - 3], [7, 5], 4, STONE);
        self.add_tower([center - 4, center - 3]);
        for (x, z) in iterate_grid_coordinates(self.side, self.side) {
            if self.get_plot_offset(x) == 2 && self.get_plot_offset(z) == 2 {
                self.populate_plot([x, z]);
            }
        }
        for _ in 0..self.side * self.side / 14 {
            let [x, z] = [(); 2].map(|()| self.sample_integer(0, self.side - 1));
            let ground_y = (0..GRID_HEIGHT).find(|&y| self.grid.get_block([x, y, z]) == EMPTY).unwrap_or(0);
            if self.is_free_grass([x - 1, z - 1], [3, 3], ground_y)
                && (ground_y > GROUND_LEVEL || self.sample_integer(0, 2) == 0)
            {
                self.add_tree([x, ground_y, z]);
            }
        }
    }

    /// Finds free ground for a house or a field by rejection sampling.
    fn populate_plot(&mut self, [x, z]: [i32; 2]) {
        let is_farm = self.sample_integer(0, 4) == 0;
        for _ in 0..24 {
            let length = self.sample_integer(6, 8);
            let size = if is_farm { [9, length] } else { self.generator.choose(&[[length, 5], [5, length]]) };
            let corner = [
                x + self.sample_integer(1, PLOT_SIZE - 3 - size[0]),
                z + self.sample_integer(1, PLOT_SIZE - 3 - size[1]),
            ];
            if !self.is_free_grass(corner.map(|cell| cell - 1), size.map(|cells| cells + 2), GROUND_LEVEL) {
                continue;
            }
            let height = self.generator.choose(&[3, 3, 5]);
            let wall = self.generator.choose(&WALLS);
            return if is_farm {
                self.add_field(corner, size)
            } else {
                self.add_house(corner, size, height, wall)
            };
        }
    }

    /// Returns whether the rectangle is grass at `level - 1` and empty from `level` up.
    fn is_free_grass(&self, [x, z]: [i32; 2], [width, depth]: [i32; 2], level: i32) -> bool {
        iterate_grid_coordinates(width, depth).all(|(dx, dz)| {
            let get_block = |y| self.grid.get_block([x + dx, y, z + dz]);
            get_block(level - 1) == GRASS && (level..GRID_HEIGHT).all(|y| get_block(y) == EMPTY)
        })
    }

    fn add_house(&mut self, [x, z]: [i32; 2], [width, depth]: [i32; 2], height: i32, wall: u8) {
        let roof = self.generator.choose(&ROOFS);
        let eaves_y = GROUND_LEVEL + height;
        self.grid.fill([x, GROUND_LEVEL, z], [width, height, depth], wall);
        for y in (GROUND_LEVEL + 1..eaves_y).step_by(2) {
            (1..width - 1).step_by(2).for_each(|dx| self.grid.fill([x + dx, y, z], [1, 1, depth], WINDOW));
            (1..depth - 1).step_by(2).for_each(|dz| self.grid.fill([x, y, z + dz], [width, 1, 1], WINDOW));
        }
        self.grid.fill([x + 3, GROUND_LEVEL, z + depth - 1], [1, 2, 1], WOOD);
        // The ridge is parallel to the longer side. Each layer of roof encloses a layer of gable wall.
        for step in 0..3 {
            for (inset, block) in [(step, roof), (step + 1, wall)] {
                let [dx, dz] = if width > depth { [0, inset] } else { [inset, 0] };
                self.grid.fill([x + dx, eaves_y + step, z + dz], [width - 2 * dx, 1, depth - 2 * dz], block);
            }
        }
        self.grid.fill([x + 1, eaves_y + 1, z + 1], [1, 3, 1], STONE);
    }

    fn add_tower(&mut self, [x, z]: [i32; 2]) {
        self.grid.fill([x, GROUND_LEVEL, z], [5, 13, 5], STONE);
        for y in [GROUND_LEVEL + 5, GROUND_LEVEL + 10] {
            self.grid.fill([x + 2, y, z], [1, 2, 5], WINDOW);
            self.grid.fill([x, y, z + 2], [5, 2, 1], WINDOW);
        }
        self.grid.fill([x + 2, GROUND_LEVEL, z + 4], [1, 3, 1], WOOD);
        for (step, height) in [(0, 1), (1, 3), (2, 6)] {
            self.grid.fill(
                [x + step, GROUND_LEVEL + 13, z + step],
                [5 - 2 * step, height, 5 - 2 * step],
                ROOFS[2],
            );
        }
    }

    fn add_field(&mut self, [x, z]: [i32; 2], [width, depth]: [i32; 2]) {
        let crop = self.generator.choose(&CROPS);
        self.grid.fill([x, GROUND_LEVEL - 1, z], [width, 1, depth], EARTH);
        (0..width).step_by(3).for_each(|row| self.grid.fill([x + row, GROUND_LEVEL, z], [2, 1, depth], crop));
    }

    fn add_tree(&mut self, [x, y, z]: [i32; 3]) {
        let trunk_height = self.sample_integer(2, 3);
        let foliage = self.generator.choose(&FOLIAGE);
        let crown_height = if foliage == FOLIAGE[0] { 3 } else { 2 };
        self.grid.fill([x, y, z], [1, trunk_height, 1], WOOD);
        self.grid.fill([x - 1, y + trunk_height, z - 1], [3, crown_height - 1, 3], foliage);
        self.grid.fill([x - 1, y + trunk_height, z], [3, crown_height, 1], foliage);
        self.grid.fill([x, y + trunk_height, z - 1], [1, crown_height, 3], foliage);
        self.grid.fill([x, y + trunk_height, z], [1, crown_height + 1, 1], foliage);
    }

    /// Samples a uniform integer in `min..=max`.
    fn sample_integer(&mut self, min: i32, max: i32) -> i32 {
        self.generator.sample_range(min.into(), f64::from(max + 1)) as i32
    }
}
