//! Analytic primitives in object space: signed distance functions, normals and ray intersections.

mod distance;
mod fractal;
mod intersect;
mod interval;
mod metric;
mod torus;

pub use distance::{
    DistanceVisitor, distance, normal, smooth_min, smooth_min_weight, visit_distance_function,
};
pub(crate) use fractal::Orbit;
pub use intersect::{intersect_box, intersect_sphere, spans};
pub use interval::RayInterval;
pub use metric::box_distance;

#[cfg(test)]
mod tests;
