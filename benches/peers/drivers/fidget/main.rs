//! Renders the depth and normals of a smooth union with fidget's JIT compiler, and shades them by table lookup.
//! It reads the payload and implements the protocol that `worker.h` describes.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::time::Instant;

use fidget::context::Tree;
use fidget::jit::JitShape;
use fidget::raster::voxel::{GeometryPixel, RenderConfig, RenderSize};
use rayon::prelude::*;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

// The type codes of the primitives.
const SPHERE: u32 = 0;
const BOX: u32 = 1;
const TORUS: u32 = 2;
const CAPSULE: u32 = 3;
const CYLINDER: u32 = 4;

struct Payload(HashMap<String, Vec<u8>>);

impl Payload {
    fn load(path: &str) -> Result<Self> {
        let mut file = io::Cursor::new(std::fs::read(path)?);
        let mut arrays = HashMap::new();
        while let Some(line) = file.by_ref().lines().next().transpose()? {
            let (name, byte_count) =
                line.split_once(' ').ok_or("expected `NAME BYTE_COUNT` in the payload")?;
            file.read_exact(arrays.entry(name.into()).or_insert(vec![0; byte_count.parse()?]))?;
        }
        Ok(Self(arrays))
    }

    fn read_array<T: bytemuck::Pod>(&self, name: &str) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.0[name])
    }
}

fn compute_length<const N: usize>(components: [Tree; N]) -> Tree {
    components.iter().map(Tree::square).reduce(|a, b| a + b).expect("N is at least 1").sqrt()
}

/// The SDF of an intersection of orthogonal slabs, from the signed distance to each.
fn intersect_slabs<const N: usize>(distances: [Tree; N]) -> Tree {
    let interior = distances.iter().cloned().reduce(|a, b| a.max(b)).expect("N is at least 1").min(0.0);
    // The clamp is above 0, where the gradient of the square root is undefined.
    compute_length(distances.map(|distance| distance.max(1e-9))) + interior
}

/// Builds the SDF of a primitive from the layout of `pack_primitive` in `src/peer/fidget.rs`.
fn build_primitive_sdf([[type_code, parameters @ ..], rows @ ..]: [[f32; 4]; 4]) -> Tree {
    let [x, y, z] = rows.map(|[x, y, z, translation]| {
        let terms = [(Tree::x(), x), (Tree::y(), y), (Tree::z(), z)].into_iter().filter(|term| term.1 != 0.0);
        terms.fold(Tree::constant(translation), |sum, (axis, coefficient)| sum + axis * coefficient)
    });
    match (type_code as u32, parameters) {
        (SPHERE, [radius, ..]) => compute_length([x, y, z]) - radius,
        (BOX, [half_x, half_y, half_z]) => {
            intersect_slabs([x.abs() - half_x, y.abs() - half_y, z.abs() - half_z])
        }
        (TORUS, [major, minor, _]) => compute_length([compute_length([x, z]) - major, y]) - minor,
        (CAPSULE, [radius, half_height, _]) => {
            compute_length([x, (y.abs() - half_height).max(0.0), z]) - radius
        }
        (CYLINDER, [radius, half_height, _]) => {
            intersect_slabs([compute_length([x, z]) - radius, y.abs() - half_height])
        }
        _ => unreachable!("unknown primitive type code {type_code}"),
    }
}

/// The quadratic smooth minimum. Where the operands differ by more than `blend`, interval arithmetic prunes the larger.
fn build_smooth_union(a: Tree, b: Tree, blend: f32) -> Tree {
    a.min(b.clone()) - (blend - (a - b).abs()).max(0.0).square() * (0.25 / blend)
}

fn main() -> Result<()> {
    let path = std::env::args()
        .nth(1)
        .ok_or("expected one argument, the payload path that `peers worker` passes")?;
    let payload = Payload::load(&path)?;
    let [width, height, depth, background] =
        ["width", "height", "depth", "background"].map(|name| payload.read_array::<u32>(name)[0]);
    let blend = payload.read_array("blend")[0];
    let to_light = payload.read_array::<f32>("to_light");
    let shading_table = payload.read_array::<u32>("shading_table");
    let primitives = payload.read_array("primitives").into_iter().map(build_primitive_sdf);
    let sdf = primitives.reduce(|a, b| build_smooth_union(a, b, blend));
    let shape = JitShape::from(sdf.ok_or("the array `primitives` is empty")?);
    let image_size = RenderSize::new(width, height, depth);
    let world_to_model =
        image_size.screen_to_world().try_inverse().ok_or("the voxel volume has zero extent")?;
    let config = RenderConfig { image_size, world_to_model };
    let shade_pixel = |&GeometryPixel { normal: [x, y, z], depth }: &GeometryPixel| {
        if depth == 0 {
            return background;
        }
        let cosine = (x * to_light[0] + y * to_light[1] + z * to_light[2]) / (x * x + y * y + z * z).sqrt();
        shading_table[(cosine.clamp(0.0, 1.0) * (shading_table.len() - 1) as f32) as usize]
    };

    println!("{}", json!({"ready": serde_json::from_slice::<Value>(&payload.read_array("ready"))?}));
    let mut image = Vec::new();
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        if let Some(path) = request["save"]["path"].as_str() {
            let rgb = image.iter().flat_map(|pixel: &u32| pixel.to_le_bytes().into_iter().take(3));
            std::fs::write(path, rgb.collect::<Vec<_>>())?;
            println!("{}", json!({"saved": {}}));
            continue;
        }
        let mut frame_ns = Vec::new();
        for _ in request["draw"]["times"].as_array().ok_or("expected a `draw` or `save` request")? {
            let start = Instant::now();
            config
                .run(shape.clone().try_into()?)
                .as_slice()
                .par_iter()
                .map(shade_pixel)
                .collect_into_vec(&mut image);
            frame_ns.push(start.elapsed().as_nanos() as u64);
        }
        println!("{}", json!({"drawn": {"frame_ns": frame_ns}}));
    }
    Ok(())
}
