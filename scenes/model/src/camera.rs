//! Cameras and primary ray generation.

use glam::{DVec2, DVec3};

use crate::Aabb64;

/// An image size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// The column count.
    pub width: u32,
    /// The row count.
    pub height: u32,
}

impl Size {
    /// The number of pixels.
    pub fn pixel_count(self) -> usize {
        self.width as usize * self.height as usize
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

/// A camera, independent of the image size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are those of the scene file")]
pub enum Camera {
    /// A pinhole camera at `position`. `fov` is the vertical field of view in degrees.
    Perspective { position: DVec3, look_at: DVec3, up: DVec3, fov: f64 },
    /// Parallel rays originate on a rectangle of this `height`, centred on `position`.
    Orthographic { position: DVec3, look_at: DVec3, up: DVec3, height: f64 },
    /// The 2:1 projection of tile games, along (-1, -1, -1).
    Isometric { look_at: DVec3, cells_across: f64 },
}

/// A camera basis resolved for an image size. Raster coordinates are in pixels from the top left corner, so pixel
/// centres are at half-integers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraProjection {
    /// The image size.
    pub size: Size,
    /// The origin of perspective rays, or the reference point of the plane that parallel rays originate on.
    pub position: DVec3,
    /// The point from which fog distance is measured.
    pub fog_center: DVec3,
    /// The unit view direction.
    pub forward: DVec3,
    /// Whether all rays are parallel to `forward`.
    pub is_parallel: bool,
    /// At raster point (0, 0): a perspective ray's direction, whose `forward` component is 1, or a parallel ray's
    /// origin relative to `position`.
    pub top_left: DVec3,
    /// The increment of `top_left` per pixel in x. It is perpendicular to `pixel_step_y` and `forward`.
    pub pixel_step_x: DVec3,
    /// The increment of `top_left` per pixel in y.
    pub pixel_step_y: DVec3,
    /// Present for the isometric camera.
    pub tiling: Option<IsometricTiling>,
}

/// The isometric projection, which maps cell corners to integer raster coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IsometricTiling {
    /// The projected width of a unit cell in pixels: a multiple of 4.
    pub tile_width: u32,
    /// The raster position of the world origin.
    pub origin: DVec2,
}

impl IsometricTiling {
    /// Projects a world-space `point` to raster coordinates.
    pub fn project(&self, point: DVec3) -> DVec2 {
        DVec2::new((point.x - point.z) / 2.0, (point.x + point.z) / 4.0 - point.y / 2.0)
            * f64::from(self.tile_width)
            + self.origin
    }
}

impl Camera {
    /// Resolves the camera for an image of `size`. Isometric rays originate outside `scene_bounds`.
    pub fn create_projection(&self, size: Size, scene_bounds: Aabb64) -> CameraProjection {
        match *self {
            Self::Perspective { position, look_at, up, fov } => CameraProjection::from_look_at(
                size,
                position,
                look_at,
                up,
                2.0 * (fov.to_radians() / 2.0).tan(),
                false,
            ),
            Self::Orthographic { position, look_at, up, height } => {
                CameraProjection::from_look_at(size, position, look_at, up, height, true)
            }
            Self::Isometric { look_at, cells_across } => {
                CameraProjection::from_isometric(size, look_at, cells_across, scene_bounds)
            }
        }
    }
}

impl CameraProjection {
    fn from_look_at(
        size: Size,
        position: DVec3,
        look_at: DVec3,
        up: DVec3,
        height: f64,
        is_parallel: bool,
    ) -> Self {
        let forward = (look_at - position).normalize();
        let right_candidates = [up.normalize_or_zero(), DVec3::Y, DVec3::NEG_Z].map(|up| forward.cross(up));
        let unit_right = right_candidates
            .into_iter()
            .find(|candidate| candidate.length() > 1e-9)
            .unwrap_or(DVec3::X)
            .normalize();
        let pixel_size = height / f64::from(size.height);
        let (pixel_step_x, pixel_step_y) = (unit_right * pixel_size, forward.cross(unit_right) * pixel_size);
        let center = if is_parallel { DVec3::ZERO } else { forward };
        let top_left =
            center - (pixel_step_x * f64::from(size.width) + pixel_step_y * f64::from(size.height)) / 2.0;
        Self {
            size,
            position,
            fog_center: position,
            forward,
            is_parallel,
            top_left,
            pixel_step_x,
            pixel_step_y,
            tiling: None,
        }
    }

