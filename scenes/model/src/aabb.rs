//! Double-precision axis-aligned bounding boxes (AABBs).

use glam::{DAffine3, DVec3};

/// An AABB, which may be empty or unbounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb64 {
    /// The minimum corner.
    pub min: DVec3,
    /// The maximum corner.
    pub max: DVec3,
}

impl Aabb64 {
    /// The identity of [`Self::union`].
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };
    /// The identity of [`Self::intersection`].
    pub const UNBOUNDED: Self = Self { min: DVec3::NEG_INFINITY, max: DVec3::INFINITY };

    /// Creates the AABB from -`half_extent` to `half_extent`.
    pub fn from_half_extent(half_extent: DVec3) -> Self {
        Self { min: -half_extent, max: half_extent }
    }

    /// Creates the smallest AABB that contains `points`.
    pub fn from_points(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// Returns the smallest AABB that contains `self` and `other`.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns the overlap of `self` and `other`, or [`Self::EMPTY`].
    pub fn intersection(self, other: Self) -> Self {
        let overlap = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        if overlap.is_empty() { Self::EMPTY } else { overlap }
    }

    /// Whether `min` exceeds `max` on any axis.
    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// Whether `point` is inside the box or on its boundary.
    #[inline]
    pub fn contains(self, point: DVec3) -> bool {
        self.min.cmple(point).all() && point.cmple(self.max).all()
    }

    /// Whether the AABB is neither [`Self::EMPTY`] nor unbounded.
    #[inline]
    pub fn is_finite(self) -> bool {
        self.min.is_finite() && self.max.is_finite()
    }

    /// The midpoint of `min` and `max`.
    pub fn center(self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    /// The edge lengths.
    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    /// Returns the AABB with each face offset outward by `margin`.
    pub fn expanded(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Returns the AABB translated by `offset`.
    pub fn translated(self, offset: DVec3) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// The eight corners. Bits 0, 1 and 2 of an index select the maximum x, y and z.
    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|index| {
            DVec3::select([index & 1 != 0, index & 2 != 0, index & 4 != 0].into(), self.max, self.min)
        })
    }

    /// Returns the AABB of the transformed corners. An empty or unbounded AABB is unchanged.
    pub fn transformed(self, transform: &DAffine3) -> Self {
        if !self.is_finite() {
            return self;
        }
        Self::from_half_extent(transform.matrix3.abs() * self.size() / 2.0)
            .translated(transform.transform_point3(self.center()))
    }
}

impl FromIterator<Aabb64> for Aabb64 {
    fn from_iter<I: IntoIterator<Item = Aabb64>>(aabbs: I) -> Self {
        aabbs.into_iter().fold(Self::EMPTY, Self::union)
    }
}
