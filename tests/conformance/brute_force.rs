//! Each tracer against a brute-force intersector, ray by ray. The intersector shares no code with the renderers.
//!
//! Depth checks the primary rays. Colour checks the shadow rays and the incoherent rays from mirrors.

use std::sync::Arc;

use glam::{DVec2, DVec3};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use renderbench::core::{Options, Session, Simd};
use renderbench::measure::registry;
use renderbench::scenes::{Scene, Size, encode_srgb};
use serde_json::{Value, json};

const SIZE: Size = Size { width: 96, height: 64 };
const TO_DIRECTIONAL_LIGHT: DVec3 = DVec3::new(0.48, 0.8, 0.36);
const POINT_LIGHT: DVec3 = DVec3::new(-3.0, 9.0, 12.0);
const BACKGROUND: DVec3 = DVec3::new(0.1, 0.2, 0.3);
/// The last material is a perfect mirror.
const ALBEDOS: [DVec3; 4] =
    [DVec3::new(0.9, 0.2, 0.2), DVec3::new(0.2, 0.9, 0.2), DVec3::splat(0.8), DVec3::ZERO];
const MIRROR: usize = ALBEDOS.len() - 1;
/// A ray is compared only if the rays at these pixel offsets take the same path.
const NEIGHBOR_OFFSETS: [[f64; 2]; 4] = [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5]];

#[derive(Clone, Copy)]
enum Shape {
    Sphere {
        center: DVec3,
        radius: f64,
    },
    Triangle([DVec3; 3]),
    /// The unit cell with this minimum corner.
    Voxel(DVec3),
}

impl Shape {
    /// Returns the ray parameter and normal of the entry point.
    fn intersect(self, origin: DVec3, direction: DVec3) -> Option<(f64, DVec3)> {
        let (t, normal) = match self {
            Self::Sphere { center, radius } => {
                let t_closest = (center - origin).dot(direction);
                let miss_distance_squared = (origin + direction * t_closest).distance_squared(center);
                let t = t_closest - (radius * radius - miss_distance_squared).sqrt();
                (t, (origin + direction * t - center) / radius)
            }
            Self::Triangle([a, b, c]) => {
                let normal = (b - a).cross(c - a).normalize();
                let t = (a - origin).dot(normal) / direction.dot(normal);
                let point = origin + direction * t;
                let is_inside = [(a, b), (b, c), (c, a)]
                    .iter()
                    .all(|&(u, v)| (v - u).cross(point - u).dot(normal) >= 0.0);
                (if is_inside { t } else { f64::NAN }, normal * -direction.dot(normal).signum())
            }
            Self::Voxel(min) => {
                let [t_low, t_high] = [min, min + 1.0].map(|corner| (corner - origin) / direction);
                let t_enter = t_low.min(t_high);
                let axis = t_enter.max_position();
                let is_hit = t_enter[axis] <= t_low.max(t_high).min_element();
                (if is_hit { t_enter[axis] } else { f64::NAN }, DVec3::AXES[axis] * -direction[axis].signum())
            }
        };
        (t > 0.0).then_some((t, normal))
    }
}

/// Shapes with their material indices.
struct BruteForce(Vec<(Shape, usize)>);

/// The result of one primary ray.
struct Path {
    t: Option<f64>,
    radiance: DVec3,
    /// The shapes, faces and shadow results along the path.
    signature: Vec<i64>,
}

impl BruteForce {
    fn intersect_closest(&self, origin: DVec3, direction: DVec3) -> Option<(usize, (f64, DVec3))> {
        let hits = self
            .0
            .iter()
            .enumerate()
            .filter_map(|(index, (shape, _))| Some((index, shape.intersect(origin, direction)?)));
        hits.min_by(|(_, (a, _)), (_, (b, _))| a.total_cmp(b))
    }

