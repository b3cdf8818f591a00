//! The payload of `drivers/sdl.cpp`: one blit per voxel, with occluded voxels and faces culled in advance.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use glam::IVec2;

use super::frame::{StaticFrame, encode_pixel, supports_only};
use super::payload::DriverPayload;

/// The pixel value that SDL treats as transparent.
const COLOR_KEY: u32 = 0xff00ff;
/// Each material has one sprite per subset of a cube's three front faces. A face mask has one bit per axis.
const FACE_MASK_COUNT: u8 = 8;
const MAX_TILE_SIZE: u32 = 1024;

pub fn build_payload(frame: &StaticFrame) -> Result<DriverPayload> {
    frame.check_effects(&[])?;
    let tiling = frame.view.camera.tiling.ok_or(supports_only("the isometric camera"))?;
    ensure!(
        tiling.tile_width <= MAX_TILE_SIZE,
        supports_only(&format!("tiles of up to {MAX_TILE_SIZE} pixels, not {}", tiling.tile_width))
    );
    let (part, voxels) = frame.get_single_grid()?;
    let tile_size = tiling.tile_width as i32;
    let texels: Vec<_> = (0..tile_size * tile_size)
        .map(|index| IVec2::new(index % tile_size, index / tile_size))
        .map(|texel| (texel, compute_face_bit(texel, tile_size)))
        .collect();

    // Occlusion culling: visit the voxels front to back, and keep the faces that cover a new pixel.
    let mut cells: Vec<_> = voxels.filled_cells().collect();
    cells.sort_by_key(|(cell, _)| Reverse(cell.element_sum()));
    let image_size = IVec2::new(frame.job.width as i32, frame.job.height as i32);
    let mut coverage = vec![false; image_size.element_product() as usize];
    let mut blits = Vec::new();
    for (cell, slot) in cells {
        let top_left = tiling.project(cell.as_dvec3()).as_ivec2() - tile_size / 2;
        if top_left.cmple(IVec2::splat(-tile_size)).any() || top_left.cmpge(image_size).any() {
            continue;
        }
        let mut visible_faces = 0;
        for &(texel, face_bit) in &texels {
            let pixel = top_left + texel;
            let is_drawn = face_bit != 0 && pixel.cmpge(IVec2::ZERO).all() && pixel.cmplt(image_size).all();
            if is_drawn
                && !std::mem::replace(&mut coverage[(pixel.y * image_size.x + pixel.x) as usize], true)
            {
                visible_faces |= face_bit;
            }
        }
        if visible_faces != 0 {
            let sprite_index = slot as i32 * i32::from(FACE_MASK_COUNT) + i32::from(visible_faces);
            blits.push([sprite_index, top_left.x, top_left.y]);
        }
    }
    blits.reverse();

    let light = frame.get_single_light()?;
    let environment = &frame.view.environment;
    let mut sprites = Vec::new();
    for albedo in part.materials.iter().map(|&material| frame.world.materials()[material as usize].color) {
        let shade_face =
            |cosine: f64| encode_pixel(albedo * (environment.ambient + light.color * cosine.max(0.0)));
        let face_colors = light.to_light.to_array().map(shade_face);
        for face_mask in 0..FACE_MASK_COUNT {
            sprites.extend(texels.iter().map(|&(_, face_bit)| {
                if face_bit & face_mask == 0 { COLOR_KEY } else { face_colors[usize::from(face_bit / 2)] }
            }));
        }
    }
    let mut payload = DriverPayload::new(frame)?;
    payload.add_array("sprites", &sprites)?;
    payload.add_array("blits", &blits)?;
    payload.add_array("tile_size", &[tile_size])?;
    payload.add_array("color_key", &[COLOR_KEY])?;
    if coverage.contains(&false) {
        payload.add_array("background", &[encode_pixel(environment.background)])?;
    }
    payload.ready.threads = Some(1);
    Ok(payload)
}

/// Returns the bit of the cube face that covers `texel` (1 for +X, 2 for +Y, 4 for +Z), or 0 outside the silhouette.
fn compute_face_bit(texel: IVec2, tile_size: i32) -> u8 {
    let [x, y] = (texel.as_vec2() + 0.5).to_array();
    let tile_size = tile_size as f32;
    let inset = (x - tile_size / 2.0).abs() / 2.0;
    match () {
        () if y < inset || y > tile_size - inset => 0,
        () if y < tile_size / 2.0 - inset => 2,
        () if x > tile_size / 2.0 => 1,
        () => 4,
    }
}
