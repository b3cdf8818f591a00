//! A voxel grid of palette characters and its block textures, shared by the voxel scenes.

use glam::IVec3;
use serde::Serialize;
use serde_json::{Value, json};

use renderbench_model::Voxels;

/// A 6x6 texture that modulates a block's colour, from `.` (brightest) through `-` and `+` to `#` (darkest).
///
/// Isometric tiles are a multiple of 4 pixels wide, so a pixel centre lies at an odd multiple of 1/4n of a
/// face.
/// That is never a multiple of 1/6, a texel boundary, so every technique samples the same texel.
pub type TexturePattern = [&'static str; 6];

pub const SPECKS: TexturePattern = ["..-...", ".....-", "-.....", "...-..", ".-....", "....-."];
pub const LEAVES: TexturePattern = [".-.+.-", "+..-..", ".-...+", "..+.-.", "-..-..", ".+...-"];
pub const BRICKS: TexturePattern = ["..+...", "-.+.-.", "++++++", ".....+", ".-.-.+", "++++++"];
pub const PLANKS: TexturePattern = ["......", ".--...", "++++++", "......", "...--.", "++++++"];
pub const STONES: TexturePattern = ["..+.--", "..+.--", "+++-++", "-+....", "-+..-.", "+++++-"];
pub const RIPPLES: TexturePattern = ["------", "-..---", "------", "------", "----..", "------"];
pub const PANES: TexturePattern = ["######", "#.--+#", "#--+-#", "#-+--#", "#+--.#", "######"];

/// The palette character, colour and texture rows of a block.
pub type BlockType<Rows = TexturePattern> = (u8, [f64; 3], Rows);

/// The palette character of an empty cell.
pub const EMPTY: u8 = b'.';

/// A grid that stores a palette character per cell.
pub struct VoxelGrid(Voxels);

impl VoxelGrid {
    pub fn new(size: [i32; 3]) -> Self {
        Self(Voxels::empty(IVec3::from(size).as_uvec3()))
    }

    /// Returns the palette character of `cell`, which is [`EMPTY`] outside the grid.
    pub fn get_block(&self, cell: [i32; 3]) -> u8 {
        self.0.slot(cell.into()).map_or(EMPTY, |character| character as u8)
    }

    /// Fills the box of `size` cells from `corner`.
    pub fn fill(&mut self, corner: [i32; 3], size: [i32; 3], character: u8) {
        for (y, (x, z)) in (0..size[1])
            .flat_map(|y| iterate_grid_coordinates(size[0], size[2]).map(move |position| (y, position)))
        {
            self.0.set(IVec3::from(corner) + IVec3::new(x, y, z), Some(character.into()));
        }
    }

    /// Adds the grid and its materials to a scene.
    pub fn into_scene(self, block_types: &[BlockType<impl Serialize>], mut scene: Value) -> Value {
        let [width, height, depth] = self.0.size.as_ivec3().to_array();
        let format_row = |y, z| String::from_iter((0..width).map(|x| char::from(self.get_block([x, y, z]))));
        let layers =
            Value::from_iter((0..height).map(|y| Value::from_iter((0..depth).map(|z| format_row(y, z)))));
        let texel_palette =
            json!({".": [1, 1, 1], "-": [0.84, 0.84, 0.84], "+": [0.64, 0.64, 0.64], "#": [0.3, 0.3, 0.3]});
        let mut palette = json!({});
        for (character, color, rows) in block_types {
            let name = char::from(*character).to_string();
            scene["materials"][&name] =
                json!({"color": color, "texture": {"pixels": {"rows": rows, "palette": texel_palette}}});
            palette[&name] = json!(name);
        }
        scene["objects"] = json!([{"shape": {"voxels": {"layers": layers, "palette": palette}}}]);
        scene
    }
}

/// Returns every (x, z) in `0..width` by `0..depth`, in row-major order.
pub fn iterate_grid_coordinates(width: i32, depth: i32) -> impl Iterator<Item = (i32, i32)> {
    (0..depth).flat_map(move |z| (0..width).map(move |x| (x, z)))
}
