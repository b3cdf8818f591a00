//! Solids with a signed distance function: primitives, fractals and constructive solid geometry (CSG).

use glam::{DAffine3, DMat3, DVec3};

use crate::aabb::Aabb64;
use crate::origin::choose_local_origin;

/// A solid is recentred if it is more than this many of its diagonals from its origin, which costs 8 mantissa bits.
const MAX_OFFSET_RATIO: f64 = 256.0;

/// An implicit shape, centred on the origin with its axis along Y. `T` is the scalar or SIMD type of its
/// parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Primitive<T = f64> {
    /// The half-space below y = 0.
    Plane,
    /// A sphere.
    Sphere { radius: T },
    /// A box from -`half_extent` to `half_extent`.
    Box { half_extent: [T; 3] },
    /// A capped cylinder.
    Cylinder { radius: T, half_height: T },
    /// A capped cone. `top_radius` is 0 unless it is truncated.
    Cone { base_radius: T, top_radius: T, half_height: T },
    /// The points within `radius` of the Y axis segment between ±`half_height`.
    Capsule { radius: T, half_height: T },
    /// A torus in the XZ plane, with a `major` and a `minor` radius.
    Torus { major: T, minor: T },
    /// An octahedron with its vertices on the axes, at distance `radius`.
    Octahedron { radius: T },
    /// A Menger sponge with `level` subdivisions.
    Menger { half_extent: T, level: u32 },
    /// The level set of the Mandelbulb's distance estimate at a fixed small threshold.
    Mandelbulb { power: T, iterations: u32 },
}

impl<T: Copy> Primitive<T> {
    /// Applies `convert` to each real-valued parameter.
    #[inline(always)]
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Primitive<U> {
        use Primitive::*;
        match self {
            Plane => Plane,
            Sphere { radius } => Sphere { radius: convert(radius) },
            Box { half_extent: [x, y, z] } => Box { half_extent: [convert(x), convert(y), convert(z)] },
            Cylinder { radius, half_height } => {
                Cylinder { radius: convert(radius), half_height: convert(half_height) }
            }
            Cone { base_radius, top_radius, half_height } => Cone {
                base_radius: convert(base_radius),
                top_radius: convert(top_radius),
                half_height: convert(half_height),
            },
            Capsule { radius, half_height } => {
                Capsule { radius: convert(radius), half_height: convert(half_height) }
            }
            Torus { major, minor } => Torus { major: convert(major), minor: convert(minor) },
            Octahedron { radius } => Octahedron { radius: convert(radius) },
            Menger { half_extent, level } => Menger { half_extent: convert(half_extent), level },
            Mandelbulb { power, iterations } => Mandelbulb { power: convert(power), iterations },
        }
    }

    /// Whether it is a Menger sponge or a Mandelbulb.
    pub fn is_fractal(&self) -> bool {
        matches!(self, Self::Menger { .. } | Self::Mandelbulb { .. })
    }

    /// Whether the shape is convex.
    pub fn is_convex(&self) -> bool {
        !self.is_fractal() && !matches!(self, Self::Torus { .. })
    }
}

impl Primitive {
    /// Evaluates the support function: the maximum of `direction` · p over the shape. It is an upper bound for
    /// fractals.
    fn evaluate_support(&self, direction: DVec3) -> f64 {
        let radial = direction.x.hypot(direction.z);
        let axial = direction.y;
        match *self {
            Self::Plane => f64::INFINITY,
            Self::Sphere { radius } => radius * direction.length(),
            Self::Box { half_extent } => DVec3::from(half_extent).dot(direction.abs()),
            Self::Cylinder { radius, half_height } => radius * radial + half_height * axial.abs(),
            Self::Cone { base_radius, top_radius, half_height } => {
                (base_radius * radial - half_height * axial).max(top_radius * radial + half_height * axial)
            }
            Self::Capsule { radius, half_height } => radius * direction.length() + half_height * axial.abs(),
            Self::Torus { major, minor } => major * radial + minor * direction.length(),
            Self::Octahedron { radius } => radius * direction.abs().max_element(),
            Self::Menger { half_extent, .. } => half_extent * direction.abs().element_sum(),
            // The escape radius is 2^(1 / (power - 1)); the 0.1 covers the level-set threshold.
            Self::Mandelbulb { power, .. } => (2f64.powf(1.0 / (power - 1.0)) + 0.1) * direction.length(),
        }
    }
}

