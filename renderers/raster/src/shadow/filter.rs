//! Shadow map sampling: one depth comparison for hard shadows, or percentage-closer soft shadows
//! (PCSS; Fernando, 2005).

use glam::{Vec2, Vec3Swizzles};
use renderbench_shading::sample_fibonacci_sphere;
use renderbench_simd::{Lanes, Mask, Triple};

use crate::block::BlockLayout;
use crate::gbuffer::{BlockCoverage, GBuffer, TileChannel};
use crate::viewport::Viewport;

/// The slope-scaled depth bias, in texels.
pub const SLOPE_BIAS: f32 = 0.25;

/// Golden-angle spirals of taps in the unit disc.
pub struct PcssKernel {
    /// Uniformly distributed, to estimate the occluded fraction of the light.
    pub filter_taps: Vec<Vec2>,
    /// Denser near the center, to find blockers at any distance.
    pub search_taps: Vec<Vec2>,
}

impl PcssKernel {
    pub fn new(tap_count: u32) -> Self {
        let get_direction =
            |tap: u32| sample_fibonacci_sphere(tap, tap_count).as_vec3().xz().normalize_or_zero();
        let generate_spiral = |get_radius: fn(f32) -> f32| {
            (0..tap_count)
                .map(|tap| get_direction(tap) * get_radius((tap as f32 + 0.5) / tap_count as f32))
                .collect()
        };
        Self {
            filter_taps: generate_spiral(f32::sqrt),
            search_taps: generate_spiral(|fraction| fraction * fraction.sqrt()),
        }
    }
}

/// The PCSS parameters of one map.
#[derive(Clone, Copy)]
pub struct Pcss<'a> {
    pub kernel: &'a PcssKernel,
    pub light_radius: f32,
    /// The radius of the blocker search, and the margin of the map, in the unit of [`ShadowMap::texel_size`].
    pub search_radius: f32,
}

/// The projection and sampling parameters of one shadow map.
pub struct ShadowMap<'a> {
    pub viewport: Viewport,
    /// The world-space bias along the receiver's normal.
    pub normal_offset: f32,
    /// A length for a directional light, and the tangent of an angle for a point light.
    pub texel_size: Vec2,
    pub pcss: Option<Pcss<'a>>,
}

/// A block of receivers in the screen space of a map, for a receiver-plane depth bias.
struct Receiver<'a, F> {
    reversed_depths: &'a [f32],
    viewport: &'a Viewport,
    /// The texel coordinates x and y, and the biased reversed depth.
    position: Triple<F>,
    /// The derivatives of the reversed depth in x and y.
    depth_gradient: [F; 2],
}

impl ShadowMap<'_> {
    /// Sets `visibility` for `receivers` from the map's `reversed_depths`.
    pub fn sample_visibility<F: Lanes>(
        &self,
        reversed_depths: &[f32],
        receivers: &[BlockCoverage],
        gbuffer: &GBuffer,
        visibility: &mut TileChannel,
    ) {
        F::vectorized(
            #[inline(always)]
            || {
                for &BlockCoverage { offset, mask } in receivers {
                    let active = F::Mask::from_bits(mask);
                    let chunk = gbuffer.get_chunk(offset);
                    let receiver = self.project_receiver(
                        reversed_depths,
                        chunk.position.get::<F>(offset),
                        chunk.geometric_normal.get(offset),
                    );
                    let fraction = match self.pcss {
                        Some(pcss) => self.filter_pcss(&receiver, active, pcss),
                        None => F::splat(1.0)
                            .only(!receiver.sample_blocker_distance([F::zero(); 2]).is_positive()),
                    };
                    visibility.set_where(offset, active, fraction);
                }
            },
        );
    }

    #[inline(always)]
    fn project_receiver<'a, F: Lanes>(
        &'a self,
        reversed_depths: &'a [f32],
        position: Triple<F>,
        normal: Triple<F>,
    ) -> Receiver<'a, F> {
        let viewport = &self.viewport;
        let mut projected = viewport.project_point(position);
        let map_normal = normal.turned_back(&viewport.inverse_projection);
        let (denominator, normal_offset) = if viewport.is_orthographic {
            (map_normal.z, F::splat(self.normal_offset))
        } else {
            (normal.dot(position - Triple::splat(viewport.origin)), projected.z * self.normal_offset)
        };
        let scale = denominator.clamp_away_from_zero().recip();
        let depth_gradient = [map_normal.x * scale, map_normal.y * scale];
        // The receiver's plane is extrapolated to the texel center. The slope bias covers curvature over that distance.
        projected.z += (map_normal.x.abs() + map_normal.y.abs()).mul_add(F::splat(SLOPE_BIAS), normal_offset)
            * scale.abs();
        Receiver { reversed_depths, viewport, position: projected, depth_gradient }
    }

    /// For both light kinds, the penumbra radius is `light_radius` times the mean blocker distance in reversed depth.
    #[inline(always)]
    fn filter_pcss<F: Lanes>(
        &self,
        receiver: &Receiver<F>,
        active: F::Mask,
        Pcss { kernel, light_radius, search_radius }: Pcss,
    ) -> F {
        let one = F::splat(1.0);
        let mut distance_sum = receiver.sample_blocker_distance([F::zero(); 2]).max(F::zero());
        let mut blocker_count = one.only(distance_sum.is_positive());
        for &tap in &kernel.search_taps {
            let offset = tap * search_radius / self.texel_size;
            let distance = receiver.sample_blocker_distance([F::splat(offset.x), F::splat(offset.y)]);
            // Taps are sparse, so a blocker counts within twice its penumbra radius.
            let is_blocker = distance.gt(F::splat(tap.length() * search_radius / light_radius / 2.0));
            distance_sum += distance.only(is_blocker);
            blocker_count += one.only(is_blocker);
        }
        if !(active & blocker_count.is_positive()).any() {
            return one;
        }
        let penumbra_radius =
            (distance_sum * light_radius / blocker_count.max(one)).min(F::splat(search_radius));
        let mut occluded_count = F::zero();
        for &tap in &kernel.filter_taps {
            let direction = tap / self.texel_size;
            let offset = [penumbra_radius * direction.x, penumbra_radius * direction.y];
            occluded_count += one.only(receiver.sample_blocker_distance(offset).is_positive());
        }
        one - occluded_count * (1.0 / kernel.filter_taps.len() as f32)
    }
}

impl<F: Lanes> Receiver<'_, F> {
    /// Returns the map's reversed depth minus that of the receiver's plane, at an offset in texels. It is positive at a
    /// blocker, and zero at an empty texel.
    #[inline(always)]
    fn sample_blocker_distance(&self, [offset_x, offset_y]: [F; 2]) -> F {
        let Triple { x, y, z } = self.position;
        let texel_x = (x + offset_x + 0.5).max(F::zero()).floor();
        let texel_y = (y + offset_y + 0.5).max(F::zero()).floor();
        let index = F::encode_sample_index(texel_x.truncate(), texel_y.truncate(), self.viewport.size.x);
        let map_depth = F::gather(self.reversed_depths, index);
        let plane_depth =
            self.depth_gradient[0].mul_add(texel_x - x, self.depth_gradient[1].mul_add(texel_y - y, z));
        (map_depth - plane_depth).only(map_depth.gt(F::splat(self.viewport.far_depth)))
    }
}
