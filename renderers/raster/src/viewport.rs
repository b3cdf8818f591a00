//! A projection onto a grid of samples: the image, a tile, a cube face or a shadow map.

use glam::{DMat3, DVec3, Mat3A, UVec2, Vec2, Vec3, Vec3A};
use renderbench_geometry::triangles::Plane;
use renderbench_model::View;
use renderbench_simd::{Lanes, Triple};

use crate::scene::RasterInstance;

/// Screen space is (x, y, reversed depth), with samples at integer x and y from (0, 0). The reversed depth is 1/z in
/// perspective and −z in an orthographic projection, for the view depth z. It is linear across a projected triangle.
#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    /// The center of projection; if orthographic, the position of sample (0, 0) at view depth 0.
    pub origin: Vec3A,
    /// Maps an offset from `origin` to homogeneous coordinates, whose last component is the view depth.
    pub projection: Mat3A,
    pub inverse_projection: Mat3A,
    pub is_orthographic: bool,
    /// The sample counts, rounded up to multiples of 4 so that blocks of any SIMD width tile them.
    pub size: UVec2,
    /// The reversed depth of the far plane.
    pub far_depth: f32,
    /// The reversed depth of the near plane.
    pub near_depth: f32,
    /// A back face is culled if any of it exceeds this reversed depth.
    pub back_face_near_depth: f32,
}

/// An infinite plane in screen space.
pub struct ProjectedPlane {
    /// The coefficients of its reversed depth, a linear function of x and y.
    pub depth_equation: Vec3,
    pub is_front_face: bool,
}

impl Viewport {
    /// `axes` are the world-space steps for one sample in x, one sample in y, and one unit of view depth at sample
    /// (0, 0). In perspective, the first two are measured at view depth 1.
    pub fn new(origin: DVec3, axes: [DVec3; 3], is_orthographic: bool, size: UVec2) -> Self {
        let inverse_projection = DMat3::from_cols(axes[0], axes[1], axes[2]);
        Self {
            origin: origin.as_vec3a(),
            projection: inverse_projection.inverse().as_mat3().into(),
            inverse_projection: inverse_projection.as_mat3().into(),
            is_orthographic,
            size: size.map(|sample_count| sample_count.next_multiple_of(4)),
            far_depth: if is_orthographic { f32::MIN } else { 0.0 },
            near_depth: f32::INFINITY,
            back_face_near_depth: f32::INFINITY,
        }
    }

    /// Creates the viewport whose samples are the pixel centers of `view`. Its far plane is at the fog distance.
    pub fn from_view(View { camera, environment }: &View, world_origin: DVec3) -> Self {
        let position = camera.position - world_origin;
        let first_sample = camera.top_left + (camera.pixel_step_x + camera.pixel_step_y) / 2.0;
        let size = UVec2::new(camera.size.width, camera.size.height);
        let fog_distance = environment.fog.map(|fog| fog.distance);
        if !camera.is_parallel {
            let viewport =
                Self::new(position, [camera.pixel_step_x, camera.pixel_step_y, first_sample], false, size);
            let far_depth = fog_distance.map_or(viewport.far_depth, |distance| distance.recip() as f32);
            return Self { far_depth, ..viewport };
        }
        // View depth is measured from the world origin, so that a distant camera loses no precision.
        let origin_distance = -position.dot(camera.forward);
        let fog_center_depth = (camera.fog_center - world_origin).dot(camera.forward);
        let axes = [camera.pixel_step_x, camera.pixel_step_y, camera.forward];
        let viewport =
            Self::new(position + first_sample + camera.forward * origin_distance, axes, true, size);
        Self {
            far_depth: fog_distance
                .map_or(viewport.far_depth, |distance| -(fog_center_depth + distance) as f32),
            near_depth: origin_distance as f32,
            ..viewport
        }
    }

