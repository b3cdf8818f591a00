//! The result of importing a model file.

use glam::DVec3;

use renderbench_model::{Camera, Effects, Light, Material, Part};

/// The content of a model file. Meshes and solids keep the file's coordinates; grids are converted to Y up.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The materials that `parts` refer to.
    pub materials: Vec<Material>,
    /// The geometry.
    pub parts: Vec<Part>,
    /// The up direction, if the format specifies one.
    pub up: Option<DVec3>,
    /// The file's camera.
    pub camera: Option<Camera>,
    /// The file's lights.
    pub lights: Vec<Light>,
    /// The file's background colour.
    pub background: Option<DVec3>,
    /// The ambient term that the format recommends for the file's lights.
    pub ambient: Option<DVec3>,
    /// The effects that the format implies.
    pub effects: Option<Effects>,
    /// One message for each missing resource or unsupported feature.
    pub warnings: Vec<String>,
    /// Format-specific element counts.
    pub statistics: ImportStatistics,
}

/// Format-specific statistics that cannot be recovered from the imported parts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImportStatistics {
    /// The voxels of every instance, even where they overlap.
    pub voxels: Option<u64>,
    /// The filled cells of every tile layer.
    pub tiles: Option<u64>,
    /// The pixels of a heightmap.
    pub samples: Option<u64>,
    /// The spheres, cones, polygons and patches of an NFF file.
    pub primitives: Option<u64>,
    /// The minimum and maximum corners, if the file's axes differ from those of the parts: cells with Z up for
    /// voxels, (column, row) for tiles, and (column, row, sample) for a heightmap.
    pub bounds: Option<[Vec<f64>; 2]>,
}
