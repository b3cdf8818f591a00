//! Planar slices through the scene. Positions are relative to the world's origin.

use glam::{Affine3A, DVec2, DVec3, UVec2, Vec3};
use renderbench_model::{Aabb64, World};
use renderbench_render::debug::RayTrace;

/// Evaluates the scene's signed field, which is negative inside solids, at each point.
pub type FieldSampler<'a> = dyn FnMut(&[Vec3]) -> Vec<f32> + 'a;

/// The plane on which the world coordinate with index `axis` equals `coordinate`.
#[derive(Clone, Copy)]
pub struct AxisPlane {
    /// 0 for x, 1 for y or 2 for z.
    pub axis: usize,
    /// In scene units.
    pub coordinate: f64,
}

impl AxisPlane {
    /// The names of the axes, by index.
    pub const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];
}

pub fn evaluate_ray(ray: &RayTrace, t: f64) -> DVec3 {
    ray.origin.as_dvec3() + ray.direction.as_dvec3() * t
}

/// A rectangle in a plane, mapped to an image.
#[derive(Clone, Copy)]
pub struct Slice {
    pub center: DVec3,
    /// The image's unit right and up vectors.
    pub axes: [DVec3; 2],
    /// In scene units.
    pub pixel_size: f64,
    pub resolution: UVec2,
}

impl Slice {
    /// Frames the rectangle `center` ± `half_extent` along `axes`, so that it fills 80% of the image.
    pub fn fit(center: DVec3, axes: [DVec3; 2], half_extent: DVec2, resolution: UVec2) -> Self {
        let pixel_size = (2.0 * half_extent / (resolution.as_dvec2() * 0.8)).max_element().max(1e-30);
        Self { center, axes, pixel_size, resolution }
    }

    /// Returns the ray parameter of the hit or, for a miss, one at which `ray` has left the image.
    pub fn compute_t_end(&self, ray: &RayTrace) -> f64 {
        let radius = self.pixel_size * self.resolution.as_dvec2().length() / 2.0;
        ray.t_hit.map_or(ray.origin.as_dvec3().distance(self.center) + radius, f64::from)
    }

    /// Projects `point` orthographically to pixel coordinates.
    pub fn project_point(&self, point: DVec3) -> DVec2 {
        let [right, up] = self.axes.map(|axis| axis.dot(point - self.center));
        DVec2::new(right, -up) / self.pixel_size + self.resolution.as_dvec2() / 2.0
    }

    /// Projects `direction` to a unit vector in pixel coordinates, or to zero if it is normal to the plane.
    pub fn project_direction(&self, direction: Vec3) -> DVec2 {
        let target = self.center + direction.as_dvec3() * self.pixel_size;
        (self.project_point(target) - self.project_point(self.center)).normalize_or_zero()
    }

    /// Returns the position of each pixel center, in row-major order.
    pub fn list_pixel_centers(&self) -> Vec<Vec3> {
        let unproject_pixel = |index: u32| {
            let pixel = UVec2::new(index % self.resolution.x, index / self.resolution.x).as_dvec2() + 0.5;
            let offset = (pixel - self.resolution.as_dvec2() / 2.0) * self.pixel_size;
            (self.center + self.axes[0] * offset.x - self.axes[1] * offset.y).as_vec3()
        };
        (0..self.resolution.element_product()).map(unproject_pixel).collect()
    }

    /// Returns the cross-section of the transformed unit cube as a polygon in pixel coordinates, possibly empty.
    pub fn intersect_box(&self, cube_to_world: Affine3A) -> Vec<DVec2> {
        let cube_to_world = cube_to_world.as_daffine3();
        let normal = self.axes[0].cross(self.axes[1]);
        // A corner index has one bit per axis.
        let get_corner = |index: u8| {
            cube_to_world.transform_point3([1, 2, 4].map(|bit| f64::from(index & bit != 0)).into())
        };
        let mut vertices = Vec::new();
        for (index, axis_bit) in (0..8).flat_map(|index| [1, 2, 4].map(|axis_bit| (index, axis_bit))) {
            let edge = [get_corner(index), get_corner(index | axis_bit)];
            let [d0, d1] = edge.map(|corner| normal.dot(corner - self.center));
            if index & axis_bit == 0 && d0 != d1 && d0 * d1 <= 0.0 {
                vertices.push(self.project_point(edge[0].lerp(edge[1], d0 / (d0 - d1))));
            }
        }
        let centroid = vertices.iter().sum::<DVec2>() / vertices.len() as f64;
        vertices.sort_by(|a, b| (a - centroid).to_angle().total_cmp(&(b - centroid).to_angle()));
        vertices
    }
}

