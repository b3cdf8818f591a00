//! Conversion labels, which include the effective resolution.

use std::collections::BTreeSet;

use renderbench_model::{Geometry, Part};
use renderbench_render::Conversion;

use super::layout::Layout;
use super::request::VoxelizationRequest;

/// Returns one conversion to `target` for each kind of geometry in `parts`, or none for a native `layout`.
pub(super) fn describe_sampling(
    parts: &[&Part],
    layout: &Layout,
    target: &str,
    request: VoxelizationRequest,
) -> Vec<Conversion> {
    if layout.native {
        return Vec::new();
    }
    let mut suffix = format!("to {target} at resolution {}", layout.resolution);
    if f64::from(layout.resolution) != request.resolution {
        suffix += &format!(" ({} requested)", request.resolution);
    }
    let kinds: BTreeSet<_> = parts.iter().map(|part| get_geometry_name(part)).collect();
    let to_conversion = |kind| Conversion { name: format!("{kind} {suffix}").into(), lossless: false };
    kinds.into_iter().map(to_conversion).collect()
}

fn get_geometry_name(part: &Part) -> &'static str {
    match &part.geometry {
        Geometry::Solid(solid) if solid.bounds(&part.transform).is_finite() => "solids",
        Geometry::Solid(_) => "clipped unbounded solids",
        Geometry::Mesh(_) => "meshes",
        Geometry::Voxels(_) => "unaligned grids",
        Geometry::Heightfield(_) => "heightfields",
    }
}
