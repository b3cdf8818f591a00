//! Shadow maps that are fitted to the receivers of one tile.
//!
//! The receivers of a tile lie in a narrow frustum, which covers a narrow strip in light space. Each tile partitions
//! them by view depth into cascades, and renders a small map that tightly bounds each, with texels about the size of a
//! pixel footprint. The map stays in cache, serves directional and point lights alike, and is not even cleared if its
//! frustum has no occluder.

mod filter;
mod fit;
mod inputs;
mod mapper;

pub use filter::{PcssKernel, SLOPE_BIAS};
pub use fit::MAX_PENUMBRA_RADIUS;
pub use inputs::{ShadowPassInputs, ShadowSettings};
pub use mapper::{RELATIVE_POSITION_ERROR, ShadowMapper};
