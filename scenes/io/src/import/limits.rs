//! Size limits of imported models. Importers check them before allocating.

use super::error::{Result, ensure};

/// An upper bound on a count.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The maximum accepted count.
    pub max_count: u64,
    /// What is counted, for error messages.
    unit: &'static str,
}

/// The size of one file.
pub const BYTES: Limit = Limit { max_count: 8 << 30, unit: "bytes in a file" };
/// The triangle count, summed over all instances.
pub const TRIANGLES: Limit = Limit { max_count: 200_000_000, unit: "triangles" };
/// The number of vertices stored in a file.
pub const VERTICES: Limit = Limit { max_count: 600_000_000, unit: "vertices" };
/// The vertex count of one polygon.
pub const POLYGON_VERTICES: Limit = Limit { max_count: 100_000, unit: "vertices in a polygon" };
/// The number of instances of meshes, voxel models and solids.
pub const INSTANCES: Limit = Limit { max_count: 4_000_000, unit: "instances" };
/// The cell count of a model's voxel grids, including empty cells.
pub const CELLS: Limit = Limit { max_count: 1 << 30, unit: "cells" };
/// The sample count of one heightmap: enough for 8193², which takes 1 GiB.
pub const SAMPLES: Limit = Limit { max_count: 70_000_000, unit: "samples in a heightmap" };
/// The pixel count of one texture or tileset.
pub const PIXELS: Limit = Limit { max_count: 300_000_000, unit: "pixels in an image" };
/// The depth of a node or group hierarchy.
pub const NESTING: Limit = Limit { max_count: 256, unit: "levels of nesting" };
/// The magnitude of a number in a file. The extent of the transformed geometry has narrower limits.
pub const COORDINATE: f64 = 1e18;

impl Limit {
    pub(super) fn check(self, count: impl TryInto<u64>) -> Result<()> {
        let count = count.try_into().unwrap_or(u64::MAX);
        ensure!(count <= self.max_count, "{count} {} are over the limit of {}", self.unit, self.max_count);
        Ok(())
    }
}

/// Returns `number` if it is finite and its magnitude is at most [`COORDINATE`].
#[inline]
pub(super) fn validate_number(number: f64) -> Result<f64> {
    ensure!(number.is_finite(), "{number} is not a finite number");
    ensure!(number.abs() <= COORDINATE, "{number:e} is over the limit of {COORDINATE:e}");
    Ok(number)
}
