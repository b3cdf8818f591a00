//! A switch for each acceleration. With all disabled, each ray is tested against every primitive.

use renderbench_render::{Parameter, RenderSettings};

use crate::traversal::TraversalOptions;

pub const BVH_TRAVERSAL: Parameter =
    Parameter::switch("hierarchy", "whether rays traverse the BVH instead of testing every leaf");
pub const SAH: Parameter =
    Parameter::switch("heuristic", "whether the BVH is built with binned SAH instead of median splits");
pub const FRONT_TO_BACK: Parameter =
    Parameter::switch("nearest-first", "whether a BVH node's children are visited front to back");
pub const ANY_HIT: Parameter =
    Parameter::switch("any-hit", "whether an occlusion ray terminates at its first hit");
pub const FRUSTUM_PACKETS: Parameter =
    Parameter::switch("packets", "whether coherent rays traverse the BVH as 16x16 frustum packets");
pub const INCOHERENT_PACKETS: Parameter =
    Parameter::switch("bundles", "whether incoherent rays traverse the BVH in packets of 16");

/// The values of the boolean acceleration parameters.
pub struct AccelerationOptions {
    pub use_sah: bool,
    pub traversal: TraversalOptions,
    pub use_any_hit: bool,
    pub use_frustum_packets: bool,
    pub use_incoherent_packets: bool,
}

impl AccelerationOptions {
    pub fn new(settings: &RenderSettings) -> Self {
        Self {
            use_sah: settings.is_enabled(&SAH),
            traversal: TraversalOptions {
                use_hierarchy: settings.is_enabled(&BVH_TRAVERSAL),
                sort_children: settings.is_enabled(&FRONT_TO_BACK),
            },
            use_any_hit: settings.is_enabled(&ANY_HIT),
            use_frustum_packets: settings.is_enabled(&FRUSTUM_PACKETS),
            use_incoherent_packets: settings.is_enabled(&INCOHERENT_PACKETS),
        }
    }
}
