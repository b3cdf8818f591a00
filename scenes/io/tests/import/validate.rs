//! The invariants of every imported model. The fuzz targets also check them.

use renderbench_io::Model;
use renderbench_model::{Geometry, Mesh};

/// Panics unless a renderer could use the model without further checks.
pub fn assert_valid_model(model: &Model) {
    assert!(!model.parts.is_empty());
    for material in &model.materials {
        assert!(material.color.is_finite() && material.color.min_element() >= 0.0 && material.ior > 0.0);
        assert!(material.reflect.min(material.transmit) >= 0.0);
        assert!(material.reflect + material.transmit <= 1.0 + 1e-9);
    }
    assert!(model.lights.iter().all(|light| light.color.is_finite()));
    for part in &model.parts {
        assert!(part.transform.is_finite() && part.transform.inverse().is_finite());
        assert!(part.bounds().is_finite());
        assert!(part.materials.iter().all(|&id| (id as usize) < model.materials.len()));
        if let Geometry::Mesh(mesh) = &part.geometry {
            assert_valid_mesh(mesh, part.materials.len());
        }
    }
}

fn assert_valid_mesh(mesh: &Mesh, slot_count: usize) {
    for length in [mesh.normals.len(), mesh.uvs.len(), mesh.colors.len()] {
        assert!(length == 0 || length == mesh.positions.len());
    }
    assert!(mesh.slots.is_empty() || mesh.slots.len() == mesh.triangles.len());
    assert!((0..mesh.triangles.len()).all(|triangle| (mesh.slot(triangle) as usize) < slot_count));
    assert!(mesh.positions.iter().all(|position| position.is_finite()));
    assert!(mesh.normals.iter().chain(&mesh.colors).all(|value| value.is_finite()));
    assert!(mesh.uvs.iter().all(|uv| uv.is_finite()));
}
