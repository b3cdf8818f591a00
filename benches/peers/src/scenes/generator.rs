//! Random sampling, and the camera, light and materials that the scenes have in common.

use std::path::Path;

use glam::DVec3;
use rand::RngExt;
use rand_pcg::Pcg32;
use serde_json::{Value, json};

pub struct NamedMaterial {
    pub name: &'static str,
    /// The material's character in a voxel layer.
    pub symbol: u8,
    albedo: [f64; 3],
}

pub const MATERIALS: [NamedMaterial; 6] = [
    NamedMaterial { name: "ground", symbol: b'g', albedo: [0.55, 0.55, 0.5] },
    NamedMaterial { name: "clay", symbol: b'c', albedo: [0.8, 0.45, 0.25] },
    NamedMaterial { name: "grass", symbol: b'r', albedo: [0.2, 0.5, 0.15] },
    NamedMaterial { name: "sand", symbol: b's', albedo: [0.8, 0.7, 0.4] },
    NamedMaterial { name: "slate", symbol: b't', albedo: [0.25, 0.3, 0.45] },
    NamedMaterial { name: "snow", symbol: b'w', albedo: [0.9, 0.9, 0.95] },
];

/// The mean direction to a scene's directional light, in degrees.
pub struct LightAngles {
    /// Added to or subtracted from the camera's azimuth, at random.
    pub azimuth_offset: f64,
    pub elevation: f64,
}

pub const SIDE_LIGHT: LightAngles = LightAngles { azimuth_offset: 65.0, elevation: 45.0 };

/// The inputs of scene generation.
pub struct SceneGenerator<'a> {
    pub rng: Pcg32,
    /// The directory of the scene file and of any generated model.
    pub directory: &'a Path,
    pub mesh_path: Option<&'a str>,
    pub interior_path: Option<&'a str>,
}

/// Returns the unit vector at `azimuth` degrees from +Z toward +X and `elevation` degrees above the horizon.
pub fn direction_from_angles(azimuth: f64, elevation: f64) -> DVec3 {
    let (sin_azimuth, cos_azimuth) = azimuth.to_radians().sin_cos();
    let (sin_elevation, cos_elevation) = elevation.to_radians().sin_cos();
    DVec3::new(sin_azimuth * cos_elevation, sin_elevation, cos_azimuth * cos_elevation)
}

pub fn create_perspective_camera(position: DVec3, look_at: DVec3, fov: f64) -> Value {
    json!({"perspective": {"position": position.to_array(), "look_at": look_at.to_array(), "fov": fov}})
}

impl SceneGenerator<'_> {
    pub fn sample_uniform(&mut self, min: f64, max: f64) -> f64 {
        self.rng.random_range(min..max)
    }

    /// Perturbs `value` by up to ±15%.
    pub fn jitter_value(&mut self, value: f64) -> f64 {
        value * self.sample_uniform(0.85, 1.15)
    }

    /// Samples a point uniformly in an AABB that is centred on the origin.
    pub fn sample_box(&mut self, half_extent: [f64; 3]) -> DVec3 {
        half_extent.map(|limit| self.sample_uniform(-limit, limit)).into()
    }

    /// Builds a scene with [`MATERIALS`] and one directional light.
    pub fn build_scene(
        &mut self,
        camera: Value,
        objects: Value,
        camera_azimuth: f64,
        light: LightAngles,
    ) -> Value {
        let sign = if self.rng.random() { 1.0 } else { -1.0 };
        let azimuth = camera_azimuth + sign * self.jitter_value(light.azimuth_offset);
        let to_light = direction_from_angles(azimuth, self.jitter_value(light.elevation));
        let materials = MATERIALS.map(|material| (material.name, json!({"color": material.albedo})));
        json!({
            "camera": camera,
            "ambient": [0.2, 0.2, 0.22],
            "lights": [{"sun": {"toward": to_light.to_array(), "color": [0.8, 0.78, 0.72]}}],
            "materials": Value::from_iter(materials),
            "objects": objects,
        })
    }

    /// Builds a scene whose camera looks at `target` from a random azimuth, at about `distance` and `elevation`.
    pub fn build_orbit_scene(
        &mut self,
        objects: Value,
        target: DVec3,
        distance: f64,
        elevation: f64,
    ) -> Value {
        let azimuth = self.sample_uniform(0.0, 360.0);
        let direction = direction_from_angles(azimuth, elevation + self.sample_uniform(-4.0, 4.0));
        let offset = direction * distance * self.sample_uniform(0.95, 1.05);
        self.build_scene(
            create_perspective_camera(target + offset, target, 45.0),
            objects,
            azimuth,
            SIDE_LIGHT,
        )
    }
}
