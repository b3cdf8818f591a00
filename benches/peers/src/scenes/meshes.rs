//! Triangle-mesh scenes.

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::DVec3;
use renderbench_io::{LoadOptions, Scene};
use renderbench_model::{Aabb64, Camera, Geometry, Light, LightKind, Mesh, Part};
use serde_json::{Value, json};

use super::generator::{SceneGenerator, create_perspective_camera};

/// The complexity at which the built-in knot has about 70,000 triangles.
const KNOT_COMPLEXITY: f64 = 0.355;

fn load_scene(source: &str, options: &LoadOptions) -> Result<Scene> {
    Scene::load(source, options).map_err(|error| anyhow!("{error}"))
}

/// Appends the positions and triangles of `source` to `target`.
fn append_mesh(target: &mut Mesh, source: &Mesh, transform_point: impl Fn(DVec3) -> DVec3) {
    let base_vertex = target.positions.len() as u32;
    target.triangles.extend(source.triangles.iter().map(|indices| indices.map(|index| index + base_vertex)));
    target.positions.extend(source.positions.iter().copied().map(transform_point));
}

fn iter_triangle_vertices(mesh: &Mesh) -> impl Iterator<Item = DVec3> {
    mesh.triangles.as_flattened().iter().map(|&index| mesh.positions[index as usize])
}

/// Loads the model at `path` or the built-in knot, without normals, at unit height with its base on the origin.
fn load_normalized_mesh(path: Option<&str>) -> Result<Mesh> {
    let options = LoadOptions { complexity: KNOT_COMPLEXITY, ..LoadOptions::default() };
    let scene = load_scene(path.unwrap_or("knot"), &options)?;
    let mut merged = Mesh::default();
    for part in scene.world(0.0).parts() {
        let Geometry::Mesh(mesh) = &part.geometry else {
            bail!("--mesh: {} has geometry other than triangle meshes", scene.name)
        };
        let is_knot_floor = path.is_none() && mesh.triangles.len() <= 2;
        for transform in part.instance_transforms().filter(|_| !is_knot_floor) {
            append_mesh(&mut merged, mesh, |point| transform.transform_point3(point));
        }
    }
    if path.is_none() {
        // Tilted by one radian, the knot covers about as many pixels as an upright model.
        merged.positions.iter_mut().for_each(|point| *point = point.rotate_x(1.0));
    }
    let bounds = Aabb64::from_points(iter_triangle_vertices(&merged));
    ensure!(bounds.size().y > 0.0, "--mesh: {} has zero extent along Y", scene.name);
    let base_center = bounds.center().with_y(bounds.min.y);
    merged.positions.iter_mut().for_each(|point| *point = (*point - base_center) / bounds.size().y);
    Ok(merged)
}

fn encode_ply(mesh: &Mesh) -> Vec<u8> {
    let header = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\n\
         property float z\nelement face {}\nproperty list uint uint vertex_indices\nend_header\n",
        mesh.positions.len(),
        mesh.triangles.len(),
    );
    let vertices =
        mesh.positions.iter().flat_map(|point| point.as_vec3().to_array()).flat_map(f32::to_le_bytes);
    let faces = mesh.triangles.iter().flat_map(|&[a, b, c]| [3, a, b, c]).flat_map(u32::to_le_bytes);
    header.bytes().chain(vertices).chain(faces).collect()
}

/// A grid of copies of the mesh, randomly rotated about Y and merged into one model, on a ground quad.
pub fn create_mesh_grid(generator: &mut SceneGenerator, column_count: u32, row_count: u32) -> Result<Value> {
    let mesh = load_normalized_mesh(generator.mesh_path)?;
    let radius = iter_triangle_vertices(&mesh).map(|point| point.with_y(0.0).length()).fold(0.0, f64::max);
    let spacing = (1.8 * radius).max(1.0);
    let center_index = |index: u32, count: u32| f64::from(index) - f64::from(count - 1) / 2.0;
    let copy_count = column_count * row_count;
    let mut merged = Mesh::default();
    for index in 0..copy_count {
        let x = center_index(index % column_count, column_count);
        let z = center_index(index / column_count, row_count);
        let angle = generator.sample_uniform(0.0, std::f64::consts::TAU);
        append_mesh(&mut merged, &mesh, |point| point.rotate_y(angle) + DVec3::new(x, 0.0, z) * spacing);
    }
    std::fs::write(generator.directory.join("model.ply"), encode_ply(&merged))?;

    // The ground is at y = -0.002 to avoid z-fighting with a flat base.
    let half_extent = spacing * (f64::from(column_count) + 2.5) / 2.0;
    let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]]
        .map(|[x, z]| [x * half_extent, -0.002, z * half_extent]);
    let objects = json!([
        {"shape": {"file": {"path": "model.ply"}}, "material": "clay"},
        {"shape": {"mesh": {"vertices": corners, "triangles": [[0, 1, 2], [0, 2, 3]]}}, "material": "ground"},
    ]);
    Ok(if copy_count == 1 {
        generator.build_orbit_scene(objects, DVec3::Y * 0.42, 1.6 * spacing, 20.0)
    } else {
        generator.build_orbit_scene(objects, DVec3::Y * 0.1, 0.95 * f64::from(column_count) * spacing, 35.0)
    })
}

/// The `--interior` model with the camera and lights that renderbench gives it at time 0.
pub fn create_interior(generator: &mut SceneGenerator) -> Result<Value> {
    let path = generator.interior_path.context("this workload requires --interior")?;
    let scene = load_scene(path, &LoadOptions::default())?;
    let world = scene.world(0.0);
    let environment = scene.environment(0.0);
    let Camera::Perspective { position, look_at, fov, .. } = environment.camera else {
        bail!("--interior: the camera of {path} is not a perspective camera")
    };
    let serialize_light = |light: &Light| match light.kind {
        LightKind::Directional { to_light, .. } => {
            json!({"sun": {"toward": to_light.to_array(), "color": light.color.to_array()}})
        }
        LightKind::Point { position, falloff, .. } => {
            json!({"point": {"position": position.to_array(), "color": light.color.to_array(), "falloff": falloff}})
        }
    };
    let mut object = json!({"shape": {"file": {"path": std::path::absolute(path)?}}});
    let has_vertex_colors =
        |part: &Part| matches!(&part.geometry, Geometry::Mesh(mesh) if !mesh.colors.is_empty());
    // The Embree driver supports neither textures nor vertex colours.
    if world.materials().iter().any(|material| material.texture.is_some())
        || world.parts().iter().any(has_vertex_colors)
    {
        object["material"] = "plaster".into();
    }
    Ok(json!({
        "camera": create_perspective_camera(position, look_at, fov),
        "ambient": environment.ambient.to_array(),
        "lights": Value::from_iter(environment.lights.iter().map(serialize_light)),
        "materials": {"plaster": {}},
        "objects": [object],
    }))
}
