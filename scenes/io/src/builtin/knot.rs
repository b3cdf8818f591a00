//! A dense triangle mesh: three tubes twisted around a torus knot.

use std::f64::consts::TAU;

use glam::DVec3;
use serde_json::{Value, json};

use super::common::create_orbit_keyframes;
use super::generator::Generator;
use crate::file::{Array3, Index, Mesh, Object, Shape};

const STRANDS: [(&str, [f64; 3]); 3] =
    [("coral", [0.9, 0.2, 0.1]), ("gold", [0.95, 0.62, 0.15]), ("teal", [0.04, 0.48, 0.5])];
/// The distance from the knot curve to the axis of each strand.
const STRAND_OFFSET: f64 = 0.15;
const STRAND_RADIUS: f64 = 0.14;
const FLOOR_Y: f64 = -1.15;

pub fn generate(generator: &mut Generator) -> Value {
    let (p, q) = generator.choose(&[(2.0, 5.0), (3.0, 4.0), (3.0, 5.0)]);
    let knot = TorusKnot { p, q, twist_count: (p * generator.sample_range(5.0, 6.5)).round() };
    // About 200,000 triangles at complexity 1.
    let ring_count = generator.scale_side_length(1400, 140);
    let side_count = generator.scale_side_length(24, 3);
    for (index, (material, _)) in STRANDS.into_iter().enumerate() {
        let shape =
            Shape::Mesh(Box::new(create_tube(|t| knot.evaluate_strand(index, t), ring_count, side_count)));
        let material = Some(material.to_owned());
        generator.prebuilt_objects.push(Object {
            shape,
            material,
            scale: None,
            rotate: None,
            position: None,
            repeat: None,
        });
    }
    let mut materials = Value::from_iter(STRANDS.map(|(name, color)| (name, json!({"color": color}))));
    materials["floor"] = json!({"color": [0.62, 0.6, 0.56]});
    let corners =
        [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]].map(|[x, z]| [x * 4.2, FLOOR_Y, z * 4.2]);
    json!({
        "camera": {"perspective": {
            "position": create_orbit_keyframes(6.6, 6.0, generator.sample_range(15.0, 30.0), 8.0),
            "look_at": [0, -0.45, 0], "fov": 36,
        }},
        "background": [0.05, 0.07, 0.12],
        "ambient": [0.24, 0.26, 0.33],
        "lights": [{"sun": {"toward": [-0.35, 0.85, 0.4], "color": [0.95, 0.87, 0.74]}}],
        "occlusion": {"radius": 0.8},
        "materials": materials,
        "objects": [{
            "shape": {"mesh": {"vertices": corners, "triangles": [[0, 1, 2], [0, 2, 3]]}},
            "material": "floor",
        }],
    })
}

/// A (p, q) torus knot: it winds `p` times around the Y axis and `q` times through the hole of the torus.
struct TorusKnot {
    p: f64,
    q: f64,
    twist_count: f64,
}

impl TorusKnot {
    /// Returns the point of the knot at `t` in `0..=1`, and the normal of the torus there.
    fn evaluate(&self, t: f64) -> (DVec3, DVec3) {
        let (z, x) = (t * self.p * TAU).sin_cos();
        let (minor_sin, minor_cos) = (t * self.q * TAU).sin_cos();
        let outward = DVec3::new(x * minor_cos, minor_sin, z * minor_cos);
        (DVec3::new(x, 0.0, z) * 2.1 + outward * 0.85, outward)
    }

    /// Returns the point of strand `index` at `t`, and its direction from the knot curve.
    fn evaluate_strand(&self, index: usize, t: f64) -> (DVec3, DVec3) {
        let (center, [normal, binormal]) = compute_frame(|t| self.evaluate(t), t);
        let (sin, cos) = ((t * self.twist_count + index as f64 / STRANDS.len() as f64) * TAU).sin_cos();
        let outward = normal * cos + binormal * sin;
        (center + outward * STRAND_OFFSET, outward)
    }
}

/// Returns the point of `curve` at `t` with its normal and binormal. The normal is the direction that `curve`
/// returns, orthogonalised against the central-difference tangent.
fn compute_frame(curve: impl Fn(f64) -> (DVec3, DVec3), t: f64) -> (DVec3, [DVec3; 2]) {
    let (point, reference) = curve(t);
    let tangent = (curve(t + 1e-4).0 - curve(t - 1e-4).0).normalize();
    let normal = reference.reject_from_normalized(tangent).normalize();
    (point, [normal, tangent.cross(normal)])
}

/// Sweeps a circle along a closed curve, with smooth normals.
fn create_tube(curve: impl Fn(f64) -> (DVec3, DVec3), ring_count: u32, side_count: u32) -> Mesh {
    let mut vertices = Vec::new();
    let mut normals = Vec::new();
    let mut triangles = Vec::new();
    for ring in 0..ring_count {
        let (center, [normal, binormal]) = compute_frame(&curve, f64::from(ring) / f64::from(ring_count));
        for side in 0..side_count {
            let (sin, cos) = (f64::from(side) / f64::from(side_count) * TAU).sin_cos();
            let radial = normal * cos + binormal * sin;
            vertices.push((center + radial * STRAND_RADIUS).into());
            normals.push(radial.into());
            let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(ring_offset, side_offset)| {
                Index((ring + ring_offset) % ring_count * side_count + (side + side_offset) % side_count)
            });
            triangles.extend([Array3([a, b, c]), Array3([a, c, d])]);
        }
    }
    Mesh { vertices, triangles, normals: Some(normals), uvs: None, colors: None }
}