/// A boolean operator, folded over its operands from left to right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CsgOperator {
    /// The points inside any operand.
    Union,
    /// The points inside every operand.
    Intersection,
    /// The points inside the first operand and no other.
    Difference,
}

impl CsgOperator {
    /// By De Morgan's laws every operator is `outer_sign` × min(`child_sign` × distance). Returns the outer sign.
    pub fn outer_sign(self) -> f64 {
        if self == Self::Union { 1.0 } else { -1.0 }
    }

    /// Returns the sign of the distance of operand `child_index` in that minimum.
    pub fn child_sign(self, child_index: usize) -> f64 {
        if self == Self::Difference && child_index > 0 { 1.0 } else { self.outer_sign() }
    }

    /// Returns, for each operand, an AABB outside which its distance times [`Self::child_sign`] exceeds `level`.
    pub fn compute_influence_bounds(
        self,
        children: &[CsgOperand],
        level: f64,
    ) -> impl Iterator<Item = Aabb64> {
        children.iter().enumerate().map(move |(child_index, CsgOperand { solid, transform })| {
            if self.child_sign(child_index) < 0.0 {
                return Aabb64::UNBOUNDED;
            }
            solid.compute_level_set_bounds(level / compute_scale_range(&transform.matrix3).0, transform)
        })
    }
}

/// A CSG tree.
#[derive(Clone, Debug, PartialEq)]
pub enum Solid {
    /// A leaf node.
    Primitive {
        /// The shape, before rounding.
        primitive: Primitive,
        /// The outward offset of the surface, which rounds its edges.
        rounding: f64,
        /// The index into [`Part::materials`](crate::Part::materials).
        slot: u32,
    },
    /// An interior node.
    Csg {
        /// The boolean operator.
        operator: CsgOperator,
        /// The width of the smooth minimum, or 0 for a hard edge.
        blend: f64,
        /// The operands; at least one.
        children: Vec<CsgOperand>,
    },
}

/// A CSG operand with its local transform.
#[derive(Clone, Debug, PartialEq)]
pub struct CsgOperand {
    /// The subtree.
    pub solid: Solid,
    /// From operand space to parent space. The operand's distances are multiplied by the [minimum
    /// scale](compute_scale_range), so they are exact under uniform scaling and a lower bound otherwise.
    pub transform: DAffine3,
}

impl Solid {
    /// A primitive without rounding, in material slot 0.
    pub fn from_primitive(primitive: Primitive) -> Self {
        Self::Primitive { primitive, rounding: 0.0, slot: 0 }
    }

    /// Whether ray intersection has a closed form: the tree has no rounding, blend or fractal.
    pub fn is_analytic(&self) -> bool {
        match self {
            Self::Primitive { primitive, rounding, .. } => *rounding == 0.0 && !primitive.is_fractal(),
            Self::Csg { blend, children, .. } => {
                *blend == 0.0 && children.iter().all(|child| child.solid.is_analytic())
            }
        }
    }

    /// Computes the AABB under `transform`. It is tight for a primitive that is not a fractal.
    pub fn bounds(&self, transform: &DAffine3) -> Aabb64 {
        self.compute_level_set_bounds(0.0, transform)
    }

