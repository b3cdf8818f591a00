//! Screen-space ambient occlusion (SSAO) and screen-space reflections (SSR), from a depth pre-pass.
//!
//! A depth buffer holds only the nearest surface at each pixel. Both effects therefore assume a thickness for it, and
//! miss occluded and off-screen geometry.

use glam::Vec3;
use renderbench_render::Framebuffer;
use renderbench_shading::sample_fibonacci_sphere;
use renderbench_simd::{Lanes, Mask, Triple};

use crate::viewport::Viewport;

/// The SSR step length as a fraction of the image height.
pub const SSR_STRIDE: f32 = 1.0 / 64.0;
/// The number of bisection iterations that refine an SSR hit.
pub const SSR_BISECTION_COUNT: u32 = 4;

/// The result of the depth pre-pass.
pub struct DepthBuffer<'a> {
    camera: Viewport,
    /// The image size in pixels. `camera.size` is rounded up to multiples of 4.
    width: u32,
    height: u32,
    /// Row-major.
    reversed_depths: &'a [f32],
}

impl<'a> DepthBuffer<'a> {
    /// `storage` has one word per pixel: the bits of its `f32` reversed depth in `camera`.
    pub fn new(camera: Viewport, storage: &'a Framebuffer) -> Self {
        let size = storage.size();
        Self {
            camera,
            width: size.width,
            height: size.height,
            reversed_depths: bytemuck::cast_slice(storage.pixels()),
        }
    }

    /// Returns the index of the pixel at `screen_position`, and whether that position is in the view frustum.
    #[inline(always)]
    fn locate_pixel<F: Lanes>(&self, screen_position: Triple<F>) -> (F::Int, F::Mask) {
        let (x, y) = (screen_position.x + 0.5, screen_position.y + 0.5);
        let is_in_image =
            x.min(y).is_positive() & x.lt(F::splat(self.width as f32)) & y.lt(F::splat(self.height as f32));
        (
            y.truncate() * self.width as i32 + x.truncate(),
            is_in_image & screen_position.z.gt(F::splat(self.camera.far_depth)),
        )
    }

    #[inline(always)]
    fn gather_view_depth<F: Lanes>(&self, pixel: F::Int) -> F {
        self.camera.linearize_depth(F::gather(self.reversed_depths, pixel))
    }

    /// Marches the `active` reflection rays in screen space until they pass behind the depth buffer. Returns the pixel
    /// indices of the hits, and the mask of lanes that have one.
    #[inline(always)]
    pub fn march_reflection<F: Lanes>(
        &self,
        origin: Triple<F>,
        direction: Triple<F>,
        mut active: F::Mask,
    ) -> (F::Int, F::Mask) {
        let camera = &self.camera;
        let mut previous = camera.project_point(origin);
        let Triple { x, y, z } = direction.turned(&camera.projection);
        // The projection maps lines to lines.
        let screen_direction = if camera.is_orthographic {
            Triple::new(x, y, -z)
        } else {
            Triple::new(x - previous.x * z, y - previous.y * z, -z * previous.z)
        };
        let stride = (camera.size.y as f32 * SSR_STRIDE).max(2.0);
        let major_component = screen_direction.x.abs().max(screen_direction.y.abs());
        let mut step = screen_direction * (F::splat(stride) / major_component.clamp_away_from_zero());
        let mut has_hit = F::Mask::splat(false);
        for _ in 0..(camera.size.max_element() as f32 / stride) as u32 {
            let current = previous + step;
            let (pixel, is_in_frustum) = self.locate_pixel(current);
            let ray_depth = camera.linearize_depth(current.z);
            let surface_depth = self.gather_view_depth::<F>(pixel);
            let thickness = (ray_depth - camera.linearize_depth(previous.z)).abs()
                + camera.get_footprint(surface_depth) * (4.0 * stride);
            let is_hit = active
                & is_in_frustum
                & ray_depth.gt(surface_depth)
                & (ray_depth - surface_depth).lt(thickness);
            has_hit = has_hit | is_hit;
            active = active & is_in_frustum & !is_hit;
            if !active.any() {
                break;
            }
            previous = Triple::select(active, current, previous);
        }
        if has_hit.any() {
            for _ in 0..SSR_BISECTION_COUNT {
                step = step * F::splat(0.5);
                let midpoint = previous + step;
                let is_behind = F::gather(self.reversed_depths, self.locate_pixel(midpoint).0).gt(midpoint.z);
                previous = Triple::select(is_behind, previous, midpoint);
            }
        }
        (self.locate_pixel(previous + step).0, has_hit)
    }
}

/// Returns `tap_count` evenly distributed points on the unit sphere.
pub fn generate_ssao_kernel(tap_count: u32) -> Vec<Vec3> {
    (0..tap_count).map(|tap| sample_fibonacci_sphere(tap, tap_count).as_vec3()).collect()
}

pub struct Ssao<'a> {
    pub depth_buffer: &'a DepthBuffer<'a>,
    /// The maximum distance of an occluder.
    pub radius: f32,
    /// From [`generate_ssao_kernel`].
    pub kernel: Vec<Vec3>,
}

impl Ssao<'_> {
    /// Returns the unoccluded fraction of the hemisphere. A direction is occluded if one of two samples along it is
    /// behind the depth buffer by less than 1.5 times its distance.
    #[inline(always)]
    pub fn compute_visibility<F: Lanes>(&self, position: Triple<F>, normal: Triple<F>) -> F {
        let Self { depth_buffer, radius, .. } = *self;
        let camera = &depth_buffer.camera;
        // Depth is sampled at pixel centers, so avoiding self-occlusion takes an offset of one pixel footprint.
        let origin = position.along(normal, camera.get_footprint(camera.project_homogeneous(position).z));
        let mut occluded_count = F::zero();
        for &sphere_point in &self.kernel {
            // A unit normal plus a uniform point on the unit sphere is cosine-distributed.
            let direction = (normal + Triple::splat(sphere_point)).unit();
            let mut is_occluded = F::Mask::splat(false);
            for fraction in [0.4, 1.0] {
                let sample = camera.project_point(origin.along(direction, F::splat(radius * fraction)));
                let (pixel, is_in_frustum) = depth_buffer.locate_pixel(sample);
                let penetration =
                    camera.linearize_depth(sample.z) - depth_buffer.gather_view_depth::<F>(pixel);
                is_occluded = is_occluded
                    | is_in_frustum
                        & penetration.is_positive()
                        & penetration.lt(F::splat(1.5 * radius * fraction));
            }
            occluded_count += F::splat(1.0).only(is_occluded);
        }
        -occluded_count * (1.0 / self.kernel.len() as f32) + 1.0
    }
}