    /// Returns the same projection with `size` samples that start at `offset` and are `spacing` apart.
    pub fn crop(&self, offset: Vec2, spacing: Vec2, size: UVec2) -> Self {
        let [x_axis, y_axis, z_axis] = [0, 1, 2].map(|axis| self.inverse_projection.col(axis).as_dvec3());
        let shift = x_axis * f64::from(offset.x) + y_axis * f64::from(offset.y);
        let spacing = spacing.as_dvec2();
        let origin = self.origin.as_dvec3();
        let (origin, z_axis) =
            if self.is_orthographic { (origin + shift, z_axis) } else { (origin, z_axis + shift) };
        Self {
            far_depth: self.far_depth,
            near_depth: self.near_depth,
            back_face_near_depth: self.back_face_near_depth,
            ..Self::new(origin, [x_axis * spacing.x, y_axis * spacing.y, z_axis], self.is_orthographic, size)
        }
    }

    /// Returns the same viewport for positions in the object space of `instance`.
    pub fn to_object_space(self, instance: &RasterInstance) -> Self {
        Self {
            origin: instance.world_to_object.transform_point3a(self.origin),
            projection: self.projection * instance.source.transform.matrix3,
            inverse_projection: instance.world_to_object.matrix3 * self.inverse_projection,
            ..self
        }
    }

    /// Whether the projection has a negative determinant, and so reverses the winding order.
    pub fn flips_winding(&self) -> bool {
        // The rows are rescaled to keep their triple product in the range of `f32`.
        let rescale = |row: Vec3A| row / row.abs().max_element();
        let [x, y, z] = [0, 1, 2].map(|axis| rescale(self.projection.row(axis)));
        x.cross(y).dot(z) < 0.0
    }

    #[inline(always)]
    pub fn project_homogeneous<F: Lanes>(&self, position: Triple<F>) -> Triple<F> {
        (position - Triple::splat(self.origin)).turned(&self.projection)
    }

    /// Returns `position` in screen space. In perspective, the reversed depth is negative behind the origin.
    #[inline(always)]
    pub fn project_point<F: Lanes>(&self, position: Triple<F>) -> Triple<F> {
        let Triple { x, y, z } = self.project_homogeneous(position);
        if self.is_orthographic {
            return Triple::new(x, y, -z);
        }
        let reversed_depth = z.clamp_away_from_zero().recip();
        Triple::new(x * reversed_depth, y * reversed_depth, reversed_depth)
    }

    /// Converts `reversed_depth` to view depth.
    #[inline(always)]
    pub fn linearize_depth<F: Lanes>(&self, reversed_depth: F) -> F {
        if self.is_orthographic { -reversed_depth } else { reversed_depth.max(F::splat(1e-18)).recip() }
    }

    /// Returns the world-space position of sample (`x`, `y`) at `view_depth`.
    #[inline(always)]
    pub fn unproject_sample<F: Lanes>(&self, [x, y]: [F; 2], view_depth: F) -> Triple<F> {
        let homogeneous = if self.is_orthographic {
            Triple::new(x, y, view_depth)
        } else {
            Triple::new(x * view_depth, y * view_depth, view_depth)
        };
        Triple::splat(self.origin) + homogeneous.turned(&self.inverse_projection)
    }

    /// Returns the unit direction from the viewer to `position`.
    #[inline(always)]
    pub fn get_view_direction<F: Lanes>(&self, position: Triple<F>) -> Triple<F> {
        if self.is_orthographic {
            Triple::splat(self.inverse_projection.z_axis)
        } else {
            (position - Triple::splat(self.origin)).unit()
        }
    }

    /// Returns the world-space distance between horizontally adjacent samples at `view_depth`.
    #[inline(always)]
    pub fn get_footprint<F: Lanes>(&self, view_depth: F) -> F {
        (if self.is_orthographic { F::splat(1.0) } else { view_depth })
            * self.inverse_projection.x_axis.length()
    }

    /// Returns `None` if `plane` is edge-on.
    pub fn project_plane(&self, plane: &Plane) -> Option<ProjectedPlane> {
        let normal = self.inverse_projection.as_dmat3().transpose() * plane.normal;
        let origin_distance = plane.normal.dot(self.origin.as_dvec3()) - plane.offset;
        let (equation, is_front_face) = if self.is_orthographic {
            (normal.with_z(origin_distance) / normal.z, normal.z < 0.0)
        } else {
            (normal / -origin_distance, origin_distance > 0.0)
        };
        let depth_equation = equation.as_vec3();
        depth_equation.is_finite().then_some(ProjectedPlane { depth_equation, is_front_face })
    }
}