    /// Returns the AABB, under `transform`, of each maximal bounded subtree. For a bounded solid that is the root.
    pub fn collect_finite_bounds(&self, transform: &DAffine3) -> Vec<Aabb64> {
        match (self, self.bounds(transform)) {
            (_, bounds) if bounds.is_finite() => vec![bounds],
            (Self::Csg { children, .. }, bounds) if !bounds.is_empty() => children
                .iter()
                .flat_map(|child| child.solid.collect_finite_bounds(&(*transform * child.transform)))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Moves the object-space origin to the bounded operands if they are far from it, since techniques evaluate
    /// object space in `f32`. Returns the new origin in the previous object space, or `None` if it is unchanged.
    pub fn recenter_operands(&mut self) -> Option<DVec3> {
        if matches!(self, Self::Primitive { .. }) {
            return None;
        }
        let mut finite_bounds = self.collect_finite_bounds(&DAffine3::IDENTITY);
        finite_bounds.retain(|bounds| bounds.min != bounds.max);
        let origin = choose_local_origin(&mut finite_bounds)?;
        let is_distant = |bounds: &Aabb64| origin.length() > MAX_OFFSET_RATIO * bounds.size().length();
        let Self::Csg { children, .. } = self else { return None };
        finite_bounds.iter().any(is_distant).then(|| {
            children.iter_mut().for_each(|child| child.transform.translation -= origin);
            origin
        })
    }

    /// Computes an AABB, under `transform`, of the points whose signed distance is at most `level`.
    pub fn compute_level_set_bounds(&self, level: f64, transform: &DAffine3) -> Aabb64 {
        match self {
            Self::Primitive { primitive, rounding, .. } => {
                // The Menger distance is at least its cube's. The Mandelbulb estimate is over half the true
                // distance.
                let level_scale = if matches!(primitive, Primitive::Mandelbulb { .. }) { 2.0 } else { 1.0 };
                let compute_extent = |axis: DVec3| {
                    primitive.evaluate_support(axis) + (rounding + level_scale * level) * axis.length()
                };
                let axes = [0, 1, 2].map(|axis| transform.matrix3.row(axis));
                Aabb64 {
                    min: -DVec3::from(axes.map(|axis| compute_extent(-axis))),
                    max: axes.map(compute_extent).into(),
                }
                .translated(transform.translation)
            }
            Self::Csg { operator, blend, children } => {
                // A smooth minimum is below the exact minimum by at most `blend` / 4 per fold, and `blend` in
                // total.
                let blend_offset = blend * (0.25 * (children.len() - 1) as f64).min(1.0);
                let level = level + if *operator == CsgOperator::Union { blend_offset } else { 0.0 };
                let mut child_bounds = children.iter().map(|child| {
                    let level = level / compute_scale_range(&child.transform.matrix3).0;
                    child.solid.compute_level_set_bounds(level, &(*transform * child.transform))
                });
                match operator {
                    CsgOperator::Union => child_bounds.collect(),
                    CsgOperator::Intersection => child_bounds.fold(Aabb64::UNBOUNDED, Aabb64::intersection),
                    CsgOperator::Difference => child_bounds.next().unwrap_or(Aabb64::EMPTY),
                }
            }
        }
    }
}

/// Returns the minimum and maximum singular values of `matrix`, which bound how it scales lengths.
pub fn compute_scale_range(matrix: &DMat3) -> (f64, f64) {
    // The square root of the Gram matrix's largest eigenvalue, by the trigonometric solution of its cubic.
    let compute_spectral_norm = |matrix: DMat3| {
        let gram = matrix.transpose() * matrix;
        let mean = gram.diagonal().element_sum() / 3.0;
        let deviator = gram - DMat3::IDENTITY * mean;
        let deviation =
            (deviator.to_cols_array().iter().map(|entry| entry * entry).sum::<f64>() / 6.0).sqrt();
        if deviation <= mean * 1e-12 {
            return mean.sqrt();
        }
        let angle = ((deviator / deviation).determinant() / 2.0).clamp(-1.0, 1.0).acos() / 3.0;
        (mean + 2.0 * deviation * angle.cos()).sqrt()
    };
    (1.0 / compute_spectral_norm(matrix.inverse()), compute_spectral_norm(*matrix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scale_range_is_invariant_under_rotation() {
        let scale = DMat3::from_diagonal(DVec3::new(2.0, -0.01, 7.0));
        let (min_scale, max_scale) =
            compute_scale_range(&(DMat3::from_rotation_x(0.4) * scale * DMat3::from_rotation_z(1.1)));
        assert!((min_scale - 0.01).abs() < 1e-9 && (max_scale - 7.0).abs() < 1e-9);
    }

    #[test]
    fn rotated_cone_has_tight_bounds() {
        let cone =
            Solid::from_primitive(Primitive::Cone { base_radius: 1.0, top_radius: 0.0, half_height: 2.0 });
        let bounds = cone.bounds(&DAffine3::from_rotation_z(std::f64::consts::FRAC_PI_4));
        let cos_45 = std::f64::consts::FRAC_1_SQRT_2;
        assert!(bounds.min.abs_diff_eq(DVec3::new(-2.0 * cos_45, -3.0 * cos_45, -1.0), 1e-12));
        assert!(bounds.max.abs_diff_eq(DVec3::new(3.0 * cos_45, 2.0 * cos_45, 1.0), 1e-12));
    }
}
