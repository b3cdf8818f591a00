//! The payloads of `drivers/vulkan.cpp`.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use renderbench_results::Device;

use super::frame::{StaticFrame, supports_only};
use super::payload::DriverPayload;
use super::triangles::TriangleList;
use super::{glsl, march};

/// The width and height of a workgroup, in pixels.
const WORKGROUP_SIZE: u32 = 8;
const TRACE_SOURCE: &str = include_str!("../../shaders/trace.glsl");
const DDA_SOURCE: &str = include_str!("../../shaders/dda.glsl");

fn create_payload(frame: &StaticFrame) -> Result<DriverPayload> {
    let mut payload = DriverPayload::new(frame)?;
    payload.ready.device = Device::Gpu;
    Ok(payload)
}

/// Compiles the concatenated `sources` to SPIR-V, and adds that as the array `stage`, which is glslang's file
/// extension for the shader stage.
fn add_shader(payload: &mut DriverPayload, stage: &str, sources: &[&str]) -> Result<()> {
    let directory = tempfile::tempdir()?;
    let [source_path, spirv_path] =
        [stage, "spv"].map(|extension| directory.path().join("shader").with_extension(extension));
    std::fs::write(&source_path, format!("#version 460\n{}", sources.concat()))?;
    let mut glslang = Command::new("glslangValidator");
    glslang.args(["--target-env", "vulkan1.2", "-o"]).args([&spirv_path, &source_path]);
    let output = glslang.output().context("cannot start glslangValidator")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    payload.add_array(stage, &std::fs::read(spirv_path)?)
}

fn add_compute_shader(payload: &mut DriverPayload, frame: &StaticFrame, source: &str) -> Result<()> {
    let layout = glsl::format_workgroup_size([WORKGROUP_SIZE; 2]);
    add_shader(payload, "comp", &[&layout, &glsl::generate_prelude(frame)?, source])?;
    let workgroup_counts = [frame.job.width, frame.job.height].map(|extent| extent.div_ceil(WORKGROUP_SIZE));
    payload.add_array("workgroup_counts", &workgroup_counts)
}

pub fn build_ray_tracing_payload(frame: &StaticFrame) -> Result<DriverPayload> {
    let mut payload = create_payload(frame)?;
    let prelude = glsl::generate_prelude(frame)?;
    for stage in ["rgen", "rmiss", "rchit"] {
        let directives =
            format!("#extension GL_EXT_ray_tracing : require\n#define {}\n", stage.to_uppercase());
        add_shader(&mut payload, stage, &[&directives, &prelude, glsl::RAYS_SOURCE, TRACE_SOURCE])?;
    }
    let triangles = TriangleList::from_instances(frame.instances())?.require_flat_shading()?;
    ensure!(!triangles.faces.is_empty(), supports_only("scenes with at least one triangle"));
    let faces = triangles.faces.iter();
    let attributes =
        faces.map(|face| triangles.compute_face_normal(face.indices).extend(face.material as f32));
    payload.add_array("storage_buffer", &attributes.collect::<Vec<_>>())?;
    triangles.add_to_payload(&mut payload)?;
    Ok(payload)
}

pub fn build_march_payload(frame: &StaticFrame) -> Result<DriverPayload> {
    let mut payload = create_payload(frame)?;
    let source = march::generate_source(frame, &mut payload.ready)?;
    add_compute_shader(&mut payload, frame, &source)?;
    Ok(payload)
}

pub fn build_dda_payload(frame: &StaticFrame) -> Result<DriverPayload> {
    let (part, voxels) = frame.get_single_grid()?;
    let material_count = frame.world.materials().len();
    ensure!(material_count <= 256, supports_only(&format!("up to 256 materials, not {material_count}")));
    let pack_occupancy =
        |cells: &[u16]| cells.iter().rev().fold(0, |word, &cell| word << 1 | u32::from(cell != 0));
    let get_material = |&cell: &u16| part.materials[usize::from(cell.saturating_sub(1))] as u8;
    let mut buffer: Vec<u8> =
        voxels.cells.chunks(32).map(pack_occupancy).flat_map(u32::to_le_bytes).collect();
    let defines = glsl::format_defines(&[
        ("GRID_SIZE", &voxels.size.as_dvec3()),
        ("GRID_CAMERA_POSITION", &frame.view.camera.position),
        ("MATERIAL_OFFSET", &((buffer.len() / 4) as f64)),
    ]);
    buffer.extend(voxels.cells.iter().map(get_material));
    buffer.resize(buffer.len().next_multiple_of(4), 0);
    let mut payload = create_payload(frame)?;
    payload.add_array("storage_buffer", &buffer)?;
    add_compute_shader(&mut payload, frame, &[&defines, glsl::RAYS_SOURCE, DDA_SOURCE].concat())?;
    Ok(payload)
}
