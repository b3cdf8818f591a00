//! Connects light-path vertices to the camera.

use glam::{DVec3, Vec3};
use renderbench_model::{CameraProjection, Size};
use renderbench_render::rays::RayCoherence;
use renderbench_simd::{Lanes, Triple};

/// The projection from world-space points to pixels.
pub struct CameraConnector {
    /// The coherence of rays toward the camera.
    pub coherence: RayCoherence,
    size: Size,
    position: Vec3,
    forward: Vec3,
    x_axis: RasterAxis,
    y_axis: RasterAxis,
    /// For a perspective camera, measured at depth 1.
    pixel_area: f32,
}

/// A pixel coordinate is `gradient` · p + `bias`, for a point p of the image plane relative to the camera.
struct RasterAxis {
    gradient: Vec3,
    bias: f32,
}

/// The segments from one SIMD vector of points to the camera, before the occlusion test.
pub struct CameraConnection<F: Lanes> {
    pub is_in_frustum: F::Mask,
    pub pixel_index: F::Int,
    /// The unit direction to the camera.
    pub direction: Triple<F>,
    pub distance: F,
    /// The area of the pixel's footprint at the point, perpendicular to `direction`.
    pub footprint_area: F,
}

impl CameraConnector {
    pub fn new(camera: &CameraProjection, origin: DVec3) -> Self {
        let position = (camera.position - origin).as_vec3();
        let forward = camera.forward.as_vec3();
        let create_axis = |pixel_step: DVec3| {
            let gradient = pixel_step / pixel_step.length_squared();
            RasterAxis { gradient: gradient.as_vec3(), bias: -camera.top_left.dot(gradient) as f32 }
        };
        Self {
            coherence: if camera.is_parallel {
                RayCoherence::CommonDirection(-forward)
            } else {
                RayCoherence::CommonTarget(position)
            },
            size: camera.size,
            position,
            forward,
            x_axis: create_axis(camera.pixel_step_x),
            y_axis: create_axis(camera.pixel_step_y),
            pixel_area: (camera.pixel_step_x.length() * camera.pixel_step_y.length()) as f32,
        }
    }

    #[inline(always)]
    pub fn connect<F: Lanes>(&self, point: Triple<F>) -> CameraConnection<F> {
        let mut relative = point - Triple::splat(self.position);
        let depth = relative.dot(Triple::splat(self.forward));
        let mut direction = Triple::splat(-self.forward);
        let mut distance = depth;
        let mut footprint_area = F::splat(self.pixel_area);
        if let RayCoherence::CommonTarget(_) = self.coherence {
            direction = -relative.unit();
            distance = relative.length();
            footprint_area = footprint_area * depth * depth * depth / distance.clamp_away_from_zero();
            relative = relative * depth.clamp_away_from_zero().recip();
        }
        let x = relative.dot(Triple::splat(self.x_axis.gradient)) + self.x_axis.bias;
        let y = relative.dot(Triple::splat(self.y_axis.gradient)) + self.y_axis.bias;
        let width = F::splat(self.size.width as f32);
        let height = F::splat(self.size.height as f32);
        CameraConnection {
            is_in_frustum: depth.is_positive()
                & x.ge(F::zero())
                & y.ge(F::zero())
                & x.lt(width)
                & y.lt(height),
            pixel_index: y.truncate() * self.size.width as i32 + x.truncate(),
            direction,
            distance,
            footprint_area,
        }
    }
}
