//! Divides the cell budget among the distance grids.

use std::collections::HashMap;

use glam::{DAffine3, DVec3};
use renderbench_model::{Geometry, Part, compute_scale_range};
use renderbench_render::RenderSettings;

use super::shape_key::ShapeKey;
use crate::parameters::RESOLUTION;
use crate::shapes::triangle::is_single_triangle;

struct GridExtent {
    /// The longest side in object space.
    local_size: f64,
    /// The largest scale of any instance.
    max_scale: f64,
    /// The volume of the AABB relative to a cube of that side.
    volume_fraction: f64,
}

impl GridExtent {
    fn world_size(&self) -> f64 {
        self.local_size * self.max_scale
    }
}

/// Returns the cell count along the longest axis of each distance grid. Smaller meshes get fewer but finer cells, and
/// the total is at most 2 × [`RESOLUTION`]³, except that no grid has fewer than 8 cells along that axis.
pub fn compute_grid_resolutions(parts: &[Part], settings: &RenderSettings) -> HashMap<ShapeKey, u32> {
    let mut extents = HashMap::new();
    let is_sampled =
        |part: &&Part| matches!(&part.geometry, Geometry::Mesh(mesh) if !is_single_triangle(mesh));
    for part in parts.iter().filter(is_sampled) {
        let extent = extents.entry(ShapeKey::new(part, None)).or_insert_with(|| {
            let size = part.geometry.bounds(&DAffine3::IDENTITY).size().max(DVec3::splat(1e-30));
            GridExtent {
                local_size: size.max_element(),
                max_scale: 0.0,
                volume_fraction: (size / size.max_element()).max(DVec3::splat(0.05)).element_product(),
            }
        });
        extent.max_scale = extent.max_scale.max(compute_scale_range(&part.transform.matrix3).1);
    }
    let max_size = extents.values().map(GridExtent::world_size).fold(0.0, f64::max);
    // However large the largest mesh is, the others keep half its resolution, or an equal fraction of one cube.
    let min_fraction = (extents.len() as f64).cbrt().recip().min(0.5);
    let compute_fraction = |extent: &GridExtent| (extent.world_size() / max_size).sqrt().max(min_fraction);
    let mut volumes: Vec<f64> =
        extents.values().map(|extent| compute_fraction(extent).powi(3) * extent.volume_fraction).collect();
    // Sorting makes the sum independent of the hash order.
    volumes.sort_by(f64::total_cmp);
    let max_resolution =
        settings.get_parameter(&RESOLUTION) * (2.0 / volumes.iter().sum::<f64>()).cbrt().min(1.0);
    extents
        .into_iter()
        .map(|(key, extent)| (key, (max_resolution * compute_fraction(&extent)).max(8.0) as u32))
        .collect()
}