    fn trace(&self, (mut origin, mut direction): (DVec3, DVec3)) -> Path {
        let mut path = Path { t: None, radiance: DVec3::ZERO, signature: Vec::new() };
        for _ in 0..5 {
            let Some((index, (t, normal))) = self.intersect_closest(origin, direction) else {
                return Path { radiance: BACKGROUND, ..path };
            };
            let (shape, material) = self.0[index];
            path.t.get_or_insert(t);
            path.signature.push(match shape {
                // Coplanar voxel faces of one material are one surface.
                Shape::Voxel(min) => {
                    (normal.dot(min + 0.5) * 2.0) as i64 * 64
                        + (normal.abs().max_position() * 8 + material) as i64
                }
                _ => index as i64,
            });
            origin += direction * t + normal * 1e-7;
            if material == MIRROR {
                direction = direction.reflect(normal);
                continue;
            }
            let mut irradiance = DVec3::splat(0.1);
            let distance = POINT_LIGHT.distance(origin);
            for (wi, t_max, intensity) in [
                (TO_DIRECTIONAL_LIGHT, f64::INFINITY, 0.5),
                ((POINT_LIGHT - origin) / distance, distance, 40.0 / (distance * distance)),
            ] {
                let is_lit = wi.dot(normal) > 0.0
                    && self.intersect_closest(origin, wi).is_none_or(|(_, (t, _))| t > t_max);
                path.signature.push(is_lit.into());
                irradiance += f64::from(is_lit) * intensity * wi.dot(normal);
            }
            return Path { radiance: ALBEDOS[material] * irradiance, ..path };
        }
        path
    }

    fn to_scene(&self, camera: &Value) -> Arc<Scene> {
        let mut layers = vec![vec![vec![b'.'; 6]; 6]; 6];
        let mut objects = Vec::new();
        for &(shape, material) in &self.0 {
            let name = material.to_string();
            match shape {
                Shape::Sphere { center, radius } => objects
                    .push(json!({"shape": {"sphere": {"radius": radius}}, "position": center.to_array(), "material": name})),
                Shape::Triangle(vertices) => objects.push(json!({
                    "shape": {"mesh": {"vertices": vertices.map(<[f64; 3]>::from), "triangles": [[0, 1, 2]]}},
                    "material": name,
                })),
                Shape::Voxel(min) => layers[min.y as usize][min.z as usize][min.x as usize] = name.as_bytes()[0],
            }
        }
        if objects.is_empty() {
            let to_rows = |layer: Vec<Vec<u8>>| {
                Vec::from_iter(layer.into_iter().map(|row| String::from_utf8(row).unwrap()))
            };
            let layers = Vec::from_iter(layers.into_iter().map(to_rows));
            objects.push(json!({"shape": {"voxels": {"layers": layers, "palette": {"0": "0", "1": "1", "2": "2", "3": "3"}}}}));
        }
        let materials = ALBEDOS.iter().enumerate().map(|(index, albedo)| {
            (index.to_string(), json!({"color": albedo.to_array(), "reflect": f64::from(index == MIRROR)}))
        });
        let document = json!({
            "camera": camera,
            "background": BACKGROUND.to_array(),
            "ambient": [0.1, 0.1, 0.1],
            "effects": ["shadows", "reflections"],
            "lights": [
                {"sun": {"toward": TO_DIRECTIONAL_LIGHT.to_array(), "color": [0.5, 0.5, 0.5]}},
                {"point": {"position": POINT_LIGHT.to_array(), "color": [40, 40, 40]}},
            ],
            "materials": Value::from_iter(materials),
            "objects": objects,
        });
        Scene::from_json("brute force", &document.to_string()).unwrap().into()
    }
}

fn sample_point(rng: &mut Pcg64, min: f64, max: f64) -> DVec3 {
    DVec3::from([(); 3].map(|()| rng.random_range(min..max)))
}

