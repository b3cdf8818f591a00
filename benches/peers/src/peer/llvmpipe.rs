//! The payloads of `drivers/llvmpipe.cpp`.

use anyhow::Result;
use glam::{DMat3, DMat4, DVec3, DVec4, Vec3};
use renderbench_model::{Aabb64, Effect};

use super::frame::StaticFrame;
use super::payload::DriverPayload;
use super::triangles::TriangleList;
use super::{glsl, march};
use crate::installation::resolve_installed_path;

const VERSION_DIRECTIVE: &str = "#version 450 core\n";
const RASTER_SOURCE: &str = include_str!("../../shaders/raster.glsl");
/// The distance of the near plane, in scene units.
const NEAR_DISTANCE: f64 = 0.05;

/// How flat shading obtains the face normal.
#[derive(Clone, Copy, PartialEq)]
pub enum NormalSource {
    /// From an attribute of the provoking vertex, so that each triangle is shaded once.
    ProvokingVertex,
    /// From screen-space derivatives of the position, per fragment.
    Derivatives,
}

fn create_payload(frame: &StaticFrame, vector_bits: u32) -> Result<DriverPayload> {
    let mut payload = DriverPayload::new(frame)?;
    let egl_vendor_file = resolve_installed_path("mesa/share/glvnd/egl_vendor.d/50_mesa.json")?;
    payload.environment_variables = vec![
        ("LD_LIBRARY_PATH", resolve_installed_path("mesa/lib")?.into()),
        ("__EGL_VENDOR_LIBRARY_FILENAMES", egl_vendor_file.into()),
        ("LIBGL_ALWAYS_SOFTWARE", "true".into()),
        ("GALLIUM_DRIVER", "llvmpipe".into()),
        // A cached shader would keep the vector width with which it was compiled.
        ("MESA_SHADER_CACHE_DISABLE", "true".into()),
        ("LP_NATIVE_VECTOR_WIDTH", vector_bits.to_string().into()),
        ("LP_NUM_THREADS", frame.job.threads.to_string().into()),
    ];
    Ok(payload)
}

pub fn build_march_payload(frame: &StaticFrame) -> Result<DriverPayload> {
    let vector_bits = if renderbench_simd::Simd::best().name() == "avx512" { 512 } else { 256 };
    let mut payload = create_payload(frame, vector_bits)?;
    let source = [
        VERSION_DIRECTIVE,
        // With a workgroup width of 4, a 16-lane vector covers 4×4 pixels.
        &glsl::format_workgroup_size([4, 16]),
        &glsl::generate_prelude(frame)?,
        &march::generate_source(frame, &mut payload.ready)?,
    ];
    payload.add_array("compute", source.concat().as_bytes())?;
    Ok(payload)
}

pub fn build_raster_payload(frame: &StaticFrame, normal_source: NormalSource) -> Result<DriverPayload> {
    // llvmpipe's rasteriser crashes with 512-bit vectors.
    let mut payload = create_payload(frame, 256)?;
    let prelude = glsl::generate_prelude(frame)?;
    let mut triangles = TriangleList::from_instances(frame.instances())?.require_flat_shading()?;
    let caster_indices = collect_caster_indices(&triangles);
    let caster_points = caster_indices.iter().map(|&index| triangles.vertices[index as usize].as_dvec3());
    let light_projection = fit_light_projection(frame.get_single_light()?.to_light, caster_points);
    let camera_projection = compute_camera_projection(frame);
    let uses_provoking_vertex = normal_source == NormalSource::ProvokingVertex;
    for stage in ["shadow_vertex", "vertex", "fragment"] {
        let defines = glsl::format_defines(&[
            ("CAMERA_PROJECTION", &camera_projection),
            ("LIGHT_PROJECTION", &light_projection),
            ("SHADE_PER_TRIANGLE", &uses_provoking_vertex),
            (&stage.to_uppercase(), &true),
        ]);
        payload
            .add_array(stage, [VERSION_DIRECTIVE, &prelude, &defines, RASTER_SOURCE].concat().as_bytes())?;
    }

    let caster_vertices = triangles.vertices.clone();
    if uses_provoking_vertex {
        triangles = triangles.with_provoking_vertices();
    }
    if frame.effects.has(Effect::Shadows) {
        // The shadow pass indexes its own copy of the vertices, which has no duplicates.
        let base_vertex = triangles.vertices.len() as u32;
        triangles.vertices.extend(caster_vertices);
        triangles.normals.resize(triangles.vertices.len(), Vec3::ZERO);
        let indices: Vec<_> = caster_indices.iter().map(|index| base_vertex + index).collect();
        payload.add_array("caster_indices", &indices)?;
        payload.ready.approximations.push("shadow maps".into());
    }
    triangles.add_to_payload(&mut payload)?;
    payload.add_array("albedos", &frame.albedos().into_iter().map(DVec3::as_vec3).collect::<Vec<_>>())?;
    payload.add_array("background", &[glsl::encode_background(frame).as_vec3()])?;
    Ok(payload)
}

/// Returns the vertex indices of the shadow casters: all triangles but those that lie at the minimum y.
fn collect_caster_indices(triangles: &TriangleList) -> Vec<u32> {
    let ground_y = triangles.vertices.iter().map(|vertex| vertex.y).fold(f32::MAX, f32::min);
    let is_above_ground =
        |indices: &[u32; 3]| indices.iter().any(|&index| triangles.vertices[index as usize].y > ground_y);
    triangles.faces.iter().map(|face| face.indices).filter(is_above_ground).flatten().collect()
}

/// Returns the view-projection matrix, with an infinite far plane and the top image row at clip-space y = -1.
fn compute_camera_projection(frame: &StaticFrame) -> DMat4 {
    let camera = &frame.view.camera;
    let create_row = |axis: DVec3| axis.extend(-axis.dot(frame.camera_position()));
    let create_image_row = |pixel_step: DVec3, pixel_count: u32| {
        create_row(pixel_step / pixel_step.length_squared() * 2.0 / f64::from(pixel_count))
    };
    let x_row = create_image_row(camera.pixel_step_x, camera.size.width);
    let y_row = create_image_row(camera.pixel_step_y, camera.size.height);
    let w_row = create_row(camera.forward);
    DMat4::from_cols(x_row, y_row, w_row - DVec4::W * 2.0 * NEAR_DISTANCE, w_row).transpose()
}

/// Fits the shadow map's orthographic projection to the casters. It leaves an empty border, so that clamped lookups
/// outside the map are unshadowed.
fn fit_light_projection(to_light: DVec3, caster_points: impl Iterator<Item = DVec3>) -> DMat4 {
    let right = DVec3::Y.cross(to_light).normalize_or(DVec3::X);
    let rotation = DMat3::from_cols(right, right.cross(to_light), -to_light).transpose();
    let bounds = Aabb64::from_points(caster_points.map(|point| rotation * point));
    let bounds = if bounds.is_empty() { Aabb64::from_half_extent(DVec3::ONE) } else { bounds.expanded(1e-6) };
    DMat4::from_scale(1.99 / bounds.size())
        * DMat4::from_translation(-bounds.center())
        * DMat4::from_mat3(rotation)
}
