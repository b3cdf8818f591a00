//! Ray statistics.

use renderbench_render::Counters;

/// The ray counts of one or more pixels.
#[derive(Clone, Copy, Default)]
pub struct RayCounters {
    pub primary_hits: u64,
    /// One per hit and light, regardless of the light's sample count.
    pub shadow_rays: u64,
    pub reflection_rays: u64,
    pub refraction_rays: u64,
    /// All shadow and AO samples.
    pub occlusion_rays: u64,
}

impl RayCounters {
    pub fn merge(self, other: Self) -> Self {
        Self {
            primary_hits: self.primary_hits + other.primary_hits,
            shadow_rays: self.shadow_rays + other.shadow_rays,
            reflection_rays: self.reflection_rays + other.reflection_rays,
            refraction_rays: self.refraction_rays + other.refraction_rays,
            occlusion_rays: self.occlusion_rays + other.occlusion_rays,
        }
    }

    pub fn has_specular_rays(self) -> bool {
        self.reflection_rays + self.refraction_rays > 0
    }

    /// The number of traced rays other than primary rays.
    pub fn secondary_ray_count(self) -> u64 {
        self.reflection_rays + self.refraction_rays + self.occlusion_rays
    }
}

impl From<RayCounters> for Counters {
    fn from(rays: RayCounters) -> Self {
        let mut counters = Self::default();
        counters.add("eye_hits", rays.primary_hits);
        counters.add("shadow_rays", rays.shadow_rays);
        counters.add("reflect_rays", rays.reflection_rays);
        counters.add("refract_rays", rays.refraction_rays);
        counters
    }
}