/// The extent of a scene, by which slices are framed.
pub struct SceneBounds {
    origin: DVec3,
    /// Encloses the bounded geometry.
    aabb: Aabb64,
    has_unbounded_parts: bool,
}

impl SceneBounds {
    pub fn new(world: &World) -> Self {
        let aabb = Some(world.bounds().translated(-world.origin())).filter(|aabb| aabb.is_finite());
        Self {
            origin: world.origin(),
            aabb: aabb.unwrap_or(Aabb64::from_half_extent(DVec3::splat(5.0))),
            has_unbounded_parts: world.parts().iter().any(|part| part.bounds() == Aabb64::UNBOUNDED),
        }
    }

    /// Returns the ray parameter at which `ray` enters the AABB (slab test), where every technique starts its
    /// traversal. Returns 0 if it misses the AABB or the scene is unbounded.
    pub fn compute_t_enter(&self, ray: &RayTrace) -> f64 {
        let origin = ray.origin.as_dvec3();
        let inverse_direction = ray.direction.as_dvec3().map(|component| 1.0 / (component + 1e-30));
        let [t0, t1] = [self.aabb.min, self.aabb.max].map(|corner| (corner - origin) * inverse_direction);
        let t_enter = t0.min(t1).max_element().max(0.0);
        if self.has_unbounded_parts || t_enter > t0.max(t1).min_element() { 0.0 } else { t_enter }
    }

    /// Frames `ray` left to right in its vertical plane, from `t_start` to its hit or to beyond the AABB.
    pub fn slice_along_ray(&self, ray: &RayTrace, t_start: f64, resolution: UVec2) -> Slice {
        let direction = ray.direction.as_dvec3();
        let radius = self.aabb.size().length() / 2.0;
        let t_end = ray.t_hit.map_or(ray.origin.as_dvec3().distance(self.aabb.center()) + radius, f64::from);
        // A hit on a face of the AABB would otherwise give an empty interval.
        let t_start = t_start.min(t_end - radius / 4.0).max(0.0);
        let axes = [direction.with_y(0.0).normalize_or(DVec3::X), DVec3::Y];
        let half_extent = DVec2::from(axes.map(|axis| axis.dot(direction).abs())) * (t_end - t_start) / 2.0;
        Slice::fit(evaluate_ray(ray, t_start.midpoint(t_end)), axes, half_extent, resolution)
    }

    /// Frames the AABB in an axis-aligned plane, viewed from the positive side.
    pub fn slice_across_axis(&self, AxisPlane { axis, coordinate }: AxisPlane, resolution: UVec2) -> Slice {
        let axes = [[DVec3::NEG_Z, DVec3::Y], [DVec3::X, DVec3::NEG_Z], [DVec3::X, DVec3::Y]][axis];
        let mut center = self.aabb.center();
        center[axis] = coordinate - self.origin[axis];
        let half_extent = axes.map(|axis| axis.dot(self.aabb.size()).abs() / 2.0);
        Slice::fit(center, axes, half_extent.into(), resolution)
    }
}

#[test]
fn intersect_box_returns_the_cross_section() {
    use renderbench_render::debug::map_unit_cube;

    let axes = [DVec3::X, DVec3::Y];
    let slice = Slice { center: DVec3::ZERO, axes, pixel_size: 0.5, resolution: UVec2::new(20, 10) };
    let actual = slice.intersect_box(map_unit_cube(Vec3::new(1.0, 0.0, -1.0), Vec3::new(3.0, 1.0, 2.0)));
    let expected = [[12.0, 3.0], [16.0, 3.0], [16.0, 5.0], [12.0, 5.0]].map(DVec2::from);
    assert_eq!(actual.len(), expected.len());
    assert!(actual.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(b, 1e-9)), "{actual:?}");
    assert!(slice.intersect_box(map_unit_cube(Vec3::ONE, Vec3::splat(2.0))).is_empty());
}
