//! Meshes and voxel grids that are defined inline in a scene file.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec3, Vec2};

use crate::file;
use crate::import::limits;
use crate::validation::{ValidationError, WithPath, ensure, try_map_indexed};
use renderbench_model::{Geometry, MaterialId, Mesh, Part, Voxels};

pub fn compile_mesh(mesh: &file::Mesh) -> Result<Part, ValidationError> {
    let vertex_count = mesh.vertices.len();
    let triangles = try_map_indexed(&mesh.triangles, |triangle| {
        let indices = triangle.0.map(|index| index.0);
        match indices.iter().position(|&index| index as usize >= vertex_count) {
            Some(corner) => Err(ValidationError::new(format!(
                "there is no vertex {}: the mesh has {vertex_count}, counted from 0",
                indices[corner]
            ))
            .with_path(corner)),
            None => Ok(indices),
        }
    })
    .with_path("triangles")?;
    ensure(!triangles.is_empty(), || "expected at least one triangle").with_path("triangles")?;
    let mesh = Mesh {
        positions: mesh.vertices.iter().map(|&vertex| vertex.into()).collect(),
        triangles,
        normals: convert_vertex_attribute(&mesh.normals, vertex_count, |normal| {
            DVec3::from(normal).normalize_or_zero().as_vec3()
        })
        .with_path("normals")?,
        uvs: convert_vertex_attribute(&mesh.uvs, vertex_count, |uv| {
            Vec2::from(uv.map(|coordinate| coordinate.0 as f32))
        })
        .with_path("uvs")?,
        colors: convert_vertex_attribute(&mesh.colors, vertex_count, |color| DVec3::from(color).as_vec3())
            .with_path("colors")?,
        slots: Vec::new(),
    };
    Ok(Part::new(Geometry::Mesh(Arc::new(mesh)), DAffine3::IDENTITY, 0))
}

fn convert_vertex_attribute<T: Copy, U>(
    values: &Option<Vec<T>>,
    vertex_count: usize,
    convert: fn(T) -> U,
) -> Result<Vec<U>, ValidationError> {
    let Some(values) = values else { return Ok(Vec::new()) };
    ensure(values.len() == vertex_count, || {
        format!("expected one for each of the {vertex_count} vertices, not {}", values.len())
    })?;
    Ok(values.iter().copied().map(convert).collect())
}

/// Short rows and layers are padded with empty cells.
pub fn compile_voxels(
    layers: &[Vec<String>],
    palette: &BTreeMap<char, String>,
    find_material: impl Fn(&str) -> Result<MaterialId, ValidationError>,
) -> Result<Part, ValidationError> {
    ensure(!palette.contains_key(&'.'), || "`.` is always empty").with_path(".").with_path("palette")?;
    ensure(palette.len() < usize::from(u16::MAX), || "a palette holds at most 65534 characters")
        .with_path("palette")?;
    let material_ids =
        palette.iter().map(|(character, name)| find_material(name).with_path(&*character.to_string()));
    let mut materials = material_ids.collect::<Result<Vec<_>, _>>().with_path("palette")?;
    // A table indexed by character: a map lookup per cell would dominate the load time.
    let mut cell_values =
        vec![None; palette.keys().fold('.', |last, &character| last.max(character)) as usize + 1];
    for (character, cell) in std::iter::once(&'.').chain(palette.keys()).zip(0..=u16::MAX) {
        cell_values[*character as usize] = Some(cell);
    }

    let mut voxels = Voxels::empty(compute_grid_size(layers).with_path("layers")?);
    let (width, depth) = (voxels.size.x as usize, voxels.size.z as usize);
    for (y, (layer, layer_cells)) in layers.iter().zip(voxels.cells.chunks_mut(width * depth)).enumerate() {
        for (z, (row, row_cells)) in layer.iter().zip(layer_cells.chunks_mut(width)).enumerate() {
            for (x, (character, cell)) in row.chars().zip(row_cells).enumerate() {
                *cell = cell_values.get(character as usize).copied().flatten().ok_or_else(|| {
                    let message =
                        format!("{character:?} at x = {x} is not in the palette; an empty cell is '.'");
                    ValidationError::new(message).with_path(z).with_path(y).with_path("layers")
                })?;
            }
        }
    }
    if materials.is_empty() {
        materials.push(0);
    }
    let geometry = Geometry::Voxels(Arc::new(voxels));
    Ok(Part { geometry, transform: DAffine3::IDENTITY, materials: materials.into(), lattice: None })
}

fn compute_grid_size(layers: &[Vec<String>]) -> Result<UVec3, ValidationError> {
    let width = layers.iter().flatten().map(|row| row.chars().count()).max();
    let size =
        [width, Some(layers.len()), layers.iter().map(Vec::len).max()].map(|length| length.unwrap_or(0));
    let cell_count = size.iter().map(|&length| length as f64).product::<f64>();
    let max_cell_count = limits::CELLS.max_count;
    ensure(cell_count > 0.0, || "expected at least one cell")?;
    ensure(cell_count <= max_cell_count as f64, || {
        format!("{cell_count} cells are over the limit of {max_cell_count}")
    })?;
    Ok(size.map(|length| length as u32).into())
}