    fn from_isometric(size: Size, look_at: DVec3, cells_across: f64, scene_bounds: Aabb64) -> Self {
        let tile_width =
            4 * ((f64::from(size.width) / cells_across / 4.0 + 0.5).floor() as u32).clamp(1, 1 << 24);
        let image_center = DVec2::new(f64::from(size.width / 2), f64::from(size.height / 2));
        let projected_target = IsometricTiling { tile_width, origin: DVec2::ZERO }.project(look_at);
        let tiling = IsometricTiling { tile_width, origin: image_center - (projected_target + 0.5).floor() };

        let forward = DVec3::NEG_ONE.normalize();
        let pixel_step_x = DVec3::new(1.0, 0.0, -1.0) / f64::from(tile_width);
        let pixel_step_y = DVec3::new(1.0, -2.0, 1.0) / (1.5 * f64::from(tile_width));
        let raster_target = tiling.project(look_at);
        let top_left = -pixel_step_x * raster_target.x - pixel_step_y * raster_target.y;
        // The offset keeps the origin of the bottom row's rays above any horizontal plane in the scene.
        let scene_bounds = scene_bounds.union(Aabb64::from_points([look_at]));
        let camera_offset = (scene_bounds.max - look_at).max_element() + top_left.length() * 1.5 + 1.0;
        let position = look_at + DVec3::splat(camera_offset);
        Self {
            size,
            position,
            fog_center: look_at,
            forward,
            is_parallel: true,
            top_left,
            pixel_step_x,
            pixel_step_y,
            tiling: Some(tiling),
        }
    }

    /// Returns the origin and unit direction of the primary ray through the raster `point`.
    pub fn generate_ray(&self, point: DVec2) -> (DVec3, DVec3) {
        let image_plane_point = self.top_left + self.pixel_step_x * point.x + self.pixel_step_y * point.y;
        if self.is_parallel {
            (self.position + image_plane_point, self.forward)
        } else {
            (self.position, image_plane_point.normalize())
        }
    }

    /// Returns the same projection with `factor` times the resolution on each axis.
    pub fn supersampled(self, factor: u32) -> Self {
        let scale = f64::from(factor);
        Self {
            size: Size { width: self.size.width * factor, height: self.size.height * factor },
            pixel_step_x: self.pixel_step_x / scale,
            pixel_step_y: self.pixel_step_y / scale,
            tiling: self.tiling.map(|tiling| IsometricTiling {
                tile_width: tiling.tile_width * factor,
                origin: tiling.origin * scale,
            }),
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Size = Size { width: 317, height: 179 };

    #[test]
    fn isometric_ray_generation_inverts_projection() {
        let camera = Camera::Isometric { look_at: DVec3::new(7.1, 2.0, 6.9), cells_across: 20.0 };
        let projection =
            camera.create_projection(SIZE, Aabb64::from_half_extent(DVec3::splat(14.0))).supersampled(2);
        let point = DVec3::new(3.0, 5.0, -2.0);
        let (origin, direction) = projection.generate_ray(projection.tiling.unwrap().project(point));
        assert!((point - origin).cross(direction).length() < 1e-12);
        assert!((point - origin).dot(direction) > 0.0);
    }

    #[test]
    fn up_falls_back_to_negative_z_for_a_vertical_view() {
        let camera =
            Camera::Perspective { position: DVec3::Y, look_at: DVec3::ZERO, up: DVec3::Y, fov: 90.0 };
        let (_, direction) =
            camera.create_projection(SIZE, Aabb64::EMPTY).generate_ray(DVec2::new(158.5, 0.0));
        assert!(direction.abs_diff_eq(DVec3::new(0.0, -1.0, -1.0).normalize(), 1e-12));
    }
}
