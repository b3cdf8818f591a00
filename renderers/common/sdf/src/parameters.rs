//! The parameters that both marchers have.

use renderbench_model::World;
use renderbench_render::{Parameter, ParameterKind, RenderSettings};

/// The maximum ray length in unbounded solids.
pub const DISTANCE: Parameter = Parameter {
    name: "distance",
    description: "maximum ray length in an unbounded solid, in scene diagonals",
    default: 1000.0,
    range: [1.0, 1e6],
    kind: ParameterKind::Real,
};

/// The resolution of the distance grids of meshes.
pub const RESOLUTION: Parameter = Parameter {
    name: "resolution",
    description: "distance grid cells along the longest axis of the largest mesh",
    default: 256.0,
    range: [8.0, 1024.0],
    kind: ParameterKind::Integer,
};

/// Enables AABB culling and clipping.
pub const BOXES: Parameter = Parameter::switch("boxes", "1 to clip rays to the AABB of each object");
/// Enables empty-space skipping.
pub const SKIPPING: Parameter = Parameter::switch("skipping", "1 to skip empty space for whole ray packets");
/// Enables CSG pruning.
pub const PRUNING: Parameter =
    Parameter::switch("pruning", "1 to prune the CSG children that are too far away to affect the distance");
/// Enables domain repetition.
pub const FOLDING: Parameter =
    Parameter::switch("folding", "1 to march small repeated instances together, by domain repetition");

/// Lists a marcher's CPU parameters: those before the `;`, the ones that both marchers share, and those after it.
#[macro_export]
macro_rules! list_marcher_parameters {
    ($($leading:expr),*; $($trailing:expr),*) => {{
        use $crate::{BOXES, DISTANCE, FOLDING, PRUNING, RESOLUTION, SKIPPING};
        &[$($leading,)* DISTANCE, RESOLUTION, BOXES, SKIPPING, PRUNING, FOLDING, $($trailing),*]
    }};
}

/// Returns the diagonal of the world's bounds, or 1 if that is zero or not finite.
pub fn compute_scene_diagonal(world: &World) -> f64 {
    Some(world.bounds().size().length()).filter(|diagonal| diagonal.is_normal()).unwrap_or(1.0)
}

/// The values of the CPU engine's parameters.
#[derive(Clone, Copy)]
pub struct MarchOptions {
    /// [`DISTANCE`] in world units.
    pub unbounded_t_max: f32,
    pub use_aabbs: bool,
    pub use_skipping: bool,
    pub use_pruning: bool,
    pub use_domain_repetition: bool,
}

impl MarchOptions {
    pub fn new(world: &World, settings: &RenderSettings) -> Self {
        let is_enabled = |parameter| settings.get_parameter(parameter) > 0.0;
        Self {
            unbounded_t_max: (settings.get_parameter(&DISTANCE) * compute_scene_diagonal(world)) as f32,
            use_aabbs: is_enabled(&BOXES),
            use_skipping: is_enabled(&SKIPPING),
            use_pruning: is_enabled(&PRUNING),
            use_domain_repetition: is_enabled(&FOLDING),
        }
    }
}