fn assert_tracers_match(renderers: &[&str], shapes: impl IntoIterator<Item = Shape>) {
    let expected = BruteForce(shapes.into_iter().zip((0..ALBEDOS.len()).cycle()).collect());
    for camera in [
        json!({"perspective": {"position": [7.3, 8.1, 12.2], "look_at": [3, 3, 3], "fov": 35}}),
        json!({"orthographic": {"position": [-2.2, 9.4, 11.7], "look_at": [3, 3, 3], "height": 7}}),
    ] {
        let scene = expected.to_scene(&camera);
        let options = Options { size: SIZE, ..Options::default() };
        let projection = options.create_view(&scene, &scene.world(0.0), 0.0).camera;
        // For each stable ray: its pixel index, and the paths at its centre and at its neighbouring offsets.
        let stable_rays = Vec::from_iter((0..SIZE.pixel_count()).filter_map(|index| {
            let center =
                DVec2::new((index % SIZE.width as usize) as f64, (index / SIZE.width as usize) as f64) + 0.5;
            let offsets = [[0.0; 2]].into_iter().chain(NEIGHBOR_OFFSETS);
            let paths = Vec::from_iter(
                offsets.map(|offset| expected.trace(projection.generate_ray(center + DVec2::from(offset)))),
            );
            paths.iter().all(|path| path.signature == paths[0].signature).then_some((index, paths))
        }));
        let hit_count = stable_rays.iter().filter(|(_, paths)| paths[0].t.is_some()).count();
        assert!(hit_count > SIZE.pixel_count() / 10, "only {hit_count} stable rays hit");

        for (&renderer, simd) in
            renderers.iter().flat_map(|name| Simd::available().into_iter().map(move |simd| (name, simd)))
        {
            let mut options = Options { simd, ..options.clone() };
            if renderer == "fixed-step" {
                options.parameters.insert("step".into(), 0.01);
            }
            let mut session =
                Session::new(registry::find(renderer).unwrap(), scene.clone(), options).unwrap();
            let gbuffer =
                session.run_debug_query(0.0, |renderer, view| renderer.render_gbuffer(view)).unwrap();
            let pixels = session.render_image(0.0).unwrap().pixels();
            // A marcher stops within a fraction of a pixel of the surface, so it may give any value of that footprint.
            let footprint_size =
                if ["raytrace", "dda"].contains(&renderer) { 1 } else { 1 + NEIGHBOR_OFFSETS.len() };
            for (index, paths) in &stable_rays {
                let label = format!("{renderer} ({simd}), pixel {index} of {camera}");
                let is_in_footprint = |actual: f64, tolerance: f64, get_expected: &dyn Fn(&Path) -> f64| {
                    let values = paths[..footprint_size].iter().map(get_expected);
                    values.clone().any(|value| value <= actual + tolerance)
                        && values.clone().any(|value| value >= actual - tolerance)
                };
                assert_eq!(gbuffer[*index].is_some(), paths[0].t.is_some(), "{label}");
                if let Some(sample) = gbuffer[*index] {
                    let tolerance = if footprint_size == 1 { 1e-4 } else { 0.05 };
                    let is_match =
                        is_in_footprint(sample.distance.into(), tolerance, &|path| path.t.unwrap());
                    assert!(is_match, "{label}: t is {}, expected {:?}", sample.distance, paths[0].t);
                }
                for (channel, code_value) in pixels[*index].to_le_bytes().into_iter().enumerate().take(3) {
                    let is_match = is_in_footprint(code_value.into(), 2.0, &|path| {
                        encode_srgb(path.radiance[channel]).into()
                    });
                    assert!(
                        is_match,
                        "{label}: channel {channel} is {code_value}, expected radiance {}",
                        paths[0].radiance
                    );
                }
            }
        }
    }
}

#[test]
fn spheres_match_brute_force() {
    let rng = &mut Pcg64::seed_from_u64(1);
    let spheres = (0..30)
        .map(|_| Shape::Sphere { center: sample_point(rng, 0.5, 5.5), radius: rng.random_range(0.3..0.9) });
    assert_tracers_match(&["raytrace", "raymarch", "fixed-step"], spheres);
}

#[test]
fn triangles_match_brute_force() {
    let rng = &mut Pcg64::seed_from_u64(2);
    let triangles = (0..60).map(|_| {
        let center = sample_point(rng, 0.5, 5.5);
        Shape::Triangle([(); 3].map(|()| center + sample_point(rng, -1.6, 1.6)))
    });
    assert_tracers_match(&["raytrace"], triangles);
}

#[test]
fn voxels_match_brute_force() {
    let rng = &mut Pcg64::seed_from_u64(3);
    let cells = (0..216).map(|index| glam::UVec3::new(index % 6, index / 6 % 6, index / 36).as_dvec3());
    let voxels = cells.filter(|_| rng.random_bool(0.2)).map(Shape::Voxel);
    assert_tracers_match(&["raytrace", "dda", "raymarch", "fixed-step"], voxels);
}
