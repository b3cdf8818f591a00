//! Generation of a commented scene file that references a model.

use std::path::{Component, Path, PathBuf};

use glam::{DQuat, DVec3, EulerRot};
use serde_json::json;

use crate::load::{canonicalize_path, load_model_as_scene};
use crate::{LoadOptions, SceneError, import};
use renderbench_model::{Camera, Light, LightKind};

/// Returns a scene file that matches the first frame of `model` loaded directly.
/// The model's path is written relative to `directory`, which must exist.
pub fn generate_starter_scene(
    model: &Path,
    directory: &Path,
    options: &LoadOptions,
) -> Result<String, SceneError> {
    if !import::is_model(model) {
        let (model, extensions) = (model.display(), import::format_extensions());
        return Err(SceneError::Usage(format!(
            "{model}: a scene file is written around a model, which ends in one of {extensions}"
        )));
    }
    let scene = load_model_as_scene(model, options)?;
    // Only directories are canonicalised: a symlink to a model keeps its name, whose extension selects the format.
    let [from, to] = [directory, model.parent().unwrap_or(directory)]
        .map(|directory| canonicalize_path(&Path::new(".").join(directory)));
    let path = compute_relative_path(&to?, &from?).join(model.file_name().unwrap_or_default());
    let path = json!(path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));

    let environment = scene.environment(0.0);
    let size = scene.world(0.0).bounds().size().length();
    let (scale, rotation, _): (DVec3, DQuat, _) = scene.transform.to_scale_rotation_translation();
    let rotate = DVec3::from(rotation.to_euler(EulerRot::XYZEx)).map(f64::to_degrees);
    let lights: String =
        environment.lights.iter().map(|light| format!("    {},\n", format_light(light, size))).collect();
    Ok(format!(
        r#"// A renderbench scene: JSON, with comments and trailing commas allowed.
// Colours are linear RGB. Space is right-handed, with Y up.
{{
  // "perspective", "orthographic" or "isometric". Without this key, a camera orbits the scene.
  // For a path of your own, give keyframes: "position": {{"smooth": [[0, [x, y, z]], [4, [x, y, z]]]}}.
  "camera": {camera},

  "background": {background},
  "ambient": {ambient},
  // Directional ("sun") and point lights. A point light's colour is its intensity at distance 1.
  "lights": [
{lights}  ],

  // Any of "shadows", "soft-shadows", "occlusion", "reflections" and "glow".
  "effects": {effects},

  // "reflect" and "transmit" show only with the effect "reflections".
  "materials": {{
    "clay": {{"color": [0.8, 0.5, 0.3]}},
    "chrome": {{"color": [1, 1, 1], "reflect": 0.8}},
  }},

  // Each object is scaled, rotated (degrees about X, then Y, then Z) and then translated.
  "objects": [
    {{
      "shape": {{"file": {{"path": {path}}}}},
      "scale": {scale},
      "rotate": {rotate},
      "position": [0, 0, 0],
      // "material": "clay", // replaces the model's own
    }},
    // {{"shape": {{"plane": {{}}}}, "position": {floor}}}, // a floor under it
  ],
}}
"#,
        camera = format_camera(&environment.camera, size),
        background = format_vector(environment.background),
        ambient = format_vector(environment.ambient),
        effects = json!(Vec::from_iter(scene.effects.iter().map(|effect| effect.name()))),
        scale = scale.x,
        rotate = format_position(rotate, 1.0),
        floor = format_position(DVec3::Y * (scene.world(0.0).bounds().min.y - size / 1000.0), size),
    ))
}

fn format_camera(camera: &Camera, size: f64) -> String {
    let format_pose = |position, look_at, up| {
        format!(
            r#""position": {}, "look_at": {}, "up": {}"#,
            format_position(position, size),
            format_position(look_at, size),
            format_vector(up)
        )
    };
    match *camera {
        Camera::Perspective { position, look_at, up, fov } => {
            format!(
                r#"{{"perspective": {{{}, "fov": {}}}}}"#,
                format_pose(position, look_at, up),
                round_to_scale(fov, fov)
            )
        }
        Camera::Orthographic { position, look_at, up, height } => {
            format!(
                r#"{{"orthographic": {{{}, "height": {}}}}}"#,
                format_pose(position, look_at, up),
                round_to_scale(height, height)
            )
        }
        Camera::Isometric { look_at, cells_across } => {
            format!(
                r#"{{"isometric": {{"look_at": {}, "cells_across": {}}}}}"#,
                format_position(look_at, size),
                round_to_scale(cells_across, cells_across)
            )
        }
    }
}

fn format_light(light: &Light, size: f64) -> String {
    let color = format_vector(light.color);
    match light.kind {
        LightKind::Directional { to_light, .. } => {
            format!(r#"{{"sun": {{"toward": {}, "color": {color}}}}}"#, format_vector(to_light))
        }
        LightKind::Point { position, radius, falloff } => format!(
            r#"{{"point": {{"position": {}, "color": {color}, "radius": {}, "falloff": {falloff}}}}}"#,
            format_position(position, size),
            round_to_scale(radius, size),
        ),
    }
}

/// Formats a colour or a direction.
fn format_vector(vector: DVec3) -> String {
    format_position(vector, vector.length())
}

fn format_position(vector: DVec3, size: f64) -> String {
    format!("[{}]", vector.to_array().map(|value| round_to_scale(value, size).to_string()).join(", "))
}

/// Rounds `value` to the decimal precision of six significant digits of `size`.
fn round_to_scale(value: f64, size: f64) -> f64 {
    let decimals = (5.0 - size.log10().floor()).clamp(0.0, 20.0) as usize;
    format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0
}

/// Returns the path of `to` relative to `from`, both canonical, or `to` itself if they share no root.
fn compute_relative_path(to: &Path, from: &Path) -> PathBuf {
    let common_count = to.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    let parents = from.components().skip(common_count).map(|_| Component::ParentDir);
    if common_count == 0 {
        to.to_owned()
    } else {
        parents.chain(to.components().skip(common_count)).collect()
    }
}
